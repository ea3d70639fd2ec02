package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Every access is checked against the argument, or the slice, that its pointer came from. */
class BoundsTest {
  @CodeReflection
  static void copy(Ptr source, Ptr target, long from, long to) {
    Tensor i = arange(0, 128);
    store(target.offset(to).add(i), load(source.offset(from).add(i)));
  }

  @Everywhere
  void aFaultNamesArgumentIndexAndLine(TestDevice device) {
    Kernel copy = Kernel.of(BoundsTest.class, "copy");
    float[] source = new float[200];
    float[] target = new float[150];
    Arrays.fill(source, 5);
    Faults.assertFault(
        () -> device.launch(copy, Grid.of(1), source, target, 73L, 0L),
        "out of bounds",
        "source",
        "200",
        "BoundsTest.java:");
    Faults.assertFault(
        () -> device.launch(copy, Grid.of(1), source, target, 0L, -1L),
        "out of bounds",
        "target",
        "-1");
    for (long far : new long[] {1L << 32, 1L << 40, -(1L << 40), 1L << 60}) {
      Faults.assertFault(() -> device.launch(copy, Grid.of(1), source, target, far, 0L), "source");
    }
    Faults.assertFault(
        () -> device.launch(copy, Grid.of(1), new float[0], target, 0L, 0L), "source");
    device.launch(copy, Grid.of(1), source, target, 72L, 22L);
    assertEquals(5, target[149]);
  }

  @CodeReflection
  static void permute(Ptr source, Ptr target, Ptr from, Ptr to, int n) {
    Tensor i = arange(0, 1024);
    Tensor wanted = i.lt(n);
    store(target.add(load(to.add(i))), load(source.add(load(from.add(i))), wanted), wanted);
  }

  /** A GPU tests a thread's long indices together, by their two halves. */
  @OnDevices
  void eachLongIndexOfAGatherAndAScatterIsChecked(Device device) {
    Kernel permute = Kernel.of(BoundsTest.class, "permute");
    int[] source = IntStream.range(0, 1000).toArray();
    int[] target = new int[1000];
    // The last 24 of each are out of bounds, and masked.
    long[] from = IntStream.range(0, 1024).mapToLong(i -> 999 - i).toArray();
    long[] to = IntStream.range(0, 1024).asLongStream().toArray();
    Runnable launch = () -> device.launch(permute, Grid.of(1), source, target, from, to, 1000);
    launch.run();
    assertArrayEquals(IntStream.range(0, 1000).map(i -> 999 - i).toArray(), target);
    for (long bad : new long[] {1000, -1, (1L << 32) + 5, Long.MIN_VALUE + 5}) {
      for (long[] indices : new long[][] {from, to}) {
        long good = indices[777];
        indices[777] = bad;
        Faults.assertFault(launch::run, indices == from ? "source" : "target", "" + bad);
        indices[777] = good;
      }
    }
  }

  @CodeReflection
  static void digits(Ptr source, Ptr target, int narrow, long wide) {
    Tensor number = zeros(long.class);
    for (int k : staticRange(0, 4)) {
      number = number.mul(10).add(load(source.offset(narrow + k)));
    }
    for (int k : staticRange(0, 5)) {
      number = number.mul(10).add(load(source.offset(wide + k)));
    }
    store(target, number);
  }

  /** The CPU tests such loads together. */
  @OnDevices
  void eachOfSomeNeighbouringScalarsIsChecked(Device device) {
    Kernel digits = Kernel.of(BoundsTest.class, "digits");
    byte[] source = {1, 2, 3, 4, 5, 6};
    long[] target = new long[1];
    device.launch(digits, Grid.of(1), source, target, 2, 1L);
    assertEquals(345623456, target[0]);
    long[][] failing = {{3, 0, 6}, {-1, 0, -1}, {0, 2, 6}, {0, -1, -1}};
    for (long[] each : failing) {
      Faults.assertFault(
          () -> device.launch(digits, Grid.of(1), source, target, (int) each[0], each[1]),
          "index " + each[2]);
    }
    Faults.assertFault(
        () -> device.launch(digits, Grid.of(1), source, target, Integer.MAX_VALUE - 1, 0L),
        "source");
    Faults.assertFault(
        () -> device.launch(digits, Grid.of(1), new byte[2], target, 0, 0L), "source");
  }

  @Everywhere
  void aStoreOutsideItsSliceIsDroppedAndReportedAtTheNextWait(TestDevice device) {
    Kernel copy = device.configure(Kernel.of(BoundsTest.class, "copy"));
    int[] ones = new int[128];
    Arrays.fill(ones, 1);
    try (Buffer source = device.device().upload(ones);
        Buffer whole = device.device().allocate(int.class, 256)) {
      device.device().launch(copy, Grid.of(1), source, whole.slice(64, 100), 0L, -8L);
      Faults.assertFault(device.device()::synchronize, "out of bounds", "target");
      int[] after = new int[256];
      whole.copyTo(after);
      assertEquals(0, Arrays.stream(after, 0, 64).sum() + Arrays.stream(after, 164, 256).sum());
    }
  }

  @OnDevices({"cuda", "cpu"})
  void anUncheckedKernelReachesPastItsSlice(TestDevice device) {
    int[] values = IntStream.range(0, 128).toArray();
    int[] copied = new int[128];
    try (Buffer whole = device.device().upload(values)) {
      Kernel copy = Kernel.of(BoundsTest.class, "copy").unchecked();
      device.launch(copy, Grid.of(1), whole.slice(0, 4), copied, 0L, 0L);
    }
    assertArrayEquals(values, copied);
  }

  @CodeReflection
  static void discard(Ptr x) {
    store(x, load(x.add(arange(0, 128))).rank());
  }

  @OnDevices
  void anUnusedLoadIsCheckedOnlyByTheInterpreter(TestDevice device) {
    Kernel kernel = Kernel.of(BoundsTest.class, "discard");
    int[] x = new int[1];
    if (device.device().name().equals("interpreter")) {
      Faults.assertFault(() -> device.launch(kernel, Grid.of(1), x), "out of bounds");
    } else {
      device.launch(kernel, Grid.of(1), x);
      assertEquals(1, x[0]);
    }
  }

  @CodeReflection
  static void fillThenCopy(Ptr source, Ptr target, @Constant int size) {
    store(target.add(arange(0, 4)), 7);
    store(target.add(arange(0, size)), load(source.add(arange(0, size))));
  }

  @OnDevices
  void aFailureSpoilsAtMostWhatARunningKernelWrites(TestDevice device) {
    Kernel kernel = Kernel.of(BoundsTest.class, "fillThenCopy");
    int[] source = {1, 2, 3, 4};
    int[] target = new int[8];
    Faults.assertRefused(() -> device.launch(kernel, Grid.of(1), source, target, 0), "is empty");
    Faults.assertFault(() -> device.launch(kernel, Grid.of(1), source, target, "4"), "size");
    assertArrayEquals(new int[8], target);
    Faults.assertFault(() -> device.launch(kernel, Grid.of(1), source, target, 8), "out of bounds");
    assertArrayEquals(new int[] {1, 2, 3, 4}, source);
  }

  @CodeReflection
  static void count(Ptr bins, Ptr picks) {
    atomicAdd(bins.add(Sink.tile(picks, 64)), 1);
  }

  @CodeReflection
  static void product(Ptr a, Ptr b, Ptr out, int steps) {
    Tensor sum = zeros(float.class, 64, 64);
    for (int step = 0; step < steps; step++) {
      sum =
          dot(
              Sink.tile(a.offset(step * 2048), 64, 32),
              Sink.tile(b.offset(step * 2048), 32, 64),
              sum);
    }
    store(out.add(Sink.offsets(64, 64)), sum);
  }

  @OnDevices
  void atomicsAndPipelinedLoadsAreCheckedToo(TestDevice device) {
    int[] picks = new int[64];
    picks[41] = 10;
    Faults.assertFault(
        () -> device.launch(Kernel.of(BoundsTest.class, "count"), Grid.of(1), new int[10], picks),
        "out of bounds",
        "bins",
        "10");
    Kernel product = Kernel.of(BoundsTest.class, "product").withStages(3);
    View full = View.of(new short[4 * 2048], Float16.class);
    float[] out = new float[4096];
    device.launch(product, Grid.of(1), full, full, out, 4);
    Faults.assertFault(
        () -> device.launch(product, Grid.of(1), full, full.slice(0, 8191), out, 4),
        "out of bounds",
        "8191");
  }
}
