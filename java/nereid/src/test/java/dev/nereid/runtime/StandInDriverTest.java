package dev.nereid.runtime;

import static dev.nereid.runtime.Failures.assertFails;
import static dev.nereid.runtime.Failures.assertSays;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.NereidException;
import dev.nereid.Queue;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The CUDA device against the driver of tests/driver, which has 256 MiB and runs no code. */
class StandInDriverTest {
  private static ChildJvm jvm(Path folder) throws Exception {
    Path driver = ChildJvm.library().resolveSibling("../stand-in");
    return new ChildJvm(folder)
        .withVariable("LD_LIBRARY_PATH", driver.toString())
        .withVariable("NEREID_DEVICE", "");
  }

  static void moveData() throws InterruptedException {
    try (Device device = Device.open()) {
      assertSays(device.toString(), "cuda:0", "Stand-in 90");
      var tests = new BufferTest();
      Thread.ofVirtual().start(() -> device.upload(new float[1 << 22]).close()).join();
      tests.largeTransfersArriveWhole(device);
      tests.copiesMayOverlapButMustMatch(device);
      tests.noEarlierDataShowsThroughThePool(device);

      // Together these are four times the card.
      for (int i = 0; i < 10; i++) {
        device.allocate(byte.class, 100 << 20);
      }
      Buffer most = device.allocate(byte.class, 200 << 20);
      assertFails(NereidException.class, () -> device.upload(new int[20 << 20]), "out of memory");
      most.close();
      float[] y = {1, 2};
      Saxpy.launch(device.queue(), new float[2], y, 0, 2);
      assertEquals(2, y[1]);
    }
  }

  @Test
  void transfersWorkAndDroppedBuffersMakeWay(@TempDir Path folder) throws Exception {
    assertEquals("", jvm(folder).call(StandInDriverTest.class, "moveData"));
  }

  static void share() {
    try (Device device = Device.open()) {
      long free = device.freeMemory();
      Buffer buffer = device.allocate(byte.class, 64 << 20);
      assertEquals(free - (64 << 20), device.freeMemory());
      assertFails(() -> device.wrap(buffer.address(), int.class, 1, () -> {}), "overlap");
      assertFails(() -> device.wrap(4096, int.class, 1, () -> {}), "not memory");
      try (Queue twin = device.wrapStream(device.queue().stream())) {
        assertEquals(device.queue().stream(), twin.stream());
      }
      buffer.close();
      assertEquals(free, device.freeMemory());
    }
  }

  @Test
  void addressesStreamsAndFreeMemoryComeFromTheDriver(@TempDir Path folder) throws Exception {
    assertEquals("", jvm(folder).call(StandInDriverTest.class, "share"));
  }

  static void printStagingMib() {
    byte[] data = new byte[200 << 20];
    Arrays.fill(data, (byte) 1);
    try (Device device = Device.open()) {
      Buffer buffer = device.allocate(byte.class, data.length);
      long before = Footprint.residentMib();
      buffer.copyFrom(data);
      buffer.copyTo(data);
      System.out.print(Footprint.residentMib() - before);
    }
  }

  @Test
  void stagingMemoryIsBounded(@TempDir Path folder) throws Exception {
    ChildJvm jvm = jvm(folder).withOptions("-Xmx320m", "-XX:ActiveProcessorCount=32");
    long mib = Long.parseLong(jvm.call(StandInDriverTest.class, "printStagingMib"));
    assertTrue(mib < 64, mib + " MiB");
  }

  private static String identity(String eachByte) {
    return "cuda:GPU-xxxx-xx-xx-xx-xxxxxx".replace("x", eachByte);
  }

  static void openByIdentity() {
    try (Device device = Device.open(identity("a1"))) {
      assertEquals("cuda:1", device.name());
    }
    assertFails(NereidException.class, () -> Device.open(identity("a2")), "no card with that UUID");
  }

  @Test
  void aCardOpensByItsUuid(@TempDir Path folder) throws Exception {
    ChildJvm jvm = jvm(folder).withVariable("STAND_IN_CARDS", "90,80");
    assertEquals("", jvm.call(StandInDriverTest.class, "openByIdentity"));
  }

  static void openWithAnOldDriver() {
    assertFails(NereidException.class, Device::open, "too old", "NEREID_DEVICE=cpu");
    Device.open("cpu").close();
  }

  @Test
  void aBrokenGpuIsAnErrorButTheCpuStillOpens(@TempDir Path folder) throws Exception {
    ChildJvm jvm = jvm(folder).withVariable("STAND_IN_VERSION", "11040");
    assertEquals("", jvm.call(StandInDriverTest.class, "openWithAnOldDriver"));
  }
}
