package dev.nereid.kernels;

import static dev.nereid.junit.KernelAssertions.assertClose;
import static dev.nereid.kernels.Calls.assertFails;
import static dev.nereid.kernels.Numbers.read;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ModelKernelsTest {
  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void addsAndNormalises(Device device) {
    var numbers = new Numbers(device);
    int n = 300;
    double[] x = numbers.next(5 * n);
    double[] sums = numbers.next(5 * n);
    double[] gain = numbers.next(n);
    DeviceArray y = numbers.floats(x, 5, 1, n);
    DeviceArray residual = numbers.of(BFloat16.class, sums, 5, 1, n);
    ModelKernels.on(device).addRmsNorm(y, residual, numbers.floats(gain, n), y, 0.25f);
    Arrays.setAll(sums, i -> sums[i] + x[i]);
    assertClose(sums, read(residual), 0, 0);
    Arrays.setAll(
        x,
        i ->
            sums[i]
                * gain[i % n]
                / Math.sqrt(
                    Arrays.stream(sums, i - i % n, i - i % n + n).map(v -> v * v).sum() / n
                        + 0.25));
    assertClose(x, read(y), 0, 2e-6);
  }

  @Test
  void llama3SlowsOnlyTheSlowPairs() {
    float[] plain = RotaryFrequencies.of(64, 500_000);
    float[] scaled = RotaryFrequencies.scaledAsLlama3(plain, 32, 1, 4, 8192);
    assertArrayEquals(Arrays.copyOf(plain, 15), Arrays.copyOf(scaled, 15));
    assertTrue(plain[16] / 32 < scaled[16] && scaled[16] < plain[16]);
    assertEquals(plain[18] / 32, scaled[18]);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void attendsOverScatteredPages(Device device) {
    var numbers = new Numbers(device);
    int width = 24;
    // Sequence 0 has 140 tokens and sequence 1 has 3, in pages of 50.
    int[] sequences = IntStream.range(0, 143).map(i -> i / 140).toArray();
    int[] positions = IntStream.range(0, 143).map(i -> i % 140).toArray();
    int[] askers = {142, 139, 0, 128};
    double[] k = numbers.next(143 * 2 * width);
    double[] v = numbers.next(k.length);
    double[] q = Arrays.stream(numbers.next(4 * 6 * width)).map(x -> x / 4).toArray();
    double[] expected = new double[q.length];
    for (int row = 0; row < 4 * 6; row++) {
      int last = askers[row / 6];
      double[] own = new double[width];
      double total = 0;
      for (int token = last - positions[last]; token <= last; token++) {
        int key = (token * 2 + row % 6 / 3) * width;
        int query = row * width;
        double weight =
            Math.exp(
                IntStream.range(0, width).mapToDouble(j -> q[query + j] * k[key + j]).sum()
                    / Math.sqrt(width));
        total += weight;
        Arrays.setAll(own, j -> own[j] + weight * v[key + j]);
      }
      for (int j = 0; j < width; j++) {
        expected[row * width + j] = own[j] / total;
      }
    }
    ModelKernels kernels = ModelKernels.on(device);
    for (Class<?> type : List.of(float.class, BFloat16.class)) {
      double[] stale = new double[2 * 5 * 50 * 2 * width];
      Arrays.fill(stale, Double.NaN);
      DeviceArray both = numbers.of(type, stale, 2, 5, 50, 2, width);
      var cache =
          new PagedCache(
              both.select(0, 0), both.select(0, 1), numbers.ints(4, 0, 2, 1, -1, 5).reshape(2, 3));
      kernels.appendToCache(
          numbers.floats(k, 143, 2, width),
          numbers.floats(v, 143, 2, width),
          numbers.ints(sequences),
          numbers.ints(positions),
          cache);
      DeviceArray queries = numbers.of(type, q, 4, 6, width);
      DeviceArray out = numbers.result(4, 6, width);
      DeviceArray at = numbers.ints(2, 139, 0, 128);
      kernels.pagedAttention(queries, numbers.ints(1, 0, 0, 0), at, cache, out);
      assertClose(expected, read(out), type == float.class ? 1e-5 : 0x1p-7, 0);
      assertFails(
          device,
          "names a page",
          () -> kernels.pagedAttention(queries, numbers.ints(1, 1, 0, 0), at, cache, out));
      assertFails(
          device,
          "a sequence",
          () -> kernels.pagedAttention(queries, numbers.ints(2, 0, 0, 0), at, cache, out));
      assertFails(
          device,
          "a position",
          () ->
              kernels.pagedAttention(
                  queries, numbers.ints(0, 0, 0, 0), numbers.ints(0, 0, 0, 150), cache, out));
    }
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void aTokenWithNoSlotOverwritesNoOther(Device device) {
    var numbers = new Numbers(device);
    record Case(int sequence, int position, String fault) {}
    for (Case each :
        List.of(
            new Case(2, 0, "a sequence"),
            new Case(-1, 0, "a sequence"),
            new Case(0, 4, "a position"),
            new Case(1, -1, "a position"),
            new Case(1, 2, "names a page"))) {
      DeviceArray both = numbers.floats(new double[12], 2, 3, 2, 1, 1);
      var cache =
          new PagedCache(
              both.select(0, 0), both.select(0, 1), numbers.ints(0, 1, 2, -1).reshape(2, 2));
      DeviceArray token = numbers.floats(new double[] {7}, 1, 1, 1);
      assertFails(
          device,
          each.fault,
          () ->
              ModelKernels.on(device)
                  .appendToCache(
                      token,
                      token,
                      numbers.ints(each.sequence),
                      numbers.ints(each.position),
                      cache));
      assertArrayEquals(new float[12], read(both), each.toString());
    }
  }

  private static int[] draw(
      Numbers numbers, double[] row, Sampling sampling, int rows, int counter) {
    double[] logits = new double[rows * row.length];
    Arrays.setAll(logits, i -> row[i % row.length]);
    int[] tokens = new int[rows];
    Arrays.fill(tokens, counter);
    DeviceArray drawn = numbers.ints(tokens);
    ModelKernels.on(numbers.device())
        .sample(numbers.floats(logits, rows, row.length), sampling, numbers.ints(tokens), drawn);
    drawn.copyTo(tokens);
    return tokens;
  }

  @OnDevices({"cuda", "cpu"})
  void drawsWithTheRightChances(Device device) {
    var numbers = new Numbers(device);
    double[] weights = {2, 8, 0, 1, 4, 2, 3};
    double[] logits = Arrays.stream(weights).map(weight -> 2 * Math.log(weight) - 9).toArray();
    Sampling all = Sampling.of(2, 5);
    record Case(Sampling sampling, double lightest) {}
    for (Case each :
        List.of(
            new Case(all, 1),
            new Case(all.withTopK(3), 3),
            new Case(all.withTopK(4), 2),
            new Case(all.withTopP(0.7f), 3),
            new Case(all.withTopP(0.7f).withTopK(3), 4),
            new Case(all.withTopP(1e-30f), 8))) {
      double[] kept = Arrays.stream(weights).map(w -> w >= each.lightest ? w : 0).toArray();
      int[] drawn = draw(numbers, logits, each.sampling, 4000, 0);
      for (int token = 0; token < kept.length; token++) {
        int own = token;
        double chance = kept[token] / Arrays.stream(kept).sum();
        long count = Arrays.stream(drawn).filter(t -> t == own).count();
        assertEquals(
            4000 * chance, count, 4 * Math.sqrt(4000 * chance * (1 - chance)), each + " " + token);
      }
    }
    String drawn = Arrays.toString(draw(numbers, logits, all, 32, 0));
    assertEquals(drawn, Arrays.toString(draw(numbers, logits, all, 32, 0)));
    assertTrue(!drawn.equals(Arrays.toString(draw(numbers, logits, all, 32, 1))));
    assertTrue(!drawn.equals(Arrays.toString(draw(numbers, logits, Sampling.of(2, 6), 32, 0))));
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void samplesLongRows(Device device) {
    var numbers = new Numbers(device);
    double[] logits = numbers.next(17_000);
    logits[16_999] = logits[8200] = logits[9] = 5;
    int[] drawn = draw(numbers, logits, Sampling.of(1, 1).withTopK(3), 8, 0);
    assertArrayEquals(
        new int[] {9, 8200, 16_999}, IntStream.of(drawn).distinct().sorted().toArray());
    logits[9] = 0;
    assertArrayEquals(new int[] {8200}, draw(numbers, logits, Sampling.GREEDY, 1, 0));
    logits[3] = Double.NaN;
    assertFails(device, "NaN", () -> draw(numbers, logits, Sampling.GREEDY, 1, 0));
  }

  /** The likeliest tokens share a lane of the kernel, which keeps only two of them at hand. */
  @OnDevices({"cuda", "cpu"})
  void filtersTokensThatShareALane(Device device) {
    var numbers = new Numbers(device);
    int[] likeliest = {3 * 8192 + 7, 7, 100, 2 * 8192 + 7, 8192 + 7, 5000};
    double[] logits = numbers.next(4 * 8192);
    for (int i = 0; i < likeliest.length; i++) {
      logits[likeliest[i]] = 40 - i / 64.0;
    }
    for (int count = 1; count <= likeliest.length; count++) {
      Sampling all = Sampling.of(1, 3);
      for (Sampling some : List.of(all.withTopK(count), all.withTopP((count - 0.5f) / 6))) {
        assertArrayEquals(
            IntStream.of(likeliest).limit(count).sorted().toArray(),
            IntStream.of(draw(numbers, logits, some, 64, 0)).distinct().sorted().toArray(),
            some.toString());
      }
    }
  }

  @OnDevices("cpu")
  void refusalsNameTheOperand(Device device) {
    ModelKernels kernels = ModelKernels.on(device);
    DeviceArray x = device.allocateArray(float.class, 4, 4);
    DeviceArray y = device.allocateArray(float.class, 4, 4);
    AdamW.Settings usual = AdamW.Settings.DEFAULT;
    assertFails(device, "swiGlu: up is null", () -> kernels.swiGlu(x, null, y));
    assertFails(
        device, "y is float[4], but must be 4 x 4", () -> kernels.swiGlu(x, x, y.select(0, 0)));
    assertFails(device, "y shares memory with up", () -> kernels.swiGlu(x, y, y.transposed()));
    assertFails(device, "gate is int[4 x 4]", () -> kernels.swiGlu(x.as(int.class), x, y));
    assertFails(
        device, "dUp shares memory with dGate", () -> Gradients.on(device).swiGlu(x, x, y, x, x));
    assertFails(
        device,
        "residual shares memory with gain",
        () -> kernels.addRmsNorm(x, y, y.select(0, 1), x, 0));
    assertFails(
        device,
        "weights 1 shares memory with weights 0",
        () -> new AdamW(device, List.of(x, x), List.of(y, y), usual));
    assertFails(
        device,
        "gradients 0 must be row-major",
        () -> new AdamW(device, List.of(x), List.of(y.transposed()), usual));
    assertFails(device, "top-p is 0.0", () -> Sampling.GREEDY.withTopP(0));
  }
}
