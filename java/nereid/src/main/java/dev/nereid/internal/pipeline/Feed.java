package dev.nereid.internal.pipeline;

import dev.nereid.internal.scalar.LinkedFunction;
import dev.nereid.internal.scalar.Range;
import dev.nereid.internal.scalar.Step;
import java.util.List;

/**
 * The elements that some steps make of the indices from 0 to {@code length - 1}.
 *
 * @param index the type of those indices
 * @param function the steps, translated and checked
 */
record Feed(Class<?> index, long length, List<Step> steps, LinkedFunction function) {
  static Feed of(Class<?> index, long length, List<Step> steps) {
    return new Feed(index, length, steps, LinkedFunction.ofSteps(range(index, length), steps));
  }

  static Range range(Class<?> index, long length) {
    return index == int.class ? Range.ofInts(length) : Range.ofLongs(length);
  }

  /** Returns the elements of the first indices. */
  Feed upTo(long end) {
    return new Feed(index, end, steps, function);
  }

  /** Returns the type of the elements. */
  Class<?> type() {
    return steps.isEmpty() ? index : steps.getLast().to();
  }

  /** Tells whether some indices may give no element. */
  boolean filters() {
    return filters(steps);
  }

  static boolean filters(List<Step> steps) {
    for (Step step : steps) {
      if (step.kind().tests()) {
        return true;
      }
    }
    return false;
  }
}
