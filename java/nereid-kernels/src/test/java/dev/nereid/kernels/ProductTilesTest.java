package dev.nereid.kernels;

import static dev.nereid.kernels.MatmulOptions.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Kernel.Stage;
import dev.nereid.junit.OnDevices;
import dev.nereid.kernels.internal.Launch;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Products;
import dev.nereid.kernels.internal.Tiling;
import java.util.ArrayList;
import java.util.List;

/** The tiles that an H100 gets for a small, skinny or shallow product. */
class ProductTilesTest {
  @OnDevices("sim:sm_90a")
  void aSmallOneIsSpreadOverManyProcessors(Device hopper) {
    Tiling tiling = chosen(hopper, 244, 160, 7);
    assertTrue(tiling.rows() * tiling.columns() <= 32 * 32, tiling::toString);
    assertEquals(new Tiling(16, 16, 16, 1, 4, 1), chosen(hopper, 244, 60, 7));
    assertEquals(new Tiling(32, 32, 128, 1, 4, 1), chosen(hopper, 128, 128, 128));
  }

  @OnDevices("sim:sm_90a")
  void oneThatMostlyStoresGetsManyWarps(Device hopper) {
    assertEquals(new Tiling(64, 128, 16, 1, 8, 1), chosen(hopper, 3001, 1910, 9));
    assertEquals(new Tiling(64, 128, 32, 1, 8, 1), chosen(hopper, 3001, 2910, 18));
    assertEquals(new Tiling(64, 64, 32, 1, 4, 1), chosen(hopper, 3001, 1910, 18));
  }

  @OnDevices("sim:sm_90a")
  void oneLongStepSparesTheCopiesOfUnalignedOperands(Device hopper) {
    assertEquals(new Tiling(64, 128, 80, 1, 4, 1), chosen(hopper, 4081, 850, 79));
    assertEquals(64, chosen(hopper, 4080, 856, 80).depth());
    assertEquals(64, chosen(hopper, 3176, 513, 66).rows());
  }

  @OnDevices("sim:sm_90a")
  void anIdleCardTakesAllOfKWithNoLoop(Device hopper) {
    assertEquals(new Tiling(16, 16, 192, 1, 4, 1), chosen(hopper, 17, 1, 142));
    assertEquals(new Tiling(64, 64, 192, 1, 8, 1), chosen(hopper, 111, 3791, 145));
    assertFalse(hasLoop(hopper, 17, 1, 142));
    assertFalse(hasLoop(hopper, 12, 1, 1500), "each part of a split K takes one step");
    assertTrue(hasLoop(hopper, 1, 7623, 567));
  }

  @OnDevices("sim:sm_90a")
  void aLoopThatWaitsForItsLoadsHasOneStage(Device hopper) {
    Tiling tiling = chosen(hopper, 1, 7623, 567);
    assertEquals(List.of(16, 32, 1), List.of(tiling.rows(), tiling.columns(), tiling.stages()));
  }

  @OnDevices("sim:sm_90a")
  void aSingleRowGetsNoTallTile(Device hopper) {
    assertEquals(16, chosen(hopper, 1, 7995, 194).rows());
  }

  private static Tiling chosen(Device device, int m, int n, int k) {
    var chosen = new ArrayList<Tiling>();
    var planning =
        new Planning(
            device,
            Calls.H100_PROCESSORS,
            tiling -> {
              chosen.add(tiling);
              return tiling;
            });
    product(device, planning, m, n, k);
    return chosen.getFirst();
  }

  private static boolean hasLoop(Device device, int m, int n, int k) {
    Launch launch = product(device, Calls.asOnALargeCard(device), m, n, k);
    // Only a loop asks whether the launch should stop.
    return device.emit(launch.kernel(), Stage.ASM, launch.arguments()).contains("ld.volatile");
  }

  private static Launch product(Device device, Planning planning, int m, int n, int k) {
    return Products.matmul(
            planning, half(device, m, k), half(device, k, n), half(device, m, n), NONE)
        .getFirst();
  }

  private static Matrix half(Device device, int rows, int columns) {
    return Matrix.of(device.allocateArray(Float16.class, rows, columns));
  }
}
