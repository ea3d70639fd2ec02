package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.junit.KernelAssertions.assertClose;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** A product whose rows are picked by data, as in a mixture of experts. */
class GatheredProductTest {
  private static final int TILE = 128;
  private static final int DEPTH = 64;
  private static final int PITCH = 5 * DEPTH;
  private static final int ROWS = 200;
  private static final int PROGRAMS = 7;
  private static final int COUNT = PROGRAMS * TILE - 9;
  private static final Kernel KERNEL =
      Kernel.of(GatheredProductTest.class, "multiplies").withWarps(8);

  /** A negative pick stands for a row of zeros. */
  @CodeReflection
  static void multiplies(Ptr a, Ptr b, Ptr picks, Ptr c, int count, int k) {
    Tensor places = arange(0, TILE).add(programId(0) * TILE);
    Tensor rows = load(picks.add(places), places.lt(count), -1).expand(1);
    Tensor sum = zeros(float.class, TILE, TILE);
    for (int at = 0; at < k; at += DEPTH) {
      Tensor depth = arange(0, DEPTH).add(at).expand(0);
      Tensor x = load(a.add(rows.mul(PITCH)).add(depth), rows.ge(0).and(depth.lt(k)));
      Tensor y = b.shaped(TILE, PITCH).tiled(TILE, DEPTH).load(0, at / DEPTH);
      sum = dot(x, y.trans(), sum);
    }
    c.shaped(PROGRAMS * TILE, TILE).tiled(TILE, TILE).store(sum, programId(0), 0);
  }

  private static int[] picks() {
    return new Random(1).ints(COUNT, -3, ROWS).toArray();
  }

  private static Object[] arguments(int[] picks, float[] c, int k) {
    return new Object[] {
      Numbers.small(Type.FLOAT16, ROWS * PITCH, 3, 1).view(),
      Numbers.small(Type.FLOAT16, TILE * PITCH, 3, 2).view(),
      picks,
      c,
      COUNT,
      k
    };
  }

  private static float[] run(Device device, Kernel kernel, int[] picks, int k) {
    float[] c = new float[PROGRAMS * TILE * TILE];
    device.launch(kernel, Grid.of(PROGRAMS), arguments(picks, c, k));
    return c;
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void anyDepthIsRight(Device device) {
    try (Device cpu = Device.open("cpu")) {
      for (int[] depthAndStages : new int[][] {{304, 2}, {304, 1}, {48, 2}}) {
        int k = depthAndStages[0];
        float[] actual = run(device, KERNEL.withStages(depthAndStages[1]), picks(), k);
        assertClose(run(cpu, KERNEL, picks(), k), actual, 0, 0);
      }
    }
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void bothLoadsAreChecked(Device device) {
    int[] farRow = picks();
    farRow[300] = ROWS;
    assertFault("(a)", () -> run(device, KERNEL, farRow, 48));
    assertFault("(picks)", () -> run(device, KERNEL, Arrays.copyOf(picks(), COUNT - 1), 48));
  }

  private static void assertFault(String argument, Runnable launch) {
    String message = assertThrows(LaunchException.class, launch::run).getMessage();
    assertTrue(message.contains(argument), message);
  }

  @Test
  void theProducerGathersAndTheConsumersNeverMeet() {
    try (Device device = Device.open("sim:sm_90a")) {
      Object[] arguments = arguments(picks(), new float[PROGRAMS * TILE * TILE], 304);
      String report = device.emit(KERNEL, Kernel.Stage.REPORT, arguments);
      assertTrue(report.contains("cp.async by the producer, 16 bytes"), report);
      String schedule = device.emit(KERNEL, Kernel.Stage.TTGIR, arguments);
      String consumer = schedule.substring(schedule.indexOf("} consumer {"));
      assertTrue(consumer.contains("wait_products 1") && !consumer.contains("barrier"), consumer);
    }
  }
}
