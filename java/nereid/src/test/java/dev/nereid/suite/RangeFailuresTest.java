package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static dev.nereid.suite.Faults.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.IntPipeline;
import dev.nereid.NereidException;
import dev.nereid.junit.OnDevices;
import java.util.ArrayList;

/** Pipelines fail, and are refused, as bodies of {@code forEach} are. */
class RangeFailuresTest {
  private static int inverse(int x) {
    return 1000 / x;
  }

  @OnDevices
  void aFailureNamesItsLinesAndItsElement(Device device) {
    int[] x = new int[9000];
    assertFault(
        () -> device.range(9001).map(i -> x[i]).sum(), "RangeFailuresTest.java:", "element 9000");
    assertFault(
        () -> device.range(9000).filter(i -> inverse(i - 8500) > 0).toArray(),
        "/ by zero",
        "element 8500",
        "called from RangeFailuresTest.java:");
    assertEquals(3, device.range(3).sum());
  }

  @OnDevices
  void anOperatorFailsWhereItThrows(Device device) {
    IntPipeline large = device.range(5000).map(_ -> 1_000_000);
    assertFault(() -> large.reduce(0, Math::addExact), "overflow");
    assertFault(() -> large.scan(Math::addExact).toArray(), "overflow");
  }

  @OnDevices({"cpu", "interpreter"})
  void refusesWhatNoDeviceRuns(Device device) {
    var list = new ArrayList<Integer>();
    int[] sum = {0};
    assertRefused(() -> device.range(3).map(i -> list.indexOf(i)).sum(), "cannot run on a device");
    assertRefused(() -> device.range(3).forEach(i -> sum[0] += i), "a race");
    assertRefused(() -> device.range(3).map(i -> sum[0] += i).toArray(), "a race");
    assertRefused(() -> device.range(3).reduce(0, (a, b) -> sum[0] = a + b), "cannot write to sum");
    assertEquals(0, sum[0]);
  }

  @OnDevices
  void refusesWrongMemory(Device device) {
    IntPipeline even = device.range(10).filter(i -> i % 2 == 0);
    Buffer four = device.allocate(int.class, 4);
    assertFault(() -> even.into(four), "5 elements", "room for 4");
    assertFault(() -> device.range(5).into(new int[4]), "5 elements", "room for 4");
    assertFault(
        () -> {
          even.into(four, device.allocate(long.class, 1));
          device.synchronize();
        },
        "too short");
    assertFault(() -> even.into(new long[5]), "must hold int");
    assertFault(() -> even.sumInto(four), "1 element");
    assertFault(() -> device.floats(four), "must hold float");
    assertFault(() -> even.map(null), "null");
    for (int[] offsets : new int[][] {{1, 5}, {0, 4}, {0, 6}, {0, 3, 2, 5}, {0, -1, 5}}) {
      assertFault(() -> even.reduceSegments(offsets, 0, Integer::sum).toArray(), "never fall");
    }
  }

  @OnDevices({"cuda", "cpu"})
  void tooLittleMemoryLeavesTheInputAsItWas(Device device) {
    int[] x = {3, 1, 2};
    IntPipeline huge = device.rangeLong(1L << 46).mapToInt(i -> x[(int) (i % 3)]);
    var failure = assertThrows(NereidException.class, () -> huge.sorted().into(x));
    assertTrue(failure.getMessage().contains("more bytes on the device"), failure::getMessage);
    assertArrayEquals(new int[] {3, 1, 2}, x);
    assertEquals(6, device.ints(x).sum());
  }
}
