package dev.nereid;

/** The operations that take a float apart into sign, exponent and fraction. */
final class Exponents {
  /** Scaling a {@code double} by this many binades takes any value to zero or infinity. */
  private static final int WHOLE_RANGE = 2099;

  private static final int STEP = 512;

  private Exponents() {}

  @CodeReflection
  static Tensor exponent(Number value) {
    Tensor x = standard(value);
    int bias = isDouble(x) ? Double.MAX_EXPONENT : Float.MAX_EXPONENT;
    return bits(x).shr(fractionBits(x)).to(int.class).and(2 * bias + 1).sub(bias);
  }

  @CodeReflection
  static Tensor nextUp(Number value) {
    Tensor x = standard(value);
    // Adding zero turns -0 into 0.
    Tensor bits = bits(x.add(0));
    Tensor next = bits.add(bits.ge(0).where(1, -1)).bitcast(x.elementType());
    return x.lt(Float.POSITIVE_INFINITY).where(next, x);
  }

  @CodeReflection
  static Tensor nextAfter(Number value, Number direction) {
    Tensor x = standard(value);
    Tensor from = x.to(double.class);
    Tensor to = Triton.conv(double.class, direction);
    Tensor unmoved = from.isNaN().where(from, to).to(x.elementType());
    return from.lt(to).where(x.nextUp(), from.gt(to).where(x.nextDown(), unmoved));
  }

  @CodeReflection
  static Tensor ulp(Number value) {
    Tensor x = standard(value);
    Tensor binade = bits(x.abs()).shr(fractionBits(x)).shl(fractionBits(x));
    Tensor unit = Rounding.like(x, isDouble(x) ? 0x1p-52 : 0x1p-23);
    Tensor least = Rounding.like(x, isDouble(x) ? Double.MIN_VALUE : Float.MIN_VALUE);
    return x.isNaN().where(x, binade.bitcast(x.elementType()).mul(unit).maximum(least));
  }

  /** The odd step comes first, so that whatever is rounded twice ends as zero anyway. */
  @CodeReflection
  static Tensor scale(Number value, Number exponent) {
    Primitives.staticAssert(
        !Rounding.isFloating(exponent),
        "the exponent must be an integer, but is " + Primitives.type(exponent));
    Tensor x = Rounding.floating(value);
    Tensor rest = Reductions.widened(exponent).clamp(-WHOLE_RANGE, WHOLE_RANGE).to(long.class);
    Tensor scaled = x.to(double.class);
    for (int turn : Triton.staticRange(0, WHOLE_RANGE / STEP + 1)) {
      Tensor step = turn == 0 ? rest.mod(STEP) : rest.clamp(-STEP, STEP);
      scaled = scaled.mul(step.add(Double.MAX_EXPONENT).shl(52).bitcast(double.class));
      rest = rest.sub(step);
    }
    return scaled.to(x.elementType());
  }

  @CodeReflection
  private static Tensor standard(Number value) {
    Tensor x = Rounding.floating(value);
    Primitives.staticAssert(
        isDouble(x) || x.elementType() == float.class,
        "this takes float or double, not " + x.type() + "; convert it with conv first");
    return x;
  }

  @CodeReflection
  private static boolean isDouble(Tensor x) {
    return x.elementType() == double.class;
  }

  @CodeReflection
  private static int fractionBits(Tensor x) {
    return (isDouble(x) ? Double.PRECISION : Float.PRECISION) - 1;
  }

  @CodeReflection
  private static Tensor bits(Tensor x) {
    return x.bitcast(isDouble(x) ? long.class : int.class);
  }
}
