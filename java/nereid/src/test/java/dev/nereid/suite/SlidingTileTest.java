package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Kernel.Stage;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;

/**
 * A tile slides through a matrix, and the copy engine cannot move it where it crosses the end of a
 * row. So the producer goes back and forth between its plain trips and those that need threads.
 */
class SlidingTileTest {
  private static final int SIDE = 64;
  private static final int DEPTH = 16;
  private static final int CHUNK = 8;
  private static final int PITCH = 208;
  private static final Kernel SLIDE = Kernel.of(SlidingTileTest.class, "slide").withWarps(4);

  @CodeReflection
  static void slide(Ptr a, Ptr c, int first, int stride, int steps) {
    Tensor cells = arange(0, SIDE).expand(1).mul(PITCH).add(arange(0, DEPTH).expand(0));
    Tensor sum = zeros(float.class, SIDE, SIDE);
    for (int step = 0; step < steps; step++) {
      int start = (first + step * stride + programId(0)) * CHUNK;
      sum = dot(load(a.offset(start).add(cells)), load(a.add(cells)).trans(), sum);
    }
    store(c.offset(programId(0) * SIDE * SIDE).add(Sink.offsets(SIDE, SIDE)), sum);
  }

  @OnDevices
  void everyTripGetsItsOwnTile(TestDevice device) {
    Numbers a = Numbers.small(Type.FLOAT16, 2 * SIDE * PITCH, 4, 1);
    // The producer's table holds 32 trips. A tile crosses an end at chunks 25, 51, 77 and so on.
    int[][] walks = {{0, 1, 70}, {20, 1, 33}, {25, 2, 32}, {24, 3, 65}, {90, -1, 40}, {25, 0, 3}};
    for (int[] walk : walks) {
      var sums = new float[2 * SIDE * SIDE];
      device.launch(SLIDE, Grid.of(2), a.view(), sums, walk[0], walk[1], walk[2]);
      var expected = new float[sums.length];
      for (int cell = 0; cell < sums.length; cell++) {
        int program = cell / (SIDE * SIDE);
        for (int step = 0; step < walk[2]; step++) {
          int left = (walk[0] + step * walk[1] + program) * CHUNK + cell / SIDE % SIDE * PITCH;
          for (int k = 0; k < DEPTH; k++) {
            expected[cell] += (float) (a.real(left + k) * a.real(cell % SIDE * PITCH + k));
          }
        }
      }
      assertArrayEquals(expected, sums, "from chunk " + walk[0] + " by " + walk[1]);
    }
  }

  @OnDevices("sim:sm_90a")
  void plainTripsHaveALoopOfTheirOwn(Device device) {
    Numbers a = Numbers.small(Type.FLOAT16, 2 * SIDE * PITCH, 4, 1);
    Object[] arguments = {a.view(), new float[SIDE * SIDE], 0, 1, 70};
    String schedule = device.emit(SLIDE, Stage.TTGIR, arguments);
    assertTrue(schedule.contains("sched.foresee"), schedule);
    // Both copies of the loop's body publish a slot, but only one asks threads to fill it.
    String assembly = device.emit(SLIDE, Stage.ASM, arguments);
    assertEquals(2, assembly.lines().filter(line -> line.contains("arrive.expect_tx")).count());
    assertEquals(1, assembly.lines().filter(line -> line.contains("cp.async.wait_group")).count());
  }
}
