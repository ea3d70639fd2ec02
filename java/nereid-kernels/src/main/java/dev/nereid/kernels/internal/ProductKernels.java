package dev.nereid.kernels.internal;

import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.Triton.Hint;
import dev.nereid.Triton.Precision;
import dev.nereid.kernels.Activation;

/** Matrix products of every type. */
final class ProductKernels {
  /** Programs walk the result in bands of this many rows of tiles, which share operands in L2. */
  private static final int BAND = 8;

  /** What tells apart the programs that have the same tile. */
  enum Slabs {
    ONE,
    BATCHES,
    STRETCHES_OF_K
  }

  private ProductKernels() {}

  @CodeReflection
  static void product(
      Batch a,
      Batch b,
      int m,
      int n,
      int k,
      int stretch,
      @Constant int BM,
      @Constant int BN,
      @Constant int BK,
      @Constant boolean ONE_STEP,
      @Constant boolean READS_B_ONCE,
      @Constant Slabs SLABS,
      @Constant Precision PRECISION,
      Batch c,
      Epilogue epilogue) {
    int tile = programId(0);
    int slab = 0;
    if (SLABS != Slabs.ONE) {
      int tiles = cdiv(m, BM) * cdiv(n, BN);
      slab = tile / tiles;
      tile %= tiles;
      if (SLABS == Slabs.STRETCHES_OF_K) {
        k = Math.min(stretch, k - slab * stretch);
      }
    }
    int[] at = inBands(tile, cdiv(m, BM), cdiv(n, BN));
    TiledView left = a.rows(slab, new Span(0, m), k).tiled(BM, BK);
    TiledView right = b.rows(slab, new Span(0, k), n).tiled(BK, BN);
    if (READS_B_ONCE) {
      right = right.hinted(Hint.EVICT_FIRST);
    }
    Tensor total = zeros(sumType(a.data().elementType()), BM, BN);
    int steps = ONE_STEP ? 1 : cdiv(k, BK);
    for (int step = 0; step < steps; step++) {
      total = multiply(left.load(at[0], step), right.load(step, at[1]), total, PRECISION);
    }
    epilogue.store(total, c, slab, new Span(0, m), n, at[0], at[1]);
  }

  /**
   * Multiplies each segment of the rows of a by its own matrix of b. Only the device knows how many
   * tiles there are, so the programs take them in turn.
   */
  @CodeReflection
  static void groupedProduct(
      Batch a,
      Batch b,
      Segments groups,
      int n,
      int k,
      @Constant int BM,
      @Constant int BN,
      @Constant int BK,
      @Constant Precision PRECISION,
      Batch c,
      Epilogue epilogue) {
    // A tile may take in the next group's rows, which keeps it whole. They are not stored.
    TiledView left = a.rows(0, new Span(0, groups.rows()), k).tiled(BM, BK);
    int first = programId(0);
    for (int group = 0; group < groups.count(); group++) {
      Span rows = groups.span(group);
      TiledView right = b.rows(group, new Span(0, k), n).tiled(BK, BN);
      int tiles = cdiv(rows.length(), BM) * cdiv(n, BN);
      for (int tile = first; tile < tiles; tile += numPrograms(0)) {
        int[] at = inBands(tile, cdiv(rows.length(), BM), cdiv(n, BN));
        Tensor total = zeros(float.class, BM, BN);
        for (int step = 0; step < cdiv(k, BK); step++) {
          Tensor own = left.loadAt(rows.first() + at[0] * BM, step * BK);
          total = multiply(own, right.load(step, at[1]), total, PRECISION);
        }
        epilogue.store(total, c, 0, rows, n, at[0], at[1]);
      }
      first = Math.floorMod(first - tiles, numPrograms(0));
    }
  }

  /** Returns a tile's row and column. */
  @CodeReflection
  private static int[] inBands(int tile, int rows, int columns) {
    int perBand = BAND * columns;
    int top = tile / perBand * BAND;
    int height = Math.min(rows - top, BAND);
    return new int[] {top + tile % perBand % height, tile % perBand / height};
  }

  @CodeReflection
  static Class<?> sumType(Class<?> operand) {
    return operand == byte.class ? int.class : operand == double.class ? operand : float.class;
  }

  /** Every float holds an 8-bit weight exactly. */
  @CodeReflection
  private static Tensor multiply(Tensor left, Tensor right, Tensor total, Precision precision) {
    return dot(left, right.to(left.elementType()), total, precision);
  }

  @CodeReflection
  static Tensor activate(Tensor x, Activation activation) {
    return switch (activation) {
      case NONE -> x;
      case RELU -> x.maximum(0f);
      case GELU -> x.mul(0.5f).mul(x.mul((float) Math.sqrt(0.5)).erf().add(1f));
      // (1 + tanh(u)) / 2 is sigmoid(2u).
      case GELU_TANH -> {
        Tensor cubic = x.mul(x).mul(0.044715f).add(1f).mul(x);
        yield x.mul(cubic.mul((float) Math.sqrt(8 / Math.PI)).sigmoid());
      }
      case SILU -> x.mul(x.sigmoid());
    };
  }
}
