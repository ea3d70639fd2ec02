package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.LongStream;

/** {@code Algorithms.histogram}, against a loop. */
class HistogramTest {
  @OnDevices
  void anyNumberOfBins(Device device) {
    var random = new Random(1);
    for (int bins : new int[] {1, 257, 8191, 8193}) {
      for (int n : new int[] {0, 1, 4095, 40_961}) {
        int[] values = random.ints(n, n == 4095 ? bins - 1 : 0, bins).toArray();
        long[] expected = new long[bins];
        Arrays.stream(values).forEach(value -> expected[value]++);
        long[] counts = LongStream.range(0, bins).toArray();
        device.algorithms().histogram(values, counts);
        assertArrayEquals(expected, counts, n + " in " + bins);
      }
    }
  }

  @OnDevices
  void aValueOutsideTheBinsFails(Device device) {
    var algorithms = device.algorithms();
    for (int bins : new int[] {3, 10_001}) {
      for (long value : new long[] {-1, bins, 1L << 32}) {
        long[] values = new long[5000];
        values[4321] = value;
        values[4999] = value;
        assertFault(
            () -> algorithms.histogram(values, new int[bins]),
            "values[4321] is " + value + ", which is outside the " + bins + " bins");
        try (Buffer onDevice = device.upload(values);
            Buffer counts = device.allocate(int.class, bins)) {
          assertFault(
              () -> {
                algorithms.histogram(onDevice, counts);
                device.synchronize();
              },
              "histogram",
              Long.toString(value));
        }
      }
    }
    assertFault(() -> algorithms.histogram(new byte[] {0, -7}, new int[256]), "values[1] is -7");
    assertFault(() -> algorithms.histogram(new short[1], new int[0]), "counts has no bins");
  }
}
