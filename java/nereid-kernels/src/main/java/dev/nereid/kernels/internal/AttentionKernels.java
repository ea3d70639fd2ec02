package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.div;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.internal.AttentionMask.Place;
import dev.nereid.kernels.internal.AttentionMask.Walk;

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
      return weight(doubles ? scaled.mul(2f) : scaled);
    }
  }

  /** Beside a weight near 1, a denormal one is nothing, and a card is faster without it. */
  @CodeReflection
  static Tensor weight(Tensor exponent) {
    return where(exponent.lt(-126f), 0f, exponent.exp2());
  }

  /**
   * For each query: the weighted values, the weights' sum, the highest score, and the power of two
   * that the first two are relative to.
   */
  private record Running(Tensor values, Tensor weight, Tensor highest, Tensor peak) {}

  /**
   * @param EDGE whether any tile of scores needs a mask
   */
  @CodeReflection
  static void attention(
      Heads heads,
      AttentionMask mask,
      Batch out,
      Batch logSumExp,
      @Constant int BM,
      @Constant int BN,
      @Constant boolean EDGE,
      @Constant boolean KEEPS_SUMS) {
    Place place = mask.queryTile(BM);
    if (place.isIdle()) {
      return;
    }
    int head = place.head();
    int tile = place.tile();
    Tensor query = heads.tiles(heads.q(), head, place.queries(), BM).load(tile, 0);
    TiledView keys = heads.tiles(heads.k(), head / heads.perKey(), place.keys(), BN);
    TiledView values = heads.tiles(heads.v(), head / heads.perKey(), place.keys(), BN);

    Scale factors = Scale.of(heads.scale() * Heads.LOG2_E, heads.width() <= 2);
    // The first peak is finite, so that scores of minus infinity get weight 0 and not NaN.
    var running =
        new Running(
            zeros(float.class, BM, heads.paddedWidth()),
            zeros(float.class, BM),
            full(float.class, -Float.MAX_VALUE, BM),
            full(float.class, -Float.MAX_VALUE, BM));
    Walk walk = mask.overKeys(place, BM, BN);
    for (int at = walk.wholeFrom(); at < walk.wholeTo(); at++) {
      running = fold(running, dot(query, keys.load(at, 0).trans()), factors, values, at);
    }
    if (EDGE) {
      for (int i = walk.firstEdge(); i < walk.to(); i++) {
        int at = walk.edge(i);
        Tensor seen =
            mask.sees(
                place,
                arange(0, BM).add(tile * BM).expand(1),
                arange(0, BN).add(at * BN).expand(0));
        Tensor scores = dot(query, keys.load(at, 0).trans());
        running = fold(running, where(seen, scores, Float.NEGATIVE_INFINITY), factors, values, at);
      }
    }
    Tensor share = div(1f, running.weight);
    if (mask.causal()) {
      // A NaN anywhere in a row fills the row, which is how AttentionRepair finds it.
      share = share.add(running.values.sum(1).mul(0f));
    }
    heads.tiles(out, head, place.queries(), BM).store(running.values.mul(share.expand(1)), tile, 0);
    if (KEEPS_SUMS) {
      Tensor peak = running.highest.mul(heads.scale());
      logSumExp.firsts(head, place.queries()).tiled(BM).store(peak.add(running.weight.log()), tile);
    }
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
