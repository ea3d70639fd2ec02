package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Graph;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Blocks that run one program after another, and carry work from each to the next. */
class PersistenceTest {
  private static final int ROWS = 128;
  private static final int STEP = 16;
  private static final int MOST_TRIPS = 9;
  private static final int DEPTH = STEP * MOST_TRIPS;
  private static final int NONE = -1;
  private static final Kernel KERNEL = Kernel.of(PersistenceTest.class, "multiplies").withWarps(8);

  /** Every program takes the same product, to some depth, and adds its own number. */
  @CodeReflection
  static void multiplies(
      Ptr a,
      Ptr b,
      Ptr c,
      int width,
      int pitch,
      int trips,
      int failing,
      @Constant int BN,
      @Constant boolean UNEVEN) {
    int program = programId(0) + numPrograms(0) * (programId(1) + numPrograms(1) * programId(2));
    deviceAssert(program != failing, "this program fails");
    Tensor sum = zeros(float.class, ROWS, BN);
    for (int trip = 0; trip < (UNEVEN ? program % trips : trips); trip++) {
      Tensor x = a.shaped(ROWS, DEPTH).tiled(ROWS, STEP).load(0, trip);
      sum = dot(x, b.shaped(BN, DEPTH).tiled(BN, STEP).load(0, trip).trans(), sum);
    }
    Tensor columns = arange(0, BN).expand(0);
    Tensor cells = c.add(arange(0, ROWS).add(program * ROWS).expand(1).mul(pitch)).add(columns);
    store(cells, sum.add(program).to(Float16.class), columns.lt(width));
  }

  /** The result's rows hold {@code width} elements of each tile's {@code columns}. */
  private record Problem(Device device, int columns, int width, int trips, boolean isUneven) {
    private int deep() {
      return device.name().startsWith("cuda") ? 50 : 2;
    }

    private Grid grid() {
      return Grid.of(3, 2, deep());
    }

    private Object[] arguments(Object a, Object b, Object c, int failing) {
      return new Object[] {a, b, c, width, columns, trips, failing, columns, isUneven};
    }

    String schedule() {
      try (Buffer in = device.allocate(Float16.class, 1 << 20);
          Buffer out = device.allocate(Float16.class, 1 << 20)) {
        device.prepare(KERNEL, grid(), arguments(in, in, out, NONE)).close();
        return device.emit(KERNEL, Kernel.Stage.TTGIR, arguments(in, in, out, NONE));
      }
    }

    /** Launches directly, then after a fault, and then twice in a graph. */
    void check() {
      int[] a = new Random(1).ints(ROWS * DEPTH, -1, 2).toArray();
      int[] b = new Random(2).ints(columns * DEPTH, -1, 2).toArray();
      short[] expected = expected(a, b);
      try (Buffer left = upload(a);
          Buffer right = upload(b);
          Buffer c = device.allocate(Float16.class, expected.length)) {
        Runnable launch = () -> device.launch(KERNEL, grid(), arguments(left, right, c, NONE));
        assertLeaves(expected, c, launch);
        if (isUneven) {
          assertThrows(
              LaunchException.class,
              () -> {
                device.launch(KERNEL, grid(), arguments(left, right, c, 7));
                device.synchronize();
              });
          assertLeaves(expected, c, launch);
          try (Graph graph = device.capture(launch)) {
            graph.launch();
            assertLeaves(expected, c, graph::launch);
          }
        }
      }
    }

    private static void assertLeaves(short[] expected, Buffer c, Runnable launch) {
      short[] actual = new short[expected.length];
      c.copyFrom(actual);
      launch.run();
      c.copyTo(actual);
      assertArrayEquals(expected, actual);
    }

    private Buffer upload(int[] values) {
      short[] bits = new short[values.length];
      for (int i = 0; i < bits.length; i++) {
        bits[i] = Float.floatToFloat16(values[i]);
      }
      Buffer buffer = device.allocate(Float16.class, bits.length);
      buffer.copyFrom(bits);
      return buffer;
    }

    private short[] expected(int[] a, int[] b) {
      int programs = 6 * deep();
      short[] all = new short[programs * ROWS * columns];
      int[] sums = new int[MOST_TRIPS + 1];
      for (int cell = 0; cell < ROWS * columns; cell++) {
        for (int k = 0, sum = 0; k < DEPTH; k++) {
          sum += a[cell / columns * DEPTH + k] * b[cell % columns * DEPTH + k];
          sums[k / STEP + 1] = sum;
        }
        for (int program = 0; program < programs && cell % columns < width; program++) {
          all[program * ROWS * columns + cell] =
              Float.floatToFloat16(sums[isUneven ? program % trips : trips] + program);
        }
      }
      return all;
    }
  }

  /** A loop may be over before the earlier store is. The engine cannot store a width of 201. */
  @OnDevices({"cuda", "sim:sm_90a"})
  void aStoreGoesOnUnderTheNextProgram(Device device) {
    for (int trips : new int[] {0, 2, MOST_TRIPS}) {
      new Problem(device, 256, 256, trips, false).check();
    }
    new Problem(device, 256, 201, 5, false).check();
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void blocksDrawProgramsOfUnequalLength(Device device) {
    new Problem(device, 256, 64, 5, true).check();
  }

  @Test
  void eachWayIsChosen() {
    try (Device device = Device.open("sim:sm_90a")) {
      for (boolean isUneven : new boolean[] {false, true}) {
        String schedule = new Problem(device, 256, 64, 5, isUneven).schedule();
        assertTrue(schedule.contains("sched.persistent"), schedule);
        assertEquals(isUneven, schedule.contains("sched.drawn_programs"), schedule);
        assertEquals(!isUneven, schedule.contains("sched.defer"), schedule);
      }
    }
  }
}
