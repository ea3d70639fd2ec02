package dev.nereid.internal.pipeline;

import dev.nereid.LaunchException;
import dev.nereid.internal.algorithms.Site;
import dev.nereid.internal.algorithms.Workspace;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.scalar.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * A pipeline without its terminal operation: a source, and the steps that fuse with whatever comes
 * next. Nothing runs until a {@link Job} takes it.
 *
 * @param type that of the elements after the steps
 */
public record Plan(Site site, Source source, List<Step> steps, Class<?> type) {
  static final Class<?>[] TYPES = {int.class, long.class, float.class, double.class};
  static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

  /** A program counts its tiles, and a lane its elements, in an int. */
  private static final long LONGEST_RANGE = 1L << 52;

  /** Where the elements come from. */
  public sealed interface Source {}

  /** The indices from 0 to {@code length - 1}. */
  record Indices(Class<?> type, long length) implements Source {}

  record Sorted(Plan input) implements Source {}

  record Distinct(Plan input) implements Source {}

  /** The offsets are those of the segments, or null. With an identity, it is exclusive. */
  record Scan(Plan input, Combiner op, Elements offsets) implements Source {}

  record SegmentTotals(Plan input, Combiner op, Elements offsets) implements Source {}

  /**
   * Returns the indices of a type. As for {@code IntStream.range}, a negative length gives none.
   */
  public static Plan ofRange(Site site, Class<?> type, long length) {
    if (length > LONGEST_RANGE) {
      throw new LaunchException("a range has at most 2^52 elements, not " + length);
    }
    return new Plan(site, new Indices(type, Math.max(length, 0)), List.of(), type);
  }

  /** Returns the elements of host or device memory. */
  public static Plan ofData(Site site, Object data, Class<?> type) {
    var work = new Workspace(site, type + "s");
    Elements elements = work.elements(data, "the data", type);
    // The check for races knows arrays and buffers.
    Object memory = data.getClass().isArray() ? data : work.asBuffer(elements);
    return new Plan(
        site,
        new Indices(indexOf(elements.length()), elements.length()),
        List.of(new Step(Step.Kind.READ, type, memory, null)),
        type);
  }

  static Class<?> indexOf(long length) {
    return length <= Integer.MAX_VALUE ? int.class : long.class;
  }

  static Step reading(Elements memory) {
    return new Step(Step.Kind.READ, memory.element().javaClass(), memory, null);
  }

  /** Adds a step that calls a lambda. */
  public Plan then(Step.Kind kind, Class<?> to, Object lambda, LongUnaryOperator onJvm) {
    if (lambda == null) {
      throw new LaunchException("the pipeline's lambda is null");
    }
    return then(new Step(kind, to, lambda, onJvm));
  }

  private Plan then(Step step) {
    var longer = new ArrayList<>(steps);
    longer.add(step);
    return new Plan(site, source, longer, step.to());
  }

  /** Converts the elements to a type that is at least as wide. */
  public Plan widened(Class<?> to) {
    return to == type ? this : then(new Step(Step.Kind.WIDEN, to, null, null));
  }

  /** Puts the elements in order. */
  public Plan sorted() {
    return from(new Sorted(this));
  }

  /** Keeps the first of each value. */
  public Plan distinct() {
    return from(new Distinct(this));
  }

  /** Keeps every running result. With an identity, each leaves its own element out. */
  public Plan scan(Combiner op) {
    return from(new Scan(this, op, null));
  }

  /** Scans each segment by itself. */
  public Plan scanSegments(Object offsets, Combiner op) {
    return from(new Scan(this, op, offsets(offsets, "scanSegments")));
  }

  /** Gives one element for each segment. */
  public Plan reduceSegments(Object offsets, Combiner op) {
    return from(new SegmentTotals(this, op, offsets(offsets, "reduceSegments")));
  }

  private Elements offsets(Object data, String operation) {
    var work = new Workspace(site, operation);
    Elements offsets = work.elements(data, "offsets", int.class, long.class);
    if (offsets.length() == 0) {
      throw work.refuse("offsets must have one element more than there are segments");
    }
    return offsets;
  }

  private Plan from(Source stage) {
    return new Plan(site, stage, List.of(), type);
  }

  /** Returns the number of elements, or -1 if that depends on the data. */
  long length() {
    return Feed.filters(steps)
        ? -1
        : switch (source) {
          case Indices indices -> indices.length;
          case Sorted sorted -> sorted.input.length();
          case Distinct _ -> -1;
          case Scan scan -> scan.input.length();
          case SegmentTotals totals -> totals.offsets.length() - 1;
        };
  }
}
