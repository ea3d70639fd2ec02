package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.Tensor;

/** Writes a pipeline's elements to memory: all of them, or those that it keeps. */
public final class Copies {
  private Copies() {}

  @CodeReflection
  static void copy(Ptr out, long n, @Constant Front front) {
    Tensor indices = front.indices(programId(0));
    store(out.add(indices), front.below(indices, n).values(), front.inside(indices, n));
  }

  /**
   * Counts the kept elements, and writes them if there is room for all.
   *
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
      @Constant boolean partitions) {
    int number = LookBack.drawTile(board);
    Tensor indices = front.indices(number);
    Ranking ranking =
        front.hasWarps()
            ? Ranking.ByBits.of(front, number, n)
            : new Ranking.BySums(front.below(indices, n));
    Partial own = lookBack.op().of(ranking.count().to(front.index()), null);
    lookBack.post(board, number, own);
    Tensor values = ranking.values();
    Tensor first = lookBack.before(board, number, own).value();
    long total = first.add(own.value()).longValue();
    if (total <= room) {
      Ranking.Ranks ranks = ranking.ranks();
      Tensor places = ranks.keptBefore().add(first);
      // The clamp changes no kept element's place, but lets the host prove that it is in bounds.
      Tensor clamped = places.minimum(conv(front.index(), room - 1)).maximum(0);
      store(out.add(clamped), values, ranks.isKept());
      if (partitions) {
        store(
            dropped.add(indices.sub(places)),
            values,
            ranks.isKept().not().and(front.inside(indices, n)));
      }
    }
    if (number == numPrograms(0) - 1) {
      store(count, total);
      deviceAssert(
          !mustFit || total <= room, "the memory is too short for the pipeline's elements");
    }
  }
}
