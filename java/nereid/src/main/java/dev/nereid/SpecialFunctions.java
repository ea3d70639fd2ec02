package dev.nereid;

/**
 * The error function and the normal distribution, which {@link Math} lacks. They work in plain Java
 * and in {@link Device#forEach(int, Body)}, and agree there to a relative error of
 * 10<sup>-13</sup>.
 */
public final class SpecialFunctions {
  private static final double ROOT_PI = Math.sqrt(Math.PI);
  private static final double ROOT_TWO = Math.sqrt(2);

  /** The series serves below this, and the continued fraction above. */
  private static final double CROSSOVER = 1;

  private static final int SERIES_TERMS = 24;
  private static final int NEWTON_STEPS = 8;
  private static final double UNDERFLOWS = 40;

  private SpecialFunctions() {}

  /**
   * Returns the error function.
   *
   * @param x any number
   * @return a number from -1 to 1
   */
  public static double erf(double x) {
    if (Math.abs(x) >= CROSSOVER) {
      return Math.copySign(1 - erfc(Math.abs(x)), x);
    }
    double sum = 1;
    for (int n = SERIES_TERMS; n > 0; n--) {
      sum = 1 + sum * 2 * x * x / (2 * n + 1);
    }
    return 2 / ROOT_PI * Math.exp(-x * x) * sum * x;
  }

  /**
   * Returns {@code 1 - erf(x)}, without losing the digits of a small result.
   *
   * @param x any number
   * @return a number from 0 to 2
   */
  public static double erfc(double x) {
    if (!(Math.abs(x) >= CROSSOVER)) {
      return 1 - erf(x);
    }
    double size = Math.min(Math.abs(x), UNDERFLOWS);
    double tail = scaledErfc(size) * gaussian(size, 1);
    return x < 0 ? 2 - tail : tail;
  }

  /**
   * Returns the standard normal distribution function.
   *
   * @param x any number
   * @return the probability of a value below {@code x}
   */
  public static double normalCdf(double x) {
    if (!(Math.abs(x) >= CROSSOVER * ROOT_TWO)) {
      return erfc(-x / ROOT_TWO) / 2;
    }
    double size = Math.min(Math.abs(x), UNDERFLOWS);
    double tail = scaledErfc(size / ROOT_TWO) / 2 * gaussian(size, 0.5);
    return x < 0 ? tail : 1 - tail;
  }

  /**
   * Returns the inverse of {@link #normalCdf}.
   *
   * @param p a probability
   * @return the value below which that much lies: infinite for 0 and 1, and NaN outside them
   */
  public static double inverseNormalCdf(double p) {
    if (!(p > 0 && p < 1)) {
      return p == 0 ? Double.NEGATIVE_INFINITY : p == 1 ? Double.POSITIVE_INFINITY : Double.NaN;
    }
    double tail = Math.min(p, 1 - p);
    boolean isCentral = tail > 0.1;
    // Newton's method for erfc(z) = 2 tail; far out, on the logarithms, which do not underflow.
    double z = isCentral ? 0 : Math.sqrt(-Math.log(2 * tail));
    for (int step = 0; step < NEWTON_STEPS; step++) {
      if (isCentral) {
        z -= (erf(z) - (1 - 2 * tail)) * ROOT_PI / 2 * Math.exp(z * z);
      } else {
        double scaled = z < CROSSOVER ? erfc(z) * Math.exp(z * z) : scaledErfc(z);
        z += (Math.log(scaled) - z * z - Math.log(2 * tail)) * scaled * ROOT_PI / 2;
      }
    }
    return p < 0.5 ? -z * ROOT_TWO : z * ROOT_TWO;
  }

  /** Returns {@code exp(x * x) * erfc(x)}, by Laplace's continued fraction. */
  private static double scaledErfc(double x) {
    double fraction = x;
    for (int n = 12 + (int) (240 / (x * x)); n > 0; n--) {
      fraction = x + n * 0.5 / fraction;
    }
    return 1 / (ROOT_PI * fraction);
  }

  /** Returns {@code exp(-scale * x * x)}, allowing for the rounding of the square. */
  private static double gaussian(double x, double scale) {
    double square = x * x;
    return Math.exp(-scale * square) * (1 - scale * Math.fma(x, x, -square));
  }
}
