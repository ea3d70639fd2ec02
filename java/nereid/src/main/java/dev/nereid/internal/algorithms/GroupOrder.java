package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.atomicMax;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.staticRange;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.algorithms.GroupTable.Shape;

/**
 * Puts the groups of a {@link GroupTable} in the order of their keys.
 *
 * <p>A radix sort takes a launch for each byte, which is slow for a small table. So the keys of
 * such a table go into buckets that divide the sample's range equally, and each key then counts the
 * lesser ones in its bucket. Only if the keys crowd into some bucket are they sorted by radix.
 */
final class GroupOrder {
  private static final int BLOCK = 1024;
  private static final int RANKED_AT_ONCE = 64;
  private static final int LOADED_AT_ONCE = 8;
  private static final int SUMMED_AT_ONCE = 512;

  /** A bucket has room for this many groups, and there is one for this many slots. */
  private static final int BUCKET = 256;

  private static final long MOST_SLOTS_FOR_BUCKETS = 1 << 20;

  private static final Kernel DEAL = Kernel.of(GroupOrder.class, "dealGroups").withWarps(8);
  private static final Kernel RANK = Kernel.of(GroupOrder.class, "rankBucket").withWarps(2);
  private static final Kernel LIST = Kernel.of(GroupOrder.class, "listGroups");

  private final Workspace work;
  private final GroupTable table;
  private final boolean hasBuckets;
  private final Buffer members;
  private final Buffer memberSlots;

  /** Starts to count the groups into the table's tally, and to deal them out. */
  GroupOrder(Workspace work, GroupTable table, Buffer sample) {
    this.work = work;
    this.table = table;
    hasBuckets = table.room.slots() <= MOST_SLOTS_FOR_BUCKETS;
    long places = hasBuckets ? bucketsFor(table.room.slots()) * BUCKET : 0;
    members = work.scratch(table.table.element(), places);
    memberSlots = work.scratch(table.index, places);
    work.queue()
        .launch(
            DEAL,
            Grid.covering(table.room.slots() + 1, BLOCK),
            table.table,
            table.chosen,
            sample,
            table.tally,
            table.counters,
            members,
            memberSlots,
            hasBuckets);
  }

  /** Returns how many {@link GroupTable#counters} a table with that room needs. */
  static long countersFor(long slots) {
    return bucketsFor(Math.min(slots, MOST_SLOTS_FOR_BUCKETS));
  }

  @CodeReflection
  private static long bucketsFor(long slots) {
    return Math.max(slots / BUCKET, 1);
  }

  /** Writes the keys in ascending order, and returns the slot of each. */
  Buffer sort(GroupTable.Census census, Buffer keys) {
    Buffer slots = work.scratch(table.index, keys.length());
    long size = census.shape().slots();
    if (hasBuckets && !census.isCrowded()) {
      Grid grid = Grid.of((int) bucketsFor(size));
      work.queue().launch(RANK, grid, table.counters, members, memberSlots, keys, slots);
    } else {
      Grid grid = Grid.covering(size + 1, BLOCK);
      work.queue().launch(LIST, grid, table.table, size, work.zeros(long.class, 1), keys, slots);
      Sorts.prepare(work, keys, slots).run();
    }
    return slots;
  }

  @CodeReflection
  static void dealGroups(
      Ptr table,
      Ptr chosen,
      Ptr sampled,
      Ptr tally,
      Ptr sizes,
      Ptr members,
      Ptr memberSlots,
      @Constant boolean hasBuckets) {
    long slots = Shape.at(chosen).slots();
    long first = (long) programId(0) * BLOCK;
    if (!GroupTable.fits(chosen) || first > slots) {
      return;
    }
    Tensor slot = arange(0, BLOCK).add(first);
    Tensor held = load(table.add(slot), slot.le(slots));
    Tensor isUsed = held.ne(0);
    atomicAdd(tally.offset(GroupTable.GROUPS), isUsed.sum(), null, RELAXED, DEVICE);
    if (hasBuckets) {
      GroupSample sample = GroupSample.at(sampled);
      long buckets = bucketsFor(slots);
      Tensor key = where(slot.eq(slots), 0, held);
      Tensor bucket =
          GroupSample.position(key)
              .sub(sample.lowest())
              .mul(buckets / (sample.highest() - sample.lowest() + 1.0))
              .to(long.class)
              .clamp(0, buckets - 1);
      Tensor place = atomicAdd(sizes.add(bucket), 1, isUsed, RELAXED, DEVICE);
      Tensor hasPlace = isUsed.and(place.lt(BUCKET));
      Tensor to = bucket.mul(BUCKET).add(place);
      store(members.add(to), key, hasPlace);
      store(memberSlots.add(to), slot.to(memberSlots.elementType()), hasPlace);
      if (isUsed.and(place.ge(BUCKET)).any().booleanValue()) {
        atomicMax(tally.offset(GroupTable.CROWDED), 1, null, RELAXED, DEVICE);
      }
    }
  }

  @CodeReflection
  static void rankBucket(Ptr sizes, Ptr members, Ptr memberSlots, Ptr keys, Ptr slots) {
    int bucket = programId(0);
    Tensor earlier = zeros(int.class, SUMMED_AT_ONCE);
    for (int first = 0; first < bucket; first += SUMMED_AT_ONCE) {
      Tensor other = arange(0, SUMMED_AT_ONCE).add(first);
      earlier = earlier.add(load(sizes.add(other), other.lt(bucket)).to(int.class));
    }
    int size = Math.min((int) load(sizes.offset(bucket)).longValue(), BUCKET);
    for (int first = 0; first < size; first += RANKED_AT_ONCE) {
      Tensor i = arange(0, RANKED_AT_ONCE).add(first);
      Tensor key = load(members.offset(bucket * BUCKET).add(i), i.lt(size));
      Tensor slot = load(memberSlots.offset(bucket * BUCKET).add(i), i.lt(size));
      Tensor rank = zeros(int.class, RANKED_AT_ONCE).add(earlier.sum());
      for (int other = 0; other < size; other += LOADED_AT_ONCE) {
        for (int k : staticRange(0, LOADED_AT_ONCE)) {
          Tensor member = load(members.offset(bucket * BUCKET + other + k));
          rank = rank.add(member.lt(key).and(other + k < size));
        }
      }
      store(keys.add(rank), key, i.lt(size));
      store(slots.add(rank), slot, i.lt(size));
    }
  }

  @CodeReflection
  static void listGroups(Ptr table, long slots, Ptr listed, Ptr keys, Ptr keysSlots) {
    Tensor slot = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor key = load(table.add(slot), slot.le(slots));
    Tensor isUsed = key.ne(0);
    Tensor first = atomicAdd(listed, isUsed.sum(), null, RELAXED, DEVICE);
    Tensor to = isUsed.cumsum(0).sub(1).add(first);
    store(keys.add(to), where(slot.eq(slots), 0, key), isUsed);
    store(keysSlots.add(to), slot.to(keysSlots.elementType()), isUsed);
  }
}
