package dev.nereid.kernels;

import static dev.nereid.Triton.nextPowerOf2;
import static dev.nereid.Triton.programId;
import static dev.nereid.junit.KernelAssertions.assertClose;
import static dev.nereid.kernels.Calls.asOnALargeCard;
import static dev.nereid.kernels.Calls.assertFails;
import static dev.nereid.kernels.MatmulOptions.NONE;
import static dev.nereid.kernels.Numbers.read;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.Grid;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.kernels.internal.Int4Products;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Products;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Products with int4 and fp8 weights, in groups, and of doubles. */
class LayersTest {
  private final SplittableRandom random = new SplittableRandom(6);

  @OnDevices(
      value = {"cuda", "cpu", "sim"},
      types = {BFloat16.class, Float16.class, float.class})
  void multipliesByInt4Weights(Device device, Class<?> type) {
    checkInt4(device, type, 3, 70, 333, type == Float16.class ? 32 : 128);
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void int4TakesManyRowsAndSplitsLongOnes(Device device) {
    checkInt4(device, BFloat16.class, 130, 40, 200, 128);
    checkInt4(device, BFloat16.class, 1, 24, 2100, 32);
  }

  @OnDevices(
      value = "cuda",
      types = {BFloat16.class, Float16.class})
  void int4TakesEveryTileOnACard(Device device, Class<?> type) {
    for (int rows : new int[] {1, 16, 33, 300}) {
      checkInt4(device, type, rows, 520, 4096, type == Float16.class ? 32 : 128);
    }
  }

  @Tag("slow")
  @OnDevices(types = {BFloat16.class, float.class})
  void int4TakesAnySize(Device device, Class<?> type) {
    checkInt4(device, type, 0, 3, 5, 32);
    checkInt4(device, type, 2, 3, 0, 32);
    checkInt4(device, type, 1, 1, 1, 64);
    checkInt4(device, type, 40, 65, 1100, 512);
    checkInt4(device, type, 260, 130, 96, 32);
  }

  /** One processor makes 128 columns enough for the wide tiles, whose loads of scales overlap. */
  @OnDevices({"cuda", "sim:sm_90a"})
  void int4TakesWideTiles(Device device) {
    var small = new Planning(device, 1, UnaryOperator.identity());
    checkInt4(device, small, BFloat16.class, 3, 144, 400, 128);
    checkInt4(device, small, Float16.class, 16, 131, 300, 32);
    checkInt4(device, small, BFloat16.class, 13, 130, 1100, 128);
    // Five tiles would leave most of a second wave empty, so these take short steps.
    var uneven = new Planning(device, 4, UnaryOperator.identity());
    checkInt4(device, uneven, BFloat16.class, 9, 528, 200, 64);
  }

  private void checkInt4(Device device, Class<?> type, int m, int n, int k, int group) {
    checkInt4(device, asOnALargeCard(device), type, m, n, k, group);
  }

  private void checkInt4(
      Device device, Planning planning, Class<?> type, int m, int n, int k, int group) {
    Sample x = Sample.of(random, type, m, k);
    Sample floats = Sample.of(random, float.class, n, k);
    var weights = Int4Weights.allocate(device, type, n, k, group);
    Kernels.on(device).quantise(floats.on(device).select(0, 0), weights);
    Sample scales = Sample.of(random, type, n, Math.ceilDiv(k, group)).from(weights.scales());
    int[] bits = new int[(int) weights.bits().length()];
    weights.bits().copyTo(bits);
    Sample held = Sample.of(random, type, n, k);
    Sample exact = Sample.of(random, float.class, n, k);
    for (int i = 0; i < n * k; i++) {
      int row = i / k;
      int at = i % k;
      int word = bits[row * weights.bits().size(1) + at / 32 * 4 + at / 2 % 4];
      int integer = (word >> (at / 8 % 4 * 4 + at % 2 * 16) & 15) - 8;
      double scale = scales.get(0, row, at / group);
      held.set(i, (float) (integer * scale));
      exact.set(i, (float) (integer * scale));
      // The weight opposite the farthest one may be 8 steps from zero, and gets 7.
      double error = Math.abs(floats.get(0, row, at) / scale - integer);
      assertTrue(error <= (integer == 7 ? 1.04 : 0.501), "weight " + i + " is off by " + error);
    }
    Sample bias = Sample.of(random, float.class, 1, n);
    Sample y = Sample.of(random, float.class, m, n);
    var options = NONE.withBias(bias.matrix());
    Calls.run(device, Int4Products.linear(planning, x.matrix(), weights, y.matrix(), options));
    y.assertHolds(
        y.tabulate((_, i, j) -> dot(x, i, held, 0, j) + bias.get(0, 0, j)), 0x1p-22 * (k + 16), 0);
    if (m > 0) {
      DeviceArray vector = x.on(device).select(0, 0).select(0, 0);
      Sample sums = Sample.of(random, float.class, 1, n);
      DeviceArray out = sums.on(device).select(0, 0).select(0, 0);
      int columns = Math.max(nextPowerOf2(k), 32);
      device.launch(Grid.covering(n, 4), () -> timesVector(weights, vector, out, columns));
      sums.from(out)
          .assertHolds(sums.tabulate((_, _, j) -> dot(x, 0, exact, 0, j)), 0x1p-22 * (k + 16), 0);
    }
  }

  @CodeReflection
  static void timesVector(Int4Weights weights, DeviceArray x, DeviceArray y, @Constant int K) {
    Tensor terms = weights.terms(4 * programId(0), 4, x.tiled(K).load(0).to(float.class));
    y.tiled(4).store(terms.sum(1), programId(0));
  }

  private static double dot(Sample x, int row, Sample weights, int matrix, int column) {
    double sum = 0;
    for (int i = 0; i < x.matrix().columns(); i++) {
      sum += x.get(0, row, i) * weights.get(matrix, column, i);
    }
    return sum;
  }

  @OnDevices(
      value = {"cuda", "cpu", "sim"},
      types = {Float8E4M3.class, Float8E5M2.class})
  void multipliesByFp8Weights(Device device, Class<?> type) {
    Sample x = Sample.of(random, type == Float8E4M3.class ? BFloat16.class : Float16.class, 5, 304);
    Sample weights = Sample.of(random, type, 70, 304);
    Sample scales = Sample.of(random, float.class, 1, 70);
    Sample y = Sample.of(random, float.class, 5, 70);
    Kernels.on(device)
        .linear(x.matrix(), weights.matrix(), y.matrix(), NONE.withColumnScales(scales.matrix()));
    y.assertHolds(y.tabulate((_, i, j) -> dot(x, i, weights, 0, j) * scales.get(0, 0, j)), 2e-4, 0);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void eachGroupHasItsOwnWeights(Device device) {
    checkGroups(device, BFloat16.class, 72, 136, 330, 2, 3, 3, 200, 264, 325);
  }

  @OnDevices(
      value = "cuda",
      types = {Float16.class, float.class})
  void groupsTakeEveryTileOnACard(Device device, Class<?> type) {
    checkGroups(device, type, 2048, 192, 2100, 0, 1000, 1001, 1001, 2100);
    checkGroups(device, type, 301, 99, 40, IntStream.range(0, 65).map(i -> i * 5 / 8).toArray());
  }

  private void checkGroups(Device device, Class<?> type, int n, int k, int m, int... starts) {
    Sample x = Sample.of(random, type, m, k);
    Sample weights = Sample.of(random, type, starts.length - 1, n, k);
    Sample y = Sample.of(random, type, m, n);
    double[] expected =
        y.tabulate(
            (_, i, j) -> {
              int group = (int) Arrays.stream(starts).filter(start -> start <= i).count() - 1;
              boolean isOutside = group < 0 || group == starts.length - 1;
              return isOutside ? y.get(0, i, j) : dot(x, i, weights, group, j);
            });
    Kernels kernels = Kernels.on(device);
    Runnable call =
        () ->
            kernels.groupedLinear(
                x.matrix(), weights.matrix(), Matrix.vector(starts), y.matrix(), NONE);
    call.run();
    y.assertHolds(expected, 0x1p-22 * (k + 16), 0);
    starts[1] = m;
    assertFails(device, "the starts descend", call);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a", "sim:sm_80"})
  void multipliesDoubles(Device device) {
    checkDoubles(device, 37, 70, 45);
  }

  @OnDevices("cuda")
  void doublesTakeEveryTileOnACard(Device device) {
    checkDoubles(device, 1500, 1400, 130);
    checkDoubles(device, 601, 703, 99);
    checkDoubles(device, 3, 100, 8000);
  }

  private void checkDoubles(Device device, int m, int n, int k) {
    double[] a = random.doubles((long) m * k, -1, 1).toArray();
    double[] b = random.doubles((long) k * n, -1, 1).toArray();
    double[] bias = random.doubles(n).toArray();
    double[] c = new double[m * n];
    Calls.run(
        device,
        Products.matmul(
            asOnALargeCard(device),
            Matrix.of(a, m, k),
            Matrix.of(b, k, n),
            Matrix.of(c, m, n),
            NONE.withBias(Matrix.vector(bias))));
    double[] expected = new double[m * n];
    Arrays.parallelSetAll(
        expected,
        i ->
            IntStream.range(0, k).mapToDouble(j -> a[i / n * k + j] * b[j * n + i % n]).sum()
                + bias[i % n]);
    assertClose(expected, c, 0x1p-51 * k, 0);
  }

  @OnDevices({"cuda", "cpu"})
  void emptyGroupedProductsDoNothingOrGiveZeros(Device device) {
    var numbers = new Numbers(device);
    for (int[] sizes : new int[][] {{0, 2, 2}, {2, 0, 2}, {2, 2, 0}}) {
      DeviceArray y = numbers.result(sizes[0], sizes[1]);
      Kernels.on(device)
          .groupedLinear(
              numbers.result(sizes[0], sizes[2]),
              numbers.result(1, sizes[1], sizes[2]),
              numbers.ints(0, sizes[0]),
              y,
              NONE);
      assertClose(new double[sizes[0] * sizes[1]], read(y), 0, 0);
    }
  }

  @OnDevices("cpu")
  void refusalsNameTheOperand(Device device) {
    Kernels kernels = Kernels.on(device);
    var weights = Int4Weights.allocate(device, BFloat16.class, 4, 64, 32);
    DeviceArray x = device.allocateArray(BFloat16.class, 2, 64);
    DeviceArray y = device.allocateArray(float.class, 2, 4);
    assertEquals("int[4 x 8]", weights.bits().toString());
    assertFails(device, "groups of 48", () -> Int4Weights.allocate(device, float.class, 4, 96, 48));
    assertFails(
        device,
        "bits is int[4 x 8], but must be 4 x 4",
        () -> kernels.linear(x.slice(1, 0, 32), weights, y, NONE));
    assertFails(
        device,
        "y shares memory with the weights' bits",
        () ->
            kernels.linear(
                x, weights, weights.bits().as(float.class).slice(0, 0, 2).slice(1, 0, 4), NONE));
    assertFails(
        device,
        "starts is int[1 x 3], but must be a vector of 2",
        () ->
            kernels.groupedLinear(x, x, new Numbers(device).ints(0, 1, 2), y.slice(1, 0, 2), NONE));
    Matrix one = Matrix.of(new double[1], 1, 1);
    assertFails(
        device,
        "GELU has only the precision of float",
        () ->
            kernels.matmul(
                one, one, Matrix.of(new double[1], 1, 1), NONE.withActivation(Activation.GELU)));
  }
}
