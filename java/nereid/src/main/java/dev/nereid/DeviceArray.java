package dev.nereid;

import dev.nereid.internal.language.ArrayArgument;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.runtime.Session;
import java.util.Arrays;

/**
 * An array of any rank on a device: a {@link Buffer}, with a size and a stride for each axis.
 *
 * {@snippet :
 * DeviceArray table = device.allocateArray(float.class, rows, columns);
 * device.forEach(rows, columns, (r, c) -> table.setFloat(r, c, r * c));
 * DeviceArray firstColumn = table.select(1, 0);
 * }
 *
 * <p>A body of {@code forEach} reads and writes the elements, and each index is checked against its
 * own axis. Anywhere else, reading or writing one element is a slow copy. The methods take the same
 * element types as those of {@link Buffer}, small floats included.
 *
 * <p>A tile kernel takes an array of up to four axes as one parameter, and may call the methods
 * that have {@link CodeReflection}. It is compiled for each rank.
 *
 * <p>The methods that return another array give a <em>view</em>, which shares this one's memory. An
 * axis may be counted from the end, so -1 is the last. An argument that does not fit gives a {@link
 * LaunchException}. An array is thread-safe.
 */
public final class DeviceArray implements AutoCloseable {
  final Layout layout;

  /** From the first element to the last. It is null in a tile kernel. */
  private final Buffer buffer;

  private final Ptr pointer;

  private DeviceArray(Buffer buffer, Ptr pointer, Layout layout) {
    this.buffer = buffer;
    this.pointer = pointer;
    this.layout = layout;
  }

  private DeviceArray(Buffer buffer, Layout layout) {
    this(buffer, Ptr.of(buffer), layout);
  }

  /**
   * Gives a buffer a row-major shape, in which neighbours along the last axis are adjacent.
   *
   * @param buffer exactly as many elements as the shape has; closing the array closes it
   * @param shape the size of each axis
   * @return an array that shares the buffer's memory
   */
  public static DeviceArray of(Buffer buffer, int... shape) {
    Layout layout = Layout.rowMajor(shape);
    if (buffer == null || buffer.length() != layout.count()) {
      throw new LaunchException("the shape " + layout + " does not fit " + buffer);
    }
    return new DeviceArray(buffer, layout);
  }

  static DeviceArray allocate(Session session, Class<?> element, int[] shape) {
    long length = Layout.count(shape);
    return of(new Buffer(DeviceMemory.allocate(session, ElementType.of(element), length)), shape);
  }

  /** Returns a row-major array of this shape, which may hold anything. */
  DeviceArray reserveLike() {
    DeviceMemory memory = buffer().memory;
    return of(
        new Buffer(DeviceMemory.reserve(memory.session(), memory.element(), length())), shape());
  }

  /** The translator starts a kernel with this call for each array. */
  @CodeReflection
  static DeviceArray inKernel(ArrayArgument argument) {
    int[] shape = {argument.size0(), argument.size1(), argument.size2(), argument.size3()};
    long[] strides = {
      argument.stride0(), argument.stride1(), argument.stride2(), argument.stride3()
    };
    Layout layout = new Layout(shape, strides);
    for (int axis = shape.length - 1; axis >= argument.rank(); axis--) {
      layout = layout.without(axis);
    }
    return new DeviceArray(null, argument.data(), layout);
  }

  /** {@link ArrayArgument} calls this, for the interpreter and for a tuner's copies. */
  static DeviceArray assemble(ArrayArgument argument) {
    DeviceArray array = inKernel(argument);
    return array.pointer.memory instanceof Buffer copy
        ? new DeviceArray(copy, array.layout)
        : array;
  }

  /** {@return the element type, such as {@code float.class}} */
  public Class<?> element() {
    return buffer().element();
  }

  /** {@return the number of axes} */
  @CodeReflection
  public int rank() {
    return layout.shape().length;
  }

  /** {@return the size of each axis} */
  public int[] shape() {
    return layout.shape().clone();
  }

  /** {@return the number of elements} */
  public long length() {
    return layout.count();
  }

  /**
   * Returns the size of an axis.
   *
   * @param axis the axis
   * @return the number of positions along it
   */
  @CodeReflection
  public int size(int axis) {
    return layout.shape()[axis(axis)];
  }

  /**
   * Returns the stride of an axis.
   *
   * @param axis the axis
   * @return the distance in elements between neighbours along it
   */
  @CodeReflection
  public long stride(int axis) {
    return layout.strides()[axis(axis)];
  }

  @CodeReflection
  private int axis(int axis) {
    if (buffer != null && (axis < -rank() || axis >= rank())) {
      throw new LaunchException(this + " has no axis " + axis);
    }
    return Reordering.axis(axis, rank());
  }

  /** {@return the memory from the first element to the last, with any gaps between them} */
  public Buffer buffer() {
    if (buffer == null) {
      throw new LaunchException("a tile kernel reads and writes a DeviceArray through tiled");
    }
    return buffer;
  }

  /**
   * Finds an element in {@link #buffer}.
   *
   * @param index one for each axis
   * @return the element's index in the buffer
   */
  public long offset(int... index) {
    if (index == null || index.length != rank()) {
      throw new LaunchException(
          "%s takes %d indices, not %s".formatted(this, rank(), Arrays.toString(index)));
    }
    long offset = 0;
    for (int axis = 0; axis < index.length; axis++) {
      offset += distance(axis, index[axis]);
    }
    return offset;
  }

  /**
   * Names one element, for an atomic update in a body of {@code forEach}.
   *
   * @param index one for each axis
   * @return its cell
   */
  public Cell at(int... index) {
    return buffer().at(offset(index));
  }

  @CodeReflection
  private long distance(int axis, int index) {
    boolean isInside = index >= 0 & index < size(axis);
    if (buffer == null) {
      Primitives.deviceAssert(isInside, "an index is out of bounds for its axis");
    } else if (!isInside) {
      throw new LaunchException(
          "the index %d is out of bounds for axis %d of %s".formatted(index, axis, this));
    }
    return index * stride(axis);
  }

  /** {@return a pointer to the first element, for a tile kernel} */
  @CodeReflection
  public Ptr pointer() {
    return pointer;
  }

  /**
   * Cuts the array into tiles, in a tile kernel.
   *
   * @param tile for each axis, a constant size
   * @return the view through which the kernel loads and stores
   */
  @CodeReflection
  public TiledView tiled(int... tile) {
    return pointer.shaped(layout.shape()).strided(layout.strides()).tiled(tile);
  }

  @CodeReflection
  DeviceArray view(long first, Layout part) {
    if (buffer == null) {
      return new DeviceArray(null, pointer.offset(first), part);
    }
    return new DeviceArray(buffer.slice(part.count() == 0 ? 0 : first, part.span()), part);
  }

  /**
   * Keeps a range of one axis.
   *
   * @param axis the axis
   * @param offset the first position to keep
   * @param length the number of positions
   * @return a view of the same rank
   */
  public DeviceArray slice(int axis, int offset, int length) {
    if (offset < 0 || length < 0 || offset > size(axis) - length) {
      throw new LaunchException(
          "a slice of %d elements at %d is out of bounds for axis %d of %s"
              .formatted(length, offset, axis, this));
    }
    return view(offset * stride(axis), layout.resized(axis(axis), length));
  }

  /**
   * Keeps one position of an axis, such as a row or a column.
   *
   * @param axis the axis
   * @param index the position
   * @return a view without that axis
   */
  @CodeReflection
  public DeviceArray select(int axis, int index) {
    return view(distance(axis, index), layout.without(axis(axis)));
  }

  /** {@return a view with the last two axes swapped} */
  @CodeReflection
  public DeviceArray transposed() {
    return transposed(-2, -1);
  }

  /**
   * Swaps two axes.
   *
   * @param first an axis
   * @param second another
   * @return the view
   */
  @CodeReflection
  public DeviceArray transposed(int first, int second) {
    return view(0, layout.swapped(axis(first), axis(second)));
  }

  /**
   * Gives the elements another shape, keeping their row-major order. It never copies, so it refuses
   * to merge axes whose elements are not evenly spaced, as after a transposition.
   *
   * @param shape the size of each axis, with as many elements in all
   * @return the view
   */
  public DeviceArray reshape(int... shape) {
    boolean fits = Layout.count(shape) == length();
    Layout reshaped = fits ? layout.reshaped(shape) : null;
    if (reshaped == null) {
      throw new LaunchException(
          "%s cannot be viewed with the shape %s%s"
              .formatted(
                  this, Layout.rowMajor(shape), fits ? "; copy it into a new array first" : ""));
    }
    return view(0, reshaped);
  }

  /**
   * Reads the same bits as another element type. If that has another size, the last axis grows or
   * shrinks. Its stride must then be 1, and each row must be aligned, whole elements of the type.
   *
   * @param element a primitive class other than {@code char}, or a small float's class
   * @return the view
   */
  public DeviceArray as(Class<?> element) {
    ElementType type = ElementType.of(element);
    DeviceMemory memory = buffer().memory;
    Layout rescaled = layout.rescaled(memory.element().bytes(), type.bytes());
    if (rescaled == null || memory.offset() % type.bytes() != 0) {
      throw new LaunchException(
          "%s cannot be viewed as %s: its rows must be contiguous, aligned and whole %2$s elements"
              .formatted(this, type));
    }
    return new DeviceArray(new Buffer(memory.as(type)), rescaled);
  }

  /**
   * Sets every element, in the device's own queue, as {@link Queue#fill} describes.
   *
   * @param value the new element
   */
  public void fill(Object value) {
    ownQueue().fill(this, value);
  }

  /**
   * Overwrites every element, and waits as {@link Buffer#copyFrom} does. {@link Queue#write} does
   * not wait.
   *
   * @param source anything that {@link Buffer#copyFrom} takes, in row-major order
   */
  public void copyFrom(Object source) {
    if (layout.isRowMajor()) {
      buffer().copyFrom(source);
      return;
    }
    try (DeviceArray packed = reserveLike()) {
      packed.copyFrom(source);
      buffer.memory.await(true);
      ownQueue().copy(packed, this);
      ownQueue().synchronize();
    }
  }

  /**
   * Copies every element out in row-major order, and waits as {@link Buffer#copyTo} does.
   *
   * @param destination anything that {@link Buffer#copyTo} takes
   */
  public void copyTo(Object destination) {
    if (layout.isRowMajor()) {
      buffer().copyTo(destination);
      return;
    }
    try (DeviceArray packed = reserveLike()) {
      buffer.memory.await(false);
      ownQueue().copy(this, packed);
      packed.copyTo(destination);
    }
  }

  private Queue ownQueue() {
    Session session = buffer().memory.session();
    return new Queue(session, session.stream());
  }

  /**
   * Reads one element of an array of booleans.
   *
   * @param index one for each axis
   * @return the element
   */
  public boolean getBoolean(int... index) {
    return buffer().getBoolean(offset(index));
  }

  /**
   * Writes one element of an array of booleans of any rank.
   *
   * @param index one for each axis
   * @param value the new element
   */
  public void setBoolean(int[] index, boolean value) {
    buffer().setBoolean(offset(index), value);
  }

  /**
   * Writes one element of an array of booleans of rank 1.
   *
   * @param index the position along axis 0
   * @param value the new element
   */
  public void setBoolean(int index, boolean value) {
    buffer().setBoolean(offset(index), value);
  }

  /**
   * Writes one element of an array of booleans of rank 2.
   *
   * @param row the position along axis 0
   * @param column the position along axis 1
   * @param value the new element
   */
  public void setBoolean(int row, int column, boolean value) {
    buffer().setBoolean(offset(row, column), value);
  }

  /**
   * Writes one element of an array of booleans of rank 3.
   *
   * @param plane the position along axis 0
   * @param row the position along axis 1
   * @param column the position along axis 2
   * @param value the new element
   */
  public void setBoolean(int plane, int row, int column, boolean value) {
    buffer().setBoolean(offset(plane, row, column), value);
  }

  /**
   * Reads one element of an array of bytes.
   *
   * @param index one for each axis
   * @return the element
   */
  public byte getByte(int... index) {
    return buffer().getByte(offset(index));
  }

  /**
   * Writes one element of an array of bytes of any rank.
   *
   * @param index one for each axis
   * @param value the new element
   */
  public void setByte(int[] index, byte value) {
    buffer().setByte(offset(index), value);
  }

  /**
   * Writes one element of an array of bytes of rank 1.
   *
   * @param index the position along axis 0
   * @param value the new element
   */
  public void setByte(int index, byte value) {
    buffer().setByte(offset(index), value);
  }

  /**
   * Writes one element of an array of bytes of rank 2.
   *
   * @param row the position along axis 0
   * @param column the position along axis 1
   * @param value the new element
   */
  public void setByte(int row, int column, byte value) {
    buffer().setByte(offset(row, column), value);
  }

  /**
   * Writes one element of an array of bytes of rank 3.
   *
   * @param plane the position along axis 0
   * @param row the position along axis 1
   * @param column the position along axis 2
   * @param value the new element
   */
  public void setByte(int plane, int row, int column, byte value) {
    buffer().setByte(offset(plane, row, column), value);
  }

  /**
   * Reads one element of an array of shorts.
   *
   * @param index one for each axis
   * @return the element
   */
  public short getShort(int... index) {
    return buffer().getShort(offset(index));
  }

  /**
   * Writes one element of an array of shorts of any rank.
   *
   * @param index one for each axis
   * @param value the new element
   */
  public void setShort(int[] index, short value) {
    buffer().setShort(offset(index), value);
  }

  /**
   * Writes one element of an array of shorts of rank 1.
   *
   * @param index the position along axis 0
   * @param value the new element
   */
  public void setShort(int index, short value) {
    buffer().setShort(offset(index), value);
  }

  /**
   * Writes one element of an array of shorts of rank 2.
   *
   * @param row the position along axis 0
   * @param column the position along axis 1
   * @param value the new element
   */
  public void setShort(int row, int column, short value) {
    buffer().setShort(offset(row, column), value);
  }

  /**
   * Writes one element of an array of shorts of rank 3.
   *
   * @param plane the position along axis 0
   * @param row the position along axis 1
   * @param column the position along axis 2
   * @param value the new element
   */
  public void setShort(int plane, int row, int column, short value) {
    buffer().setShort(offset(plane, row, column), value);
  }

  /**
   * Reads one element of an array of ints.
   *
   * @param index one for each axis
   * @return the element
   */
  public int getInt(int... index) {
    return buffer().getInt(offset(index));
  }

  /**
   * Writes one element of an array of ints of any rank.
   *
   * @param index one for each axis
   * @param value the new element
   */
  public void setInt(int[] index, int value) {
    buffer().setInt(offset(index), value);
  }

  /**
   * Writes one element of an array of ints of rank 1.
   *
   * @param index the position along axis 0
   * @param value the new element
   */
  public void setInt(int index, int value) {
    buffer().setInt(offset(index), value);
  }

  /**
   * Writes one element of an array of ints of rank 2.
   *
   * @param row the position along axis 0
   * @param column the position along axis 1
   * @param value the new element
   */
  public void setInt(int row, int column, int value) {
    buffer().setInt(offset(row, column), value);
  }

  /**
   * Writes one element of an array of ints of rank 3.
   *
   * @param plane the position along axis 0
   * @param row the position along axis 1
   * @param column the position along axis 2
   * @param value the new element
   */
  public void setInt(int plane, int row, int column, int value) {
    buffer().setInt(offset(plane, row, column), value);
  }

  /**
   * Reads one element of an array of longs.
   *
   * @param index one for each axis
   * @return the element
   */
  public long getLong(int... index) {
    return buffer().getLong(offset(index));
  }

  /**
   * Writes one element of an array of longs of any rank.
   *
   * @param index one for each axis
   * @param value the new element
   */
  public void setLong(int[] index, long value) {
    buffer().setLong(offset(index), value);
  }

  /**
   * Writes one element of an array of longs of rank 1.
   *
   * @param index the position along axis 0
   * @param value the new element
   */
  public void setLong(int index, long value) {
    buffer().setLong(offset(index), value);
  }

  /**
   * Writes one element of an array of longs of rank 2.
   *
   * @param row the position along axis 0
   * @param column the position along axis 1
   * @param value the new element
   */
  public void setLong(int row, int column, long value) {
    buffer().setLong(offset(row, column), value);
  }

  /**
   * Writes one element of an array of longs of rank 3.
   *
   * @param plane the position along axis 0
   * @param row the position along axis 1
   * @param column the position along axis 2
   * @param value the new element
   */
  public void setLong(int plane, int row, int column, long value) {
    buffer().setLong(offset(plane, row, column), value);
  }

  /**
   * Reads one element of an array of floats or of small floats.
   *
   * @param index one for each axis
   * @return the element
   */
  public float getFloat(int... index) {
    return buffer().getFloat(offset(index));
  }

  /**
   * Writes one element of an array of floats of any rank.
   *
   * @param index one for each axis
   * @param value the new element
   */
  public void setFloat(int[] index, float value) {
    buffer().setFloat(offset(index), value);
  }

  /**
   * Writes one element of an array of floats of rank 1.
   *
   * @param index the position along axis 0
   * @param value the new element
   */
  public void setFloat(int index, float value) {
    buffer().setFloat(offset(index), value);
  }

  /**
   * Writes one element of an array of floats of rank 2.
   *
   * @param row the position along axis 0
   * @param column the position along axis 1
   * @param value the new element
   */
  public void setFloat(int row, int column, float value) {
    buffer().setFloat(offset(row, column), value);
  }

  /**
   * Writes one element of an array of floats of rank 3.
   *
   * @param plane the position along axis 0
   * @param row the position along axis 1
   * @param column the position along axis 2
   * @param value the new element
   */
  public void setFloat(int plane, int row, int column, float value) {
    buffer().setFloat(offset(plane, row, column), value);
  }

  /**
   * Reads one element of an array of doubles.
   *
   * @param index one for each axis
   * @return the element
   */
  public double getDouble(int... index) {
    return buffer().getDouble(offset(index));
  }

  /**
   * Writes one element of an array of doubles of any rank.
   *
   * @param index one for each axis
   * @param value the new element
   */
  public void setDouble(int[] index, double value) {
    buffer().setDouble(offset(index), value);
  }

  /**
   * Writes one element of an array of doubles of rank 1.
   *
   * @param index the position along axis 0
   * @param value the new element
   */
  public void setDouble(int index, double value) {
    buffer().setDouble(offset(index), value);
  }

  /**
   * Writes one element of an array of doubles of rank 2.
   *
   * @param row the position along axis 0
   * @param column the position along axis 1
   * @param value the new element
   */
  public void setDouble(int row, int column, double value) {
    buffer().setDouble(offset(row, column), value);
  }

  /**
   * Writes one element of an array of doubles of rank 3.
   *
   * @param plane the position along axis 0
   * @param row the position along axis 1
   * @param column the position along axis 2
   * @param value the new element
   */
  public void setDouble(int plane, int row, int column, double value) {
    buffer().setDouble(offset(plane, row, column), value);
  }

  /** Closes the array and its views, as {@link Buffer#close} does. Closing a view frees nothing. */
  @Override
  public void close() {
    buffer().close();
  }

  /** Gives the type and the shape, such as {@code float[2 x 3]}. It reads no element. */
  @Override
  public String toString() {
    return (buffer == null ? "array" : element().getSimpleName()) + layout;
  }
}
