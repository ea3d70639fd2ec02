package dev.nereid.kernels;

import dev.nereid.DeviceArray;
import dev.nereid.NereidException;
import java.util.Optional;

/**
 * What a product does besides multiplying. It is immutable. In full, a product is {@code
 * activation(scale * columnScales * (a x b) + bias)}, stored in the result or added onto it.
 */
public final class MatmulOptions {
  /** The bare product. */
  public static final MatmulOptions NONE =
      new MatmulOptions(1, null, null, Activation.NONE, false, false);

  private final float scale;
  private final Matrix columnScales;
  private final Matrix bias;
  private final Activation activation;
  private final boolean accumulates;
  private final boolean tf32;

  private MatmulOptions(
      float scale,
      Matrix columnScales,
      Matrix bias,
      Activation activation,
      boolean accumulates,
      boolean tf32) {
    this.scale = scale;
    this.columnScales = columnScales;
    this.bias = bias;
    this.activation = activation;
    this.accumulates = accumulates;
    this.tf32 = tf32;
  }

  /**
   * Scales the whole product.
   *
   * @param scale the factor
   * @return the changed options
   */
  public MatmulOptions withScale(float scale) {
    return new MatmulOptions(scale, columnScales, bias, activation, accumulates, tf32);
  }

  /**
   * Scales each column of the product, as weights that were quantised by channel need.
   *
   * @param scales a vector of floats of any width, one for each column of the result
   * @return the changed options
   */
  public MatmulOptions withColumnScales(Matrix scales) {
    return new MatmulOptions(scale, given(scales, "scales"), bias, activation, accumulates, tf32);
  }

  /** As {@link #withColumnScales(Matrix)}, for an array. */
  public MatmulOptions withColumnScales(DeviceArray scales) {
    return withColumnScales(Matrix.of(given(scales, "scales")));
  }

  /**
   * Adds a vector to each row.
   *
   * @param bias a vector of floats of any width, one for each column of the result
   * @return the changed options
   */
  public MatmulOptions withBias(Matrix bias) {
    return new MatmulOptions(
        scale, columnScales, given(bias, "bias"), activation, accumulates, tf32);
  }

  /** As {@link #withBias(Matrix)}, for an array. */
  public MatmulOptions withBias(DeviceArray bias) {
    return withBias(Matrix.of(given(bias, "bias")));
  }

  /**
   * Applies a function after the bias.
   *
   * @param activation the function
   * @return the changed options
   */
  public MatmulOptions withActivation(Activation activation) {
    return new MatmulOptions(
        scale, columnScales, bias, given(activation, "activation"), accumulates, tf32);
  }

  /** {@return options that add onto what the result holds, in place of overwriting it} */
  public MatmulOptions accumulating() {
    return new MatmulOptions(scale, columnScales, bias, activation, true, tf32);
  }

  /** {@return options that let tensor cores cut {@code float} operands to 10 bits of mantissa} */
  public MatmulOptions withTf32() {
    return new MatmulOptions(scale, columnScales, bias, activation, accumulates, true);
  }

  /** {@return the factor of the whole product} */
  public float scale() {
    return scale;
  }

  /** {@return the factors of the columns} */
  public Optional<Matrix> columnScales() {
    return Optional.ofNullable(columnScales);
  }

  /** {@return what is added to each row} */
  public Optional<Matrix> bias() {
    return Optional.ofNullable(bias);
  }

  /** {@return the function that follows the bias} */
  public Activation activation() {
    return activation;
  }

  /** {@return whether the product is added onto the result} */
  public boolean accumulates() {
    return accumulates;
  }

  /** {@return whether TF32 is allowed} */
  public boolean tf32() {
    return tf32;
  }

  static <T> T given(T value, String name) {
    if (value == null) {
      throw new NereidException(name + " is null");
    }
    return value;
  }
}
