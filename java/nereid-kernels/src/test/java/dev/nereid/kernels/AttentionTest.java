package dev.nereid.kernels;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

class AttentionTest {
  private final SplittableRandom random = new SplittableRandom(3);

  @OnDevices
  void attendsCausallyWithACacheAndSharedKeys(Device device) {
    check(device, Float16.class, 2, 1, 150, 270, 40, true);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void attendsToRaggedKeys(Device device) {
    check(device, BFloat16.class, 2, 2, 33, 131, 64, false);
  }

  @OnDevices({"cuda", "cpu"})
  void decodesOneQueryInFloat32(Device device) {
    check(device, float.class, 3, 3, 1, 70, 64, true);
  }

  @OnDevices(
      value = "cuda",
      types = {Float16.class, BFloat16.class, float.class})
  void attendsAtEachWidth(Device device, Class<?> type) {
    check(device, type, 2, 2, 512, 512, 128, false);
    check(device, type, 4, 2, 515, 515, 128, true);
    check(device, type, 1, 1, 200, 300, 256, true);
    check(device, type, 2, 1, 7, 1000, 5, false);
  }

  /** Only the first column makes scores, so that they are exact however large. */
  @OnDevices(
      value = {"cuda", "cpu", "sim:sm_90a"},
      types = {BFloat16.class, float.class})
  void extremeScoresGiveTheRightWeights(Device device, Class<?> type) {
    float[] extremes = {Float.NEGATIVE_INFINITY, -3e38f, -1e30f, -1e9f, 3e7f, 1e9f, 1e12f, 3e38f};
    int keys = 200;
    for (int width : new int[] {2, 24}) {
      Sample q = Sample.of(random, type, 2 * extremes.length, 1, width);
      Sample k = Sample.of(random, type, 2 * extremes.length, keys, width);
      for (int head = 0; head < 2 * extremes.length; head++) {
        for (int i = 0; i < width; i++) {
          q.set(head * width + i, i == 0 ? 1 : 0);
        }
        // The extreme keys come first, or last.
        for (int key = 0; key < 150; key++) {
          k.set((head * keys + key + head % 2 * 50) * width, extremes[head / 2]);
        }
      }
      check(device, q, k, Sample.of(random, type, 2 * extremes.length, keys, width), false);
    }
  }

  @OnDevices({"cuda", "cpu", "interpreter"})
  void hugeProductsOverflowNoFloat16Weight(Device device) {
    Sample q = Sample.of(random, Float16.class, 1, 40, 24);
    Sample k = Sample.of(random, Float16.class, 1, 150, 24);
    for (int i = 0; i < 150 * 24; i++) {
      k.set(i, i % 24 == 0 ? random.nextInt(30_000, 60_000) : 0);
    }
    for (int query = 0; query < 40; query++) {
      q.set(query * 24, (query - 20) * 3000);
    }
    check(device, q, k, Sample.of(random, Float16.class, 1, 150, 24), false);
  }

  @OnDevices(types = {Float16.class, float.class})
  void aValueReachesOnlyTheQueriesThatSeeIt(Device device, Class<?> type) {
    int queries = 70;
    int keys = 90;
    int width = 24;
    Sample q = Sample.of(random, type, 2, queries, width);
    Sample k = Sample.of(random, type, 1, keys, width);
    Sample v = Sample.of(random, type, 1, keys, width);
    v.set(50 * width + 3, Float.POSITIVE_INFINITY);
    v.set(60 * width + 4, Float.NEGATIVE_INFINITY);
    v.set(89 * width + 5, Float.NaN);
    Sample out = check(device, q, k, v, true);
    assertEquals(Double.POSITIVE_INFINITY, out.get(1, 30, 3));
  }

  private void check(
      Device device,
      Class<?> type,
      int heads,
      int keyHeads,
      int queries,
      int keys,
      int width,
      boolean causal) {
    Sample q = Sample.of(random, type, heads, queries, width);
    Sample k = Sample.of(random, type, keyHeads, keys, width);
    Sample v = Sample.of(random, type, keyHeads, keys, width);
    check(device, q, k, v, causal);
  }

  private Sample check(Device device, Sample q, Sample k, Sample v, boolean causal) {
    Class<?> type = q.matrix().element();
    int heads = q.matrix().batches();
    int keyHeads = k.matrix().batches();
    int queries = q.matrix().rows();
    int keys = k.matrix().rows();
    Sample out = Sample.of(random, type, heads, queries, q.matrix().columns());
    if (causal) {
      Kernels.on(device).causalAttention(q.matrix(), k.matrix(), v.matrix(), out.matrix());
    } else {
      Kernels.on(device).attention(q.matrix(), k.matrix(), v.matrix(), out.matrix());
    }
    double[] expected =
        IntStream.range(0, heads * queries)
            .parallel()
            .mapToObj(
                i -> {
                  int seen = causal ? keys - queries + i % queries + 1 : keys;
                  int head = i / queries;
                  return attend(q.row(head, i % queries), k, v, head / (heads / keyHeads), seen);
                })
            .flatMapToDouble(Arrays::stream)
            .toArray();
    // The weights are rounded to the type before they meet the values, which are below 5.
    out.assertHolds(expected, 5 * Sample.rounding(type) + 1e-5, 0);
    return out;
  }

  private static double[] attend(double[] query, Sample k, Sample v, int head, int seen) {
    double[] scores = new double[seen];
    for (int key = 0; key < seen; key++) {
      for (int i = 0; i < query.length; i++) {
        scores[key] += query[i] * k.get(head, key, i) / Math.sqrt(query.length);
      }
    }
    double peak = Arrays.stream(scores).max().orElseThrow();
    double total = Arrays.stream(scores).map(score -> Math.exp(score - peak)).sum();
    double[] result = new double[query.length];
    for (int key = 0; key < seen; key++) {
      double weight = Math.exp(scores[key] - peak) / total;
      for (int i = 0; i < query.length; i++) {
        result[i] += weight * v.get(head, key, i);
      }
    }
    return result;
  }
}
