package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Groups.Statistic;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.algorithms.GroupTable.Census;
import dev.nereid.internal.algorithms.GroupTable.Columns;
import dev.nereid.internal.algorithms.GroupTable.Content;
import dev.nereid.internal.runtime.Elements;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Groups rows in a {@link GroupTable}, and sorts the groups by their keys. A sample of the rows
 * tells how large the table should be. If it still fills up, a larger one takes its place.
 */
public final class GroupBy {
  private static final int SAMPLE = 1 << 15;
  private static final int BLOCK = 1024;
  private static final int SLOTS_PER_GROUP = 4;
  private static final int GROWTH = 8;

  /** The copies of a column for a group that has all the rows, and the most slots in all copies. */
  private static final int MOST_COPIES = 128;

  private static final long MOST_COPIED_SLOTS = 1 << 22;

  private static final Kernel DRAW = Kernel.of(GroupBy.class, "drawSample");
  private static final Kernel COPY = Kernel.of(GroupBy.class, "copyKeys");

  /** The groups' keys in ascending order, and the statistics that were wanted. */
  public record Result(Buffer keys, Map<Statistic, Buffer> statistics) {}

  /**
   * What is expected of the rows.
   *
   * @param largestShare the share of the rows that are in the largest group
   */
  private record Estimate(long groups, double largestShare) {}

  private GroupBy() {}

  /** Does what {@code Algorithms.groupBy} describes. */
  public static Result run(Workspace work, Object keys, Object values, Set<Statistic> wanted) {
    Elements keyElements = work.elements(keys, "keys", int.class, long.class);
    Elements valueElements = work.elements(values, "values", Sorts.KEYS);
    long n = keyElements.length();
    if (valueElements.length() != n) {
      throw work.refuse("there are %d keys, but %d values".formatted(n, valueElements.length()));
    }
    Buffer key = work.read(keyElements);
    Buffer value = keys == values ? key : work.read(valueElements);
    boolean sumsFloats = wanted.contains(Statistic.SUM) && FloatSums.isFloating(value.element());
    var columns =
        new Columns(
            wanted.contains(Statistic.COUNT),
            wanted.contains(Statistic.SUM) && !sumsFloats,
            wanted.contains(Statistic.MIN) || sumsFloats,
            wanted.contains(Statistic.MAX) || sumsFloats);
    Estimate estimate = n <= SAMPLE ? new Estimate(n, 0) : estimate(work, key);
    for (long groups = estimate.groups; ; groups *= GROWTH) {
      long slots = powerOfTwoFrom(Math.min(SLOTS_PER_GROUP * groups, 2 * n));
      try (Workspace attempt = work.part()) {
        var table =
            new GroupTable(attempt, key.element(), slots, copies(work, estimate, slots), columns);
        Census census = table.add(key, value);
        if (census.isComplete()) {
          return read(attempt, table, census, key, value, wanted);
        }
      }
    }
  }

  private static Estimate estimate(Workspace work, Buffer keys) {
    try (Workspace part = work.part()) {
      Buffer sample = part.scratch(keys.element(), SAMPLE);
      var table =
          new GroupTable(
              part, keys.element(), 4L * SAMPLE, 1, new Columns(true, false, false, false));
      part.queue().launch(DRAW, Grid.of(SAMPLE / BLOCK), keys, keys.length(), table.seed, sample);
      Census census = table.add(sample, sample);
      // Chao's estimate of the groups that the sample has missed.
      long unseen = census.singles() * census.singles() / (2 * census.pairs() + 2);
      return new Estimate(
          Math.max(census.keys().length() + unseen, BLOCK), (double) census.largest() / SAMPLE);
    }
  }

  private static int copies(Workspace work, Estimate estimate, long slots) {
    // A CPU's threads would take each other's cache lines, however evenly the rows are spread.
    long useful =
        work.hasWarps()
            ? (long) (estimate.largestShare * MOST_COPIES)
            : Math.min(work.processors(), MOST_COPIES);
    return (int) Math.min(powerOfTwoFrom(useful), Math.max(MOST_COPIED_SLOTS / slots, 1));
  }

  private static long powerOfTwoFrom(long least) {
    return least <= 1 ? 1 : Long.highestOneBit(least - 1) << 1;
  }

  private static Result read(
      Workspace work,
      GroupTable table,
      Census census,
      Buffer keys,
      Buffer values,
      Set<Statistic> wanted) {
    long groups = census.keys().length();
    Buffer slots = census.slots();
    Sorts.prepare(work, census.keys(), slots).run();
    boolean isFloating = FloatSums.isFloating(values.element());
    List<Buffer> made = new ArrayList<>();
    try {
      made.add(work.result(keys.element(), groups));
      work.queue()
          .launch(COPY, Grid.covering(groups, BLOCK), census.keys(), groups, made.getFirst());
      var statistics = new EnumMap<Statistic, Buffer>(Statistic.class);
      for (Statistic statistic : wanted) {
        Class<?> type =
            switch (statistic) {
              case COUNT -> long.class;
              case SUM -> isFloating ? double.class : long.class;
              case MIN, MAX -> values.element();
            };
        Buffer result = work.result(type, groups);
        made.add(result);
        statistics.put(statistic, result);
        switch (statistic) {
          case COUNT -> table.read(table.counts, Content.TOTALS, slots, result);
          case MIN -> table.read(table.minima, Content.MINIMA, slots, result);
          case MAX -> table.read(table.maxima, Content.MAXIMA, slots, result);
          case SUM -> {
            if (isFloating) {
              FloatSums.sum(work, table, keys, values, slots, result);
            } else {
              table.read(table.sums, Content.TOTALS, slots, result);
            }
          }
        }
      }
      return new Result(made.getFirst(), statistics);
    } catch (RuntimeException e) {
      made.forEach(Buffer::close);
      throw e;
    }
  }

  /** Takes one row from each of equal stretches, at random so that no period misleads it. */
  @CodeReflection
  static void drawSample(Ptr keys, long n, long seed, Ptr sample) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor row = i.mul(n).div(SAMPLE).add(GroupTable.hash(i, seed).ushr(1).mod(n / SAMPLE));
    store(sample.add(i), load(keys.add(row)));
  }

  @CodeReflection
  static void copyKeys(Ptr from, long n, Ptr to) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    store(to.add(i), load(from.add(i), i.lt(n)), i.lt(n));
  }
}
