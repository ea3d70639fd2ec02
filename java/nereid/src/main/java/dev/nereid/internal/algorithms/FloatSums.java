package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.internal.algorithms.GroupTable.BLOCK;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.Triton.Hint;
import dev.nereid.internal.algorithms.GroupTable.Content;
import dev.nereid.internal.algorithms.GroupTable.Shape;

/**
 * The sums of groups of floats, which are the same in whatever order the rows are added.
 *
 * <p>A group's extremes give it a <em>bound</em>, its greatest magnitude. A second look at the rows
 * then turns each value into a fixed-point number below that bound, in two longs, and adds those.
 * Each long keeps as many bits as cannot overflow: together at least 76 for 2^24 rows. A group with
 * a NaN or an infinity has its sum in place of a bound.
 */
final class FloatSums {
  /** A double holds the lower long exactly. */
  private static final int MOST_BITS = 52;

  private static final Kernel BOUND = Kernel.of(FloatSums.class, "boundGroups");
  private static final Kernel ADD = Kernel.of(FloatSums.class, "addFixedPoint").withWarps(1);
  private static final Kernel READ = Kernel.of(FloatSums.class, "readSums");

  private FloatSums() {}

  /** Writes the sum for each chosen slot of a table that has the extremes of these rows. */
  static void sum(
      Workspace work,
      GroupTable table,
      Shape shape,
      Buffer keys,
      Buffer values,
      Buffer chosen,
      Buffer sums) {
    long n = keys.length();
    long groups = chosen.length();
    int bits = Math.min(Long.numberOfLeadingZeros(n) - 2, MOST_BITS);
    Buffer bounds = work.scratch(double.class, shape.slots() + 1);
    Buffer high = work.zeros(long.class, shape.copies() * (shape.slots() + 1));
    Buffer low = work.zeros(long.class, shape.copies() * (shape.slots() + 1));
    Grid ofGroups = Grid.covering(groups, BLOCK);
    Grid ofRows = Grid.covering(n, BLOCK);
    work.queue()
        .launch(
            BOUND,
            ofGroups,
            table.minima,
            table.maxima,
            shape.slots(),
            shape.copies(),
            chosen,
            groups,
            bounds);
    work.queue()
        .launch(
            ADD,
            ofRows,
            keys,
            values,
            n,
            table.table,
            shape.slots(),
            table.seed,
            shape.copies(),
            bounds,
            bits,
            high,
            low,
            table.index,
            work.hasWarps());
    work.queue()
        .launch(
            READ,
            ofGroups,
            high,
            low,
            shape.slots(),
            shape.copies(),
            chosen,
            groups,
            bounds,
            bits,
            sums);
  }

  @CodeReflection
  static boolean isFloating(Class<?> type) {
    return type == float.class || type == double.class;
  }

  @CodeReflection
  static void boundGroups(
      Ptr minima, Ptr maxima, long slots, int copies, Ptr chosen, long n, Ptr bounds) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor slot = load(chosen.add(i), i.lt(n));
    Tensor least = GroupTable.merged(minima, slots, copies, slot, Content.MINIMA, double.class);
    Tensor greatest = GroupTable.merged(maxima, slots, copies, slot, Content.MAXIMA, double.class);
    Tensor bound = least.abs().maximum(greatest.abs());
    store(bounds.add(slot), where(bound.isFinite(), bound, least.add(greatest)), i.lt(n));
  }

  /** Returns the exponent of the higher long's unit. */
  @CodeReflection
  private static Tensor unit(Tensor bound, int bits) {
    return bound.getExponent().add(1 - bits);
  }

  @CodeReflection
  static void addFixedPoint(
      Ptr keys,
      Ptr values,
      long n,
      Ptr table,
      long slots,
      long seed,
      int copies,
      Ptr bounds,
      int bits,
      Ptr high,
      Ptr low,
      @Constant Class<?> index,
      @Constant boolean hasWarps) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor key = load(keys.add(i), i.lt(n), 0, Hint.EVICT_FIRST);
    Tensor value = load(values.add(i), i.lt(n), 0, Hint.EVICT_FIRST).to(double.class);
    Tensor slot = GroupTable.find(table, slots, index, seed, slots, key, i.lt(n));
    Tensor bound = load(bounds.add(slot), i.lt(n));
    Tensor scaled = where(bound.isFinite(), value, 0).scalb(unit(bound, bits).neg());
    Tensor whole = scaled.rint().to(long.class);
    Tensor fraction = scaled.sub(scaled.rint()).mul((double) (1L << bits)).rint().to(long.class);
    Tensor at = slot.add(GroupTable.ownCopy(slots, copies, hasWarps));
    atomicAdd(high.add(at), whole, whole.ne(0), RELAXED, DEVICE);
    atomicAdd(low.add(at), fraction, fraction.ne(0), RELAXED, DEVICE);
  }

  @CodeReflection
  static void readSums(
      Ptr high,
      Ptr low,
      long slots,
      int copies,
      Ptr chosen,
      long n,
      Ptr bounds,
      int bits,
      Ptr sums) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor slot = load(chosen.add(i), i.lt(n));
    Tensor bound = load(bounds.add(slot), i.lt(n));
    Tensor whole = GroupTable.merged(high, slots, copies, slot, Content.TOTALS, long.class);
    Tensor fraction = GroupTable.merged(low, slots, copies, slot, Content.TOTALS, long.class);
    whole = whole.add(fraction.shr(bits));
    // The parts of the whole number that a double holds, and that it does not.
    Tensor rounded = whole.to(double.class);
    Tensor rest =
        fraction
            .and((1L << bits) - 1)
            .div((double) (1L << bits))
            .add(whole.sub(rounded.to(long.class)));
    Tensor sum = rounded.add(rest).scalb(unit(bound, bits));
    store(sums.add(i), where(bound.isFinite(), sum, bound), i.lt(n));
  }
}
