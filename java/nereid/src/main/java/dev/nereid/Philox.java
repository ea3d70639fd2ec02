package dev.nereid;

/** Philox 4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (SC 2011). */
final class Philox {
  static final int ROUNDS = 10;
  static final int MULTIPLIER_0 = 0xD2511F53;
  static final int MULTIPLIER_1 = 0xCD9E8D57;
  static final int KEY_STEP_0 = 0x9E3779B9;
  static final int KEY_STEP_1 = 0xBB67AE85;

  private Philox() {}

  @CodeReflection
  static Tensor[] bits(Number seed, Number offsets) {
    Primitives.staticAssert(
        !Rounding.isFloating(seed) && !Rounding.isFloating(offsets),
        "the seed and the offsets must be integers, but are "
            + Primitives.type(seed)
            + " and "
            + Primitives.type(offsets));
    Tensor key0 = Triton.conv(int.class, seed);
    Tensor key1 = highWord(seed);
    Tensor low = Triton.conv(int.class, offsets);
    Tensor[] words = {low, highWord(offsets), Triton.zerosLike(low), Triton.zerosLike(low)};
    for (int round = 0; round < ROUNDS; round++) {
      words =
          new Tensor[] {
            words[2].umulhi(MULTIPLIER_1).xor(words[1]).xor(key0),
            words[2].mul(MULTIPLIER_1),
            words[0].umulhi(MULTIPLIER_0).xor(words[3]).xor(key1),
            words[0].mul(MULTIPLIER_0)
          };
      key0 = key0.add(KEY_STEP_0);
      key1 = key1.add(KEY_STEP_1);
    }
    return words;
  }

  @CodeReflection
  private static Tensor highWord(Number x) {
    if (Primitives.elementType(x) == long.class) {
      return Triton.ushr(x, Integer.SIZE).to(int.class);
    }
    return Triton.zeros(int.class, Primitives.shape(x));
  }

  /** Takes the 24 bits that a float holds exactly, so that the result never rounds up to 1. */
  @CodeReflection
  static Tensor uniform(Tensor bits) {
    return bits.ushr(8).to(float.class).mul(0x1p-24f);
  }

  /** The Box-Muller transform. */
  @CodeReflection
  static Tensor normal(Tensor[] bits) {
    Tensor radius = Triton.sub(1f, uniform(bits[0])).log().mul(-2f).sqrt();
    return radius.mul(uniform(bits[1]).mul((float) Math.TAU).cos());
  }
}
