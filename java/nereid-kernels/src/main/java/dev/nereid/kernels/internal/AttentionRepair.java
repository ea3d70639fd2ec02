package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;

/**
 * Follows causal attention. There a hidden key has weight 0, and that times an infinite value is
 * NaN. A product cannot leave such a key out, so each row that starts with NaN is computed again.
 * Doing that within the first kernel would make its warps wait for one another.
 */
final class AttentionRepair {
  /** That one program looks at. */
  static final int ROWS = 256;

  private static final int FEW_KEYS = 16;

  private AttentionRepair() {}

  @CodeReflection
  static void repairRows(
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
      @Constant int BD) {
    int tiles = cdiv(queries, ROWS);
    int head = programId(0) / tiles;
    int tile = programId(0) % tiles;
    int shared = head / headsPerKey;
    Ptr results = out.offset(head * outHead);
    Tensor firsts = results.shaped(queries).strided(outRow).tiled(ROWS).load(tile).to(float.class);
    if (!Float.isNaN(firsts.sum().floatValue())) {
      return;
    }
    for (int row = tile * ROWS; row < Math.min(queries, tile * ROWS + ROWS); row++) {
      Ptr result = results.offset((long) row * outRow);
      if (Float.isNaN(load(result).to(float.class).floatValue())) {
        int seen = keys - queries + row + 1;
        Tensor alone =
            attendAlone(
                q.offset(head * qHead + (long) row * qRow)
                    .shaped(D)
                    .strided(qColumn)
                    .tiled(BD)
                    .load(0),
                k.offset(shared * kHead).shaped(seen, D).strided(kRow, kColumn).tiled(FEW_KEYS, BD),
                v.offset(shared * vHead).shaped(seen, D).strided(vRow, vColumn).tiled(FEW_KEYS, BD),
                seen,
                scale);
        result.shaped(D).strided(outColumn).tiled(BD).store(alone.to(out.elementType()), 0);
      }
    }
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
