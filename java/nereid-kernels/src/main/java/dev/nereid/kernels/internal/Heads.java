package dev.nereid.kernels.internal;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.TiledView;

/**
 * The inputs of an attention.
 *
 * @param perKey how many neighbouring heads of q share one of k and v
 */
record Heads(Batch q, Batch k, Batch v, @Constant int perKey, @Constant int width) {
  /** {@code exp2} is the cheap exponential. */
  static final float LOG2_E = 1.442695f;

  @CodeReflection
  float scale() {
    return (float) (1 / Math.sqrt(width));
  }

  /** Whole matrix instructions. */
  @CodeReflection
  int paddedWidth() {
    return (width + 15) / 16 * 16;
  }

  @CodeReflection
  TiledView tiles(Batch of, int head, Span rows, int tileRows) {
    return of.rows(head, rows, width).tiled(tileRows, paddedWidth());
  }

  @CodeReflection
  TiledView row(Batch of, int head, int row) {
    return of.row(head, row, width).tiled(paddedWidth());
  }
}
