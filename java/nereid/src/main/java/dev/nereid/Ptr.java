package dev.nereid;

import dev.nereid.internal.interpreter.Tile;
import java.io.Serial;
import java.util.List;

/**
 * A pointer into one of a kernel's arguments: a primitive array, a {@code View} or a {@code
 * Buffer}. It is a tile of rank 0, and adding a tile of integers to it gives a tile of pointers.
 */
public final class Ptr extends Tensor {
  @Serial private static final long serialVersionUID = 1L;

  /** What a pointer on the host stands for; null in a kernel. */
  final transient Object memory;

  Ptr(Tile values) {
    super(values);
    this.memory = null;
  }

  private Ptr(Object memory) {
    super(null);
    this.memory = memory;
  }

  /**
   * Names some memory as a kernel's argument. It copies nothing, and only a kernel can use it: to
   * pass part of the memory, pass a slice.
   *
   * @param memory a primitive array, an NIO buffer, a {@link View} or a {@link Buffer}, which the
   *     launch checks
   * @return a pointer to its first element
   */
  public static Ptr of(Object memory) {
    if (memory == null) {
      throw new LaunchException("the memory given to Ptr.of is null");
    }
    return memory instanceof Ptr pointer ? pointer : new Ptr(memory);
  }

  /**
   * Names several pieces of memory as one argument, for a parameter of type {@code Ptr[]}.
   *
   * @param memories each as for {@link #of}
   * @return a pointer for each, in order
   */
  public static Ptr[] ofEach(List<?> memories) {
    if (memories == null) {
      throw new LaunchException("the list given to Ptr.ofEach is null");
    }
    return memories.stream().map(Ptr::of).toArray(Ptr[]::new);
  }

  /**
   * Moves the pointer. Unlike {@link #add}, this returns a {@code Ptr}.
   *
   * @param elements an integer scalar
   * @return a pointer that many elements further on, into the same argument
   */
  @CodeReflection
  public Ptr offset(Number elements) {
    Primitives.staticAssert(
        Primitives.shape(elements).length == 0,
        "offset takes a scalar, not " + Primitives.type(elements) + "; add takes a tile");
    return (Ptr) Triton.add(this, elements);
  }

  /**
   * Views the memory from here on as a row-major array.
   *
   * @param shape the size of each axis, which need not be constant
   * @return a view, to be cut into tiles with {@link TiledView#tiled}
   */
  @CodeReflection
  public TiledView shaped(int... shape) {
    Primitives.staticAssert(shape.length > 0, "a view needs at least one axis");
    long[] strides = new long[shape.length];
    long stride = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      strides[axis] = stride;
      stride *= shape[axis];
    }
    return new TiledView(this, shape.clone(), strides, new int[0], null, new Triton.Hint[0], false);
  }
}
