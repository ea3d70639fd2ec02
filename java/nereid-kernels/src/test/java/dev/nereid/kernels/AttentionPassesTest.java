package dev.nereid.kernels;

import static dev.nereid.junit.KernelAssertions.assertClose;
import static dev.nereid.kernels.AttentionOptions.CAUSAL;
import static dev.nereid.kernels.AttentionOptions.NONE;
import static dev.nereid.kernels.Calls.assertFails;
import static dev.nereid.kernels.Numbers.read;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Float16;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Attention with its options, forwards and backwards. */
class AttentionPassesTest {
  private final SplittableRandom random = new SplittableRandom(5);

  @Test
  void theReferenceAgreesWithFiniteDifferences() {
    double[][] inputs =
        IntStream.of(2 * 4, 6, 6, 2 * 4)
            .mapToObj(rows -> random.doubles(rows * 3L, -2, 2).toArray())
            .toArray(double[][]::new);
    IntFunction<int[]> seen = query -> new int[] {query, query + 3};
    var exact = new ExactAttention(inputs, 2, 1, 3, seen);
    double[][] slopes = {exact.dq, exact.dk, exact.dv};
    for (int input = 0; input < 3; input++) {
      for (int i = 0; i < inputs[input].length; i++) {
        inputs[input][i] += 1e-7;
        double change = new ExactAttention(inputs, 2, 1, 3, seen).loss() - exact.loss();
        inputs[input][i] -= 1e-7;
        assertEquals(slopes[input][i], change / 1e-7, 1e-5);
      }
    }
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void causalWithSharedKeys(Device device) {
    new Case(BFloat16.class, 2, 1, 150, 200, 80).check(device, CAUSAL);
  }

  @OnDevices({"cuda", "cpu"})
  void windowsOverSequences(Device device) {
    var each = new Case(float.class, 4, 2, 310, 420, 24);
    each.inSequences(new int[] {3, 4, 4, 200, 200, 305}, new int[] {0, 70, 70, 270, 290, 400});
    for (int window : new int[] {1, 37, 150}) {
      each.check(device, CAUSAL.withWindow(window));
    }
  }

  @OnDevices({"cuda", "sim:sm_80"})
  void sequencesThatSeeAllTheirKeys(Device device) {
    var each = new Case(Float16.class, 1, 1, 90, 100, 16);
    each.inSequences(new int[] {0, 70, 90}, new int[] {0, 5, 100}).check(device, NONE);
  }

  @Tag("slow")
  @OnDevices(types = {BFloat16.class, float.class})
  void everyMask(Device device, Class<?> type) {
    checkEveryMask(device, type, 40);
  }

  @OnDevices(
      value = "cuda",
      types = {Float16.class, BFloat16.class, float.class})
  void everyMaskAndWidthOnACard(Device device, Class<?> type) {
    checkEveryMask(device, type, type == Float16.class ? 64 : 128);
    for (int width : new int[] {5, 96, 256}) {
      new Case(type, 2, 2, 515, 515, width).check(device, CAUSAL);
    }
  }

  private void checkEveryMask(Device device, Class<?> type, int width) {
    for (AttentionOptions options : new AttentionOptions[] {NONE, CAUSAL.withWindow(290)}) {
      var each = new Case(type, 2, 1, 500, 530, width);
      each.check(device, options);
      each.inSequences(new int[] {0, 430, 431, 500}, new int[] {1, 440, 450, 530});
      each.check(device, options);
    }
  }

  /** Only the first column makes scores, so that they are exact however large. */
  @OnDevices({"cuda", "cpu"})
  void extremeScoresGiveTheRightGradients(Device device) {
    float[] extremes = {Float.NEGATIVE_INFINITY, -1e30f, -1e9f, 3e4f, 3e7f, 1e12f, 1e30f};
    int heads = extremes.length;
    var each = new Case(float.class, heads, heads, 20, 90, 24);
    for (int i = 0; i < heads * 20 * 24; i++) {
      each.q.set(i, i % 24 == 0 ? 1 : 0);
    }
    for (int key = 0; key < heads * 90; key++) {
      if (key % 90 < 66) {
        each.k.set(key * 24, extremes[key / 90]);
      }
    }
    each.run(device, CAUSAL);
    each.assertNear(each.exact.dk, read(each.dk));
    each.assertNear(each.exact.dv, read(each.dv));
    // With huge keys that have weight, the first column is a huge multiple of rounding errors.
    float[] dq = read(each.dq);
    for (int row = 3 * 20; row < heads * 20; row++) {
      dq[row * 24] = 0;
      each.exact.dq[row * 24] = 0;
    }
    each.assertNear(each.exact.dq, dq);
  }

  @OnDevices({"cuda", "cpu"})
  void anInfinityReachesOnlyTheGradientsThatDependOnIt(Device device) {
    var each = new Case(float.class, 1, 1, 100, 100, 24);
    each.v.set(40 * 24 + 3, Float.POSITIVE_INFINITY);
    each.k.set(70 * 24 + 4, Float.NaN);
    each.dOut.set(15 * 24 + 5, Float.NEGATIVE_INFINITY);
    each.run(device, CAUSAL.withWindow(5));
    double[][] exact = {each.exact.out, each.exact.dq, each.exact.dk, each.exact.dv};
    DeviceArray[] results = {each.out, each.dq, each.dk, each.dv};
    for (int i = 0; i < exact.length; i++) {
      float[] got = read(results[i]);
      for (int at = 0; at < got.length; at++) {
        got[at] = Float.isFinite(got[at]) ? got[at] : Float.NaN;
      }
      each.assertNear(
          Arrays.stream(exact[i]).map(x -> Double.isFinite(x) ? x : Double.NaN).toArray(), got);
    }
  }

  @Tag("slow")
  @OnDevices({"cuda", "cpu"})
  void keysThatNoQuerySeesGetZeros(Device device) {
    new Case(float.class, 1, 1, 1, 300, 8).check(device, CAUSAL.withWindow(2));
    for (int heads = 0; heads < 2; heads++) {
      var each = new Case(float.class, heads, 1, 1 - heads, 5, 8);
      each.pass(device, NONE);
      assertClose(new double[5 * 8], read(each.dk), 0, 0);
      assertClose(new double[5 * 8], read(each.dv), 0, 0);
    }
  }

  @OnDevices({"cuda", "cpu"})
  void badStartsAndOperandsFail(Device device) {
    var each = new Case(float.class, 4, 2, 310, 420, 24);
    AttentionOptions options = CAUSAL.withWindow(9);
    int[] keys = {0, 100, 200, 300, 400, 420};
    for (int[] starts :
        new int[][] {{0, 90, 5, 6, 7, 8}, {-1, 0, 0, 0, 0, 0}, {0, 99, 199, 299, 300, 311}}) {
      assertFails(device, "the starts", () -> each.inSequences(starts, keys).pass(device, options));
    }
    int[] crowded = {0, 101, 102, 103, 104, 105};
    assertFails(device, "too few", () -> each.inSequences(crowded, keys).pass(device, options));
    assertFails(
        device,
        "keyStarts is int[1 x 6], but must be a vector of 2",
        () -> each.inSequences(new int[2], keys).pass(device, options));

    DeviceArray x = device.allocateArray(float.class, 2, 4, 4);
    DeviceArray y = device.allocateArray(float.class, 3, 2, 4, 4);
    DeviceArray dq = y.select(0, 0);
    Gradients gradients = Gradients.on(device);
    assertFails(
        device, "no log-sum-exp", () -> gradients.attention(x, x, x, x, x, dq, dq, dq, NONE));
    AttentionOptions kept = NONE.withLogSumExp(x.select(2, 0));
    assertFails(
        device,
        "dv shares memory with dq",
        () -> gradients.attention(x, x, x, x, x, dq, y.select(0, 1), dq, kept));
    assertFails(
        device,
        "logSumExp shares memory with q",
        () -> Kernels.on(device).attention(x, x, x, dq, kept));
  }

  private final class Case {
    final Sample q;
    final Sample k;
    final Sample v;
    final Sample dOut;
    int[] queryStarts;
    int[] keyStarts;
    DeviceArray out;
    DeviceArray logSumExp;
    DeviceArray dq;
    DeviceArray dk;
    DeviceArray dv;
    ExactAttention exact;

    Case(Class<?> type, int heads, int keyHeads, int queries, int keys, int width) {
      q = Sample.of(random, type, heads, queries, width);
      k = Sample.of(random, type, keyHeads, keys, width);
      v = Sample.of(random, type, keyHeads, keys, width);
      dOut = Sample.of(random, type, heads, queries, width);
    }

    Case inSequences(int[] queries, int[] keys) {
      queryStarts = queries;
      keyStarts = keys;
      return this;
    }

    void pass(Device device, AttentionOptions mask) {
      var numbers = new Numbers(device);
      DeviceArray[] in = {q.on(device), k.on(device), v.on(device)};
      out = device.allocateArray(float.class, in[0].shape());
      logSumExp = device.allocateArray(float.class, in[0].size(0), in[0].size(1));
      dq = device.allocateArray(float.class, in[0].shape());
      dk = device.allocateArray(float.class, in[1].shape());
      dv = device.allocateArray(float.class, in[1].shape());
      AttentionOptions options = mask.withLogSumExp(logSumExp);
      if (queryStarts != null) {
        options = options.withSequences(numbers.ints(queryStarts), numbers.ints(keyStarts));
      } else {
        Arrays.asList(out, logSumExp, dq, dk, dv).forEach(result -> result.fill(Float.NaN));
      }
      Kernels.on(device).attention(in[0], in[1], in[2], out, options);
      device.synchronize();
      Gradients.on(device)
          .attention(in[0], in[1], in[2], out, dOut.on(device), dq, dk, dv, options);
    }

    void run(Device device, AttentionOptions options) {
      pass(device, options);
      exact =
          new ExactAttention(
              new double[][] {q.values(), k.values(), v.values(), dOut.values()},
              q.matrix().batches(),
              k.matrix().batches(),
              q.matrix().columns(),
              query -> seenBy(query, options));
      assertClose(exact.logSumExp, read(logSumExp), 1e-5, 1e-6);
    }

    private int[] seenBy(int query, AttentionOptions options) {
      int[] queries = queryStarts == null ? new int[] {0, q.matrix().rows()} : queryStarts;
      int[] keys = keyStarts == null ? new int[] {0, k.matrix().rows()} : keyStarts;
      for (int s = 0; s + 1 < queries.length; s++) {
        if (queries[s] <= query && query < queries[s + 1]) {
          int end = keys[s + 1] - (options.isCausal() ? queries[s + 1] - 1 - query : 0);
          return new int[] {Math.max(keys[s], end - options.window().orElse(end)), end};
        }
      }
      return null;
    }

    void check(Device device, AttentionOptions options) {
      run(device, options);
      assertNear(exact.out, read(out));
      assertNear(exact.dq, read(dq));
      assertNear(exact.dk, read(dk));
      assertNear(exact.dv, read(dv));
    }

    /** Weights and their gradients are rounded to the inputs' type before each product. */
    void assertNear(double[] expected, float[] actual) {
      double largest =
          Arrays.stream(expected).filter(Double::isFinite).map(Math::abs).max().orElseThrow();
      double rounding = 2 * Sample.rounding(q.matrix().element()) + 1e-5;
      assertClose(expected, actual, rounding * Math.max(largest, 1), 0);
    }
  }
}
