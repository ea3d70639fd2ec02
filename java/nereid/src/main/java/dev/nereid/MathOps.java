package dev.nereid;

import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Unary;

/** The operations of {@link Triton} that are mathematical functions or draw random numbers. */
public abstract sealed class MathOps extends LogicOps permits ReductionOps {
  MathOps() {}

  // Mathematical functions

  /**
   * Rounds down.
   *
   * @param x a tile or a scalar
   * @return whole numbers, as floats
   */
  @CodeReflection
  public static Tensor floor(Number x) {
    return Primitives.unary(Unary.FLOOR, x);
  }

  /**
   * Rounds up.
   *
   * @param x a tile or a scalar
   * @return whole numbers, as floats
   */
  @CodeReflection
  public static Tensor ceil(Number x) {
    return Primitives.unary(Unary.CEIL, x);
  }

  /**
   * Rounds to the nearest whole number, ties to even.
   *
   * @param x a tile or a scalar
   * @return whole numbers, as floats
   */
  @CodeReflection
  public static Tensor rint(Number x) {
    return Primitives.unary(Unary.RINT, x);
  }

  /**
   * Rounds to the nearest integer, ties up, as {@link Math#round(float)} does.
   *
   * @param x a tile or a scalar
   * @return {@code long}s for {@code double}s and integers, and {@code int}s for other floats
   */
  @CodeReflection
  public static Tensor round(Number x) {
    return Rounding.round(x);
  }

  /**
   * Returns the square root, correctly rounded.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor sqrt(Number x) {
    return Primitives.unary(Unary.SQRT, x);
  }

  /**
   * Returns the reciprocal of the square root.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor rsqrt(Number x) {
    return Primitives.unary(Unary.RSQRT, x);
  }

  /**
   * Returns the cube root.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor cbrt(Number x) {
    return Primitives.unary(Unary.CBRT, x);
  }

  /**
   * Returns e to the power of {@code x}.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor exp(Number x) {
    return Primitives.unary(Unary.EXP, x);
  }

  /**
   * Returns 2 to the power of {@code x}.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor exp2(Number x) {
    return Primitives.unary(Unary.EXP2, x);
  }

  /**
   * Returns {@code exp(x) - 1}, accurately near 0.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor expm1(Number x) {
    return Primitives.unary(Unary.EXPM1, x);
  }

  /**
   * Returns the natural logarithm.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor log(Number x) {
    return Primitives.unary(Unary.LOG, x);
  }

  /**
   * Returns the logarithm to base 2.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor log2(Number x) {
    return Primitives.unary(Unary.LOG2, x);
  }

  /**
   * Returns the logarithm to base 10.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor log10(Number x) {
    return Primitives.unary(Unary.LOG10, x);
  }

  /**
   * Returns {@code log(1 + x)}, accurately near 0.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor log1p(Number x) {
    return Primitives.unary(Unary.LOG1P, x);
  }

  /**
   * Returns the sine of an angle in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor sin(Number x) {
    return Primitives.unary(Unary.SIN, x);
  }

  /**
   * Returns the cosine of an angle in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor cos(Number x) {
    return Primitives.unary(Unary.COS, x);
  }

  /**
   * Returns the tangent of an angle in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor tan(Number x) {
    return Primitives.unary(Unary.TAN, x);
  }

  /**
   * Returns the arc sine, in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor asin(Number x) {
    return Primitives.unary(Unary.ASIN, x);
  }

  /**
   * Returns the arc cosine, in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor acos(Number x) {
    return Primitives.unary(Unary.ACOS, x);
  }

  /**
   * Returns the arc tangent, in radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor atan(Number x) {
    return Primitives.unary(Unary.ATAN, x);
  }

  /**
   * Returns the hyperbolic sine.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor sinh(Number x) {
    return Primitives.unary(Unary.SINH, x);
  }

  /**
   * Returns the hyperbolic cosine.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor cosh(Number x) {
    return Primitives.unary(Unary.COSH, x);
  }

  /**
   * Returns the hyperbolic tangent.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor tanh(Number x) {
    return Primitives.unary(Unary.TANH, x);
  }

  /**
   * Returns the error function.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor erf(Number x) {
    return Primitives.unary(Unary.ERF, x);
  }

  /**
   * Returns {@code 1 / (1 + exp(-x))}.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor sigmoid(Number x) {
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
  public static Tensor pow(Number a, Number b) {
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
  public static Tensor atan2(Number a, Number b) {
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
  public static Tensor hypot(Number a, Number b) {
    return Primitives.binary(Binary.HYPOT, a, b);
  }

  /**
   * Converts degrees to radians.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor toRadians(Number x) {
    return mul(Rounding.floating(x), Rounding.like(x, Math.PI / 180));
  }

  /**
   * Converts radians to degrees.
   *
   * @param x a tile or a scalar
   * @return floats
   */
  @CodeReflection
  public static Tensor toDegrees(Number x) {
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
    Tensor weights = exp(sub(wide, Triton.max(wide, axis, true)));
    return Primitives.convKeepingPromotion(
        Rounding.floating(tile).elementType(), div(weights, Triton.sum(weights, axis, true)));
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
  public static Tensor[] randint4x(Number seed, Number offsets) {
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
  public static Tensor randint(Number seed, Number offsets) {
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
  public static Tensor rand(Number seed, Number offsets) {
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
  public static Tensor randn(Number seed, Number offsets) {
    return Philox.normal(randint4x(seed, offsets));
  }

  /**
   * Applies ordinary Java to each lane, as in {@code map(Pricer::call, spot, strike, years)}. The
   * operands broadcast to one shape, and widen to the parameters' types as Java's arguments do.
   *
   * <p>The function runs for spare lanes too, and fails the launch if it throws for any lane.
   *
   * @param <A> the box of parameter 1
   * @param <R> the box of the result
   * @param function a static method that takes and returns numbers or booleans
   * @param a a tile or a number
   * @return a tile of the function's results
   */
  @CodeReflection
  public static <A, R> Tensor map(LaneFunction.Of1<A, R> function, Object a) {
    return Primitives.map(function, new Object[] {a});
  }

  /**
   * Applies ordinary Java to each lane of two operands, as {@link #map(LaneFunction.Of1, Object)}
   * does.
   *
   * @param <A> the box of parameter 1
   * @param <B> the box of parameter 2
   * @param <R> the box of the result
   * @param function a static method that takes and returns numbers or booleans
   * @param a a tile or a number
   * @param b a tile or a number
   * @return a tile of the function's results
   */
  @CodeReflection
  public static <A, B, R> Tensor map(LaneFunction.Of2<A, B, R> function, Object a, Object b) {
    return Primitives.map(function, new Object[] {a, b});
  }

  /**
   * Applies ordinary Java to each lane of three operands, as {@link #map(LaneFunction.Of1, Object)}
   * does.
   *
   * @param <A> the box of parameter 1
   * @param <B> the box of parameter 2
   * @param <C> the box of parameter 3
   * @param <R> the box of the result
   * @param function a static method that takes and returns numbers or booleans
   * @param a a tile or a number
   * @param b a tile or a number
   * @param c a tile or a number
   * @return a tile of the function's results
   */
  @CodeReflection
  public static <A, B, C, R> Tensor map(
      LaneFunction.Of3<A, B, C, R> function, Object a, Object b, Object c) {
    return Primitives.map(function, new Object[] {a, b, c});
  }

  /**
   * Applies ordinary Java to each lane of four operands, as {@link #map(LaneFunction.Of1, Object)}
   * does.
   *
   * @param <A> the box of parameter 1
   * @param <B> the box of parameter 2
   * @param <C> the box of parameter 3
   * @param <D> the box of parameter 4
   * @param <R> the box of the result
   * @param function a static method that takes and returns numbers or booleans
   * @param a a tile or a number
   * @param b a tile or a number
   * @param c a tile or a number
   * @param d a tile or a number
   * @return a tile of the function's results
   */
  @CodeReflection
  public static <A, B, C, D, R> Tensor map(
      LaneFunction.Of4<A, B, C, D, R> function, Object a, Object b, Object c, Object d) {
    return Primitives.map(function, new Object[] {a, b, c, d});
  }

  /**
   * Applies ordinary Java to each lane of five operands, as {@link #map(LaneFunction.Of1, Object)}
   * does.
   *
   * @param <A> the box of parameter 1
   * @param <B> the box of parameter 2
   * @param <C> the box of parameter 3
   * @param <D> the box of parameter 4
   * @param <E> the box of parameter 5
   * @param <R> the box of the result
   * @param function a static method that takes and returns numbers or booleans
   * @param a a tile or a number
   * @param b a tile or a number
   * @param c a tile or a number
   * @param d a tile or a number
   * @param e a tile or a number
   * @return a tile of the function's results
   */
  @CodeReflection
  public static <A, B, C, D, E, R> Tensor map(
      LaneFunction.Of5<A, B, C, D, E, R> function,
      Object a,
      Object b,
      Object c,
      Object d,
      Object e) {
    return Primitives.map(function, new Object[] {a, b, c, d, e});
  }
}
