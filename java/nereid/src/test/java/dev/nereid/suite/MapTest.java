package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.suite.Faults.assertFault;
import static dev.nereid.suite.Faults.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.stream.IntStream;

/** Scalar Java, applied to the lanes of tiles. */
class MapTest {
  private static final int[] TABLE = {1, 2};

  private static int steps(long start) {
    if (start < 1) {
      throw new IllegalArgumentException("never reaches one");
    }
    int count = 0;
    for (long n = start; n != 1; count++) {
      n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    }
    return count;
  }

  private static double blend(float a, int b, double weight, boolean flips) {
    double[] powers = new double[20];
    for (int k = 0; k < powers.length; k++) {
      powers[k] = k == 0 ? a : powers[k - 1] * weight + 0.1;
    }
    return flips ? -powers[b % 20] : powers[b % 20];
  }

  @CodeReflection
  static void table(Ptr x, Ptr out, double weight, @Constant int ROWS, @Constant int COLUMNS) {
    Tensor row = arange(0, ROWS).expand(1);
    Tensor column = arange(0, COLUMNS).expand(0);
    Tensor counts = map(MapTest::steps, load(x.add(column)));
    Tensor isOdd = map((Integer r) -> r % 2 == 1, row);
    Tensor blended = map(MapTest::blend, row, counts, weight, isOdd);
    store(out.add(row.mul(COLUMNS).add(column)), blended.add(max(counts)));
  }

  @Everywhere
  void givesTheJvmsResults(TestDevice device) {
    for (int columns : new int[] {2, 128}) {
      int[] x = IntStream.rangeClosed(1, columns).toArray();
      double[] out = new double[4 * columns];
      device.launch(Kernel.of(MapTest.class, "table"), Grid.of(1), x, out, 0.7, 4, columns);
      int most = IntStream.of(x).map(MapTest::steps).max().orElseThrow();
      for (int i = 0; i < out.length; i++) {
        int row = i / columns;
        assertEquals(blend(row, steps(x[i % columns]), 0.7, row % 2 == 1) + most, out[i]);
      }
    }
  }

  @OnDevices
  void failsWhereTheMethodThrows(TestDevice device) {
    Kernel table = Kernel.of(MapTest.class, "table");
    assertFault(
        () -> device.launch(table, Grid.of(1), new int[] {3, 0}, new double[2], 0.7, 1, 2),
        "MapTest.java:",
        "never reaches one");
  }

  @CodeReflection
  static void wrong(Ptr out, int n, @Constant int MISTAKE) {
    Tensor i = arange(0, 2);
    Tensor result =
        switch (MISTAKE) {
          case 0 -> map(MapTest::steps, i.to(float.class));
          case 1 -> map((Integer k) -> k + n, i);
          case 2 -> map((Integer k) -> TABLE[k], i);
          default -> map(k -> 1, i);
        };
    store(out.add(i), result);
  }

  @OnDevices
  void refusesWhatItCannotPass(TestDevice device) {
    Kernel wrong = Kernel.of(MapTest.class, "wrong");
    String[] cures = {"convert it", "captures nothing", "cannot read TABLE", "declare its"};
    for (int i = 0; i < cures.length; i++) {
      int mistake = i;
      assertRefused(
          () -> device.launch(wrong, Grid.of(1), new int[2], 1, mistake),
          "MapTest.java:",
          cures[i]);
    }
  }
}
