package dev.nereid.kernels;

import dev.nereid.LaunchException;

/** The angles, for each position, by which {@link ModelKernels#rotary} turns a head's pairs. */
public final class RotaryFrequencies {
  private RotaryFrequencies() {}

  /**
   * Returns the usual frequencies, {@code theta^(-2i / width)}.
   *
   * @param width the width of a head, which is even
   * @param theta a model's {@code rope_theta}, such as 10,000
   * @return half as many as the width
   */
  public static float[] of(int width, double theta) {
    if (width < 0 || width % 2 != 0 || !(theta > 0)) {
      throw new LaunchException(
          "rotary frequencies need an even width and a positive theta, not %d and %s"
              .formatted(width, theta));
    }
    float[] frequencies = new float[width / 2];
    for (int i = 0; i < frequencies.length; i++) {
      frequencies[i] = (float) Math.pow(theta, -2.0 * i / width);
    }
    return frequencies;
  }

  /**
   * Applies Llama 3's scaling, which slows the pairs that made few turns in training.
   *
   * @param frequencies the usual ones
   * @param factor what slow frequencies are divided by
   * @param low a pair that makes fewer turns than this in the context is slowed in full
   * @param high one that makes more is not slowed; this is above {@code low}
   * @param context the length that the model was first trained at
   * @return the scaled frequencies
   */
  public static float[] scaledAsLlama3(
      float[] frequencies, double factor, double low, double high, int context) {
    if (frequencies == null || !(factor > 0 && low < high && context > 0)) {
      throw new LaunchException(
          "Llama 3's scaling needs frequencies, a positive factor and context, and low below high,"
              + " not %s, %d, %s and %s".formatted(factor, context, low, high));
    }
    float[] scaled = new float[frequencies.length];
    for (int i = 0; i < scaled.length; i++) {
      double turns = context * (double) frequencies[i] / (2 * Math.PI);
      double kept = Math.clamp((turns - low) / (high - low), 0, 1);
      scaled[i] = (float) (frequencies[i] * (kept + (1 - kept) / factor));
    }
    return scaled;
  }
}
