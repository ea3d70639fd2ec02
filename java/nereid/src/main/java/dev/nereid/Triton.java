package dev.nereid;

import dev.nereid.internal.language.Atomic;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Unary;
import dev.nereid.type.TensorType;
import java.util.function.BinaryOperator;

/**
 * The operations of the kernel language, to be imported statically.
 *
 * {@snippet :
 * @CodeReflection
 * static void scale(Ptr x, float factor, int n, @Constant int BLOCK) {
 *   var i = add(programId(0) * BLOCK, arange(0, BLOCK));
 *   var inside = compare(i, n, LessThan);
 *   store(add(x, i), mul(load(add(x, i), inside), factor), inside);
 * }
 * }
 *
 * <p>An {@code Object} operand is a {@link Tensor} or a scalar: a Java number or boolean, or a tile
 * of rank 0. Operands broadcast against each other, aligned at their last axis. Types, shapes, axes
 * and enums are compile-time constants.
 *
 * <p>Mixed types follow Java's numeric promotion, for tiles, scalars and constants alike: bytes and
 * shorts compute in {@code int}, and a {@code double} scalar makes a {@code float} tile {@code
 * double}. A small float stays small only with its own type, and otherwise counts as {@code float}.
 * Mathematical functions convert integers to {@code double}.
 *
 * <p>An integer lane that is divided by zero fails the launch, unless a mask or {@link #where}
 * discards it before any use but arithmetic. A divisor that is a masked load's padding gives 0.
 */
public final class Triton {
  private Triton() {}

  /** The relations that {@link #compare} tests. */
  public enum CompareKind {
    /** {@code a == b}. */
    Equal,
    /** {@code a != b}. */
    NotEqual,
    /** {@code a < b}. */
    LessThan,
    /** {@code a <= b}. */
    LessThanOrEqual,
    /** {@code a > b}. */
    GreaterThan,
    /** {@code a >= b}. */
    GreaterThanOrEqual
  }

  /** How {@link #dot(Tensor, Tensor, Precision)} multiplies {@code float}s. */
  public enum Precision {
    /** With all 24 bits of each operand. */
    IEEE,
    /**
     * With at least 11 bits of each operand, which lets tensor cores do it. For 8-bit floats, it
     * lets them keep the sums of one {@code dot} with 14 bits.
     */
    TF32
  }

  /** Advice on how to cache a load or a store. A device ignores what it has no use for. */
  public enum Hint {
    /** The data will not be used again soon. */
    EVICT_FIRST,
    /** The data will be used again. */
    EVICT_LAST,
    /** Cache a load at all levels. */
    CACHE_ALL,
    /** Cache only at the level that all programs share. */
    CACHE_GLOBAL,
    /** The data is accessed once. */
    CACHE_STREAMING,
    /** Keep a store in the cache. */
    WRITE_BACK,
    /** Write a store through to memory. */
    WRITE_THROUGH,
    /** Read memory anew at each load, because another program may have changed it. */
    VOLATILE
  }

  /** How an atomic update is ordered with the program's other accesses. */
  public enum MemoryOrder {
    /** Not at all, as other programs see them. */
    RELAXED,
    /** Later accesses stay after it. */
    ACQUIRE,
    /** Earlier accesses stay before it. */
    RELEASE,
    /** Both acquire and release. */
    ACQUIRE_RELEASE
  }

  /** Who sees an update as atomic and ordered. */
  public enum MemoryScope {
    /** This program. */
    PROGRAM,
    /** All programs on the device. */
    DEVICE,
    /** The host and other devices too. */
    SYSTEM
  }

  // The grid

  /**
   * Returns this program's place in the grid.
   *
   * @param axis 0, 1 or 2
   * @return an index from 0
   */
  @CodeReflection
  public static int programId(int axis) {
    return Primitives.programId(axis);
  }

  /**
   * Returns the size of the grid.
   *
   * @param axis 0, 1 or 2
   * @return the number of programs along the axis
   */
  @CodeReflection
  public static int numPrograms(int axis) {
    return Primitives.numPrograms(axis);
  }

  /**
   * Divides, rounding up.
   *
   * @param a the dividend
   * @param b the divisor
   * @return as {@link Math#ceilDiv(int, int)}
   */
  @CodeReflection
  public static int cdiv(int a, int b) {
    return Primitives.cdiv(a, b);
  }

  /**
   * Divides, rounding up.
   *
   * @param a the dividend
   * @param b the divisor
   * @return as {@link Math#ceilDiv(int, int)}
   */
  @CodeReflection
  public static long cdiv(long a, long b) {
    return Primitives.cdiv(a, b);
  }

  /**
   * States a fact that the compiler cannot prove, such as the alignment of a loaded pitch, so that
   * it can use wider accesses. The launch fails if the fact is false.
   *
   * @param x a multiple of the factor
   * @param factor a positive constant
   * @return {@code x}, to be used in its place
   */
  @CodeReflection
  public static int multipleOf(int x, @Constant int factor) {
    return Indices.multipleOf(x, factor).intValue();
  }

  /**
   * As {@link #multipleOf(int, int)}, for a {@code long}.
   *
   * @param x a multiple of the factor
   * @param factor a positive constant
   * @return {@code x}, to be used in its place
   */
  @CodeReflection
  public static long multipleOf(long x, @Constant int factor) {
    return Indices.multipleOf(x, factor).longValue();
  }

  /**
   * As {@link #multipleOf(int, int)}, for each element. A lane that is discarded does not fail.
   *
   * @param x integers that are multiples of the factor
   * @param factor a positive constant
   * @return {@code x}, to be used in its place
   */
  @CodeReflection
  public static Tensor multipleOf(Tensor x, @Constant int factor) {
    return Indices.multipleOf(x, factor);
  }

  /**
   * Rounds a constant up to a tile size.
   *
   * @param n at most 2^30
   * @return the least power of two that is at least {@code n}
   */
  @CodeReflection
  public static int nextPowerOf2(int n) {
    Primitives.deviceAssert(n <= 1 << 30, "no int is a power of two above 2^30");
    return n <= 1 ? 1 : Integer.highestOneBit(n - 1) << 1;
  }

  /**
   * Maps row-major order to an order that walks down groups of rows, so that programs which run
   * together share their operands in the cache.
   *
   * @param i a row
   * @param j a column
   * @param rows the number of rows
   * @param columns the number of columns
   * @param group the number of rows in a group
   * @return the new row and column
   */
  @CodeReflection
  public static int[] swizzle2d(int i, int j, int rows, int columns, int group) {
    int index = i * columns + j;
    int first = index / (group * columns) * group;
    int height = Math.min(rows - first, group);
    int inGroup = index % (group * columns);
    return new int[] {first + inGroup % height, inGroup / height};
  }

  /**
   * Returns constants to loop over. {@code for (int i : staticRange(0, 4))} is unrolled, and {@code
   * i} is a constant in each copy.
   *
   * @param start the first, a constant
   * @param end the one after the last, a constant
   * @return the integers in order
   */
  @CodeReflection
  public static int[] staticRange(@Constant int start, @Constant int end) {
    int[] values = new int[Math.max(end - start, 0)];
    for (int i = 0; i < values.length; i++) {
      values[i] = start + i;
    }
    return values;
  }

  // Creation

  /**
   * Returns consecutive {@code int}s.
   *
   * @param start the first, a constant
   * @param end the one after the last; {@code end - start} is a constant power of two
   * @return a tile of rank 1
   */
  @CodeReflection
  public static Tensor arange(int start, int end) {
    return Primitives.arange(start, end);
  }

  /**
   * Returns a tile that holds one value throughout.
   *
   * @param type an element type, such as {@code float.class}
   * @param value a scalar that the type can hold; it may round to a float, but not overflow
   * @param shape the size of each axis: constant powers of two
   * @return the tile
   */
  @CodeReflection
  public static Tensor full(Class<?> type, Object value, int... shape) {
    return Primitives.full(type, value, shape);
  }

  /**
   * Returns a tile of zeros.
   *
   * @param type an element type, such as {@code float.class}
   * @param shape the size of each axis: constant powers of two
   * @return the tile
   */
  @CodeReflection
  public static Tensor zeros(Class<?> type, int... shape) {
    return Primitives.full(type, 0, shape);
  }

  /**
   * Returns zeros with the type and shape of a tile.
   *
   * @param tile a tile
   * @return the zeros
   */
  @CodeReflection
  public static Tensor zerosLike(Tensor tile) {
    return Primitives.full(Primitives.elementType(tile), 0, Primitives.shape(tile));
  }

  // Shapes

  /**
   * Returns the shape that two types broadcast to.
   *
   * @param a a tile's type
   * @param b another tile's type
   * @return that shape with the element type of {@code a}
   */
  @CodeReflection
  public static TensorType joinShape(TensorType a, TensorType b) {
    return Primitives.joinShape(a, b);
  }

  /**
   * Repeats a value to fill the shape of a type.
   *
   * @param x a tile or a scalar
   * @param type a type, of which only the shape is used
   * @return a tile with the element type of {@code x}
   */
  @CodeReflection
  public static Tensor broadcast(Object x, TensorType type) {
    return Primitives.broadcast(x, type);
  }

  /**
   * Repeats a value to fill a shape. The shapes are aligned at their last axis.
   *
   * @param x a tile or a scalar
   * @param shape the size of each axis: constant powers of two
   * @return the tile
   */
  @CodeReflection
  public static Tensor broadcastTo(Object x, int... shape) {
    return Primitives.broadcastTo(x, shape);
  }

  /**
   * Inserts an axis of size 1: {@code expand(rows, 1)} is a column, and {@code expand(columns, 0)}
   * a row.
   *
   * @param x a tile or a scalar
   * @param axis the new axis's place in the result; -1 is the last
   * @return a tile with one more axis
   */
  @CodeReflection
  public static Tensor expand(Object x, int axis) {
    return Primitives.expandDims(x, Reordering.axis(axis, Primitives.shape(x).length + 1));
  }

  /**
   * The same as {@link #expand}, under the name that triton.language has for it.
   *
   * @param x a tile or a scalar
   * @param axis the new axis's place in the result; -1 is the last
   * @return a tile with one more axis
   */
  @CodeReflection
  public static Tensor expandDims(Object x, int axis) {
    return expand(x, axis);
  }

  /**
   * Changes the shape, keeping the elements in row-major order.
   *
   * @param tile a tile
   * @param shape the size of each axis: constant powers of two
   * @return a tile with as many elements
   */
  @CodeReflection
  public static Tensor reshape(Tensor tile, int... shape) {
    return Primitives.reshape(tile, shape);
  }

  /**
   * Returns the elements in row-major order.
   *
   * @param tile a tile
   * @return a tile of rank 1
   */
  @CodeReflection
  public static Tensor ravel(Tensor tile) {
    return reshape(tile, tile.size());
  }

  /**
   * Reorders the axes.
   *
   * @param tile a tile
   * @param order for each axis of the result, the axis of the tile that it is
   * @return the permuted tile
   */
  @CodeReflection
  public static Tensor permute(Tensor tile, int... order) {
    return Primitives.permute(tile, order);
  }

  /**
   * Swaps the last two axes.
   *
   * @param tile a tile of rank 2 or more
   * @return the transposed tile
   */
  @CodeReflection
  public static Tensor trans(Tensor tile) {
    return Reordering.transpose(tile);
  }

  /**
   * Pairs two values along a new last axis of size 2.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return a tile of their common type
   */
  @CodeReflection
  public static Tensor join(Object a, Object b) {
    return Primitives.join(a, b);
  }

  /**
   * Undoes {@link #join}.
   *
   * @param tile a tile whose last axis has size 2
   * @return the two halves, without that axis
   */
  @CodeReflection
  public static Tensor[] split(Tensor tile) {
    return Primitives.split(tile);
  }

  /**
   * Alternates the elements of two tiles along the last axis.
   *
   * @param a a tile
   * @param b a tile of the same shape
   * @return a tile that is twice as long there
   */
  @CodeReflection
  public static Tensor interleave(Tensor a, Tensor b) {
    return Reordering.interleave(a, b);
  }

  /**
   * Puts one tile after another along the first axis.
   *
   * @param a a tile
   * @param b a tile of the same shape
   * @return a tile that is twice as long there
   */
  @CodeReflection
  public static Tensor cat(Tensor a, Tensor b) {
    return cat(a, b, 0);
  }

  /**
   * Puts one tile after another along an axis.
   *
   * @param a a tile
   * @param b a tile of the same shape
   * @param axis an axis; -1 is the last
   * @return a tile that is twice as long there
   */
  @CodeReflection
  public static Tensor cat(Tensor a, Tensor b, int axis) {
    return Reordering.concatenate(a, b, a.axis(axis));
  }

  /**
   * Reverses the last axis.
   *
   * @param tile a tile
   * @return the reversed tile
   */
  @CodeReflection
  public static Tensor flip(Tensor tile) {
    return flip(tile, -1);
  }

  /**
   * Reverses an axis.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return the reversed tile
   */
  @CodeReflection
  public static Tensor flip(Tensor tile, int axis) {
    return Reordering.flip(tile, tile.axis(axis));
  }

  /**
   * Picks elements along an axis.
   *
   * @param tile a tile
   * @param index integers with the tile's shape on every other axis. One outside the axis fails the
   *     launch, unless a mask or {@link #where} discards its lane
   * @param axis an axis; -1 is the last
   * @return a tile of the shape of {@code index}
   */
  @CodeReflection
  public static Tensor gather(Tensor tile, Tensor index, int axis) {
    return Indices.gather(tile, index, tile.axis(axis));
  }

  // Arithmetic

  /**
   * Adds numbers, or moves pointers by a number of elements.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a + b}
   */
  @CodeReflection
  public static Tensor add(Object a, Object b) {
    return Primitives.binary(Binary.ADD, a, b);
  }

  /**
   * Subtracts numbers, or moves pointers back by a number of elements.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a - b}
   */
  @CodeReflection
  public static Tensor sub(Object a, Object b) {
    return Primitives.binary(Binary.SUB, a, b);
  }

  /**
   * Multiplies.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a * b}
   */
  @CodeReflection
  public static Tensor mul(Object a, Object b) {
    return Primitives.binary(Binary.MUL, a, b);
  }

  /**
   * Divides. An integer quotient is truncated.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a / b}
   */
  @CodeReflection
  public static Tensor div(Object a, Object b) {
    return Primitives.binary(Binary.DIV, a, b);
  }

  /**
   * Returns the remainder, with the sign of {@code a}.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a % b}
   */
  @CodeReflection
  public static Tensor mod(Object a, Object b) {
    return Primitives.binary(Binary.MOD, a, b);
  }

  /**
   * The same as {@link #ceilDiv}, under the name that triton.language has for it.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#ceilDiv(int, int)}
   */
  @CodeReflection
  public static Tensor cdiv(Object a, Object b) {
    return ceilDiv(a, b);
  }

  /**
   * Divides integers, rounding down.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#floorDiv(int, int)}
   */
  @CodeReflection
  public static Tensor floorDiv(Object a, Object b) {
    Tensor quotient = div(a, b);
    return where(Rounding.truncated(a, b, true), sub(quotient, 1), quotient);
  }

  /**
   * Returns the remainder of {@link #floorDiv}, with the sign of {@code b}.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#floorMod(int, int)}
   */
  @CodeReflection
  public static Tensor floorMod(Object a, Object b) {
    Tensor remainder = mod(a, b);
    return where(Rounding.truncated(a, b, true), add(remainder, b), remainder);
  }

  /**
   * Divides integers of any sign, rounding up.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#ceilDiv(int, int)}
   */
  @CodeReflection
  public static Tensor ceilDiv(Object a, Object b) {
    Tensor quotient = div(a, b);
    return where(Rounding.truncated(a, b, false), add(quotient, 1), quotient);
  }

  /**
   * Returns the remainder of {@link #ceilDiv}.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#ceilMod(int, int)}
   */
  @CodeReflection
  public static Tensor ceilMod(Object a, Object b) {
    Tensor remainder = mod(a, b);
    return where(Rounding.truncated(a, b, false), sub(remainder, b), remainder);
  }

  /**
   * Multiplies signed integers.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return the high half of the product, of {@code int}s or of {@code long}s
   */
  @CodeReflection
  public static Tensor multiplyHigh(Object a, Object b) {
    Class<?> type = mul(a, b).elementType();
    Tensor x = conv(type, a);
    Tensor y = conv(type, b);
    return umulhi(x, y).sub(x.lt(0).where(y, 0)).sub(y.lt(0).where(x, 0));
  }

  /**
   * Divides integers that are read as unsigned.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Integer#divideUnsigned}; a byte or a short is zero-extended
   */
  @CodeReflection
  public static Tensor divUnsigned(Object a, Object b) {
    return Primitives.binary(Binary.DIV_UNSIGNED, a, b);
  }

  /**
   * Returns the remainder of {@link #divUnsigned}.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Integer#remainderUnsigned}; a byte or a short is zero-extended
   */
  @CodeReflection
  public static Tensor modUnsigned(Object a, Object b) {
    return Primitives.binary(Binary.MOD_UNSIGNED, a, b);
  }

  /**
   * Multiplies integers that are read as unsigned.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return the high half of the product, of {@code int}s or of {@code long}s
   */
  @CodeReflection
  public static Tensor umulhi(Object a, Object b) {
    return Primitives.binary(Binary.UMULHI, a, b);
  }

  /**
   * Returns the greater of two values, element by element. NaN wins, and 0 is greater than -0.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#max(float, float)}
   */
  @CodeReflection
  public static Tensor maximum(Object a, Object b) {
    return Primitives.binary(Binary.MAX, a, b);
  }

  /**
   * Returns the lesser of two values, element by element. NaN wins, and -0 is less than 0.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#min(float, float)}
   */
  @CodeReflection
  public static Tensor minimum(Object a, Object b) {
    return Primitives.binary(Binary.MIN, a, b);
  }

  /**
   * Limits values to a range. NaN stays NaN. A lane whose bounds are crossed or NaN fails the
   * launch, unless a mask or {@link #where} discards it.
   *
   * @param x a tile or a scalar
   * @param low the least result
   * @param high the greatest result
   * @return as {@link Math#clamp(float, float, float)}
   */
  @CodeReflection
  public static Tensor clamp(Object x, Object low, Object high) {
    Tensor clamped = minimum(maximum(x, low), high);
    return Primitives.require(
        clamped, Rounding.inOrder(low, high), "the bounds of clamp are crossed or NaN");
  }

  /**
   * Multiplies and adds floats without rounding the product.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @param c a tile or a scalar
   * @return {@code a * b + c}, in the type that expression has
   */
  @CodeReflection
  public static Tensor fma(Object a, Object b, Object c) {
    return Primitives.fma(a, b, c);
  }

  /**
   * Negates.
   *
   * @param x a tile or a scalar
   * @return {@code -x}
   */
  @CodeReflection
  public static Tensor neg(Object x) {
    return Primitives.unary(Unary.NEG, x);
  }

  /**
   * Returns the magnitude. The least {@code int} or {@code long} stays negative, as in Java.
   *
   * @param x a tile or a scalar
   * @return as {@link Math#abs(int)}
   */
  @CodeReflection
  public static Tensor abs(Object x) {
    return Primitives.unary(Unary.ABS, x);
  }

  /**
   * Returns -1 or 1 by the sign. Zeros and NaN stay as they are.
   *
   * @param x a tile or a scalar
   * @return a tile of the type of {@code x}
   */
  @CodeReflection
  public static Tensor signum(Object x) {
    Tensor one = conv(Primitives.elementType(x), 1);
    Tensor minusOne = conv(Primitives.elementType(x), -1);
    return where(
        compare(x, 0, CompareKind.GreaterThan),
        one,
        where(compare(x, 0, CompareKind.LessThan), minusOne, x));
  }

  /**
   * Gives floats the sign of other numbers.
   *
   * @param magnitude a tile or a scalar
   * @param sign a tile or a scalar
   * @return as {@link Math#copySign(float, float)}
   */
  @CodeReflection
  public static Tensor copySign(Object magnitude, Object sign) {
    Tensor size = abs(magnitude);
    return where(Rounding.hasSign(sign), neg(size), size);
  }

  /**
   * Returns the unbiased exponent.
   *
   * @param x {@code float}s or {@code double}s
   * @return {@code int}s, as {@link Math#getExponent(float)}
   */
  @CodeReflection
  public static Tensor getExponent(Object x) {
    return Exponents.exponent(x);
  }

  /**
   * Multiplies floats by a power of two, with one rounding.
   *
   * @param x a tile or a scalar
   * @param exponent integers
   * @return as {@link Math#scalb(float, int)}
   */
  @CodeReflection
  public static Tensor scalb(Object x, Object exponent) {
    return Exponents.scale(x, exponent);
  }

  /**
   * Returns the distance to the next float of greater magnitude.
   *
   * @param x {@code float}s or {@code double}s
   * @return as {@link Math#ulp(float)}
   */
  @CodeReflection
  public static Tensor ulp(Object x) {
    return Exponents.ulp(x);
  }

  /**
   * Returns the next float towards positive infinity.
   *
   * @param x {@code float}s or {@code double}s
   * @return as {@link Math#nextUp(float)}
   */
  @CodeReflection
  public static Tensor nextUp(Object x) {
    return Exponents.nextUp(x);
  }

  /**
   * Returns the next float towards negative infinity.
   *
   * @param x {@code float}s or {@code double}s
   * @return as {@link Math#nextDown(float)}
   */
  @CodeReflection
  public static Tensor nextDown(Object x) {
    return neg(nextUp(neg(Rounding.floating(x))));
  }

  /**
   * Returns the next float in a direction.
   *
   * @param x {@code float}s or {@code double}s
   * @param direction where to step towards; it does not change the type
   * @return as {@link Math#nextAfter(float, double)}
   */
  @CodeReflection
  public static Tensor nextAfter(Object x, Object direction) {
    return Exponents.nextAfter(x, direction);
  }

  /**
   * Returns what is left after taking away the nearest multiple of {@code b}.
   *
   * @param a the dividend
   * @param b the divisor
   * @return exactly as {@link Math#IEEEremainder}; integers give a {@code double}
   */
  @CodeReflection
  public static Tensor ieeeRemainder(Object a, Object b) {
    return Rounding.remainder(a, b);
  }

  // Bits and booleans

  /**
   * Combines booleans, or the bits of integers.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a & b}
   */
  @CodeReflection
  public static Tensor and(Object a, Object b) {
    return Primitives.binary(Binary.AND, a, b);
  }

  /**
   * Combines booleans, or the bits of integers.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a | b}
   */
  @CodeReflection
  public static Tensor or(Object a, Object b) {
    return Primitives.binary(Binary.OR, a, b);
  }

  /**
   * Combines booleans, or the bits of integers.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a ^ b}
   */
  @CodeReflection
  public static Tensor xor(Object a, Object b) {
    return Primitives.binary(Binary.XOR, a, b);
  }

  /**
   * Inverts booleans, or the bits of integers.
   *
   * @param x a tile or a scalar
   * @return {@code !x} or {@code ~x}
   */
  @CodeReflection
  public static Tensor not(Object x) {
    return Primitives.unary(Unary.NOT, x);
  }

  /**
   * Shifts left. As in Java, only the low 5 bits of the count are used, or 6 for a {@code long}.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a << b}
   */
  @CodeReflection
  public static Tensor shl(Object a, Object b) {
    return Primitives.binary(Binary.SHL, a, b);
  }

  /**
   * Shifts right, copying the sign. The count is masked as in {@link #shl}.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a >> b}
   */
  @CodeReflection
  public static Tensor shr(Object a, Object b) {
    return Primitives.binary(Binary.SHR, a, b);
  }

  /**
   * Shifts right, filling with zeros. As in Java, a {@code byte} or {@code short} is widened to
   * {@code int} first.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a >>> b}
   */
  @CodeReflection
  public static Tensor ushr(Object a, Object b) {
    return Primitives.binary(Binary.USHR, a, b);
  }

  /**
   * Compares numbers. Only {@code NotEqual} holds for NaN.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @param kind the relation
   * @return booleans
   */
  @CodeReflection
  public static Tensor compare(Object a, Object b, CompareKind kind) {
    return Primitives.compare(kind, false, a, b);
  }

  /**
   * Compares integers that are read as unsigned.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @param kind the relation
   * @return booleans
   */
  @CodeReflection
  public static Tensor compareUnsigned(Object a, Object b, CompareKind kind) {
    return Primitives.compare(kind, true, a, b);
  }

  /**
   * Tells which values are NaN.
   *
   * @param x a tile or a scalar
   * @return booleans
   */
  @CodeReflection
  public static Tensor isNaN(Object x) {
    return compare(x, x, CompareKind.NotEqual);
  }

  /**
   * Tells which values are infinite.
   *
   * @param x a tile or a scalar
   * @return booleans
   */
  @CodeReflection
  public static Tensor isInfinite(Object x) {
    return and(not(isFinite(x)), not(isNaN(x)));
  }

  /**
   * Tells which values are neither infinite nor NaN.
   *
   * @param x a tile or a scalar
   * @return booleans
   */
  @CodeReflection
  public static Tensor isFinite(Object x) {
    return compare(abs(Reductions.widened(x)), Float.POSITIVE_INFINITY, CompareKind.LessThan);
  }

  /**
   * Chooses between two numbers or two pointers, element by element. Both are computed.
   *
   * @param condition booleans
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code condition ? a : b}
   */
  @CodeReflection
  public static Tensor where(Object condition, Object a, Object b) {
    return Primitives.where(condition, a, b);
  }

  // Conversions

  /**
   * Converts as Java's cast does. Floats round to nearest even; the 8-bit floats saturate. A
   * boolean is 0 or 1, and a number is true unless it is zero.
   *
   * @param type an element type, such as {@code float.class}
   * @param x a tile or a scalar
   * @return a tile of that type
   */
  @CodeReflection
  public static Tensor conv(Class<?> type, Object x) {
    return Primitives.conv(type, x);
  }

  /**
   * The same as {@link #conv}, under the name and in the order that triton.language has for it.
   *
   * @param x a tile or a scalar
   * @param type an element type, such as {@code float.class}
   * @return a tile of that type
   */
  @CodeReflection
  public static Tensor cast(Object x, Class<?> type) {
    return Primitives.conv(type, x);
  }

  /**
   * Converts integers that are read as unsigned, as {@link Byte#toUnsignedInt} does.
   *
   * @param type an element type, such as {@code float.class}
   * @param x a tile or a scalar
   * @return a tile of that type
   */
  @CodeReflection
  public static Tensor convUnsigned(Class<?> type, Object x) {
    return Primitives.convUnsigned(type, x);
  }

  /**
   * Reads the bits of numbers as another type of the same width.
   *
   * @param type an element type, such as {@code float.class}
   * @param x a tile or a scalar
   * @return a tile of that type
   */
  @CodeReflection
  public static Tensor bitcast(Class<?> type, Object x) {
    return Primitives.bitcast(type, x);
  }

  // Mathematical functions

  /**
   * Rounds down.
   *
   * @param x a tile or a scalar
   * @return whole numbers, as floats
   */
  @CodeReflection
  public static Tensor floor(Object x) {
    return Primitives.unary(Unary.FLOOR, x);
  }

  /**
   * Rounds up.
   *
   * @param x a tile or a scalar
   * @return whole numbers, as floats
   */
  @CodeReflection
  public static Tensor ceil(Object x) {
    return Primitives.unary(Unary.CEIL, x);
  }

  /**
   * Rounds to the nearest whole number, ties to even.
   *
   * @param x a tile or a scalar
   * @return whole numbers, as floats
   */
  @CodeReflection
  public static Tensor rint(Object x) {
    return Primitives.unary(Unary.RINT, x);
  }

  /**
   * Rounds to the nearest integer, ties up, as {@link Math#round(float)} does.
   *
   * @param x a tile or a scalar
   * @return {@code long}s for {@code double}s and integers, and {@code int}s for other floats
   */
  @CodeReflection
  public static Tensor round(Object x) {
    return Rounding.round(x);
  }

  /**
   * Returns the square root, correctly rounded.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor sqrt(Object x) {
    return Primitives.unary(Unary.SQRT, x);
  }

  /**
   * Returns the reciprocal of the square root.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor rsqrt(Object x) {
    return Primitives.unary(Unary.RSQRT, x);
  }

  /**
   * Returns the cube root.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor cbrt(Object x) {
    return Primitives.unary(Unary.CBRT, x);
  }

  /**
   * Returns e to the power of {@code x}.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor exp(Object x) {
    return Primitives.unary(Unary.EXP, x);
  }

  /**
   * Returns 2 to the power of {@code x}.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor exp2(Object x) {
    return Primitives.unary(Unary.EXP2, x);
  }

  /**
   * Returns {@code exp(x) - 1}, accurately near 0.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor expm1(Object x) {
    return Primitives.unary(Unary.EXPM1, x);
  }

  /**
   * Returns the natural logarithm.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor log(Object x) {
    return Primitives.unary(Unary.LOG, x);
  }

  /**
   * Returns the logarithm to base 2.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor log2(Object x) {
    return Primitives.unary(Unary.LOG2, x);
  }

  /**
   * Returns the logarithm to base 10.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor log10(Object x) {
    return Primitives.unary(Unary.LOG10, x);
  }

  /**
   * Returns {@code log(1 + x)}, accurately near 0.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor log1p(Object x) {
    return Primitives.unary(Unary.LOG1P, x);
  }

  /**
   * Returns the sine of an angle in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor sin(Object x) {
    return Primitives.unary(Unary.SIN, x);
  }

  /**
   * Returns the cosine of an angle in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor cos(Object x) {
    return Primitives.unary(Unary.COS, x);
  }

  /**
   * Returns the tangent of an angle in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor tan(Object x) {
    return Primitives.unary(Unary.TAN, x);
  }

  /**
   * Returns the arc sine, in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor asin(Object x) {
    return Primitives.unary(Unary.ASIN, x);
  }

  /**
   * Returns the arc cosine, in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor acos(Object x) {
    return Primitives.unary(Unary.ACOS, x);
  }

  /**
   * Returns the arc tangent, in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor atan(Object x) {
    return Primitives.unary(Unary.ATAN, x);
  }

  /**
   * Returns the hyperbolic sine.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor sinh(Object x) {
    return Primitives.unary(Unary.SINH, x);
  }

  /**
   * Returns the hyperbolic cosine.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor cosh(Object x) {
    return Primitives.unary(Unary.COSH, x);
  }

  /**
   * Returns the hyperbolic tangent.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor tanh(Object x) {
    return Primitives.unary(Unary.TANH, x);
  }

  /**
   * Returns the error function.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor erf(Object x) {
    return Primitives.unary(Unary.ERF, x);
  }

  /**
   * Returns {@code 1 / (1 + exp(-x))}.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor sigmoid(Object x) {
    Tensor real = Rounding.floating(x);
    return Primitives.convKeepingPromotion(
        real.elementType(), div(1, add(1, exp(neg(Reductions.widened(real))))));
  }

  /**
   * Returns {@code a} to the power of {@code b}.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor pow(Object a, Object b) {
    return Primitives.binary(Binary.POW, a, b);
  }

  /**
   * Returns the angle of the point {@code (b, a)}, in radians.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor atan2(Object a, Object b) {
    return Primitives.binary(Binary.ATAN2, a, b);
  }

  /**
   * Returns {@code sqrt(a * a + b * b)}, without overflow on the way.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor hypot(Object a, Object b) {
    return Primitives.binary(Binary.HYPOT, a, b);
  }

  /**
   * Converts degrees to radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor toRadians(Object x) {
    return mul(Rounding.floating(x), Rounding.like(x, Math.PI / 180));
  }

  /**
   * Converts radians to degrees.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor toDegrees(Object x) {
    return mul(Rounding.floating(x), Rounding.like(x, 180 / Math.PI));
  }

  /**
   * Returns the softmax along the last axis.
   *
   * @param tile floats
   * @return floats that sum to 1 along it
   */
  @CodeReflection
  public static Tensor softmax(Tensor tile) {
    return softmax(tile, -1);
  }

  /**
   * Returns the softmax along an axis. Small floats are computed in {@code float}.
   *
   * @param tile floats
   * @param axis an axis; -1 is the last
   * @return floats of the tile's type that sum to 1 along it
   */
  @CodeReflection
  public static Tensor softmax(Tensor tile, int axis) {
    Tensor wide = Reductions.widened(Rounding.floating(tile));
    Tensor weights = exp(sub(wide, max(wide, axis, true)));
    return Primitives.convKeepingPromotion(
        Rounding.floating(tile).elementType(), div(weights, sum(weights, axis, true)));
  }

  // Reductions and scans

  /**
   * Returns the sum of a whole tile. Small floats are summed in {@code float}; booleans, bytes and
   * shorts in {@code int}.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor sum(Tensor tile) {
    Tensor rest = tile.rank() == 0 ? ravel(tile) : tile;
    while (rest.rank() > 0) {
      rest = sum(rest, 0);
    }
    return rest;
  }

  /**
   * Returns the sum along an axis. Small floats are summed in {@code float}; booleans, bytes and
   * shorts in {@code int}.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor sum(Tensor tile, int axis) {
    return Primitives.fold(Binary.ADD, Reductions.widened(tile), tile.axis(axis));
  }

  /**
   * As {@link #sum(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor sum(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(sum(tile, axis), axis) : sum(tile, axis);
  }

  /**
   * Returns the greatest element of a whole tile. NaN wins; of booleans, this tells whether any
   * holds.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor max(Tensor tile) {
    Tensor rest = tile.rank() == 0 ? ravel(tile) : tile;
    while (rest.rank() > 0) {
      rest = max(rest, 0);
    }
    return rest;
  }

  /**
   * Returns the greatest element along an axis. NaN wins; of booleans, this tells whether any
   * holds. For the greater of two values, see {@link #maximum}.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor max(Tensor tile, int axis) {
    return Primitives.fold(Binary.MAX, tile, tile.axis(axis));
  }

  /**
   * As {@link #max(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor max(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(max(tile, axis), axis) : max(tile, axis);
  }

  /**
   * Returns the least element of a whole tile. NaN wins; of booleans, this tells whether all hold.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor min(Tensor tile) {
    Tensor rest = tile.rank() == 0 ? ravel(tile) : tile;
    while (rest.rank() > 0) {
      rest = min(rest, 0);
    }
    return rest;
  }

  /**
   * Returns the least element along an axis. NaN wins; of booleans, this tells whether all hold.
   * For the lesser of two values, see {@link #minimum}.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor min(Tensor tile, int axis) {
    return Primitives.fold(Binary.MIN, tile, tile.axis(axis));
  }

  /**
   * As {@link #min(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor min(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(min(tile, axis), axis) : min(tile, axis);
  }

  /**
   * Returns the index of the first greatest element of a whole tile, in row-major order. NaN counts
   * as the greatest.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor argmax(Tensor tile) {
    return argmax(ravel(tile), 0);
  }

  /**
   * Returns the index of the first greatest element along an axis. NaN counts as the greatest.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor argmax(Tensor tile, int axis) {
    return Reductions.indexOfExtreme(tile, tile.axis(axis), CompareKind.GreaterThan);
  }

  /**
   * As {@link #argmax(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor argmax(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(argmax(tile, axis), axis) : argmax(tile, axis);
  }

  /**
   * Returns the index of the first least element of a whole tile, in row-major order. NaN counts as
   * the least.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor argmin(Tensor tile) {
    return argmin(ravel(tile), 0);
  }

  /**
   * Returns the index of the first least element along an axis. NaN counts as the least.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor argmin(Tensor tile, int axis) {
    return Reductions.indexOfExtreme(tile, tile.axis(axis), CompareKind.LessThan);
  }

  /**
   * As {@link #argmin(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor argmin(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(argmin(tile, axis), axis) : argmin(tile, axis);
  }

  /**
   * Returns the exclusive or of the elements of a whole tile.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor xorSum(Tensor tile) {
    Tensor rest = tile.rank() == 0 ? ravel(tile) : tile;
    while (rest.rank() > 0) {
      rest = xorSum(rest, 0);
    }
    return rest;
  }

  /**
   * Returns the exclusive or of the elements along an axis.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor xorSum(Tensor tile, int axis) {
    return Primitives.fold(Binary.XOR, tile, tile.axis(axis));
  }

  /**
   * Combines the elements along an axis, in any order.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param combine an associative and commutative function of two scalars
   * @return a tile of the same type, without that axis
   */
  @CodeReflection
  public static Tensor reduce(Tensor tile, int axis, BinaryOperator<Tensor> combine) {
    return reduce(new Tensor[] {tile}, axis, Reductions.onArrays(combine))[0];
  }

  /**
   * Combines the elements of several tiles together along an axis, in any order.
   *
   * @param tiles tiles of one shape
   * @param axis an axis; -1 is the last
   * @param combine an associative and commutative function of two arrays, with a scalar for each
   *     tile
   * @return tiles of the same types, without that axis
   */
  @CodeReflection
  public static Tensor[] reduce(Tensor[] tiles, int axis, BinaryOperator<Tensor[]> combine) {
    return Primitives.reduce(tiles, tiles[0].axis(axis), combine);
  }

  /**
   * Combines each element with all before it along an axis.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param combine an associative function of two scalars, the earlier one first
   * @return a tile of the same type and shape
   */
  @CodeReflection
  public static Tensor associativeScan(Tensor tile, int axis, BinaryOperator<Tensor> combine) {
    return associativeScan(tile, axis, combine, false);
  }

  /**
   * Combines each element with all before it, or all after it, along an axis.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param combine an associative function of two scalars, the one that the scan met earlier first
   * @param reverse whether to start from the last element
   * @return a tile of the same type and shape
   */
  @CodeReflection
  public static Tensor associativeScan(
      Tensor tile, int axis, BinaryOperator<Tensor> combine, boolean reverse) {
    return associativeScan(new Tensor[] {tile}, axis, Reductions.onArrays(combine), reverse)[0];
  }

  /**
   * Scans several tiles together along an axis.
   *
   * @param tiles tiles of one shape
   * @param axis an axis; -1 is the last
   * @param combine an associative function of two arrays, the earlier one first, with a scalar for
   *     each tile
   * @return tiles of the same types and shape
   */
  @CodeReflection
  public static Tensor[] associativeScan(
      Tensor[] tiles, int axis, BinaryOperator<Tensor[]> combine) {
    return associativeScan(tiles, axis, combine, false);
  }

  /**
   * Scans several tiles together along an axis, in either direction.
   *
   * @param tiles tiles of one shape
   * @param axis an axis; -1 is the last
   * @param combine an associative function of two arrays, the earlier one first, with a scalar for
   *     each tile
   * @param reverse whether to start from the last element
   * @return tiles of the same types and shape
   */
  @CodeReflection
  public static Tensor[] associativeScan(
      Tensor[] tiles, int axis, BinaryOperator<Tensor[]> combine, boolean reverse) {
    return Primitives.scan(tiles, tiles[0].axis(axis), reverse, combine);
  }

  /**
   * Returns the running sums along an axis, in the type that {@link #sum(Tensor, int)} has.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile of the same shape
   */
  @CodeReflection
  public static Tensor cumsum(Tensor tile, int axis) {
    return cumsum(tile, axis, false);
  }

  /**
   * Returns the running sums along an axis, in either direction.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param reverse whether to start from the last element
   * @return a tile of the same shape
   */
  @CodeReflection
  public static Tensor cumsum(Tensor tile, int axis, boolean reverse) {
    return associativeScan(Reductions.widened(tile), axis, Triton::add, reverse);
  }

  /**
   * Returns the running products along an axis, in the type that {@link #sum(Tensor, int)} has.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile of the same shape
   */
  @CodeReflection
  public static Tensor cumprod(Tensor tile, int axis) {
    return cumprod(tile, axis, false);
  }

  /**
   * Returns the running products along an axis, in either direction.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param reverse whether to start from the last element
   * @return a tile of the same shape
   */
  @CodeReflection
  public static Tensor cumprod(Tensor tile, int axis, boolean reverse) {
    return associativeScan(Reductions.widened(tile), axis, Triton::mul, reverse);
  }

  /**
   * Sorts along the last axis, in ascending order.
   *
   * @param tile a tile
   * @return the sorted tile
   */
  @CodeReflection
  public static Tensor sort(Tensor tile) {
    return sort(tile, -1, false);
  }

  /**
   * Sorts along an axis, in ascending order.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return the sorted tile
   */
  @CodeReflection
  public static Tensor sort(Tensor tile, int axis) {
    return sort(tile, axis, false);
  }

  /**
   * Sorts along an axis. As in {@link java.util.Arrays#sort(float[])}, -0 is less than 0 and NaN is
   * the greatest.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param descending whether the greatest comes first
   * @return the sorted tile
   */
  @CodeReflection
  public static Tensor sort(Tensor tile, int axis, boolean descending) {
    return Sorting.sort(tile, tile.axis(axis), descending);
  }

  /**
   * Returns the greatest elements along the last axis, the greatest first.
   *
   * @param tile a tile
   * @param k how many: a constant power of two
   * @return a tile of size {@code k} there
   */
  @CodeReflection
  public static Tensor topk(Tensor tile, int k) {
    return topk(tile, k, -1);
  }

  /**
   * Returns the greatest elements along an axis, in the descending order of {@link #sort(Tensor,
   * int, boolean)}.
   *
   * @param tile a tile
   * @param k how many: a constant power of two
   * @param axis an axis; -1 is the last
   * @return a tile of size {@code k} there
   */
  @CodeReflection
  public static Tensor topk(Tensor tile, int k, int axis) {
    return Sorting.top(tile, k, tile.axis(axis));
  }

  /**
   * Counts how often each of 0 to {@code bins - 1} occurs. Any other value fails the launch.
   *
   * @param tile {@code int}s or narrower integers
   * @param bins a constant power of two
   * @return {@code bins} {@code int}s
   */
  @CodeReflection
  public static Tensor histogram(Tensor tile, int bins) {
    return Indices.histogram(tile, bins, null);
  }

  /**
   * As {@link #histogram(Tensor, int)}, over some of the elements.
   *
   * @param tile {@code int}s or narrower integers
   * @param bins a constant power of two
   * @param mask booleans that tell which elements count
   * @return {@code bins} {@code int}s
   */
  @CodeReflection
  public static Tensor histogram(Tensor tile, int bins, Object mask) {
    return Indices.histogram(tile, bins, mask);
  }

  // Matrix products

  /**
   * Multiplies matrices of floats or bytes. The product is {@code int} for bytes, {@code double}
   * for doubles, and otherwise {@code float}. A small float with a {@code float} is refused, and so
   * is an operand that only promotion made a {@code float}: {@link Tensor#to} says which is meant.
   *
   * @param a {@code [M, K]}, or {@code [B, M, K]} for a batch
   * @param b {@code [K, N]}, or {@code [B, K, N]}
   * @return {@code [M, N]} or {@code [B, M, N]}
   */
  @CodeReflection
  public static Tensor dot(Tensor a, Tensor b) {
    return Primitives.dot(a, b, null, Precision.IEEE);
  }

  /**
   * Multiplies matrices with a chosen precision.
   *
   * @param a {@code [M, K]}, or {@code [B, M, K]} for a batch
   * @param b {@code [K, N]}, or {@code [B, K, N]}
   * @param precision how {@code float} operands are multiplied
   * @return the product
   */
  @CodeReflection
  public static Tensor dot(Tensor a, Tensor b, Precision precision) {
    return Primitives.dot(a, b, null, precision);
  }

  /**
   * Multiplies matrices and adds the product to a tile.
   *
   * @param a {@code [M, K]}, or {@code [B, M, K]} for a batch
   * @param b {@code [K, N]}, or {@code [B, K, N]}
   * @param accumulator a tile of the type and shape of the product
   * @return {@code accumulator + dot(a, b)}
   */
  @CodeReflection
  public static Tensor dot(Tensor a, Tensor b, Tensor accumulator) {
    return Primitives.dot(a, b, accumulator, Precision.IEEE);
  }

  /**
   * Multiplies matrices with a chosen precision and adds the product to a tile.
   *
   * @param a {@code [M, K]}, or {@code [B, M, K]} for a batch
   * @param b {@code [K, N]}, or {@code [B, K, N]}
   * @param accumulator a tile of the type and shape of the product
   * @param precision how {@code float} operands are multiplied
   * @return {@code accumulator + dot(a, b)}
   */
  @CodeReflection
  public static Tensor dot(Tensor a, Tensor b, Tensor accumulator, Precision precision) {
    return Primitives.dot(a, b, accumulator, precision);
  }

  // Memory

  /**
   * Reads memory.
   *
   * @param pointers a pointer or a tile of them
   * @param hints advice for the caches
   * @return a tile of the shape of the pointers
   */
  @CodeReflection
  public static Tensor load(Tensor pointers, Hint... hints) {
    return Primitives.load(pointers, null, null, hints);
  }

  /**
   * Reads memory where a mask holds, and gives zero elsewhere.
   *
   * @param pointers a pointer or a tile of them
   * @param mask booleans; where false, no memory is touched
   * @param hints advice for the caches
   * @return a tile of the shape that the operands broadcast to
   */
  @CodeReflection
  public static Tensor load(Tensor pointers, Object mask, Hint... hints) {
    return Primitives.load(pointers, mask, null, hints);
  }

  /**
   * Reads memory where a mask holds, and gives another value elsewhere.
   *
   * @param pointers a pointer or a tile of them
   * @param mask booleans; where false, no memory is touched
   * @param other a tile or a scalar that the element type can hold, as in {@link #full}
   * @param hints advice for the caches
   * @return a tile of the shape that the operands broadcast to
   */
  @CodeReflection
  public static Tensor load(Tensor pointers, Object mask, Object other, Hint... hints) {
    return Primitives.load(pointers, mask, other, hints);
  }

  /**
   * Writes memory.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param hints advice for the caches
   */
  @CodeReflection
  public static void store(Tensor pointers, Object value, Hint... hints) {
    Primitives.store(pointers, value, null, hints);
  }

  /**
   * Writes memory where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @param hints advice for the caches
   */
  @CodeReflection
  public static void store(Tensor pointers, Object value, Object mask, Hint... hints) {
    Primitives.store(pointers, value, mask, hints);
  }

  /**
   * Adds to memory, atomically for each element. It acquires and releases across the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicAdd(Tensor pointers, Object value) {
    return atomicAdd(pointers, value, null);
  }

  /**
   * As {@link #atomicAdd(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicAdd(Tensor pointers, Object value, Object mask) {
    return atomicAdd(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicAdd(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicAdd(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.ADD, pointers, value, mask, order, scope);
  }

  /**
   * Lowers memory to {@link #minimum} of itself and a value, atomically for each element. It
   * acquires and releases across the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicMin(Tensor pointers, Object value) {
    return atomicMin(pointers, value, null);
  }

  /**
   * As {@link #atomicMin(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicMin(Tensor pointers, Object value, Object mask) {
    return atomicMin(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicMin(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicMin(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.MIN, pointers, value, mask, order, scope);
  }

  /**
   * Raises memory to {@link #maximum} of itself and a value, atomically for each element. It
   * acquires and releases across the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicMax(Tensor pointers, Object value) {
    return atomicMax(pointers, value, null);
  }

  /**
   * As {@link #atomicMax(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicMax(Tensor pointers, Object value, Object mask) {
    return atomicMax(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicMax(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicMax(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.MAX, pointers, value, mask, order, scope);
  }

  /**
   * Applies {@link #and} to memory, atomically for each element. It acquires and releases across
   * the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicAnd(Tensor pointers, Object value) {
    return atomicAnd(pointers, value, null);
  }

  /**
   * As {@link #atomicAnd(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicAnd(Tensor pointers, Object value, Object mask) {
    return atomicAnd(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicAnd(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicAnd(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.AND, pointers, value, mask, order, scope);
  }

  /**
   * Applies {@link #or} to memory, atomically for each element. It acquires and releases across the
   * device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicOr(Tensor pointers, Object value) {
    return atomicOr(pointers, value, null);
  }

  /**
   * As {@link #atomicOr(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicOr(Tensor pointers, Object value, Object mask) {
    return atomicOr(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicOr(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicOr(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.OR, pointers, value, mask, order, scope);
  }

  /**
   * Applies {@link #xor} to memory, atomically for each element. It acquires and releases across
   * the device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicXor(Tensor pointers, Object value) {
    return atomicXor(pointers, value, null);
  }

  /**
   * As {@link #atomicXor(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicXor(Tensor pointers, Object value, Object mask) {
    return atomicXor(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicXor(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicXor(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.XOR, pointers, value, mask, order, scope);
  }

  /**
   * Replaces the values in memory, atomically for each element. It acquires and releases across the
   * device.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicXchg(Tensor pointers, Object value) {
    return atomicXchg(pointers, value, null);
  }

  /**
   * As {@link #atomicXchg(Tensor, Object)}, where a mask holds.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans; where false, no memory is touched
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicXchg(Tensor pointers, Object value, Object mask) {
    return atomicXchg(pointers, value, mask, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicXchg(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param mask booleans, or null for all elements
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values, and zero where the mask is false
   */
  @CodeReflection
  public static Tensor atomicXchg(
      Tensor pointers, Object value, Object mask, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomic(Atomic.EXCHANGE, pointers, value, mask, order, scope);
  }

  /**
   * Replaces the values in memory that have the expected bits, atomically for each element. It
   * acquires and releases across the device.
   *
   * @param pointers a pointer or a tile of them
   * @param expected a tile or a scalar
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicCas(Tensor pointers, Object expected, Object value) {
    return atomicCas(pointers, expected, value, MemoryOrder.ACQUIRE_RELEASE, MemoryScope.DEVICE);
  }

  /**
   * As {@link #atomicCas(Tensor, Object, Object)}, with a chosen ordering.
   *
   * @param pointers a pointer or a tile of them
   * @param expected a tile or a scalar
   * @param value a tile or a scalar that converts without loss, or {@code float}s for 16-bit floats
   * @param order how the update is ordered with other accesses
   * @param scope which programs that order holds for
   * @return the old values
   */
  @CodeReflection
  public static Tensor atomicCas(
      Tensor pointers, Object expected, Object value, MemoryOrder order, MemoryScope scope) {
    return Primitives.atomicCas(pointers, expected, value, order, scope);
  }

  // Random numbers

  /**
   * Returns 128 random bits for each offset, by Philox 4x32 with 10 rounds. The seed is the key and
   * the offset is the counter, so the result depends on nothing else.
   *
   * @param seed an {@code int} or {@code long} scalar
   * @param offsets {@code int}s or {@code long}s that select the numbers
   * @return four tiles of {@code int}s
   */
  @CodeReflection
  public static Tensor[] randint4x(Object seed, Object offsets) {
    return Philox.bits(seed, offsets);
  }

  /**
   * Returns 32 random bits for each offset: the first tile of {@link #randint4x}.
   *
   * @param seed an {@code int} or {@code long} scalar
   * @param offsets {@code int}s or {@code long}s that select the numbers
   * @return {@code int}s
   */
  @CodeReflection
  public static Tensor randint(Object seed, Object offsets) {
    return Philox.bits(seed, offsets)[0];
  }

  /**
   * Returns a random number for each offset, uniform from 0 up to but excluding 1.
   *
   * @param seed an {@code int} or {@code long} scalar
   * @param offsets {@code int}s or {@code long}s that select the numbers
   * @return {@code float}s
   */
  @CodeReflection
  public static Tensor rand(Object seed, Object offsets) {
    return Philox.uniform(randint(seed, offsets));
  }

  /**
   * Returns a random number for each offset, normal with mean 0 and variance 1.
   *
   * @param seed an {@code int} or {@code long} scalar
   * @param offsets {@code int}s or {@code long}s that select the numbers
   * @return {@code float}s
   */
  @CodeReflection
  public static Tensor randn(Object seed, Object offsets) {
    return Philox.normal(randint4x(seed, offsets));
  }

  // Debugging

  /**
   * Prints values to standard output while the kernel runs.
   *
   * @param prefix a constant that labels the output
   * @param values tiles or scalars
   */
  @CodeReflection
  public static void devicePrint(String prefix, Object... values) {
    Primitives.print(prefix, values);
  }

  /**
   * Fails the launch with a {@link LaunchException} unless a condition holds throughout.
   *
   * @param condition booleans
   * @param message a constant
   */
  @CodeReflection
  public static void deviceAssert(Object condition, String message) {
    Primitives.deviceAssert(condition, message);
  }

  /**
   * Fails the compilation with a {@link CompileException} unless a condition holds.
   *
   * @param condition a constant
   * @param message a constant
   */
  @CodeReflection
  public static void staticAssert(boolean condition, String message) {
    Primitives.staticAssert(condition, message);
  }
}
