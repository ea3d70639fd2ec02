package dev.nereid.kernels.internal;

import static dev.nereid.Triton.any;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.internal.AttentionMask.Place;

/**
 * Follows causal attention. There a hidden key has weight 0, and that times an infinite value is
 * NaN. A product cannot leave such a key out, so each row that starts with NaN is computed again.
 * Doing that within the first kernel would make its warps wait for one another.
 */
final class AttentionRepair {
  /** That one program looks at. */
  static final int ROWS = 256;

  static final int FEW_ROWS = 16;

  private AttentionRepair() {}

  @CodeReflection
  static void repairRows(Heads heads, AttentionMask mask, Batch out) {
    Place place = mask.queryTile(ROWS);
    int head = place.head();
    if (!hasNaN(out, head, place.queries(), place.tile())) {
      return;
    }
    int end = Math.min(place.queries().length(), place.tile() * ROWS + ROWS);
    for (int query = place.tile() * ROWS; query < end; query++) {
      int row = place.queries().first() + query;
      if (isNaN(out, head, row)) {
        Span seen = within(place.keys(), mask.keysSeenBy(place, query, 1));
        Tensor alone =
            attendAlone(
                heads.row(heads.q(), head, row).load(0),
                heads.tiles(heads.k(), head / heads.perKey(), seen, FEW_ROWS),
                heads.tiles(heads.v(), head / heads.perKey(), seen, FEW_ROWS),
                seen.length(),
                heads.scale() * Heads.LOG2_E);
        heads.row(out, head, row).store(alone, 0);
      }
    }
  }

  /** Whether any row of a tile starts with NaN. An idle program's tile is all padding. */
  @CodeReflection
  static boolean hasNaN(Batch results, int head, Span rows, int tile) {
    return any(results.firsts(head, rows).tiled(ROWS).load(tile).isNaN()).booleanValue();
  }

  @CodeReflection
  static boolean isNaN(Batch results, int head, int row) {
    return load(results.first(head, row)).isNaN().booleanValue();
  }

  @CodeReflection
  static Span within(Span sequence, Span part) {
    return new Span(sequence.first() + part.first(), part.length());
  }

  /** Attends with one query, which loads nothing of the keys and values that it cannot see. */
  @CodeReflection
  private static Tensor attendAlone(
      Tensor query, TiledView keys, TiledView values, int seen, float scale) {
    Tensor total = zeros(float.class, query.size(0));
    float weight = 0;
    float peak = -Float.MAX_VALUE;
    for (int at = 0; at < cdiv(seen, FEW_ROWS); at++) {
      Tensor products = keys.load(at, 0).to(float.class).mul(query.to(float.class)).sum(1);
      Tensor scores =
          where(arange(0, FEW_ROWS).add(at * FEW_ROWS).lt(seen), products, Float.NEGATIVE_INFINITY);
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
