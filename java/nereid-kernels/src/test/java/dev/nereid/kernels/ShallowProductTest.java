package dev.nereid.kernels;

import static dev.nereid.kernels.MatmulOptions.NONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.junit.OnDevices;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Products;
import dev.nereid.kernels.internal.Tiling;
import java.util.ArrayList;

/** The tiles that an H100 gets for a product with a short K and unaligned rows. */
class ShallowProductTest {
  @OnDevices("sim:sm_90a")
  void aSmallOneIsSpreadOverManyProcessors(Device hopper) {
    Tiling tiling = chosen(hopper, 244, 160, 7);
    assertTrue(tiling.rows() * tiling.columns() <= 32 * 32, tiling::toString);
  }

  @OnDevices("sim:sm_90a")
  void oneThatMostlyStoresGetsManyWarps(Device hopper) {
    assertEquals(new Tiling(64, 128, 32, 1, 8, 0), chosen(hopper, 3001, 1910, 18));
  }

  @OnDevices("sim:sm_90a")
  void oneLongStepSparesTheCopiesOfUnalignedOperands(Device hopper) {
    assertEquals(new Tiling(128, 128, 128, 1, 4, 0), chosen(hopper, 4081, 850, 79));
    assertEquals(64, chosen(hopper, 4080, 856, 80).depth());
    assertEquals(64, chosen(hopper, 3176, 513, 66).rows());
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
    Products.matmul(planning, half(device, m, k), half(device, k, n), half(device, m, n), NONE);
    return chosen.getFirst();
  }

  private static Matrix half(Device device, int rows, int columns) {
    return Matrix.of(device.allocateArray(Float16.class, rows, columns));
  }
}
