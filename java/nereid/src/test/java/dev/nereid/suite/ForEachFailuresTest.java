package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static dev.nereid.suite.Faults.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Atomics;
import dev.nereid.Body;
import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.HashMap;

/** Bodies of {@code forEach} that fail as Java would, or that are refused. */
class ForEachFailuresTest {
  private static final String FILE = "ForEachFailuresTest.java:";
  private static int shared;

  /** Returns the place of a line below the caller's. */
  private static String below(int lines) {
    return FILE + (new Throwable().getStackTrace()[1].getLineNumber() + lines);
  }

  private static final String QUOTIENT = below(3);

  private static int quotient(int a, int b) {
    return a / b;
  }

  private static int positive(int x) {
    if (x <= 0) {
      throw new IllegalArgumentException("not positive: " + x);
    }
    return x;
  }

  @OnDevices
  void namesTheLineItsCallersAndTheElement(Device device) {
    int[] y = new int[100];
    String call = below(2);
    assertFault(
        () -> device.forEach(100, i -> y[i] = quotient(1, i - 70)),
        QUOTIENT,
        "called from " + call,
        "element 70");
    assertFault(() -> device.forEach(100, i -> y[i + 1] = i), below(0), "element 99");
    assertFault(() -> device.forEach(100, i -> y[i] = positive(i)), "not positive", "element 0");
    assertFault(
        () -> device.forEach(100, i -> y[i] = Math.addExact(i, Integer.MAX_VALUE - 98)),
        below(-1),
        "overflow",
        "element 99");
    int[][] ragged = {{1, 2}, {3}, {4, 5}};
    assertFault(() -> device.forEach(3, 2, (r, c) -> ragged[r][c]++), below(0), "(1, 1)");
    assertFault(() -> device.forEach(4, i -> y[i] = (new int[3])[i]), below(0), "element 3");
    assertFault(() -> device.forEach(41, i -> y[i] = (new int[40])[i]), below(0), "element 40");
    int[] none = null;
    assertFault(() -> device.forEach(1, i -> none[i] = 1), below(0), "NullPointerException");
    assertFault(() -> device.forEach(101, i -> quotient(y[i], 1)), "element 100");
    assertFault(() -> device.forEach(-1, i -> y[i] = 1), "-1");
  }

  private static int factorial(int n) {
    return n < 2 ? 1 : n * factorial(n - 1);
  }

  private static int guarded(int n) {
    try {
      return 1 / n;
    } catch (ArithmeticException _) {
      return 0;
    }
  }

  @OnDevices
  void refusesWhatCannotRun(Device device) {
    int[] y = new int[4];
    var map = new HashMap<Integer, Integer>();
    assertRefused(() -> device.forEach(4, i -> y[i] = factorial(i)), "recursive", below(0));
    assertRefused(() -> device.forEach(4, i -> y[i] = map.get(i)), "HashMap.get", below(0));
    assertRefused(() -> device.forEach(4, i -> y[i] = guarded(i)), "caught", below(0));
    assertRefused(() -> device.forEach(4, i -> shared += i), "shared", "Atomics");
    assertRefused(() -> device.forEach(4, i -> y[i] = new int[i].length), "one length");
    assertRefused(() -> device.forEach(4, i -> y[i] = (int) Math.random()), "RandomStream");
    assertRefused(() -> device.forEach(4, i -> System.out.println(i)), "System.out");
    assertRefused(() -> device.forEach(4, i -> device.forEach(4, j -> y[j] = 1)), "inner loop");
    assertRefused(() -> device.forEach(4, i -> y[i] = (int) StrictMath.exp(i)), "StrictMath.exp");
    assertRefused(
        () -> device.forEach(4, i -> y[i] = (int) (new long[4096])[i]), "bytes", below(0));
    assertRefused(() -> device.forEach(4, i -> y[i] = Broken.TABLE[i]), "initialised", below(0));
    assertArrayEquals(new int[4], y);
  }

  private static final class Broken {
    static final int[] TABLE = new int[Integer.parseInt("-1")];
  }

  private static void shift(Device device, int n, int[] to, int[] from, int distance) {
    device.forEach(n, i -> to[i + distance] = from[i] + 1);
  }

  @OnDevices
  void refusesRaces(Device device) {
    int[] x = new int[600];
    int[] y = new int[600];
    int[][] grid = new int[4][4];
    assertRefused(() -> device.forEach(600, i -> y[0] += x[i]), "Atomics.add", below(0));
    assertRefused(() -> device.forEach(600, i -> y[x[i]]++), "Atomics.add");
    assertRefused(() -> device.forEach(600, i -> y[i % 256] += x[i]), "Atomics.add");
    assertRefused(() -> device.forEach(4, 4, (r, c) -> y[r] += grid[r][c]), "Atomics.add");
    assertRefused(() -> device.forEach(3, 4, (r, c) -> grid[r + 1][c] = grid[r][c]), "race");
    assertRefused(() -> device.forEach(600, i -> y[i] = y[i - 1] + x[i]), "scan");
    assertRefused(() -> device.forEach(600, i -> y[i] = (i > 0 ? y[i - 1] : 0) + x[i]), "scan");
    assertRefused(() -> shift(device, 300, y, y, 100), "race");
    assertArrayEquals(new int[600], y);
  }

  @OnDevices
  void slicesThatOverlapAreOneArray(Device device) {
    try (Buffer all = device.allocate(int.class, 1000)) {
      Buffer low = all.slice(0, 600);
      Buffer high = all.slice(400, 600);
      assertRefused(() -> device.forEach(600, i -> high.setInt(i, low.getInt(i) + 1)), "race");
      assertRefused(() -> device.forEach(600, i -> low.setInt(i, high.getInt(i) + 1)), "race");
      device.forEach(400, i -> high.setInt(i, low.getInt(i) + 1));
      int[] result = new int[1000];
      all.copyTo(result);
      assertEquals(400, Arrays.stream(result).sum());
    }
  }

  @OnDevices
  void acceptsWhatOnlyLooksLikeARace(Device device) {
    int[] y = {1, 2, 3, 4};
    int[] starts = {0, 1, 4};
    shift(device, 2, y, y, 2);
    assertArrayEquals(new int[] {1, 2, 2, 3}, y);
    device.forEach(
        4,
        i -> {
          if (i % 2 == 1) {
            y[i] += y[i - 1];
          }
        });
    assertArrayEquals(new int[] {1, 3, 2, 5}, y);
    device.forEach(
        2,
        row -> {
          for (int k = starts[row]; k < starts[row + 1]; k++) {
            y[k] *= row + 2;
          }
        });
    assertArrayEquals(new int[] {2, 9, 6, 15}, y);
  }

  private static boolean isEvenAndSet(boolean[] mask, int i) {
    return mask[i] && i % 2 == 0;
  }

  @OnDevices
  void followsBitCountsAndConditionsThatTheIndexSettles(Device device) {
    int[] y = {0, 1, 2, 3, 4, 5, 6, 7};
    device.forEach(
        8,
        i -> {
          int j = Integer.reverse(i) >>> Integer.numberOfLeadingZeros(y.length) + 1;
          if (i < j) {
            int held = y[i];
            y[i] = y[j];
            y[j] = held;
          }
        });
    assertArrayEquals(new int[] {0, 4, 2, 6, 1, 5, 3, 7}, y);
    boolean[] mask = {true, true, false, true, true, true, false};
    device.forEach(
        7,
        i -> {
          if (isEvenAndSet(mask, i)) {
            y[i] += y[i + 1];
          }
        });
    assertArrayEquals(new int[] {4, 4, 2, 6, 6, 5, 3, 7}, y);
  }

  private static Body.Of2 shortcutsThrough(int k, int[][] d, int[][] next) {
    return (i, j) -> {
      if (d[i][k] + d[k][j] < d[i][j]) {
        d[i][j] = d[i][k] + d[k][j];
        next[i][j] = next[i][k];
      }
    };
  }

  @OnDevices
  void acceptsARelaxationThroughAPivot(Device device) {
    int[][] d = {{0, 1, 9, 9}, {9, 0, 2, 9}, {9, 9, 0, 3}, {1, 9, 9, 0}};
    int[][] next = {{0, 1, 2, 3}, {0, 1, 2, 3}, {0, 1, 2, 3}, {0, 1, 2, 3}};
    double[] flat = Arrays.stream(d).flatMapToInt(Arrays::stream).asDoubleStream().toArray();
    boolean[][] leads = {{false, true, false}, {false, false, true}, {false, false, false}};
    for (int k : new int[] {0, 1, 2, 3}) {
      device.forEach(4, 4, shortcutsThrough(k, d, next));
      device.forEach(
          4,
          4,
          (i, j) -> flat[4 * i + j] = Math.min(flat[4 * i + j], flat[4 * i + k] + flat[4 * k + j]));
      device.forEach(3, 3, (i, j) -> leads[i][j] |= leads[i][k % 3] && leads[k % 3][j]);
    }
    assertArrayEquals(new int[][] {{0, 1, 3, 6}, {6, 0, 2, 5}, {4, 5, 0, 3}, {1, 2, 4, 0}}, d);
    assertArrayEquals(new int[] {0, 1, 1, 1}, next[0]);
    assertArrayEquals(
        Arrays.stream(d).flatMapToInt(Arrays::stream).asDoubleStream().toArray(), flat);
    assertArrayEquals(new boolean[] {false, true, true}, leads[0]);
  }

  @OnDevices
  void refusesWhatOnlyLooksLikeARelaxation(Device device) {
    int[] x = new int[9];
    int[] y = new int[9];
    assertRefused(
        () -> device.forEach(9, i -> y[i] = Math.min(y[i], y[Math.max(i - 1, 0)])), "scan");
    assertRefused(() -> device.forEach(9, i -> y[0] = Math.max(y[0], x[i])), "Atomics");
    assertRefused(() -> device.forEach(9, i -> y[i / 9] = Math.max(y[i / 9], y[0] + x[i])), "race");
    assertRefused(() -> device.forEach(9, i -> y[i] -= y[0]), "race");
    assertRefused(() -> device.forEach(9, i -> y[i] = y[i] > 0 ? y[i] / y[0] : 0), "race");
    Body sumsRuns =
        i -> {
          if (x[i] > 0) {
            y[i] += y[i + 1];
          }
        };
    assertRefused(() -> device.forEach(8, sumsRuns), "race");
  }

  private static Body reducesBy(int[] x, int floor) {
    return i -> {
      if (x[i] >= x[0] + floor) {
        x[i] -= x[0];
      }
    };
  }

  @OnDevices
  void refusesAReadOfAPlaceThatItsElementChanges(Device device) {
    int[] x = {3, 4, 5, 2};
    assertRefused(() -> device.forEach(4, reducesBy(x, 0)), "reads [0] of x", "skip element 0");
    assertRefused(() -> device.forEach(4, i -> x[i] = Math.min(x[i], x[0] - 1)), "reads [0]");
    assertRefused(() -> device.forEach(4, i -> x[i] |= x[0] << 1), "reads [0]");
    device.forEach(4, reducesBy(x, 1));
    assertArrayEquals(new int[] {3, 1, 2, 2}, x);
  }

  private static Body clampsRows(float[][] a, float[] margins) {
    return r -> {
      for (int c = 0; c < margins.length; c++) {
        a[r][c] = Math.min(a[r][c], a[1][c] + margins[c]);
      }
    };
  }

  @OnDevices
  void checksEveryPlaceThatMustStayAtEveryLaunch(Device device) {
    int[][] a = new int[300][2];
    int[] slack = new int[300];
    Body.Of2 clamps = (r, c) -> a[r][c] = Math.min(a[r][c], a[r][0] + slack[r]);
    a[211][1] = 5;
    device.forEach(300, 2, clamps);
    assertArrayEquals(new int[2], a[211]);
    slack[211] = -1;
    assertRefused(() -> device.forEach(300, 2, clamps), "race");

    float[][] rows = new float[3][100];
    float[] margins = new float[100];
    rows[2][77] = 9;
    margins[77] = 0.5f;
    device.forEach(3, clampsRows(rows, margins));
    assertEquals(0.5f, rows[2][77]);
    margins[77] = -0.5f;
    assertRefused(() -> device.forEach(3, clampsRows(rows, margins)), "race");
  }

  @OnDevices
  void aBuffersSharedPlaceMustBeSkipped(Device device) {
    try (Buffer x = device.allocate(int.class, 3)) {
      x.copyFrom(new int[] {4, 9, 2});
      Body clamps = i -> x.setInt(i, Math.min(x.getInt(i), x.getInt(0) + 1));
      assertRefused(() -> device.forEach(3, clamps), "skip element 0");
      device.forEach(
          3,
          i -> {
            if (i != 0) {
              x.setInt(i, Math.min(x.getInt(i), x.getInt(0) + 1));
            }
          });
      assertEquals(5, x.getInt(1));
    }
  }

  @OnDevices
  void aBadIndexInAGatherFailsAtAnyTrip(Device device) {
    int[] x = {1, 2};
    int[] y = new int[1];
    for (int bad = 0; bad < 6; bad++) {
      int[] columns = new int[6];
      columns[bad] = 2;
      assertFault(() -> device.forEach(1, i -> y[i] = gather(x, columns)), "element 0");
    }
  }

  private static int gather(int[] x, int[] columns) {
    int sum = 0;
    for (int k = 0; k < columns.length; k++) {
      sum += x[columns[k]];
    }
    return sum;
  }

  private static void storeBoth(Device device, float[] y, float own, float next) {
    device.forEach(
        y.length - 1,
        i -> {
          y[i] = own;
          y[i + 1] = next;
        });
  }

  @OnDevices
  void refusesDifferentStoresToOnePlace(Device device) {
    int[] x = {5, 6, 7, 8};
    int[] y = new int[5];
    assertRefused(() -> storeBoth(device, new float[9], 1, 2), "both write [1] of y, here and at");
    assertRefused(() -> device.forEach(4, i -> y[i] = y[i + 1] = x[i]), "elements 0 and 1");
    assertRefused(() -> device.range(4).map(i -> y[0] = x[i]).sum(), "both write [0] of y");
    Body clearsItsSum =
        i -> {
          if (i == 0) {
            y[0] = 0;
          }
          Atomics.add(y, 0, x[i]);
        };
    assertRefused(() -> device.forEach(4, clearsItsSum), "an earlier launch");
    assertArrayEquals(new int[5], y);
    try (Buffer all = device.allocate(int.class, 10)) {
      Buffer high = all.slice(4, 6);
      Body marksBoth =
          i -> {
            all.setInt(i, 1);
            high.setInt(i, 2);
          };
      assertRefused(() -> device.forEach(6, marksBoth), "elements 0 and 4");
      device.forEach(4, marksBoth);
      assertEquals(2, all.getInt(4));
    }
  }

  @OnDevices
  void acceptsStoresThatMeetAndAgree(Device device) {
    float[] same = new float[3];
    storeBoth(device, same, 2, 2);
    assertArrayEquals(new float[] {2, 2, 2}, same);
    int[] x = {5, 9};
    int[][] gaps = new int[2][2];
    device.forEach(2, 2, (r, c) -> gaps[r][c] = gaps[c][r] = Math.abs(x[r] - x[c]));
    assertArrayEquals(new int[][] {{0, 4}, {4, 0}}, gaps);
    int[] y = new int[2];
    device.forEach(
        2,
        i -> {
          y[i] = x[i];
          y[1] = -1;
        });
    assertArrayEquals(new int[] {5, -1}, y);
  }

  private static void addByLabel(Device device, int[] labels, int[][] points, int[][] sums) {
    device.forEach(
        labels.length,
        i -> {
          for (int k = 0; k < points[i].length; k++) {
            sums[labels[i]][k] += points[i][k];
          }
        });
  }

  @OnDevices
  void refusesAnUpdateInALoopThatTheDataMakesARace(Device device) {
    int[][] points = {{1, 2}, {3, 4}, {5, 6}};
    int[][] sums = new int[3][2];
    assertRefused(
        () -> addByLabel(device, new int[] {2, 0, 2}, points, sums),
        "elements 0 and 2 both update [2][0] of sums",
        "Atomics.add");
    addByLabel(device, new int[] {2, 0, 1}, points, sums);
    assertArrayEquals(new int[][] {{3, 4}, {5, 6}, {1, 2}}, sums);
  }

  @OnDevices
  void refusesTwoWritesToOnePlace(Device device) {
    int[] x = {5, 6, 7, 8};
    int[] y = new int[8];
    assertRefused(() -> device.forEach(4, i -> y[0] = i), "both write [0] of y", below(0));
    assertRefused(() -> device.forEach(4, i -> y[i / 2] = x[i]), "elements 0 and 1");
    assertRefused(() -> device.forEach(2, 2, (r, c) -> y[r] = x[r * 2 + c]), "both write");
    assertRefused(() -> device.forEach(2, 2, (r, c) -> y[r * 4 + x[c] % 2]++), "Atomics.add");
    Body sharesScratch =
        i -> {
          for (int k = 0; k < 4; k++) {
            y[k] = i * k;
          }
        };
    assertRefused(() -> device.forEach(4, sharesScratch), "both write");
    assertArrayEquals(new int[8], y);

    device.forEach(4, i -> y[i / 2] = x[i / 2] + 1);
    device.forEach(4, i -> y[2] = 1);
    device.forEach(1, i -> y[3] = x[i]);
    device.forEach(
        4,
        i -> {
          if (x[i] == 7) {
            y[4] = i;
          }
          if (i == 3) {
            y[5] = x[i];
          }
        });
    assertArrayEquals(new int[] {6, 7, 1, 5, 2, 8, 0, 0}, y);
  }
}
