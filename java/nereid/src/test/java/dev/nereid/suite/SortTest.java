package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Graph;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/** {@code Algorithms.sort} and {@code argsort}, against a stable sort of {@code java.util}. */
class SortTest {
  private static void check(Device device, Class<?> type, Keys kind, int n) {
    Object keys = kind.array(type, n, new Random(n));
    int[] order = Keys.order(n, Keys.byElement(keys));
    Object sorted = Keys.picked(keys, order);
    int[] values = IntStream.range(0, n).toArray();
    device.algorithms().sort(keys, values);
    assertArrayEquals(order, values, n + " " + kind);
    Keys.assertSame(sorted, keys, n + " " + kind);
  }

  @OnDevices(types = {int.class, long.class, float.class, double.class})
  void keysTakeTheirValuesAlong(Device device, Class<?> type) {
    for (int n : new int[] {0, 1, 2, 4095, 4096, 8193}) {
      check(device, type, Keys.WILD, n);
    }
    for (Keys kind : new Keys[] {Keys.FEW, Keys.NARROW, Keys.GREATEST}) {
      check(device, type, kind, 4097);
    }
  }

  @OnDevices(
      value = {"cuda", "cpu"},
      types = {int.class, long.class, float.class, double.class})
  void manyTilesAtOnce(Device device, Class<?> type) {
    for (Keys kind : Keys.values()) {
      check(device, type, kind, 200_003);
    }
    for (int n : new int[] {32_767, 32_768, 32_769}) {
      check(device, type, Keys.WILD, n);
    }
  }

  @OnDevices({"cuda", "cpu"})
  void millionsOfKeys(Device device) {
    for (Keys kind : new Keys[] {Keys.WILD, Keys.NARROW}) {
      long[] keys = (long[]) kind.array(long.class, (1 << 22) + 5, new Random(1));
      long[] sorted = keys.clone();
      Arrays.sort(sorted);
      device.algorithms().sort(keys);
      assertArrayEquals(sorted, keys, kind.name());
    }
  }

  @OnDevices(types = {float.class, long.class})
  void argsortLeavesTheKeys(Device device, Class<?> type) {
    for (int n : new int[] {0, 1, 1025}) {
      Object keys = Keys.WILD.array(type, n, new Random(n));
      int[] indices = new int[n];
      device.algorithms().argsort(keys, indices);
      Keys.assertSame(Keys.WILD.array(type, n, new Random(n)), keys, "the keys");
      assertArrayEquals(Keys.order(n, Keys.byElement(keys)), indices);
    }
  }

  @OnDevices
  void aGraphSortsASliceAtEachReplay(Device device) {
    Buffer all = device.allocate(int.class, 6);
    try (Graph graph = device.capture(() -> device.algorithms().sort(all.slice(1, 4)))) {
      for (int scale : new int[] {1, -70_000}) {
        int[] keys = IntStream.of(9, 4, 2, 3, 1, 0).map(key -> key * scale).toArray();
        all.copyFrom(keys);
        graph.launch();
        Arrays.sort(keys, 1, 5);
        int[] found = new int[keys.length];
        all.copyTo(found);
        assertArrayEquals(keys, found);
      }
    }
  }

  @OnDevices("cpu")
  void refusesWrongArguments(Device device) {
    int[] x = {2, 1};
    var algorithms = device.algorithms();
    assertFault(() -> algorithms.sort(new byte[2]), "keys must hold int or long");
    assertFault(() -> algorithms.sort(x, new int[3]), "2 keys, but 3 values");
    assertFault(() -> algorithms.sort(x, x), "values overlaps keys");
    assertFault(() -> algorithms.argsort(x, new float[2]), "indices must hold int or long");
    assertArrayEquals(new int[] {2, 1}, x);
  }
}
