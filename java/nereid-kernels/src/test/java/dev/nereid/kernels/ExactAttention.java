package dev.nereid.kernels;

import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Attention and its derivatives in float64. The results are flat, and start as zeros. */
final class ExactAttention {
  final double[] out;
  final double[] logSumExp;
  final double[] dq;
  final double[] dk;
  final double[] dv;

  private final double[] q;
  private final double[] k;
  private final double[] v;
  private final double[] dOut;
  private final int width;

  /**
   * @param seen for a query, its first key and the one after its last; null if it has no sequence
   */
  ExactAttention(double[][] inputs, int heads, int keyHeads, int width, IntFunction<int[]> seen) {
    q = inputs[0];
    k = inputs[1];
    v = inputs[2];
    dOut = inputs[3];
    this.width = width;
    out = new double[q.length];
    logSumExp = new double[q.length / width];
    dq = new double[q.length];
    dk = new double[k.length];
    dv = new double[k.length];
    int queries = q.length / width / heads;
    int keys = k.length / width / keyHeads;
    for (int row = 0; row < heads * queries; row++) {
      int[] range = seen.apply(row % queries);
      if (range != null) {
        attend(row, row / queries / (heads / keyHeads) * keys + range[0], range[1] - range[0]);
      }
    }
  }

  /** The loss whose derivatives these are. */
  double loss() {
    return IntStream.range(0, out.length).mapToDouble(i -> out[i] * dOut[i]).sum();
  }

  private void attend(int query, int first, int count) {
    double scale = 1 / Math.sqrt(width);
    double[] scores = new double[count];
    Arrays.setAll(scores, j -> dot(q, query, k, first + j) * scale);
    double peak = Arrays.stream(scores).max().orElseThrow();
    double total = Arrays.stream(scores).map(score -> Math.exp(score - peak)).sum();
    double[] weights = Arrays.stream(scores).map(score -> Math.exp(score - peak) / total).toArray();
    logSumExp[query] = peak + Math.log(total);
    for (int j = 0; j < count; j++) {
      add(out, query, weights[j], v, first + j);
    }
    double mean = dot(out, query, dOut, query);
    for (int j = 0; j < count; j++) {
      if (weights[j] != 0) {
        double dScore = weights[j] * (dot(dOut, query, v, first + j) - mean) * scale;
        add(dq, query, dScore, k, first + j);
        add(dk, first + j, dScore, q, query);
        add(dv, first + j, weights[j], dOut, query);
      }
    }
  }

  private double dot(double[] a, int row, double[] b, int other) {
    double sum = 0;
    for (int i = 0; i < width; i++) {
      sum += a[row * width + i] * b[other * width + i];
    }
    return sum;
  }

  private void add(double[] to, int row, double factor, double[] from, int other) {
    for (int i = 0; i < width; i++) {
      to[row * width + i] += factor * from[other * width + i];
    }
  }
}
