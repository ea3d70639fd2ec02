package dev.nereid.kernels.internal;

import static dev.nereid.Triton.full;
import static dev.nereid.Triton.join;
import static dev.nereid.Triton.zeros;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.Triton.Hint;
import dev.nereid.kernels.Int4Weights;

/** Unpacks int4 weights in a kernel. */
public final class Int4Tiles {
  private Int4Tiles() {}

  /**
   * As {@link Int4Weights#load}, but it loads the scales of at least {@code fewestGroups}. Weights
   * that a launch {@code readsOnce} do not push other data out of the cache.
   */
  @CodeReflection
  public static Tensor load(
      Int4Weights weights,
      int row,
      int rows,
      int step,
      int columns,
      int fewestGroups,
      boolean readsOnce) {
    int group = weights.group();
    int zero = runTimeZero(weights);
    int runs = columns / 32;
    int groups = Math.max(columns / group, 1);
    int firstGroup = columns >= group ? step * groups : step / (group / columns);
    Tensor scale =
        weights.scales().tiled(rows, Math.max(groups, fewestGroups)).loadAt(row, firstGroup);
    for (int spare = fewestGroups / groups; spare > 1; spare /= 2) {
      scale = scale.reshape(rows, 2, scale.size(1) / 2).permute(0, 2, 1).split()[0];
    }
    TiledView bits = weights.bits().tiled(rows, 4 * runs);
    Tensor words =
        (readsOnce ? bits.hinted(Hint.EVICT_FIRST) : bits).loadAt(row, step * (4 * runs));
    Class<?> type = scale.elementType();
    Tensor even = join(pairs(zero, words, 0, type), pairs(zero, words, 2, type));
    Tensor odd = join(pairs(zero, words, 1, type), pairs(zero, words, 3, type));
    Tensor integers =
        join(even.reshape(rows * runs, 8, 2), odd.reshape(rows * runs, 8, 2))
            .reshape(rows * runs, 8, 4)
            .permute(0, 2, 1);
    return integers
        .reshape(rows, groups, columns / groups)
        .mul(scale.expand(2))
        .reshape(rows, columns);
  }

  /** As {@link Int4Weights#terms}. */
  @CodeReflection
  public static Tensor terms(Int4Weights weights, int row, int rows, Tensor x) {
    int group = weights.group();
    int zero = runTimeZero(weights);
    int runs = x.size(0) / 32;
    int groups = Math.max(x.size(0) / group, 1);
    Tensor scale = weights.scales().tiled(rows, groups).loadAt(row, 0).to(float.class);
    Tensor words = weights.bits().tiled(rows, 4 * runs).loadAt(row, 0);
    Tensor[] halves =
        x.reshape(runs, 4, 4, 2).permute(0, 2, 1, 3).reshape(4 * runs, 2, 2, 2).split();
    Tensor sums =
        addHalf(
            zero,
            addHalf(zero, zeros(float.class, rows, 4 * runs), words, halves[0]),
            words.ushr(16),
            halves[1]);
    return sums.reshape(rows, groups, 4 * runs / groups)
        .mul(scale.expand(2))
        .reshape(rows, 4 * runs);
  }

  /** Adds the products of the four weights in the low half of each word. */
  @CodeReflection
  private static Tensor addHalf(int zero, Tensor sums, Tensor words, Tensor x) {
    Tensor[] even = x.split()[0].split();
    Tensor[] odd = x.split()[1].split();
    return sums.add(integer(zero, words, 0).mul(even[0]))
        .add(integer(zero, words, 4).mul(odd[0]))
        .add(integer(zero, words, 8).mul(even[1]))
        .add(integer(zero, words, 12).mul(odd[1]));
  }

  /** The bits stay where they are, in the mantissa of a float in which they count as whole ones. */
  @CodeReflection
  private static Tensor integer(int zero, Tensor words, int shift) {
    int power = 23 - shift;
    Tensor biased = words.and(15 << shift).or(zero + (127 + power << 23));
    return biased.bitcast(float.class).sub((1 << power) + 8f);
  }

  /** One instruction can mask and merge, but only with one constant. */
  @CodeReflection
  private static int runTimeZero(Int4Weights weights) {
    return weights.bits().size(1) >>> 31;
  }

  /** Puts integers into the mantissas of a power of two, since a GPU converts them slowly. */
  @CodeReflection
  private static Tensor pairs(int zero, Tensor words, int j, Class<?> type) {
    Tensor both = words.ushr(4 * j).and(0x000F_000F);
    if (type == float.class) {
      return join(both.and(15), both.ushr(16)).or(0x4B00_0000).bitcast(type).sub(0x1p23f + 8);
    }
    both = both.or(zero + (type == BFloat16.class ? 0x4300_4300 : 0x6400_6400));
    Tensor biased = join(both.to(short.class), both.ushr(16).to(short.class)).bitcast(type);
    return biased.sub(full(type, type == BFloat16.class ? 136 : 1032));
  }
}
