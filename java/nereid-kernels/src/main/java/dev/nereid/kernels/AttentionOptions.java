package dev.nereid.kernels;

import static dev.nereid.kernels.MatmulOptions.given;

import dev.nereid.DeviceArray;
import dev.nereid.NereidException;
import java.util.Optional;
import java.util.OptionalInt;

/** Which keys each query of an attention sees, and what it keeps. It is immutable. */
public final class AttentionOptions {
  /** Each query sees every key. */
  public static final AttentionOptions NONE = new AttentionOptions(false, 0, null, null, null);

  /** No query sees a later key. The last query stands at the last key. */
  public static final AttentionOptions CAUSAL = new AttentionOptions(true, 0, null, null, null);

  private final boolean causal;
  private final int window;
  private final Matrix queryStarts;
  private final Matrix keyStarts;
  private final Matrix logSumExp;

  private AttentionOptions(
      boolean causal, int window, Matrix queryStarts, Matrix keyStarts, Matrix logSumExp) {
    this.causal = causal;
    this.window = window;
    this.queryStarts = queryStarts;
    this.keyStarts = keyStarts;
    this.logSumExp = logSumExp;
  }

  /**
   * Makes the attention causal, with a sliding window.
   *
   * @param keys the most keys that a query sees, counting the one that it stands at
   * @return the changed options
   */
  public AttentionOptions withWindow(int keys) {
    if (keys < 1) {
      throw new NereidException("a window must have at least 1 key, not " + keys);
    }
    return new AttentionOptions(true, keys, queryStarts, keyStarts, logSumExp);
  }

  /**
   * Cuts the rows of every head into sequences, which do not see one another. Sequence {@code s}
   * has the rows from {@code starts[s]} up to {@code starts[s + 1]}. The results of rows outside
   * all sequences are left alone.
   *
   * <p>The starts are read on the device. The launch fails if they descend or pass the rows, or if
   * they leave a query with no key.
   *
   * @param queryStarts a vector of ints, one more than there are sequences
   * @param keyStarts as many, for the keys and values; it may be the same vector
   * @return the changed options
   */
  public AttentionOptions withSequences(Matrix queryStarts, Matrix keyStarts) {
    return new AttentionOptions(
        causal,
        window,
        given(queryStarts, "queryStarts"),
        given(keyStarts, "keyStarts"),
        logSumExp);
  }

  /** As {@link #withSequences(Matrix, Matrix)}, for arrays. */
  public AttentionOptions withSequences(DeviceArray queryStarts, DeviceArray keyStarts) {
    return withSequences(
        Matrix.of(given(queryStarts, "queryStarts")), Matrix.of(given(keyStarts, "keyStarts")));
  }

  /**
   * Keeps, for each query, the natural logarithm of its sum of {@code exp(score / sqrt(D))}.
   * Attention writes it, and {@link Gradients#attention} reads it.
   *
   * @param logSumExp {@code heads x queries} of type {@code float}
   * @return the changed options
   */
  public AttentionOptions withLogSumExp(Matrix logSumExp) {
    return new AttentionOptions(
        causal, window, queryStarts, keyStarts, given(logSumExp, "logSumExp"));
  }

  /** As {@link #withLogSumExp(Matrix)}, for an array with the shape of the queries less D. */
  public AttentionOptions withLogSumExp(DeviceArray logSumExp) {
    return withLogSumExp(Matrix.of(given(logSumExp, "logSumExp")));
  }

  /** {@return whether later keys are hidden} */
  public boolean isCausal() {
    return causal;
  }

  /** {@return the most keys that a query sees} */
  public OptionalInt window() {
    return window == 0 ? OptionalInt.empty() : OptionalInt.of(window);
  }

  /** {@return where each sequence's queries start} */
  public Optional<Matrix> queryStarts() {
    return Optional.ofNullable(queryStarts);
  }

  /** {@return where each sequence's keys start} */
  public Optional<Matrix> keyStarts() {
    return Optional.ofNullable(keyStarts);
  }

  /** {@return where the log-sum-exp is kept} */
  public Optional<Matrix> logSumExp() {
    return Optional.ofNullable(logSumExp);
  }
}
