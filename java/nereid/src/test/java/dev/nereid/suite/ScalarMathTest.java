package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.suite.Faults.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.nereid.CodeReflection;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Where Java promises one answer for a function of scalars, a tile kernel gives that answer. */
class ScalarMathTest {
  @CodeReflection
  static double[] exact(int i) {
    double zero = i % 2 == 0 ? 0.0 : -0.0;
    double infinity = 1 / zero;
    return new double[] {
      Math.pow(i % 15 - 7, i / 15),
      Math.pow(3, i % 34),
      Math.pow(i - 100, 3),
      Math.pow(-2, 11 * i - 1100),
      Math.pow(i * 0.37, 1),
      Math.pow(i * i, 0.5),
      Math.pow(zero, i % 7 - 3),
      Math.pow(i % 3 - 1, infinity),
      Math.log10(Math.pow(10, i % 23)),
      Math.exp(zero) + Math.cos(zero) + Math.cosh(zero),
      Math.expm1(zero),
      Math.cbrt(zero),
      Math.tanh(infinity),
      Math.atan2(i - 99.5, zero),
      Math.atan2(infinity, i - 100),
      Math.acos(zero),
      Math.hypot(infinity, zero / zero)
    };
  }

  @CodeReflection
  static void storeExact(Ptr out) {
    double[] results = exact(programId(0));
    for (int k : staticRange(0, results.length)) {
      store(out.offset(programId(0) * results.length + k), results[k]);
    }
  }

  @OnDevices
  void whatJavaGivesExactlyIsExact(Device device) {
    double[] expected =
        IntStream.range(0, 200)
            .mapToObj(ScalarMathTest::exact)
            .flatMapToDouble(Arrays::stream)
            .toArray();
    double[] actual = new double[expected.length];
    device.launch(Grid.of(200), () -> storeExact(Ptr.of(actual)));
    assertArrayEquals(expected, actual);
  }

  @CodeReflection
  static void norm(Ptr x, Ptr out, double p) {
    store(
        out,
        reduce(
            load(x.add(arange(0, 2))),
            0,
            (a, b) ->
                conv(double.class, Math.pow(a.doubleValue(), p) + Math.pow(b.doubleValue(), p))));
  }

  @OnDevices
  void aReductionMayTakePowers(Device device) {
    double[] out = {0};
    device.launch(Grid.of(1), () -> norm(Ptr.of(new double[] {3, 6}), Ptr.of(out), 8));
    assertEquals(6561 + 1679616, out[0]);
  }

  @CodeReflection
  static void parallelResistance(Ptr x, Ptr out) {
    store(
        out,
        reduce(
            load(x.add(arange(0, 4))),
            0,
            (a, b) ->
                conv(
                    float.class,
                    a.floatValue() * b.floatValue() / (a.floatValue() + b.floatValue()))));
  }

  /** The simulator rounds a card's quick division correctly, so only the code can show it. */
  @OnDevices("sim:sm_90a")
  void aReductionDividesAsJavaDoes(Device device) {
    Kernel kernel = Kernel.of(ScalarMathTest.class, "parallelResistance");
    String code = device.emit(kernel, Kernel.Stage.ASM, new float[4], new float[1]);
    assertFalse(code.contains("div.full"), code);
  }

  @CodeReflection
  static void strictly(Ptr x) {
    store(x, StrictMath.exp(load(x).doubleValue()));
  }

  @OnDevices("cpu")
  void refusesWhatOnlyStrictMathPromises(Device device) {
    assertRefused(
        () -> device.launch(Grid.of(1), () -> strictly(Ptr.of(new double[1]))),
        "StrictMath.exp; use Math");
  }
}
