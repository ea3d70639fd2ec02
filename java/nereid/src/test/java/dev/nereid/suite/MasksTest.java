package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.suite.Faults.assertFault;
import static dev.nereid.suite.Faults.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Masks that end a range, {@code any}, {@code all}, {@code bitCount} and {@code atomicCas}. */
class MasksTest {
  @CodeReflection
  static void ends(Ptr out, long tile, long end) {
    Tensor lane = arange(0, 1024);
    Tensor narrow = lane.add((int) tile * 1024);
    Tensor wide = lane.add(tile * 1024);
    store(out.add(lane), true, narrow.lt((int) end));
    store(out.offset(1024).add(lane), true, narrow.le((int) end));
    store(out.offset(2048).add(lane), true, wide.lt(end));
    store(out.offset(3072).add(lane), true, wide.le(end));
  }

  /** A thread compares its lanes with their distance from the end, which may overflow. */
  @OnDevices(warps = {1, 4})
  void anyTileMayMeetAnyEnd(TestDevice device) {
    Kernel kernel = Kernel.of(MasksTest.class, "ends");
    long[] tiles = {0, -1, 3, 1L << 21, (1L << 21) - 1, 1L << 53, (1L << 53) - 1};
    for (long tile : tiles) {
      long first = tile * 1024;
      long[] ends = {
        first - 1,
        first,
        first + 517,
        first + 1023,
        first + (1L << 32) - 1,
        first + (1L << 32) + 5,
        Integer.MIN_VALUE,
        Integer.MAX_VALUE,
        Long.MIN_VALUE,
        Long.MAX_VALUE
      };
      for (long end : ends) {
        boolean[] wanted = new boolean[4096];
        for (int lane = 0; lane < 1024; lane++) {
          long index = first + lane;
          wanted[lane] = (int) index < (int) end;
          wanted[1024 + lane] = (int) index <= (int) end;
          wanted[2048 + lane] = index < end;
          wanted[3072 + lane] = index <= end;
        }
        boolean[] stored = new boolean[4096];
        device.launch(kernel, Grid.of(1), stored, tile, end);
        assertArrayEquals(wanted, stored, "tile " + tile + ", end " + end);
      }
    }
  }

  @CodeReflection
  static void quantifiers(Ptr flags, Ptr out) {
    Tensor mask = Sink.tile(flags, 4, 64);
    Sink sink = Sink.of(out);
    sink.put(mask.any(1));
    sink.put(mask.all(-1));
    sink.put(mask.all(0));
    sink.put(mask.any());
    sink.put(mask.all());
  }

  @OnDevices
  void anyAndAll(TestDevice device) {
    Kernel kernel = Kernel.of(MasksTest.class, "quantifiers");
    for (int[] run : new int[][] {{0, 0}, {0, 256}, {255, 256}, {1, 256}, {63, 128}}) {
      boolean[] flags = new boolean[256];
      Arrays.fill(flags, run[0], run[1], true);
      try (Results results = new Results(128)) {
        device.launch(kernel, Grid.of(1), flags, results.out);
        results.expect("any", 4, r -> run[0] < r * 64 + 64 && run[1] > r * 64 ? 1 : 0);
        results.expect("all", 4, r -> run[0] <= r * 64 && run[1] >= r * 64 + 64 ? 1 : 0);
        results.expect("columns", 64, c -> run[0] <= c && run[1] > c + 192 ? 1 : 0);
        results.expect("any at all", 1, i -> run[1] > run[0] ? 1 : 0);
        results.expect("every one", 1, i -> run[1] - run[0] == 256 ? 1 : 0);
      }
    }
    assertRefused(
        () -> device.launch(kernel, Grid.of(1), new int[256], new long[128]), "expected booleans");
  }

  @CodeReflection
  static void loneLane(Ptr x, Ptr out) {
    Tensor isSet = load(x.offset(programId(0)).add(arange(0, 512))).ne(0);
    store(out.offset(2 * programId(0)), isSet.any());
    store(out.offset(2 * programId(0) + 1), isSet.not().all());
  }

  /** The one true element passes through every lane of a warp, and then leaves the tile. */
  @OnDevices(warps = {1, 4})
  void oneLaneDecidesAVote(TestDevice device) {
    int programs = 80;
    int[] x = new int[512 + programs];
    x[70] = 1;
    boolean[] found = new boolean[2 * programs];
    device.launch(Kernel.of(MasksTest.class, "loneLane"), Grid.of(programs), x, found);
    for (int program = 0; program < programs; program++) {
      assertEquals(program <= 70, found[2 * program]);
      assertEquals(program > 70, found[2 * program + 1]);
    }
  }

  @CodeReflection
  static void bits(Ptr a, Ptr out) {
    Sink sink = Sink.of(out);
    sink.put(Sink.tile(a, 64).bitCount());
    sink.put(bitCount(-2L));
  }

  @OnDevices(types = {byte.class, short.class, int.class, long.class})
  void bitCountIsJavas(TestDevice device, Class<?> element) {
    Numbers a = Numbers.shuffledEdges(Type.of(element), 64, 1);
    try (Results results = new Results(65)) {
      device.launch(Kernel.of(MasksTest.class, "bits"), Grid.of(1), a.view(), results.out);
      results.expect(
          "bitCount",
          64,
          i -> Long.bitCount(a.get(i).longValue() & (element == long.class ? -1 : 0xFFFFFFFFL)));
      results.expect("of a constant", 1, i -> 63);
    }
  }

  /** The lanes from {@code n} on point past the end, and the first one divides by zero. */
  @CodeReflection
  static void swaps(Ptr a, Ptr out, int from, int n) {
    Tensor i = arange(0, 64);
    Tensor value = div(100, i).to(a.elementType());
    Sink.of(out).put(atomicCas(a.add(i), 1, value, i.ge(from).and(i.lt(n))));
  }

  @OnDevices(types = {byte.class, short.class, int.class, long.class, float.class})
  void aMaskKeepsLanesFromSwapping(TestDevice device, Class<?> element) {
    Kernel kernel = Kernel.of(MasksTest.class, "swaps");
    Numbers a = Numbers.of(Type.of(element), 40, i -> i % 3 == 2 ? 7 : 1);
    try (Results results = new Results(64)) {
      device.launch(kernel, Grid.of(1), a.view(), results.out, 2, 39);
      results.expect(
          "old",
          64,
          i -> {
            int old = i < 2 || i >= 39 ? 0 : i % 3 == 2 ? 7 : 1;
            return element == float.class ? (Number) (double) old : (Number) old;
          });
      IntStream.range(0, 40)
          .forEach(
              i ->
                  assertEquals(
                      i % 3 == 2 ? 7 : i < 2 || i == 39 ? 1 : 100 / i, a.get(i).intValue()));
      assertFault(() -> device.launch(kernel, Grid.of(1), a.view(), results.out, 2, 41), "40");
      assertFault(() -> device.launch(kernel, Grid.of(1), a.view(), results.out, 0, 9), "by zero");
    }
  }
}
