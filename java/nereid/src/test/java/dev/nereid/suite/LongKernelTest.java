package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.stream.IntStream;

/** A kernel of many branches takes other ways through the compiler than a short one. */
class LongKernelTest {
  private static final int BRANCHES = 700;

  @CodeReflection
  static void branches(Ptr x, int trips, int forbidden) {
    Tensor cells = x.add(arange(0, 16));
    Tensor tile = load(cells);
    int scalar = 1;
    for (int trip = 0; trip < trips; trip++) {
      for (int k : staticRange(0, BRANCHES)) {
        if ((scalar & 4) == 0) {
          scalar = scalar * 31 + k;
          tile = tile.add(scalar);
        } else {
          scalar ^= k + trip;
        }
        if (k % 100 == 0) {
          deviceAssert(k != forbidden, "forbidden");
        }
      }
    }
    store(cells, tile);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_80"})
  void valuesAndFaultsCrossItsWholeLength(TestDevice device) {
    int scalar = 1;
    int sum = 0;
    for (int trip = 0; trip < 3; trip++) {
      for (int k = 0; k < BRANCHES; k++) {
        if ((scalar & 4) == 0) {
          scalar = scalar * 31 + k;
          sum += scalar;
        } else {
          scalar ^= k + trip;
        }
      }
    }
    Kernel kernel = Kernel.of(LongKernelTest.class, "branches");
    int[] x = IntStream.range(0, 16).toArray();
    device.launch(kernel, Grid.of(1), x, 3, -1);
    int added = sum;
    assertArrayEquals(IntStream.range(0, 16).map(i -> i + added).toArray(), x);
    var fault =
        assertThrows(LaunchException.class, () -> device.launch(kernel, Grid.of(1), x, 3, 300));
    assertTrue(fault.getMessage().contains("forbidden"), fault.getMessage());
  }
}
