package dev.nereid;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * The settings that {@link Tuner} and {@link CallTuner} share.
 *
 * @param exact the arguments whose values are in the key
 * @param bucketed those whose next powers of two are
 * @param tolerance null leaves it to each element type
 * @param progress null prints only the progress of a long search
 */
record TuningRules(
    List<Integer> exact, List<Integer> bucketed, Double tolerance, Consumer<String> progress) {
  static final TuningRules DEFAULT = new TuningRules(List.of(), List.of(), null, null);

  TuningRules keyedBy(int[] indices) {
    return new TuningRules(Arrays.stream(indices).boxed().toList(), bucketed, tolerance, progress);
  }

  TuningRules bucketedBy(int[] indices) {
    return new TuningRules(exact, Arrays.stream(indices).boxed().toList(), tolerance, progress);
  }

  TuningRules withTolerance(double relative) {
    if (!(relative >= 0)) {
      throw new LaunchException("a tolerance must be 0 or more, not " + relative);
    }
    return new TuningRules(exact, bucketed, relative, progress);
  }

  TuningRules withProgress(Consumer<String> lines) {
    return new TuningRules(exact, bucketed, tolerance, lines);
  }

  void checkIndices(int argumentCount) {
    for (List<Integer> indices : List.of(exact, bucketed)) {
      for (int index : indices) {
        if (index < 0 || index >= argumentCount) {
          throw new LaunchException(
              "the key has index %d, but a launch has %d arguments, counted from 0"
                  .formatted(index, argumentCount));
        }
      }
    }
  }

  /** Returns what the key takes of a value that comes from the argument at a position. */
  Object keyOf(int position, Object value) {
    if (exact.contains(position)) {
      return value;
    } else if (!bucketed.contains(position)) {
      return "";
    } else if (!(value instanceof Integer || value instanceof Long)) {
      return value;
    }
    long size = ((Number) value).longValue();
    return size <= 0 ? "up to 0" : "up to 2^" + (Long.SIZE - Long.numberOfLeadingZeros(size - 1));
  }
}
