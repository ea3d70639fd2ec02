package dev.nereid.kernels.internal;

import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;

/** What the choice of a product's tiles depends on. */
record ProductShape(
    int batches, int m, int n, int k, Operand a, Operand b, Operand c, boolean onTensorCores) {
  private static final int CHUNK_BYTES = 16;

  /** The bytes of an operand's elements, and how many of them its alignment lets one load take. */
  record Operand(int bytes, int perLoad, boolean isRowMajor) {
    static Operand of(Matrix matrix) {
      int bytes = Operands.bytes(matrix);
      int pitch = Math.max(matrix.rowStride(), matrix.columnStride());
      int perLoad = Integer.lowestOneBit(pitch | CHUNK_BYTES / bytes);
      // Variants do not tell a merely even pitch from an odd one.
      boolean isKnown = perLoad > 2 || bytes * perLoad == CHUNK_BYTES;
      return new Operand(bytes, isKnown ? perLoad : 1, matrix.columnStride() == 1);
    }

    boolean isAligned() {
      return bytes * perLoad == CHUNK_BYTES;
    }
  }

  static ProductShape of(int batches, int k, Matrix a, Matrix b, Matrix c, MatmulOptions options) {
    boolean ieee = a.element() == double.class || a.element() == float.class && !options.tf32();
    return new ProductShape(
        batches, c.rows(), c.columns(), k, Operand.of(a), Operand.of(b), Operand.of(c), !ieee);
  }

  /** The rows, shared out evenly among some products. */
  ProductShape inGroups(int groups) {
    return new ProductShape(groups, Math.ceilDiv(m, groups), n, k, a, b, c, onTensorCores);
  }

  boolean hasAlignedInputs() {
    return a.isAligned() && b.isAligned();
  }

  long programs(Tiling tile) {
    long tiles = (long) Math.ceilDiv(m, tile.rows()) * Math.ceilDiv(n, tile.columns());
    return tiles * batches * tile.splits();
  }

  int steps(Tiling tile) {
    return Math.ceilDiv(k, tile.depth() * tile.splits());
  }
}
