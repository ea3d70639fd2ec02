package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.junit.KernelAssertions.assertClose;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.Random;

/** Loops over rows longer than a tile. With an odd width, each row has another alignment. */
class RowTest {
  private static final int ROWS = 9;
  private static final int BLOCK = 1024;

  @CodeReflection
  static void logSoftmax(Ptr x, Ptr y, Ptr peaks, int width) {
    long first = (long) programId(0) * width;
    Tensor peaksOfLanes = full(float.class, Float.NEGATIVE_INFINITY, BLOCK);
    for (int at = 0; at < width; at += BLOCK) {
      peaksOfLanes = peaksOfLanes.maximum(piece(x.offset(first), at, width));
    }
    Tensor peak = max(peaksOfLanes);
    store(peaks.offset(programId(0)), peak);
    Tensor sums = zeros(float.class, BLOCK);
    for (int at = 0; at < width; at += BLOCK) {
      sums = sums.add(piece(x.offset(first), at, width).sub(peak).exp());
    }
    Tensor shift = sum(sums).log().add(peak);
    for (int at = 0; at < width; at += BLOCK) {
      Tensor i = arange(0, BLOCK).add(at);
      Tensor result = piece(x.offset(first), at, width).sub(shift);
      store(y.offset(first).add(i), result.to(y.elementType()), i.lt(width));
    }
  }

  @CodeReflection
  private static Tensor piece(Ptr row, int at, int width) {
    Tensor i = arange(0, BLOCK).add(at);
    return load(row.add(i), i.lt(width), Float.NEGATIVE_INFINITY).to(float.class);
  }

  @OnDevices(
      warps = {1, 4, 8},
      types = {BFloat16.class, float.class})
  void threePassesOverRowsOfAnyWidth(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    for (int width : new int[] {3, BLOCK + 1, 2 * BLOCK, 8 * BLOCK + 1, 11 * BLOCK - 3}) {
      var random = new Random(width);
      Numbers x = Numbers.of(type, ROWS * width, i -> random.nextGaussian() + i / width);
      double[] expected = x.reals();
      double[] expectedPeaks = new double[ROWS];
      for (int row = 0; row < ROWS; row++) {
        double[] line = Arrays.copyOfRange(expected, row * width, (row + 1) * width);
        double shift = Math.log(Arrays.stream(line).map(Math::exp).sum());
        expectedPeaks[row] = Arrays.stream(line).max().orElseThrow();
        for (int i = 0; i < width; i++) {
          expected[row * width + i] -= shift;
        }
      }
      // The second launch works in place.
      for (Numbers y : new Numbers[] {Numbers.of(type, x.length, _ -> Double.NaN), x}) {
        float[] peaks = new float[ROWS];
        device.launch(
            Kernel.of(RowTest.class, "logSoftmax"),
            Grid.of(ROWS),
            x.view(),
            y.view(),
            peaks,
            width);
        assertClose(expectedPeaks, peaks, 0, 0);
        assertClose(expected, y.reals(), 1e-5, type.ulp(1));
      }
    }
  }

  @OnDevices("sim:sm_90a")
  void onlyLongRowsPayForShiftsAndPersistentBlocks(Device device) {
    String longRows = emit(device, Kernel.Stage.REPORT, 8 * BLOCK + 1);
    assertTrue(longRows.contains("shifted") && longRows.contains("persistent"), longRows);
    assertFalse(longRows.contains("cannot prove"), longRows);
    String shortRows = emit(device, Kernel.Stage.REPORT, 8 * BLOCK - 1);
    assertFalse(shortRows.contains("shifted") || shortRows.contains("persistent"), shortRows);
  }

  @OnDevices("sim:sm_90a")
  void aRowWithinOneTileIsReadOnce(Device device) {
    assertEquals(1, emit(device, Kernel.Stage.TTGIR, BLOCK - 1).split("mem.load").length - 1);
  }

  private static String emit(Device device, Kernel.Stage stage, int width) {
    Type type = Type.of(BFloat16.class);
    return device.emit(
        Kernel.of(RowTest.class, "logSoftmax"),
        stage,
        Numbers.of(type, width, _ -> 0).view(),
        Numbers.of(type, width, _ -> 0).view(),
        new float[1],
        width);
  }
}
