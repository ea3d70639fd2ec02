package dev.nereid;

import dev.nereid.Triton.CompareKind;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Unary;

/** The operations of {@link Triton} that do arithmetic. */
public abstract sealed class ArithmeticOps extends ShapeOps permits LogicOps {
  ArithmeticOps() {}

  /**
   * Adds numbers, or moves pointers by a number of elements.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return {@code a + b}
   */
  @CodeReflection
  public static Tensor add(Number a, Number b) {
    return Primitives.binary(Binary.ADD, a, b);
  }

  /** As {@link #add(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor add(Number a, boolean b) {
    return Primitives.binary(Binary.ADD, a, b);
  }

  /** As {@link #add(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor add(boolean a, Number b) {
    return Primitives.binary(Binary.ADD, a, b);
  }

  /** As {@link #add(Number, Number)}, for a char. */
  @CodeReflection
  public static Tensor add(Number a, char b) {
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
  public static Tensor sub(Number a, Number b) {
    return Primitives.binary(Binary.SUB, a, b);
  }

  /** As {@link #sub(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor sub(Number a, boolean b) {
    return Primitives.binary(Binary.SUB, a, b);
  }

  /** As {@link #sub(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor sub(boolean a, Number b) {
    return Primitives.binary(Binary.SUB, a, b);
  }

  /** As {@link #sub(Number, Number)}, for a char. */
  @CodeReflection
  public static Tensor sub(Number a, char b) {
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
  public static Tensor mul(Number a, Number b) {
    return Primitives.binary(Binary.MUL, a, b);
  }

  /** As {@link #mul(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor mul(Number a, boolean b) {
    return Primitives.binary(Binary.MUL, a, b);
  }

  /** As {@link #mul(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor mul(boolean a, Number b) {
    return Primitives.binary(Binary.MUL, a, b);
  }

  /** As {@link #mul(Number, Number)}, for a char. */
  @CodeReflection
  public static Tensor mul(Number a, char b) {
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
  public static Tensor div(Number a, Number b) {
    return Primitives.binary(Binary.DIV, a, b);
  }

  /** As {@link #div(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor div(Number a, boolean b) {
    return Primitives.binary(Binary.DIV, a, b);
  }

  /** As {@link #div(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor div(boolean a, Number b) {
    return Primitives.binary(Binary.DIV, a, b);
  }

  /** As {@link #div(Number, Number)}, for a char. */
  @CodeReflection
  public static Tensor div(Number a, char b) {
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
  public static Tensor mod(Number a, Number b) {
    return Primitives.binary(Binary.MOD, a, b);
  }

  /** As {@link #mod(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor mod(Number a, boolean b) {
    return Primitives.binary(Binary.MOD, a, b);
  }

  /** As {@link #mod(Number, Number)}, for a boolean, which counts as 0 or 1. */
  @CodeReflection
  public static Tensor mod(boolean a, Number b) {
    return Primitives.binary(Binary.MOD, a, b);
  }

  /** As {@link #mod(Number, Number)}, for a char. */
  @CodeReflection
  public static Tensor mod(Number a, char b) {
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
  public static Tensor cdiv(Number a, Number b) {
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
  public static Tensor floorDiv(Number a, Number b) {
    Tensor quotient = div(a, b);
    return Triton.where(Rounding.truncated(a, b, true), sub(quotient, 1), quotient);
  }

  /**
   * Returns the remainder of {@link #floorDiv}, with the sign of {@code b}.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#floorMod(int, int)}
   */
  @CodeReflection
  public static Tensor floorMod(Number a, Number b) {
    Tensor remainder = mod(a, b);
    return Triton.where(Rounding.truncated(a, b, true), add(remainder, b), remainder);
  }

  /**
   * Divides integers of any sign, rounding up.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#ceilDiv(int, int)}
   */
  @CodeReflection
  public static Tensor ceilDiv(Number a, Number b) {
    Tensor quotient = div(a, b);
    return Triton.where(Rounding.truncated(a, b, false), add(quotient, 1), quotient);
  }

  /**
   * Returns the remainder of {@link #ceilDiv}.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return as {@link Math#ceilMod(int, int)}
   */
  @CodeReflection
  public static Tensor ceilMod(Number a, Number b) {
    Tensor remainder = mod(a, b);
    return Triton.where(Rounding.truncated(a, b, false), sub(remainder, b), remainder);
  }

  /**
   * Multiplies signed integers.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return the high half of the product, of {@code int}s or of {@code long}s
   */
  @CodeReflection
  public static Tensor multiplyHigh(Number a, Number b) {
    Class<?> type = mul(a, b).elementType();
    Tensor x = Triton.conv(type, a);
    Tensor y = Triton.conv(type, b);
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
  public static Tensor divUnsigned(Number a, Number b) {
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
  public static Tensor modUnsigned(Number a, Number b) {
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
  public static Tensor umulhi(Number a, Number b) {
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
  public static Tensor maximum(Number a, Number b) {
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
  public static Tensor minimum(Number a, Number b) {
    return Primitives.binary(Binary.MIN, a, b);
  }

  /**
   * Limits values to a range. NaN stays NaN. A lane whose bounds are crossed or NaN fails the
   * launch, unless a mask or {@link Triton#where} discards it.
   *
   * @param x a tile or a scalar
   * @param low the least result
   * @param high the greatest result
   * @return as {@link Math#clamp(float, float, float)}
   */
  @CodeReflection
  public static Tensor clamp(Number x, Number low, Number high) {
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
  public static Tensor fma(Number a, Number b, Number c) {
    return Primitives.fma(a, b, c);
  }

  /**
   * Negates.
   *
   * @param x a tile or a scalar
   * @return {@code -x}
   */
  @CodeReflection
  public static Tensor neg(Number x) {
    return Primitives.unary(Unary.NEG, x);
  }

  /**
   * Returns the magnitude. The least {@code int} or {@code long} stays negative, as in Java.
   *
   * @param x a tile or a scalar
   * @return as {@link Math#abs(int)}
   */
  @CodeReflection
  public static Tensor abs(Number x) {
    return Primitives.unary(Unary.ABS, x);
  }

  /**
   * Returns -1 or 1 by the sign. Zeros and NaN stay as they are.
   *
   * @param x a tile or a scalar
   * @return a tile of the type of {@code x}
   */
  @CodeReflection
  public static Tensor signum(Number x) {
    Tensor one = Triton.conv(Primitives.elementType(x), 1);
    Tensor minusOne = Triton.conv(Primitives.elementType(x), -1);
    return Triton.where(
        Triton.compare(x, 0, CompareKind.GreaterThan),
        one,
        Triton.where(Triton.compare(x, 0, CompareKind.LessThan), minusOne, x));
  }

  /**
   * Gives floats the sign of other numbers.
   *
   * @param magnitude a tile or a scalar
   * @param sign a tile or a scalar
   * @return as {@link Math#copySign(float, float)}
   */
  @CodeReflection
  public static Tensor copySign(Number magnitude, Number sign) {
    Tensor size = abs(magnitude);
    return Triton.where(Rounding.hasSign(sign), neg(size), size);
  }

  /**
   * Returns the unbiased exponent.
   *
   * @param x {@code float}s or {@code double}s
   * @return {@code int}s, as {@link Math#getExponent(float)}
   */
  @CodeReflection
  public static Tensor getExponent(Number x) {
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
  public static Tensor scalb(Number x, Number exponent) {
    return Exponents.scale(x, exponent);
  }

  /**
   * Returns the distance to the next float of greater magnitude.
   *
   * @param x {@code float}s or {@code double}s
   * @return as {@link Math#ulp(float)}
   */
  @CodeReflection
  public static Tensor ulp(Number x) {
    return Exponents.ulp(x);
  }

  /**
   * Returns the next float towards positive infinity.
   *
   * @param x {@code float}s or {@code double}s
   * @return as {@link Math#nextUp(float)}
   */
  @CodeReflection
  public static Tensor nextUp(Number x) {
    return Exponents.nextUp(x);
  }

  /**
   * Returns the next float towards negative infinity.
   *
   * @param x {@code float}s or {@code double}s
   * @return as {@link Math#nextDown(float)}
   */
  @CodeReflection
  public static Tensor nextDown(Number x) {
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
  public static Tensor nextAfter(Number x, Number direction) {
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
  public static Tensor ieeeRemainder(Number a, Number b) {
    return Rounding.remainder(a, b);
  }
}
