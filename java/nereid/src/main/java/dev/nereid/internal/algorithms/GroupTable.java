package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.atomicCas;
import static dev.nereid.Triton.atomicMax;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.Triton.Hint;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A hash table on the device, with linear probing, in which rows are added to their key's group.
 *
 * <p>A free slot holds 0, so the key 0 has an extra slot at the end, which holds 1 once it is used.
 * Each statistic is a <em>column</em> of longs, which integer atomics update, so their order does
 * not matter. Many updates of one address would queue up. A column therefore has copies, over which
 * the programs spread out.
 *
 * <p>The host only sets memory aside. The device chooses the table's {@link Shape} from a {@link
 * GroupSample}, and does nothing more if that needs more room.
 */
final class GroupTable {
  static final int BLOCK = 128;
  private static final int CLEARED = 1024;
  private static final int SLOTS_PER_GROUP = 4;
  private static final int FEWEST_SLOTS = 4096;

  /** A longer search means that the table is too full. */
  private static final int MOST_PROBES = 32;

  /** The copies of a column for a group that has all the rows, and the most slots in all copies. */
  private static final int MOST_COPIES = 128;

  private static final long MOST_COPIED_SLOTS = 1 << 22;

  private static final Kernel CLEAR = Kernel.of(GroupTable.class, "clearTable");
  private static final Kernel ADD = Kernel.of(GroupTable.class, "addRows").withWarps(1);
  private static final Kernel READ = Kernel.of(GroupTable.class, "readColumn");

  // The places in `chosen`, and in `tally`, which follows it.
  private static final int SLOTS = 0;
  private static final int COPIES = 1;
  private static final int FITS = 2;
  private static final int CHOSEN = 4;
  private static final int LOST = 0;
  static final int GROUPS = 1;
  static final int CROWDED = 2;
  private static final int TALLIED = 4;

  /** Both numbers are powers of two. */
  record Shape(long slots, int copies) {
    @CodeReflection
    static Shape at(Ptr chosen) {
      return new Shape(
          load(chosen.offset(SLOTS)).longValue(), (int) load(chosen.offset(COPIES)).longValue());
    }
  }

  /**
   * The memory of a table, in powers of two.
   *
   * @param leastSlots the slots that it has at least, whatever the sample says
   * @param copiedSlots the slots in all copies of a column
   */
  record Room(long leastSlots, long slots, long copiedSlots) {
    private static final long FIRST = 1 << 20;
    private static final int GROWTH = 8;

    static Room first(long rows) {
      long slots = Math.min(mostSlots(rows), FIRST);
      return new Room(1, slots, slots);
    }

    /** Returns the room for another attempt. */
    static Room after(Census failed, long rows) {
      Shape shape = failed.shape();
      long slots =
          Math.min(failed.fits() ? GROWTH * shape.slots() : shape.slots(), mostSlots(rows));
      return new Room(
          slots, slots, Math.max(slots, Math.min(slots * shape.copies(), MOST_COPIED_SLOTS)));
    }
  }

  /**
   * How the rows fared.
   *
   * @param fits false if there was no room for the shape
   * @param isComplete false in that case too, and if the table was too full for some row
   * @param isCrowded whether a bucket of {@link GroupOrder} overflowed
   */
  record Census(Shape shape, boolean fits, boolean isComplete, long groups, boolean isCrowded) {}

  /** The columns that a table has. */
  record Columns(boolean counts, boolean sums, boolean minima, boolean maxima) {}

  /** What a column holds. Minima are inverted, so that both extremes are maxima of ordered keys. */
  enum Content {
    TOTALS,
    MINIMA,
    MAXIMA
  }

  final Room room;

  /** The type of a slot's number. */
  final Class<?> index;

  final long seed = newSeed();
  final Buffer table;
  final Buffer counts;
  final Buffer sums;
  final Buffer minima;
  final Buffer maxima;

  /** The shape, and whether it fits. */
  final Buffer chosen;

  final Buffer tally;

  /** For {@link GroupOrder}. They are cleared with the table, which saves a launch. */
  final Buffer counters;

  private final Workspace work;
  private final Columns columns;
  private final Buffer numbers;

  GroupTable(Workspace work, Class<?> key, Room room, Columns columns) {
    this.work = work;
    this.room = room;
    this.columns = columns;
    index = room.slots > Integer.MAX_VALUE ? long.class : int.class;
    table = work.scratch(key, room.slots + 1);
    long extra = GroupOrder.countersFor(room.slots);
    numbers = work.scratch(long.class, CHOSEN + TALLIED + extra);
    chosen = numbers.slice(0, CHOSEN);
    tally = numbers.slice(CHOSEN, TALLIED);
    counters = numbers.slice(CHOSEN + TALLIED, extra);
    counts = column(columns.counts);
    sums = column(columns.sums);
    minima = column(columns.minima);
    maxima = column(columns.maxima);
  }

  /** It is random, so that no choice of keys is slow on every run. */
  static long newSeed() {
    return ThreadLocalRandom.current().nextLong() | 1;
  }

  @CodeReflection
  static long powerOfTwoFrom(long least) {
    return least <= 1 ? 1 : Long.highestOneBit(least - 1) << 1;
  }

  /** A table of that size cannot fill up. */
  @CodeReflection
  private static long mostSlots(long rows) {
    return powerOfTwoFrom(2 * rows);
  }

  /** Returns a column with all its copies, or a stand-in that no kernel touches. */
  private Buffer column(boolean isUsed) {
    return isUsed ? work.scratch(long.class, room.copiedSlots + MOST_COPIES) : counters;
  }

  /** Starts to add the rows. */
  void add(Buffer sample, Buffer keys, Buffer values) {
    long n = keys.length();
    // A CPU's threads would take each other's cache lines, however evenly the rows are spread.
    int threads = work.hasWarps() ? 0 : Math.min(work.processors(), MOST_COPIES);
    work.queue()
        .launch(
            CLEAR,
            Grid.covering(room.copiedSlots + MOST_COPIES, CLEARED),
            sample,
            n,
            room.leastSlots,
            room.slots,
            room.copiedSlots,
            threads,
            table,
            counts,
            sums,
            minima,
            maxima,
            chosen,
            tally,
            counters,
            counters.length(),
            columns);
    work.queue()
        .launch(
            ADD,
            Grid.covering(n, BLOCK),
            keys,
            values,
            n,
            table,
            chosen,
            seed,
            tally,
            counts,
            sums,
            minima,
            maxima,
            columns,
            index,
            work.hasWarps());
  }

  /** Waits for the device. */
  Census census() {
    long[] found = work.fetch(numbers.slice(0, CHOSEN + TALLIED));
    return new Census(
        new Shape(found[SLOTS], (int) found[COPIES]),
        found[FITS] != 0,
        found[FITS] != 0 && found[CHOSEN + LOST] == 0,
        found[CHOSEN + GROUPS],
        found[CHOSEN + CROWDED] != 0);
  }

  /** Writes what a column holds for each of some slots. */
  void read(Shape shape, Buffer column, Content content, Buffer slots, Buffer result) {
    long n = slots.length();
    Grid grid = Grid.covering(n, BLOCK);
    work.queue().launch(READ, grid, column, shape.slots, shape.copies, slots, n, result, content);
  }

  @CodeReflection
  static boolean fits(Ptr chosen) {
    return load(chosen.offset(FITS)).longValue() != 0;
  }

  /** With no threads, the copies are those that the largest group needs on a GPU. */
  @CodeReflection
  private static Shape shapeFor(GroupSample sample, long n, long leastSlots, int threads) {
    long wanted = Math.max(SLOTS_PER_GROUP * sample.expectedGroups(n), FEWEST_SLOTS);
    long slots = Math.min(powerOfTwoFrom(Math.max(wanted, leastSlots)), mostSlots(n));
    // The copies of a small table cost little, so it gets more of them.
    long ofWhole = Math.max(MOST_COPIES, MOST_COPIED_SLOTS / slots);
    long needed = Math.min(sample.largest() * ofWhole / Math.max(sample.rows(), 1), MOST_COPIES);
    long useful = threads > 0 ? threads : needed;
    long most = Math.max(Math.min(MOST_COPIED_SLOTS, mostSlots(n)) / slots, 1);
    return new Shape(slots, (int) Math.min(powerOfTwoFrom(useful), most));
  }

  @CodeReflection
  static void clearTable(
      Ptr sample,
      long n,
      long leastSlots,
      long roomForSlots,
      long roomForCopies,
      int threads,
      Ptr table,
      Ptr counts,
      Ptr sums,
      Ptr minima,
      Ptr maxima,
      Ptr chosen,
      Ptr tally,
      Ptr counters,
      long counterCount,
      @Constant Columns columns) {
    Shape shape = shapeFor(GroupSample.at(sample), n, leastSlots, threads);
    boolean fits = shape.slots() <= roomForSlots && shape.slots() * shape.copies() <= roomForCopies;
    if (programId(0) == 0) {
      store(chosen.offset(SLOTS), shape.slots());
      store(chosen.offset(COPIES), shape.copies());
      store(chosen.offset(FITS), fits ? 1 : 0);
      store(tally.add(arange(0, TALLIED)), 0);
    }
    if (!fits) {
      return;
    }
    Tensor i = arange(0, CLEARED).add((long) programId(0) * CLEARED);
    Tensor inColumn = i.lt(shape.copies() * (shape.slots() + 1));
    store(counters.add(i), 0, i.lt(counterCount));
    store(table.add(i), 0, i.le(shape.slots()));
    if (columns.counts()) {
      store(counts.add(i), 0, inColumn);
    }
    if (columns.sums()) {
      store(sums.add(i), 0, inColumn);
    }
    if (columns.minima()) {
      store(minima.add(i), Long.MIN_VALUE, inColumn);
    }
    if (columns.maxima()) {
      store(maxima.add(i), Long.MIN_VALUE, inColumn);
    }
  }

  @CodeReflection
  static Tensor hash(Tensor keys, long seed) {
    Tensor mixed = keys.add(seed).mul(0x9E3779B97F4A7C15L);
    mixed = mixed.xor(mixed.ushr(32)).mul(0xD6E8FEB86659FD93L);
    return mixed.xor(mixed.ushr(32));
  }

  /**
   * Returns each key's slot, which it claims if it has none. After too many probes it is -1.
   *
   * @param index the type of a slot's number
   */
  @CodeReflection
  static Tensor find(
      Ptr table, long slots, Class<?> index, long seed, long probes, Tensor keys, Tensor inside) {
    Tensor extra = conv(index, slots);
    Tensor slot = where(keys.eq(0), extra, hash(keys, seed).to(index).and(extra.sub(1)));
    Tensor wanted = where(keys.eq(0), 1, keys);
    // Nearly every row's key is there already, and loads find it far more cheaply than swaps. A
    // slot changes only once, so a stale cache can only show it as free, which the swap corrects.
    Tensor seen = wanted;
    Tensor isOpen = inside;
    long probe = 0;
    do {
      seen = load(table.add(slot.maximum(0).minimum(extra)), isOpen, seen);
      isOpen = seen.ne(0).and(seen.ne(wanted));
      slot = where(isOpen, slot.add(1).and(extra.sub(1)), slot);
    } while (++probe < probes && isOpen.any().booleanValue());

    isOpen = seen.ne(wanted);
    for (probe = 0; probe < probes && isOpen.any().booleanValue(); probe++) {
      seen = atomicCas(table.add(slot), 0, wanted, isOpen, RELAXED, DEVICE);
      isOpen = seen.ne(0).and(seen.ne(wanted));
      slot = where(isOpen, slot.add(1).and(extra.sub(1)), slot);
    }
    return where(isOpen, -1, slot);
  }

  /**
   * Returns where this program's copy of a column starts. A GPU runs neighbouring programs at the
   * same time, and a CPU's thread takes them in runs.
   */
  @CodeReflection
  static long ownCopy(long slots, int copies, boolean hasWarps) {
    long turn = hasWarps ? programId(0) : (long) programId(0) * copies / numPrograms(0);
    return (turn & copies - 1) * (slots + 1);
  }

  @CodeReflection
  static void addRows(
      Ptr keys,
      Ptr values,
      long n,
      Ptr table,
      Ptr chosen,
      long seed,
      Ptr tally,
      Ptr counts,
      Ptr sums,
      Ptr minima,
      Ptr maxima,
      @Constant Columns columns,
      @Constant Class<?> index,
      @Constant boolean hasWarps) {
    Shape shape = Shape.at(chosen);
    if (!fits(chosen)) {
      return;
    }
    long slots = shape.slots();
    long probes = slots >= 2 * n ? slots : MOST_PROBES;
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor key = load(keys.add(i), i.lt(n), 0, Hint.EVICT_FIRST);
    Tensor value = load(values.add(i), i.lt(n), 0, Hint.EVICT_FIRST);
    Tensor slot = find(table, slots, index, seed, probes, key, i.lt(n));
    if (slot.lt(0).any().booleanValue()) {
      atomicMax(tally.offset(LOST), 1, null, RELAXED, DEVICE);
      return;
    }
    Tensor at = slot.add(ownCopy(slots, shape.copies(), hasWarps));
    if (columns.counts()) {
      atomicAdd(counts.add(at), 1, i.lt(n), RELAXED, DEVICE);
    }
    if (columns.sums()) {
      atomicAdd(sums.add(at), value, i.lt(n), RELAXED, DEVICE);
    }
    boolean isFloating = FloatSums.isFloating(value.elementType());
    Tensor rank = isFloating ? Order.key(value.to(double.class)) : value.to(long.class);
    if (columns.minima()) {
      // As for Math.min, NaN wins.
      raise(
          minima.add(at),
          isFloating ? where(value.isNaN(), rank, rank.not()) : rank.not(),
          i.lt(n));
    }
    if (columns.maxima()) {
      raise(maxima.add(at), rank, i.lt(n));
    }
  }

  @CodeReflection
  private static void raise(Tensor places, Tensor to, Tensor inside) {
    atomicMax(
        places, to, inside.and(load(places, inside, 0, Hint.VOLATILE).lt(to)), RELAXED, DEVICE);
  }

  /** Combines a column's copies into values of a type. */
  @CodeReflection
  static Tensor merged(
      Ptr column, long slots, int copies, Tensor slot, Content content, Class<?> type) {
    Tensor all = load(column.add(slot));
    for (int copy = 1; copy < copies; copy++) {
      Tensor one = load(column.offset(copy * (slots + 1)).add(slot));
      all = content == Content.TOTALS ? all.add(one) : all.maximum(one);
    }
    all = content == Content.MINIMA ? all.not() : all;
    return FloatSums.isFloating(type)
        ? where(all.lt(0), all.xor(Long.MAX_VALUE), all).bitcast(double.class).to(type)
        : all.to(type);
  }

  @CodeReflection
  static void readColumn(
      Ptr column,
      long slots,
      int copies,
      Ptr chosen,
      long n,
      Ptr result,
      @Constant Content content) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor slot = load(chosen.add(i), i.lt(n));
    store(
        result.add(i), merged(column, slots, copies, slot, content, result.elementType()), i.lt(n));
  }
}
