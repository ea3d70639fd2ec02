package dev.nereid.suite;

import static dev.nereid.suite.Product.WITH_POINTERS;
import static dev.nereid.suite.Product.WITH_VIEWS;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.nereid.Device;
import dev.nereid.Kernel;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The tensor cores and the copies of each generation of card. An H100 runs all but the latest. */
class GenerationsTest {
  @OnDevices({"cuda", "sim:sm_90a"})
  void turingMultipliesHalvesAndBytes(Device device) {
    check(device, "sm_75", Type.FLOAT16, "m16n8k8.row.col.f32.f16");
    check(device, "sm_75", Type.BYTE, "m8n8k16.row.col.s32.s8");
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void ampereAndHopperMultiplyDoubles(Device device) {
    check(device, "sm_80", Type.DOUBLE, "m8n8k4.row.col.f64");
    check(device, "sm_90a", Type.DOUBLE, "m16n8k8.row.col.f64");
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void adaMultipliesEightBitFloats(Device device) {
    check(device, "sm_89", Type.E4M3, "m16n8k32.row.col.f32.e4m3");
    check(device, "sm_89", Type.E5M2, "m16n8k32.row.col.f32.e5m2");
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void theCopyEngineFeedsWarpsThatHaveNoWgmma(Device device) {
    check(device, "sm_90", Type.BFLOAT16, "cp.async.bulk.tensor");
  }

  @ParameterizedTest
  @ValueSource(strings = {"sm_100", "sm_120"})
  void laterCardsUseTheCopyEngine(String target) {
    try (Device device = Device.open("sim:" + target)) {
      check(device, target, Type.FLOAT16, "cp.async.bulk.tensor.2d.shared::cta");
    }
  }

  private static void check(Device device, String target, Type type, String instruction) {
    assumeTrue(runs(device.target(), target));
    Kernel views = WITH_VIEWS.withTarget(target);
    Kernel pointers = WITH_POINTERS.withTarget(target);
    var whole = new Product(type, 64, 128, 96).laidOut("nn");
    View[] matrices = whole.tightMatrices();
    assertTrue(
        device
            .emit(views, Kernel.Stage.ASM, whole.arguments(matrices[0], matrices[1], matrices[2]))
            .contains(instruction));
    for (String layout : List.of("nt", "tn")) {
      new Product(type, 67, 75, 101).laidOut(layout).check(device, views.withWarps(8));
    }
    whole.check(device, views);
    new Product(type, 5, 65, 35).tiled(8, 32, 32).pitched(67).check(device, pointers.withWarps(1));
  }

  private static boolean runs(String card, String target) {
    return card.equals(target) || (!target.endsWith("a") && capability(card) >= capability(target));
  }

  private static int capability(String target) {
    return Integer.parseInt(target.replaceAll("\\D", ""));
  }
}
