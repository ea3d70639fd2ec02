package dev.nereid.suite;

import static dev.nereid.suite.Printed.*;
import static org.junit.jupiter.api.Assertions.*;

import dev.nereid.CompileException;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.junit.TestDevice;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.function.Executable;

/** What Triton's IR has and Nereid's Java lacks. */
class TritonExtensionsTest {
  @OnCompilers
  void gridDependenciesAndHintsChangeNoResult(TestDevice device) {
    float[] x = someFloats(18, 50, 1);
    forEach(
        device,
        "dependent",
        kernel -> {
          float[] out = new float[16];
          kernel.launch(1, x, out, 3);
          assertArrayEquals(floats(16, i -> x[i] + x[i + 1] + x[i + 2]), out, 0);
        });
  }

  @OnCompilers
  void approximateQuotients(TestDevice device) {
    float[] x = floats(32, i -> i + 1);
    forEach(
        device,
        "approximate",
        kernel -> {
          float[] out = new float[16];
          kernel.launch(1, x, out);
          assertArrayEquals(floats(16, i -> x[i] / x[16 + i]), out, Math.ulp(0.5f));
        });
  }

  @OnCompilers
  void atomicLoadsAndStores(TestDevice device) {
    forEach(
        device,
        "atomic_accesses",
        kernel -> {
          long[] longs = LongStream.range(0, 512).map(i -> i << 33).toArray();
          long[] expected = longs.clone();
          IntStream.range(0, 100).forEach(i -> expected[256 + i] = longs[i] + 1);
          Numbers halves = Numbers.of(Type.of(Float16.class), 2, i -> i + 0.5);
          byte[] small = {1, 2, -3};
          kernel.launch(1, longs, halves.view(), small);
          assertArrayEquals(expected, longs);
          assertEquals(1.5, halves.real(0));
          assertArrayEquals(new byte[] {1, -3, -3}, small);
        });
  }

  @OnCompilers
  void pollsSayWhichElementsCameInTime(TestDevice device) {
    forEach(
        device,
        "polls",
        kernel -> {
          Numbers seen = Numbers.ofBits(Type.BOOLEAN, 66, _ -> 1);
          kernel.launch(1, ints(64, i -> i % 3), seen.view(), 1_000_000L);
          assertArrayEquals(ints(66, i -> i % 3 == 1 ? 1 : 0), ints(66, i -> (int) seen.bits(i)));
        });
  }

  @OnCompilers
  void assertionsInReductionsAndScans(TestDevice device) {
    for (String name : new String[] {"asserting_sum", "asserting_scan"}) {
      forEach(
          device,
          name,
          kernel -> {
            // Counting any element twice would break the bound.
            int[] out = new int[256];
            kernel.launch(1, ints(256, _ -> 1), out);
            assertEquals(256, out[name.endsWith("sum") ? 0 : 255]);
            fails(
                LaunchException.class,
                "too large",
                () -> kernel.launch(1, ints(256, i -> i == 77 ? 2 : 1), out));
            fails(
                LaunchException.class,
                "too small",
                () -> kernel.launch(1, ints(256, i -> i == 200 ? -5000 : 0), out));
          });
    }
  }

  @OnCompilers
  void descriptorParametersPadWithNanOnRequest(TestDevice device) {
    float[] x = someFloats(7 * 24, 50, 1);
    forEach(
        device,
        "descriptor_parameter",
        printed -> {
          String text =
              printed.text().replaceFirst("tensordesc<\\S*f32>+", "$0 {tt.padding = \"nan\"}");
          float[] out = new float[8 * 16];
          device.launch(Kernel.ofIr(text), Grid.of(1), x, 7, 12, 24L, 1L, out);
          assertArrayEquals(
              floats(
                  128,
                  i -> i / 16 < 5 && i % 16 < 8 ? x[(i / 16 + 2) * 24 + i % 16 + 4] : Float.NaN),
              out);
        });
  }

  @OnCompilers
  void inlineAssemblyRunsOnNvidiaTargets(TestDevice device) {
    forEach(
        device,
        "assembly",
        kernel -> {
          byte[] small = new byte[1024];
          IntStream.range(0, 1024).forEach(i -> small[i] = (byte) (i * 7));
          float[] reals = floats(1024, i -> i - 9.5);
          Numbers halves = Numbers.of(Type.of(Float16.class), 8, i -> i + 1);
          if (!device.device().target().startsWith("sm_")) {
            fails(
                CompileException.class,
                "only on NVIDIA targets",
                () -> kernel.launch(1, small, reals, halves.view()));
            return;
          }
          kernel.launch(1, small, reals, halves.view());
          assertArrayEquals(ints(1024, i -> (byte) ~(i * 7)), ints(1024, i -> small[i]));
          assertArrayEquals(floats(1024, i -> 2 * i - 19), reals);
          assertArrayEquals(floats(8, i -> -i - 1), floats(8, halves::real));
        });
  }

  @OnCompilers
  void assemblyThatTouchesMemoryNeedsUnchecked(TestDevice device) {
    boolean isNvidia = device.device().target().startsWith("sm_");
    forEach(
        device,
        "assembly_in_memory",
        printed -> {
          int[] out = new int[256];
          fails(
              CompileException.class,
              isNvidia ? "'ld' in inline assembly may touch memory" : "only on NVIDIA targets",
              () -> printed.launch(1, new int[256], out));
          if (isNvidia) {
            device.launch(Kernel.ofIr(printed.text()).unchecked(), Grid.of(1), new int[256], out);
            assertArrayEquals(ints(256, i -> 255 - i), out);
          }
        });
  }

  private static void fails(Class<? extends Exception> kind, String words, Executable action) {
    String message = assertThrows(kind, action).getMessage();
    assertTrue(message.contains(words), message);
  }
}
