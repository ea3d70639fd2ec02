package dev.nereid.kernels.internal;

import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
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
      Ptr a,
      long aSlab,
      int aRow,
      int aColumn,
      Ptr b,
      long bSlab,
      int bRow,
      int bColumn,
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
      Ptr c,
      long cSlab,
      int cRow,
      int cColumn,
      float scale,
      Ptr scales,
      int scalesStride,
      Ptr bias,
      int biasStride,
      @Constant boolean SCALE,
      @Constant boolean SCALES,
      @Constant boolean BIAS,
      @Constant Activation ACTIVATION,
      @Constant boolean ACCUMULATE) {
    int tile = programId(0);
    if (SLABS != Slabs.ONE) {
      int tiles = cdiv(m, BM) * cdiv(n, BN);
      int slab = tile / tiles;
      tile %= tiles;
      a = a.offset(slab * aSlab);
      b = b.offset(slab * bSlab);
      c = c.offset(slab * cSlab);
      if (SLABS == Slabs.STRETCHES_OF_K) {
        k = Math.min(stretch, k - slab * stretch);
      }
    }
    int perBand = BAND * cdiv(n, BN);
    int top = tile / perBand * BAND;
    int height = Math.min(cdiv(m, BM) - top, BAND);
    int i = top + tile % perBand % height;
    int j = tile % perBand / height;

    TiledView left = a.shaped(m, k).strided(aRow, aColumn).tiled(BM, BK);
    TiledView right = b.shaped(k, n).strided(bRow, bColumn).tiled(BK, BN);
    if (READS_B_ONCE) {
      right = right.hinted(Hint.EVICT_FIRST);
    }
    Tensor total = zeros(a.elementType() == byte.class ? int.class : float.class, BM, BN);
    int steps = ONE_STEP ? 1 : cdiv(k, BK);
    for (int step = 0; step < steps; step++) {
      total = dot(left.load(i, step), right.load(step, j), total, PRECISION);
    }
    new Epilogue(
            scale,
            scales,
            scalesStride,
            bias,
            biasStride,
            SCALE,
            SCALES,
            BIAS,
            ACTIVATION,
            ACCUMULATE)
        .store(total, c, cRow, cColumn, m, n, i, j);
  }

  /** Adds up the stretches of a split product, in a fixed order. */
  @CodeReflection
  static void sumStretches(
      Ptr partial,
      int stretches,
      int pitch,
      int m,
      int n,
      @Constant int BM,
      @Constant int BN,
      Ptr c,
      long cSlab,
      int cRow,
      int cColumn,
      float scale,
      Ptr scales,
      int scalesStride,
      Ptr bias,
      int biasStride,
      @Constant boolean SCALE,
      @Constant boolean SCALES,
      @Constant boolean BIAS,
      @Constant Activation ACTIVATION,
      @Constant boolean ACCUMULATE) {
    int i = programId(0) / cdiv(n, BN);
    int j = programId(0) % cdiv(n, BN);
    Tensor total = zeros(partial.elementType(), BM, BN);
    for (int at = 0; at < stretches; at++) {
      TiledView part = partial.offset(at * m * pitch).shaped(m, n).strided(pitch, 1).tiled(BM, BN);
      total = total.add(part.load(i, j));
    }
    new Epilogue(
            scale,
            scales,
            scalesStride,
            bias,
            biasStride,
            SCALE,
            SCALES,
            BIAS,
            ACTIVATION,
            ACCUMULATE)
        .store(total, c, cRow, cColumn, m, n, i, j);
  }

  private record Epilogue(
      float scale,
      Ptr scales,
      int scalesStride,
      Ptr bias,
      int biasStride,
      boolean hasScale,
      boolean hasScales,
      boolean hasBias,
      Activation activation,
      boolean accumulates) {

    @CodeReflection
    void store(Tensor total, Ptr c, int cRow, int cColumn, int m, int n, int i, int j) {
      int width = total.size(1);
      if (hasScale) {
        total = total.mul(scale);
      }
      if (hasScales) {
        total = total.mul(scales.shaped(n).strided(scalesStride).tiled(width).load(j));
      }
      if (hasBias) {
        total = total.add(bias.shaped(n).strided(biasStride).tiled(width).load(j));
      }
      total = activate(total, activation);
      TiledView result = c.shaped(m, n).strided(cRow, cColumn).tiled(total.size(0), width);
      if (accumulates) {
        total = total.add(result.load(i, j));
      }
      result.store(total.to(c.elementType()), i, j);
    }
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
