package dev.nereid.bench.nereid;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Groups;
import dev.nereid.Groups.Statistic;
import dev.nereid.bench.nereid.ArrayTask.Call;
import dev.nereid.bench.protocol.Problem;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The tasks that sort, group, search and multiply sparse matrices, as in sort_tasks.py. */
final class SortTasks {
  private SortTasks() {}

  static ArrayTask of(Problem problem) {
    int n = problem.size("N");
    var random = new SplittableRandom(1);
    return switch (problem.task()) {
      case "sort-longs" ->
          keys(random.longs(n).toArray(), keys -> Arrays.parallelSort((long[]) keys));
      case "sort-ints" -> keys(random.ints(n).toArray(), keys -> Arrays.parallelSort((int[]) keys));
      case "sort-pairs" -> pairs(random.ints(n).toArray(), random.ints(n).toArray());
      case "sort-group-by" -> groupBy(random, n, problem.size("groups"));
      case "sort-nearest" ->
          nearest(random, n, problem.size("queries"), problem.size("D"), problem.size("k"));
      case "sort-sparse" -> sparse(random, n);
      default -> throw new IllegalArgumentException("unknown task " + problem.task());
    };
  }

  private static Object fetched(Buffer buffer) {
    Object array = Array.newInstance(buffer.element(), (int) buffer.length());
    buffer.copyTo(array);
    return array;
  }

  private static void copy(Device device, Buffer from, Buffer to) {
    device.copy(DeviceArray.of(from, (int) from.length()), DeviceArray.of(to, (int) to.length()));
  }

  private static ArrayTask keys(Object keys, Consumer<Object> sort) {
    return new ArrayTask(
        () -> {
          Object sorted = keys instanceof int[] ints ? ints.clone() : ((long[]) keys).clone();
          sort.accept(sorted);
          return sorted;
        },
        (device, upload) -> {
          Buffer x = upload.apply(keys);
          Buffer y = upload.apply(keys);
          return new Call(
              () -> {
                copy(device, x, y);
                device.algorithms().sort(y);
              },
              () -> fetched(y));
        });
  }

  /** The JDK sorts no pairs, so it gets each key with its index in one long. */
  private static ArrayTask pairs(int[] keys, int[] values) {
    return new ArrayTask(
        () -> {
          long[] packed = new long[keys.length];
          Arrays.parallelSetAll(packed, i -> (long) keys[i] << 32 | i);
          Arrays.parallelSort(packed);
          int[][] sorted = new int[2][keys.length];
          Arrays.parallelSetAll(sorted[0], i -> (int) (packed[i] >> 32));
          Arrays.parallelSetAll(sorted[1], i -> values[(int) packed[i]]);
          return sorted;
        },
        (device, upload) -> {
          Buffer[] x = {upload.apply(keys), upload.apply(values)};
          Buffer[] y = {upload.apply(keys), upload.apply(values)};
          return new Call(
              () -> {
                copy(device, x[0], y[0]);
                copy(device, x[1], y[1]);
                device.algorithms().sort(y[0], y[1]);
              },
              () -> new Object[] {fetched(y[0]), fetched(y[1])});
        });
  }

  private static ArrayTask groupBy(SplittableRandom random, int n, int groups) {
    long[] ids = random.longs(groups, 0, 1L << 62).toArray();
    long[] keys = random.ints(n, 0, groups).mapToLong(group -> ids[group]).toArray();
    long[] values = random.longs(n, -(1L << 40), 1L << 40).toArray();
    return new ArrayTask(
        () -> {
          Map<Long, Long> sums =
              new TreeMap<>(
                  IntStream.range(0, n)
                      .parallel()
                      .boxed()
                      .collect(
                          Collectors.groupingBy(
                              i -> keys[i], Collectors.summingLong(i -> values[i]))));
          return new Object[] {
            sums.keySet().stream().mapToLong(key -> key).toArray(),
            sums.values().stream().mapToLong(sum -> sum).toArray()
          };
        },
        (device, upload) -> {
          Buffer key = upload.apply(keys);
          Buffer value = upload.apply(values);
          return new Call(
              () -> device.algorithms().groupBy(key, value, Statistic.SUM).close(),
              () -> {
                try (Groups found = device.algorithms().groupBy(key, value, Statistic.SUM)) {
                  return new Object[] {fetched(found.keys()), fetched(found.get(Statistic.SUM))};
                }
              });
        });
  }

  private static float[] floats(SplittableRandom random, int n) {
    float[] floats = new float[n];
    for (int i = 0; i < n; i++) {
      floats[i] = random.nextFloat();
    }
    return floats;
  }

  /** Rounding may swap neighbours that are almost equally near, so the distances are checked. */
  private static ArrayTask nearest(SplittableRandom random, int n, int count, int d, int k) {
    float[] vectors = floats(random, n * d);
    float[] queries = floats(random, count * d);
    return new ArrayTask(
        () ->
            IntStream.range(0, count)
                .parallel()
                .mapToObj(
                    q -> leastDistances(vectors, Arrays.copyOfRange(queries, q * d, q * d + d), k))
                .flatMapToDouble(Arrays::stream)
                .toArray(),
        (device, upload) -> {
          Buffer x = upload.apply(vectors);
          Buffer q = upload.apply(queries);
          Buffer indices = upload.apply(new int[count * k]);
          Buffer distances = upload.apply(new float[count * k]);
          return new Call(
              () -> device.algorithms().nearest(x, q, d, k, indices, distances),
              () -> fetched(distances));
        });
  }

  private static double[] leastDistances(float[] vectors, float[] query, int k) {
    double[] least = new double[k];
    Arrays.fill(least, Double.POSITIVE_INFINITY);
    for (int first = 0; first < vectors.length; first += query.length) {
      float distance = 0;
      for (int j = 0; j < query.length; j++) {
        float difference = vectors[first + j] - query[j];
        distance += difference * difference;
      }
      if (distance < least[k - 1]) {
        least[k - 1] = distance;
        Arrays.sort(least);
      }
    }
    return least;
  }

  /** One row in 1,024 is 1,024 times as long as the others. */
  private static ArrayTask sparse(SplittableRandom random, int rows) {
    int[] starts = new int[rows + 1];
    for (int row = 0; row < rows; row++) {
      starts[row + 1] = starts[row] + (row % 1024 == 0 ? 16384 : 16);
    }
    int[] columns = random.ints(starts[rows], 0, rows).toArray();
    double[] values = random.doubles(starts[rows]).toArray();
    double[] x = random.doubles(rows).toArray();
    double[] y = new double[rows];
    return new ArrayTask(
        () -> {
          Arrays.parallelSetAll(
              y,
              row -> {
                double sum = 0;
                for (int j = starts[row]; j < starts[row + 1]; j++) {
                  sum += values[j] * x[columns[j]];
                }
                return sum;
              });
          return y;
        },
        (device, upload) -> {
          Buffer[] in = {
            upload.apply(starts), upload.apply(columns), upload.apply(values), upload.apply(x)
          };
          Buffer out = upload.apply(new double[rows]);
          return new Call(
              () -> device.algorithms().multiplySparse(in[0], in[1], in[2], in[3], out),
              () -> fetched(out));
        });
  }
}
