package dev.nereid.kernels;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.junit.OnDevices;
import dev.nereid.kernels.internal.Launch;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Products;
import dev.nereid.kernels.internal.Tiling;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;

class ProductsTest {
  private final SplittableRandom random = new SplittableRandom(1);

  @OnDevices(
      types = {float.class, Float16.class, BFloat16.class, Float8E4M3.class, Float8E5M2.class})
  void multipliesRaggedMatrices(Device device, Class<?> type) {
    check(device, type, 37, 70, 45, "nt");
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void multipliesTransposesAndDegenerateShapes(Device device) {
    check(device, Float16.class, 66, 131, 150, "tn");
    check(device, Float16.class, 1, 1, 1, "nn");
    check(device, Float16.class, 3, 5, 0, "nn");
    check(device, Float16.class, 0, 5, 3, "nn");
  }

  /** Shapes that reach each tile and the split of K on a large card. */
  @OnDevices(
      value = "cuda",
      types = {Float16.class, float.class, Float8E4M3.class})
  void multipliesWithEveryTile(Device device, Class<?> type) {
    check(device, type, 2000, 2051, 70, "nn");
    check(device, type, 1400, 1400, 96, "tt");
    check(device, type, 1024, 1000, 130, "nt");
    check(device, type, 600, 700, 200, "tn");
    check(device, type, 3, 1000, 8000, "nt");
    check(device, type, 1000, 2, 8191, "nn");
  }

  @Tag("slow")
  @OnDevices(
      value = {"cuda", "cpu", "sim:sm_90a"},
      types = {Float16.class, float.class})
  void multipliesRandomShapes(Device device, Class<?> type) {
    for (int i = 0; i < 12; i++) {
      String layout = List.of("nn", "nt", "tn", "tt").get(i % 4);
      check(device, type, side(), side(), side(), layout);
    }
  }

  private int side() {
    return (int) Math.pow(300, random.nextDouble());
  }

  private void check(Device device, Class<?> type, int m, int n, int k, String layout) {
    Sample a = layout.startsWith("t") ? sample(type, k, m).transposed() : sample(type, m, k);
    Sample b = layout.endsWith("t") ? sample(type, n, k).transposed() : sample(type, k, n);
    Sample c = sample(Sample.rounding(type) == 0 ? float.class : type, m, n);
    Kernels.on(device).matmul(a.matrix(), b.matrix(), c.matrix());
    // Tensor cores add fp8 products with about 14 bits.
    double bits = Sample.rounding(type) == 0 ? 0x1p-13 : 0x1p-22;
    c.assertHolds(c.tabulate(product(a, b)), bits * (k + 16), 0);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void multipliesBatchesInTf32(Device device) {
    Sample a = Sample.of(random, float.class, 3, 20, 40);
    Sample shared = sample(float.class, 40, 24);
    Sample c = Sample.of(random, float.class, 3, 20, 24);
    Kernels.on(device)
        .matmul(a.matrix(), shared.matrix(), c.matrix(), MatmulOptions.NONE.withTf32());
    c.assertHolds(c.tabulate(product(a, shared)), 0x1p-10 * 40, 0);
  }

  @OnDevices({"cuda", "cpu"})
  void appliesEachActivationAfterScalesAndBias(Device device) {
    Sample a = sample(float.class, 5, 9);
    Sample b = sample(float.class, 9, 7);
    Sample scales = sample(Float16.class, 7, 1);
    Sample bias = sample(float.class, 1, 7);
    var options =
        MatmulOptions.NONE
            .withScale(0.25f)
            .withColumnScales(scales.matrix())
            .withBias(bias.matrix());
    Sample.Formula sums = product(a, b);
    for (Activation activation : Activation.values()) {
      Sample c = sample(float.class, 5, 7);
      double[] expected =
          c.tabulate(
              (_, i, j) -> {
                double x = sums.at(0, i, j) * 0.25 * scales.get(0, j, 0) + bias.get(0, 0, j);
                return c.get(0, i, j) + activated(activation, x);
              });
      Kernels.on(device)
          .matmul(
              a.matrix(),
              b.matrix(),
              c.matrix(),
              options.withActivation(activation).accumulating());
      c.assertHolds(expected, 1e-5, 0);
    }
  }

  private static double activated(Activation activation, double x) {
    return switch (activation) {
      case NONE -> x;
      case RELU -> Math.max(x, 0);
      case GELU -> x * normalDistribution(x);
      case GELU_TANH ->
          x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x)));
      case SILU -> x / (1 + Math.exp(-x));
    };
  }

  /** By its series, whose terms all have one sign. */
  private static double normalDistribution(double x) {
    double sum = 0;
    double term = x;
    for (int i = 1; i < 200; i++) {
      sum += term;
      term *= x * x / (2 * i + 1);
    }
    return 0.5 + sum * Math.exp(-x * x / 2) / Math.sqrt(Math.TAU);
  }

  @OnDevices
  void addsAnInt8ProductExactly(Device device) {
    Sample a = sample(byte.class, 67, 133);
    Sample b = sample(byte.class, 133, 35);
    Sample c = sample(int.class, 67, 35);
    Sample.Formula sums = product(a, b);
    double[] expected = c.tabulate((_, i, j) -> c.get(0, i, j) + sums.at(0, i, j));
    Kernels.on(device).addInt8Product(a.matrix(), b.matrix(), c.matrix());
    assertArrayEquals(expected, c.values());
  }

  @OnDevices({"cuda", "cpu", "sim:sm_80", "sim:sm_90a"})
  void computesALinearLayerWithInt8Weights(Device device) {
    Sample weights = sample(byte.class, 75, 304);
    Sample bias = sample(BFloat16.class, 1, 75);
    for (int m : new int[] {1, device.isGpu() ? 5000 : 70}) {
      Sample x = sample(BFloat16.class, m, 304);
      Sample y = sample(BFloat16.class, m, 75);
      var options = MatmulOptions.NONE.withScale(0x1p-7f).withBias(bias.matrix());
      Kernels.on(device).linear(x.matrix(), weights.matrix(), y.matrix(), options);
      Sample.Formula sums = product(x, weights.transposed());
      y.assertHolds(y.tabulate((_, i, j) -> sums.at(0, i, j) / 128 + bias.get(0, 0, j)), 1e-4, 0);
    }
  }

  @OnDevices({"cuda", "cpu", "interpreter", "sim:sm_90a"})
  void splitsKWithARaggedLastStretch(Device device) {
    Sample a = sample(Float16.class, 5, 300);
    Sample b = sample(Float16.class, 300, 70);
    Sample c = sample(float.class, 5, 70);
    Sample.Formula sums = product(a, b);
    double[] expected = c.tabulate((_, i, j) -> Math.max(sums.at(0, i, j), 0));
    var planning = new Planning(device, _ -> new Tiling(16, 64, 64, 3, 4, 0));
    var options = MatmulOptions.NONE.withActivation(Activation.RELU);
    List<Launch> launches = Products.matmul(planning, a.matrix(), b.matrix(), c.matrix(), options);
    assertEquals(2, launches.size());
    launches.forEach(launch -> device.launch(launch.kernel(), launch.grid(), launch.arguments()));
    c.assertHolds(expected, 1e-4, 0);
  }

  /** With no loop, with a loop, and split into parts of either kind. */
  @OnDevices(
      value = {"cuda", "sim:sm_90a"},
      types = {BFloat16.class, byte.class})
  void multipliesInTilesWithOneStage(Device device, Class<?> weights) {
    check(device, weights, 150, new Tiling(16, 16, 192, 1, 4, 1));
    check(device, weights, 290, new Tiling(64, 64, 320, 1, 8, 1));
    check(device, weights, 79, new Tiling(128, 64, 80, 1, 4, 1));
    check(device, weights, 150, new Tiling(64, 32, 64, 1, 8, 1));
    check(device, weights, 290, new Tiling(16, 32, 128, 3, 4, 1));
    check(device, weights, 290, new Tiling(32, 64, 64, 2, 8, 1));
  }

  /** The depths are no power of two. */
  @OnDevices(
      value = {"cuda", "sim:sm_90a"},
      types = {BFloat16.class, byte.class})
  void multipliesAlignedInputsInOneStep(Device device, Class<?> weights) {
    check(device, weights, 72, new Tiling(64, 128, 80, 1, 8, 1));
    check(device, weights, 112, new Tiling(64, 128, 112, 1, 8, 1));
    check(device, weights, 144, new Tiling(32, 32, 192, 1, 4, 1));
  }

  private void check(Device device, Class<?> weights, int k, Tiling tiling) {
    Sample a = sample(BFloat16.class, 35, k);
    Sample b = sample(weights, 67, k).transposed();
    Sample c = sample(float.class, 35, 67);
    var planning = new Planning(device, _ -> tiling);
    var options = MatmulOptions.NONE.withScale(weights == byte.class ? 0x1p-7f : 1);
    Calls.run(device, Products.matmul(planning, a.matrix(), b.matrix(), c.matrix(), options));
    Sample.Formula sums = product(a, b);
    c.assertHolds(c.tabulate((_, i, j) -> sums.at(0, i, j) * options.scale()), 1e-4, 0);
  }

  private Sample sample(Class<?> type, int rows, int columns) {
    return Sample.of(random, type, rows, columns);
  }

  private static Sample.Formula product(Sample a, Sample b) {
    int m = a.matrix().rows();
    int n = b.matrix().columns();
    int k = a.matrix().columns();
    double[] left = a.values();
    double[] right = b.transposed().values();
    return (batch, i, j) -> {
      int row = (batch % a.matrix().batches() * m + i) * k;
      int column = (batch % b.matrix().batches() * n + j) * k;
      double sum = 0;
      for (int at = 0; at < k; at++) {
        sum += left[row + at] * right[column + at];
      }
      return sum;
    };
  }
}
