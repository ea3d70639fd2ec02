package dev.nereid;

import dev.nereid.Triton.CompareKind;
import dev.nereid.Triton.Hint;
import dev.nereid.Triton.MemoryOrder;
import dev.nereid.Triton.MemoryScope;
import dev.nereid.Triton.Precision;
import dev.nereid.internal.interpreter.Accesses;
import dev.nereid.internal.interpreter.BadLanes;
import dev.nereid.internal.interpreter.Element;
import dev.nereid.internal.interpreter.Folds;
import dev.nereid.internal.interpreter.LaneCalls;
import dev.nereid.internal.interpreter.Lanes;
import dev.nereid.internal.interpreter.Program;
import dev.nereid.internal.interpreter.Shapes;
import dev.nereid.internal.interpreter.Tile;
import dev.nereid.internal.language.Atomic;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Unary;
import dev.nereid.type.TensorType;
import java.util.Arrays;
import java.util.function.BinaryOperator;

/**
 * The operations that the compiler knows by name. The rest of the language is Java over these. The
 * compiler never reads the bodies: they are what the interpreter runs.
 *
 * <p>An {@code Object} operand is a {@link Tensor}, a {@link Ptr} or a boxed Java primitive. A
 * <em>scalar</em> is a Java primitive or a tile of rank 0; nothing tells the two apart. Classes,
 * enums, strings, axes and shapes are compile-time constants. Axes are not negative here.
 *
 * <p><b>Broadcasting.</b> Shapes are aligned at their last axis, and missing axes and axes of size
 * 1 are repeated. Operands are converted first and then broadcast, both from left to right.
 *
 * <p><b>The common type</b> of two operands is the first of these that applies:
 *
 * <ol>
 *   <li>their type, if they have the same;
 *   <li>{@code double}, if either is that;
 *   <li>{@code float}, if either is a floating type;
 *   <li>the wider one, where a {@code boolean} is the narrowest and counts as 0 or 1.
 * </ol>
 *
 * <p><b>Bad lanes</b> come from {@link #require} and from a division by zero. Arithmetic and
 * changes of shape hand them on; a mask or {@link #where} discards them; any other use fails the
 * launch.
 */
final class Primitives {
  private Primitives() {}

  static int programId(int axis) {
    return Program.current().id(axis);
  }

  static int numPrograms(int axis) {
    return Program.current().count(axis);
  }

  /** A constant. A scalar has rank 0. */
  static TensorType type(Object x) {
    return tile(x).type();
  }

  /** A constant: the element type of {@code a} with the shape that both broadcast to. */
  static TensorType joinShape(TensorType a, TensorType b) {
    return Shapes.join(a, b);
  }

  /** A fresh array of constants, empty for a scalar. */
  static int[] shape(Object x) {
    return tile(x).shape().clone();
  }

  /** A constant: the type of the elements, or of what they point to. */
  static Class<?> elementType(Object x) {
    return tile(x).element().javaClass();
  }

  /** A constant: whether the elements are pointers. */
  static boolean isPointer(Object x) {
    return tile(x).isPointer();
  }

  /** The {@code int}s from {@code start} up to {@code end}, both constants. */
  static Tensor arange(int start, int end) {
    return tensor(Shapes.range(start, end));
  }

  /** {@code value}, which the type must hold, broadcast; one constant if it is constant. */
  static Tensor full(Class<?> type, Object value, int[] shape) {
    return broadcastTo(tensor(Lanes.filling(Element.of(type), tile(value))), shape);
  }

  /** Takes only the shape of {@code type}. */
  static Tensor broadcast(Object x, TensorType type) {
    return broadcastTo(x, Shapes.of(type));
  }

  static Tensor broadcastTo(Object x, int[] shape) {
    return tensor(Shapes.broadcast(tile(x), shape.clone()));
  }

  /** Inserts an axis of size 1; {@code axis} is at most the rank, and a scalar is welcome. */
  static Tensor expandDims(Object x, int axis) {
    return tensor(Shapes.expand(tile(x), axis));
  }

  /** Keeps the row-major order. Either side may have rank 0. */
  static Tensor reshape(Object x, int[] shape) {
    return tensor(Shapes.reshape(tile(x), shape.clone()));
  }

  /** Axis {@code i} of the result is axis {@code order[i]} of {@code x}. */
  static Tensor permute(Object x, int[] order) {
    return tensor(Shapes.permute(tile(x), order));
  }

  /** Both, in their common type and shape, along a new last axis of size 2. */
  static Tensor join(Object a, Object b) {
    return tensor(Shapes.join(tile(a), tile(b)));
  }

  /** The two halves of a last axis of size 2, without that axis. */
  static Tensor[] split(Object x) {
    return tensors(Shapes.split(tile(x)));
  }

  /**
   * The elements at {@code index} along {@code axis}. The indices are {@code int}s, and have the
   * shape of {@code x} on every other axis. One outside that axis gives any value.
   */
  static Tensor gather(Object x, Object index, int axis) {
    return tensor(Shapes.gather(tile(x), tile(index), axis));
  }

  /** Counts the {@code int}s of a tile of rank 1, ignoring those outside {@code [0, bins)}. */
  static Tensor histogram(Object x, int bins) {
    return tensor(Folds.histogram(used(x), bins));
  }

  /** The tiles in the stable order of the {@code int} digits, which have {@code width} bits. */
  static Tensor[] countingSort(Object digits, int width, Tensor[] tiles) {
    return tensors(Shapes.countingSort(used(digits), width, tiles(tiles)));
  }

  /** See {@link Unary} for the types. */
  static Tensor unary(Unary operation, Object x) {
    return tensor(Lanes.unary(operation, tile(x)));
  }

  /** See {@link Binary} for the types. */
  static Tensor binary(Binary operation, Object a, Object b) {
    return tensor(Lanes.binary(operation, tile(a), tile(b)));
  }

  /**
   * Booleans, from a comparison in the common type. Only {@code NotEqual} holds for NaN. An {@code
   * unsigned} comparison takes integers, as {@link Binary} describes.
   */
  static Tensor compare(CompareKind kind, boolean unsigned, Object a, Object b) {
    return tensor(Lanes.compare(kind, unsigned, tile(a), tile(b)));
  }

  /**
   * {@code a * b + c} in their common floating type, with one rounding; small floats go through
   * float.
   */
  static Tensor fma(Object a, Object b, Object c) {
    return tensor(Lanes.fma(tile(a), tile(b), tile(c)));
  }

  /** Calls a function for each lane of the operands, which all count as used. */
  static Tensor map(LaneFunction function, Object[] operands) {
    Tile[] tiles = Arrays.stream(operands).map(Primitives::tile).toArray(Tile[]::new);
    return tensor(LaneCalls.map(function, tiles, boxes -> call(function, boxes)));
  }

  @SuppressWarnings("unchecked")
  private static Object call(LaneFunction function, Object[] x) {
    return switch (x.length) {
      case 1 -> ((LaneFunction.Of1<Object, ?>) function).apply(x[0]);
      case 2 -> ((LaneFunction.Of2<Object, Object, ?>) function).apply(x[0], x[1]);
      case 3 -> ((LaneFunction.Of3<Object, Object, Object, ?>) function).apply(x[0], x[1], x[2]);
      case 4 ->
          ((LaneFunction.Of4<Object, Object, Object, Object, ?>) function)
              .apply(x[0], x[1], x[2], x[3]);
      default ->
          ((LaneFunction.Of5<Object, Object, Object, Object, Object, ?>) function)
              .apply(x[0], x[1], x[2], x[3], x[4]);
    };
  }

  /** {@code x}, with a bad lane wherever the booleans, which broadcast to its shape, are false. */
  static Tensor require(Object x, Object valid, String message) {
    return tensor(BadLanes.require(tile(x), tile(valid), message));
  }

  /** A primitive so that a printed code model can show Triton's formula, which overflows. */
  static int cdiv(int a, int b) {
    return Math.ceilDiv(a, b);
  }

  static long cdiv(long a, long b) {
    return Math.ceilDiv(a, b);
  }

  /** Chooses by booleans between two numbers in their common type, or two like pointers. */
  static Tensor where(Object condition, Object a, Object b) {
    return tensor(Lanes.where(tile(condition), tile(a), tile(b)));
  }

  /**
   * Java's cast: a float saturates to {@code int} or {@code long}, NaN gives 0, and narrower
   * integers wrap from {@code int}. Floats round to nearest even; the fp8 types saturate,
   * infinities included. A boolean is 0 or 1, and a number is true unless it is zero.
   */
  static Tensor conv(Class<?> type, Object x) {
    return tensor(Lanes.convert(Element.of(type), tile(x)));
  }

  /** As {@link #conv}, but a value that has its type only from promotion still counts as such. */
  static Tensor convKeepingPromotion(Class<?> type, Object x) {
    return conv(type, x);
  }

  /** As {@link #conv}, but from an integer that is read as unsigned. */
  static Tensor convUnsigned(Class<?> type, Object x) {
    return tensor(Lanes.convertUnsigned(Element.of(type), tile(x)));
  }

  /** Between numbers of one width. */
  static Tensor bitcast(Class<?> type, Object x) {
    return tensor(Lanes.bitcast(Element.of(type), tile(x)));
  }

  /** A scalar, converted as by {@link #conv}, as a boxed Java primitive of that type. */
  static Object scalar(Class<?> type, Object x) {
    return Lanes.convert(Element.of(type), used(x)).boxed();
  }

  /**
   * The pointers, the boolean {@code mask} and {@code other} broadcast together; the last two may
   * be null. {@code other} converts as in {@link #full}.
   */
  static Tensor load(Object pointers, Object mask, Object other, Hint[] hints) {
    return tensor(Accesses.load(tile(pointers), tile(mask), tile(other)));
  }

  /**
   * {@code value} and {@code mask}, which may be null, broadcast to the shape of the pointers. The
   * value converts only if the target type holds all values of its type, or holds this constant, or
   * if a {@code float} goes to a 16-bit float.
   */
  static void store(Object pointers, Object value, Object mask, Hint[] hints) {
    Accesses.store(tile(pointers), tile(value), tile(mask));
  }

  /** The old values, zero where masked off. Operands as in {@link #store}. */
  static Tensor atomic(
      Atomic operation,
      Object pointers,
      Object value,
      Object mask,
      MemoryOrder order,
      MemoryScope scope) {
    return tensor(Accesses.atomic(operation, tile(pointers), tile(value), tile(mask)));
  }

  /** The old values, zero where masked off. Compares bits. Operands as in {@link #store}. */
  static Tensor atomicCas(
      Object pointers,
      Object expected,
      Object value,
      Object mask,
      MemoryOrder order,
      MemoryScope scope) {
    return tensor(Accesses.compareAndSwap(tile(pointers), tile(expected), tile(value), tile(mask)));
  }

  /**
   * {@code [M, K]} times {@code [K, N]}, or both with one more axis in front. The operands are
   * bytes or floats, and a small float takes only what a small float holds. The result is {@code
   * int} for bytes, {@code double} for doubles and otherwise {@code float}; {@code accumulator} is
   * null or has the result's type and shape. The precision matters for {@code float} operands only.
   */
  static Tensor dot(Object a, Object b, Object accumulator, Precision precision) {
    return tensor(Folds.dot(used(a), used(b), used(accumulator), precision));
  }

  /** Drops the axis by ADD, MUL, MIN, MAX, AND, OR or XOR, in the tile's own type, unpromoted. */
  static Tensor fold(Binary operation, Object x, int axis) {
    return tensor(Folds.fold(operation, used(x), axis));
  }

  /**
   * Drops the axis of tiles of one shape. {@code combine} is associative and commutative, takes
   * scalars, and its results are converted as by {@link #conv} to the types of the tiles.
   */
  static Tensor[] reduce(Tensor[] tiles, int axis, BinaryOperator<Tensor[]> combine) {
    return tensors(Folds.reduce(tiles(tiles), axis, onTiles(combine)));
  }

  /**
   * An inclusive scan. {@code combine} is as in {@link #reduce} but need not commute: its first
   * argument is what the scan has met earlier, which with {@code reverse} is the higher indices.
   */
  static Tensor[] scan(
      Tensor[] tiles, int axis, boolean reverse, BinaryOperator<Tensor[]> combine) {
    return tensors(Folds.scan(tiles(tiles), axis, reverse, onTiles(combine)));
  }

  static void print(String prefix, Object[] values) {
    Program.current().print(prefix, tiles(values));
  }

  /** Fails the launch unless all the booleans hold. */
  static void deviceAssert(Object condition, String message) {
    Program.check(used(condition), message);
  }

  /** Fails the compilation with {@code message} unless the constant holds. */
  static void staticAssert(boolean condition, String message) {
    if (!condition) {
      throw new CompileException(message);
    }
  }

  private static Tile tile(Object x) {
    if (x instanceof Ptr pointer && pointer.memory != null) {
      throw new LaunchException(
          "Ptr.of only names a launch's argument: call the kernel in the lambda of Device.launch,"
              + " and for part of the memory pass a slice of a View or a Buffer");
    }
    return x == null ? null : x instanceof Tensor tensor ? tensor.values : Tile.ofScalar(x);
  }

  private static Tile used(Object x) {
    return BadLanes.used(tile(x));
  }

  private static Tile[] tiles(Object[] values) {
    Tile[] tiles = new Tile[values.length];
    Arrays.setAll(tiles, i -> used(values[i]));
    return tiles;
  }

  private static Tensor tensor(Tile tile) {
    return tile.isPointer() && tile.rank() == 0 ? new Ptr(tile) : new Tensor(tile);
  }

  private static Tensor[] tensors(Tile[] tiles) {
    Tensor[] tensors = new Tensor[tiles.length];
    Arrays.setAll(tensors, i -> tensor(tiles[i]));
    return tensors;
  }

  private static BinaryOperator<Tile[]> onTiles(BinaryOperator<Tensor[]> combine) {
    return (a, b) -> tiles(combine.apply(tensors(a), tensors(b)));
  }
}
