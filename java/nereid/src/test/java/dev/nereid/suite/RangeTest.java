package dev.nereid.suite;

import static dev.nereid.suite.Keys.assertSame;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Atomics;
import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.DoublePipeline;
import dev.nereid.FloatPipeline;
import dev.nereid.Graph;
import dev.nereid.IntPipeline;
import dev.nereid.LongPipeline;
import dev.nereid.Queue;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Pipelines, against their twins in {@code java.util.stream}. */
class RangeTest {
  /** Round the edges of the tiles, which are from 1,024 to 16,384 long. */
  static int[] sizes(Device device) {
    return device.name().startsWith("sim")
        ? new int[] {0, 1, 2049, 4095, 8192, 8193}
        : new int[] {0, 1, 2, 1023, 1025, 2048, 4095, 4096, 4097, 8191, 8193, 16384, 16385, 70_001};
  }

  private static OptionalLong first(int n, IntPredicate isIt) {
    return IntStream.range(0, n).filter(isIt).asLongStream().findFirst();
  }

  @OnDevices
  void intsGiveWhatTheirStreamGives(Device device) {
    var random = new Random(1);
    for (int n : sizes(device)) {
      int[] x = (int[]) Keys.WILD.array(int.class, n, random);
      IntPipeline.ToInt mix = i -> x[i] ^ i;
      IntPipeline.Predicate keeps = v -> v % 3 == 1;
      IntPipeline kept = device.range(n).map(mix).filter(keeps);
      int[] expected = IntStream.range(0, n).map(mix).filter(keeps).toArray();
      assertArrayEquals(expected, kept.toArray());
      assertEquals(expected.length, kept.count());
      assertEquals(Arrays.stream(expected).sum(), kept.sum());
      assertEquals(Arrays.stream(expected).min(), kept.min());
      assertEquals(Arrays.stream(expected).average(), kept.average());
      assertEquals(Arrays.stream(expected).findFirst(), kept.findFirst());
      assertEquals(Arrays.stream(x).max(), device.ints(x).max());
    }
  }

  @OnDevices
  void doublesKeepTheirZerosAndNaNs(Device device) {
    var random = new Random(2);
    for (int n : sizes(device)) {
      for (Keys keys : new Keys[] {Keys.WILD, Keys.FEW}) {
        double[] x = (double[]) keys.array(double.class, n, random);
        DoublePipeline all = device.doubles(x);
        DoublePipeline.Predicate isSmall = v -> Math.abs(v) < 1;
        assertEquals(Arrays.stream(x).min(), all.min());
        assertEquals(Arrays.stream(x).filter(isSmall).max(), all.filter(isSmall).max());
        assertArrayEquals(
            Arrays.stream(x).filter(isSmall).toArray(), all.filter(isSmall).toArray());
        double least = Arrays.stream(x).min().orElse(0);
        assertEquals(first(n, i -> Double.compare(x[i], least) == 0), all.argmin());
        double most = Arrays.stream(x).filter(isSmall).max().orElse(2);
        assertEquals(first(n, i -> Double.compare(x[i], most) == 0), all.filter(isSmall).argmax());
      }
    }
  }

  @OnDevices
  void floatsComputeAsJavaDoes(Device device) {
    int n = 5000;
    float[] x = (float[]) Keys.NARROW.array(float.class, n, new Random(3));
    FloatPipeline.ToFloat f = v -> v / 7 * 0.3f + 1;
    float[] expected = new float[n];
    double sum = 0;
    for (int i = 0; i < n; i++) {
      expected[i] = f.applyAsFloat(x[i]);
      sum += expected[i];
    }
    FloatPipeline mapped = device.range(n).mapToFloat(i -> x[i]).map(f);
    assertArrayEquals(expected, mapped.toArray());
    assertEquals(sum, mapped.sum(), sum * 1e-6);
    assertEquals(sum / n, mapped.average().orElseThrow(), sum / n * 1e-13);
    assertEquals(0.0, device.range(3).mapToDouble(_ -> -0.0).sum());
  }

  private static int steps(long start) {
    int count = 0;
    for (long n = start + 1; n != 1; count++) {
      n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    }
    return count;
  }

  @OnDevices
  void lambdasMayLoopAndUseRowsAndLocalArrays(Device device) {
    int n = 1500;
    int[][] rows = {{1, 2, 3}, {}, {4}};
    LongPipeline.ToInt total =
        i -> {
          int[] seen = new int[20];
          for (int v : rows[(int) i % 3]) {
            seen[(steps(i) + v) % 20] += v;
          }
          return seen[(int) i % 20];
        };
    assertArrayEquals(
        LongStream.range(0, n).mapToInt(total).filter(v -> v > 0).toArray(),
        device.rangeLong(n).mapToInt(total).filter(v -> v > 0).toArray());
    assertEquals(
        LongStream.range(0, n).mapToInt(RangeTest::steps).max(),
        device.rangeLong(n).mapToInt(RangeTest::steps).max());
  }

  @OnDevices
  void aFilterGuardsTheStepsAfterIt(Device device) {
    int[] x = {5, 0, 2};
    IntPipeline safe =
        device.range(100).filter(i -> i < x.length).map(i -> x[i]).filter(v -> v != 0);
    assertEquals(7, safe.map(v -> 10 / v).sum());
    assertTrue(safe.anyMatch(v -> v == 2));
    assertTrue(safe.allMatch(v -> v > 1));
    assertFalse(safe.allMatch(v -> v > 2));
    assertFalse(safe.noneMatch(v -> v > 2));
    assertEquals(0, device.range(-3).count());
  }

  @OnDevices
  void sortsAndKeepsTheFirstOfEachValue(Device device) {
    var random = new Random(4);
    for (int n : new int[] {0, 1, 4097}) {
      double[] x = (double[]) Keys.WILD.array(double.class, n, random);
      assertSame(Arrays.stream(x).distinct().toArray(), device.doubles(x).distinct().toArray(), "");
      IntPipeline.ToInt key = i -> i * 7919 % 1000 - 500;
      assertArrayEquals(
          IntStream.range(0, n)
              .map(key)
              .filter(v -> v % 3 != 0)
              .sorted()
              .distinct()
              .map(v -> -v)
              .toArray(),
          device
              .range(n)
              .map(key)
              .filter(v -> v % 3 != 0)
              .sorted()
              .distinct()
              .map(v -> -v)
              .toArray());
    }
  }

  @OnDevices
  void partitionsInOrder(Device device) {
    var random = new Random(5);
    for (int n : sizes(device)) {
      long[] x = (long[]) Keys.WILD.array(long.class, n, random);
      LongStream negative = Arrays.stream(x).filter(v -> v < 0);
      long[] expected = LongStream.concat(negative, Arrays.stream(x).filter(v -> v >= 0)).toArray();
      long split = device.longs(x).partition(v -> v < 0, x);
      assertArrayEquals(expected, x);
      assertEquals(Arrays.stream(x).filter(v -> v < 0).count(), split);
    }
  }

  @OnDevices
  void runsEachEffectOnce(Device device) {
    int[] hits = new int[3];
    device.range(3000).filter(i -> i % 2 == 0).forEach(i -> Atomics.add(hits, i % 3, 1));
    assertArrayEquals(new int[] {500, 500, 500}, hits);
    int[] visits = new int[3000];
    assertEquals(1000, device.range(3000).filter(i -> ++visits[i] == i % 3).toArray().length);
    assertTrue(Arrays.stream(visits).allMatch(count -> count == 1));
  }

  @OnDevices
  void resultsCanStayOnTheDevice(Device device) {
    try (Queue queue = device.newQueue();
        DeviceArray odd = queue.range(9).filter(i -> i % 2 == 1).toDeviceArray();
        DeviceArray squares = queue.ints(odd).map(v -> v * v).toDeviceArray()) {
      Buffer total = device.allocate(int.class, 1);
      queue.ints(squares).sumInto(total);
      assertEquals(84, total.getInt(0));
      // Each element reads a place that another writes.
      assertEquals(4, queue.range(4).map(i -> squares.getInt(3 - i)).into(squares));
      assertEquals(2, queue.ints(squares).filter(v -> v < 10).into(squares));
      assertArrayEquals(new int[] {9, 1, 9, 1}, queue.ints(squares).toArray());
      int[] host = {-1, -1, -1, -1};
      long[] count = {-1};
      queue.ints(odd).filter(v -> v > 3).into(View.of(host, int.class).slice(1, 3), count);
      assertArrayEquals(new int[] {-1, 5, 7, -1}, host);
      assertEquals(2, count[0]);
    }
  }

  @OnCompilers
  void aGraphReplaysPipelines(Device device) {
    int n = 20_000;
    Buffer x = device.allocate(int.class, n);
    Buffer kept = device.allocate(int.class, n);
    Buffer count = device.allocate(long.class, 1);
    Buffer total = device.allocate(int.class, 1);
    IntPipeline positive = device.ints(x).filter(v -> v > 0);
    try (Graph graph =
        device.capture(
            () -> {
              positive.into(kept, count);
              positive.reduceInto(0, Integer::sum, total);
            })) {
      for (int seed = 0; seed < 2; seed++) {
        int[] values = (int[]) Keys.FEW.array(int.class, n, new Random(seed));
        int[] expected = Arrays.stream(values).filter(v -> v > 0).toArray();
        x.copyFrom(values);
        graph.launch();
        assertArrayEquals(expected, device.ints(kept.slice(0, count.getLong(0))).toArray());
        assertEquals(Arrays.stream(expected).sum(), total.getInt(0));
      }
    }
  }

  @OnDevices({"cuda", "cpu"})
  void countsPastTheInts(Device device) {
    long n = (1L << 31) + 3;
    assertEquals(n * (n - 1) / 2, device.rangeLong(n).sum());
    assertEquals(Integer.MAX_VALUE - 1, device.range(Integer.MAX_VALUE).max().orElseThrow());
  }
}
