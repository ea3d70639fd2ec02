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
  private static final int FEW_KEYS = 16;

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
    Tensor result = running.values.mul(div(1f, running.weight).expand(1));
    // A hidden key has weight 0, and that times an infinite value is NaN. The product cannot leave
    // it out, so a tile with a NaN is computed again.
    boolean hasNaN = CAUSAL && Float.isNaN(result.sum().floatValue());
    result = result.to(out.elementType());
    if (hasNaN) {
      for (int row = 0; row < Math.min(BM, queries - tile * BM); row++) {
        long at = tile * BM + row;
        Tensor alone =
            attendAlone(
                q.offset(head * qHead + at * qRow).shaped(D).strided(qColumn).tiled(BD).load(0),
                k.offset(shared * kHead)
                    .shaped(seenByFirst + row, D)
                    .strided(kRow, kColumn)
                    .tiled(FEW_KEYS, BD),
                v.offset(shared * vHead)
                    .shaped(seenByFirst + row, D)
                    .strided(vRow, vColumn)
                    .tiled(FEW_KEYS, BD),
                seenByFirst + row,
                scale);
        result =
            where(arange(0, BM).eq(row).expand(1), alone.to(out.elementType()).expand(0), result);
      }
    }
    out.offset(head * outHead)
        .shaped(queries, D)
        .strided(outRow, outColumn)
        .tiled(BM, BD)
        .store(result, tile, 0);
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

  /** Attends with one query, which loads nothing of the keys and values that it cannot see. */
  @CodeReflection
  private static Tensor attendAlone(
      Tensor query, TiledView keys, TiledView values, int seen, float scale) {
    Tensor total = zeros(float.class, query.size(0));
    float weight = 0;
    float peak = -Float.MAX_VALUE;
    for (int at = 0; at < cdiv(seen, FEW_KEYS); at++) {
      Tensor products = keys.load(at, 0).to(float.class).mul(query.to(float.class)).sum(1);
      Tensor scores =
          where(arange(0, FEW_KEYS).add(at * FEW_KEYS).lt(seen), products, Float.NEGATIVE_INFINITY);
      Tensor higher = scores.max().maximum(peak);
      Tensor weights = scores.sub(higher).mul(scale).exp2();
      float fade = higher.neg().add(peak).mul(scale).exp2().floatValue();
      total = total.mul(fade).add(values.load(at, 0).to(float.class).mul(weights.expand(1)).sum(0));
      weight = weight * fade + weights.sum().floatValue();
      peak = higher.floatValue();
    }
    return total.div(weight);
  }
}
