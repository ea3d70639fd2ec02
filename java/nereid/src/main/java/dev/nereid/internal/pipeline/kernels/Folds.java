package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.reduce;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.algorithms.Order;

/**
 * The two launches of a {@link Fold}. Each program folds a run of tiles lane by lane, and then one
 * program folds their results. With no atomics, floats round the same way in every run.
 */
public final class Folds {
  /** The most programs of the first launch. */
  public static final int PROGRAMS = 4096;

  private Folds() {}

  @CodeReflection
  static void foldTiles(
      Ptr values,
      Ptr marks,
      long n,
      int run,
      @Constant Front front,
      @Constant Fold fold,
      @Constant boolean isMarked) {
    Tensor value = neutral(fold, front.type()).broadcastTo(front.size());
    Tensor mark = full(fold.picks() ? front.index() : int.class, noMark(fold), front.size());
    int tiles = front.tilesInRun(run, n);
    for (int k = 0; k < tiles; k++) {
      Tensor indices = front.indices(front.firstTile(run).add(k));
      Front.Tile tile = front.below(indices, n);
      if (fold.picks()) {
        Tensor[] next = {tile.values(), where(tile.kept(), indices, -1)};
        Tensor[] picked = pick(fold, new Tensor[] {value, mark}, next);
        value = picked[0];
        mark = picked[1];
      } else {
        value = apply(fold, value, where(tile.kept(), tile.values(), neutral(fold, front.type())));
        mark = isMarked ? mark.add(tile.kept()) : mark;
      }
    }
    storeTotal(
        values.offset(programId(0)), marks.offset(programId(0)), value, mark, fold, isMarked);
  }

  /**
   * The first launch of a search. Programs draw runs of tiles from a counter, so the tiles start in
   * their order. One that finds an element moves the counter to the end.
   */
  @CodeReflection
  static void searchTiles(
      Ptr values, Ptr marks, Ptr counter, long n, int run, int draws, @Constant Front front) {
    long tiles = cdiv(n, front.size());
    Tensor value = conv(front.type(), 0);
    Tensor mark = conv(front.index(), -1);
    for (int draw = 0; draw < draws; draw++) {
      long first = atomicAdd(counter, run, null, RELAXED, DEVICE).longValue();
      if (first >= tiles) {
        break;
      }
      Tensor[] lanes = firstInEachLane(first, (int) Math.min(run, tiles - first), n, front);
      if (lanes[1].ge(0).any().booleanValue()) {
        atomicAdd(counter, tiles, null, RELAXED, DEVICE);
        Tensor[] picked = reduce(lanes, 0, (a, b) -> pick(Fold.FIRST, a, b));
        value = picked[0];
        mark = picked[1];
        break;
      }
    }
    store(values.offset(programId(0)), value);
    store(marks.offset(programId(0)), mark);
  }

  @CodeReflection
  private static Tensor[] firstInEachLane(long firstTile, int tiles, long n, Front front) {
    Tensor value = zeros(front.type(), front.size());
    Tensor mark = full(front.index(), -1, front.size());
    for (int k = 0; k < tiles; k++) {
      Tensor indices = front.indices(firstTile + k);
      Front.Tile tile = front.below(indices, n);
      Tensor isFirst = tile.kept().and(mark.lt(0));
      value = where(isFirst, tile.values(), value);
      mark = where(isFirst, indices, mark);
    }
    return new Tensor[] {value, mark};
  }

  @CodeReflection
  static void foldPrograms(
      Ptr values,
      Ptr marks,
      int programs,
      Ptr value,
      Ptr mark,
      @Constant Fold fold,
      @Constant boolean isMarked) {
    Tensor i = arange(0, PROGRAMS);
    Tensor inside = i.lt(programs);
    Tensor all = load(values.add(i), inside, neutral(fold, values.elementType()));
    storeTotal(
        value, mark, all, isMarked ? load(marks.add(i), inside, noMark(fold)) : i, fold, isMarked);
  }

  @CodeReflection
  private static void storeTotal(
      Ptr value, Ptr mark, Tensor values, Tensor marks, Fold fold, boolean isMarked) {
    if (fold.picks()) {
      Tensor[] picked = reduce(new Tensor[] {values, marks}, 0, (a, b) -> pick(fold, a, b));
      store(value, picked[0]);
      store(mark, picked[1]);
      return;
    }
    store(value, fold == Fold.SUM ? values.sum() : fold == Fold.MIN ? values.min() : values.max());
    if (isMarked) {
      store(mark, marks.to(long.class).sum());
    }
  }

  @CodeReflection
  private static int noMark(Fold fold) {
    return fold.picks() ? -1 : 0;
  }

  /** An infinity converts to an integer's extreme. */
  @CodeReflection
  private static Tensor neutral(Fold fold, Class<?> type) {
    double extreme = fold == Fold.MIN ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
    return conv(type, fold == Fold.SUM ? 0 : extreme);
  }

  @CodeReflection
  private static Tensor apply(Fold fold, Tensor a, Tensor b) {
    return fold == Fold.SUM ? a.add(b) : fold == Fold.MIN ? a.minimum(b) : a.maximum(b);
  }

  /** Chooses between two values with their indices. Of equal ones it takes the earlier. */
  @CodeReflection
  private static Tensor[] pick(Fold fold, Tensor[] a, Tensor[] b) {
    Tensor wins = a[1].lt(b[1]);
    if (fold != Fold.FIRST) {
      Tensor first = merit(fold, a[0]);
      Tensor second = merit(fold, b[0]);
      wins = where(first.eq(second), wins, first.gt(second));
    }
    wins = b[1].lt(0).or(wins.and(a[1].ge(0)));
    return new Tensor[] {wins.where(a[0], b[0]), wins.where(a[1], b[1])};
  }

  /** As for {@code Math.min} and {@code Math.max}, NaN beats every number. */
  @CodeReflection
  private static Tensor merit(Fold fold, Tensor x) {
    boolean isReal = x.elementType() == float.class || x.elementType() == double.class;
    return Order.key(fold == Fold.FIRST_MAX ? x : isReal ? x.neg() : x.not());
  }
}
