package dev.nereid;

/**
 * Reproducible random numbers for one element of {@link Device#forEach(int, Body)}.
 *
 * <p>The numbers depend only on the seed and the stream, so they are the same on every device and
 * in plain Java; normal ones may differ in their last bits, as {@code Math.log} does. The generator
 * is Philox 4x32-10. A stream is not thread-safe, and is not fit for cryptography.
 *
 * {@snippet :
 * device.forEach(n, i -> noise[i] = new RandomStream(42, i).nextGaussian());
 * }
 */
public final class RandomStream {
  private static final long LOW_WORD = 0xFFFF_FFFFL;

  private final long seed;
  private final long stream;
  private long block;

  /** The words of the last block that have not been used, in order, and their number. */
  private int word0;

  private int word1;
  private int word2;
  private int word3;
  private int left;

  /**
   * Starts a stream.
   *
   * @param seed any number
   * @param stream which of the seed's independent streams to take, usually the element's index
   */
  public RandomStream(long seed, long stream) {
    this.seed = seed;
    this.stream = stream;
  }

  /**
   * Returns 32 random bits.
   *
   * @return any int, all equally likely
   */
  public int nextInt() {
    if (left == 0) {
      refill();
    }
    int word = word0;
    word0 = word1;
    word1 = word2;
    word2 = word3;
    left--;
    return word;
  }

  private void refill() {
    int a = (int) stream;
    int b = (int) (stream >>> Integer.SIZE);
    int c = (int) block;
    int d = (int) (block >>> Integer.SIZE);
    int key0 = (int) seed;
    int key1 = (int) (seed >>> Integer.SIZE);
    for (int round = 0; round < Philox.ROUNDS; round++) {
      long first = (a & LOW_WORD) * (Philox.MULTIPLIER_0 & LOW_WORD);
      long second = (c & LOW_WORD) * (Philox.MULTIPLIER_1 & LOW_WORD);
      a = (int) (second >>> Integer.SIZE) ^ b ^ key0;
      b = (int) second;
      c = (int) (first >>> Integer.SIZE) ^ d ^ key1;
      d = (int) first;
      key0 += Philox.KEY_STEP_0;
      key1 += Philox.KEY_STEP_1;
    }
    word0 = a;
    word1 = b;
    word2 = c;
    word3 = d;
    left = 4;
    block++;
  }

  /**
   * Returns 64 random bits.
   *
   * @return any long, all equally likely
   */
  public long nextLong() {
    return (long) nextInt() << Integer.SIZE | nextInt() & LOW_WORD;
  }

  /**
   * Returns a uniform float.
   *
   * @return a number that is at least 0 and less than 1
   */
  public float nextFloat() {
    return (nextInt() >>> 8) * 0x1p-24f;
  }

  /**
   * Returns a uniform double.
   *
   * @return a number that is at least 0 and less than 1
   */
  public double nextDouble() {
    return (nextLong() >>> 11) * 0x1p-53;
  }

  /**
   * Returns a normal double.
   *
   * @return a number from the distribution with mean 0 and standard deviation 1
   */
  public double nextGaussian() {
    return boxMuller(nextDouble(), nextDouble());
  }

  /**
   * Returns a normal float, which takes half as many random bits as a double.
   *
   * @return a number from the distribution with mean 0 and standard deviation 1
   */
  public float nextGaussianFloat() {
    return (float) boxMuller(nextFloat(), nextFloat());
  }

  private static double boxMuller(double radius, double angle) {
    return Math.sqrt(-2 * Math.log(1 - radius)) * Math.cos(Math.TAU * angle);
  }
}
