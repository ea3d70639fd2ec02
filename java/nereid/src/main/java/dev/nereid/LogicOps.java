package dev.nereid;

import dev.nereid.Triton.CompareKind;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Unary;

/** The operations of {@link Triton} that compare, select, convert and work on bits. */
public abstract sealed class LogicOps extends ArithmeticOps permits MathOps {
  LogicOps() {}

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
   * Counts the bits that are set, as {@link Integer#bitCount} and {@link Long#bitCount} do. As in
   * Java, a byte or a short is first widened with its sign.
   *
   * @param x integers, as a tile or a scalar
   * @return {@code int}s
   */
  @CodeReflection
  public static Tensor bitCount(Number x) {
    return Primitives.unary(Unary.BIT_COUNT, x);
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
  public static Tensor compareUnsigned(Number a, Number b, CompareKind kind) {
    return Primitives.compare(kind, true, a, b);
  }

  /**
   * Tells which values are NaN.
   *
   * @param x a tile or a scalar
   * @return booleans
   */
  @CodeReflection
  public static Tensor isNaN(Number x) {
    return compare(x, x, CompareKind.NotEqual);
  }

  /**
   * Tells which values are infinite.
   *
   * @param x a tile or a scalar
   * @return booleans
   */
  @CodeReflection
  public static Tensor isInfinite(Number x) {
    return and(not(isFinite(x)), not(isNaN(x)));
  }

  /**
   * Tells which values are neither infinite nor NaN.
   *
   * @param x a tile or a scalar
   * @return booleans
   */
  @CodeReflection
  public static Tensor isFinite(Number x) {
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
}
