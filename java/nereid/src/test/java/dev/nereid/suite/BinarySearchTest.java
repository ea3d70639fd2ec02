package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.Random;

/** {@code Algorithms.binarySearch}, against {@code Arrays.binarySearch}. */
class BinarySearchTest {
  private static final double[] ODD = {
    Double.NaN, -0.0, 0.0, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, Double.MIN_VALUE
  };

  private static double[] doubles(Random random, int n) {
    return random.ints(n, -6, 40).mapToDouble(k -> k < 0 ? ODD[~k] : k - 20.5).toArray();
  }

  @OnDevices
  void findsTheFirstEqualElement(Device device) {
    var random = new Random(1);
    for (int n : new int[] {0, 1, 2, 3, 7, 8, 9, 100}) {
      double[] sorted = doubles(random, n);
      Arrays.sort(sorted);
      double[] keys = doubles(random, 257);
      int[] positions = new int[keys.length];
      device.algorithms().binarySearch(sorted, keys, positions);
      for (int i = 0; i < keys.length; i++) {
        int expected = Arrays.binarySearch(sorted, keys[i]);
        while (expected > 0 && Double.compare(sorted[expected - 1], keys[i]) == 0) {
          expected--;
        }
        assertEquals(expected, positions[i], keys[i] + " among " + n);
      }
    }
  }

  @OnDevices
  void searchesBuffers(Device device) {
    Buffer sorted = device.upload(new int[] {Integer.MIN_VALUE, 4, 4, Integer.MAX_VALUE});
    Buffer positions = device.allocate(long.class, 4);
    int[] keys = {4, Integer.MAX_VALUE, 5, Integer.MIN_VALUE};
    device.algorithms().binarySearch(sorted, device.upload(keys), positions);
    long[] found = new long[4];
    positions.copyTo(found);
    assertArrayEquals(new long[] {1, 3, -4, 0}, found);
  }

  @OnDevices("cpu")
  void refusesWrongArguments(Device device) {
    int[] x = {1, 2};
    var algorithms = device.algorithms();
    assertFault(() -> algorithms.binarySearch(x, new long[2], new int[2]), "keys must hold int");
    assertFault(() -> algorithms.binarySearch(x, x, new int[3]), "2 keys, but 3 positions");
    assertFault(() -> algorithms.binarySearch(x, x, x), "overlaps");
    assertFault(() -> algorithms.binarySearch(null, x, x), "sorted must be an array");
  }
}
