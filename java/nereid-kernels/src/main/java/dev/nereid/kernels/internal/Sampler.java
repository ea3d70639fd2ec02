package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.rand;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.kernels.internal.ArrayOperands.ANY;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.KernelCall;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.Sampling;
import java.util.List;

/** Draws a token from each row. It sorts nothing: top-k and top-p are floors found by bisection. */
public final class Sampler {
  private static final float NOTHING = Float.NEGATIVE_INFINITY;
  private static final int LARGEST_TILE = 8192;

  /** Tokens are counted in floats. */
  private static final int MOST_WORDS = 1 << 24;

  private Sampler() {}

  public static void sample(
      Queue queue, DeviceArray logits, Sampling how, DeviceArray counters, DeviceArray tokens) {
    var check = new ArrayOperands("sample");
    check.require(how != null, "sampling is null");
    int rows = check.input("logits", logits, FLOATS, ANY, ANY).size(0);
    int words = logits.size(1);
    check.require(
        words >= 1 && words <= MOST_WORDS,
        "logits is %s, but a row must have from 1 to 2^24",
        logits);
    check.input("counters", counters, List.of(int.class), rows);
    check.output("tokens", tokens, List.of(int.class), rows);
    int block = Math.min(Tiling.covering(words, 128), LARGEST_TILE);
    float sharpness = Math.min(1 / how.temperature(), Float.MAX_VALUE);
    KernelCall call =
        how.temperature() == 0
            ? () -> likeliest(logits, tokens, block)
            : () ->
                draw(
                    logits, counters, tokens, sharpness, how.topK(), how.topP(), how.seed(), block);
    queue.launch(Grid.of(rows), call.withWarps(Math.max(1, block / 512)));
  }

  @CodeReflection
  private static float peakOf(Tensor logits) {
    Tensor peak = logits.max();
    deviceAssert(peak.isFinite(), "a row of logits has a NaN, or no finite maximum");
    return peak.floatValue();
  }

  @CodeReflection
  static void likeliest(DeviceArray logits, DeviceArray tokens, @Constant int BN) {
    TiledView row = logits.select(0, programId(0)).tiled(BN).padded(NOTHING);
    Tensor best = full(float.class, NOTHING, BN);
    Tensor tile = zeros(int.class, BN);
    for (int at = 0; at < row.tiles(0); at++) {
      Tensor next = row.load(at).to(float.class);
      tile = where(next.gt(best), at, tile);
      best = best.maximum(next);
    }
    Tensor token = where(best.lt(peakOf(best)), Integer.MAX_VALUE, tile.mul(BN).add(arange(0, BN)));
    tokens.tiled(1).store(token.min().intValue(), programId(0));
  }

  @CodeReflection
  static void draw(
      DeviceArray logits,
      DeviceArray counters,
      DeviceArray tokens,
      float sharpness,
      int topK,
      float topP,
      long seed,
      @Constant int BN) {
    int i = programId(0);
    TiledView tiles = logits.select(0, i).tiled(BN).padded(NOTHING);
    Row row = Row.read(tiles, BN, sharpness);
    float floor = -Float.MAX_VALUE;
    if (topK < logits.size(1)) {
      floor = row.highestFloor(floor, topK, false);
    }
    if (topP < 1) {
      floor = row.highestFloor(floor, topP * row.cut(floor, true).amount, true);
    }
    Tensor counter =
        counters.tiled(1).load(i).to(long.class).and(0xFFFF_FFFFL).or((long) i << Integer.SIZE);
    float share = rand(seed, counter).sum().floatValue();
    tokens.tiled(1).store(row.tokenAt(floor, share * row.cut(floor, true).amount), i);
  }

  /** How much lies on or above a floor, and the nearest logits on either side of it. */
  private record Cut(float amount, float above, float below) {}

  /** A cut that is yet to be reduced. */
  private record Tally(Tensor amount, Tensor above, Tensor below) {}

  /**
   * Each lane keeps its two highest logits. Those hold all that lie above {@code rest}, the highest
   * of the others, so a cut up there needs no pass over memory.
   */
  private record Row(
      TiledView tiles,
      int block,
      float sharpness,
      Tensor first,
      Tensor second,
      float peak,
      float rest) {
    @CodeReflection
    static Row read(TiledView tiles, int block, float sharpness) {
      Tensor first = full(float.class, NOTHING, block);
      Tensor second = first;
      Tensor rest = first;
      for (int at = 0; at < tiles.tiles(0); at++) {
        Tensor logits = tiles.load(at).to(float.class);
        Tensor beaten = first.minimum(logits);
        first = first.maximum(logits);
        rest = rest.maximum(second.minimum(beaten));
        second = second.maximum(beaten);
      }
      return new Row(
          tiles, block, sharpness, first, second, peakOf(first), rest.max().floatValue());
    }

    @CodeReflection
    Tensor weights(Tensor logits, float floor) {
      return where(logits.ge(floor), logits.sub(peak).mul(sharpness).exp(), 0f);
    }

    /** The amount is a sum of weights, or else a count. */
    @CodeReflection
    Cut cut(float floor, boolean weighs) {
      var tally =
          new Tally(
              zeros(float.class, block),
              full(float.class, Float.POSITIVE_INFINITY, block),
              full(float.class, floor > rest ? rest : NOTHING, block));
      if (floor > rest) {
        tally = add(add(tally, first, floor, weighs), second, floor, weighs);
      } else {
        for (int at = 0; at < tiles.tiles(0); at++) {
          tally = add(tally, tiles.load(at).to(float.class), floor, weighs);
        }
      }
      return new Cut(
          tally.amount.sum().floatValue(),
          tally.above.min().floatValue(),
          tally.below.max().floatValue());
    }

    @CodeReflection
    Tally add(Tally tally, Tensor logits, float floor, boolean weighs) {
      Tensor kept = logits.ge(floor);
      return new Tally(
          tally.amount.add(weighs ? weights(logits, floor) : kept.to(float.class)),
          where(kept, tally.above.minimum(logits), tally.above),
          where(kept, tally.below, tally.below.maximum(logits)));
    }

    /** Each step moves a bound onto a logit, so the search ends after a few. */
    @CodeReflection
    float highestFloor(float lowest, float goal, boolean weighs) {
      float low = lowest;
      float high = peak;
      while (low < high) {
        float middle = low <= rest && rest < high ? Math.nextUp(rest) : low / 2 + high / 2;
        Cut cut = cut(Math.min(Math.max(middle, Math.nextUp(low)), high), weighs);
        low = cut.amount >= goal ? cut.above : low;
        high = cut.amount < goal ? cut.below : cut.amount == goal ? low : high;
      }
      return low;
    }

    /** The last token with any weight whose predecessors weigh no more than the target. */
    @CodeReflection
    int tokenAt(float floor, float target) {
      int chosen = 0;
      float within = 0;
      float left = target;
      for (int at = 0; at < tiles.tiles(0) && left >= 0; at++) {
        float weight = weights(tiles.load(at).to(float.class), floor).sum().floatValue();
        chosen = weight > 0 ? at : chosen;
        within = weight > 0 ? left : within;
        left -= weight;
      }
      Tensor weights = weights(tiles.load(chosen).to(float.class), floor);
      Tensor lane = arange(0, block);
      Tensor possible = weights.gt(0f);
      Tensor reached = possible.and(weights.cumsum(0).sub(weights).le(within));
      Tensor first = where(possible, lane, block - 1).min();
      return chosen * block + where(reached, lane, first).max().intValue();
    }
  }
}
