package dev.nereid.bench.nereid;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Values;
import dev.nereid.kernels.Convolution;
import dev.nereid.kernels.Int4Weights;
import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Convolutions;
import dev.nereid.kernels.internal.Int4Products;
import dev.nereid.kernels.internal.Launch;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Products;
import java.util.Arrays;
import java.util.List;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/** The workloads that are one product. */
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

  /** Multiplies the transpose of some rows of a matrix by a vector. */
  private static double[] weightedRows(Operand matrix, int first, double[] weights) {
    return sumOver(
        weights.length,
        matrix.columns,
        (sums, row) -> {
          for (int column = 0; column < sums.length; column++) {
            sums[column] += weights[row] * matrix.get(first + row, column);
          }
        });
  }

  private static double[] sumOver(int rows, int length, ObjIntConsumer<double[]> addRow) {
    return IntStream.range(0, rows)
        .parallel()
        .collect(() -> new double[length], addRow, (a, b) -> Arrays.setAll(a, i -> a[i] + b[i]));
  }

  static final class Int4 extends Workload {
    private static final int GROUP = 128;

    private final int m = problem.size("M");
    private final int n = problem.size("N");
    private final int k = problem.size("K");
    private final Operand x = input(Type.BF16, m, k);
    private final Operand bits = bits(n, 4 * Math.ceilDiv(k, 32));
    private final Operand scales = input(Type.BF16, Math.ceilDiv(k, GROUP), n);
    private final Operand y = output(Type.BF16, m, n);

    Int4(Device device, Problem problem) {
      super(device, problem);
    }

    @Override
    List<Launch> ready(Planning planning) {
      DeviceArray byGroup = scales.array(scales.rows, n);
      var weights = new Int4Weights(bits.array(n, bits.columns), byGroup.transposed(), GROUP);
      return Int4Products.linear(planning, x.matrix(), weights, y.matrix(), MatmulOptions.NONE);
    }

    @Override
    Check reference() {
      return Check.product(
          y, signs -> x.times(sumOver(n, k, (sums, row) -> addRow(sums, row, signs[row]))));
    }

    private void addRow(double[] sums, int row, double sign) {
      for (int at = 0; at < k; at++) {
        int word = (int) bits.get(row, at / 32 * 4 + at / 2 % 4);
        int integer = (word >> (at / 8 % 4 * 4 + at % 2 * 16) & 15) - 8;
        sums[at] += sign * integer * scales.get(at / GROUP, row);
      }
    }
  }

  static final class Experts extends Workload {
    private final int experts = problem.size("experts");
    private final int m = problem.size("M");
    private final int n = problem.size("N");
    private final int k = problem.size("K");
    private final Operand x = input(Type.BF16, m, k);
    private final Operand weights = input(Type.BF16, experts * n, k);
    private final Operand y = output(Type.BF16, m, n);
    private final DeviceArray starts =
        given(IntStream.rangeClosed(0, experts).map(this::start).toArray());

    Experts(Device device, Problem problem) {
      super(device, problem);
    }

    /** The shares differ by some percent, as a router's do. The peer has the same ones. */
    private int start(int expert) {
      long place = 1024L * expert + (expert % experts == 0 ? 0 : expert * 37 % 61 - 30);
      return (int) (place * m / (1024L * experts));
    }

    @Override
    List<Launch> ready(Planning planning) {
      Matrix each = Matrix.batched(weights.buffer, experts, n, k);
      return Products.groupedLinear(
          planning, x.matrix(), each, Matrix.of(starts), y.matrix(), MatmulOptions.NONE);
    }

    @Override
    Check reference() {
      return Check.product(
          y,
          signs -> {
            double[] sums = new double[m];
            for (int expert = 0; expert < experts; expert++) {
              double[] column = weightedRows(weights, expert * n, signs);
              for (int row = start(expert); row < start(expert + 1); row++) {
                sums[row] = x.dot(row, column);
              }
            }
            return sums;
          });
    }
  }

  static final class Convolution3x3 extends Workload {
    private final int images = problem.size("images");
    private final int side = problem.size("S");
    private final int channels = problem.size("C");
    private final int n = problem.size("N");
    private final Operand x = input(Type.BF16, images * side * side, channels);
    private final Operand filters = input(Type.BF16, n, 9 * channels);
    private final Operand y = output(Type.BF16, x.rows, n);

    Convolution3x3(Device device, Problem problem) {
      super(device, problem);
    }

    @Override
    List<Launch> ready(Planning planning) {
      return Convolutions.convolve(
          planning,
          x.array(images, side, side, channels),
          filters.array(n, 3, 3, channels),
          y.array(images, side, side, n),
          Convolution.of(1, 1),
          MatmulOptions.NONE);
    }

    @Override
    Check reference() {
      return Check.product(
          y,
          signs -> {
            double[] filter = weightedRows(filters, 0, signs);
            return IntStream.range(0, x.rows).parallel().mapToDouble(i -> at(i, filter)).toArray();
          });
    }

    private double at(int pixel, double[] filter) {
      double sum = 0;
      for (int tap = 0; tap < 9; tap++) {
        int row = pixel / side % side + tap / 3 - 1;
        int column = pixel % side + tap % 3 - 1;
        if (Math.min(row, column) >= 0 && Math.max(row, column) < side) {
          int neighbour = pixel + (tap / 3 - 1) * side + tap % 3 - 1;
          for (int i = 0; i < channels; i++) {
            sum += x.get(neighbour, i) * filter[tap * channels + i];
          }
        }
      }
      return sum;
    }
  }
}
