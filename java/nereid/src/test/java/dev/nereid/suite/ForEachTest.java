package dev.nereid.suite;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Atomics;
import dev.nereid.Body;
import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Graph;
import dev.nereid.RandomStream;
import dev.nereid.SpecialFunctions;
import dev.nereid.junit.OnDevices;
import java.io.Serializable;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Bodies of {@code forEach}. The same Java on the JVM says what is right. */
class ForEachTest {
  private static final int N = 200;
  private static final int[] TABLE = {3, 1, 4, 1, 5};
  private static final double[] EDGES = {
    0, -0.0, 1, -1, 0.5, -2.5, 3.5, 1e10, -1e19, 4.9e-324, 1e-40, 1e300, 1 / 0.0, -1 / 0.0, 0 / 0.0
  };

  interface Bits extends Serializable {
    long at(int i);
  }

  interface Real extends Serializable {
    double at(int i);
  }

  static void assertSame(Device device, Bits function) {
    long[] actual = new long[N];
    device.forEach(N, i -> actual[i] = function.at(i));
    assertArrayEquals(IntStream.range(0, N).mapToLong(function::at).toArray(), actual);
  }

  private static void assertNear(Device device, double tolerance, Real function) {
    double[] actual = new double[N];
    device.forEach(N, i -> actual[i] = function.at(i));
    for (int i = 0; i < N; i++) {
      double want = function.at(i);
      double slack = Double.isFinite(want) ? tolerance * Math.abs(want) : 0;
      assertTrue(
          Double.compare(want, actual[i]) == 0 || Math.abs(want - actual[i]) <= slack,
          "element " + i + " is " + actual[i] + ", not " + want);
    }
  }

  /** A GPU's thread runs four of these together, except at the edges of the range. */
  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void lightBodiesOverHugeRanges(Device device) {
    int rows = 2051;
    int columns = 1027;
    int n = rows * columns;
    int[] x = new Random(7).ints(n).toArray();
    int[] y = new int[n];
    int[] expected = new int[n];
    Arrays.setAll(
        expected, i -> 3 * (x[i] + (i >= columns ? x[i - columns] : 1) + i % columns) + i);
    device.forEach(
        rows,
        columns,
        (r, c) -> {
          int i = r * columns + c;
          y[i] = x[i];
          y[i] += (r > 0 ? x[i - columns] : 1) + c;
        });
    device.forEach(n, i -> y[i] = 3 * y[i] + i);
    assertArrayEquals(expected, y);
    Faults.assertFault(() -> device.forEach(n, i -> y[i] = x[i + 1]), "element " + (n - 1));
  }

  @OnDevices
  void coversEachIndexOnce(Device device) {
    for (int n : new int[] {0, 1, 129}) {
      int[] seen = new int[130];
      device.forEach(n, i -> seen[i]++);
      device.forEachLong(n, i -> seen[(int) i] += 2);
      assertArrayEquals(IntStream.range(0, 130).map(i -> i < n ? 3 : 0).toArray(), seen);
    }
    for (int columns : new int[] {3, 40, 131}) {
      int[] flat = new int[5 * columns];
      device.forEach(5, columns, (r, c) -> flat[r * columns + c] += r * columns + c);
      assertArrayEquals(IntStream.range(0, flat.length).toArray(), flat);
    }
    int[] cube = new int[2 * 35 * 3];
    device.forEach(2, 35, 3, (p, r, c) -> cube[(p * 35 + r) * 3 + c] += (p * 35 + r) * 3 + c);
    assertArrayEquals(IntStream.range(0, cube.length).toArray(), cube);
  }

  @OnDevices({"cuda", "cpu"})
  void coversRangesThatNoGridDoes(Device device) {
    int[] planes = new int[70_000];
    device.forEach(planes.length, 1, 1, (p, r, c) -> planes[p + r + c] += p);
    assertArrayEquals(IntStream.range(0, planes.length).toArray(), planes);
    long[] total = new long[1];
    device.forEachLong(
        (1L << 31) + 2,
        i -> {
          if (i >= (1L << 31) - 1) {
            Atomics.add(total, 0, i);
          }
        });
    assertEquals(3L << 31, total[0]);
  }

  @OnDevices
  void keepsEveryPrimitiveType(Device device) {
    byte[] bytes = {-128, 127};
    short[] shorts = {-32768, 32767};
    char[] chars = {0xffff, 'a'};
    boolean[] flags = {true, false};
    float[] floats = {0.1f, 3};
    char letter = 0x8001;
    boolean flip = true;
    byte step = -3;
    long[] sums = new long[2];
    device.forEach(
        2,
        i -> {
          sums[i] = bytes[i] + shorts[i] + chars[i] + letter;
          bytes[i] += step;
          shorts[i]++;
          chars[i]++;
          flags[i] ^= flip;
          floats[i] = floats[i] * 0.1f + 0.7f;
        });
    assertArrayEquals(new long[] {-128 - 32768 + 0xffff + letter, 127 + 32767 + 97 + letter}, sums);
    assertArrayEquals(new byte[] {125, 124}, bytes);
    assertArrayEquals(new short[] {-32767, -32768}, shorts);
    assertArrayEquals(new char[] {0, 'b'}, chars);
    assertArrayEquals(new boolean[] {false, true}, flags);
    assertArrayEquals(new float[] {0.1f * 0.1f + 0.7f, 3 * 0.1f + 0.7f}, floats);
  }

  sealed interface Shape {
    double area();
  }

  record Square(double side) implements Shape {
    @Override
    public double area() {
      return side * side;
    }
  }

  record Point(double x, double y) implements Shape {
    Point plus(Point other) {
      return new Point(x + other.x, y + other.y);
    }

    @Override
    public double area() {
      return 0;
    }
  }

  static final class Tally {
    int total;

    void add(int amount) {
      if (amount % 3 != 0) {
        total += amount;
      }
    }
  }

  enum Kind {
    LOW(2),
    HIGH(7);

    final int weight;

    Kind(int weight) {
      this.weight = weight;
    }
  }

  @OnDevices
  void takesObjectsApart(Device device) {
    var origin = new Point(0.1, 0.2);
    Kind captured = Kind.HIGH;
    assertNear(
        device,
        0,
        i -> {
          Point sum = origin;
          var even = new Tally();
          var odd = new Tally();
          for (int k = 0; k < i % 7; k++) {
            sum = sum.plus(new Point(k, 0.3 * i));
            (k % 2 == 0 ? even : odd).add(k + i);
          }
          Shape shape = i % 3 == 0 ? new Square(sum.y) : sum;
          Kind kind = i % 5 < 2 ? Kind.LOW : captured;
          IntUnaryOperator scale = x -> x * kind.weight;
          double part =
              switch (shape) {
                case Square square when square.side > 50 -> 1;
                case Square _ -> 2;
                case Point(double x, double y) -> x - y;
              };
          int bonus =
              switch (kind) {
                case LOW -> even.total;
                case HIGH -> -odd.total;
              };
          return shape.area() + part + scale.applyAsInt(bonus) + (kind == captured ? 1 : 0);
        });
  }

  @OnDevices
  void makesLocalArrays(Device device) {
    for (int length : new int[] {5, 24}) {
      assertSame(
          device,
          i -> {
            long hash = 0;
            for (int round = 0; round < 2; round++) {
              byte[] a = new byte[length];
              byte[] b = new byte[length];
              Arrays.fill(b, (byte) round);
              for (int k = 0; k < i % 9; k++) {
                a[(i + k * k) % length] += (byte) (100 + b[k % length]);
                byte[] swap = a;
                a = b;
                b = swap;
              }
              int[][] grid = {{1, 2}, {3, i}};
              for (byte x : a.clone()) {
                hash = hash * 31 + x + grid[x & 1][i & 1]++;
              }
            }
            return hash;
          });
    }
  }

  @OnDevices
  void readsShortArraysOfObjectsAndCopiesRanges(Device device) {
    Point[] corners = {new Point(1, 2), new Point(3, -0.0), null};
    assertSame(
        device,
        i -> {
          int[] a = Arrays.copyOf(new int[] {i, 2, 3}, 20);
          System.arraycopy(a, 0, a, i % 3, 3);
          boolean isCorner = new Point(3, i % 2 == 0 ? 0.0 : -0.0).equals(corners[i % 3]);
          long half =
              Float.floatToFloat16(i * 0.37f) + (long) Float.float16ToFloat((short) (i * 150));
          return a[i % 5] * Kind.values()[i % 2].weight + (isCorner ? 1000 : 0) + half;
        });
  }

  private final int[] field = new int[5];

  private void scale(int i) {
    field[i] += TABLE[i];
  }

  @OnDevices
  void readsFieldsAndTablesAtEachLaunch(Device device) {
    for (int first : new int[] {10, 3}) {
      TABLE[0] = first;
      device.forEach(5, this::scale);
    }
    assertArrayEquals(new int[] {13, 2, 8, 2, 10}, field);
  }

  @OnCompilers
  void initialisesAClassBeforeItsFirstCall(Device device) {
    int[] y = new int[1];
    device.forEach(1, i -> y[i] = Plugin.one() + REGISTRY[0]);
    assertEquals(43, y[0]);
  }

  private static final int[] REGISTRY = new int[1];

  private static final class Plugin {
    static {
      REGISTRY[0] = 42;
    }

    static int one() {
      return 1;
    }
  }

  @OnDevices
  void sizesALocalArrayByWhatAllElementsShare(Device device) {
    for (int width : new int[] {3, 20}) {
      int[][] table = new int[2][width];
      assertSame(
          device,
          i -> {
            int[] row = new int[table[0].length];
            row[i % row.length] = i;
            return row[2] + new int[width > 4 ? Math.ceilDiv(width, 8) : 1].length;
          });
    }
  }

  sealed interface Term {
    int at(int x);
  }

  record Sum(Term left, Term right) implements Term {
    @Override
    public int at(int x) {
      return left.at(x) + right.at(x);
    }
  }

  record Times(int factor) implements Term {
    @Override
    public int at(int x) {
      return factor * x;
    }
  }

  private static int total(int n, IntUnaryOperator term) {
    int sum = 0;
    for (int k = 0; k < n; k++) {
      sum += term.applyAsInt(k);
    }
    return sum;
  }

  @OnDevices
  void aMethodMayRunWithinItselfForOtherObjects(Device device) {
    Term tree = new Sum(new Sum(new Times(2), new Times(3)), new Times(7));
    assertSame(device, i -> total(i % 5, a -> total(a, b -> tree.at(a * b + i))));
  }

  @OnDevices
  void takesArraysOfArrays(Device device) {
    double[][] a = {{2, 1, 4}, {4, 5, 6}, {6, 0, 3}};
    double[] pivot = a[0];
    device.forEach(2, 2, (r, c) -> a[r + 1][c + 1] -= a[r + 1][0] / pivot[0] * pivot[c + 1]);
    assertArrayEquals(new double[][] {{2, 1, 4}, {4, 3, -2}, {6, -3, -9}}, a);

    int[][][] ragged = {{{1, 2}, {}}, null, {{3}, null, {4, 5, 6}}};
    int[] sums = new int[3];
    device.forEach(
        3,
        i -> {
          for (int k = 0; ragged[i] != null && k < ragged[i].length; k++) {
            if (ragged[i][k] != null) {
              for (int x : ragged[i][k]) {
                sums[i] += x;
              }
            }
          }
        });
    assertArrayEquals(new int[] {3, 0, 18}, sums);
  }

  @OnDevices
  void givesTheExactMethodsOfTheJdk(Device device) {
    assertSame(
        device,
        i -> {
          double x = EDGES[i % EDGES.length];
          double y = EDGES[i / EDGES.length];
          long hash = Math.round(x) + Math.round((float) y) + Double.compare(x, y) + (int) x;
          hash = hash * 31 + Double.doubleToLongBits(Math.min(x, y) + Math.rint(x) % y);
          hash = hash * 31 + Float.floatToIntBits(Math.max((float) x, (float) y) / (float) y);
          hash = hash * 31 + Double.doubleToLongBits(Math.copySign(Math.ulp(y), i - 99.0));
          hash = hash * 31 + Double.doubleToLongBits(Math.nextUp(Math.sqrt(Math.floor(x))));
          hash = hash * 31 + Float.floatToIntBits(Math.fma((float) x, 0.1f, Math.signum(i - 9f)));
          hash += Long.bitCount(hash) + Long.numberOfLeadingZeros(hash >>> i) + (long) y;
          hash += Integer.reverse(i) + Integer.numberOfTrailingZeros(i) + Long.rotateLeft(hash, i);
          hash += Math.floorMod(hash, i + 1) + Math.multiplyHigh(hash, -hash);
          hash += Long.divideUnsigned(hash, i + 1) + Math.clamp(hash, -i, 5);
          return hash + Math.multiplyExact(i, -77) + Integer.MIN_VALUE / (i % 2 * 2 - 1);
        });
  }

  @OnDevices
  void keepsFunctionsWithinTheirBounds(Device device) {
    assertNear(device, 1e-15, i -> Math.pow(EDGES[i % EDGES.length], EDGES[i / EDGES.length]));
    assertNear(device, 4e-15, i -> Math.exp(i / 9.0) * Math.cos(i) * Math.hypot(i, Math.log1p(i)));
    assertNear(device, 1e-13, i -> SpecialFunctions.erf(i / 30.0 - 3));
    assertNear(device, 1e-13, i -> SpecialFunctions.erfc(i / 7.0 - 3));
    assertNear(device, 1e-13, i -> SpecialFunctions.normalCdf(6 - i / 5.0));
    assertNear(device, 1e-13, i -> SpecialFunctions.inverseNormalCdf(i / 198.0));
    assertNear(device, 1e-13, i -> SpecialFunctions.inverseNormalCdf(Math.scalb(1.0, -5 * i)));
  }

  @OnDevices
  void drawsTheSameRandomNumbersEverywhere(Device device) {
    // The first word of Philox 4x32-10 for a key and a counter of zeros, as its authors give it.
    assertEquals(0x6627e8d5, new RandomStream(0, 0).nextInt());
    assertSame(
        device,
        i -> {
          var random = new RandomStream(42, i);
          long hash = 0;
          for (int k = 0; k < i % 5; k++) {
            hash = hash * 31 + Double.doubleToLongBits(random.nextDouble() + random.nextFloat());
          }
          return hash;
        });
    assertNear(device, 1e-14, i -> new RandomStream(7, i).nextGaussian());
    var random = new RandomStream(1, 2);
    double[] sample = IntStream.range(0, 40_000).mapToDouble(_ -> random.nextGaussian()).toArray();
    assertEquals(0, Arrays.stream(sample).average().orElseThrow(), 0.02);
    assertEquals(1, Arrays.stream(sample).map(x -> x * x).average().orElseThrow(), 0.03);
  }

  @OnDevices
  void updatesAtomically(Device device) {
    int[] keys = new Random(1).ints(N, 0, 4).toArray();
    int[] counts = new int[4];
    int[] winners = new int[2];
    long[] bits = {0, -1, 0, 0};
    float[] floats = {0, 0};
    double[] doubles = {0, -1};
    device.forEach(
        N,
        i -> {
          Atomics.add(counts, keys[i], 1);
          if (Atomics.compareAndExchange(winners, 0, 0, i + 1) == 0) {
            Atomics.add(winners, 1, 1);
          }
          Atomics.or(bits, 0, 1L << i % 40);
          Atomics.and(bits, 1, ~(1L << i % 8));
          Atomics.min(bits, 2, -i);
          Atomics.exchange(bits, 3, 9);
          Atomics.add(floats, 0, i);
          Atomics.min(floats, 1, 5f - i);
          Atomics.add(doubles, 0, 0.5);
          Atomics.max(doubles, 1, i);
        });
    int[] expected = new int[4];
    Arrays.stream(keys).forEach(key -> expected[key]++);
    assertArrayEquals(expected, counts);
    assertEquals(1, winners[1]);
    assertArrayEquals(new long[] {(1L << 40) - 1, -256, 1 - N, 9}, bits);
    assertArrayEquals(new float[] {N * (N - 1) / 2, 6 - N}, floats);
    assertArrayEquals(new double[] {N / 2, N - 1}, doubles);
  }

  @OnDevices
  void leavesDataInBuffers(Device device) {
    try (Buffer x = device.upload(new float[] {1, 2, 3});
        Buffer total = device.allocate(long.class, 1)) {
      device.forEach(3, i -> x.setFloat(i, x.getFloat(i) * 2));
      device.forEach(3, i -> Atomics.add(total, 0, (long) x.getFloat(i) + x.length()));
      assertEquals(21, total.getLong(0));
    }
  }

  @OnCompilers
  void runsInGraphs(Device device) {
    try (Buffer x = device.upload(new int[] {1, 2, 3});
        Graph twice = device.capture(() -> device.forEach(3, i -> x.setInt(i, x.getInt(i) * 2)))) {
      twice.launch();
      twice.launch();
      assertEquals(12, x.getInt(2));
    }
  }

  @OnDevices
  void runsShortLoopsAndGathersInOrder(Device device) {
    int[] columns = new Random(3).ints(N + 20, 0, N).toArray();
    double[] x = new Random(4).doubles(N).toArray();
    assertSame(
        device,
        i -> {
          double sum = 0;
          long hash = 0;
          for (int k = i, end = i + i % 14 - 2; k < end; k++) {
            sum += x[columns[k]] / (k + 1);
            hash = hash * 31 + columns[columns[k]];
          }
          for (int k = Integer.MAX_VALUE - i % 7, end = Integer.MAX_VALUE; k < end; k++) {
            hash = hash * 31 + columns[columns[k & 15]];
          }
          for (int k = -3; k <= 4; k += 3) {
            hash = hash * 31 + columns[i + 3 + k];
          }
          return hash ^ Double.doubleToLongBits(sum);
        });
  }

  @OnDevices
  void aLoopMayTestAnExpressionOfItsCounter(Device device) {
    assertSame(
        device,
        i -> {
          long hash = 0;
          for (int k = 0; k * 4 < i; k++) {
            hash = hash * 31 + k + 1;
          }
          for (int k = 0; k / 2 < i; k++) {
            hash = hash * 31 + k + 1;
          }
          return hash;
        });
  }

  @OnCompilers
  void coversALargeRangeOnce(Device device) {
    int rows = 515;
    int columns = 521;
    int[] seen = new int[rows * columns + 1];
    device.forEach(rows, columns, (r, c) -> seen[r * columns + c] += r * columns + c);
    device.forEach(rows * columns, i -> seen[i] += 1 - i);
    int[] expected = new int[seen.length];
    Arrays.fill(expected, 0, rows * columns, 1);
    assertArrayEquals(expected, seen);
  }

  @OnDevices({"cuda", "cpu"})
  void coversMillionsOfElementsOnce(Device device) {
    int n = 3_000_001;
    int[] seen = new int[n + 1];
    device.forEach(n, i -> seen[i] += i);
    assertArrayEquals(IntStream.rangeClosed(0, n).map(i -> i % n).toArray(), seen);
  }

  @OnDevices
  void indexesStringsAndShortLists(Device device) {
    String captured = new String("a\u20acz");
    List<Long> weights = List.of(5L, -7L);
    List<Buffer> buffers = List.of(device.upload(new int[] {1}), device.upload(new int[] {20}));
    assertSame(
        device,
        i ->
            "0123456789abcdef".charAt(i & 15)
                + captured.charAt(i % captured.length()) * weights.get(i % weights.size())
                + buffers.get(i / 3 % 2).getInt(0));
  }

  @OnCompilers
  void aSwitchOnAnEnumNeedsNoHostMemory(Device device) {
    Buffer x = device.allocate(int.class, 2);
    Body body =
        i ->
            x.setInt(
                i,
                switch (i == 0 ? RoundingMode.UP : RoundingMode.FLOOR) {
                  case FLOOR -> 3;
                  case UP -> 5;
                  default -> 0;
                });
    device.capture(() -> device.forEach(2, body)).launch();
    assertEquals(53, x.getInt(0) * 10 + x.getInt(1));
  }
}
