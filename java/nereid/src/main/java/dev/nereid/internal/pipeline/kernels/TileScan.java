package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.arange;

import dev.nereid.CodeReflection;
import dev.nereid.Tensor;

/**
 * The scan of one tile, in two steps: each row by itself, and then the rows' totals. On a GPU a row
 * lies in a few neighbouring threads, so only the totals move between warps.
 *
 * @param within the scan of each row
 * @param across that of the rows' totals
 */
record TileScan(Operator op, Partial within, Partial across) {
  @CodeReflection
  static TileScan of(Operator op, Partial x, int rows) {
    int size = x.value().size();
    if (rows == 1) {
      Partial within = op.scan(x);
      return new TileScan(op, within, op.gather(within, arange(size - 1, size)));
    }
    Partial within = op.scan(x.reshape(rows, size / rows));
    Tensor ends = arange(0, rows).mul(size / rows).add(size / rows - 1);
    return new TileScan(op, within, op.scan(op.gather(within.reshape(size), ends)));
  }

  /** Returns what the whole tile combines to, in one lane. */
  @CodeReflection
  Partial total() {
    int rows = across.value().size();
    return rows == 1 ? across : op.gather(across, arange(rows - 1, rows));
  }

  /** Returns the scan, continued from one lane if there is one. */
  @CodeReflection
  Tensor after(Partial prefix, Tensor hasPrefix) {
    int rows = across.value().size();
    if (rows == 1) {
      return op.combine(prefix, within, hasPrefix).value();
    }
    Tensor row = arange(0, rows);
    Tensor isLater = row.gt(0);
    Partial earlierRows = op.gather(across, row.sub(1).maximum(0));
    Partial carry =
        Partial.where(isLater, op.combine(prefix, earlierRows, hasPrefix.and(isLater)), prefix);
    Tensor hasCarry = isLater.or(hasPrefix).expand(1);
    return op.combine(carry.reshape(rows, 1), within, hasCarry).value().ravel();
  }
}
