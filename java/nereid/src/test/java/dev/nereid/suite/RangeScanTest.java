package dev.nereid.suite;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.FloatPipeline;
import dev.nereid.IntPipeline;
import dev.nereid.LongPipeline;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;

/** Scans and reductions by operators that do not commute, against {@code java.util}. */
class RangeScanTest {
  /** Composes two maps {@code x -> scale * x + shift}, whose scale is in the upper half. */
  private static long compose(long first, long second) {
    int scale = (int) (second >> 32);
    return (long) ((int) (first >> 32) * scale) << 32
        | (int) first * scale + (int) second & 0xFFFFFFFFL;
  }

  /** The scales are odd, so that no map forgets those before it. */
  private static long[] maps(int n, Random random) {
    return random.longs(n).map(bits -> bits | 1L << 32).toArray();
  }

  private static long[] scanned(long[] x) {
    long[] copy = x.clone();
    Arrays.parallelPrefix(copy, RangeScanTest::compose);
    return copy;
  }

  @OnDevices
  void keepsTheOrder(Device device) {
    var random = new Random(1);
    LongPipeline.Operator op = RangeScanTest::compose;
    for (int n : RangeTest.sizes(device)) {
      long[] x = maps(n, random);
      long start = maps(1, random)[0];
      LongPipeline all = device.longs(x);
      assertArrayEquals(scanned(x), all.scan(op).toArray());
      long[] shifted = LongStream.concat(LongStream.of(start), Arrays.stream(x)).limit(n).toArray();
      assertArrayEquals(scanned(shifted), all.exclusiveScan(start, op).toArray());
      assertEquals(Arrays.stream(x).reduce(start, op), all.reduce(start, op));
      LongPipeline.Predicate isRare = v -> v % 1000 == 7;
      assertEquals(Arrays.stream(x).filter(isRare).reduce(op), all.filter(isRare).reduce(op));
    }
  }

  @OnDevices
  void mayOverwriteItsInput(Device device) {
    int n = 40_001;
    long[] x = maps(n + 1, new Random(6));
    LongPipeline.Operator op = RangeScanTest::compose;
    for (int shift : new int[] {0, 1}) {
      try (Buffer memory = device.upload(x)) {
        Buffer out = memory.slice(shift, n);
        device.longs(memory.slice(0, n)).scan(op).into(out);
        assertArrayEquals(scanned(Arrays.copyOf(x, n)), device.longs(out).toArray());
      }
    }
    try (Buffer memory = device.upload(x)) {
      long[] shifted = LongStream.concat(LongStream.of(7), Arrays.stream(x, 0, n)).toArray();
      device.longs(memory).exclusiveScan(7, op).into(memory);
      assertArrayEquals(scanned(shifted), device.longs(memory).toArray());
    }
  }

  @OnDevices
  void anOperatorMayReadArrays(Device device) {
    var random = new Random(2);
    for (int n : new int[] {1, 1025, 3000}) {
      int[] x = (int[]) Keys.NARROW.array(int.class, n, random);
      IntPipeline.Operator best = (a, b) -> x[b - 1] > x[a - 1] ? b : a;
      int[] expected = IntStream.rangeClosed(1, n).toArray();
      Arrays.parallelPrefix(expected, best);
      // The operator fails on 0, which is what lanes past the end hold.
      IntPipeline ordinals = device.range(n).map(i -> i + 1);
      assertArrayEquals(expected, ordinals.scan(best).toArray());
      assertEquals(expected[n - 1], ordinals.reduce(best).orElseThrow());
    }
  }

  private static int gcd(int a, int b) {
    int larger = a;
    int rest = b;
    do {
      int next = larger % rest;
      larger = rest;
      rest = next;
    } while (rest != 0);
    return larger;
  }

  @OnDevices
  void anOperatorThatCanFailSeesOnlyElements(Device device) {
    int n = 4500;
    IntPipeline.ToInt multiple = i -> (1 + i % 5) << 12 - i / 400;
    int[] expected = IntStream.range(0, n).filter(i -> i != 9).map(multiple).toArray();
    Arrays.parallelPrefix(expected, RangeScanTest::gcd);
    IntPipeline multiples = device.range(n).filter(i -> i != 9).map(multiple);
    assertArrayEquals(expected, multiples.scan(RangeScanTest::gcd).toArray());
    assertEquals(expected[n - 2], multiples.reduce(RangeScanTest::gcd).orElseThrow());
  }

  @OnDevices
  void treatsSegmentsApart(Device device) {
    var random = new Random(3);
    for (int n : RangeTest.sizes(device)) {
      long[] x = maps(n, random);
      // Many short segments, some of them empty, and a long one.
      IntStream cuts = random.ints(n / 20, 0, n / 8 + 1);
      int[] offsets = IntStream.concat(cuts, IntStream.of(0, 0, n - n / 50, n)).sorted().toArray();
      long[] expected = x.clone();
      long[] totals = new long[offsets.length - 1];
      for (int k = 0; k < totals.length; k++) {
        Arrays.parallelPrefix(expected, offsets[k], offsets[k + 1], RangeScanTest::compose);
        totals[k] = Arrays.stream(x, offsets[k], offsets[k + 1]).reduce(5, RangeScanTest::compose);
      }
      LongPipeline.Operator op = RangeScanTest::compose;
      assertArrayEquals(expected, device.longs(x).scanSegments(offsets, op).toArray());
      assertArrayEquals(totals, device.longs(x).reduceSegments(offsets, 5, op).toArray());
    }
  }

  /** With more than 64 tiles the look-back has two levels, and with more than 4,096 three. */
  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void looksBackOverManyTiles(Device device) {
    int n = device.name().startsWith("sim") ? 540_000 : 68_000_000;
    try (Buffer out = device.allocate(long.class, n)) {
      device.range(n).mapToLong(i -> 2L * i + 1).scan(Long::sum).into(out);
      assertEquals(0, device.rangeLong(n).filter(i -> out.getLong(i) != (i + 1) * (i + 1)).count());
      long kept = device.range(n).filter(i -> i % 3 == 0).asLongStream().into(out);
      assertEquals(Math.ceilDiv(n, 3), kept);
      assertEquals(0, device.rangeLong(kept).filter(i -> out.getLong(i) != 3 * i).count());
    }
  }

  @OnDevices({"cuda", "cpu", "interpreter"})
  void floatsRoundTheSameWayInEveryRun(Device device) {
    int n = 3_000_000;
    FloatPipeline terms = device.range(n).mapToFloat(i -> 1f / (1 + i % 1009));
    float sum = terms.sum();
    float[] sums = terms.scan(Float::sum).toArray();
    for (int run = 0; run < 3; run++) {
      assertEquals(sum, terms.sum());
      assertArrayEquals(sums, terms.scan(Float::sum).toArray());
    }
  }

  @Tag("slow")
  @OnDevices({"cuda", "cpu"})
  void writesPastTheInts(Device device) {
    long n = (1L << 31) + 20_000;
    try (Buffer out = device.allocate(int.class, n)) {
      device.rangeLong(n).mapToInt(_ -> 3).scan(Integer::sum).into(out);
      assertEquals(0, device.rangeLong(n).filter(i -> out.getInt(i) != 3 * (int) (i + 1)).count());
      assertEquals(n - 1, device.rangeLong(n).filter(i -> i > 0).mapToInt(i -> (int) i).into(out));
      assertEquals(0, device.rangeLong(n - 1).filter(i -> out.getInt(i) != (int) (i + 1)).count());
      out.setInt(n - 1, Integer.MAX_VALUE);
      out.setInt(Integer.MAX_VALUE - 1, 0);
      assertEquals(n - 1, device.ints(out).argmax().orElseThrow());
    }
  }

  /** The CPU writes so large a result round its caches, where the alignment allows that. */
  @OnDevices({"cuda", "cpu"})
  void aResultLargerThanTheCaches(Device device) {
    int n = (1 << 23) + 77;
    try (Buffer all = device.allocate(long.class, n + 1)) {
      for (int offset : new int[] {0, 1}) {
        Buffer out = all.slice(offset, n);
        device.range(n).asLongStream().scan(Long::sum).into(out);
        assertEquals(n, device.range(n).filter(i -> out.getLong(i) == i * (i + 1L) / 2).count());
      }
    }
  }
}
