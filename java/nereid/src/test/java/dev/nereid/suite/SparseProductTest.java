package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntUnaryOperator;

/** {@code Algorithms.multiplySparse}, against a loop. Small whole numbers make the sums exact. */
class SparseProductTest {
  private static void check(Device device, String what, int rows, IntUnaryOperator length) {
    int[] starts = new int[rows + 1];
    for (int row = 0; row < rows; row++) {
      starts[row + 1] = starts[row] + length.applyAsInt(row);
    }
    var random = new Random(rows);
    int[] columns = random.ints(starts[rows], 0, 99).toArray();
    double[] values = random.ints(starts[rows], -9, 10).asDoubleStream().toArray();
    double[] x = random.ints(99, -9, 10).asDoubleStream().toArray();
    for (int j = 7; j < values.length; j += 30_011) {
      values[j] = Double.NaN;
    }
    double[] expected = new double[rows];
    for (int row = 0; row < rows; row++) {
      for (int j = starts[row]; j < starts[row + 1]; j++) {
        expected[row] += values[j] * x[columns[j]];
      }
    }
    double[] y = new double[rows];
    Arrays.fill(y, -1);
    device.algorithms().multiplySparse(starts, columns, values, x, y);
    assertArrayEquals(expected, y, what);
  }

  @OnDevices
  void rowsOfAnyLength(Device device) {
    var random = new Random(1);
    check(device, "no rows", 0, row -> 0);
    check(device, "one entry", 1, row -> 1);
    check(device, "no entries", 503, row -> 0);
    check(device, "short rows", 3001, row -> random.nextInt(4));
    check(device, "rows that fill a part", 9, row -> row % 7 + 997);
    check(
        device,
        "a long row among empty ones",
        2501,
        row -> row == 0 ? 9 : row == 2100 ? 29_000 : 0);
    check(device, "skewed rows", 1501, row -> (int) Math.min(3 / random.nextDouble(), 5000));
  }

  @OnDevices({"cuda", "cpu"})
  void everyRunGivesTheSameBits(Device device) {
    var random = new Random(2);
    long[] starts = {0, 1, 2_500_000, 2_500_000, 3_000_001};
    long[] columns = random.longs(starts[4], 0, 2).toArray();
    float[] values = new float[columns.length];
    float[] x = {1, -2};
    double[] expected = new double[4];
    for (int row = 0; row < 4; row++) {
      for (int j = (int) starts[row]; j < starts[row + 1]; j++) {
        values[j] = random.nextFloat();
        expected[row] += values[j] * x[(int) columns[j]];
      }
    }
    float[][] y = new float[3][4];
    for (float[] run : y) {
      device.algorithms().multiplySparse(starts, columns, values, x, run);
      assertArrayEquals(y[0], run);
    }
    for (int row = 0; row < 4; row++) {
      assertEquals(expected[row], y[0][row], 1e-5 * Math.abs(expected[row]));
    }
  }

  @OnDevices
  void aBrokenMatrixFails(Device device) {
    var algorithms = device.algorithms();
    double[] two = {1, 2};
    int[] columns = {0, 1};
    double[] y = new double[3];
    assertFault(
        () -> algorithms.multiplySparse(new int[] {0, 2, 1, 2}, columns, two, two, y),
        "must not descend");
    assertFault(
        () -> algorithms.multiplySparse(new int[] {0, 1, 1, 1}, columns, two, two, y),
        "must run from 0 to");
    assertFault(
        () -> algorithms.multiplySparse(new int[] {0, 1, 1, 2}, new int[] {0, 2}, two, two, y),
        "out of bounds");
    assertFault(
        () -> algorithms.multiplySparse(new int[3], columns, two, two, y), "needs 4 elements");
    assertArrayEquals(new double[3], y);
  }
}
