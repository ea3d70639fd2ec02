package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Graph;
import dev.nereid.Queue;
import dev.nereid.junit.OnDevices;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/** Memory and streams that Nereid shares. Page-locked memory stands for another library's. */
class ForeignMemoryTest {
  private static void count(Device device, Buffer x, int n) {
    device.forEach(n, i -> x.setInt(i, x.getInt(i) + i));
  }

  @OnCompilers
  void wrappedMemoryIsCheckedAndReleasedAfterItsLastUse(Device device) {
    var releases = new AtomicInteger();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment memory = device.allocatePageLocked(16, arena);
      Buffer x = device.wrap(memory.address(), int.class, 3, releases::incrementAndGet);
      assertFault(() -> device.wrap(memory.address() + 8, int.class, 2, () -> {}), "overlap");
      count(device, x, 4);
      assertFault(device::synchronize, "out of bounds");
      memory.fill((byte) 0);
      try (Graph graph = device.capture(() -> count(device, x, 3))) {
        x.close();
        graph.launch();
        graph.launch();
        assertEquals(0, releases.get());
      }
      assertEquals(1, releases.get());
      assertArrayEquals(new int[] {0, 2, 4, 0}, memory.toArray(JAVA_INT));
      device.wrap(memory.address(), int.class, 4, releases::incrementAndGet).close();
      assertEquals(2, releases.get());
    }
  }

  @OnCompilers
  void aWrongAddressIsRefused(Device device) {
    Buffer own = device.allocate(int.class, 4);
    assertEquals(own.address() + 8, own.slice(2, 1).address());
    assertFault(() -> device.wrap(own.address(), int.class, 1, () -> {}), "slice");
    assertFault(() -> device.wrap(own.address() + 1, int.class, 1, () -> {}), "aligned");
    assertFault(() -> device.wrap(0, int.class, 1, () -> {}), "not memory");
  }

  @OnCompilers
  void anAddressIsNotGivenBeforeAFault(Device device) {
    Buffer x = device.allocate(int.class, 2);
    try (Queue queue = device.newQueue()) {
      queue.forEach(3, i -> x.setInt(i, 1));
      assertFault(x::address, "out of bounds");
    }
  }

  @OnDevices
  void queuesShareAStreamOnlyOnACard(Device device) {
    if (!device.isGpu()) {
      assertFault(() -> device.queue().stream(), "CUDA");
      assertFault(() -> device.wrapStream(0), "CUDA");
      return;
    }
    Buffer x = device.allocate(int.class, 3);
    try (Queue twin = device.wrapStream(device.queue().stream())) {
      assertEquals(device.queue().stream(), twin.stream());
      count(device, x, 3);
      twin.forEach(3, i -> x.setInt(i, x.getInt(i) * 10));
      assertEquals(20, x.getInt(2));
    }
  }

  @OnDevices
  void hasFreeMemory(Device device) {
    assertTrue(device.freeMemory() > 1 << 20);
  }
}
