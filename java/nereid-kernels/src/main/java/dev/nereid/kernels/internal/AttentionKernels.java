package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.div;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;

/** Flash attention: each program takes a tile of queries past the keys, with a running softmax. */
final class AttentionKernels {
  private AttentionKernels() {}

  /**
   * What turns scores into powers of two.
   *
   * <p>A weight is {@code exp2(score * factor - peak)}, in one fused operation. The peak is such a
   * product too, but rounded, so the highest score leaves that rounding's error and not 0. This is
   * harmless until the error is large enough to overflow. A row with so huge a peak takes the next
   * power of two as its factor, which makes products exact. There, neighbouring floats are already
   * 16 times apart in weight, so the result moves no more than by the scores' own rounding.
   *
   * @param doubles whether the factors are halved, as one above 1 could overflow a score
   */
  private record Scale(float exact, float powerOfTwo, float hugeScore, boolean doubles) {
    private static final float HUGE_PEAK = 0x1p27f;

    @CodeReflection
    static Scale of(float scale, boolean isAboveOne) {
      float exact = isAboveOne ? scale / 2 : scale;
      int twice = Float.floatToRawIntBits(2 * exact);
      return new Scale(
          exact, Float.intBitsToFloat(twice & 0x7F80_0000), HUGE_PEAK / exact, isAboveOne);
    }

    @CodeReflection
    Tensor at(Tensor highest) {
      return where(highest.abs().lt(hugeScore), exact, powerOfTwo);
    }

    @CodeReflection
    Tensor exp2(Tensor scaled) {
      return (doubles ? scaled.mul(2f) : scaled).exp2();
    }
  }

  /**
   * For each query: the weighted values, the weights' sum, the highest score, and the power of two
   * that the first two are relative to.
   */
  private record Running(Tensor values, Tensor weight, Tensor highest, Tensor peak) {}

  /**
   * @param scale includes log2(e), since {@code exp2} is the cheap exponential
   * @param EDGE whether any tile of scores needs a mask
   */
  @CodeReflection
  static void attention(
      Ptr q,
      long qHead,
      int qRow,
      int qColumn,
      Ptr k,
      long kHead,
      int kRow,
      int kColumn,
      Ptr v,
      long vHead,
      int vRow,
      int vColumn,
      Ptr out,
      long outHead,
      int outRow,
      int outColumn,
      int queries,
      int keys,
      int headsPerKey,
      float scale,
      @Constant int D,
      @Constant int BM,
      @Constant int BN,
      @Constant int BD,
      @Constant boolean CAUSAL,
      @Constant boolean EDGE) {
    int tiles = cdiv(queries, BM);
    int head = programId(0) / tiles;
    int shared = head / headsPerKey;
    // The last queries see the most keys, so they start first.
    int tile = tiles - 1 - programId(0) % tiles;
    Tensor query =
        q.offset(head * qHead)
            .shaped(queries, D)
            .strided(qRow, qColumn)
            .tiled(BM, BD)
            .load(tile, 0);
    TiledView keyTiles =
        k.offset(shared * kHead).shaped(keys, D).strided(kRow, kColumn).tiled(BN, BD);
    TiledView valueTiles =
        v.offset(shared * vHead).shaped(keys, D).strided(vRow, vColumn).tiled(BN, BD);

    int seenByFirst = CAUSAL ? keys - queries + tile * BM + 1 : keys;
    int seenByLast = CAUSAL ? Math.min(keys, seenByFirst + BM - 1) : keys;
    Scale factors = Scale.of(scale, D <= 2);
    // The first peak is finite, so that scores of minus infinity get weight 0 and not NaN.
    var running =
        new Running(
            zeros(float.class, BM, BD),
            zeros(float.class, BM),
            full(float.class, -Float.MAX_VALUE, BM),
            full(float.class, -Float.MAX_VALUE, BM));
    int whole = seenByFirst / BN;
    for (int at = 0; at < whole; at++) {
      running = fold(running, dot(query, keyTiles.load(at, 0).trans()), factors, valueTiles, at);
    }
    if (EDGE) {
      int end = cdiv(seenByLast, BN);
      for (int at = whole; at < end; at++) {
        Tensor key = arange(0, BN).add(at * BN).expand(0);
        Tensor seen = CAUSAL ? key.lt(arange(0, BM).add(seenByFirst).expand(1)) : key.lt(keys);
        Tensor scores = dot(query, keyTiles.load(at, 0).trans());
        running =
            fold(running, where(seen, scores, Float.NEGATIVE_INFINITY), factors, valueTiles, at);
      }
    }
    Tensor share = div(1f, running.weight);
    if (CAUSAL) {
      // A NaN anywhere in a row fills the row, which is how AttentionRepair finds it.
      share = share.add(running.values.sum(1).mul(0f));
    }
    out.offset(head * outHead)
        .shaped(queries, D)
        .strided(outRow, outColumn)
        .tiled(BM, BD)
        .store(running.values.mul(share.expand(1)).to(out.elementType()), tile, 0);
  }

  @CodeReflection
  private static Running fold(Running old, Tensor scores, Scale scale, TiledView values, int at) {
    Tensor highest = old.highest.maximum(scores.max(1));
    Tensor factor = scale.at(highest);
    // The maximum keeps this product from being fused, so that all who use it see one rounding.
    Tensor peak = old.peak.maximum(highest.mul(factor));
    Tensor weights = scale.exp2(scores.mul(factor.expand(1)).sub(peak.expand(1)));
    Tensor fade = scale.exp2(old.peak.sub(peak));
    Tensor weight = old.weight.mul(fade).add(weights.sum(1));
    Tensor value = values.load(at, 0);
    return new Running(
        dot(weights.to(value.elementType()), value, old.values.mul(fade.expand(1))),
        weight,
        highest,
        peak);
  }
}
