package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import org.junit.jupiter.api.Test;

/** An exponential loses a denormal result only where the kernel cannot tell. */
class FlushingTest {
  private static final int COUNT = 256;
  private static final Kernel KERNEL = Kernel.of(FlushingTest.class, "raises");

  enum Use {
    STORED(false),
    CUT_OFF(true),
    CUT_OFF_LOWER(false),
    NARROWED(true),
    NARROWED_WITH_THE_SAME_RANGE(false),
    ADDED_TO_ONE(true),
    ADDED_TO_A_TINY_NUMBER(false),
    NARROWED_AND_KEPT(false);

    final boolean flushes;

    Use(boolean flushes) {
      this.flushes = flushes;
    }
  }

  @CodeReflection
  static void raises(Ptr exponents, Ptr results, @Constant Use use) {
    Tensor x = load(exponents.add(arange(0, COUNT)));
    Tensor power = x.exp2();
    Tensor result =
        switch (use) {
          case STORED -> power;
          case CUT_OFF -> where(x.lt(-126f), 0f, power);
          case CUT_OFF_LOWER -> where(x.lt(-130f), 0f, power);
          case NARROWED -> power.to(Float16.class).to(float.class);
          case NARROWED_WITH_THE_SAME_RANGE -> power.to(BFloat16.class).to(float.class);
          case ADDED_TO_ONE -> power.add(1f);
          case ADDED_TO_A_TINY_NUMBER -> power.add(0x1p-120f);
          case NARROWED_AND_KEPT -> power.to(Float16.class).to(float.class).maximum(power);
        };
    store(results.add(arange(0, COUNT)), result);
  }

  /** The interpreter's powers are exact. A card's may be off by the manual's 2 ulp. */
  @OnDevices({"cuda", "sim:sm_80"})
  void resultsAreUnchanged(Device device) {
    float[] exponents = new float[COUNT];
    for (int i = 0; i < COUNT; i++) {
      exponents[i] = i - 160;
    }
    exponents[0] = Float.NaN;
    exponents[1] = Float.NEGATIVE_INFINITY;
    try (Device interpreter = Device.open("interpreter")) {
      for (Use use : Use.values()) {
        float[] expected = new float[COUNT];
        float[] actual = new float[COUNT];
        interpreter.launch(KERNEL, Grid.of(1), exponents, expected, use);
        device.launch(KERNEL, Grid.of(1), exponents, actual, use);
        for (int i = 0; i < COUNT; i++) {
          float error = expected[i] > 0 ? 2 * Math.ulp(expected[i]) : 0;
          assertEquals(expected[i], actual[i], error, use + " at " + exponents[i]);
        }
      }
    }
  }

  @Test
  void theShortInstructionIsChosen() {
    try (Device device = Device.open("sim:sm_80")) {
      for (Use use : Use.values()) {
        String ptx = device.emit(KERNEL, Kernel.Stage.ASM, new float[COUNT], new float[COUNT], use);
        assertEquals(use.flushes, ptx.contains("ex2.approx.ftz"), use.name());
      }
    }
  }
}
