package dev.nereid.suite;

import static dev.nereid.suite.Product.KERNELS;
import static dev.nereid.suite.Product.WITH_POINTERS;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Kernel;
import dev.nereid.Kernel.Stage;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import dev.nereid.suite.Product.Form;

/**
 * The copy engine pads and clips in silence, and a repacked copy is longer than its argument. A
 * product whose argument lacks one element must fail all the same.
 */
class ProductBoundsTest {
  private static final int SIZE = 128;

  @OnDevices(warps = {4, 8})
  void alignedMatrices(TestDevice device) {
    var product = new Product(Type.FLOAT16, SIZE, SIZE, SIZE).tiled(128, 128, 64);
    for (Kernel kernel : KERNELS) {
      assertShortArgumentsFail(device, product, kernel, "load: TMA", "store: TMA");
    }
  }

  @OnDevices
  void repackedMatrices(TestDevice device) {
    assertShortArgumentsFail(
        device,
        new Product(Type.FLOAT16, 100, 90, 70).pitched(101),
        WITH_POINTERS,
        "TMA, from a copy with aligned rows");
    assertShortArgumentsFail(
        device,
        new Product(Type.FLOAT, SIZE, SIZE, SIZE).as(Form.TF32),
        WITH_POINTERS,
        "TMA, from a transposed copy");
    assertShortArgumentsFail(
        device,
        new Product(Type.BFLOAT16, SIZE, SIZE, SIZE).times(Type.BYTE).tiled(128, 64, 32),
        WITH_POINTERS,
        "TMA, from a widened copy");
  }

  /** On sim:sm_90a the report must name these ways, or the test would not be of the copy engine. */
  private static void assertShortArgumentsFail(
      TestDevice device, Product product, Kernel kernel, String... ways) {
    for (int which = 0; which < 3; which++) {
      View[] cut = product.tightMatrices();
      long last = cut[which].length() - 1;
      cut[which] = cut[which].slice(0, last);
      Faults.assertFault(
          () -> product.launch(device, kernel, cut[0], cut[1], cut[2]),
          "out of bounds",
          "index " + last,
          "(" + "abc".charAt(which) + ")",
          "Product.java:");
    }
    product.check(device, kernel);

    View[] whole = product.tightMatrices();
    Object[] arguments = product.arguments(whole[0], whole[1], whole[2]);
    if (device.device().name().equals("sim:sm_90a")) {
      String report = device.device().emit(device.configure(kernel), Stage.REPORT, arguments);
      for (String way : ways) {
        assertTrue(report.contains(way), report);
      }
    }
  }
}
