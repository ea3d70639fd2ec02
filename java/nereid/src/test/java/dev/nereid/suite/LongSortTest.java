package dev.nereid.suite;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Atomics;
import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Groups;
import dev.nereid.Groups.Statistic;
import dev.nereid.junit.OnDevices;
import org.junit.jupiter.api.Tag;

/** The algorithms that sort, count and group, over more than 2^31 elements. It takes 19 GiB. */
@Tag("slow")
class LongSortTest {
  private static final int PERIOD = 1 << 12;
  private static final long REPEATS = (1L << 31) / PERIOD + 3;
  private static final long N = REPEATS * PERIOD;

  @OnDevices("cuda")
  void eachKeyRepeatsEquallyOften(Device device) {
    var algorithms = device.algorithms();
    try (Buffer keys = device.allocate(int.class, N)) {
      device.forEachLong(N, i -> keys.setInt(i, (int) (i * 77 % PERIOD)));

      long[] counts = new long[PERIOD];
      algorithms.histogram(keys, counts);
      assertEquals(REPEATS, counts[0]);
      assertEquals(REPEATS, counts[PERIOD - 1]);

      try (Groups groups = algorithms.groupBy(keys, keys, Statistic.SUM)) {
        assertEquals(PERIOD, groups.size());
        assertEquals(REPEATS * (PERIOD - 1), groups.get(Statistic.SUM).getLong(PERIOD - 1));
      }

      algorithms.sort(keys);
      int[] misplaced = {0};
      device.forEachLong(
          N,
          i -> {
            if (keys.getInt(i) != i / REPEATS) {
              Atomics.max(misplaced, 0, 1);
            }
          });
      assertEquals(0, misplaced[0]);

      long[] indices = new long[2];
      keys.setInt(N - 1, PERIOD);
      algorithms.topK(keys, new int[2], indices);
      assertArrayEquals(new long[] {N - 1, N - REPEATS}, indices);
    }
  }

  @OnDevices("cuda")
  void aSparseRowBeyondTheRangeOfInts(Device device) {
    try (Buffer columns = device.allocate(int.class, N);
        Buffer values = device.allocate(float.class, N)) {
      values.setFloat(0, 1);
      values.setFloat(N - 2, 2);
      values.setFloat(N - 1, 4);
      float[] y = new float[2];
      device
          .algorithms()
          .multiplySparse(new long[] {0, N - 1, N}, columns, values, new float[] {3}, y);
      assertArrayEquals(new float[] {9, 12}, y);
    }
  }
}
