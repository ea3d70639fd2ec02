package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.atomicCas;
import static dev.nereid.Triton.atomicMax;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.load;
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
 */
final class GroupTable {
  static final int BLOCK = 128;
  private static final int LISTED = 1024;

  /** A longer search means that the table is too full. */
  private static final int MOST_PROBES = 32;

  private static final Kernel ADD = Kernel.of(GroupTable.class, "addRows").withWarps(1);
  private static final Kernel LIST = Kernel.of(GroupTable.class, "listGroups");
  private static final Kernel READ = Kernel.of(GroupTable.class, "readColumn");

  // The places in `tally`.
  private static final int GROUPS = 0;
  private static final int LOST = 1;
  private static final int SINGLES = 2;
  private static final int PAIRS = 3;
  private static final int LARGEST = 4;

  /**
   * What a table holds. The last three numbers are right only if it counts, in one copy.
   *
   * @param keys in no order
   * @param slots the slot of each key
   * @param isComplete false if the table was too full for some row
   * @param singles the groups of one row
   * @param pairs the groups of two rows
   * @param largest the rows of the largest group
   */
  record Census(
      Buffer keys, Buffer slots, boolean isComplete, long singles, long pairs, long largest) {}

  /** The columns that a table has. */
  record Columns(boolean counts, boolean sums, boolean minima, boolean maxima) {}

  /** What a column holds. Minima are inverted, so that both extremes are maxima of ordered keys. */
  enum Content {
    TOTALS,
    MINIMA,
    MAXIMA
  }

  final long slots;
  final int copies;

  /** The type of a slot's number. */
  final Class<?> index;

  /** It is random, so that no choice of keys is slow on every run. */
  final long seed = ThreadLocalRandom.current().nextLong() | 1;

  final Buffer table;
  final Buffer counts;
  final Buffer sums;
  final Buffer minima;
  final Buffer maxima;
  private final Workspace work;
  private final Columns columns;
  private final Buffer tally;

  /** The slots and the copies are powers of two. */
  GroupTable(Workspace work, Class<?> key, long slots, int copies, Columns columns) {
    this.work = work;
    this.slots = slots;
    this.copies = copies;
    index = slots > Integer.MAX_VALUE ? long.class : int.class;
    this.columns = columns;
    table = work.zeros(key, slots + 1);
    tally = work.zeros(long.class, LARGEST + 1);
    counts = column(columns.counts, 0);
    sums = column(columns.sums, 0);
    minima = column(columns.minima, Long.MIN_VALUE);
    maxima = column(columns.maxima, Long.MIN_VALUE);
  }

  /** Returns a new column with all its copies, or a stand-in that no kernel touches. */
  Buffer column(boolean isUsed, long initial) {
    if (!isUsed) {
      return tally;
    }
    Buffer column = work.scratch(long.class, copies * (slots + 1));
    work.fill(column, initial);
    return column;
  }

  /** A GPU runs neighbouring programs at the same time, and a CPU's thread takes them in runs. */
  int programsInRun(Grid grid) {
    return work.hasWarps() ? 1 : Math.max(Math.ceilDiv(grid.x(), copies), 1);
  }

  /** Adds the rows, lists the groups, and waits for the device. */
  Census add(Buffer keys, Buffer values) {
    long n = keys.length();
    Buffer listedKeys = work.scratch(keys.element(), Math.min(n, slots + 1));
    Buffer listedSlots = work.scratch(index, listedKeys.length());
    Grid grid = Grid.covering(n, BLOCK);
    long probes = slots >= 2 * n ? slots : MOST_PROBES;
    work.queue()
        .launch(
            ADD,
            grid,
            keys,
            values,
            n,
            table,
            slots,
            seed,
            probes,
            tally,
            copies,
            programsInRun(grid),
            counts,
            sums,
            minima,
            maxima,
            columns,
            index);
    work.queue()
        .launch(
            LIST,
            Grid.covering(slots + 1, LISTED),
            table,
            slots,
            counts,
            tally,
            listedKeys,
            listedSlots,
            columns.counts);
    long[] found = work.fetch(tally);
    return new Census(
        listedKeys.slice(0, found[GROUPS]),
        listedSlots.slice(0, found[GROUPS]),
        found[LOST] == 0,
        found[SINGLES],
        found[PAIRS],
        found[LARGEST]);
  }

  /** Writes what a column holds for each of some slots. */
  void read(Buffer column, Content content, Buffer chosen, Buffer result) {
    long n = chosen.length();
    work.queue()
        .launch(READ, Grid.covering(n, BLOCK), column, slots, copies, chosen, n, result, content);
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
    // Nearly every row's key is there already, and loads find it far more cheaply than swaps.
    Tensor seen = wanted;
    Tensor isOpen = inside;
    long probe = 0;
    do {
      seen = load(table.add(slot.maximum(0).minimum(extra)), isOpen, seen, Hint.VOLATILE);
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

  /** Returns where this program's copy of a column starts. */
  @CodeReflection
  static long ownCopy(long slots, int copies, int programsInRun) {
    return (programId(0) / programsInRun & copies - 1) * (slots + 1);
  }

  @CodeReflection
  static void addRows(
      Ptr keys,
      Ptr values,
      long n,
      Ptr table,
      long slots,
      long seed,
      long probes,
      Ptr tally,
      int copies,
      int programsInRun,
      Ptr counts,
      Ptr sums,
      Ptr minima,
      Ptr maxima,
      @Constant Columns columns,
      @Constant Class<?> index) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor key = load(keys.add(i), i.lt(n), 0, Hint.EVICT_FIRST);
    Tensor value = load(values.add(i), i.lt(n), 0, Hint.EVICT_FIRST);
    Tensor slot = find(table, slots, index, seed, probes, key, i.lt(n));
    if (slot.lt(0).any().booleanValue()) {
      atomicMax(tally.offset(LOST), 1, null, RELAXED, DEVICE);
      return;
    }
    Tensor at = slot.add(ownCopy(slots, copies, programsInRun));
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

  @CodeReflection
  static void listGroups(
      Ptr table,
      long slots,
      Ptr counts,
      Ptr tally,
      Ptr keys,
      Ptr keysSlots,
      @Constant boolean hasCounts) {
    Tensor slot = arange(0, LISTED).add((long) programId(0) * LISTED);
    Tensor key = load(table.add(slot), slot.le(slots));
    Tensor isUsed = key.ne(0);
    Tensor first = atomicAdd(tally.offset(GROUPS), isUsed.sum(), null, RELAXED, DEVICE);
    Tensor to = isUsed.cumsum(0).sub(1).add(first);
    store(keys.add(to), where(slot.eq(slots), 0, key), isUsed);
    store(keysSlots.add(to), slot.to(keysSlots.elementType()), isUsed);
    if (hasCounts) {
      Tensor count = load(counts.add(slot), isUsed);
      atomicAdd(tally.offset(SINGLES), count.eq(1).sum(), null, RELAXED, DEVICE);
      atomicAdd(tally.offset(PAIRS), count.eq(2).sum(), null, RELAXED, DEVICE);
      atomicMax(tally.offset(LARGEST), count.max(), null, RELAXED, DEVICE);
    }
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
