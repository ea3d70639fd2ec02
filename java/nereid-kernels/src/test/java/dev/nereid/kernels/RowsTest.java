package dev.nereid.kernels;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.LaunchException;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;

class RowsTest {
  /** Several rows to a program, and one row in several passes. */
  private static final int[][] SHAPES = {{19, 77}, {2, 16_411}};

  private final SplittableRandom random = new SplittableRandom(2);

  @OnDevices
  void softmaxWorksInPlace(Device device) {
    for (int[] shape : SHAPES) {
      Sample x = Sample.of(random, float.class, shape[0], shape[1]);
      x.set(3, Float.NEGATIVE_INFINITY);
      x.set(shape[1] + 1, 60);
      double[] expected =
          byRow(
              x,
              row -> {
                double shift = logSumExp(row);
                return Arrays.stream(row).map(value -> Math.exp(value - shift)).toArray();
              });
      Kernels.on(device).softmax(x.matrix(), x.matrix());
      x.assertHolds(expected, 0, 2e-5);
    }
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void logSoftmaxKeepsEachRowsMaximumAndSum(Device device) {
    for (int n : new int[] {1500, 50_257}) {
      Sample x = Sample.of(random, BFloat16.class, 3, n);
      Sample y = Sample.of(random, BFloat16.class, 3, n);
      Sample maxima = Sample.of(random, float.class, 1, 3);
      Sample sums = Sample.of(random, float.class, 3, 1);
      Kernels.on(device).logSoftmax(x.matrix(), y.matrix(), maxima.matrix(), sums.matrix());
      double[] shifts = byRow(x, row -> new double[] {logSumExp(row)});
      double[] peaks = byRow(x, row -> new double[] {Arrays.stream(row).max().orElseThrow()});
      y.assertHolds(y.tabulate((_, i, j) -> x.get(0, i, j) - shifts[i]), 1e-5, 0);
      assertArrayEquals(peaks, maxima.values());
      sums.assertHolds(sums.tabulate((_, i, _) -> Math.exp(shifts[i] - peaks[i])), 0, 1e-5);
    }
  }

  @OnDevices({"cuda", "cpu"})
  void aRowOfMinusInfinityHasThatMaximumAtAnyLength(Device device) {
    for (int n : new int[] {1500, 50_257}) {
      float[] row = new float[n];
      Arrays.fill(row, Float.NEGATIVE_INFINITY);
      float[] maximum = new float[1];
      float[] sum = new float[1];
      Matrix x = Matrix.vector(row);
      Kernels.on(device).logSoftmax(x, x, Matrix.vector(maximum), Matrix.vector(sum));
      assertEquals(Float.NEGATIVE_INFINITY, maximum[0]);
      assertEquals(Float.NaN, sum[0]);
    }
  }

  @OnDevices({"cuda", "cpu", "sim:sm_80"})
  void softmaxOfLongRowsLeavesTheGapsBetweenThemAlone(Device device) {
    int n = 32_767;
    Sample x = Sample.of(random, float.class, 2, n + 3);
    // In step with x, and not.
    for (int pitch : new int[] {n + 3, n + 6}) {
      Sample y = Sample.of(random, float.class, 2, pitch);
      double[] shifts = byRow(x, row -> new double[] {logSumExp(Arrays.copyOf(row, n))});
      double[] expected =
          y.tabulate((_, i, j) -> j < n ? Math.exp(x.get(0, i, j) - shifts[i]) : y.get(0, i, j));
      Kernels.on(device)
          .softmax(
              Matrix.strided(x.matrix().data(), 1, 2, n, 0, n + 3, 1),
              Matrix.strided(y.matrix().data(), 1, 2, n, 0, pitch, 1));
      y.assertHolds(expected, 0, 2e-5);
    }
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void normalisesRows(Device device) {
    for (int[] shape : SHAPES) {
      int n = shape[1];
      Sample x = Sample.of(random, Float16.class, 2, shape[0], n);
      Sample y = Sample.of(random, Float16.class, 2, shape[0], n);
      Sample gain = Sample.of(random, Float16.class, 1, n);
      Sample bias = Sample.of(random, float.class, 1, n);
      Kernels.on(device).layerNorm(x.matrix(), gain.matrix(), bias.matrix(), y.matrix(), 0.1f);
      y.assertHolds(
          byRow(x, row -> normalised(row, Arrays.stream(row).sum() / n, gain, bias.values())),
          1e-5,
          0);
      Kernels.on(device).rmsNorm(x.matrix(), gain.matrix(), y.matrix(), 0.1f);
      y.assertHolds(byRow(x, row -> normalised(row, 0, gain, new double[n])), 1e-5, 0);
    }
  }

  @OnDevices
  void layerNormKeepsSmallDifferencesOfLargeValues(Device device) {
    for (int[] shape : SHAPES) {
      int n = shape[1];
      Sample x = Sample.of(random, float.class, 2, n);
      Sample y = Sample.of(random, float.class, 2, n);
      Sample gain = Sample.of(random, float.class, 1, n);
      Sample bias = Sample.of(random, float.class, 1, n);
      for (float level : new float[] {100_000.7f, -3.3e9f, 7.7e30f}) {
        for (int i = 0; i < n; i++) {
          x.set(i, level);
          x.set(n + i, 100_000.7f + (float) random.nextGaussian());
        }
        Kernels.on(device).layerNorm(x.matrix(), gain.matrix(), bias.matrix(), y.matrix(), 0.1f);
        y.assertHolds(
            byRow(x, row -> normalised(row, Arrays.stream(row).sum() / n, gain, bias.values())),
            1e-5,
            0);
      }
    }
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void layerNormOfEqualHalvesIsTheBias(Device device) {
    for (int n : new int[] {77, 8191, 16_383}) {
      Sample x = Sample.of(random, Float16.class, 1, n);
      Sample y = Sample.of(random, float.class, 1, n);
      Sample gain = Sample.of(random, float.class, 1, n);
      Sample bias = Sample.of(random, float.class, 1, n);
      IntStream.range(0, n).forEach(i -> x.set(i, 65_504));
      Kernels.on(device).layerNorm(x.matrix(), gain.matrix(), bias.matrix(), y.matrix(), 1e-5f);
      y.assertHolds(bias.values(), 1e-5, 0);
    }
  }

  private static double[] normalised(double[] row, double mean, Sample gain, double[] bias) {
    double variance = Arrays.stream(row).map(x -> (x - mean) * (x - mean)).sum() / row.length;
    return IntStream.range(0, row.length)
        .mapToDouble(i -> (row[i] - mean) / Math.sqrt(variance + 0.1) * gain.get(0, 0, i) + bias[i])
        .toArray();
  }

  @OnDevices({"cuda", "cpu", "interpreter", "sim:sm_90a"})
  void crossEntropyRefusesALabelOfAnotherRow(Device device) {
    Sample logits = Sample.of(random, Float16.class, 3, 20_001);
    Sample losses = Sample.of(random, float.class, 3, 1);
    int[] labels = {0, 20_000, 77};
    Runnable call =
        () ->
            Kernels.on(device)
                .crossEntropy(logits.matrix(), Matrix.vector(labels), losses.matrix());
    call.run();
    losses.assertHolds(
        losses.tabulate((_, i, _) -> logSumExp(logits.row(0, i)) - logits.get(0, i, labels[i])),
        1e-5,
        0);
    labels[0] = 20_001;
    assertTrue(assertThrows(LaunchException.class, call::run).getMessage().contains("a label"));
  }

  @OnDevices({"cuda", "cpu", "interpreter", "sim:sm_90a"})
  void embeddingCopiesRowsOfAStridedTable(Device device) {
    Sample table = Sample.of(random, BFloat16.class, 133, 11).transposed();
    Sample y = Sample.of(random, float.class, 4, 133);
    long[] words = {10, 0, 3, 3};
    Runnable call =
        () -> Kernels.on(device).embedding(table.matrix(), Matrix.vector(words), y.matrix());
    call.run();
    assertArrayEquals(y.tabulate((_, i, j) -> table.get(0, (int) words[i], j)), y.values());
    words[2] = 11;
    assertTrue(assertThrows(LaunchException.class, call::run).getMessage().contains("an index"));
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void dropoutChoosesTheSameElementsOnEveryDevice(Device device) {
    Sample x = Sample.of(random, float.class, 7, 1100);
    double[] y = dropout(device, x, 0.25f, 5);
    try (Device interpreter = Device.open("interpreter")) {
      assertArrayEquals(dropout(interpreter, x, 0.25f, 5), y);
    }
    double[] values = x.values();
    for (int i = 0; i < y.length; i++) {
      assertEquals(y[i] == 0 ? 0 : values[i] / 0.75, y[i], 1e-6);
    }
    assertEquals(0.25, Arrays.stream(y).filter(value -> value == 0).count() / 7700.0, 0.02);
    assertFalse(Arrays.equals(y, dropout(device, x, 0.25f, 6)));
    assertArrayEquals(values, dropout(device, x, 0, 5));
    assertArrayEquals(new double[y.length], dropout(device, x, 1, 5));
  }

  private double[] dropout(Device device, Sample x, float probability, long seed) {
    Sample y = Sample.of(random, float.class, x.matrix().rows(), x.matrix().columns());
    Kernels.on(device).dropout(x.matrix(), y.matrix(), probability, seed);
    return y.values();
  }

  static double logSumExp(double[] row) {
    return Math.log(Arrays.stream(row).map(Math::exp).sum());
  }

  private static double[] byRow(Sample x, Function<double[], double[]> function) {
    int rows = x.matrix().rows();
    return IntStream.range(0, x.matrix().batches() * rows)
        .mapToObj(i -> function.apply(x.row(i / rows, i % rows)))
        .flatMapToDouble(Arrays::stream)
        .toArray();
  }
}
