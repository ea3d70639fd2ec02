package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.CompileException;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** What is too large is refused, with what would work. */
class LimitsTest {
  @CodeReflection
  static void count(Ptr out, @Constant int size) {
    store(out.add(arange(0, size)), arange(0, size));
  }

  @OnDevices
  void aTileHasAtMostAMillionElements(Device device) {
    Kernel kernel = Kernel.of(LimitsTest.class, "count");
    Faults.assertRefused(
        () -> device.launch(kernel, Grid.of(1), new int[100], (1 << 20) + 1),
        "LimitsTest.java:",
        "1048576",
        "smaller tiles");
  }

  @OnDevices({"cuda", "sim:sm_80"})
  void aThreadHoldsAtMost512Elements(Device device) {
    Kernel kernel = Kernel.of(LimitsTest.class, "count").withWarps(1);
    int[] out = new int[32 * 1024];
    Faults.assertRefused(
        () -> device.launch(kernel, Grid.of(1), out, out.length),
        "LimitsTest.java:",
        "512",
        "2 warps");
    device.launch(kernel.withWarps(2), Grid.of(1), out, out.length);
    assertArrayEquals(IntStream.range(0, out.length).toArray(), out);
  }

  @CodeReflection
  static void unrolled(Ptr x) {
    Tensor hash = load(x);
    for (int i : staticRange(0, 1000)) {
      for (int j : staticRange(0, 1000)) {
        hash = hash.mul(i).add(j);
      }
    }
    store(x, hash);
  }

  @OnDevices({"cpu", "interpreter"})
  void unrollingHasABudget(Device device) {
    Faults.assertRefused(
        () -> device.launch(Kernel.of(LimitsTest.class, "unrolled"), Grid.of(1), new int[1]),
        "LimitsTest.java:",
        "limit",
        "loop");
  }

  @CodeReflection
  static void deepProduct(Ptr a, Ptr b, Ptr c, int k) {
    var left = a.shaped(128, k).tiled(128, 128);
    var right = b.shaped(k, 128).tiled(128, 128);
    Tensor sum = zeros(float.class, 128, 128);
    for (int step = 0; step < left.tiles(1); step++) {
      sum = dot(left.load(0, step), right.load(step, 0), sum);
    }
    c.shaped(128, 128).tiled(128, 128).store(sum, 0, 0);
  }

  /** Each stage of this kernel takes 64 KiB. */
  @OnDevices({"cuda", "sim:sm_80", "sim:sm_90a"})
  void tooManyStagesNameTheBytesNeededAndAvailable(Device device) {
    Kernel kernel = Kernel.of(LimitsTest.class, "deepProduct").withWarps(8).withStages(8);
    View a = View.of(new short[128 * 256], Float16.class);
    float[] c = new float[128 * 128];
    c[0] = 5;
    String message =
        assertThrows(CompileException.class, () -> device.launch(kernel, Grid.of(1), a, a, c, 256))
            .getMessage();
    assertTrue(message.contains("shared memory") && message.contains("stages"), message);
    assertTrue(message.matches("LimitsTest.java:\\d+: the kernel needs [^\n]*"), message);
    int[] bytes =
        Pattern.compile("\\d{5,}")
            .matcher(message)
            .results()
            .mapToInt(match -> Integer.parseInt(match.group()))
            .toArray();
    assertTrue(bytes.length >= 2 && bytes[0] >= 7 * 65_536 && bytes[1] < 4 * 65_536, message);
    assertEquals(5, c[0]);
  }
}
