package dev.nereid.kernels;

import static dev.nereid.junit.KernelAssertions.assertClose;
import static dev.nereid.kernels.Numbers.read;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Graph;
import dev.nereid.junit.OnDevices;
import dev.nereid.kernels.internal.Launch;
import dev.nereid.kernels.internal.PagedAttention;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Tiling;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Paged attention, where several programs share a context. */
class LongContextTest {
  private static final int PAGE = 16;
  private final SplittableRandom random = new SplittableRandom(8);

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void oneGraphFollowsAGrowingCache(Device device) {
    check(device, Calls.asOnALargeCard(device), 24, 800);
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void aBusyCardGetsProgramsOfTwoWarps(Device device) {
    UnaryOperator<Tiling> confirm =
        tiling -> {
          assertEquals(2, tiling.warps());
          return tiling;
        };
    check(device, new Planning(device, 1, confirm), 24, 6400);
  }

  @OnDevices("cuda")
  void oneContextFillsACard(Device device) {
    check(device, Calls.asOnALargeCard(device), 128, 32_768);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_80"})
  void contextsOfUnequalLengthsAreSplitAlike(Device device) {
    var numbers = new Numbers(device);
    Sample q = Sample.of(random, float.class, 2, 4, 8);
    Sample k = Sample.of(random, float.class, 2, 512, 8);
    Sample v = Sample.of(random, float.class, 2, 512, 8);
    var cache =
        new PagedCache(
            k.on(device).transposed(0, 1).reshape(2, 256, 2, 8),
            v.on(device).transposed(0, 1).reshape(2, 256, 2, 8),
            numbers.ints(0, 1).reshape(1, 2));
    DeviceArray out = numbers.result(2, 4, 8);
    DeviceArray queries = q.on(device).reshape(4, 2, 8).transposed(0, 1);
    int[] last = {499, 2};
    DeviceArray sequences = numbers.ints(0, 0);
    Calls.run(
        device,
        PagedAttention.plan(
            Calls.asOnALargeCard(device), queries, sequences, numbers.ints(last), cache, out));
    double[][] inputs = {q.values(), k.values(), v.values(), q.values()};
    var exact = new ExactAttention(inputs, 4, 2, 8, token -> new int[] {0, last[token] + 1});
    assertClose(exact.out, read(out.transposed(0, 1)), 1e-5, 0);
  }

  private void check(Device device, Planning planning, int width, int capacity) {
    var numbers = new Numbers(device);
    int pages = capacity / PAGE;
    Sample q = Sample.of(random, BFloat16.class, 1, 3, width);
    Sample k = Sample.of(random, BFloat16.class, 1, capacity, width);
    Sample v = Sample.of(random, BFloat16.class, 1, capacity, width);
    // Whole parts have no weight.
    for (int head = 0; head < 3; head++) {
      q.set(head * width, 1);
    }
    for (int key = 1; key < capacity * 3 / 4; key++) {
      k.set(key * width, key < 400 ? Float.NEGATIVE_INFINITY : -1e30f);
    }
    DeviceArray both = device.allocateArray(BFloat16.class, 2, pages, PAGE, 1, width);
    both.fill(BFloat16.valueOf(Float.NaN));
    DeviceArray table = numbers.ints(IntStream.range(0, pages).map(i -> i * 7 % pages).toArray());
    var cache = new PagedCache(both.select(0, 0), both.select(0, 1), table.reshape(1, pages));
    ModelKernels.on(device)
        .appendToCache(
            k.on(device).transposed(0, 1),
            v.on(device).transposed(0, 1),
            numbers.ints(new int[capacity]),
            numbers.ints(IntStream.range(0, capacity).toArray()),
            cache);
    DeviceArray position = numbers.ints(0);
    DeviceArray out = numbers.result(1, 3, width);
    List<Launch> launches =
        PagedAttention.plan(planning, q.on(device), numbers.ints(0), position, cache, out);
    assertEquals(2, launches.size());
    double[][] inputs = {q.values(), k.values(), v.values(), q.values()};
    try (Graph step = device.capture(() -> Calls.run(device, launches))) {
      for (int length : new int[] {1, 129, capacity - 75, capacity}) {
        position.setInt(0, length - 1);
        step.launch();
        float[] first = read(out);
        var exact = new ExactAttention(inputs, 3, 1, width, _ -> new int[] {0, length});
        assertClose(exact.out, first, 0x1p-8, 0);
        step.launch();
        assertArrayEquals(first, read(out));
      }
    }
  }
}
