package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.Triton.CompareKind;

/** Writes a pipeline's elements to memory: all of them, or those that it keeps. */
public final class Copies {
  /** The counts of so many parts of a tile are added at once, as the fields of a long. */
  private static final int FIELDS = 4;

  private static final int FIELD_BITS = Long.SIZE / FIELDS;

  /** A product with this has in each field the sum of the fields below. */
  private static final long FIELDS_BELOW = 0x0001_0001_0001_0000L;

  /** How many lanes of a tile are kept, and how many of those come before each lane. */
  private record Ranks(Tensor count, Tensor before) {}

  private Copies() {}

  @CodeReflection
  static void copy(Ptr out, long n, @Constant Front front) {
    Front.Tile tile = front.tile(programId(0), n);
    store(out.add(tile.indices()), tile.values(), tile.inside());
  }

  /**
   * Counts the kept elements, and writes as many as there is room for.
   *
   * @param threads those of a GPU's program, or 1
   * @param partitions whether the other elements go to {@code dropped}
   */
  @CodeReflection
  static void compact(
      Ptr out,
      long room,
      boolean mustFit,
      Ptr dropped,
      Ptr count,
      Ptr board,
      long n,
      @Constant Front front,
      @Constant LookBack lookBack,
      @Constant int threads,
      @Constant boolean partitions) {
    int number = LookBack.drawTile(board);
    Front.Tile tile = front.tile(number, n);
    Ranks ranks = rank(tile.kept(), threads);
    Partial own = lookBack.op().of(ranks.count.to(front.index()), null);
    Tensor first = lookBack.exchange(board, number, own).value();
    // A dropped element's place is negative.
    Tensor places = ranks.before.add(first);
    places =
        where(
            tile.kept(),
            places,
            partitions ? tile.indices().sub(places).not() : conv(front.index(), -1));
    Tensor values = tile.values();
    if (threads > 1) {
      // A thread loads several neighbours at once, but the stores of a warp join only if its lanes
      // hold the neighbours. A gather lets each side have the layout that suits it.
      places = places.gather(arange(0, front.size()), 0);
      values = values.gather(arange(0, front.size()), 0);
    }
    store(out.add(places), values, isBelow(places, room));
    if (partitions) {
      store(dropped.add(places.not()), values, isBelow(places.not(), n).and(tile.inside()));
    }
    if (number == numPrograms(0) - 1) {
      long total = first.add(own.value()).longValue();
      store(count, total);
      deviceAssert(
          !mustFit || total <= room, "the memory is too short for the pipeline's elements");
    }
  }

  @CodeReflection
  private static Tensor isBelow(Tensor places, long end) {
    return places.compareUnsigned(conv(places.elementType(), end), CompareKind.LessThan);
  }

  @CodeReflection
  private static Ranks rank(Tensor kept, int threads) {
    Tensor ones = kept.to(int.class);
    if (threads == 1) {
      return new Ranks(ones.sum(), ones.cumsum(0).sub(ones));
    }
    // A thread holds a run of neighbours in each part, and one scan over the threads serves all.
    Tensor runs = ones.reshape(FIELDS, threads, ones.size() / FIELDS / threads);
    Tensor shifts = arange(0, FIELDS).mul(FIELD_BITS).expand(1);
    Tensor packed = runs.sum(2).to(long.class).shl(shifts).sum(0);
    Tensor totals = packed.sum();
    Tensor starts = packed.cumsum(0).sub(packed).add(totals.mul(FIELDS_BELOW));
    Tensor runStarts = starts.ushr(shifts).to(int.class).and((1 << FIELD_BITS) - 1);
    return new Ranks(
        totals.mul(FIELDS_BELOW + 1).ushr(Long.SIZE - FIELD_BITS),
        runs.cumsum(2).sub(runs).add(runStarts.expand(2)).ravel());
  }
}
