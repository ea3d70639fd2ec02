package dev.nereid.suite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel.Stage;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import java.util.List;

/** A division by a number that is fixed for the launch becomes a multiplication. */
class LaunchDivisorsTest {
  @OnDevices("sim:sm_90a")
  void theStartOfATileThatWrapsNeedsNoDivision(Device device) {
    var product = new Product(Type.FLOAT16, 256, 256, 256).tiled(64, 64, 64);
    View[] matrices = product.tightMatrices();
    Object[] arguments = product.arguments(matrices[0], matrices[1], matrices[2]);
    device.launch(Product.WITH_POINTERS, Grid.of(16), arguments);
    String schedule = device.emit(Product.WITH_POINTERS, Stage.TTGIR, arguments);
    List<String> remainders =
        schedule
            .lines()
            .filter(line -> line.matches(".*arith.remsi %\\w+, %arg.*: i32.*"))
            .toList();
    assertEquals(2, remainders.size(), schedule);
    remainders.forEach(line -> assertTrue(line.contains("proven.reciprocal"), line));
  }
}
