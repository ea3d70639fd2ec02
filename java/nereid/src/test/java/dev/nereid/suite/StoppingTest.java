package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Graph;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Long loops end after a fault or a cancellation, and are otherwise not disturbed by polling. On a
 * card each loop ends by itself within a minute, and then sets a mark that fails the test.
 */
@ExtendWith(OlderCards.class)
@Timeout(value = 5, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StoppingTest {
  private static final Kernel LOOPS = Kernel.of(StoppingTest.class, "loops");
  private static final Kernel PRODUCTS = Kernel.of(StoppingTest.class, "products");
  private static final int TILE = 64;
  private static final int DEPTH = 32;

  /** A loop in each element, which the lanes of a warp leave at different times. */
  private static final Kernel LANES =
      Kernel.ofIr(
          """
          tt.func public @lanes(%x: !tt.ptr<i32>, %at: i32, %trips: i64) {
            %place = tt.addptr %x, %at : !tt.ptr<i32>, i32
            %first = tt.load %place : !tt.ptr<i32>
            %firsts = tt.splat %first : i32 -> tensor<64xi32>
            %lane = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
            %seeds = arith.addi %firsts, %lane : tensor<64xi32>
            %hashes = "tt.map_elementwise"(%seeds) <{pack = 1 : i32}> ({
            ^bb0(%seed: i32):
              %one = arith.constant 1 : i64
              %factor = arith.constant 31 : i32
              %from = arith.extsi %seed : i32 to i64
              %hash = scf.for %i = %from to %trips step %one iter_args(%h = %seed) -> i32 : i64 {
                %low = arith.trunci %i : i64 to i32
                %scaled = arith.muli %h, %factor : i32
                %next = arith.xori %scaled, %low : i32
                scf.yield %next : i32
              }
              tt.map_elementwise.return %hash : i32
            }) : (tensor<64xi32>) -> tensor<64xi32>
            %xs = tt.splat %x : !tt.ptr<i32> -> tensor<64x!tt.ptr<i32>>
            %places = tt.addptr %xs, %lane : tensor<64x!tt.ptr<i32>>, tensor<64xi32>
            tt.store %places, %hashes : tensor<64x!tt.ptr<i32>>
            tt.return
          }
          """);

  enum Loop {
    SEARCH,
    LOCK,
    ROW,
    NESTED,
    ARITHMETIC
  }

  /** {@code x} holds zeros, and each program first reads it at {@code at}. */
  @CodeReflection
  static void loops(Ptr x, Ptr out, int at, int trips, @Constant Loop form) {
    int result = load(x.offset(programId(0) == 0 ? at : 0)).intValue();
    switch (form) {
      case SEARCH -> {
        while (result < trips && load(x.offset(result & 63)).intValue() != 42) {
          result++;
        }
      }
      case LOCK -> {
        while (result < trips && atomicCas(x, 1, 2).intValue() != 1) {
          result++;
        }
      }
      case ROW -> {
        Tensor total = zeros(int.class, 256);
        for (int i = 0; i < trips; i++) {
          total = total.add(load(x.add(arange(0, 256).add(i % 4)))).add(1);
        }
        result += max(total).intValue();
      }
      case NESTED -> {
        int inner = Math.min(trips, 5);
        for (int i = 0; i < trips; i += inner) {
          for (int j = 0; j < inner; j++) {
            result += load(x.offset((i + j) & 63)).intValue() + 1;
          }
        }
      }
      default -> {
        long hash = 0;
        for (long i = 0; i < 64L * trips; i++) {
          hash = hash * 31 ^ i;
        }
        result += hash == 1 ? 0 : trips;
      }
    }
    store(out.offset(programId(0)), result);
  }

  enum Product {
    PLAIN,
    NESTED,
    UNDER_A_BRANCH,
    IN_A_WHILE,
    ENDED_BY_THE_SUM,
    BEFORE_A_LOCK
  }

  /** With {@code a} all ones, each element of the result is {@code DEPTH * trips}. */
  @CodeReflection
  static void products(Ptr a, Ptr x, Ptr out, int at, int trips, @Constant Product form) {
    TiledView left = a.shaped(TILE, 4 * DEPTH).tiled(TILE, DEPTH);
    TiledView right = a.shaped(4 * DEPTH, TILE).tiled(DEPTH, TILE);
    Tensor sum = zeros(float.class, TILE, TILE).add(load(x.offset(at)).to(float.class));
    switch (form) {
      case PLAIN -> {
        for (int i = 0; i < trips; i++) {
          sum = dot(left.load(0, i & 3), right.load(i & 3, 0), sum);
        }
      }
      case NESTED -> {
        int inner = Math.min(trips, 5);
        for (int i = 0; i < trips; i += inner) {
          for (int j = 0; j < inner; j++) {
            sum = dot(left.load(0, j & 3), right.load(j & 3, 0), sum);
          }
        }
      }
      case UNDER_A_BRANCH -> {
        for (int i = 0; i < trips; i++) {
          if (i != -at) {
            sum = dot(left.load(0, i & 3), right.load(i & 3, 0), sum);
          }
        }
      }
      case IN_A_WHILE -> {
        int i = 0;
        while (i != trips) {
          sum = dot(left.load(0, i & 3), right.load(i & 3, 0), sum);
          i++;
        }
      }
      case ENDED_BY_THE_SUM -> {
        for (int i = 0; i < trips && max(sum).floatValue() >= 0; i++) {
          sum = dot(left.load(0, i & 3), right.load(i & 3, 0), sum);
        }
      }
      default -> {
        // Producer warps take no part in the inner loop.
        int tries = 0;
        for (int i = 0; i < trips; i++) {
          sum = dot(left.load(0, i & 3), right.load(i & 3, 0), sum);
          while (tries < trips && atomicCas(x, 1, 2).intValue() != 1) {
            tries++;
          }
        }
      }
    }
    store(out.offset(programId(0)), max(sum).intValue());
  }

  private static int endless(Device device) {
    return device.isGpu() ? 1 << 25 : Integer.MAX_VALUE - 8;
  }

  /** Enough for several polls. */
  private static int many(Device device) {
    return device.isGpu() ? 100_005 : 205;
  }

  private static View ones() {
    var bits = new short[4 * DEPTH * TILE];
    Arrays.fill(bits, Float.floatToFloat16(1));
    return View.of(bits, Float16.class);
  }

  @Everywhere
  void aFaultEndsEveryKindOfLoop(TestDevice device) {
    int few = many(device.device());
    int endless = endless(device.device());
    for (Loop form : Loop.values()) {
      int[] out = new int[3];
      assertFault(
          () -> device.launch(LOOPS, Grid.of(3), new int[260], out, 260, endless, form),
          "index 260");
      assertEquals(0, out[0], form + " ran to its end");
      device.launch(LOOPS, Grid.of(3), new int[260], out, 2, few, form);
      assertArrayEquals(new int[] {few, few, few}, out, form.name());
    }
  }

  @OnDevices(
      warps = {4, 8},
      stages = {1, 3})
  void aFaultEndsPipelinedProducts(TestDevice device) {
    int few = device.device().isGpu() ? many(device.device()) : 70;
    int endless = endless(device.device());
    for (Product form : Product.values()) {
      int[] out = new int[2];
      assertFault(
          () -> device.launch(PRODUCTS, Grid.of(2), ones(), new int[2], out, 2, endless, form),
          "index 2");
      assertEquals(0, out[0], form + " ran to its end");
      device.launch(PRODUCTS, Grid.of(2), ones(), new int[3], out, 2, few, form);
      assertArrayEquals(new int[] {DEPTH * few, DEPTH * few}, out, form.name());
    }
  }

  @OnDevices("sim:sm_90a")
  void thoseProductsHaveProducerWarps(Device device) {
    for (Product form : new Product[] {Product.PLAIN, Product.NESTED, Product.BEFORE_A_LOCK}) {
      String code =
          device.emit(PRODUCTS, Kernel.Stage.ASM, ones(), new int[3], new int[2], 2, 70, form);
      assertTrue(code.contains("cp.async.bulk.tensor"), form.name());
    }
  }

  /** Two stages of these tiles take all of an AMD card's shared memory. */
  @CodeReflection
  static void filling(Ptr a, Ptr x, Ptr out, int at, int trips) {
    TiledView left = a.shaped(128, 256).tiled(128, 128);
    TiledView right = a.shaped(256, 128).tiled(128, 128);
    Tensor sum = zeros(int.class, 128, 128).add(load(x.offset(at)));
    for (int i = 0; i < trips; i++) {
      sum = dot(left.load(0, i & 1), right.load(i & 1, 0), sum);
    }
    out.shaped(128, 128).tiled(128, 128).store(sum, 0, 0);
  }

  @OnDevices("sim:gfx942")
  void aPollNeedsNoSharedMemoryOfItsOwn(Device device) {
    Kernel kernel = Kernel.of(StoppingTest.class, "filling").withStages(2);
    var a = new byte[128 * 256];
    Arrays.fill(a, (byte) 1);
    int[] out = new int[128 * 128];
    String report = device.emit(kernel, Kernel.Stage.REPORT, a, new int[3], out, 2, 40);
    assertTrue(report.contains("65536"), report);
    assertFault(
        () -> device.launch(kernel, Grid.of(1), a, new int[2], out, 2, endless(device)), "index 2");
    device.launch(kernel, Grid.of(1), a, new int[3], out, 2, 40);
    assertArrayEquals(new int[] {128 * 40}, Arrays.stream(out).distinct().toArray());
  }

  /** A step that is loaded from outside its array is zero. */
  @OnDevices({"cpu", "sim:sm_80", "sim:sm_90a"})
  void aProductLoopTakesAnyStep(Device device) {
    Object[] arguments = {ones(), new int[3], new int[2], 2, 70, Product.PLAIN};
    String text = device.emit(PRODUCTS, Kernel.Stage.TTIR, arguments);
    Matcher load = Pattern.compile("(%\\w+) = tt.load [^<\\n]*!tt.ptr<i32>").matcher(text);
    assertTrue(load.find(), text);
    Kernel stepped = Kernel.ofIr(text.replaceFirst(" step %\\w+", " step " + load.group(1)));
    int[] out = new int[1];
    assertFault(() -> device.launch(stepped, Grid.of(1), ones(), new int[2], out, 2, 9), "index 2");
    device.launch(stepped, Grid.of(1), ones(), new int[] {0, 0, 3}, out, 2, 301);
    assertEquals(3 + DEPTH * 101, out[0]);
  }

  @OnCompilers
  void aFaultEndsTheLoopsOfLanes(TestDevice device) {
    long endless = device.device().isGpu() ? 1L << 30 : Long.MAX_VALUE;
    assertFault(() -> device.launch(LANES, Grid.of(1), new int[64], 64, endless), "index 64");

    int few = 20 * many(device.device());
    int[] expected = new int[64];
    for (int lane = 0; lane < expected.length; lane++) {
      expected[lane] = lane;
      for (int i = lane; i < few; i++) {
        expected[lane] = expected[lane] * 31 ^ i;
      }
    }
    int[] x = new int[64];
    device.launch(LANES, Grid.of(1), x, 2, (long) few);
    assertArrayEquals(expected, x);
  }

  /** On a card, most of these elements learn of the fault from each other, not from the host. */
  @OnDevices(value = {"cuda", "cpu", "sim:sm_90a", "sim:gfx942"})
  void aFaultEndsTheLoopsOfAllElements(Device device) {
    int n = device.isGpu() ? 1 << 19 : 200;
    int[] hashes = new int[n];
    assertFault(
        () -> device.forEach(n, i -> hashes[i] = hashUntil(Long.MAX_VALUE, 1000 / i)), "element 0");

    int trips = 20 * many(device);
    device.forEach(37, i -> hashes[i] = hashUntil(trips + i, i));
    for (int i = 0; i < 37; i++) {
      assertEquals(hashUntil(trips + i, i), hashes[i]);
    }
  }

  /** The hash stays odd, so the second exit is never taken. */
  private static int hashUntil(long trips, int seed) {
    int hash = seed | 1;
    for (long trip = 0; trip < trips && hash != 0; trip++) {
      hash = hash * 31 + 2 * (int) trip;
    }
    return hash;
  }

  @OnDevices
  void aFaultStopsOnlyItsOwnLaunch(Device device) {
    int few = many(device);
    Buffer x = device.allocate(int.class, 260);
    Buffer spoilt = device.allocate(int.class, 1);
    Buffer sound = device.allocate(int.class, 2);
    Runnable faulty = () -> device.launch(LOOPS, Grid.of(1), x, spoilt, 260, few, Loop.ROW);
    faulty.run();
    device.launch(LOOPS, Grid.of(1), x, sound.slice(0, 1), 2, few, Loop.ROW);
    assertFault(device::synchronize, "index 260");
    try (Graph graph =
        device.capture(
            () -> {
              faulty.run();
              device.launch(LOOPS, Grid.of(1), x, sound.slice(1, 1), 2, few, Loop.ROW);
            })) {
      graph.launch();
    }
    assertFault(device::synchronize, "index 260");
    int[] out = new int[2];
    sound.copyTo(out);
    assertArrayEquals(new int[] {few, few}, out);
  }

  @OnDevices
  void aCancelledQueueStaysUsable(Device device) {
    int few = many(device);
    Queue queue = device.newQueue();
    Buffer x = device.allocate(int.class, 260);
    Buffer out = device.allocate(int.class, 2);
    for (Loop form : new Loop[] {Loop.LOCK, Loop.ROW}) {
      device.compile(LOOPS, x, out, 2, endless(device), form);
      cancelDuring(
          queue::cancel,
          () -> {
            queue.launch(LOOPS, Grid.of(2), x, out, 2, endless(device), form);
            out.copyTo(new int[2]);
          });
      queue.cancel();
      int[] result = new int[2];
      queue.launch(LOOPS, Grid.of(2), x, result, 2, few, form);
      assertArrayEquals(new int[] {few, few}, result);
    }
    Object[] product = {ones(), new int[3], new int[2], 2, endless(device), Product.PLAIN};
    device.compile(PRODUCTS, product);
    cancelDuring(device::cancel, () -> queue.launch(PRODUCTS, Grid.of(2), product));
  }

  @OnDevices({"cpu", "sim", "interpreter"})
  void theHostStartsNoMoreProgramsOfACancelledLaunch(Device device) {
    Grid huge = Grid.of(1, 65_535, 65_535);
    Object[] arguments = {new int[260], new int[1], 2, 2, Loop.SEARCH};
    device.compile(LOOPS, arguments);
    cancelDuring(device::cancel, () -> device.launch(LOOPS, huge, arguments));
  }

  private static CompletableFuture<Void> expectCancellation(Runnable launch) {
    return CompletableFuture.runAsync(
        () -> assertFault(launch::run, "cancelled"), Thread.ofPlatform().daemon()::start);
  }

  /** It cancels again and again, since it cannot know when the launch has been made. */
  private static void cancelDuring(Runnable cancel, Runnable launch) {
    var running = expectCancellation(launch);
    while (!running.isDone()) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
      cancel.run();
    }
    running.join();
  }

  @OnDevices({"cuda", "cpu", "sim:sm_80", "interpreter"})
  void closingCancelsWhatDoesNotEnd(Device device) throws InterruptedException {
    Device closing = Device.open(device.name());
    Queue queue = closing.newQueue();
    Object[] arguments = {new int[260], new int[1], 2, endless(device), Loop.LOCK};
    closing.compile(LOOPS, arguments);
    var running = expectCancellation(() -> queue.launch(LOOPS, Grid.of(1), arguments));
    Thread.sleep(1000);
    closing.close();
    running.join();
    int[] out = new int[1];
    device.launch(LOOPS, Grid.of(1), new int[260], out, 2, 7, Loop.LOCK);
    assertEquals(7, out[0]);
  }
}
