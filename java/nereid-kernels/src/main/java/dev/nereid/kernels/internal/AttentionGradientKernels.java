package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.staticRange;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.internal.AttentionMask.Place;
import dev.nereid.kernels.internal.AttentionMask.Walk;

/**
 * Attention's backward pass. One kernel takes a tile of queries past the keys, and another a tile
 * of keys past the queries. Both work out the weights again, so no two programs add to one result,
 * and the bits never vary.
 */
final class AttentionGradientKernels {
  /** From here on, a log-sum-exp is rounded too coarsely to give the weights back. */
  static final float COARSE = 0x1p12f;

  private AttentionGradientKernels() {}

  @CodeReflection
  static void queryGradients(
      Heads heads,
      AttentionMask mask,
      Batch dOut,
      AttentionNotes notes,
      Batch out,
      Batch logSumExp,
      Batch dq,
      @Constant int BM,
      @Constant int BN,
      @Constant boolean EDGE) {
    Place place = mask.queryTile(BM);
    if (place.isIdle()) {
      return;
    }
    int head = place.head();
    int tile = place.tile();
    Span rows = place.queries();
    Tensor query = heads.tiles(heads.q(), head, rows, BM).load(tile, 0);
    Tensor given = heads.tiles(dOut, head, rows, BM).load(tile, 0);
    Tensor result = heads.tiles(out, head, rows, BM).load(tile, 0);
    Tensor mean = result.to(float.class).mul(given.to(float.class)).sum(1);
    Tensor sum = logSumExp.firsts(head, rows).tiled(BM).load(tile);
    Tensor shift = where(sum.abs().lt(COARSE), sum.mul(Heads.LOG2_E), Float.NaN);
    AttentionNotes own = notes.at(place, head, tile * BM);
    store(own.shifts().add(arange(0, BM)), shift);
    store(own.means().add(arange(0, BM)), mean);

    TiledView keys = heads.tiles(heads.k(), head / heads.perKey(), place.keys(), BN);
    TiledView values = heads.tiles(heads.v(), head / heads.perKey(), place.keys(), BN);
    Tensor total = zeros(float.class, BM, heads.paddedWidth());
    Walk walk = mask.overKeys(place, BM, BN);
    for (int edge : staticRange(0, EDGE ? 2 : 1)) {
      int from = edge == 0 ? walk.wholeFrom() : walk.firstEdge();
      int to = edge == 0 ? walk.wholeTo() : walk.to();
      for (int i = from; i < to; i++) {
        int at = edge == 0 ? i : walk.edge(i);
        Tensor key = keys.load(at, 0);
        Tensor scores = dot(query, key.trans());
        Tensor dWeights = dot(given, values.load(at, 0).trans());
        Tensor weights = weights(heads, scores, shift.expand(1));
        if (edge == 1) {
          Tensor seen = mask.sees(place, indices(tile, BM).expand(1), indices(at, BN).expand(0));
          weights = where(seen, weights, 0f);
        }
        total = dot(weights.mul(dWeights.sub(mean.expand(1))).to(key.elementType()), key, total);
      }
    }
    heads.tiles(dq, head, rows, BM).store(scaled(total, heads.scale()), tile, 0);
  }

  @CodeReflection
  static void keyGradients(
      Heads heads,
      AttentionMask mask,
      Batch dOut,
      AttentionNotes notes,
      Batch dk,
      Batch dv,
      @Constant int BN,
      @Constant int BM) {
    Place place = mask.keyTile(BN);
    if (place.isIdle()) {
      return;
    }
    int shared = place.head();
    int tile = place.tile();
    Span rows = place.queries();
    Tensor key = heads.tiles(heads.k(), shared, place.keys(), BN).load(tile, 0);
    Tensor value = heads.tiles(heads.v(), shared, place.keys(), BN).load(tile, 0);
    Tensor dKey = zeros(float.class, BN, heads.paddedWidth());
    Tensor dValue = zeros(float.class, BN, heads.paddedWidth());
    Walk walk = mask.overQueries(place, BN, BM);
    for (int member = 0; member < heads.perKey(); member++) {
      int head = shared * heads.perKey() + member;
      for (int edge : staticRange(0, mask.causal() ? 2 : 1)) {
        int from = edge == 0 ? walk.wholeFrom() : walk.firstEdge();
        int to = edge == 0 ? walk.wholeTo() : walk.to();
        for (int i = from; i < to; i++) {
          int at = edge == 0 ? i : walk.edge(i);
          Tensor query = heads.tiles(heads.q(), head, rows, BM).load(at, 0);
          Tensor given = heads.tiles(dOut, head, rows, BM).load(at, 0);
          AttentionNotes own = notes.at(place, head, at * BM);
          // Loads that come before any product arrive together, and share one wait.
          Tensor shifts = asRow(own.shifts(), BM);
          Tensor means = asRow(own.means(), BM);
          Tensor scores = dot(key, query.trans());
          Tensor dWeights = dot(value, given.trans());
          Tensor weights = weights(heads, scores, shifts);
          if (edge == 1) {
            Tensor seen = mask.sees(place, indices(at, BM).expand(0), indices(tile, BN).expand(1));
            weights = where(seen, weights, 0f);
          }
          Tensor dScores = weights.mul(dWeights.sub(means));
          dValue = dot(weights.to(given.elementType()), given, dValue);
          dKey = dot(dScores.to(query.elementType()), query, dKey);
        }
      }
    }
    heads.tiles(dk, shared, place.keys(), BN).store(scaled(dKey, heads.scale()), tile, 0);
    heads.tiles(dv, shared, place.keys(), BN).store(scaled(dValue, 1f), tile, 0);
  }

  /** Loaded as a matrix, it can wait in shared memory, and takes no registers until it is used. */
  @CodeReflection
  private static Tensor asRow(Ptr notes, int count) {
    return load(notes.add(arange(0, count / 8).mul(8).expand(1).add(arange(0, 8))))
        .reshape(1, count);
  }

  @CodeReflection
  private static Tensor weights(Heads heads, Tensor scores, Tensor shift) {
    return AttentionKernels.weight(scores.mul(heads.scale() * Heads.LOG2_E).sub(shift));
  }

  @CodeReflection
  static Tensor indices(int tile, int size) {
    return arange(0, size).add(tile * size);
  }

  /** A row that is not finite is filled with NaN, which is how the repair finds it. */
  @CodeReflection
  private static Tensor scaled(Tensor rows, float scale) {
    return rows.mul(rows.sum(1).mul(0f).add(scale).expand(1));
  }
}
