package dev.nereid.bench.nereid;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.kernels.AttentionOptions;
import dev.nereid.kernels.Kernels;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.PagedCache;
import dev.nereid.kernels.internal.Attentions;
import dev.nereid.kernels.internal.Launch;
import dev.nereid.kernels.internal.PagedAttention;
import dev.nereid.kernels.internal.Planning;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Attention: forwards, backwards, and over a paged cache. */
final class AttentionWorkloads {
  private AttentionWorkloads() {}

  private static double[] weights(double[] query, Operand k, int keys, IntUnaryOperator rowOf) {
    double[] scores = new double[keys];
    Arrays.setAll(scores, key -> k.dot(rowOf.applyAsInt(key), query) / Math.sqrt(query.length));
    double shift = RowWorkloads.logSumExp(scores);
    return Arrays.stream(scores).map(score -> Math.exp(score - shift)).toArray();
  }

  private static double[] mix(double[] weights, Operand rows, IntUnaryOperator rowOf) {
    double[] result = new double[rows.columns];
    for (int at = 0; at < weights.length; at++) {
      int row = rowOf.applyAsInt(at);
      for (int i = 0; i < result.length; i++) {
        result[i] += weights[at] * rows.get(row, i);
      }
    }
    return result;
  }

  private abstract static class Heads extends Workload {
    final int heads = problem.size("heads");
    final int length = problem.size("S");
    final int depth = problem.size("D");
    final AttentionOptions mask =
        problem.size("causal") != 0 ? AttentionOptions.CAUSAL : AttentionOptions.NONE;
    final Operand q = input(Type.F16, heads * length, depth);
    final Operand k = input(Type.F16, heads * length, depth);
    final Operand v = input(Type.F16, heads * length, depth);

    Heads(Device device, Problem problem) {
      super(device, problem);
    }

    final Matrix byHead(Operand operand) {
      return Matrix.batched(operand.buffer, heads, length, depth);
    }

    final Attentions attention(Planning planning, AttentionOptions options) {
      return new Attentions(planning, "attention", byHead(q), byHead(k), byHead(v), options);
    }

    final IntUnaryOperator headOf(int row) {
      return at -> row / length * length + at;
    }

    final double[] weightsOf(int row) {
      return weights(q.row(row), k, mask.isCausal() ? row % length + 1 : length, headOf(row));
    }
  }

  static final class Forward extends Heads {
    private final Operand out = output(Type.F16, heads * length, depth);

    Forward(Device device, Problem problem) {
      super(device, problem);
    }

    @Override
    List<Launch> ready(Planning planning) {
      return attention(planning, mask).forward(byHead(out));
    }

    @Override
    Check reference() {
      return Check.rows(out, 4L * length, row -> mix(weightsOf(row), v, headOf(row)));
    }
  }

  static final class Backward extends Heads {
    private final Operand dOut = input(Type.F16, heads * length, depth);
    private final Operand out = operand(Type.F16, heads * length, depth, false);
    private final AttentionOptions options =
        mask.withLogSumExp(operand(Type.F32, heads, length, false).matrix());

    /** Those by q, by k and by v. */
    private final Operand gradients = output(Type.F16, 3 * heads * length, depth);

    Backward(Device device, Problem problem) {
      super(device, problem);
    }

    @Override
    List<Launch> ready(Planning planning) {
      DeviceArray all = gradients.array(3, heads, length, depth);
      return attention(planning, options)
          .backward(
              byHead(out),
              byHead(dOut),
              Matrix.of(all.select(0, 0)),
              Matrix.of(all.select(0, 1)),
              Matrix.of(all.select(0, 2)));
    }

    /** A key's gradient needs its whole head, so only the last head is compared. */
    @Override
    Check reference() {
      Kernels.on(device).attention(byHead(q), byHead(k), byHead(v), byHead(out), options);
      IntUnaryOperator head = headOf(q.rows - 1);
      double[][] weights =
          IntStream.range(0, length)
              .parallel()
              .mapToObj(query -> weightsOf(head.applyAsInt(query)))
              .toArray(double[][]::new);
      double[][] dScores = new double[length][];
      Arrays.parallelSetAll(dScores, query -> dScores(head.applyAsInt(query), weights[query]));
      int[] sample =
          IntStream.range(0, 3 * length)
              .filter(i -> i % 7 == 0)
              .map(i -> i / length * q.rows + head.applyAsInt(i % length))
              .toArray();
      return Check.rows(
          gradients,
          sample,
          row ->
              switch (row / q.rows) {
                case 0 -> mix(dScores[row % length], k, head);
                case 1 -> mix(column(dScores, row % length), q, head);
                default -> mix(column(weights, row % length), dOut, head);
              });
    }

    private double[] dScores(int row, double[] weights) {
      double[] given = dOut.row(row);
      double[] dWeights = new double[weights.length];
      Arrays.setAll(dWeights, key -> v.dot(headOf(row).applyAsInt(key), given));
      double mean =
          IntStream.range(0, weights.length).mapToDouble(key -> weights[key] * dWeights[key]).sum();
      return IntStream.range(0, weights.length)
          .mapToDouble(key -> weights[key] * (dWeights[key] - mean) / Math.sqrt(depth))
          .toArray();
    }

    private static double[] column(double[][] rows, int at) {
      return Arrays.stream(rows).mapToDouble(row -> at < row.length ? row[at] : 0).toArray();
    }
  }

  /** One token of each sequence, whose pages are scattered at random. */
  static final class Paged extends Workload {
    private static final int PAGE = 16;

    private final int batch = problem.size("batch");
    private final int length = problem.size("S");
    private final int heads = problem.size("heads");
    private final int shared = problem.size("keyHeads");
    private final int depth = problem.size("D");
    private final int each = Math.ceilDiv(length, PAGE);
    private final int[] pages = shuffled(batch * each);
    private final Operand q = input(Type.BF16, batch * heads, depth);
    private final Operand k = input(Type.BF16, pages.length * PAGE * shared, depth);
    private final Operand v = input(Type.BF16, k.rows, depth);
    private final Operand out = output(Type.BF16, q.rows, depth);
    private final DeviceArray table = given(pages).reshape(batch, each);
    private final DeviceArray sequences = given(IntStream.range(0, batch).toArray());
    private final DeviceArray positions =
        given(IntStream.range(0, batch).map(_ -> length - 1).toArray());

    Paged(Device device, Problem problem) {
      super(device, problem);
    }

    private static int[] shuffled(int count) {
      var all = new ArrayList<>(IntStream.range(0, count).boxed().toList());
      Collections.shuffle(all, new Random(0));
      return all.stream().mapToInt(Integer::intValue).toArray();
    }

    @Override
    List<Launch> ready(Planning planning) {
      int[] shape = {pages.length, PAGE, shared, depth};
      return PagedAttention.plan(
          planning,
          q.array(batch, heads, depth),
          sequences,
          positions,
          new PagedCache(k.array(shape), v.array(shape), table),
          out.array(batch, heads, depth));
    }

    @Override
    Check reference() {
      return Check.rows(out, 4L * length, this::attend);
    }

    private double[] attend(int row) {
      int head = row % heads / (heads / shared);
      IntUnaryOperator rowOf =
          at -> (pages[row / heads * each + at / PAGE] * PAGE + at % PAGE) * shared + head;
      return mix(weights(q.row(row), k, length, rowOf), v, rowOf);
    }
  }
}
