package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.TiledView;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Random;
import java.util.stream.IntStream;

/** Views pad what they load and trim what they store. */
class TiledViewTest {
  @CodeReflection
  static void transpose(Ptr x, Ptr y, int rows, int columns, int pitch) {
    TiledView from = x.shaped(rows, columns).tiled(16, 32);
    TiledView to = y.shaped(columns, rows).strided(pitch, 1).tiled(32, 16);
    for (int j = 0; j < from.tiles(-1); j++) {
      to.store(from.load(programId(0), j).trans(), j, programId(0));
    }
  }

  @Everywhere
  void raggedArraysAreCoveredExactly(TestDevice device) {
    for (int[] size : new int[][] {{1, 1}, {37, 70}, {32, 64}, {5, 0}}) {
      int rows = size[0];
      int columns = size[1];
      int[] x = new Random(1).ints(rows * columns).toArray();
      int[] y = new int[columns * 48];
      device.launch(
          Kernel.of(TiledViewTest.class, "transpose"),
          Grid.covering(rows, 16),
          x,
          y,
          rows,
          columns,
          48);
      assertArrayEquals(
          IntStream.range(0, y.length)
              .map(i -> i % 48 < rows ? x[i % 48 * columns + i / 48] : 0)
              .toArray(),
          y);
    }
  }

  @CodeReflection
  static void windows(Ptr x, Ptr y, int row, int column, Ptr out) {
    Sink sink = Sink.of(out);
    sink.put(x.shaped(5, 7).tiled(4, 8).padded(-1).loadAt(row, column));
    sink.put(x.shaped(35).tiled(16).padded(9).load(2));
    sink.put(x.shaped(2, 3, 5).tiled(1, 4, 2).load(1, 0, 2));
    y.shaped(5, 7).tiled(4, 4).storeAt(1, row, column);
  }

  @Everywhere
  void tilesMayStartAnywhere(TestDevice device) {
    int[] x = IntStream.range(100, 135).toArray();
    for (int[] origin : new int[][] {{-1, -2}, {3, 5}, {9, -9}}) {
      int[] y = new int[35];
      try (Results results = new Results(56)) {
        Kernel kernel = Kernel.of(TiledViewTest.class, "windows");
        device.launch(kernel, Grid.of(1), x, y, origin[0], origin[1], results.out);
        results.expect(
            "loadAt",
            32,
            i -> {
              int row = origin[0] + i / 8;
              int column = origin[1] + i % 8;
              return row >= 0 && row < 5 && column >= 0 && column < 7 ? x[row * 7 + column] : -1;
            });
        results.expect("rank 1", 16, i -> i < 3 ? x[32 + i] : 9);
        results.expect("rank 3", 8, i -> i < 6 && i % 2 == 0 ? x[15 + i / 2 * 5 + 4] : 0);
      }
      for (int i = 0; i < 35; i++) {
        boolean covered = (i / 7 - origin[0]) >> 2 == 0 && (i % 7 - origin[1]) >> 2 == 0;
        assertEquals(covered ? 1 : 0, y[i], "storeAt, element " + i);
      }
    }
  }

  @CodeReflection
  static void outside(Ptr x, Ptr y, int i, int j) {
    TiledView view = x.shaped(8, 32).tiled(2, 16);
    store(y, view.padded(-1).load(i, j).max());
    view.store(0, i, j);
  }

  @OnDevices
  void aTileOutsideTheViewIsAllPadding(TestDevice device) {
    // Times the tile's size, some of these wrap around to a place inside the view.
    int[][] coordinates = {{1, -1}, {-1, 0}, {4, 0}, {1, 1 << 28}, {Integer.MIN_VALUE, 0}};
    for (int[] at : coordinates) {
      int[] x = IntStream.range(1, 257).toArray();
      int[] y = new int[1];
      device.launch(Kernel.of(TiledViewTest.class, "outside"), Grid.of(1), x, y, at[0], at[1]);
      assertEquals(-1, y[0]);
      assertArrayEquals(IntStream.range(1, 257).toArray(), x);
    }
  }

  @CodeReflection
  static void nearest(Ptr x, Ptr y, int rows, int row, int column) {
    TiledView image = x.shaped(rows, 5).tiled(4, 8).padded(-1).clamped();
    TiledView out = y.shaped(8, 8).tiled(4, 8);
    out.store(image.loadAt(row, column), 0, 0);
    out.store(image.load(row, column), 1, 0);
  }

  @OnDevices
  void aClampedViewRepeatsItsEdges(TestDevice device) {
    int[] x = IntStream.range(0, 15).toArray();
    int[] y = new int[64];
    Kernel kernel = Kernel.of(TiledViewTest.class, "nearest");
    for (int[] at : new int[][] {{0, 0}, {-2, -1}, {Integer.MAX_VALUE - 1, Integer.MIN_VALUE}}) {
      device.launch(kernel, Grid.of(1), x, y, 3, at[0], at[1]);
      for (int i = 0; i < y.length; i++) {
        long row = at[0] * (i < 32 ? 1L : 4L) + i / 8 % 4;
        long column = at[1] * (i < 32 ? 1L : 8L) + i % 8;
        assertEquals(Math.clamp(row, 0, 2) * 5 + Math.clamp(column, 0, 4), y[i]);
      }
    }
    device.launch(kernel, Grid.of(1), new int[0], y, 0, 0, 0);
    assertArrayEquals(IntStream.range(0, 64).map(_ -> -1).toArray(), y);
  }
}
