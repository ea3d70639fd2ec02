package dev.nereid.bench.nereid;

import dev.nereid.Buffer;
import dev.nereid.bench.nereid.ArrayTask.Call;
import dev.nereid.bench.protocol.Problem;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** The tasks of the rows for pipelines. peers/array_tasks.py has their twins. */
final class Pipelines {
  private Pipelines() {}

  static ArrayTask of(Problem problem) {
    int n = problem.size("N");
    return switch (problem.task()) {
      case "array-sum" -> sum(floats(n));
      case "array-scan" -> scan(new SplittableRandom(0).longs(n, -(1L << 33), 1L << 33).toArray());
      case "array-filter" -> filter(new SplittableRandom(0).ints(n).toArray());
      case "array-fused" -> mapFilterSum(floats(n));
      default -> throw new IllegalArgumentException("unknown task " + problem.task());
    };
  }

  private static float[] floats(int n) {
    var random = new SplittableRandom(0);
    float[] x = new float[n];
    for (int i = 0; i < n; i++) {
      x[i] = random.nextFloat();
    }
    return x;
  }

  private static IntStream indices(float[] x) {
    return IntStream.range(0, x.length).parallel();
  }

  /** A stream's {@code sum} compensates, which costs it time, so the peer only adds. */
  private static ArrayTask sum(float[] x) {
    return new ArrayTask(
        () -> new double[] {indices(x).mapToDouble(i -> x[i]).reduce(0, Double::sum)},
        (device, upload) -> {
          Buffer xs = upload.apply(x);
          Buffer total = upload.apply(new float[1]);
          return new Call(
              () -> device.floats(xs).sumInto(total), () -> new float[] {total.getFloat(0)});
        });
  }

  private static ArrayTask mapFilterSum(float[] x) {
    return new ArrayTask(
        () ->
            new double[] {
              indices(x).mapToDouble(i -> x[i] * 3).filter(v -> v > 1.5).reduce(0, Double::sum)
            },
        (device, upload) -> {
          Buffer xs = upload.apply(x);
          Buffer total = upload.apply(new float[1]);
          return new Call(
              () -> device.floats(xs).map(v -> v * 3).filter(v -> v > 1.5f).sumInto(total),
              () -> new float[] {total.getFloat(0)});
        });
  }

  /** The JDK scans in place, so only its first call gives the result. It is spared a copy. */
  private static ArrayTask scan(long[] x) {
    return new ArrayTask(
        () -> {
          Arrays.parallelPrefix(x, Long::sum);
          return x;
        },
        (device, upload) -> {
          Buffer xs = upload.apply(x);
          Buffer out = upload.apply(x);
          return new Call(
              () -> device.longs(xs).scan(Long::sum).into(out), () -> device.longs(out).toArray());
        });
  }

  private static ArrayTask filter(int[] x) {
    return new ArrayTask(
        () -> Arrays.stream(x).parallel().filter(v -> v < 0).toArray(),
        (device, upload) -> {
          Buffer xs = upload.apply(x);
          Buffer out = upload.apply(x);
          Buffer count = upload.apply(new long[1]);
          return new Call(
              () -> device.ints(xs).filter(v -> v < 0).into(out, count),
              () -> device.ints(out.slice(0, count.getLong(0))).toArray());
        });
  }
}
