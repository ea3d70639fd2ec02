package dev.nereid.internal.pipeline;

import dev.nereid.Buffer;
import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import dev.nereid.internal.algorithms.Workspace;
import dev.nereid.internal.pipeline.kernels.Fold;
import dev.nereid.internal.runtime.DeviceMemory;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.runtime.HostMemory;
import dev.nereid.internal.scalar.Step;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;

/** The terminal operations of pipelines, which {@code Pipeline} and its subclasses describe. */
public final class Terminals {
  private static final int FIRST_RETRY = 1 << 12;

  private Terminals() {}

  /** A value as {@link Bits}, and the mark that {@link Fold} describes. */
  public record Outcome(long value, long mark) {}

  /** Runs a fold, and waits for it. */
  public static Outcome fold(Plan plan, Fold fold, String operation) {
    return Job.run(
        plan,
        operation,
        job -> {
          Feed feed = job.feed(plan);
          // Which elements a search computes is up to the device, so it must not show.
          if (fold == Fold.FIRST && !feed.function().writes()) {
            return search(job, plan, feed);
          }
          boolean isMarked = fold.picks() || feed.filters();
          Outcome outcome =
              await(
                  job,
                  plan,
                  (value, mark) -> job.engine.fold(feed, fold, value, isMarked ? mark : null));
          return isMarked ? outcome : new Outcome(outcome.value, feed.length());
        });
  }

  /**
   * Finds the first element. A loop would never reach those after it, so their faults must not
   * count. After a fault, a bisection of the range shows which of the two comes first.
   */
  private static Outcome search(Job job, Plan plan, Feed feed) {
    // A fault of earlier work must not be taken for the search's own.
    job.await();
    long empty = 0;
    long failing = feed.length() + 1;
    for (long end = feed.length(); end > empty; end = nextEnd(empty, failing)) {
      Feed start = feed.upTo(end);
      try {
        Outcome outcome = job.attempt(part -> searchOnce(part, plan, start));
        if (outcome.mark >= 0 || end == feed.length()) {
          return outcome;
        }
        empty = end;
      } catch (LaunchException fault) {
        if (Job.isCancelled(fault)) {
          throw fault;
        }
        failing = end;
      }
    }
    // Only the last of these elements fails, so the message names that one.
    return searchOnce(job, plan, feed.upTo(Math.min(failing, feed.length())));
  }

  /** A long launch is slow to end after a fault, so the ranges grow from the start. */
  private static long nextEnd(long empty, long failing) {
    return Math.min((empty + failing) / 2, 2 * empty + FIRST_RETRY);
  }

  private static Outcome searchOnce(Job job, Plan plan, Feed feed) {
    return await(job, plan, (value, mark) -> job.engine.search(feed, value, mark));
  }

  /** Returns the sum alone, which saves counting. */
  public static long sum(Plan plan) {
    return Job.run(
        plan,
        "sum",
        job ->
            await(job, plan, (value, _) -> job.engine.fold(job.feed(plan), Fold.SUM, value, null))
                .value);
  }

  /** Returns the identity combined with the elements, if there is either. */
  public static OptionalLong reduce(Plan plan, Combiner op) {
    Outcome outcome =
        Job.run(
            plan,
            "reduce",
            job ->
                await(
                    job,
                    plan,
                    (value, mark) -> job.engine.reduce(job.feed(plan), op, value, mark)));
    return outcome.mark == 0 ? OptionalLong.empty() : OptionalLong.of(outcome.value);
  }

  /** The value and the mark lie side by side, so that one copy fetches both. */
  private static Outcome await(Job job, Plan plan, BiConsumer<Elements, Elements> launch) {
    ElementType type = ElementType.of(plan.type());
    DeviceMemory both = job.scratch(long.class, 2);
    launch.accept(both.as(type).slice(0, 1), both.slice(1, 1));
    long[] words = job.fetchLongs(both);
    return new Outcome(Bits.read(MemorySegment.ofArray(words), type, 0), words[1]);
  }

  /** Writes the sum. */
  public static void sumInto(Plan plan, Object result) {
    run(
        plan,
        "sumInto",
        job -> {
          Elements value = single(job, result, "the result", plan.type());
          job.engine.fold(job.feed(plan), Fold.SUM, value, null);
        });
  }

  /** Writes the identity combined with the elements. */
  public static void reduceInto(Plan plan, Combiner op, Object result) {
    run(
        plan,
        "reduceInto",
        job -> {
          Elements value = single(job, result, "the result", plan.type());
          job.engine.reduce(job.feed(plan), op, value, job.scratch(long.class, 1));
        });
  }

  private static Elements single(Job job, Object memory, String name, Class<?> type) {
    Elements elements = job.work.elements(memory, name, type);
    if (elements.length() != 1) {
      throw job.work.refuse(name + " must have 1 element, not " + elements.length());
    }
    return elements;
  }

  /** Returns the elements in a new primitive array. */
  public static Object toArray(Plan plan) {
    return Job.run(
        plan,
        "toArray",
        job -> {
          HostMemory wish = plan.length() < 0 ? null : newArray(job, plan.type(), plan.length());
          Elements computed = job.compute(plan, wish);
          HostMemory array = wish == null ? newArray(job, plan.type(), computed.length()) : wish;
          job.deliver(computed, array);
          job.work.queue().synchronize();
          return array.array();
        });
  }

  private static HostMemory newArray(Job job, Class<?> type, long length) {
    return HostMemory.ofArray(Array.newInstance(type, arrayLength(job, length)));
  }

  private static int arrayLength(Job job, long length) {
    if (length > Plan.LONGEST_ARRAY) {
      throw job.work.refuse(length + " elements are too many for an array; use into with a Buffer");
    }
    return (int) length;
  }

  /** Returns the elements in new device memory. */
  public static DeviceArray toDeviceArray(Plan plan) {
    return Job.run(
        plan,
        "toDeviceArray",
        job -> {
          Elements early = plan.length() < 0 ? job.compute(plan, null) : null;
          int length = arrayLength(job, early == null ? plan.length() : early.length());
          Buffer buffer = job.work.result(plan.type(), length);
          try {
            Elements memory = job.work.asElements(buffer);
            job.deliver(early == null ? job.compute(plan, memory) : early, memory);
            return DeviceArray.of(buffer, length);
          } catch (RuntimeException e) {
            buffer.close();
            throw e;
          }
        });
  }

  /** Writes the elements, and returns their number. */
  public static long into(Plan plan, Object destination) {
    return Job.run(
        plan,
        "into",
        job -> {
          Elements memory = job.work.elements(destination, "the destination", plan.type());
          Elements computed = job.compute(plan, memory);
          job.deliver(computed, memory);
          return computed.length();
        });
  }

  /** Writes the elements and their number, and waits only if it must. */
  public static void into(Plan plan, Object destination, Object count) {
    run(
        plan,
        "into",
        job -> {
          Elements memory = job.work.elements(destination, "the destination", plan.type());
          Elements number = single(job, count, "the count", long.class);
          Feed feed = job.feed(plan);
          List<Object> uses = feed.function().memories();
          if (Workspace.overlap(memory, number)) {
            throw job.work.refuse("the count overlaps the destination");
          } else if (job.isDirect(memory, uses) && job.isDirect(number, uses)) {
            job.engine.compact(feed, memory, true, null, number);
            return;
          }
          Elements computed = job.scratch(plan.type(), Math.min(memory.length(), feed.length()));
          DeviceMemory length = job.scratch(long.class, 1);
          job.engine.compact(feed, computed, true, null, length);
          job.deliver(Job.slice(computed, 0, job.fetchLongs(length)[0]), memory);
          job.deliver(length, number);
        });
  }

  /** Writes the elements that pass a predicate and then the others, and counts the former. */
  public static long partition(
      Plan plan, Object predicate, LongUnaryOperator onJvm, Object destination) {
    Step test = plan.then(Step.Kind.CLASSIFY, plan.type(), predicate, onJvm).steps().getLast();
    return Job.run(
        plan,
        "partition",
        job -> {
          Elements memory = job.work.elements(destination, "the destination", plan.type());
          Feed dense = job.denseFeed(plan);
          long n = dense.length();
          var steps = new ArrayList<>(dense.steps());
          steps.add(test);
          Feed feed = Feed.of(dense.index(), n, steps);
          Elements passed = job.place(plan.type(), n, memory, feed.function().memories());
          DeviceMemory failed = job.scratch(plan.type(), n);
          DeviceMemory count = job.scratch(long.class, 1);
          job.engine.compact(feed, passed, true, failed, count);
          long split = job.fetchLongs(count)[0];
          job.deliver(Job.slice(passed, 0, split), memory);
          job.deliver(failed.slice(0, n - split), Job.slice(memory, split, n - split));
          return split;
        });
  }

  /** Runs a plan whose last step consumes the elements. */
  public static void forEach(Plan plan) {
    run(
        plan,
        "forEach",
        job -> {
          Job.Start start = job.start(plan);
          job.engine.forEach(start.index(), start.length(), start.steps());
        });
  }

  private static void run(Plan plan, String operation, Consumer<Job> body) {
    Job.run(
        plan,
        operation,
        job -> {
          body.accept(job);
          return null;
        });
  }
}
