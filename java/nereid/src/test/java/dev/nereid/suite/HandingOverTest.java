package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Device;
import dev.nereid.Graph;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** What the host gets from buffers and launches, when several queues or threads share the data. */
class HandingOverTest {
  private static final Kernel COPY = Kernel.of(HandingOverTest.class, "copy");
  private static final Kernel STRIPE = Kernel.of(HandingOverTest.class, "stripe");
  private static final int THREADS = 4;

  /** Reads {@code from} many times, so that it takes a while. */
  @CodeReflection
  static void copy(Ptr from, Ptr to, int at, int trips) {
    int value = 0;
    for (int i = 0; i < trips; i++) {
      value = load(from.offset(at), Hint.VOLATILE).intValue();
    }
    store(to, value);
  }

  /** Copies {@code value} to every {@code THREADS}th run of elements, for the first 256. */
  @CodeReflection
  static void stripe(Ptr x, Ptr value, int first, int run) {
    Tensor i = arange(0, 256);
    store(x.add(i.div(run).mul(THREADS * run).add(mod(i, run)).add(first)), load(value));
  }

  private static int first(Buffer buffer) {
    int[] value = new int[1];
    buffer.slice(0, 1).copyTo(value);
    return value[0];
  }

  @OnDevices
  void everyWayOutThrowsTheFaultOfAnotherQueueOnce(Device device) {
    Queue faulty = device.newQueue();
    Queue other = device.newQueue();
    Buffer source = device.upload(new int[] {7});
    Buffer spoilt = device.allocate(int.class, 1);
    Buffer derived = device.allocate(int.class, 1);
    Graph graph = faulty.prepare(COPY, Grid.of(1), source, spoilt, 1, 2);
    Runnable[] ways = {
      () -> first(spoilt),
      () -> spoilt.copyTo(derived),
      () -> other.launch(COPY, Grid.of(1), spoilt, new int[1], 0, 2),
      () -> {
        other.launch(COPY, Grid.of(1), spoilt, derived, 0, 2);
        first(derived);
      }
    };
    for (Runnable launch :
        new Runnable[] {
          graph::launch, () -> faulty.launch(COPY, Grid.of(1), source, spoilt, 1, 2)
        }) {
      for (Runnable way : ways) {
        launch.run();
        other.waitFor(faulty.record());
        assertEquals(7, first(source));
        assertFault(way::run, "out of bounds", "index 1");
        way.run();
        faulty.synchronize();
      }
    }
  }

  @OnDevices
  void aFaultSpoilsOnlyTheSliceThatItsLaunchWrites(Device device) {
    Queue faulty = device.newQueue();
    Buffer both = device.upload(new int[] {7, 8, 9});
    faulty.launch(COPY, Grid.of(1), both.slice(2, 1), both.slice(1, 1), 1, 2);
    assertEquals(7, first(both));
    assertFault(faulty::synchronize, "out of bounds");
  }

  @OnDevices
  void aFaultOutlivesAQueueThatWasDropped(Device device) throws InterruptedException {
    Buffer spoilt = device.allocate(int.class, 1);
    device.newQueue().launch(COPY, Grid.of(1), spoilt, spoilt, 1, 2);
    System.gc();
    Thread.sleep(50);
    assertFault(() -> first(spoilt), "out of bounds");
  }

  /** Only a GPU returns from a launch before it has finished. */
  @OnDevices
  void aCopyWaitsForEveryQueueInItsWay(Device device) {
    int slow = device.isGpu() ? 1 << 20 : 2;
    Queue early = device.newQueue();
    Queue late = device.newQueue();
    Buffer source = device.upload(new int[] {7});
    Buffer result = device.allocate(int.class, 1);
    Buffer ignored = device.allocate(int.class, 1);
    early.launch(COPY, Grid.of(1), source, result, 0, slow);
    late.launch(COPY, Grid.of(1), result, ignored, 0, 2);
    assertEquals(7, first(result));

    source.copyFrom(new int[] {8});
    early.launch(COPY, Grid.of(1), source, result, 0, slow);
    late.launch(COPY, Grid.of(1), source, ignored, 0, 2);
    source.copyFrom(new int[] {9});
    assertEquals(8, first(result));
  }

  @OnDevices(types = {boolean.class, byte.class, short.class, int.class, long.class})
  void threadsKeepEachOthersElements(Device device, Class<?> type) {
    // The larger array keeps its original on the device.
    for (int[] shape : new int[][] {{1, THREADS * 256}, {32, (1 << 20) + 3}}) {
      int run = shape[0];
      Object x = Array.newInstance(type, shape[1]);
      inThreads(
          thread -> {
            Queue queue = device.newQueue();
            Object value = Array.newInstance(type, 1);
            for (int round = 1; round <= 9; round++) {
              Array.set(value, 0, type == boolean.class ? round % 2 == 1 : (Object) (byte) round);
              queue.launch(STRIPE, Grid.of(1), x, value, thread * run, run);
              for (int i = 0; i < 256; i++) {
                int at = i / run * THREADS * run + i % run + thread * run;
                assertEquals(Array.get(value, 0), Array.get(x, at), "element " + at);
              }
            }
          });
      for (int at = 0; at < THREADS * 256; at++) {
        assertEquals(type == boolean.class ? "true" : "9", Array.get(x, at).toString());
      }
    }
  }

  @OnDevices
  void launchesKeepWhatAThreadWritesToPageLockedMemory(Device device) {
    int length = 3 << 20;
    try (Arena arena = Arena.ofShared()) {
      MemorySegment memory = device.allocatePageLocked(4L * length, arena);
      View x = View.of(memory, int.class);
      var launches =
          CompletableFuture.runAsync(
              () -> {
                for (int round = 1; round <= 5; round++) {
                  device.launch(STRIPE, Grid.of(1), x, new int[] {round}, length - 1024, 1);
                }
              });
      int count = 0;
      for (; !launches.isDone(); count++) {
        assertEquals(count, memory.getAtIndex(ValueLayout.JAVA_INT, length - 1023));
        memory.setAtIndex(ValueLayout.JAVA_INT, length - 1023, count + 1);
        Thread.yield();
      }
      launches.join();
      assertArrayEquals(
          new int[] {0, 5, count, 0, 0, 5},
          memory.asSlice(4L * (length - 1025), 24).toArray(ValueLayout.JAVA_INT));
    }
  }

  private static void inThreads(IntConsumer body) {
    CompletableFuture.allOf(
            IntStream.range(0, THREADS)
                .mapToObj(
                    thread ->
                        CompletableFuture.runAsync(
                            () -> body.accept(thread), Thread.ofPlatform()::start))
                .toArray(CompletableFuture[]::new))
        .join();
  }
}
