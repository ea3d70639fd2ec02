package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.atomicXchg;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.staticRange;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Ptr;
import dev.nereid.Tensor;

/**
 * Tells each tile what all the tiles before it combine to, within one launch.
 *
 * <p>Each tile posts its total on a <em>board</em>. The last tile of each group of {@code 2^bits}
 * also posts the group's total, the last of a group of groups posts theirs, and so on. Written in
 * that radix, a tile's number says how many entries of each level lie before it: with groups of 10,
 * tile 234 needs 2 hundreds, 3 tens and 4 tiles. It reads them all at once. Unlike the usual
 * decoupled look-back, what it combines does not depend on timing, so floats round the same way in
 * every run.
 *
 * <p>A program draws its tile's number from a counter, so it waits only for programs that have
 * started. Each word of an entry has its own bit that says it is there, so relaxed atomics are
 * enough: no word is trusted because another was seen.
 */
public record LookBack(Operator op, int bits) {
  private static final int LEVELS = 4;
  private static final int FEWEST_BITS = 6;

  /** The counter has a cache line to itself. */
  private static final int HEADER = 16;

  // A word holds its part of the value above these two bits.
  private static final int POSTED = 1;
  private static final int FLAG = 2;

  /** With no more than this, an int can index the board. */
  public static final int MOST_TILES = 1 << 29;

  /** Returns one whose levels cover so many tiles. */
  public static LookBack of(Operator op, int tiles) {
    int width = Integer.SIZE - Integer.numberOfLeadingZeros(tiles);
    return new LookBack(op, Math.max(Math.ceilDiv(width, LEVELS), FEWEST_BITS));
  }

  /** Returns how many longs the board has. They must be zeros. */
  public long boardLength(int tiles) {
    return HEADER + words() * levelStart(LEVELS, tiles);
  }

  @CodeReflection
  private int words() {
    boolean isWide = op.type() == long.class || op.type() == double.class;
    return isWide && op.kind() != Operator.Kind.COUNTS ? 2 : 1;
  }

  /** Every level above the first has as much room as the second needs. */
  @CodeReflection
  private int levelStart(int level, int tiles) {
    return level == 0 ? 0 : tiles + (level - 1) * (tiles >> bits);
  }

  /** The clamp changes no number, but lets the host prove that the tile is in bounds. */
  @CodeReflection
  static int drawTile(Ptr board) {
    int drawn = atomicAdd(board, 1, null, RELAXED, DEVICE).intValue();
    return Math.min(Math.max(drawn, 0), numPrograms(0) - 1);
  }

  /** Returns the total of all earlier tiles, once a tile has posted its own. For tile 0 it is 0. */
  @CodeReflection
  Partial before(Ptr board, int tile, Partial total) {
    Partial own = total;
    for (int level = 0; ; level++) {
      // A group's total must not wait for other groups, or they would finish one after another.
      boolean endsGroup = digit(tile >> level * bits) == (1 << bits) - 1;
      Partial earlier = gather(board, tile, endsGroup ? 1 << level : -1);
      if (!endsGroup) {
        return earlier;
      }
      own = op.combine(earlier, own);
      post(board, levelStart(level + 1, numPrograms(0)) + (tile >> (level + 1) * bits), own);
    }
  }

  @CodeReflection
  private int digit(int entry) {
    return entry & (1 << bits) - 1;
  }

  /** Combines the entries before a tile, on the levels whose bits are set. */
  @CodeReflection
  private Partial gather(Ptr board, int tile, int levels) {
    Tensor lane = arange(0, LEVELS << bits);
    Tensor entries = zeros(int.class, lane.size());
    int count = 0;
    for (int step : staticRange(0, LEVELS)) {
      int level = LEVELS - 1 - step;
      int entry = tile >> level * bits;
      int first = levelStart(level, numPrograms(0)) + (entry - digit(entry) - count);
      entries = where(lane.ge(count), first, entries);
      count += (levels >> level & 1) * digit(entry);
    }
    Tensor isNeeded = lane.lt(count);
    Partial found = await(board, entries.add(lane), isNeeded);
    if (op.kind() == Operator.Kind.COUNTS) {
      return op.of(found.value().sum(), null);
    }
    Partial scanned = op.scan(op.of(found.value(), found.flag().or(isNeeded.not())));
    return op.gather(scanned, arange(0, 1).add(count - 1 & lane.size() - 1));
  }

  /** Posts a total. A tile's own entry has its number. */
  @CodeReflection
  void post(Ptr board, int entry, Partial total) {
    Tensor value = total.value();
    Tensor marks = where(total.flag(), POSTED | FLAG, POSTED);
    Tensor at = address(board, conv(int.class, entry)).broadcastTo(value.shape());
    if (op.kind() == Operator.Kind.COUNTS) {
      atomicXchg(at, value.to(long.class).shl(2).or(marks), null, RELAXED, DEVICE);
      return;
    }
    Tensor all = value.bitcast(words() == 1 ? int.class : long.class).to(long.class);
    for (int word : staticRange(0, words())) {
      Tensor part = all.ushr(Integer.SIZE * word).and(0xFFFFFFFFL);
      atomicXchg(at.add(word), part.shl(2).or(marks), null, RELAXED, DEVICE);
    }
  }

  /** As in {@link #drawTile}, the clamp is only for the host. */
  @CodeReflection
  private Tensor address(Ptr board, Tensor entry) {
    Tensor inside = entry.maximum(0).minimum(levelStart(LEVELS, numPrograms(0)) - 1);
    return board.add(inside.mul(words()).add(HEADER));
  }

  @CodeReflection
  private Partial await(Ptr board, Tensor entries, Tensor isNeeded) {
    Tensor at = address(board, entries);
    Tensor low = zeros(long.class, entries.size());
    Tensor high = low;
    Tensor waits = isNeeded;
    do {
      // Adding zero is an atomic load.
      low = where(waits, atomicAdd(at, 0, waits, RELAXED, DEVICE), low);
      high =
          words() == 1 ? low : where(waits, atomicAdd(at.add(1), 0, waits, RELAXED, DEVICE), high);
      waits = waits.and(low.and(high).and(POSTED).eq(0));
    } while (waits.any().booleanValue());
    Tensor value = low.ushr(2);
    if (op.kind() == Operator.Kind.COUNTS) {
      value = conv(op.type(), value);
    } else if (words() == 1) {
      value = value.to(int.class).bitcast(op.type());
    } else {
      value = value.or(high.ushr(2).shl(Integer.SIZE)).bitcast(op.type());
    }
    return op.of(value, low.and(FLAG).ne(0));
  }
}
