package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.Random;

/** Rows of narrow elements that start anywhere, walked by loops whose loads run ahead. */
class StreamTest {
  private static final int ROWS = 17;

  @CodeReflection
  static void addRowSum(Ptr x, Ptr y, int n, int xPitch, int yPitch, @Constant int block) {
    Tensor lane = arange(0, block);
    Ptr row = x.offset(programId(0) * xPitch);
    Tensor sums = zeros(int.class, block);
    for (int at = 0; at < n; at += block) {
      sums = sums.add(load(row.add(lane.add(at)), lane.add(at).lt(n), 1));
    }
    Tensor total = sums.sum();
    Tensor from = row.add(lane);
    for (int at = 0; at < n; at += block) {
      Tensor inside = lane.lt(n - at);
      Tensor result = load(from, inside).add(total).to(y.elementType());
      store(y.add(lane.add(programId(0) * yPitch + at)), result, inside);
      from = from.add(block);
    }
  }

  @Everywhere
  void rowsStartAndEndAnywhere(TestDevice device) {
    Kernel kernel = Kernel.of(StreamTest.class, "addRowSum");
    for (Class<?> element : new Class<?>[] {byte.class, short.class}) {
      Type type = Type.of(element);
      int block = element == byte.class ? 4096 : 2048;
      for (int n : new int[] {7, block + 301, 5 * block - 1, 35 * block + 3}) {
        int rows = n > 2 * block ? 3 : ROWS;
        Numbers x = Numbers.small(type, rows * n, 100, n);
        Numbers y = Numbers.of(type, rows * (n + 2), _ -> 3);
        device.launch(kernel, Grid.of(rows), x.view(), y.view(), n, n, n + 2, block);
        for (int row = 0; row < rows; row++) {
          long total = Math.ceilDiv(n, block) * block - n;
          for (int i = 0; i < n; i++) {
            total += x.integer(row * n + i);
          }
          for (int i = 0; i < n + 2; i++) {
            Number wanted = type.cast(i < n ? x.integer(row * n + i) + total : 3);
            assertEquals(
                wanted, y.get(row * (n + 2) + i), type + " " + row + ", " + i + " of " + n);
          }
        }
      }
    }
  }

  @CodeReflection
  static void doubleInPlace(Ptr x, int rows, int n, int pitch) {
    TiledView view = x.shaped(rows, n).strided(pitch, 1).tiled(4, 512);
    for (int round = 0; round < 2; round++) {
      view.store(
          view.load(programId(0), programId(1)).mul(2).to(x.elementType()),
          programId(0),
          programId(1));
    }
  }

  @Everywhere
  void aTileOfSeveralRowsIsUpdatedInPlaceInASlice(TestDevice device) {
    int n = 901;
    int pitch = 903;
    var random = new Random(1);
    short[] values = new short[3 + ROWS * pitch];
    for (int i = 0; i < values.length; i++) {
      values[i] = (short) random.nextInt();
    }
    short[] wanted = values.clone();
    for (int i = 0; i < ROWS * pitch; i++) {
      wanted[3 + i] *= (short) (i % pitch < n ? 4 : 1);
    }
    try (Buffer whole = device.device().upload(values)) {
      Buffer slice = whole.slice(3, (ROWS - 1L) * pitch + n);
      device.launch(
          Kernel.of(StreamTest.class, "doubleInPlace"), Grid.of(5, 2), slice, ROWS, n, pitch);
      whole.copyTo(values);
    }
    assertArrayEquals(wanted, values);
  }

  @CodeReflection
  static void stampTrips(Ptr x, int start, int n, @Constant int step) {
    for (int at = 0; at < n; at += step) {
      store(x.offset(start).add(arange(0, 2048).add(at)), full(short.class, (short) at, 2048));
    }
  }

  @Everywhere
  void theLaterTripWinsWhereTheirStoresOverlap(TestDevice device) {
    for (int step : new int[] {1024, 2047, 2048}) {
      short[] x = new short[3 + 4 * step + 2048];
      device.launch(Kernel.of(StreamTest.class, "stampTrips"), Grid.of(1), x, 3, 5 * step, step);
      for (int i = 3; i < x.length; i++) {
        assertEquals(Math.min((i - 3) / step, 4) * step, x[i], i + " at a step of " + step);
      }
    }
  }

  @CodeReflection
  static void copy(Ptr source, Ptr target, int from, int to, int tiles) {
    Tensor lane = arange(0, 2048);
    for (int tile = 0; tile < tiles; tile++) {
      Tensor i = lane.add(tile * 2048);
      store(target.add(i.add(to)), load(source.add(i.add(from))));
    }
  }

  @Everywhere
  void onlyTheTripsThatRunAreChecked(TestDevice device) {
    for (int tiles : new int[] {2, 4, 9}) {
      copyAtTheBounds(device, tiles);
    }
  }

  private static void copyAtTheBounds(TestDevice device, int tiles) {
    Kernel copy = Kernel.of(StreamTest.class, "copy");
    short[] source = new short[tiles * 2048 + 3];
    short[] target = new short[tiles * 2048 + 5];
    Arrays.fill(source, (short) 5);
    Grid one = Grid.of(1);
    Faults.assertFault(() -> device.launch(copy, one, source, target, 5, 5, tiles), "source");
    Faults.assertFault(
        () -> device.launch(copy, one, source, target, -1, 5, tiles), "source", "-1");
    Faults.assertFault(
        () -> device.launch(copy, one, source, target, 3, 6, tiles), "target", "" + target.length);
    Faults.assertFault(
        () -> device.launch(copy, one, source, target, 3, -1, tiles), "target", "-1");
    Arrays.fill(target, (short) 0);
    device.launch(copy, one, source, target, 3, 5, tiles);
    for (int i = 0; i < target.length; i++) {
      assertEquals(i < 5 ? 0 : 5, target[i], "element " + i);
    }
  }
}
