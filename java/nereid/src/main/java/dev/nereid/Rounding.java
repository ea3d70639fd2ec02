package dev.nereid;

import dev.nereid.Triton.CompareKind;

/** The steps between integers and floats that derived operations share. */
final class Rounding {
  private Rounding() {}

  @CodeReflection
  static boolean isFloating(Object x) {
    Class<?> type = Primitives.elementType(x);
    return type != boolean.class
        && type != byte.class
        && type != short.class
        && type != int.class
        && type != long.class;
  }

  /** Converts integers to {@code double}, as the mathematical functions do. */
  @CodeReflection
  static Tensor floating(Number x) {
    return Primitives.convKeepingPromotion(
        isFloating(x) ? Primitives.elementType(x) : double.class, x);
  }

  /** Returns a factor that does not widen {@code x}, even if that is a scalar. */
  @CodeReflection
  static Tensor like(Number x, double factor) {
    return Triton.conv(floating(x).elementType(), factor);
  }

  /** Adding a half first would round 0.49999997 up. */
  @CodeReflection
  static Tensor round(Number x) {
    Tensor real = Reductions.widened(floating(x));
    Tensor below = real.floor();
    Tensor nearest = real.sub(below).ge(0.5f).where(below.add(1), below);
    return nearest.to(real.elementType() == double.class ? long.class : int.class);
  }

  /**
   * Takes the remainder by twice the divisor, which tells on a tie whether the quotient is even.
   */
  @CodeReflection
  static Tensor remainder(Number a, Number b) {
    Class<?> type = floating(Triton.add(a, b)).elementType();
    Tensor dividend = Reductions.widened(Triton.conv(type, a));
    Tensor divisor = Reductions.widened(Triton.conv(type, b)).abs();
    Tensor rest = dividend.abs().mod(divisor.add(divisor));
    Tensor once = rest.sub(divisor);
    Tensor reduced = once.add(once).ge(divisor).where(once.sub(divisor), once);
    Tensor nearest = rest.add(rest).gt(divisor).where(reduced, rest);
    return nearest.mul(Triton.copySign(1f, dividend)).to(type);
  }

  /** Tells where {@link Math#clamp(float, float, float)} would take the bounds. */
  @CodeReflection
  static Tensor inOrder(Number low, Number high) {
    Tensor ordered = Triton.compare(low, high, CompareKind.LessThanOrEqual);
    if (!isFloating(low) && !isFloating(high)) {
      return ordered;
    }
    Tensor apart = Triton.compare(low, high, CompareKind.LessThan);
    return apart.or(ordered.and(hasSign(low).or(hasSign(high).not())));
  }

  /** Tells where a number is negative, -0 included. */
  @CodeReflection
  static Tensor hasSign(Number x) {
    return Triton.conv(float.class, x).bitcast(int.class).lt(0);
  }

  /** Tells where the truncated quotient is above the true one, or below it. */
  @CodeReflection
  static Tensor truncated(Number a, Number b, boolean up) {
    Primitives.staticAssert(
        !isFloating(a) && !isFloating(b),
        "the operands must be integers, but are "
            + Primitives.type(a)
            + " and "
            + Primitives.type(b)
            + (up ? "; for floats use floor(div(a, b))" : "; for floats use ceil(div(a, b))"));
    Tensor signsDiffer =
        Triton.compare(a, 0, CompareKind.LessThan).xor(Triton.compare(b, 0, CompareKind.LessThan));
    return Triton.mod(a, b).ne(0).and(signsDiffer.eq(up));
  }
}
