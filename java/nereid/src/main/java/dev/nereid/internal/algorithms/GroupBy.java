package dev.nereid.internal.algorithms;

import dev.nereid.Buffer;
import dev.nereid.Groups.Statistic;
import dev.nereid.internal.algorithms.GroupTable.Census;
import dev.nereid.internal.algorithms.GroupTable.Columns;
import dev.nereid.internal.algorithms.GroupTable.Content;
import dev.nereid.internal.algorithms.GroupTable.Room;
import dev.nereid.internal.algorithms.GroupTable.Shape;
import dev.nereid.internal.runtime.Elements;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Groups rows in a {@link GroupTable}, and sorts the groups by their keys. A sample of the rows
 * tells how large the table should be. If it lacks room or fills up, a larger one takes its place.
 * The host waits for the device once for each table.
 */
public final class GroupBy {
  /** The groups' keys in ascending order, and the statistics that were wanted. */
  public record Result(Buffer keys, Map<Statistic, Buffer> statistics) {}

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
    Buffer sample = GroupSample.draw(work, key);
    for (Room room = Room.first(n); ; ) {
      try (Workspace attempt = work.part()) {
        var table = new GroupTable(attempt, key.element(), room, columns);
        table.add(sample, key, value);
        var order = new GroupOrder(attempt, table, sample);
        Census census = table.census();
        if (census.isComplete()) {
          return read(attempt, table, order, census, key, value, wanted);
        }
        room = Room.after(census, n);
      }
    }
  }

  private static Result read(
      Workspace work,
      GroupTable table,
      GroupOrder order,
      Census census,
      Buffer keys,
      Buffer values,
      Set<Statistic> wanted) {
    long groups = census.groups();
    Shape shape = census.shape();
    boolean isFloating = FloatSums.isFloating(values.element());
    List<Buffer> made = new ArrayList<>();
    try {
      made.add(work.result(keys.element(), groups));
      Buffer slots = order.sort(census, made.getFirst());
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
          case COUNT -> table.read(shape, table.counts, Content.TOTALS, slots, result);
          case MIN -> table.read(shape, table.minima, Content.MINIMA, slots, result);
          case MAX -> table.read(shape, table.maxima, Content.MAXIMA, slots, result);
          case SUM -> {
            if (isFloating) {
              FloatSums.sum(work, table, shape, keys, values, slots, result);
            } else {
              table.read(shape, table.sums, Content.TOTALS, slots, result);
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
}
