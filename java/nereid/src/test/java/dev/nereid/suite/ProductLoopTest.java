package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.junit.KernelAssertions.assertClose;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;

/**
 * Loops around a {@code dot} that are nearly a plain product, each in a way that a pipeline or the
 * copy engine could get wrong. The interpreter says what is right.
 */
@ExtendWith(OlderCards.class)
class ProductLoopTest {
  private static final int TILE = 64;
  private static final int DEPTH = 32;
  private static final int PROGRAMS = 5;
  private static final int SIDE = 208;

  enum Control {
    BACKWARDS,
    NESTED,
    SKIPPING,
    ENDED_BY_THE_SUM,
    BOUND_IN_MEMORY,
    SOME_PROGRAMS_RETURN,
    CARRIED_OPERAND,
    TILE_USED_AGAIN,
    TWO_SUMS,
    SUM_READ_IN_THE_LOOP,
    STORES_IN_THE_LOOP
  }

  enum Operand {
    PADDED_WITH_ONES,
    SHIFTED_WINDOW,
    GATHERED_ROWS,
    INDIRECT_TILES,
    TRIANGLE,
    EITHER_ARGUMENT,
    COMPUTED,
    ANY_PITCH
  }

  @CodeReflection
  static void controlled(Ptr a, Ptr b, Ptr picks, Ptr c, int k, int knob, @Constant Control form) {
    int program = programId(0);
    TiledView left = a.shaped(SIDE, k).strided(SIDE, 1).tiled(TILE, DEPTH);
    TiledView right = b.shaped(k, SIDE).tiled(DEPTH, TILE);
    TiledView result = c.shaped(PROGRAMS * TILE, 2 * TILE).tiled(TILE, TILE);
    int i = program % 4;
    int steps = left.tiles(1);
    Tensor sum = zeros(float.class, TILE, TILE);
    switch (form) {
      case BACKWARDS -> {
        for (int step = steps - 1; step >= 0; step -= 2) {
          sum = dot(left.load(i, step), right.load(step, 1), sum);
        }
      }
      case NESTED -> {
        for (int j = 0; j < program; j++) {
          for (int step = j; step < steps; step++) {
            sum = dot(left.load(i, step), right.load(step, j), sum);
          }
          sum = sum.neg();
        }
      }
      case SKIPPING -> {
        for (int step = 0; step < steps; step++) {
          Tensor x = left.load(i, step);
          if ((step + program) % 3 != 1) {
            sum = dot(x, right.load(step, 0), sum);
          }
        }
      }
      case ENDED_BY_THE_SUM -> {
        for (int step = 0; step < steps && max(sum).floatValue() < 100 + 20 * program; step++) {
          sum = dot(left.load(i, step), right.load(step, 0), sum);
        }
      }
      case BOUND_IN_MEMORY -> {
        int end = load(picks.offset(program)).intValue() % 6;
        for (int step = knob & 1; step < end; step++) {
          sum = dot(left.load(i, step), right.load(step, 0), sum);
        }
      }
      case SOME_PROGRAMS_RETURN -> {
        if (program % 2 == (knob & 1)) {
          return;
        }
        for (int step = 0; step < steps - program; step++) {
          sum = dot(left.load(i, step), right.load(step, 0), sum);
        }
      }
      case CARRIED_OPERAND -> {
        Tensor earlier = left.load(0, 0);
        for (int step = 0; step < steps; step++) {
          Tensor x = left.load(i, step);
          sum = dot(earlier, right.load(step, 0), sum);
          earlier = x;
        }
        result.store(dot(earlier, earlier.trans()), program, 1);
      }
      case TILE_USED_AGAIN -> {
        for (int step = 0; step < steps; step++) {
          Tensor x = left.load(i, step);
          sum = dot(x, x.trans(), sum).add(sum(x, 1, true));
        }
      }
      case TWO_SUMS -> {
        Tensor other = full(float.class, 1, TILE, TILE);
        for (int step = 0; step < steps; step++) {
          Tensor x = left.load(i, step);
          Tensor swapped = dot(x, right.load(step, 0), other);
          other = dot(x, right.load(step, 3), sum);
          sum = swapped;
        }
        result.store(other, program, 1);
      }
      case SUM_READ_IN_THE_LOOP -> {
        Tensor peak = sum;
        for (int step = 0; step < steps; step++) {
          Tensor before = sum;
          sum = dot(left.load(i, step), right.load(step, 0), sum);
          peak = peak.maximum(before);
        }
        result.store(peak, program, 1);
      }
      case STORES_IN_THE_LOOP -> {
        for (int step = 0; step < steps; step++) {
          sum = dot(left.load(i, step), right.load(step, 0), sum);
          result.store(result.load(program, 1).trans().add(sum), program, 1);
        }
      }
    }
    result.store(sum, program, 0);
  }

  @CodeReflection
  static void fed(Ptr a, Ptr b, Ptr picks, Ptr c, int k, int knob, @Constant Operand form) {
    int i = programId(0) % 3;
    TiledView left = a.shaped(SIDE - 40, k).strided(SIDE, 1).tiled(TILE, DEPTH);
    TiledView right = b.shaped(k, SIDE).tiled(DEPTH, TILE);
    Tensor rows = arange(0, TILE).add(i * TILE).expand(1);
    Tensor sum = zeros(float.class, TILE, TILE);
    for (int step = 0; step < left.tiles(1); step++) {
      Tensor depth = arange(0, DEPTH).add(step * DEPTH).expand(0);
      Tensor x =
          switch (form) {
            case PADDED_WITH_ONES -> left.padded(1).load(i, step);
            case SHIFTED_WINDOW -> left.loadAt(i * TILE - 3, step * DEPTH + knob);
            case GATHERED_ROWS ->
                load(a.add(load(picks.add(rows)).mul(SIDE)).add(depth), depth.lt(k));
            case INDIRECT_TILES -> left.load(i, load(picks.offset(step)).intValue() % 8);
            case TRIANGLE -> load(a.add(rows.mul(SIDE)).add(depth), depth.le(rows));
            case EITHER_ARGUMENT ->
                load(where(step % 2 == 0, a, b).add(rows.mul(SIDE)).add(depth), depth.lt(k));
            case COMPUTED -> left.load(i, step).add(1f).to(a.elementType()).flip(1);
            case ANY_PITCH ->
                load(a.offset(4096).add(rows.mul(knob)).add(depth), depth.lt(k).and(rows.lt(k)));
          };
      sum = dot(x, right.load(step, programId(0) / 3), sum);
    }
    c.shaped(PROGRAMS * TILE, 2 * TILE).tiled(TILE, TILE).store(sum, programId(0), 0);
  }

  @OnDevices(
      value = {"cpu", "sim", "cuda"},
      warps = {4, 8},
      stages = {2, 3})
  void loopsOfAnyForm(TestDevice device) {
    compare(device, "controlled", Control.values(), new int[][] {{176, 0}, {48, 3}});
  }

  @OnDevices(
      value = {"cpu", "sim", "cuda"},
      warps = {4, 8},
      stages = {2, 3})
  void operandsOfAnyForm(TestDevice device) {
    compare(device, "fed", Operand.values(), new int[][] {{176, 16}, {48, -16}, {80, 0}});
  }

  @CodeReflection
  static void keepsItsOperand(Ptr a, Ptr kept, Ptr c, int steps, int width) {
    Tensor sum = zeros(float.class, TILE, TILE);
    for (int step = 0; step < steps; step++) {
      Tensor x = Sink.tile(a.offset(step * DEPTH * TILE), DEPTH, TILE);
      sum = dot(x.trans(), x, sum);
      Tensor cells = kept.offset(step * DEPTH * TILE).add(Sink.offsets(TILE, DEPTH));
      store(cells, x.trans(), arange(0, DEPTH).expand(0).lt(width));
    }
    store(c.add(Sink.offsets(TILE, TILE)), sum);
  }

  /**
   * The mask cuts through the vectors of only some lanes, but a whole warp has to read the tile.
   */
  @OnDevices
  void anOperandMayBeStoredUnderARaggedMask(TestDevice device) {
    Numbers a = Numbers.small(Type.FLOAT16, 2 * DEPTH * TILE, 4, 1);
    Numbers kept = Numbers.of(a.type, a.length, _ -> 9);
    Kernel kernel = Kernel.of(ProductLoopTest.class, "keepsItsOperand");
    device.launch(kernel, Grid.of(1), a.view(), kept.view(), new float[TILE * TILE], 2, 13);
    for (int i = 0; i < a.length; i++) {
      int origin = i / (DEPTH * TILE) * DEPTH * TILE + i % DEPTH * TILE + i / DEPTH % TILE;
      Assertions.assertEquals(i % DEPTH < 13 ? a.real(origin) : 9, kept.real(i), 0, "element " + i);
    }
  }

  @Tag("slow")
  @AtEveryStageCount
  void everyFormAtOddSizes(TestDevice device) {
    int[][] settings = {{0, 0}, {1, 1}, {101, -5}, {160, 8}};
    compare(device, "controlled", Control.values(), settings);
    compare(device, "fed", Operand.values(), settings);
  }

  /** Each setting is {@code k} and {@code knob}. */
  private static void compare(TestDevice device, String name, Enum<?>[] forms, int[][] settings) {
    Kernel kernel = Kernel.of(ProductLoopTest.class, name);
    Numbers a = Numbers.small(Type.FLOAT16, SIDE * SIDE, 4, 1);
    Numbers b = Numbers.small(a.type, a.length, 4, 2);
    int[] picks = new Random(3).ints(SIDE, 0, SIDE).toArray();
    try (Device interpreter = Device.open("interpreter")) {
      List<Executable> checks = new ArrayList<>();
      for (Enum<?> form : forms) {
        for (int[] setting : settings) {
          checks.add(
              () -> {
                float[] expected = new float[PROGRAMS * TILE * 2 * TILE];
                Arrays.fill(expected, 1);
                float[] actual = expected.clone();
                Object[] arguments = {
                  a.view(), b.view(), picks, expected, setting[0], setting[1], form
                };
                interpreter.launch(kernel, Grid.of(PROGRAMS), arguments);
                arguments[3] = actual;
                Assertions.assertAll(
                    form + " at " + Arrays.toString(setting),
                    () -> {
                      device.launch(kernel, Grid.of(PROGRAMS), arguments);
                      assertClose(expected, actual, 0, 0);
                    });
              });
        }
      }
      Assertions.assertAll(checks);
    }
  }
}
