package dev.nereid.internal.pipeline;

import dev.nereid.internal.pipeline.kernels.Fold;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.scalar.Step;
import java.util.List;

/** The operations that every pipeline is made of. None of them writes what it reads. */
sealed interface Engine permits KernelEngine, JvmEngine {
  /**
   * Writes the value and the mark of a fold.
   *
   * @param mark one long; null if the caller has no use for it
   */
  void fold(Feed feed, Fold fold, Elements value, Elements mark);

  /**
   * Writes what {@link Fold#FIRST} does. It computes every element before the first that is kept,
   * but only some of those after it.
   */
  void search(Feed feed, Elements value, Elements mark);

  /** Writes the identity combined with the elements, and a mark that is 0 if there is neither. */
  void reduce(Feed feed, Combiner op, Elements value, Elements mark);

  /** Writes the elements of a feed that drops none. */
  void copy(Feed feed, Elements out);

  /**
   * Writes the number of kept elements, and the elements if they all fit.
   *
   * @param mustFit whether it is a fault if they do not
   * @param dropped gets the other elements, unless it is null
   */
  void compact(Feed feed, Elements out, boolean mustFit, Elements dropped, Elements count);

  /**
   * Scans a feed that drops no element. With an identity, the scan is exclusive.
   *
   * @param offsets those of the segments, or null
   */
  void scan(Feed feed, Combiner op, Elements offsets, Elements out);

  /** Writes the identity combined with each segment's total, given the segments' scan. */
  void totalSegments(Elements scanned, Elements offsets, Combiner op, Elements out);

  /** Sorts device memory in place. */
  void sort(Elements values);

  /** Returns the first of each value of some device memory. */
  Feed distinct(Elements values);

  /** Runs steps that end in a consumer. */
  void forEach(Class<?> index, long length, List<Step> steps);
}
