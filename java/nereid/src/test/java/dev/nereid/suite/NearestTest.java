package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.Random;

/** {@code Algorithms.nearest}, against a sort. Whole coordinates make the distances exact. */
class NearestTest {
  private static float[] points(Random random, int n, int spread, float centre) {
    float[] points = new float[n];
    for (int i = 0; i < n; i++) {
      points[i] = centre + random.nextInt(spread);
    }
    return points;
  }

  private static void check(
      Device device, float[] vectors, float[] queries, int dimensions, int k) {
    int n = vectors.length / dimensions;
    int count = queries.length / dimensions;
    int[] indices = new int[count * k];
    float[] distances = new float[count * k];
    device.algorithms().nearest(vectors, queries, dimensions, k, indices, distances);
    for (int q = 0; q < count; q++) {
      float[] all = new float[n];
      for (int i = 0; i < vectors.length; i++) {
        float difference = vectors[i] - queries[q * dimensions + i % dimensions];
        all[i / dimensions] += difference * difference;
      }
      int[] order = Arrays.copyOf(Keys.order(n, Keys.byElement(all)), k);
      String what = "query %d, %d of %d in %d".formatted(q, k, n, dimensions);
      assertArrayEquals(order, Arrays.copyOfRange(indices, q * k, q * k + k), what);
      Keys.assertSame(
          Keys.picked(all, order), Arrays.copyOfRange(distances, q * k, q * k + k), what);
    }
  }

  @OnDevices
  void anyNumberOfNeighbours(Device device) {
    var random = new Random(1);
    for (int[] size : new int[][] {{0, 0}, {1, 1}, {129, 129}, {1001, 3}}) {
      check(device, points(random, size[0] * 3, 9, 0), points(random, 2 * 3, 9, 0), 3, size[1]);
    }
  }

  @OnDevices
  void deepVectors(Device device) {
    var random = new Random(2);
    check(device, points(random, 513 * 70, 400, 1e6f), points(random, 3 * 70, 400, 1e6f), 70, 2);
  }

  @OnDevices
  void whatIsNotFiniteComesLast(Device device) {
    float[] vectors = points(new Random(3), 259 * 3, 99, 0);
    vectors[0] = Float.NaN;
    vectors[400] = Float.NEGATIVE_INFINITY;
    vectors[776] = 3e38f;
    float[] queries = {1, 2, 3, vectors[774], vectors[775], 3e38f, Float.NaN, 0, 0};
    check(device, vectors, queries, 3, 2);
    check(device, vectors, new float[3], 3, 259);
  }

  @OnDevices({"cuda", "cpu"})
  void manyVectorsAndQueries(Device device) {
    var random = new Random(4);
    for (int dimensions : new int[] {2, 9, 32, 64}) {
      check(
          device,
          points(random, 5001 * dimensions, 500, 0),
          points(random, 65 * dimensions, 500, 0),
          dimensions,
          10);
    }
    check(device, points(random, 300_001 * 3, 999, 0), points(random, 2 * 3, 999, 0), 3, 300);
  }

  /** The product cannot tell these vectors apart, as they are far from the first query. */
  @OnDevices({"cuda", "cpu"})
  void closeNeighboursFarAway(Device device) {
    var random = new Random(5);
    float[] vectors = points(random, 5001 * 32, 9, 123_456);
    float[] queries = points(random, 5 * 32, 9, 123_456);
    Arrays.fill(queries, 0, 32, 0);
    int[] indices = new int[5 * 3];
    device.algorithms().nearest(vectors, queries, 32, 3, indices, new float[indices.length]);
    float[] others = Arrays.copyOfRange(queries, 32, queries.length);
    check(device, vectors, others, 32, 3);
    int[] expected = new int[4 * 3];
    device.algorithms().nearest(vectors, others, 32, 3, expected, new float[expected.length]);
    assertArrayEquals(expected, Arrays.copyOfRange(indices, 3, indices.length));
  }

  @OnDevices("cpu")
  void refusesWrongArguments(Device device) {
    var algorithms = device.algorithms();
    float[] six = new float[6];
    assertFault(
        () -> algorithms.nearest(six, six, 4, 1, new int[1], new float[1]), "no multiple of 4");
    assertFault(
        () -> algorithms.nearest(six, six, 0, 1, new int[1], new float[1]), "must be positive");
    assertFault(
        () -> algorithms.nearest(six, six, 3, 3, new int[6], new float[6]), "to the 2 vectors");
    assertFault(() -> algorithms.nearest(six, six, 3, 2, new int[4], new float[3]), "have 4 and 3");
  }
}
