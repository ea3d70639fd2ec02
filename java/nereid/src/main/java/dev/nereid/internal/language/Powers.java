package dev.nereid.internal.language;

/**
 * What compiled code runs for {@code Math.pow}, in a body and in a tile kernel. Java promises some
 * powers exactly, and programs cast them to integers. The JVM never runs this class.
 */
public final class Powers {
  private static final int GREATEST_EXACT_EXPONENT = 1074;

  private Powers() {}

  /** The device's own function, which is as near to the power as the manual says. */
  private static native double nearPower(double base, double exponent);

  static double pow(double base, double exponent) {
    if (exponent == 1) {
      return base;
    } else if (exponent == 0.5 && base > 0) {
      return Math.sqrt(base);
    } else if (base == Math.rint(base)
        && exponent == Math.rint(exponent)
        && Math.abs(exponent) <= GREATEST_EXACT_EXPONENT) {
      double factor = exponent < 0 ? 1 / base : base;
      double lost = exponent < 0 ? Math.abs(Math.fma(factor, base, -1)) : 0;
      double product = 1;
      for (int bits = (int) Math.abs(exponent); bits != 0; bits >>= 1) {
        double next = (bits & 1) == 0 ? 1 : factor;
        lost += lostIn(product, next) + (bits == 1 ? 0 : lostIn(factor, factor));
        product *= next;
        factor *= factor;
      }
      if (lost == 0) {
        return product;
      }
    }
    return nearPower(base, exponent);
  }

  private static double lostIn(double a, double b) {
    return Math.abs(Math.fma(a, b, -(a * b)));
  }
}
