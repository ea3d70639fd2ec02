package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.atomicXchg;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.countingSort;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.staticRange;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.internal.algorithms.Digits.DIGITS;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.Triton.Hint;
import java.util.Arrays;

/**
 * A stable radix sort for a GPU, by one byte of the keys after another, the least significant
 * first.
 *
 * <p>One kernel counts the digits of every byte. Then each byte takes one sweep over the data: a
 * program sorts its tile by the digit, and learns where each digit's run goes from the tiles before
 * it (Adinets and Merrill's Onesweep). For that it publishes a <em>status</em> for each digit: 0 at
 * first, then its own count plus 1, and once it is <em>placed</em> the end of its run with the sign
 * bit set. It takes its tile by drawing a ticket, so it waits only for programs that have started.
 */
final class SweepSort implements Runnable {
  private static final int TILE = 4096;

  /** How many earlier tiles' statuses are fetched together. */
  private static final int WINDOW = 8;

  /** From this length on, the sweeps that can be skipped are worth waiting for a GPU's counts. */
  private static final long WORTH_WAITING = 1 << 22;

  private static final Kernel COUNT = Kernel.of(SweepSort.class, "countDigits").withWarps(8);
  private static final Kernel SWEEP = Kernel.of(SweepSort.class, "sweep").withWarps(8);

  private final Workspace work;
  private final long n;
  private final int bytes;
  private final int tiles;
  private final boolean hasValues;

  // A sweep reads one buffer of each pair, and writes or clears the other.
  private final Buffer[] keysAt;
  private final Buffer[] valuesAt;
  private final Buffer[] statusAt;

  private final Buffer counts;
  private final Buffer tickets;

  /** Takes the scratch memory. The values may be null. */
  SweepSort(Workspace work, Buffer keys, Buffer values) {
    this.work = work;
    n = keys.length();
    bytes = Digits.countIn(keys.element());
    tiles = Math.toIntExact(Math.ceilDiv(n, TILE));
    hasValues = values != null;
    keysAt = new Buffer[] {keys, work.scratch(keys.element(), n)};
    valuesAt = hasValues ? new Buffer[] {values, work.scratch(values.element(), n)} : keysAt;
    Class<?> index = n + tiles + 2 * TILE < Integer.MAX_VALUE ? int.class : long.class;
    long statuses = ((long) tiles + WINDOW) * DIGITS;
    Buffer cleared = work.zeros(index, statuses + (bytes + 1) * DIGITS);
    statusAt = new Buffer[] {cleared.slice(0, statuses), work.scratch(index, statuses)};
    counts = cleared.slice(statuses, bytes * DIGITS);
    tickets = cleared.slice(statuses + bytes * DIGITS, DIGITS);
  }

  @Override
  public void run() {
    work.queue().launch(COUNT, Histogram.counters(work, n, TILE), keysAt[0], n, counts);
    boolean waits = !work.queue().isCapturing() && (!work.hasWarps() || n >= WORTH_WAITING);
    int from = 0;
    for (int place : Digits.placesToSort(keysAt[0].element(), waits ? varyingBits() : -1)) {
      int to = 1 - from;
      work.queue()
          .launch(
              SWEEP,
              Grid.of(tiles),
              keysAt[from],
              keysAt[to],
              valuesAt[from],
              valuesAt[to],
              n,
              counts.slice(place * DIGITS, DIGITS),
              tickets.slice(place * DIGITS / bytes, 1),
              statusAt[from],
              statusAt[to],
              place * Byte.SIZE,
              hasValues);
      from = to;
    }
  }

  /** Returns a number with a bit in each byte that not all keys share. */
  private long varyingBits() {
    long[] found = work.fetch(counts);
    long bits = 0;
    for (int place = 0; place < bytes; place++) {
      if (Arrays.stream(found, place * DIGITS, (place + 1) * DIGITS).noneMatch(c -> c == n)) {
        bits |= 1L << place * Byte.SIZE;
      }
    }
    return bits;
  }

  /** A key that none follows. It pads the last tile, where a stable sort leaves it at the end. */
  @CodeReflection
  private static Object last(Class<?> key) {
    if (key == int.class) {
      return Integer.MAX_VALUE;
    } else if (key == long.class) {
      return Long.MAX_VALUE;
    }
    return Float.NaN;
  }

  @CodeReflection
  static void countDigits(Ptr keys, long n, Ptr counts) {
    int bytes = Digits.countIn(keys.elementType());
    Tensor lane = arange(0, TILE);
    Tensor bin = arange(0, DIGITS);
    Tensor[] totals = new Tensor[bytes];
    for (int place : staticRange(0, bytes)) {
      totals[place] = zeros(int.class, DIGITS);
    }
    int padding = 0;
    for (long first = (long) programId(0) * TILE;
        first < n;
        first += (long) numPrograms(0) * TILE) {
      int length = (int) Math.min(n - first, TILE);
      Tensor tile = load(keys.offset(first).add(lane), lane.lt(length), last(keys.elementType()));
      Tensor[] more = new Tensor[bytes];
      for (int place : staticRange(0, bytes)) {
        more[place] = totals[place].add(Digits.of(tile, place * Byte.SIZE).histogram(DIGITS));
      }
      totals = more;
      padding = TILE - length;
    }
    for (int place : staticRange(0, bytes)) {
      Tensor total = totals[place].sub(where(bin.eq(DIGITS - 1), padding, 0));
      atomicAdd(counts.offset(place * DIGITS).add(bin), total, total.ne(0), RELAXED, DEVICE);
    }
  }

  @CodeReflection
  static void sweep(
      Ptr keys,
      Ptr sortedKeys,
      Ptr values,
      Ptr sortedValues,
      long n,
      Ptr totals,
      Ptr ticket,
      Ptr status,
      Ptr nextStatus,
      int shift,
      @Constant boolean hasValues) {
    Tensor lane = arange(0, TILE);
    Tensor bin = arange(0, DIGITS);
    // The clamp changes no ticket, but lets the host prove that the tile is in bounds.
    Tensor tile = atomicAdd(ticket, 1, null, RELAXED, DEVICE).clamp(0, numPrograms(0) - 1);
    Tensor own = tile.add(WINDOW).mul(DIGITS).add(bin);
    Tensor i = tile.mul(TILE).add(lane);
    boolean isWhole = (tile.longValue() + 1) * TILE <= n;
    Tensor inside = i.lt(conv(i.elementType(), n));
    Tensor key = read(keys, i, isWhole, inside, last(keys.elementType()));
    Tensor[] columns =
        hasValues ? new Tensor[] {key, read(values, i, isWhole, inside, 0)} : new Tensor[] {key};
    store(nextStatus.add(own), 0);

    Tensor digits = Digits.of(key, shift);
    Tensor counts = digits.histogram(DIGITS);
    atomicXchg(status.add(own), counts.add(1), tile.ne(0), RELAXED, DEVICE);
    Tensor[] sorted = countingSort(digits, DIGITS, columns);
    Tensor placed =
        conv(i.elementType(), i.elementType() == int.class ? Integer.MIN_VALUE : Long.MIN_VALUE);
    Tensor starts;
    if (tile.longValue() == 0) {
      Tensor total = load(totals.add(bin));
      starts = total.cumsum(0).sub(total);
    } else {
      starts = lookBack(status, tile).xor(placed);
    }
    Tensor ends = starts.add(counts);
    atomicXchg(status.add(own), ends.or(placed), null, RELAXED, DEVICE);

    Tensor to = ends.sub(counts.cumsum(0)).gather(Digits.of(sorted[0], shift), 0).add(lane);
    write(sortedKeys.add(to), sorted[0], isWhole, inside);
    if (hasValues) {
      write(sortedValues.add(to), sorted[1], isWhole, inside);
    }
  }

  @CodeReflection
  private static Tensor read(Ptr from, Tensor i, boolean isWhole, Tensor inside, Object padding) {
    return isWhole ? load(from.add(i), Hint.EVICT_FIRST) : load(from.add(i), inside, padding);
  }

  @CodeReflection
  private static void write(Tensor to, Tensor tile, boolean isWhole, Tensor inside) {
    if (isWhole) {
      store(to, tile);
    } else {
      store(to, tile, inside);
    }
  }

  /**
   * Adds each digit's earlier statuses, back to one that is placed and so gives the sum its sign.
   */
  @CodeReflection
  private static Tensor lookBack(Ptr status, Tensor tile) {
    Tensor sum = zeros(status.elementType(), DIGITS);
    Tensor passed = zeros(int.class, DIGITS);
    do {
      // The window's farthest row. The rows that come before the first tile's keep it in bounds.
      Tensor row = tile.sub(passed).maximum(0).minimum(numPrograms(0) - 1);
      Tensor window = status.add(row.mul(DIGITS).add(arange(0, DIGITS)));
      Tensor[] seen = new Tensor[WINDOW];
      for (int k : staticRange(0, WINDOW)) {
        seen[k] = load(window.add((WINDOW - 1 - k) * DIGITS), Hint.VOLATILE);
      }
      Tensor goesOn = sum.ge(0);
      for (Tensor each : seen) {
        Tensor taken = where(goesOn, each, 0);
        goesOn = taken.gt(0);
        sum = sum.add(taken);
        passed = passed.add(goesOn);
      }
    } while (sum.ge(0).any().booleanValue());
    return sum.sub(passed);
  }
}
