package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.associativeScan;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.Triton.Hint;
import dev.nereid.internal.runtime.Elements;

/**
 * A matrix in compressed sparse rows, times a vector.
 *
 * <p>Think of one list in which each row's entries are followed by a mark for its end. Each program
 * takes an equal <em>part</em> of that list, however the entries are spread over the rows (Merrill
 * and Garland's merge path). It stores its sum for each row that ends in its part, and leaves that
 * for the row which goes on as a <em>carry</em>. A last kernel adds the carries, in a fixed order.
 */
public final class SparseProduct {
  private static final int TILE = 2048;

  /** A tile starts at a multiple of this many entries, so that it can be loaded in vectors. */
  private static final int ALIGNMENT = 16;

  /** The neighbouring entries that one GPU thread adds by itself. */
  private static final int RUN = 8;

  private static final int ROWS = 256;
  private static final int BLOCK = 128;
  private static final int PART_OF_A_LOOP = 1 << 14;

  private static final String DESCENDS = "multiplySparse: rowStarts must not descend";
  private static final Kernel DIVIDE = Kernel.of(SparseProduct.class, "findParts");
  private static final Kernel TILES = Kernel.of(SparseProduct.class, "multiplyTile").withWarps(8);
  private static final Kernel LOOPS = Kernel.of(SparseProduct.class, "multiplyInLoop");
  private static final Kernel CARRY = Kernel.of(SparseProduct.class, "addCarries").withWarps(1);

  private SparseProduct() {}

  /** Does what {@code Algorithms.multiplySparse} describes. */
  public static void run(
      Workspace work, Object rowStarts, Object columns, Object values, Object x, Object y) {
    Elements starts = work.elements(rowStarts, "rowStarts", int.class, long.class);
    Elements indices = work.elements(columns, "columns", int.class, long.class);
    Elements entries = work.elements(values, "values", float.class, double.class);
    Class<?> type = entries.element().javaClass();
    Elements vector = work.elements(x, "x", type);
    Elements result = work.elements(y, "y", type);
    long rows = result.length();
    long n = entries.length();
    if (starts.length() != rows + 1) {
      throw work.refuse(
          "y has %d rows, so rowStarts needs %d elements, not %d"
              .formatted(rows, rows + 1, starts.length()));
    } else if (indices.length() != n) {
      throw work.refuse("there are %d values, but %d columns".formatted(n, indices.length()));
    }
    work.requireApart("y", result, starts, indices, entries, vector);

    boolean loops = !work.hasWarps() && !work.isInterpreter();
    int part = loops ? PART_OF_A_LOOP : TILE - ALIGNMENT;
    int parts = Math.toIntExact(Math.ceilDiv(rows + n, part));
    Buffer start = work.read(starts);
    Buffer column = work.read(indices);
    Buffer value = work.read(entries);
    Buffer factor = work.read(vector);
    Buffer sums = work.write(result);
    Buffer firstRows = work.scratch(long.class, parts + 1L);
    Buffer carries = work.scratch(type, parts);
    work.queue()
        .launch(DIVIDE, Grid.covering(parts + 1L, BLOCK), start, rows, n, part, parts, firstRows);
    work.queue()
        .launch(
            loops ? LOOPS : TILES,
            Grid.of(parts),
            start,
            column,
            value,
            factor,
            sums,
            rows,
            n,
            firstRows,
            carries);
    work.queue().launch(CARRY, Grid.of(parts), start, sums, part, firstRows, carries);
    work.finish();
  }

  /** Counts the rows that end before each part. */
  @CodeReflection
  static void findParts(Ptr rowStarts, long rows, long n, int part, int parts, Ptr firstRows) {
    deviceAssert(
        load(rowStarts).eq(0).and(load(rowStarts.offset(rows)).eq(n)),
        "multiplySparse: rowStarts must run from 0 to the number of values");
    Tensor p = arange(0, BLOCK).add(programId(0) * BLOCK);
    Tensor begin = p.to(long.class).mul(part);
    Tensor low = zeros(long.class, BLOCK);
    for (long span = rows; span > 0; span /= 2) {
      Tensor middle = low.add(span / 2);
      Tensor mark = load(rowStarts.offset(1).add(middle)).add(middle);
      low = where(mark.lt(begin), low.add(span - span / 2), low);
    }
    // So every row is in some part, which checks it.
    store(firstRows.add(p), where(p.eq(0), 0, where(p.eq(parts), rows, low)), p.le(parts));
  }

  /** The rows from {@code firstRow} to {@code lastRow}, which goes on, and the entries between. */
  private record Part(long firstRow, long lastRow, long first, long end) {
    @CodeReflection
    static Part own(Ptr firstRows, int size, long n) {
      long p = programId(0);
      long firstRow = load(firstRows.offset(p)).longValue();
      long lastRow = load(firstRows.offset(p + 1)).longValue();
      return new Part(
          firstRow, lastRow, p * size - firstRow, Math.min((p + 1) * size - lastRow, n));
    }

    /** Returns where each row starts and ends in the tile that starts at entry {@code base}. */
    @CodeReflection
    Tensor[] extents(Ptr rowStarts, Tensor row, long rows, long base) {
      Tensor inside = row.le(Math.min(lastRow, rows - 1));
      Tensor start = load(rowStarts.add(row), inside);
      Tensor stop = load(rowStarts.offset(1).add(row), inside);
      deviceAssert(start.le(stop), DESCENDS);
      return new Tensor[] {
        start.maximum(first).minimum(end).sub(base).to(int.class),
        stop.maximum(first).minimum(end).sub(base).to(int.class)
      };
    }
  }

  @CodeReflection
  static void multiplyTile(
      Ptr rowStarts,
      Ptr columns,
      Ptr values,
      Ptr x,
      Ptr y,
      long rows,
      long n,
      Ptr firstRows,
      Ptr carries) {
    Part part = Part.own(firstRows, TILE - ALIGNMENT, n);
    long base = part.first() / ALIGNMENT * ALIGNMENT;
    Tensor lane = arange(0, TILE);
    int length = (int) (part.end() - base);
    Tensor inside =
        lane.lt((length + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT)
            .and(lane.lt((int) Math.min(n - base, TILE)));
    Tensor column = load(columns.offset(base).add(lane), inside, 0, Hint.EVICT_FIRST);
    Tensor value = load(values.offset(base).add(lane), inside, 0, Hint.EVICT_FIRST);
    Tensor products = value.mul(load(x.add(column), inside)).reshape(TILE / RUN, RUN);

    Tensor heads = zeros(int.class, TILE);
    for (long first = part.firstRow(); first <= part.lastRow(); first += ROWS) {
      Tensor[] extent = part.extents(rowStarts, arange(0, ROWS).add(first), rows, base);
      heads = heads.add(extent[0].and(TILE - 1).histogram(TILE, extent[0].lt(extent[1])));
    }
    Tensor isHead = heads.ne(0).reshape(TILE / RUN, RUN);
    Tensor inRuns = sumFromHeads(products, isHead, 1);
    Tensor lasts = where(arange(0, RUN).eq(RUN - 1), inRuns, 0).sum(1);
    Tensor overRuns = sumFromHeads(lasts, isHead.any(1), 0);

    for (long first = part.firstRow(); first <= part.lastRow(); first += ROWS) {
      Tensor row = arange(0, ROWS).add(first);
      Tensor[] extent = part.extents(rowStarts, row, rows, base);
      Tensor last = extent[1].sub(1).and(TILE - 1);
      Tensor run = last.div(RUN);
      Tensor earlier = overRuns.gather(run.sub(1).and(TILE / RUN - 1), 0);
      Tensor sum =
          where(extent[0].lt(run.mul(RUN)), earlier, 0).add(inRuns.ravel().gather(last, 0));
      sum = where(extent[0].lt(extent[1]), sum, 0);
      store(y.add(row), sum, row.lt(part.lastRow()));
      store(carries.offset(programId(0)).add(zeros(int.class, ROWS)), sum, row.eq(part.lastRow()));
    }
  }

  /** Returns running sums that start anew at each head. */
  @CodeReflection
  private static Tensor sumFromHeads(Tensor terms, Tensor isHead, int axis) {
    return associativeScan(
        new Tensor[] {terms, isHead},
        axis,
        (a, b) -> new Tensor[] {where(b[1], b[0], a[0].add(b[0])), a[1].or(b[1])})[0];
  }

  @CodeReflection
  static void multiplyInLoop(
      Ptr rowStarts,
      Ptr columns,
      Ptr values,
      Ptr x,
      Ptr y,
      long rows,
      long n,
      Ptr firstRows,
      Ptr carries) {
    Part part = Part.own(firstRows, PART_OF_A_LOOP, n);
    for (long row = part.firstRow(); row <= Math.min(part.lastRow(), rows - 1); row++) {
      long start = load(rowStarts.offset(row)).longValue();
      long stop = load(rowStarts.offset(row + 1)).longValue();
      deviceAssert(start <= stop, DESCENDS);
      Tensor sum = zeros(y.elementType());
      for (long j = Math.max(start, part.first()); j < Math.min(stop, part.end()); j++) {
        sum = sum.add(load(values.offset(j)).mul(load(x.add(load(columns.offset(j))))));
      }
      store(y.offset(row), sum, row < part.lastRow());
      store(carries.offset(programId(0)), sum, row == part.lastRow());
    }
  }

  /** Completes the first row that ends in each part. */
  @CodeReflection
  static void addCarries(Ptr rowStarts, Ptr y, int part, Ptr firstRows, Ptr carries) {
    int own = programId(0);
    long row = load(firstRows.offset(own)).longValue();
    if (row < load(firstRows.offset(own + 1)).longValue()) {
      long origin = Math.max(load(rowStarts.offset(row)).longValue() + row, 0) / part;
      Tensor sum = zeros(y.elementType(), BLOCK);
      for (long first = origin; first < own; first += BLOCK) {
        Tensor p = arange(0, BLOCK).add(first);
        sum = sum.add(load(carries.add(p), p.lt(own)));
      }
      store(y.offset(row), sum.sum().add(load(y.offset(row))));
    }
  }
}
