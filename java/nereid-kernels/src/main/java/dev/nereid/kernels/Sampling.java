package dev.nereid.kernels;

import dev.nereid.LaunchException;

/**
 * How to draw a token. The temperature applies first, then top-k, and then top-p to what remains.
 * Tokens with equal logits are kept or dropped together.
 *
 * @param temperature what the logits are divided by. At 0, the first of the likeliest is taken
 * @param topK how many of the likeliest tokens to keep, at least 1
 * @param topP keeps the fewest tokens whose chances add up to this, which is above 0 and at most 1
 * @param seed any number
 */
public record Sampling(float temperature, int topK, float topP, long seed) {
  /** Always the likeliest token. */
  public static final Sampling GREEDY = of(0, 0);

  /** Refuses a value outside its range. */
  public Sampling {
    if (!(temperature >= 0 && Float.isFinite(temperature))) {
      throw new LaunchException(
          "the temperature is " + temperature + ", but must be finite, and 0 or more");
    } else if (topK < 1) {
      throw new LaunchException("top-k is " + topK + ", but must be at least 1");
    } else if (!(topP > 0 && topP <= 1)) {
      throw new LaunchException("top-p is " + topP + ", but must be above 0 and at most 1");
    }
  }

  /** {@return sampling from all the tokens} */
  public static Sampling of(float temperature, long seed) {
    return new Sampling(temperature, Integer.MAX_VALUE, 1, seed);
  }

  /** {@return this with another top-k} */
  public Sampling withTopK(int count) {
    return new Sampling(temperature, count, topP, seed);
  }

  /** {@return this with another top-p} */
  public Sampling withTopP(float chance) {
    return new Sampling(temperature, topK, chance, seed);
  }
}
