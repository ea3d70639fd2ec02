package dev.nereid.internal.pipeline;

import dev.nereid.Buffer;
import dev.nereid.DoublePipeline;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.LongPipeline;
import dev.nereid.Queue;
import dev.nereid.internal.algorithms.Sorts;
import dev.nereid.internal.algorithms.Workspace;
import dev.nereid.internal.pipeline.kernels.Copies;
import dev.nereid.internal.pipeline.kernels.Fold;
import dev.nereid.internal.pipeline.kernels.Folds;
import dev.nereid.internal.pipeline.kernels.Front;
import dev.nereid.internal.pipeline.kernels.LookBack;
import dev.nereid.internal.pipeline.kernels.Marks;
import dev.nereid.internal.pipeline.kernels.Operator;
import dev.nereid.internal.pipeline.kernels.Operator.Flag;
import dev.nereid.internal.pipeline.kernels.Scans;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.scalar.ForEach;
import dev.nereid.internal.scalar.LinkedFunction;
import dev.nereid.internal.scalar.Step;
import java.util.ArrayList;
import java.util.List;

/** Runs pipelines as kernels. A kernel's unused pointer is given any of its other buffers. */
final class KernelEngine implements Engine {
  private static final Linker FOLD_TILES = new Linker(Folds.class, "foldTiles");
  private static final Linker SEARCH_TILES = new Linker(Folds.class, "searchTiles");
  private static final Kernel FOLD_PROGRAMS = Kernel.of(Folds.class, "foldPrograms").withWarps(16);
  private static final Linker REDUCE_TILES = new Linker(Scans.class, "reduceTiles");
  private static final Linker REDUCE_PROGRAMS = new Linker(Scans.class, "reducePrograms");
  private static final Linker SCAN = new Linker(Scans.class, "scan");
  private static final Linker TOTAL_SEGMENTS = new Linker(Scans.class, "totalSegments");
  private static final Linker COPY = new Linker(Copies.class, "copy");
  private static final Linker COMPACT = new Linker(Copies.class, "compact");

  /** More would save atomics, but a search would run further past what it finds. */
  private static final int MOST_TILES_DRAWN = 8;

  private final Workspace work;
  private final Queue queue;

  /** The feeds that have run on inputs which no operator has made. */
  private final List<Feed> suspects = new ArrayList<>();

  private boolean hasCombined;

  KernelEngine(Workspace work) {
    this.work = work;
    this.queue = work.queue();
  }

  /** How a reduction's programs share the tiles: each takes a run of neighbours. */
  private record Runs(int programs, int run) {
    static Runs of(Feed feed, Tiles tiles) {
      long count = Math.ceilDiv(feed.length(), tiles.size());
      int run = Math.toIntExact(Math.max(Math.ceilDiv(count, Folds.PROGRAMS), 1));
      return new Runs((int) Math.ceilDiv(count, run), run);
    }
  }

  @Override
  public void fold(Feed feed, Fold fold, Elements value, Elements mark) {
    Tiles tiles = Tiles.streaming(work.hasWarps(), feed.type());
    Runs runs = Runs.of(feed, tiles);
    boolean isMarked = mark != null;
    Buffer values = work.scratch(feed.type(), Folds.PROGRAMS);
    Buffer marks = work.scratch(long.class, Folds.PROGRAMS);
    FOLD_TILES.launch(
        queue,
        runs.programs,
        tiles.warps(),
        List.of(feed.function()),
        values,
        marks,
        feed.length(),
        runs.run,
        front(feed, tiles),
        fold,
        isMarked);
    queue.launch(
        FOLD_PROGRAMS,
        Grid.of(1),
        values,
        marks,
        runs.programs,
        value,
        isMarked ? mark : marks,
        fold,
        isMarked);
  }

  @Override
  public void search(Feed feed, Elements value, Elements mark) {
    Tiles tiles = Tiles.streaming(work.hasWarps(), feed.type());
    Runs runs = Runs.of(feed, tiles);
    int drawn = Math.min(runs.run, MOST_TILES_DRAWN);
    Buffer values = work.scratch(feed.type(), Folds.PROGRAMS);
    Buffer marks = work.scratch(long.class, Folds.PROGRAMS);
    SEARCH_TILES.launch(
        queue,
        runs.programs,
        tiles.warps(),
        List.of(feed.function()),
        values,
        marks,
        work.zeros(long.class, 1),
        feed.length(),
        drawn,
        Math.ceilDiv(runs.run, drawn),
        front(feed, tiles));
    queue.launch(
        FOLD_PROGRAMS, Grid.of(1), values, marks, runs.programs, value, mark, Fold.FIRST, true);
  }

  @Override
  public void reduce(Feed feed, Combiner op, Elements value, Elements mark) {
    LinkedFunction combine = LinkedFunction.ofOperator(op.lambda(), feed.type());
    Operator operator = operator(combine, feed.type(), Flag.PRESENT);
    Tiles tiles = Tiles.scanning(work.hasWarps(), operator);
    Runs runs = Runs.of(feed, tiles);
    Buffer values = work.scratch(feed.type(), Folds.PROGRAMS);
    Buffer present = work.scratch(boolean.class, Folds.PROGRAMS);
    REDUCE_TILES.launch(
        queue,
        runs.programs,
        tiles.warps(),
        List.of(feed.function(), combine),
        values,
        present,
        feed.length(),
        runs.run,
        front(feed, tiles),
        operator,
        tiles.rows());
    REDUCE_PROGRAMS.launch(
        queue,
        1,
        tiles.warps(),
        List.of(combine),
        values,
        present,
        runs.programs,
        value,
        mark,
        op.identity().orElse(0),
        op.identity().isPresent(),
        operator,
        Math.min(tiles.size(), Folds.PROGRAMS),
        tiles.rows());
  }

  @Override
  public void copy(Feed feed, Elements out) {
    Tiles tiles = Tiles.streaming(work.hasWarps(), feed.type());
    COPY.launch(
        queue,
        count(feed.length(), tiles),
        tiles.warps(),
        List.of(feed.function()),
        out,
        feed.length(),
        front(feed, tiles));
  }

  @Override
  public void compact(Feed feed, Elements out, boolean mustFit, Elements dropped, Elements count) {
    boolean isNarrow = feed.index() == int.class;
    Tiles tiles = Tiles.waiting(work.hasWarps(), isNarrow ? feed.type() : long.class);
    int programs = Math.max(count(feed.length(), tiles), 1);
    var lookBack =
        LookBack.of(new Operator(feed.index(), Operator.Kind.COUNTS, Flag.NOTHING), programs);
    Buffer board = work.zeros(long.class, lookBack.boardLength(programs));
    COMPACT.launch(
        queue,
        programs,
        tiles.warps(),
        List.of(feed.function()),
        out,
        Math.min(out.length(), feed.length()),
        mustFit,
        dropped == null ? count : dropped,
        count,
        board,
        feed.length(),
        front(feed, tiles),
        lookBack,
        dropped != null);
  }

  @Override
  public void scan(Feed feed, Combiner op, Elements offsets, Elements out) {
    LinkedFunction combine = LinkedFunction.ofOperator(op.lambda(), feed.type());
    boolean isPlain = offsets == null && combine.isTotal();
    Operator operator = operator(combine, feed.type(), isPlain ? Flag.NOTHING : Flag.STARTS);
    Tiles tiles = Tiles.scanning(work.hasWarps(), operator);
    int programs = count(feed.length(), tiles);
    var lookBack = LookBack.of(operator, programs);
    Buffer board = work.zeros(long.class, lookBack.boardLength(programs));
    Buffer starts = board;
    Scans.Form form = op.identity().isPresent() ? Scans.Form.EXCLUSIVE : Scans.Form.INCLUSIVE;
    if (offsets != null) {
      form = Scans.Form.SEGMENTED;
      starts = work.zeros(boolean.class, feed.length());
      mark("markSegments", offsets.length(), offsets, offsets.length(), feed.length(), starts);
    }
    SCAN.launch(
        queue,
        programs,
        tiles.warps(),
        List.of(feed.function(), combine),
        out,
        starts,
        board,
        feed.length(),
        op.identity().orElse(0),
        front(feed, tiles),
        lookBack,
        tiles.rows(),
        form);
    hasCombined = true;
  }

  @Override
  public void totalSegments(Elements scanned, Elements offsets, Combiner op, Elements out) {
    Class<?> type = out.element().javaClass();
    LinkedFunction combine = LinkedFunction.ofOperator(op.lambda(), type);
    Tiles tiles = Tiles.streaming(work.hasWarps(), long.class);
    TOTAL_SEGMENTS.launch(
        queue,
        count(out.length(), tiles),
        tiles.warps(),
        List.of(combine),
        scanned,
        offsets,
        out.length(),
        out,
        op.identity().orElseThrow(),
        operator(combine, type, Flag.NOTHING),
        tiles.size());
  }

  @Override
  public void sort(Elements values) {
    Sorts.sort(work, values);
  }

  @Override
  public Feed distinct(Elements values) {
    long n = values.length();
    Buffer order = work.scratch(n <= Integer.MAX_VALUE ? int.class : long.class, n);
    Buffer isFirst = work.scratch(byte.class, n);
    Sorts.argsort(work, values, order);
    mark("markFirsts", n, values, order, n, isFirst);
    LongPipeline.Predicate keeps = i -> isFirst.getByte(i) != 0;
    return Feed.of(
        long.class,
        n,
        List.of(new Step(Step.Kind.KEEP, long.class, keeps, null), Plan.reading(values)));
  }

  @Override
  public void forEach(Class<?> index, long length, List<Step> steps) {
    ForEach.ofSteps(Feed.range(index, length), steps).launch(queue, !work.hasWarps());
  }

  /**
   * Returns the fault as {@code forEach} words it. Kernels on tiles know no element's index, and a
   * lane that has failed goes on and may fail again, so the lambdas run once more, one at a time.
   */
  LaunchException explain(LaunchException fault) {
    if (queue.isCapturing() || Job.isCancelled(fault)) {
      return fault;
    }
    for (Feed feed : suspects) {
      Buffer sink = work.scratch(double.class, 1);
      // It uses the element with no race: all that store, store the same.
      DoublePipeline.Consumer use =
          element -> {
            if (element > 0) {
              sink.setDouble(0, 1);
            }
          };
      var steps = new ArrayList<>(feed.steps());
      steps.add(new Step(Step.Kind.WIDEN, double.class, null, null));
      steps.add(new Step(Step.Kind.CONSUME, double.class, use, null));
      try {
        forEach(feed.index(), feed.length(), steps);
        queue.synchronize();
      } catch (LaunchException exact) {
        exact.addSuppressed(fault);
        return exact;
      }
    }
    return fault;
  }

  private void mark(String kernel, long lanes, Object... arguments) {
    queue.launch(Kernel.of(Marks.class, kernel), Grid.covering(lanes, Marks.BLOCK), arguments);
  }

  private Front front(Feed feed, Tiles tiles) {
    if (!hasCombined && !feed.function().writes()) {
      suspects.add(feed);
    }
    return new Front(feed.index(), feed.type(), feed.filters(), tiles.size(), work.hasWarps());
  }

  private static Operator operator(LinkedFunction combine, Class<?> type, Flag flag) {
    return new Operator(
        type, combine.accessesMemory() ? Operator.Kind.READS : Operator.Kind.COMPUTES, flag);
  }

  private int count(long length, Tiles tiles) {
    long count = Math.ceilDiv(length, tiles.size());
    if (count > LookBack.MOST_TILES) {
      throw work.refuse(length + " elements are too many for one launch; split the range");
    }
    return (int) count;
  }
}
