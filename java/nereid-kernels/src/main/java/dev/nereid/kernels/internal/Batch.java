package dev.nereid.kernels.internal;

import dev.nereid.CodeReflection;
import dev.nereid.Ptr;
import dev.nereid.TiledView;
import dev.nereid.kernels.Matrix;

/** A {@link Matrix} as a kernel's parameter, without its sizes. */
record Batch(Ptr data, long batchStride, int rowStride, int columnStride) {
  static Batch of(Matrix matrix) {
    return new Batch(
        Ptr.of(matrix.data()), matrix.batchStride(), matrix.rowStride(), matrix.columnStride());
  }

  /** Some rows of one matrix. */
  @CodeReflection
  TiledView rows(int matrix, Span rows, int columns) {
    return data.offset(matrix * batchStride + (long) rows.first() * rowStride)
        .shaped(rows.length(), columns)
        .strided(rowStride, columnStride);
  }

  /** The first elements of those rows, as a vector. */
  @CodeReflection
  TiledView firsts(int matrix, Span rows) {
    return data.offset(matrix * batchStride + (long) rows.first() * rowStride)
        .shaped(rows.length())
        .strided(rowStride);
  }

  @CodeReflection
  TiledView row(int matrix, int row, int columns) {
    return first(matrix, row).shaped(columns).strided(columnStride);
  }

  @CodeReflection
  Ptr first(int matrix, int row) {
    return data.offset(matrix * batchStride + (long) row * rowStride);
  }
}
