package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.Tensor;

/** Scans and reductions by the user's operator, which keep the elements in their order. */
public final class Scans {
  /** What a scan gives for an element. */
  public enum Form {
    INCLUSIVE,
    /** The identity, combined with the elements before it. */
    EXCLUSIVE,
    /** As inclusive, from the start of its segment. */
    SEGMENTED
  }

  private Scans() {}

  @CodeReflection
  static void scan(
      Ptr out,
      Ptr starts,
      Ptr board,
      long n,
      long identity,
      @Constant Front front,
      @Constant LookBack lookBack,
      @Constant int rows,
      @Constant Form form) {
    Operator op = lookBack.op();
    int number = LookBack.drawTile(board);
    Tensor indices = front.indices(number);
    Tensor inside = front.inside(indices, n);
    Tensor values =
        front.hasWarps() && front.isWhole(number, n)
            ? front.compute(indices, true).values()
            : front.below(indices, n).values();
    // What goes into no result starts a segment, so that the operator cannot fail on it.
    Tensor flags =
        form == Form.SEGMENTED
            ? load(starts.add(indices), inside, true)
            : indices.ge(conv(front.index(), form == Form.EXCLUSIVE ? n - 1 : n));
    TileScan scan = TileScan.of(op, op.of(values, flags), rows);
    Partial total = scan.total();
    lookBack.post(board, number, total);
    Partial prefix = lookBack.before(board, number, total);
    Tensor hasPrefix = conv(boolean.class, number > 0);
    Tensor results;
    if (form == Form.EXCLUSIVE) {
      Partial first = op.of(Front.number(op.type(), identity), zeros(boolean.class, 1));
      prefix = Partial.where(hasPrefix, op.combine(first, prefix, hasPrefix), first);
      Tensor lane = arange(0, front.size());
      Tensor inclusive = scan.after(prefix, conv(boolean.class, true));
      results = where(lane.eq(0), prefix.value(), inclusive.gather(lane.sub(1).maximum(0), 0));
    } else {
      results = scan.after(prefix, hasPrefix);
    }
    store(out.add(indices), results, inside);
  }

  @CodeReflection
  static void reduceTiles(
      Ptr values,
      Ptr present,
      long n,
      int run,
      @Constant Front front,
      @Constant Operator op,
      @Constant int rows) {
    Partial total = new Partial(zeros(op.type(), 1), zeros(boolean.class, 1));
    int tiles = front.tilesInRun(run, n);
    for (int k = 0; k < tiles; k++) {
      Tensor number = front.firstTile(run).add(k);
      Tensor indices = front.indices(number);
      Partial next;
      if (!front.filters() && front.isWhole(number.longValue(), n)) {
        var dense = new Operator(op.type(), op.kind(), Operator.Flag.NOTHING);
        Partial all = dense.of(front.compute(indices, true).values(), null);
        next = op.of(TileScan.of(dense, all, rows).total().value(), full(boolean.class, true, 1));
      } else {
        Front.Tile tile = front.below(indices, n);
        next = TileScan.of(op, op.of(tile.values(), tile.kept()), rows).total();
      }
      total = op.combine(total, next);
    }
    Tensor own = arange(0, 1).add(programId(0));
    store(values.add(own), total.value());
    store(present.add(own), total.flag());
  }

  @CodeReflection
  static void reducePrograms(
      Ptr values,
      Ptr present,
      int programs,
      Ptr value,
      Ptr mark,
      long identity,
      boolean hasIdentity,
      @Constant Operator op,
      @Constant int size,
      @Constant int rows) {
    Tensor flag = conv(boolean.class, hasIdentity).broadcastTo(1);
    Partial total = new Partial(Front.number(op.type(), identity), flag);
    for (int first = 0; first < programs; first += size) {
      Tensor i = arange(0, size).add(first);
      Tensor inside = i.lt(programs);
      Partial all = op.of(load(values.add(i), inside), load(present.add(i), inside));
      total = op.combine(total, TileScan.of(op, all, rows).total());
    }
    store(value.add(arange(0, 1)), total.value());
    store(mark.add(arange(0, 1)), total.flag().to(long.class));
  }

  /** Takes each segment's total from the end of its scan. */
  @CodeReflection
  static void totalSegments(
      Ptr scanned,
      Ptr offsets,
      long segments,
      Ptr out,
      long identity,
      @Constant Operator op,
      @Constant int size) {
    Tensor i = arange(0, size).add((long) programId(0) * size);
    Tensor inside = i.lt(segments);
    Tensor end = load(offsets.add(i.add(1)), inside);
    Tensor hasElements = load(offsets.add(i), inside).lt(end);
    Tensor first = Front.number(op.type(), identity);
    Tensor total = op.apply(first, load(scanned.add(end.sub(1)), hasElements), hasElements);
    store(out.add(i), where(hasElements, total, first), inside);
  }
}
