package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.where;

import dev.nereid.CodeReflection;
import dev.nereid.Tensor;

/**
 * Finds where a tile's kept elements go. A kernel asks for the three parts in turn, each as late as
 * it can, since other tiles wait for the count and the ranks take many registers.
 */
sealed interface Ranking {
  /** For each lane, whether it is kept, and how many before it are. */
  record Ranks(Tensor isKept, Tensor keptBefore) {}

  Tensor count();

  Tensor values();

  Ranks ranks();

  /** For the CPU: a running sum of the flags. */
  record BySums(Front.Tile tile) implements Ranking {
    @Override
    @CodeReflection
    public Tensor count() {
      return tile.kept().sum();
    }

    @Override
    @CodeReflection
    public Tensor values() {
      return tile.values();
    }

    @Override
    @CodeReflection
    public Ranks ranks() {
      return new Ranks(tile.kept(), tile.kept().cumsum(0).sub(tile.kept()));
    }
  }

  /**
   * For a GPU: each row of 32 lanes has a word whose bits say which are kept, so that only the
   * words are scanned.
   *
   * <p>A thread loads several neighbours at once, but a warp's stores join only if its lanes hold
   * the neighbours. The gathers let each side have the layout that suits it.
   */
  record ByBits(Tensor loaded, Tensor words) implements Ranking {
    @CodeReflection
    static Ranking of(Front front, int number, long n) {
      Tensor indices = front.indices(number);
      ByBits rows =
          front.isWhole(number, n)
              ? pack(front.compute(indices, true))
              : pack(front.below(indices, n));
      return new ByBits(rows.loaded, spread(rows.words));
    }

    @CodeReflection
    private static ByBits pack(Front.Tile tile) {
      Tensor kept = tile.kept().reshape(tile.kept().size() / Integer.SIZE, Integer.SIZE);
      return new ByBits(tile.values(), where(kept, bits(), 0).sum(1));
    }

    @Override
    @CodeReflection
    public Tensor count() {
      return words.bitCount().sum();
    }

    @Override
    @CodeReflection
    public Tensor values() {
      return spread(loaded);
    }

    @Override
    @CodeReflection
    public Ranks ranks() {
      // One long takes both a row's word and the count of the earlier rows to the row's lanes.
      Tensor starts = words.bitCount().cumsum(0).sub(words.bitCount());
      Tensor pairs = starts.to(long.class).shl(Integer.SIZE).or(words.toUnsigned(long.class));
      Tensor row = arange(0, words.size()).expand(1).broadcastTo(words.size(), Integer.SIZE);
      Tensor pair = pairs.gather(row.ravel(), 0).reshape(row.shape());
      Tensor word = pair.to(int.class);
      Tensor before = word.and(bits().sub(1)).bitCount().add(pair.shr(Integer.SIZE).to(int.class));
      return new Ranks(word.and(bits()).ne(0).ravel(), before.ravel());
    }

    @CodeReflection
    private static Tensor spread(Tensor tile) {
      return tile.gather(arange(0, tile.size()), 0);
    }

    @CodeReflection
    private static Tensor bits() {
      return conv(int.class, 1).shl(arange(0, Integer.SIZE));
    }
  }
}
