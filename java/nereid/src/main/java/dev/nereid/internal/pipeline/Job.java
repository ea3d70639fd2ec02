package dev.nereid.internal.pipeline;

import dev.nereid.LaunchException;
import dev.nereid.internal.algorithms.Workspace;
import dev.nereid.internal.runtime.Capture;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.runtime.HostMemory;
import dev.nereid.internal.scalar.LinkedFunction;
import dev.nereid.internal.scalar.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * One run of a plan. It computes in memory whatever cannot fuse with the next step, and decides
 * where each result goes.
 */
final class Job {
  /** A filter may keep few of a huge range, so room for more is taken only once it is needed. */
  private static final long FIRST_ROOM = 1L << 28;

  final Workspace work;
  final Engine engine;
  private final String operation;

  private Job(Workspace work, String operation) {
    this.work = work;
    this.operation = operation;
    this.engine = work.isInterpreter() ? new JvmEngine(work) : new KernelEngine(work);
  }

  /** Takes the name of the terminal operation, for messages. */
  static <T> T run(Plan plan, String operation, Function<Job, T> body) {
    try (var work = new Workspace(plan.site(), operation)) {
      var job = new Job(work, operation);
      try {
        return body.apply(job);
      } catch (LaunchException fault) {
        throw job.engine instanceof KernelEngine kernels ? kernels.explain(fault) : fault;
      }
    }
  }

  /** Runs a step whose scratch memory goes when it ends, and whose fault is not explained. */
  <T> T attempt(Function<Job, T> step) {
    try (Workspace part = work.part()) {
      return step.apply(new Job(part, operation));
    }
  }

  static boolean isCancelled(LaunchException fault) {
    return fault.getMessage().contains("was cancelled");
  }

  /** Waits for the queue, which a graph cannot record. */
  void await() {
    Capture.forbid("wait for the result of " + operation);
    work.queue().synchronize();
  }

  /** What a plan's own steps start from. */
  record Start(Class<?> index, long length, List<Step> steps) {}

  /** Runs a plan's source, and returns the steps from its indices to the plan's elements. */
  Start start(Plan plan) {
    if (plan.source() instanceof Plan.Indices(Class<?> index, long length)) {
      return new Start(index, length, plan.steps());
    }
    Elements source = computeSource(plan.source(), null);
    var steps = new ArrayList<>(List.of(Plan.reading(source)));
    steps.addAll(plan.steps());
    return new Start(Plan.indexOf(source.length()), source.length(), steps);
  }

  Feed feed(Plan plan) {
    Start start = start(plan);
    return Feed.of(start.index, start.length, start.steps);
  }

  /** Returns a feed with an element for every index. */
  Feed denseFeed(Plan plan) {
    Feed feed = feed(plan);
    return feed.filters() ? reading(write(feed, null)) : feed;
  }

  static Feed reading(Elements memory) {
    return Feed.of(Plan.indexOf(memory.length()), memory.length(), List.of(Plan.reading(memory)));
  }

  /**
   * Computes a plan's elements, and returns them.
   *
   * @param wish where they should end up, or null. If they can go there at once, the result is its
   *     first part. Otherwise it is scratch memory, and the wish is untouched
   */
  Elements compute(Plan plan, Elements wish) {
    if (!plan.steps().isEmpty() || plan.source() instanceof Plan.Indices) {
      return write(feed(plan), wish);
    }
    return computeSource(plan.source(), wish);
  }

  private Elements computeSource(Plan.Source source, Elements wish) {
    switch (source) {
      case Plan.Scan(Plan input, Combiner op, Elements offsets) -> {
        Feed feed = denseFeed(input);
        List<Object> uses =
            offsets == null && scansInPlace(feed, op, wish) ? List.of() : uses(feed, op, offsets);
        Elements out = place(input.type(), feed.length(), wish, uses);
        engine.scan(feed, op, offsets, out);
        return out;
      }
      case Plan.SegmentTotals(Plan input, Combiner op, Elements offsets) -> {
        Feed feed = denseFeed(input);
        Elements out = place(input.type(), offsets.length() - 1, wish, uses(feed, op, offsets));
        Elements scanned = scratch(input.type(), feed.length());
        engine.scan(feed, new Combiner(op.lambda(), op.onJvm()), offsets, scanned);
        engine.totalSegments(scanned, offsets, op, out);
        return out;
      }
      case Plan.Sorted(Plan input) -> {
        Elements values = compute(input, null);
        engine.sort(values);
        return values;
      }
      default -> {
        return write(engine.distinct(compute(((Plan.Distinct) source).input(), null)), wish);
      }
    }
  }

  private Elements write(Feed feed, Elements wish) {
    List<Object> uses = feed.function().memories();
    if (!feed.filters()) {
      Elements out = place(feed.type(), feed.length(), wish, uses);
      engine.copy(feed, out);
      return out;
    }
    boolean isDirect = isDirect(wish, uses);
    long room = feed.function().writes() ? feed.length() : Math.min(feed.length(), FIRST_ROOM);
    Elements out = isDirect ? wish : scratch(feed.type(), room);
    DeviceMemory count = scratch(long.class, 1);
    engine.compact(feed, out, false, null, count);
    long length = fetchLongs(count)[0];
    if (length > out.length()) {
      checkRoom(wish, length);
      out = scratch(feed.type(), length);
      engine.compact(feed, out, true, null, count);
    }
    return slice(out, 0, length);
  }

  /** A scan may overwrite its input if nothing can fail halfway, and nothing else reads that. */
  private boolean scansInPlace(Feed feed, Combiner op, Elements wish) {
    if (!(wish instanceof DeviceMemory)
        || Math.min(wish.length(), feed.length()) == 0
        || feed.steps().size() != 1
        || feed.steps().getFirst().kind() != Step.Kind.READ) {
      return false;
    }
    LinkedFunction combine = LinkedFunction.ofOperator(op.lambda(), feed.type());
    return combine.isTotal()
        && work.asElements(feed.function().memories().getFirst()) instanceof DeviceMemory input
        && Workspace.overlap(input.slice(0, 1), slice(wish, 0, 1));
  }

  private static List<Object> uses(Feed feed, Combiner op, Elements offsets) {
    var uses = new ArrayList<>(feed.function().memories());
    uses.addAll(LinkedFunction.ofOperator(op.lambda(), feed.type()).memories());
    if (offsets != null) {
      uses.add(offsets);
    }
    return uses;
  }

  /** Returns where a launch that uses some memory should write so many elements. */
  Elements place(Class<?> type, long length, Elements wish, List<Object> uses) {
    checkRoom(wish, length);
    return isDirect(wish, uses) ? slice(wish, 0, length) : scratch(type, length);
  }

  void checkRoom(Elements wish, long length) {
    if (wish != null && wish.length() < length) {
      throw work.refuse(
          "the pipeline has %d elements, but the memory has room for %d"
              .formatted(length, wish.length()));
    }
  }

  /** A GPU would have to fetch host memory before it wrote it. */
  boolean isDirect(Elements wish, List<Object> uses) {
    return wish != null
        && (wish instanceof DeviceMemory || !work.hasWarps())
        && uses.stream().noneMatch(used -> overlaps(wish, used));
  }

  private boolean overlaps(Elements memory, Object used) {
    if (used instanceof Object[] rows) {
      return memory instanceof HostMemory
          && Arrays.stream(rows).anyMatch(row -> row != null && overlaps(memory, row));
    } else if (used.getClass().isArray()) {
      return memory instanceof HostMemory host && host.array() == used;
    }
    return Workspace.overlap(memory, work.asElements(used));
  }

  /** Brings computed elements to the start of some memory, unless they are there. */
  void deliver(Elements computed, Elements memory) {
    checkRoom(memory, computed.length());
    if (computed.length() == 0 || Workspace.overlap(computed, memory)) {
      return;
    } else if (memory instanceof HostMemory host) {
      fetch((DeviceMemory) computed, host.slice(0, computed.length()));
    } else {
      engine.copy(reading(computed), slice(memory, 0, computed.length()));
    }
  }

  DeviceMemory scratch(Class<?> type, long length) {
    return (DeviceMemory) work.asElements(work.scratch(type, length));
  }

  void fetch(DeviceMemory scratch, HostMemory destination) {
    await();
    scratch.fetch(destination);
  }

  long[] fetchLongs(DeviceMemory scratch) {
    long[] longs = new long[(int) scratch.length()];
    fetch(scratch, HostMemory.ofArray(longs));
    return longs;
  }

  static Elements slice(Elements memory, long first, long count) {
    return memory instanceof HostMemory host
        ? host.slice(first, count)
        : ((DeviceMemory) memory).slice(first, count);
  }
}
