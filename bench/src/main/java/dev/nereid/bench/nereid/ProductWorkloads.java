package dev.nereid.bench.nereid;

import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Values;
import dev.nereid.kernels.AttentionOptions;
import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Attentions;
import dev.nereid.kernels.internal.Launch;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Products;
import java.util.Arrays;
import java.util.List;

/** The workloads of the tensor cores. */
final class ProductWorkloads {
  private ProductWorkloads() {}

  private static double[] shifted(double[] sums, double scale, double shift) {
    return Arrays.stream(sums).map(sum -> sum * scale + shift).toArray();
  }

  static final class Matmul extends Workload {
    private static final Kernel PLAIN = Kernel.of(PlainKernels.class, "matmul");

    private final Type type = Type.named(problem.sizes().text("type"));
    private final String layout = problem.sizes().text("layout");
    private final boolean accumulates = problem.sizes().has("onto");
    private final int m = problem.size("M");
    private final int n = problem.size("N");
    private final int k = problem.size("K");
    private final Operand a = input(type, m, k, layout.startsWith("t"));
    private final Operand b = input(type, k, n, layout.endsWith("t"));
    private final Operand c =
        output(type == Type.I8 ? Type.I32 : type == Type.E4M3 ? Type.F16 : type, m, n);

    Matmul(Device device, Problem problem) {
      super(device, problem);
    }

    @Override
    Launch plain(Values settings) {
      int bm = settings.number("BM");
      int bn = settings.number("BN");
      return Launch.of(PLAIN, Grid.of(Math.ceilDiv(m, bm) * Math.ceilDiv(n, bn)))
          .pass(a.buffer, b.buffer, c.buffer, m, n, k)
          .pass(a.rowStride(), a.columnStride(), b.rowStride(), b.columnStride(), n, 1)
          .pass(
              bm,
              bn,
              settings.number("BK"),
              settings.number("GROUP", 8),
              type == Type.TF32 || type == Type.E4M3);
    }

    @Override
    List<Launch> ready(Planning planning) {
      var options = type == Type.TF32 ? MatmulOptions.NONE.withTf32() : MatmulOptions.NONE;
      return accumulates
          ? Products.addInt8Product(planning, a.matrix(), b.matrix(), c.matrix())
          : Products.matmul(planning, a.matrix(), b.matrix(), c.matrix(), options);
    }

    @Override
    Check reference() {
      // A product that is added onto its result starts from the poison, which is -1.
      double start = accumulates ? -1 : 0;
      return Check.product(
          c, signs -> shifted(a.times(b.times(signs)), 1, start * Arrays.stream(signs).sum()));
    }
  }

  static final class Linear extends Workload {
    private static final float SCALE = 0x1p-7f;

    private final Operand x = input(Type.BF16, problem.size("M"), problem.size("K"));
    private final Operand weights = input(Type.I8, problem.size("K"), problem.size("N"), true);
    private final Operand bias = input(Type.BF16, 1, problem.size("N"));
    private final Operand y = output(Type.BF16, problem.size("M"), problem.size("N"));

    Linear(Device device, Problem problem) {
      super(device, problem);
    }

    @Override
    List<Launch> ready(Planning planning) {
      Matrix byOutput = weights.matrix().transposed();
      var options = MatmulOptions.NONE.withScale(SCALE).withBias(bias.matrix());
      return Products.linear(planning, x.matrix(), byOutput, y.matrix(), options);
    }

    @Override
    Check reference() {
      return Check.product(
          y, signs -> shifted(x.times(weights.times(signs)), SCALE, bias.dot(0, signs)));
    }
  }

  static final class Attention extends Workload {
    private final int heads = problem.size("heads");
    private final int length = problem.size("S");
    private final int depth = problem.size("D");
    private final boolean causal = problem.size("causal") != 0;
    private final Operand q = input(Type.F16, heads * length, depth);
    private final Operand k = input(Type.F16, heads * length, depth);
    private final Operand v = input(Type.F16, heads * length, depth);
    private final Operand out = output(Type.F16, heads * length, depth);

    Attention(Device device, Problem problem) {
      super(device, problem);
    }

    @Override
    List<Launch> ready(Planning planning) {
      var options = causal ? AttentionOptions.CAUSAL : AttentionOptions.NONE;
      return new Attentions(planning, "attention", byHead(q), byHead(k), byHead(v), options)
          .forward(byHead(out));
    }

    private Matrix byHead(Operand operand) {
      return Matrix.batched(operand.buffer, heads, length, depth);
    }

    @Override
    Check reference() {
      return Check.rows(out, 4L * length, this::attend);
    }

    private double[] attend(int row) {
      int first = row / length * length;
      double[] query = q.row(row);
      double[] scores = new double[causal ? row - first + 1 : length];
      Arrays.setAll(scores, key -> k.dot(first + key, query) / Math.sqrt(depth));
      double shift = RowWorkloads.logSumExp(scores);
      double[] result = new double[depth];
      for (int key = 0; key < scores.length; key++) {
        double weight = Math.exp(scores[key] - shift);
        for (int i = 0; i < depth; i++) {
          result[i] += weight * v.get(first + key, i);
        }
      }
      return result;
    }
  }
}
