package dev.nereid.kernels.internal;

import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.load;

import dev.nereid.CodeReflection;
import dev.nereid.Ptr;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Operands.Vector;
import java.util.List;

/**
 * Rows that a list of starts in device memory cuts into segments. The host cannot count their
 * tiles, so it launches a program for each <em>slot</em>. With tiles of {@code n} rows, the slots
 * of segment {@code s} begin at {@code starts[s] / n + s}, which leaves room for all its tiles and
 * wastes one slot at most.
 */
record Segments(Ptr starts, int stride, int count, int rows) {
  static Segments of(Operands check, String name, Matrix starts, int count, int rows) {
    Vector vector = check.vector(name, starts, List.of(int.class), count + 1);
    return new Segments(Ptr.of(vector.data()), vector.stride(), count, rows);
  }

  @CodeReflection
  int slots(int tileRows) {
    return rows / tileRows + count;
  }

  /** The segment that a slot belongs to. */
  @CodeReflection
  int owner(int slot, int tileRows) {
    // The search might pass over starts that descend, so every pair has a slot that checks it.
    span(Math.min(slot, count - 1));
    int owner = 0;
    int bits = 32 - Integer.numberOfLeadingZeros(count - 1);
    for (int i = 0; i < bits; i++) {
      int next = Math.min(owner + (1 << (bits - 1 - i)), count - 1);
      owner = start(next) / tileRows + next <= slot ? next : owner;
    }
    return owner;
  }

  /** Which of its owner's tiles a slot is. That of a wasted slot lies outside the segment. */
  @CodeReflection
  int tile(int slot, int owner, int tileRows) {
    return slot - start(owner) / tileRows - owner;
  }

  @CodeReflection
  Span span(int segment) {
    int first = start(segment);
    int end = start(segment + 1);
    deviceAssert(
        first >= 0 & first <= end & end <= rows, "the starts descend, or lie outside the rows");
    return new Span(first, end - first);
  }

  @CodeReflection
  private int start(int segment) {
    return load(starts.offset((long) segment * stride)).intValue();
  }
}
