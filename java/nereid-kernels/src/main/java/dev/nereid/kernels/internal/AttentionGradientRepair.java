package dev.nereid.kernels.internal;

import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.kernels.internal.AttentionGradientKernels.COARSE;
import static dev.nereid.kernels.internal.AttentionGradientKernels.indices;
import static dev.nereid.kernels.internal.AttentionRepair.FEW_ROWS;
import static dev.nereid.kernels.internal.AttentionRepair.ROWS;
import static dev.nereid.kernels.internal.AttentionRepair.hasNaN;
import static dev.nereid.kernels.internal.AttentionRepair.isNaN;
import static dev.nereid.kernels.internal.AttentionRepair.within;

import dev.nereid.CodeReflection;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.internal.AttentionMask.Place;

/**
 * Follows the backward pass, and computes each row of NaN again by itself. Such a row may have met
 * an infinity that it gives no weight, or scores so large that their log-sum-exp is too coarse.
 */
final class AttentionGradientRepair {
  private AttentionGradientRepair() {}

  @CodeReflection
  static void repairQueries(
      Heads heads, AttentionMask mask, Batch dOut, AttentionNotes notes, Batch dq) {
    Place place = mask.queryTile(ROWS);
    int head = place.head();
    if (!hasNaN(dq, head, place.queries(), place.tile())) {
      return;
    }
    int end = Math.min(place.queries().length(), place.tile() * ROWS + ROWS);
    for (int at = place.tile() * ROWS; at < end; at++) {
      int row = place.queries().first() + at;
      if (isNaN(dq, head, row)) {
        Span seen = within(place.keys(), mask.keysSeenBy(place, at, 1));
        heads
            .row(dq, head, row)
            .store(ofQuery(heads, dOut, notes.at(place, head, at), head, row, seen), 0);
      }
    }
  }

  @CodeReflection
  private static Tensor ofQuery(
      Heads heads, Batch dOut, AttentionNotes notes, int head, int row, Span seen) {
    Tensor query = heads.row(heads.q(), head, row).load(0);
    Tensor given = heads.row(dOut, head, row).load(0);
    Tensor mean = load(notes.means());
    TiledView keys = heads.tiles(heads.k(), head / heads.perKey(), seen, FEW_ROWS);
    TiledView values = heads.tiles(heads.v(), head / heads.perKey(), seen, FEW_ROWS);
    Tensor total = zeros(float.class, heads.paddedWidth());
    Tensor peak = full(float.class, -Float.MAX_VALUE);
    Tensor sum = zeros(float.class);
    for (int at = 0; at < cdiv(seen.length(), FEW_ROWS); at++) {
      Tensor key = keys.load(at, 0);
      Tensor scores =
          where(indices(at, FEW_ROWS).lt(seen.length()), dots(key, query), Float.NEGATIVE_INFINITY);
      Tensor higher = scores.max().maximum(peak);
      Tensor fade = peak.sub(higher).mul(heads.scale()).exp();
      Tensor weights = scores.sub(higher).mul(heads.scale()).exp();
      Tensor dScores = weights.mul(dots(values.load(at, 0), given).sub(mean));
      total = where(fade.eq(0f), 0f, total.mul(fade)).add(sumOfWeighted(weights, dScores, key));
      sum = sum.mul(fade).add(weights.sum());
      peak = higher;
    }
    store(notes.peaks(), peak);
    store(notes.logSums(), sum.log());
    return total.div(sum).mul(heads.scale());
  }

  @CodeReflection
  static void repairKeys(
      Heads heads,
      AttentionMask mask,
      Batch dOut,
      AttentionNotes notes,
      Batch logSumExp,
      Batch dk,
      Batch dv) {
    Place place = mask.keyTile(ROWS);
    int shared = place.head();
    int tile = place.tile();
    if (!(hasNaN(dk, shared, place.keys(), tile) | hasNaN(dv, shared, place.keys(), tile))) {
      return;
    }
    for (int at = tile * ROWS; at < Math.min(place.keys().length(), tile * ROWS + ROWS); at++) {
      int row = place.keys().first() + at;
      if (isNaN(dk, shared, row) | isNaN(dv, shared, row)) {
        Tensor[] both =
            ofKey(heads, dOut, notes, logSumExp, place, row, mask.queriesSeeing(place, at, 1));
        heads.row(dk, shared, row).store(both[0], 0);
        heads.row(dv, shared, row).store(both[1], 0);
      }
    }
  }

  @CodeReflection
  private static Tensor[] ofKey(
      Heads heads,
      Batch dOut,
      AttentionNotes notes,
      Batch logSumExp,
      Place place,
      int row,
      Span queries) {
    int shared = place.head();
    Span seeing = within(place.queries(), queries);
    Tensor key = heads.row(heads.k(), shared, row).load(0);
    Tensor value = heads.row(heads.v(), shared, row).load(0);
    Tensor dKey = zeros(float.class, heads.paddedWidth());
    Tensor dValue = zeros(float.class, heads.paddedWidth());
    for (int head = shared * heads.perKey(); head < (shared + 1) * heads.perKey(); head++) {
      AttentionNotes own = notes.at(place, head, queries.first());
      for (int at = 0; at < cdiv(seeing.length(), FEW_ROWS); at++) {
        Tensor query = heads.tiles(heads.q(), head, seeing, FEW_ROWS).load(at, 0);
        Tensor given = heads.tiles(dOut, head, seeing, FEW_ROWS).load(at, 0);
        Tensor sum = logSumExp.firsts(head, seeing).tiled(FEW_ROWS).load(at);
        Tensor isFine = sum.abs().lt(COARSE);
        Tensor peak = where(isFine, 0f, few(own.peaks(), seeing, at));
        Tensor logSum = where(isFine, sum, few(own.logSums(), seeing, at));
        Tensor powers = dots(query, key).sub(peak).mul(heads.scale()).sub(logSum);
        Tensor weights = where(indices(at, FEW_ROWS).lt(seeing.length()), powers.exp(), 0f);
        Tensor dScores = weights.mul(dots(given, value).sub(few(own.means(), seeing, at)));
        dKey = dKey.add(sumOfWeighted(weights, dScores, query));
        dValue = dValue.add(sumOfWeighted(weights, weights, given));
      }
    }
    return new Tensor[] {dKey.mul(heads.scale()), dValue};
  }

  @CodeReflection
  private static Tensor few(Ptr notes, Span rows, int at) {
    return notes.shaped(rows.length()).tiled(FEW_ROWS).load(at);
  }

  /** In double, so that the two kernels get the same score whatever order they add in. */
  @CodeReflection
  private static Tensor dots(Tensor rows, Tensor vector) {
    return rows.to(double.class).mul(vector.to(double.class)).sum(1).to(float.class);
  }

  /** Adds up the rows times their factors, and leaves out those that have no weight. */
  @CodeReflection
  private static Tensor sumOfWeighted(Tensor weights, Tensor factors, Tensor rows) {
    return where(weights.eq(0f).expand(1), 0f, rows.to(float.class).mul(factors.expand(1))).sum(0);
  }
}
