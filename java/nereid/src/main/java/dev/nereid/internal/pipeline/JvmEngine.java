package dev.nereid.internal.pipeline;

import dev.nereid.internal.algorithms.Workspace;
import dev.nereid.internal.pipeline.kernels.Fold;
import dev.nereid.internal.pipeline.kernels.Marks;
import dev.nereid.internal.runtime.BulkCopy;
import dev.nereid.internal.runtime.Capture;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.runtime.HostMemory;
import dev.nereid.internal.scalar.ForEach;
import dev.nereid.internal.scalar.LinkedFunction;
import dev.nereid.internal.scalar.Step;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** Runs pipelines as the Java that they are, on the JVM's threads. It refuses what a GPU does. */
final class JvmEngine implements Engine {
  private static final int FIRST_ROUND = 1024;

  private final Workspace work;

  JvmEngine(Workspace work) {
    Capture.forbid("run a pipeline on the interpreter");
    work.queue().synchronize();
    this.work = work;
  }

  /** The elements so far, combined in their order. */
  private static final class Total {
    long value;
    long count;

    /** That of the last element that changed the value. */
    long index = -1;

    void add(LongBinaryOperator op, long next, long nextIndex, long nextCount) {
      if (nextCount > 0) {
        long combined = count == 0 ? next : op.applyAsLong(value, next);
        index = count == 0 || combined != value ? nextIndex : index;
        value = combined;
        count += nextCount;
      }
    }
  }

  @Override
  public void fold(Feed feed, Fold fold, Elements value, Elements mark) {
    var total = new Total();
    if (fold == Fold.SUM) {
      total.add(null, 0, -1, 1);
    }
    combine(feed, operatorOf(fold, feed.type()), total);
    write(value, total.value);
    if (mark != null) {
      write(mark, fold.picks() ? total.index : total.count - (fold == Fold.SUM ? 1 : 0));
    }
  }

  /** Each round is as long as all those before it. */
  @Override
  public void search(Feed feed, Elements value, Elements mark) {
    JvmSteps steps = steps(feed.index(), feed.steps());
    var total = new Total();
    for (long first = 0; first < feed.length() && total.count == 0; ) {
      long end = Math.min(2 * first + FIRST_ROUND, feed.length());
      combine(steps, first, end, (a, _) -> a, total);
      first = end;
    }
    write(value, total.value);
    write(mark, total.index);
  }

  private static LongBinaryOperator operatorOf(Fold fold, Class<?> type) {
    boolean isReal = Bits.isReal(type);
    return switch (fold) {
      case SUM -> isReal ? (a, b) -> Bits.of(Bits.real(a) + Bits.real(b)) : Long::sum;
      case FIRST -> (a, _) -> a;
      case MIN, FIRST_MIN -> isReal ? (a, b) -> either(a, b, -1) : Math::min;
      case MAX, FIRST_MAX -> isReal ? (a, b) -> either(a, b, 1) : Math::max;
    };
  }

  /** As {@code Math.max} for the sign 1, but the first of two NaNs keeps its bits. */
  private static long either(long a, long b, int sign) {
    return Double.compare(sign * Bits.real(b), sign * Bits.real(a)) > 0 ? b : a;
  }

  @Override
  public void reduce(Feed feed, Combiner op, Elements value, Elements mark) {
    LinkedFunction.ofOperator(op.lambda(), feed.type());
    var total = new Total();
    op.identity().ifPresent(identity -> total.add(null, identity, -1, 1));
    combine(feed, op.onJvm(), total);
    write(value, total.value);
    write(mark, total.count);
  }

  private void combine(Feed feed, LongBinaryOperator op, Total total) {
    combine(steps(feed.index(), feed.steps()), 0, feed.length(), op, total);
  }

  private static void combine(
      JvmSteps steps, long first, long end, LongBinaryOperator op, Total total) {
    List<Total> parts =
        steps.run(first, end, Total::new, (part, index, x, _) -> part.add(op, x, index, 1));
    JvmSteps.guard(() -> parts.forEach(part -> total.add(op, part.value, part.index, part.count)));
  }

  @Override
  public void copy(Feed feed, Elements out) {
    write(out, collect(feed)[0]);
  }

  @Override
  public void compact(Feed feed, Elements out, boolean mustFit, Elements dropped, Elements count) {
    long[][] both = collect(feed);
    if (mustFit && both[0].length > out.length()) {
      throw work.refuse("the memory is too short for the pipeline's elements");
    }
    write(out, Arrays.copyOf(both[0], (int) Math.min(both[0].length, out.length())));
    write(count, both[0].length);
    if (dropped != null) {
      write(dropped, both[1]);
    }
  }

  /** Returns the elements that are kept, and those that are only classified. */
  private long[][] collect(Feed feed) {
    List<LongStream.Builder[]> parts =
        steps(feed.index(), feed.steps())
            .run(
                0,
                feed.length(),
                () -> new LongStream.Builder[] {LongStream.builder(), LongStream.builder()},
                (part, _, x, isKept) -> part[isKept ? 0 : 1].add(x));
    var both = new long[2][];
    Arrays.setAll(both, side -> parts.stream().flatMapToLong(part -> part[side].build()).toArray());
    return both;
  }

  @Override
  public void scan(Feed feed, Combiner op, Elements offsets, Elements out) {
    LinkedFunction.ofOperator(op.lambda(), feed.type());
    long[] ends = offsets == null ? new long[] {0, feed.length()} : read(offsets);
    for (int i = 0; i < ends.length; i++) {
      if ((i == 0 ? ends[0] != 0 : ends[i] < ends[i - 1])
          || ends[ends.length - 1] != feed.length()) {
        throw work.refuse(Marks.WRONG_OFFSETS);
      }
    }
    long[] values = collect(feed)[0];
    if (op.identity().isPresent() && values.length > 0) {
      System.arraycopy(values, 0, values, 1, values.length - 1);
      values[0] = op.identity().getAsLong();
    }
    // Arrays.parallelPrefix would round floats differently from run to run.
    JvmSteps.guard(
        () -> {
          for (int segment = 1; segment < ends.length; segment++) {
            for (int i = (int) ends[segment - 1] + 1; i < ends[segment]; i++) {
              values[i] = op.onJvm().applyAsLong(values[i - 1], values[i]);
            }
          }
        });
    write(out, values);
  }

  @Override
  public void totalSegments(Elements scanned, Elements offsets, Combiner op, Elements out) {
    LongUnaryOperator values = reader(scanned);
    long[] ends = read(offsets);
    long identity = op.identity().orElseThrow();
    long[] totals = new long[ends.length - 1];
    JvmSteps.guard(
        () ->
            Arrays.setAll(
                totals,
                i ->
                    ends[i] == ends[i + 1]
                        ? identity
                        : op.onJvm().applyAsLong(identity, values.applyAsLong(ends[i + 1] - 1))));
    write(out, totals);
  }

  @Override
  public void sort(Elements values) {
    HostMemory copy = onHost(values);
    switch (copy.array()) {
      case int[] ints -> Arrays.parallelSort(ints);
      case long[] longs -> Arrays.parallelSort(longs);
      case float[] floats -> Arrays.parallelSort(floats);
      default -> Arrays.parallelSort((double[]) copy.array());
    }
    ((DeviceMemory) values).copyFrom(copy);
  }

  @Override
  public Feed distinct(Elements values) {
    Class<?> type = values.element().javaClass();
    var seen = new HashSet<Object>();
    long[] firsts =
        Arrays.stream(read(values))
            .filter(x -> seen.add(Bits.isReal(type) ? (Object) Bits.real(x) : (Object) x))
            .toArray();
    write(values, firsts);
    return Feed.of(int.class, firsts.length, List.of(Plan.reading(values)));
  }

  @Override
  public void forEach(Class<?> index, long length, List<Step> steps) {
    ForEach.ofSteps(Feed.range(index, length), steps);
    steps(index, steps).run(0, length, Object::new, (_, _, _, _) -> {});
  }

  private JvmSteps steps(Class<?> index, List<Step> steps) {
    return new JvmSteps(index, steps, data -> reader(work.elements(data, "the data", Plan.TYPES)));
  }

  private HostMemory newArray(Elements like, long length) {
    if (length > Plan.LONGEST_ARRAY) {
      throw work.refuse("the interpreter cannot hold " + length + " elements");
    }
    return HostMemory.ofArray(Array.newInstance(like.element().javaClass(), (int) length));
  }

  /** Returns a copy, which any thread may read. */
  private HostMemory onHost(Elements memory) {
    HostMemory copy = newArray(memory, memory.length());
    if (memory instanceof HostMemory host) {
      host.checkAccess("the data", false);
      BulkCopy.copy(host.open(), copy.open());
    } else {
      ((DeviceMemory) memory).copyTo(copy);
    }
    return copy;
  }

  private LongUnaryOperator reader(Elements memory) {
    boolean isArray = memory instanceof HostMemory host && host.array() != null;
    var segment = (isArray ? (HostMemory) memory : onHost(memory)).open();
    return index -> Bits.read(segment, memory.element(), index);
  }

  private long[] read(Elements memory) {
    return LongStream.range(0, memory.length()).map(reader(memory)).toArray();
  }

  /** Writes the first elements. */
  private void write(Elements memory, long... values) {
    HostMemory target = memory instanceof HostMemory host ? host : newArray(memory, values.length);
    target.checkAccess("the result", true);
    for (int i = 0; i < values.length; i++) {
      Bits.write(target.open(), memory.element(), i, values[i]);
    }
    if (memory instanceof DeviceMemory device) {
      device.slice(0, values.length).copyFrom(target);
    }
  }
}
