package dev.nereid.kernels.internal;

import dev.nereid.Grid;
import dev.nereid.Kernel;

/**
 * How a kernel cuts up its work.
 *
 * @param depth a product's step along K
 * @param splits how many programs share one tile of a product, each taking a stretch of K
 * @param stages 0 leaves them to the compiler
 */
public record Tiling(int rows, int columns, int depth, int splits, int warps, int stages) {
  static Tiling of(int rows, int columns, int warps) {
    return new Tiling(rows, columns, 1, 1, warps, 0);
  }

  int area() {
    return rows * columns;
  }

  Launch launch(Kernel kernel, Grid grid) {
    Kernel sized = kernel.withWarps(warps);
    return Launch.of(stages == 0 ? sized : sized.withStages(stages), grid);
  }

  /** One program for each tile of some {@code m x n} results. */
  Grid grid(Operands check, int results, int m, int n) {
    long tiles = (long) Math.ceilDiv(m, rows) * Math.ceilDiv(n, columns);
    return Grid.of(check.count(results * (long) check.count(tiles, "tiles"), "tiles"));
  }

  /** The least power of two that is at least {@code n} and at least {@code least}. */
  static int covering(int n, int least) {
    return Integer.highestOneBit(2 * Math.clamp(n, least, 1 << 30) - 1);
  }
}
