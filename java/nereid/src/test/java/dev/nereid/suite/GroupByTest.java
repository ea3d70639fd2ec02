package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Groups;
import dev.nereid.Groups.Statistic;
import dev.nereid.junit.OnDevices;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** {@code Algorithms.groupBy}, against a {@code TreeMap}. */
class GroupByTest {
  private static Object host(Buffer buffer) {
    Object array = Array.newInstance(buffer.element(), (int) buffer.length());
    buffer.copyTo(array);
    return array;
  }

  private static void check(Device device, Object keys, Object values) {
    var expected = new TreeMap<Long, List<Number>>();
    for (int i = 0; i < Array.getLength(keys); i++) {
      expected
          .computeIfAbsent(Array.getLong(keys, i), _ -> new ArrayList<>())
          .add((Number) Array.get(values, i));
    }
    try (Groups groups = device.algorithms().groupBy(keys, values, Statistic.values())) {
      assertEquals(expected.size(), groups.size());
      Object found = host(groups.keys());
      Object counts = host(groups.get(Statistic.COUNT));
      Object sums = host(groups.get(Statistic.SUM));
      Object minima = host(groups.get(Statistic.MIN));
      Object maxima = host(groups.get(Statistic.MAX));
      int g = 0;
      for (var group : expected.entrySet()) {
        assertEquals(group.getKey(), Array.getLong(found, g));
        assertEquals(group.getValue().size(), Array.getLong(counts, g));
        if (sums instanceof long[] longs) {
          var all = group.getValue().stream().mapToLong(Number::longValue).summaryStatistics();
          assertEquals(all.getSum(), longs[g]);
          assertEquals(all.getMin(), Array.getLong(minima, g));
          assertEquals(all.getMax(), Array.getLong(maxima, g));
        } else {
          var all = group.getValue().stream().mapToDouble(Number::doubleValue).summaryStatistics();
          assertEquals(all.getMin(), Array.getDouble(minima, g));
          assertEquals(all.getMax(), Array.getDouble(maxima, g));
          checkSum(group.getValue(), all.getMin(), all.getMax(), Array.getDouble(sums, g));
        }
        g++;
      }
    }
  }

  private static void checkSum(List<Number> terms, double min, double max, double sum) {
    double bound = Math.max(-min, max);
    if (!Double.isFinite(bound)) {
      assertEquals(min + max, sum);
      return;
    }
    double exact =
        terms.stream()
            .map(x -> new BigDecimal(x.doubleValue()))
            .reduce(BigDecimal::add)
            .orElseThrow()
            .doubleValue();
    assertEquals(exact, sum, Math.min(Math.ulp(exact), 0x1p971) + bound * 0x1p-76 * terms.size());
  }

  @OnDevices(types = {int.class, long.class, float.class, double.class})
  void everyStatisticOfEachGroup(Device device, Class<?> type) {
    var random = new Random(1);
    Class<?> key = type == int.class || type == double.class ? int.class : long.class;
    for (int n : new int[] {0, 1, 127, 129}) {
      check(device, Keys.WILD.array(key, n, random), Keys.WILD.array(type, n, random));
    }
    check(device, Keys.FEW.array(key, 1025, random), Keys.NARROW.array(type, 1025, random));
    check(device, random.ints(1025, -200, 200).toArray(), Keys.WILD.array(type, 1025, random));
  }

  @OnDevices
  void aSampleSizesTheTable(Device device) {
    int[] keys = new Random(2).ints(33_001, -2, 3).toArray();
    check(device, keys, keys);
  }

  @OnDevices(
      value = {"cuda", "cpu"},
      types = {long.class, double.class})
  void manyRows(Device device, Class<?> type) {
    var random = new Random(3);
    int n = 200_003;
    Object values =
        type == long.class ? random.longs(n).toArray() : random.doubles(n, -1, 2).toArray();
    for (Keys kind : Keys.values()) {
      check(device, kind.array(long.class, n, random), values);
    }
  }

  @OnDevices
  void keysThatCrowdTogetherAreStillSorted(Device device) {
    var random = new Random(5);
    for (int crowd : new int[] {256, 257}) {
      long[] keys = new long[2 * crowd];
      Arrays.setAll(keys, i -> i < crowd ? i - 100 : i % 2 == 0 ? Long.MIN_VALUE : Long.MAX_VALUE);
      check(device, keys, random.longs(keys.length).toArray());
    }
  }

  /** The first table has no room for these groups, or for the copies that the largest needs. */
  @OnDevices({"cuda", "cpu"})
  void aSampleAsksForMoreRoom(Device device) {
    int n = 1 << 21;
    for (int period : new int[] {1, 16}) {
      int[] keys = IntStream.range(0, n).map(i -> i % period == 0 ? i * 0x9E3779B9 : 7).toArray();
      try (Groups groups = device.algorithms().groupBy(keys, keys, Statistic.SUM)) {
        int[] distinct = Arrays.stream(keys).distinct().sorted().toArray();
        long[] sums = new long[distinct.length];
        Arrays.stream(keys).forEach(key -> sums[Arrays.binarySearch(distinct, key)] += key);
        assertArrayEquals(distinct, (int[]) host(groups.keys()));
        assertArrayEquals(sums, (long[]) host(groups.get(Statistic.SUM)));
      }
    }
  }

  /** A sample meets so few of these rare keys that it expects far too few groups. */
  @OnDevices({"cuda", "cpu"})
  void aFullTableGrows(Device device) {
    int n = 1 << 23;
    int[] keys = IntStream.range(0, n).map(i -> i % 1000 == 0 ? -i : 1).toArray();
    try (Groups groups = device.algorithms().groupBy(keys, keys, Statistic.COUNT)) {
      assertArrayEquals(
          Arrays.stream(keys).distinct().sorted().toArray(), (int[]) host(groups.keys()));
      assertEquals(n, Arrays.stream((long[]) host(groups.get(Statistic.COUNT))).sum());
    }
  }

  @OnDevices
  void sumsOfFloatsDoNotDependOnTheOrder(Device device) {
    double[] values = new Random(4).doubles(1025, -30, 30).map(Math::sinh).toArray();
    int[] keys = new int[values.length];
    try (Groups given = device.algorithms().groupBy(keys, values.clone(), Statistic.SUM)) {
      Arrays.sort(values);
      try (Groups sorted = device.algorithms().groupBy(keys, values, Statistic.SUM)) {
        Keys.assertSame(host(given.get(Statistic.SUM)), host(sorted.get(Statistic.SUM)), "sums");
        assertThrows(IllegalArgumentException.class, () -> sorted.get(Statistic.MIN));
      }
    }
  }

  @OnDevices("cpu")
  void refusesWrongArguments(Device device) {
    var algorithms = device.algorithms();
    assertFault(() -> algorithms.groupBy(new float[2], new int[2]), "keys must hold int or long");
    assertFault(() -> algorithms.groupBy(new int[2], new int[3]), "2 keys, but 3 values");
  }
}
