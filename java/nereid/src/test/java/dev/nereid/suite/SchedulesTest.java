package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.junit.KernelAssertions.assertClose;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Products as people write them. Each form gets its fast path, and gives what the interpreter
 * gives.
 */
@ExtendWith(OlderCards.class)
class SchedulesTest {
  private static final int TILE = 64;
  private static final int DEPTH = 32;
  private static final int PITCH = 320;
  private static final int ROWS = 4 * TILE;
  private static final Kernel KERNEL = Kernel.of(SchedulesTest.class, "multiplies");

  enum Form {
    CLAMPED_BY_WHERE,
    CLAMPED_BY_MINIMUM,
    PITCH_IS_A_SUM,
    PITCH_IS_LOADED,
    GATHERED_ROWS,
    UNPACKED_WEIGHTS,
    WEIGHTS_PICKED_BY_DATA,
    WEIGHTS_PICKED_BY_THE_CALLER,
    UNIT_AXIS,
    BATCH,
    PADDED_WITH_ONES,
    MASKED_FROM_BELOW,
    MASKED_ONLY_AT_THE_EDGE,
    TWO_SUMS,
    ONE_SUM_OF_TWO_PRODUCTS,
    UNDER_A_BRANCH,
    IN_A_WHILE,
    SCALED_BY_A_VECTOR,
    SCALED_BY_A_MATRIX,
    NO_LOOP,
    EIGHT_ROWS,
    FOUR_ROWS,
    PERSISTENT,
    STEALING
  }

  @CodeReflection
  private static Tensor cells(Ptr matrix, Tensor rows, Tensor columns, int pitch) {
    return matrix.add(rows.expand(1).mul(pitch)).add(columns.expand(0));
  }

  /** The lanes past {@code end} give zero. */
  @CodeReflection
  private static Tensor slice(Ptr matrix, Tensor rows, Tensor depth, int pitch, int end) {
    return load(cells(matrix, rows, depth, pitch), depth.lt(end).expand(0));
  }

  /** Each trip's product is of a slice of {@code a} and a transposed slice of {@code b}. */
  @CodeReflection
  static void multiplies(
      Ptr a,
      Ptr b,
      Ptr bytes,
      Ptr picks,
      Ptr counter,
      Ptr c,
      int m,
      int k,
      int pitch,
      @Constant Form form) {
    int height = form == Form.EIGHT_ROWS ? 8 : form == Form.FOUR_ROWS ? 4 : TILE;
    int top = programId(0) * TILE;
    Tensor rows = arange(0, height).add(top);
    Tensor columns = arange(0, TILE);
    Tensor sum = zeros(float.class, height, TILE);
    Tensor second = sum;
    if (form == Form.PERSISTENT || form == Form.STEALING) {
      takesManyTiles(a, b, counter, c, k, pitch, form);
      return;
    }
    if (form == Form.NO_LOOP) {
      Tensor depth = arange(0, DEPTH);
      sum = dot(slice(a, rows, depth, pitch, k), slice(b, columns, depth, pitch, k).trans());
      Tensor later = slice(b, columns, columns.add(TILE), pitch, k);
      sum = dot(sum.minimum(2).maximum(-2).to(Float16.class), later, sum);
    }
    int next = 0;
    while (form == Form.IN_A_WHILE && next < k) {
      Tensor depth = arange(0, DEPTH).add(next);
      sum = dot(slice(a, rows, depth, pitch, k), slice(b, columns, depth, pitch, k).trans(), sum);
      next += DEPTH * (1 + load(picks.offset(next)).intValue() % 2);
    }
    for (int at = 0; at < k && form != Form.NO_LOOP && form != Form.IN_A_WHILE; at += DEPTH) {
      Tensor depth = arange(0, DEPTH).add(at);
      Tensor x = leftTile(a, picks, rows, depth, top, at, m, k, pitch, form);
      Tensor y = rightTile(b, bytes, picks, columns, depth, at, k, pitch, form).trans();
      switch (form) {
        case TWO_SUMS -> {
          sum = dot(x, y, sum);
          second = dot(x, slice(a, columns, depth, pitch, k).trans(), second);
        }
        case ONE_SUM_OF_TWO_PRODUCTS ->
            sum = dot(x, slice(a, columns, depth, pitch, k).trans(), dot(x, y, sum));
        case UNDER_A_BRANCH -> {
          if (load(picks.offset(at / DEPTH)).intValue() % 3 != 0) {
            sum =
                dot(slice(a, rows, depth, pitch, k), slice(b, rows, depth, pitch, k).trans(), sum);
          }
        }
        case SCALED_BY_A_VECTOR ->
            sum = sum.add(dot(x, y).mul(load(b.offset(at).add(rows)).expand(1)));
        case SCALED_BY_A_MATRIX ->
            sum = sum.add(dot(x, y).mul(load(cells(b.offset(at), rows, columns, pitch))));
        case BATCH -> {
          TiledView pairs =
              a.shaped(2, TILE, k).strided(TILE * pitch, pitch, 1).tiled(2, TILE, DEPTH);
          Tensor both = pairs.load(0, 0, at / DEPTH);
          sum = sum.add(dot(both, both.permute(0, 2, 1)).sum(0));
        }
        default -> sum = dot(x, y, sum);
      }
    }
    store(cells(c, rows, columns, TILE), sum.sub(second), rows.lt(m).expand(1));
  }

  @CodeReflection
  private static Tensor leftTile(
      Ptr a,
      Ptr picks,
      Tensor rows,
      Tensor depth,
      int top,
      int at,
      int m,
      int k,
      int pitch,
      @Constant Form form) {
    Tensor inside = depth.lt(k).expand(0);
    Tensor plain = cells(a, rows, depth, pitch);
    return switch (form) {
      case CLAMPED_BY_WHERE -> slice(a, where(rows.lt(m), rows, 0), depth, pitch, k);
      case CLAMPED_BY_MINIMUM -> slice(a, rows.minimum(m - 1), depth, pitch, k);
      case PITCH_IS_A_SUM -> slice(a, rows, depth, pitch - 64, k);
      case PITCH_IS_LOADED -> slice(a, rows, depth, load(picks.offset(ROWS)).intValue(), k);
      case GATHERED_ROWS -> slice(a, load(picks.add(rows)), depth, pitch, k);
      case UNIT_AXIS ->
          a.shaped(4, TILE, k)
              .strided(TILE * pitch, pitch, 1)
              .tiled(1, TILE, DEPTH)
              .load(top / TILE, 0, at / DEPTH)
              .reshape(TILE, DEPTH);
      case PADDED_WITH_ONES -> load(plain, inside.and(rows.lt(m - 9).expand(1)), 1);
      case MASKED_FROM_BELOW ->
          load(cells(a, rows.sub(1), depth, pitch), inside.and(rows.ge(1).expand(1)));
      case MASKED_ONLY_AT_THE_EDGE -> at + DEPTH > k ? load(plain, inside) : load(plain);
      default -> load(plain, inside);
    };
  }

  @CodeReflection
  private static Tensor rightTile(
      Ptr b,
      Ptr bytes,
      Ptr picks,
      Tensor columns,
      Tensor depth,
      int at,
      int k,
      int pitch,
      @Constant Form form) {
    if (form == Form.UNPACKED_WEIGHTS) {
      Tensor packed = slice(bytes, columns, arange(0, DEPTH / 2).add(at / 2), pitch, k);
      Tensor nibbles = interleave(packed.and(15), packed.shr(4).and(15));
      Tensor scales = load(b.add(columns)).expand(1);
      return nibbles.sub(8).xor(3).add(1).to(Float16.class).mul(scales);
    }
    if (form == Form.WEIGHTS_PICKED_BY_DATA) {
      int expert = load(picks.offset(programId(0))).intValue() % 4;
      return slice(bytes.offset(expert * TILE * pitch), columns, depth, pitch, k).to(Float16.class);
    }
    if (form == Form.WEIGHTS_PICKED_BY_THE_CALLER) {
      return slice(bytes.offset(TILE * pitch), columns, depth, pitch, k).to(Float16.class);
    }
    return slice(b, columns, depth, pitch, k);
  }

  @CodeReflection
  private static void takesManyTiles(
      Ptr a, Ptr b, Ptr counter, Ptr c, int k, int pitch, @Constant Form form) {
    Tensor columns = arange(0, TILE);
    if (form == Form.STEALING) {
      atomicAdd(counter, 1);
    }
    for (int tile = programId(0); tile < ROWS / TILE; tile += numPrograms(0)) {
      Tensor rows = columns.add(tile * TILE);
      Tensor sum = zeros(float.class, TILE, TILE);
      for (int at = 0; at < k; at += DEPTH) {
        Tensor depth = arange(0, DEPTH).add(at);
        sum = dot(slice(a, rows, depth, pitch, k), slice(b, columns, depth, pitch, k).trans(), sum);
      }
      store(cells(c, rows, columns, TILE), sum);
      if (form == Form.STEALING) {
        atomicAdd(counter, 1);
      }
    }
  }

  /** {@code loadedPitch} goes behind the picks. */
  private static Object[] arguments(Form form, float[] c, int m, int k, int loadedPitch) {
    int[] picks = new Random(3).ints(ROWS + 1, 0, ROWS).toArray();
    picks[ROWS] = loadedPitch;
    return new Object[] {
      Numbers.small(Type.FLOAT16, ROWS * PITCH, 3, 1).view(),
      Numbers.small(Type.FLOAT16, ROWS * PITCH, 3, 2).view(),
      Numbers.small(Type.BYTE, ROWS * PITCH, 100, 4).view(),
      picks,
      new int[1],
      c,
      m,
      k,
      PITCH,
      form
    };
  }

  private static void compare(TestDevice device, int m, int k, int loadedPitch) {
    try (Device interpreter = Device.open("interpreter")) {
      assertAll(
          Stream.of(Form.values())
              .map(
                  form ->
                      () -> {
                        float[] expected = new float[ROWS * TILE];
                        Arrays.fill(expected, 7);
                        float[] actual = expected.clone();
                        Grid grid = Grid.of(3);
                        interpreter.launch(
                            KERNEL, grid, arguments(form, expected, m, k, loadedPitch));
                        device.launch(KERNEL, grid, arguments(form, actual, m, k, loadedPitch));
                        assertAll(form.name(), () -> assertClose(expected, actual, 0, 0));
                      }));
    }
  }

  @OnDevices({"cuda", "sim:sm_90a", "sim:sm_80"})
  void eachFormIsRight(TestDevice device) {
    compare(device, 170, 208, 272);
  }

  @Tag("slow")
  @AtEveryStageCount
  void eachFormIsRightAtOtherSizes(TestDevice device) {
    compare(device, 100, 16, 269);
    compare(device, 192, 150, 256);
  }

  /** The report and the scheduled IR. */
  private static String scheduleOf(String target, Form form) {
    try (Device device = Device.open("sim:" + target)) {
      Object[] arguments = arguments(form, new float[ROWS * TILE], 176, 208, 272);
      return device.emit(KERNEL, Kernel.Stage.REPORT, arguments)
          + device.emit(KERNEL, Kernel.Stage.TTGIR, arguments);
    }
  }

  /** Asserts that the schedule has each pattern so many times. */
  private static String assertHas(String target, Form form, Object... countsAndPatterns) {
    String schedule = scheduleOf(target, form);
    for (int i = 0; i < countsAndPatterns.length; i += 2) {
      String pattern = (String) countsAndPatterns[i + 1];
      assertEquals(
          (int) countsAndPatterns[i],
          Pattern.compile(pattern).matcher(schedule).results().count(),
          () -> form + ", " + pattern + "\n" + schedule);
    }
    return schedule;
  }

  @Test
  void theCopyEngineTakesWhatIsNearlyARectangle() {
    assertAll(
        Stream.of(
                Form.CLAMPED_BY_WHERE,
                Form.CLAMPED_BY_MINIMUM,
                Form.PITCH_IS_A_SUM,
                Form.UNIT_AXIS,
                Form.PADDED_WITH_ONES,
                Form.MASKED_ONLY_AT_THE_EDGE)
            .map(form -> () -> assertHas("sm_90a", form, 2, "load: TMA")));
  }

  @Test
  void aTileThatIsCutFromBelowIsStillCopiedInVectors() {
    assertHas("sm_90a", Form.MASKED_FROM_BELOW, 2, "sched.copy \\S+ \\S+ to \\S+ \\{.*bytes = 16");
  }

  @Test
  void threadsCopyWideAndAheadWhatTheEngineCannot() {
    assertAll(
        () -> assertHas("sm_90a", Form.PITCH_IS_LOADED, 1, "load: cp.async, 16 bytes"),
        () -> assertHas("sm_80", Form.BATCH, 1, "load: cp.async, 16 bytes", 1, "alloc [2-4] of"),
        () -> assertHas("sm_80", Form.UNDER_A_BRANCH, 2, "load: cp.async", 1, "alloc [2-4] of"));
  }

  @Test
  void productsStayInFlight() {
    assertAll(
        () -> assertHas("sm_90a", Form.GATHERED_ROWS, 1, "\\{lags,", 1, "wait_products 1"),
        () -> assertHas("sm_90a", Form.BATCH, 1, "dot: wgmma", 1, "sched.async"),
        () -> assertHas("sm_90a", Form.UNDER_A_BRANCH, 1, "wait_products 1"),
        () -> assertHas("sm_90a", Form.IN_A_WHILE, 1, "scf.while.*\\(.*f32", 1, "wait_products 1"),
        () -> assertHas("sm_90a", Form.TWO_SUMS, 1, "wait_products 2"),
        () -> assertHas("sm_90a", Form.ONE_SUM_OF_TWO_PRODUCTS, 1, "wait_products 2"));
  }

  @Test
  void weightsAreUnpackedInRegistersAndNotCopiedWhole() {
    assertHas("sm_80", Form.UNPACKED_WEIGHTS, 2, "load: cp.async, 16 bytes");
    assertHas("sm_90a", Form.UNPACKED_WEIGHTS, 1, "sched.transposed", 1, "operand in registers");
    for (Form form : List.of(Form.WEIGHTS_PICKED_BY_DATA, Form.WEIGHTS_PICKED_BY_THE_CALLER)) {
      String picked = assertHas("sm_90a", form, 2, "load: TMA");
      assertFalse(picked.contains("repack"), picked);
    }
  }

  @Test
  void otherLoadsOfTheLoopStartEarlyToo() {
    assertHas("sm_90a", Form.SCALED_BY_A_VECTOR, 2, "sched.start_load");
    assertHas("sm_90a", Form.SCALED_BY_A_MATRIX, 3, "load: TMA");
  }

  @Test
  void withNoLoopAllCopiesStartBeforeTheFirstWait() {
    String schedule = assertHas("sm_90a", Form.NO_LOOP, 3, "load: cp.async, 16 bytes");
    assertTrue(schedule.lastIndexOf("start_copy") < schedule.indexOf("wait_copies 1"), schedule);
  }

  @Test
  void aFewRowsAreMultipliedAsColumns() {
    assertHas("sm_90a", Form.EIGHT_ROWS, 1, "wgmma.m64n8k16");
    assertHas("sm_80", Form.FOUR_ROWS, 1, "sched.transposed");
  }

  @Test
  void theCopyEngineStoresInLoopsAndBesideAtomics() {
    assertHas("sm_90a", Form.PERSISTENT, 1, "store: TMA", 1, "sched.wait_stores");
    assertHas("sm_90a", Form.STEALING, 1, "store: TMA", 3, "sched.wait_stores");
  }
}
