package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;

import dev.nereid.CodeReflection;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.algorithms.Order;

/** Kernels that give each element a flag. */
public final class Marks {
  /** What each program takes. */
  public static final int BLOCK = 1024;

  /** What is said of offsets that describe no segments. */
  public static final String WRONG_OFFSETS =
      "the offsets must start at 0, never fall, and end at the number of elements";

  private Marks() {}

  /** Checks the offsets of segments, and marks their first elements among flags that are false. */
  @CodeReflection
  static void markSegments(Ptr offsets, long count, long n, Ptr starts) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor inside = i.lt(count);
    Tensor offset = load(offsets.add(i), inside).to(long.class);
    Tensor previous = load(offsets.add(i.sub(1)), inside.and(i.gt(0)));
    Tensor rises = where(i.eq(0), offset.eq(0), offset.ge(previous));
    deviceAssert(rises.and(i.ne(count - 1).or(offset.eq(n))), WRONG_OFFSETS);
    store(starts.add(offset), true, inside.and(offset.ge(0)).and(offset.lt(n)));
  }

  /** Marks the first of each value, given the indices in the order of a stable sort. */
  @CodeReflection
  static void markFirsts(Ptr values, Ptr order, long n, Ptr isFirst) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor inside = i.lt(n);
    Tensor follows = inside.and(i.gt(0));
    Tensor own = load(order.add(i), inside);
    Tensor key = Order.key(load(values.add(own), inside));
    Tensor previous = Order.key(load(values.add(load(order.add(i.sub(1)), follows)), follows));
    store(isFirst.add(own), key.ne(previous).or(follows.not()).to(byte.class), inside);
  }
}
