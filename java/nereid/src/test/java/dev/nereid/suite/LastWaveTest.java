package dev.nereid.suite;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Kernel.Stage;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;

/** A launch of one wave gets code of its own, and so does one whose last wave is mostly empty. */
class LastWaveTest {
  private static final Kernel KERNEL = Product.WITH_POINTERS.withWarps(8);

  @OnDevices("sim:sm_90a")
  void theGridChoosesTheVariant(Device device) {
    int wave = device.processors();
    for (int programs : new int[] {1, wave, 2 * wave - 1, wave + 1}) {
      var product = new Product(Type.FLOAT16, 128 * programs, 128, 64).tiled(128, 128, 64);
      View[] matrices = product.tightMatrices();
      Object[] arguments = product.arguments(matrices[0], matrices[1], matrices[2]);
      // Until a grid is known, the code is that of most launches.
      assertTrue(device.emit(KERNEL, Stage.TTGIR, arguments).contains("sched.persistent"));
      device.launch(KERNEL, Grid.of(programs), arguments);
      String schedule = device.emit(KERNEL, Stage.TTGIR, arguments);
      assertEquals(programs == wave + 1, schedule.contains("sched.own_trips"), schedule);
      assertEquals(programs <= wave, schedule.contains("{sched.pinned, stores}"), schedule);
      assertEquals(programs > wave, schedule.contains("sched.persistent"), schedule);

      String report = device.emit(KERNEL, Stage.REPORT, arguments);
      assertTrue(report.contains(" 0 bytes of local memory"), report);
      assertFalse(report.contains("serialized"), report);
      String assembly = device.emit(KERNEL, Stage.ASM, arguments);
      // The producer of a lone program does not wait for its ring until it has a tile to fetch.
      assertEquals(programs <= wave, assembly.contains("bar.arrive"), assembly);
      assertEquals(programs <= wave, assembly.contains("prefetch.tensor."), assembly);
      // NVIDIA's sanitizer takes it for divergence where the roles meet.
      assertFalse(assembly.contains("barrier.red"));
    }
  }
}
