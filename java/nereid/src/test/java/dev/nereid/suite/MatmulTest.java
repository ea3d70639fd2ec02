package dev.nereid.suite;

import static dev.nereid.suite.Product.KERNELS;
import static dev.nereid.suite.Product.WITH_POINTERS;
import static dev.nereid.suite.Product.WITH_VIEWS;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.Kernel;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import dev.nereid.suite.Product.Form;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/** Whole matrix products, in each type, layout, tile and size that takes another way on a GPU. */
@ExtendWith(OlderCards.class)
class MatmulTest {
  private static final List<String> LAYOUTS = List.of("nn", "nt", "tn", "tt");

  @AtEveryStageCount
  void anyStageCountTakesAnyTripCount(TestDevice device) {
    for (Kernel kernel : KERNELS) {
      for (int k : new int[] {0, 32, 64, 224}) {
        new Product(Type.FLOAT16, 128, 64, k).check(device, kernel);
      }
    }
  }

  /** A row of the right operand is then narrower than any that {@code wgmma} reads. */
  @OnDevices
  void aTileMayHaveEightColumns(TestDevice device) {
    new Product(Type.FLOAT16, 64, 16, 64).tiled(64, 8, 32).check(device, WITH_VIEWS);
  }

  /** These operands are transposed, widened or realigned on their way to the tensor cores. */
  @OnDevices(stages = {1, 2, 3, 4, 5})
  void repackedOperandsTakeAnyTripCount(TestDevice device) {
    for (int k : new int[] {0, 32, 64}) {
      new Product(Type.FLOAT, 64, 64, k).as(Form.TF32).check(device, WITH_POINTERS);
      new Product(Type.FLOAT16, 64, 64, k).pitched(67).check(device, WITH_POINTERS);
      new Product(Type.BFLOAT16, 128, 64, k)
          .times(Type.BYTE)
          .tiled(128, 64, 32)
          .check(device, WITH_POINTERS);
    }
  }

  @OnDevices(
      warps = {1, 4, 8},
      types = {
        byte.class,
        Float8E4M3.class,
        Float8E5M2.class,
        Float16.class,
        BFloat16.class,
        float.class,
        double.class
      })
  void raggedEdgesArePadded(TestDevice device, Class<?> element) {
    new Product(Type.of(element), 67, 75, 101).laidOut("nt").check(device, WITH_VIEWS);
    new Product(Type.of(element), 33, 65, 31).pitched(67).check(device, WITH_VIEWS);
  }

  @OnDevices(types = {byte.class, Float8E4M3.class, Float16.class, BFloat16.class, float.class})
  void alignedSizesInEveryTransposition(TestDevice device, Class<?> element) {
    for (String layout : LAYOUTS) {
      new Product(Type.of(element), 64, 128, 96).laidOut(layout).check(device, WITH_POINTERS);
    }
  }

  @OnDevices(types = {byte.class, Float16.class})
  void oddSizesInEveryTransposition(TestDevice device, Class<?> element) {
    for (String layout : LAYOUTS) {
      new Product(Type.of(element), 63, 65, 67)
          .pitched(67)
          .laidOut(layout)
          .check(device, WITH_POINTERS);
    }
  }

  @OnDevices(warps = {4, 8})
  void tf32InEveryTransposition(TestDevice device) {
    for (String layout : LAYOUTS) {
      new Product(Type.FLOAT, 80, 64, 80)
          .as(Form.TF32)
          .laidOut(layout)
          .check(device, WITH_POINTERS);
    }
    new Product(Type.FLOAT, 33, 65, 35).as(Form.TF32).pitched(67).check(device, WITH_VIEWS);
  }

  @OnDevices(types = {byte.class, Float16.class, float.class})
  void indicesMayWrapInsideATile(TestDevice device, Class<?> element) {
    new Product(Type.of(element), 80, 96, 70).check(device, WITH_POINTERS);
    new Product(Type.of(element), 1, 1, 1).pitched(1).check(device, WITH_POINTERS);
  }

  @OnDevices(stages = {1, 3})
  void matricesMayStartAtAnyElement(TestDevice device) {
    new Product(Type.FLOAT16, 64, 64, 96).into(Type.FLOAT16).skewed(1).check(device, WITH_VIEWS);
    new Product(Type.BYTE, 64, 64, 96).laidOut("nt").skewed(4).check(device, WITH_POINTERS);
  }

  @OnDevices(stages = {2, 3})
  void largeTilesStoreNarrowResults(TestDevice device) {
    for (Kernel kernel : KERNELS) {
      new Product(Type.FLOAT16, 128, 272, 208)
          .tiled(128, 256, 64)
          .into(Type.FLOAT16)
          .check(device, kernel.withWarps(8));
    }
    new Product(Type.BFLOAT16, 144, 128, 128)
        .tiled(128, 128, 64)
        .laidOut("tt")
        .into(Type.BFLOAT16)
        .check(device, WITH_POINTERS);
    new Product(Type.BYTE, 128, 128, 400)
        .tiled(128, 128, 128)
        .laidOut("nt")
        .check(device, WITH_POINTERS.withWarps(8));
  }

  @OnDevices(
      warps = {1, 4, 8},
      stages = {1, 4})
  void smallTilesWalkTheResultInBands(TestDevice device) {
    for (int[] tile : new int[][] {{32, 64, 32}, {16, 16, 16}}) {
      new Product(Type.FLOAT16, 5 * tile[0], 2 * tile[1], 5 * tile[2])
          .tiled(tile)
          .into(Type.FLOAT16)
          .check(device, WITH_POINTERS);
    }
  }

  @OnDevices(stages = {1, 3, 4})
  void byteWeightsAreWidened(TestDevice device) {
    for (int m : new int[] {1, 16, 80}) {
      new Product(Type.BFLOAT16, m, 64, 320)
          .times(Type.BYTE)
          .into(Type.BFLOAT16)
          .tiled(m > 16 ? 64 : 16, 64, 64)
          .laidOut(m == 16 ? "nn" : "nt")
          .check(device, WITH_POINTERS);
    }
  }

  @OnDevices(types = {byte.class, Float16.class})
  void aProductAddsOntoItsResult(TestDevice device, Class<?> element) {
    for (Kernel kernel : KERNELS) {
      new Product(Type.of(element), 80, 64, 96).as(Form.ONTO).laidOut("nt").check(device, kernel);
    }
  }

  /** A persistent program then takes several tiles, and its ring of stages goes on across them. */
  @OnDevices(
      value = "cuda",
      stages = {1, 2, 3, 4, 5})
  void thereMayBeMoreTilesThanProcessors(TestDevice device) {
    for (int k : new int[] {0, 80}) {
      new Product(Type.FLOAT16, 1968, 1200, k)
          .pitched(1216)
          .laidOut("nt")
          .check(device, WITH_VIEWS);
    }
  }

  @Tag("slow")
  @OnDevices(
      warps = {1, 4, 8},
      types = {byte.class, Float8E4M3.class, Float16.class, BFloat16.class, float.class})
  void randomProblems(TestDevice device, Class<?> element) {
    var random = new Random(element.getName().hashCode());
    for (int trial = 0; trial < 6; trial++) {
      int unit = 1 << 2 * random.nextInt(4);
      int[] mnk = random.ints(3, 1, 192 / unit + 1).map(size -> size * unit).toArray();
      Kernel kernel = KERNELS.get(trial % 2).withStages(random.nextInt(1, 6));
      new Product(Type.of(element), mnk[0], mnk[1], mnk[2])
          .tiled(random.ints(3, 4, 7).map(bits -> 1 << bits).toArray())
          .pitched(192 + trial / 5)
          .laidOut(LAYOUTS.get(random.nextInt(4)))
          .check(device, trial % 3 == 0 ? kernel.unchecked() : kernel);
    }
  }
}
