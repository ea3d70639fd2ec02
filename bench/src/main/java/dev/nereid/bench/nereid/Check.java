package dev.nereid.bench.nereid;

import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Compares an output, already on the host, with a reference that the host computes in float64. */
@FunctionalInterface
interface Check {
  /** Elements of the reference that are worth their time. */
  long BUDGET = 1 << 23;

  /** The norm of the difference over the norm of the result; NaN if an element was not written. */
  double error();

  /**
   * Checks every element of a product at the cost of reading it: with random signs {@code r}, the
   * norm of {@code (out - reference) r} estimates that of {@code out - reference}.
   *
   * @param reference multiplies the right result by a vector
   */
  static Check product(Operand out, UnaryOperator<double[]> reference) {
    var random = new SplittableRandom(0);
    double[] signs = random.doubles(out.columns).map(x -> x < 0.5 ? -1 : 1).toArray();
    double[] want = reference.apply(signs);
    return () -> Math.sqrt(squaredDistance(out.times(signs), want)) / out.norm();
  }

  /** Compares the first row, the last and a sample, and looks at all the others for NaN. */
  static Check rows(Operand out, long workPerRow, IntFunction<double[]> reference) {
    int count = Math.clamp(BUDGET / workPerRow, 1, out.rows);
    var random = new SplittableRandom(0);
    int[] sample =
        count == out.rows
            ? IntStream.range(0, count).toArray()
            : IntStream.concat(IntStream.of(0, out.rows - 1), random.ints(count, 0, out.rows))
                .toArray();
    return rows(out, sample, reference);
  }

  static Check rows(Operand out, int[] sample, IntFunction<double[]> reference) {
    double[][] want = IntStream.of(sample).parallel().mapToObj(reference).toArray(double[][]::new);
    double size =
        IntStream.range(0, want.length)
            .mapToDouble(i -> squaredDistance(want[i], new double[out.columns]))
            .sum();
    return () -> {
      double distance =
          IntStream.range(0, sample.length)
              .parallel()
              .mapToDouble(i -> squaredDistance(out.row(sample[i]), want[i]))
              .sum();
      return Double.isNaN(out.norm()) ? Double.NaN : Math.sqrt(distance / size);
    };
  }

  static double relativeError(float[] got, float[] want) {
    double distance = 0;
    double size = 0;
    for (int i = 0; i < want.length; i++) {
      distance += Math.pow(got[i] - want[i], 2);
      size += Math.pow(want[i], 2);
    }
    return Math.sqrt(distance / size);
  }

  private static double squaredDistance(double[] a, double[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return sum;
  }
}
