package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.associativeScan;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.staticRange;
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
  private static final int TILE = 1024;

  /** A tile starts at a multiple of this many entries, so that it can be loaded in vectors. */
  private static final int ALIGNMENT = 16;

  /** The neighbouring entries that one GPU thread adds by itself. */
  private static final int RUN = 4;

  /** A mark is as long as this many entries, so that a tile has room for all rows of a part. */
  private static final int MARK = 4;

  private static final int ROWS = TILE / MARK;
  private static final int BLOCK = 128;
  private static final int PART_OF_A_LOOP = 1 << 14;

  /** The entries of one trip of that loop. */
  private static final int STRETCH = 8;

  private static final String DESCENDS = "multiplySparse: rowStarts must not descend";
  private static final Kernel DIVIDE = Kernel.of(SparseProduct.class, "findParts");
  private static final Kernel TILES = Kernel.of(SparseProduct.class, "multiplyTile");
  private static final Kernel LOOPS = Kernel.of(SparseProduct.class, "multiplyInLoop");
  private static final Kernel CARRY = Kernel.of(SparseProduct.class, "addCarries");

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

    boolean loops = work.runsLoops();
    int part = loops ? PART_OF_A_LOOP : TILE - ALIGNMENT - MARK;
    int parts = Math.toIntExact(Math.ceilDiv(MARK * rows + n, part));
    Buffer start = work.read(starts);
    Buffer column = work.read(indices);
    Buffer value = work.read(entries);
    Buffer factor = work.read(vector);
    Buffer sums = work.write(result);
    Buffer borders = work.scratch(long.class, 2 * (parts + 1L));
    Buffer carries = work.scratch(type, parts);
    work.queue()
        .launch(DIVIDE, Grid.covering(parts + 1L, BLOCK), start, rows, n, part, parts, borders);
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
            borders,
            carries);
    work.queue()
        .launch(CARRY, Grid.covering(parts, BLOCK), start, sums, part, parts, borders, carries);
    work.finish();
  }

  /** Finds the row and the entry with which each part begins. */
  @CodeReflection
  static void findParts(Ptr rowStarts, long rows, long n, int part, int parts, Ptr borders) {
    deviceAssert(
        load(rowStarts).eq(0).and(load(rowStarts.offset(rows)).eq(n)),
        "multiplySparse: rowStarts must run from 0 to the number of values");
    Tensor p = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor row = zeros(long.class, BLOCK);
    for (long span = rows; span > 0; span /= 2) {
      Tensor middle = row.add(span / 2);
      Tensor mark = load(rowStarts.offset(1).add(middle)).add(middle.mul(MARK));
      row = where(mark.lt(p.mul(part)), row.add(span - span / 2), row);
    }
    // Even if the starts are in disorder, every row is in some part, which will report it.
    row = where(p.eq(0), 0, where(p.ge(parts), rows, row));
    Tensor entry = p.mul(part).sub(row.mul(MARK)).maximum(load(rowStarts.add(row)));
    store(borders.add(p.mul(2)), row, p.le(parts));
    store(borders.add(p.mul(2).add(1)), entry.clamp(0, n), p.le(parts));
  }

  /** The rows from {@code firstRow} to {@code lastRow}, which goes on, and the entries between. */
  private record Part(long firstRow, long first, long lastRow, long end) {
    @CodeReflection
    static Part own(Ptr borders) {
      Ptr own = borders.offset(2L * programId(0));
      return new Part(
          load(own).longValue(),
          load(own.offset(1)).longValue(),
          load(own.offset(2)).longValue(),
          load(own.offset(3)).longValue());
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
      Ptr borders,
      Ptr carries) {
    Part part = Part.own(borders);
    long base = Math.max(part.first(), 0) & -ALIGNMENT;
    int begin = (int) (part.first() - base);
    int end = (int) (part.end() - base);
    long finished = part.lastRow() - part.firstRow();
    Tensor row = arange(0, ROWS);
    Tensor exists = row.le((int) Math.min(finished, rows - 1 - part.firstRow()));
    Tensor start = load(rowStarts.offset(part.firstRow()).add(row), exists);
    Tensor stop = load(rowStarts.offset(part.firstRow() + 1).add(row), exists);

    Tensor lane = arange(0, TILE);
    Tensor products;
    if (base + TILE <= n) {
      products =
          products(columns, values, x, lane.add(base), lane.lt(end + ALIGNMENT - 1 & -ALIGNMENT));
    } else {
      products = products(columns, values, x, lane.add(base), lane.add(base).lt(n));
    }
    Tensor from = start.sub(base).maximum(begin).minimum(end).to(int.class);
    Tensor to = stop.sub(base).maximum(begin).minimum(end).to(int.class);
    Tensor sums = sumsBetween(products, from, to);
    deviceAssert(start.le(stop).and(finished < ROWS), DESCENDS);
    store(y.offset(part.firstRow()).add(row), sums, row.lt((int) finished));
    store(carries.offset(programId(0)).add(zeros(int.class, ROWS)), sums, row.eq((int) finished));
  }

  @CodeReflection
  private static Tensor products(Ptr columns, Ptr values, Ptr x, Tensor j, Tensor inside) {
    Tensor column = load(columns.add(j), inside, 0, Hint.EVICT_FIRST);
    return load(values.add(j), inside, 0, Hint.EVICT_FIRST).mul(load(x.add(column), inside));
  }

  /** Sums the terms in each of some ranges that do not overlap: first within runs, then across. */
  @CodeReflection
  private static Tensor sumsBetween(Tensor terms, Tensor from, Tensor to) {
    Tensor[] sums = unzipped(terms);
    Tensor[] heads = unzipped(from.and(TILE - 1).histogram(TILE, from.lt(to)));
    Tensor headsInRun = heads[0];
    for (int k : staticRange(1, RUN)) {
      sums[k] = where(heads[k].ne(0), sums[k], sums[k - 1].add(sums[k]));
      headsInRun = headsInRun.or(heads[k]);
    }
    Tensor inRuns = sums[0].join(sums[2]).join(sums[1].join(sums[3])).ravel();
    Tensor overRuns = sumFromHeads(sums[RUN - 1], headsInRun.ne(0));
    Tensor last = to.sub(1).and(TILE - 1);
    Tensor earlier = overRuns.gather(last.div(RUN).sub(1).and(TILE / RUN - 1), 0);
    Tensor sum = where(from.lt(last.and(-RUN)), earlier, 0).add(inRuns.gather(last, 0));
    return where(from.lt(to), sum, 0);
  }

  /** Returns the first term of each run, then the second, and so on. */
  @CodeReflection
  private static Tensor[] unzipped(Tensor terms) {
    Tensor[] halves = terms.reshape(TILE / RUN, 2, 2).split();
    Tensor[] even = halves[0].split();
    Tensor[] odd = halves[1].split();
    return new Tensor[] {even[0], odd[0], even[1], odd[1]};
  }

  /** Returns running sums that start anew at each head. */
  @CodeReflection
  private static Tensor sumFromHeads(Tensor terms, Tensor isHead) {
    return associativeScan(
        new Tensor[] {terms, isHead},
        0,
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
      Ptr borders,
      Ptr carries) {
    Part part = Part.own(borders);
    long start = load(rowStarts.offset(part.firstRow())).longValue();
    for (long row = part.firstRow(); row < part.lastRow(); row++) {
      long stop = load(rowStarts.offset(row + 1)).longValue();
      deviceAssert(start <= stop, DESCENDS);
      long first = Math.max(start, part.first());
      store(y.offset(row), dot(columns, values, x, first, Math.min(stop, part.end())));
      start = stop;
    }
    store(
        carries.offset(programId(0)),
        dot(columns, values, x, Math.max(start, part.first()), part.end()));
  }

  /** The loop waits for its reads of x, and with fewer instructions more of those are under way. */
  @CodeReflection
  private static Tensor dot(Ptr columns, Ptr values, Ptr x, long first, long end) {
    Tensor sum = zeros(values.elementType());
    long j = Math.min(first, end);
    while (end - j >= STRETCH) {
      sum = sum.add(terms(columns, values, x, j, STRETCH));
      j += STRETCH;
    }
    if (j < end) {
      if (end - j >= STRETCH / 2) {
        sum = sum.add(terms(columns, values, x, j, STRETCH / 2));
        j += STRETCH / 2;
      }
      for (; j < end; j++) {
        sum = sum.add(terms(columns, values, x, j, 1));
      }
    }
    return sum;
  }

  @CodeReflection
  private static Tensor terms(Ptr columns, Ptr values, Ptr x, long first, int count) {
    Tensor[] factors = new Tensor[count];
    for (int k : staticRange(0, count)) {
      factors[k] = load(x.add(load(columns.offset(first + k))));
    }
    Tensor sum = load(values.offset(first)).mul(factors[0]);
    for (int k : staticRange(1, count)) {
      sum = sum.add(load(values.offset(first + k)).mul(factors[k]));
    }
    return sum;
  }

  /** Adds a row's carries to it, in the program that has the last of them. A lane takes a part. */
  @CodeReflection
  static void addCarries(Ptr rowStarts, Ptr y, int size, int parts, Ptr borders, Ptr carries) {
    long firstPart = (long) programId(0) * BLOCK;
    Tensor p = arange(0, BLOCK).add(firstPart);
    Tensor carriesOn = p.lt(parts - 1);
    Tensor row = load(borders.add(p.mul(2).add(2)), carriesOn);
    Tensor isFirst = load(borders.add(p.mul(2)), carriesOn).ne(row);
    Tensor isLast = load(borders.add(p.mul(2).add(4)), carriesOn).ne(row);
    Tensor sums = sumFromHeads(load(carries.add(p), carriesOn), isFirst);

    long oldest = load(borders.offset(2 * firstPart)).longValue();
    Tensor earlier = zeros(y.elementType(), BLOCK);
    if (isLast.and(row.eq(oldest)).any().booleanValue()) {
      long markBefore = load(rowStarts.offset(oldest)).longValue() + MARK * (oldest - 1);
      for (long first = Math.max(markBefore, 0) / size; first < firstPart; first += BLOCK) {
        Tensor other = arange(0, BLOCK).add(first);
        earlier = earlier.add(load(carries.add(other), other.lt(firstPart)));
      }
    }
    sums = sums.add(where(row.eq(oldest), earlier.sum(), 0));
    store(y.add(row), sums.add(load(y.add(row), isLast)), isLast);
  }
}
