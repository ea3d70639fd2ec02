package dev.nereid.kernels.internal;

import dev.nereid.CodeReflection;
import dev.nereid.Tensor;

/**
 * The mean and the variance of rows from which a first estimate of the mean has been subtracted.
 *
 * <p>That estimate is rounded at the size of the values, which may dwarf their differences. The
 * mean of what is left is its error, and the pass that sums the squares can find that too.
 */
record Moments(Tensor mean, Tensor variance) {
  /** A float holds the sum of this many equal 16-bit floats exactly. */
  private static final int EXACT_TERMS = 1 << 13;

  /** Tells whether the estimate can be too coarse for a tile of rows, as they were loaded. */
  @CodeReflection
  static boolean areNeeded(Tensor rows) {
    return rows.elementType() == float.class || rows.shape()[1] > EXACT_TERMS;
  }

  /** Takes the sums of the values and of their squares. */
  @CodeReflection
  static Moments ofSums(Tensor sum, Tensor squares, int n) {
    Tensor mean = sum.div(n);
    // If both overflow, the variance is infinite and not NaN.
    Tensor variance = squares.div(n).sub(mean.mul(mean).minimum(Float.MAX_VALUE));
    return new Moments(mean, variance.maximum(0f));
  }

  /** Takes rows that are padded with zeros, and gives columns. */
  @CodeReflection
  static Moments ofRows(Tensor rows, int n) {
    return ofSums(rows.sum(1).expand(1), rows.mul(rows).sum(1).expand(1), n);
  }

  @CodeReflection
  Tensor factor(float epsilon) {
    return variance.add(epsilon).rsqrt();
  }
}
