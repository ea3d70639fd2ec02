package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/** {@code Algorithms.topK}, against a stable sort. */
class TopKTest {
  private static void check(Device device, Object keys, int... ks) {
    int[] order = Keys.order(Array.getLength(keys), Keys.byElement(keys).reversed());
    for (int k : ks) {
      int[] indices = new int[k];
      Object greatest = Array.newInstance(keys.getClass().componentType(), k);
      device.algorithms().topK(keys, greatest, indices);
      assertArrayEquals(Arrays.copyOf(order, k), indices, k + " of " + order.length);
      Keys.assertSame(Keys.picked(keys, indices), greatest, "the keys");
    }
  }

  @OnDevices(types = {int.class, long.class, float.class, double.class})
  void anyNumberOfKeys(Device device, Class<?> type) {
    var random = new Random(1);
    check(device, Keys.WILD.array(type, 0, random), 0);
    check(device, Keys.WILD.array(type, 1, random), 0, 1);
    check(device, Keys.WILD.array(type, 2049, random), 2047, 2049);
    check(device, Keys.WILD.array(type, 20_001, random), 3, 3001);
    check(device, Keys.NARROW.array(type, 20_001, random), 11);
  }

  @OnDevices(
      value = {"cuda", "cpu"},
      types = {int.class, long.class, float.class, double.class})
  void boundsOfEveryDepth(Device device, Class<?> type) {
    for (Keys kind : Keys.values()) {
      check(device, kind.array(type, 100_003, new Random(2)), 1, 101, 30_001, 49_999);
    }
  }

  @OnDevices({"cuda", "cpu"})
  void chunksOfSeveralTiles(Device device) {
    int[] keys = IntStream.range(0, 3_000_001).map(i -> i % 1_000_000).toArray();
    int[] indices = new int[4];
    device.algorithms().topK(keys, new int[4], indices);
    assertArrayEquals(new int[] {999_999, 1_999_999, 2_999_999, 999_998}, indices);
  }

  @OnDevices("cpu")
  void refusesWrongArguments(Device device) {
    int[] x = {2, 1};
    var algorithms = device.algorithms();
    assertFault(() -> algorithms.topK(x, new int[3], new int[3]), "there are only 2");
    assertFault(() -> algorithms.topK(x, new int[1], new int[2]), "but indices has 2");
    assertFault(() -> algorithms.topK(x, x, new int[2]), "greatest overlaps");
  }
}
