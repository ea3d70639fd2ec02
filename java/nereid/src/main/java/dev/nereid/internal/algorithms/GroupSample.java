package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.atomicMax;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;

/**
 * What a sample of the rows says of their groups. It stays on the device, where later kernels read
 * it, so that the host need not wait.
 *
 * @param rows the rows of the sample
 * @param groups the groups that it met
 * @param twice those of them with two rows or more
 * @param thrice those with three or more
 * @param largest the rows of its largest group
 * @param lowest the least {@link #position} of its keys
 */
record GroupSample(
    long rows, long groups, long twice, long thrice, long largest, long lowest, long highest) {
  private static final int MOST_ROWS = 1 << 15;
  private static final int BLOCK = 128;
  private static final int NUMBERS = 7;
  private static final Kernel DRAW = Kernel.of(GroupSample.class, "drawSample");

  /** Starts to draw a sample, and returns the memory that {@link #at} reads it from. */
  static Buffer draw(Workspace work, Buffer keys) {
    long rows = Math.min(keys.length(), MOST_ROWS);
    long slots = GroupTable.powerOfTwoFrom(4 * rows);
    Buffer memory = work.zeros(long.class, NUMBERS + 2 * (slots + 1));
    Buffer numbers = memory.slice(0, NUMBERS);
    work.queue()
        .launch(
            DRAW,
            Grid.covering(rows, BLOCK),
            keys,
            keys.length(),
            rows,
            memory.slice(NUMBERS, slots + 1),
            slots,
            GroupTable.newSeed(),
            memory.slice(NUMBERS + slots + 1, slots + 1),
            numbers);
    return numbers;
  }

  @CodeReflection
  static GroupSample at(Ptr numbers) {
    return new GroupSample(
        load(numbers).longValue(),
        load(numbers.offset(1)).longValue(),
        load(numbers.offset(2)).longValue(),
        load(numbers.offset(3)).longValue(),
        load(numbers.offset(4)).longValue(),
        Long.MAX_VALUE - load(numbers.offset(5)).longValue(),
        load(numbers.offset(6)).longValue());
  }

  /** Adds Chao's estimate of the groups that the sample has missed among {@code n} rows. */
  @CodeReflection
  long expectedGroups(long n) {
    long singles = groups - twice;
    return rows == n ? groups : groups + singles * singles / (2 * (twice - thrice) + 2);
  }

  /** Returns a long that is not negative, and that never falls as the key rises. */
  @CodeReflection
  static Tensor position(Tensor keys) {
    return keys.to(long.class).xor(Long.MIN_VALUE).ushr(1);
  }

  /** Takes one row from each of equal stretches, at random so that no period misleads it. */
  @CodeReflection
  static void drawSample(
      Ptr keys, long n, long rows, Ptr table, long slots, long seed, Ptr counts, Ptr numbers) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor inside = i.lt(rows);
    Tensor row = i.mul(n).div(rows).add(GroupTable.hash(i, seed).ushr(1).mod(n / rows));
    Tensor key = load(keys.add(row), inside).to(long.class);
    Tensor slot = GroupTable.find(table, slots, int.class, seed, slots, key, inside);
    Tensor turn = where(inside, atomicAdd(counts.add(slot), 1, inside, RELAXED, DEVICE).add(1), 0);
    atomicAdd(numbers, inside.sum(), null, RELAXED, DEVICE);
    atomicAdd(numbers.offset(1), turn.eq(1).sum(), null, RELAXED, DEVICE);
    atomicAdd(numbers.offset(2), turn.eq(2).sum(), null, RELAXED, DEVICE);
    atomicAdd(numbers.offset(3), turn.eq(3).sum(), null, RELAXED, DEVICE);
    atomicMax(numbers.offset(4), turn.max(), null, RELAXED, DEVICE);
    Tensor fromTop = position(key).xor(Long.MAX_VALUE);
    atomicMax(numbers.offset(5), where(inside, fromTop, 0).max(), null, RELAXED, DEVICE);
    atomicMax(numbers.offset(6), where(inside, position(key), 0).max(), null, RELAXED, DEVICE);
  }
}
