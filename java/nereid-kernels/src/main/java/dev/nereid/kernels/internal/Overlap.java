package dev.nereid.kernels.internal;

import dev.nereid.Buffer;
import dev.nereid.View;
import dev.nereid.kernels.Matrix;
import java.util.Arrays;
import java.util.Comparator;
import java.util.OptionalLong;
import java.util.TreeMap;

/**
 * Compares the addresses of two matrices' elements. Their ranges may meet although their elements
 * do not, as with two blocks of columns in one table.
 */
final class Overlap {
  /** Equal strides need a few steps. A search that needs more than this counts as an overlap. */
  private static final int MOST_STEPS = 1 << 20;

  /** The axes of both matrices, by falling stride in bytes, with the highest index of each. */
  private final long[] strides;

  private final long[] lasts;

  /** For the axes from each one on: the highest address, and what divides every address. */
  private final long[] reach;

  private final long[] divisor;
  private int steps;

  private Overlap(Matrix a, Matrix b) {
    var axes = new TreeMap<Long, Long>(Comparator.reverseOrder());
    for (Matrix matrix : new Matrix[] {a, b}) {
      long[] own = strides(matrix);
      long[] sizes = sizes(matrix);
      for (int axis = 0; axis < own.length; axis++) {
        if (own[axis] != 0) {
          axes.merge(own[axis], sizes[axis] - 1, Long::sum);
        }
      }
    }
    strides = axes.keySet().stream().mapToLong(Long::longValue).toArray();
    lasts = axes.values().stream().mapToLong(Long::longValue).toArray();
    reach = new long[strides.length + 1];
    divisor = new long[strides.length + 1];
    for (int axis = strides.length - 1; axis >= 0; axis--) {
      reach[axis] = reach[axis + 1] + strides[axis] * lasts[axis];
      divisor[axis] = gcd(strides[axis], divisor[axis + 1]);
    }
  }

  /** Whether an element of one shares a byte with an element of the other. */
  static boolean exists(Matrix a, Matrix b) {
    OptionalLong distance = distance(a, b);
    if (distance.isEmpty() || isEmpty(a) || isEmpty(b)) {
      return false;
    }
    // With b's indices counted back from its last element, the two offsets must add up to that
    // element's address, give or take an element's width.
    long last = distance.getAsLong();
    for (int axis = 0; axis < 3; axis++) {
      last += strides(b)[axis] * (sizes(b)[axis] - 1);
    }
    return new Overlap(a, b).hits(0, last - Operands.bytes(a) + 1, last + Operands.bytes(b) - 1);
  }

  /** Whether each element of one lies exactly on the same element of the other. */
  static boolean isExact(Matrix a, Matrix b) {
    return distance(a, b).equals(OptionalLong.of(0))
        && Operands.bytes(a) == Operands.bytes(b)
        && Arrays.equals(sizes(a), sizes(b))
        && Arrays.equals(strides(a), strides(b));
  }

  /** Whether the axes from one on can add up to an offset from {@code low} to {@code high}. */
  private boolean hits(int axis, long low, long high) {
    if (axis == strides.length) {
      return low <= 0 && high >= 0;
    } else if (Math.floorDiv(high, divisor[axis]) < Math.ceilDiv(low, divisor[axis])) {
      return false;
    }
    long stride = strides[axis];
    long last = Math.min(lasts[axis], Math.floorDiv(high, stride));
    for (long at = Math.max(0, Math.ceilDiv(low - reach[axis + 1], stride)); at <= last; at++) {
      if (++steps > MOST_STEPS || hits(axis + 1, low - at * stride, high - at * stride)) {
        return true;
      }
    }
    return false;
  }

  private static OptionalLong distance(Matrix a, Matrix b) {
    Object from = a.data();
    Object to = b.data();
    if (from instanceof Buffer || to instanceof Buffer) {
      return from instanceof Buffer first && to instanceof Buffer second
          ? first.overlap(second)
          : OptionalLong.empty();
    }
    return viewOf(a).overlap(viewOf(b));
  }

  private static View viewOf(Matrix host) {
    return host.data() instanceof View view ? view : View.of(host.data(), host.element());
  }

  private static boolean isEmpty(Matrix matrix) {
    return matrix.batches() == 0 || matrix.rows() == 0 || matrix.columns() == 0;
  }

  private static long[] sizes(Matrix matrix) {
    return new long[] {matrix.batches(), matrix.rows(), matrix.columns()};
  }

  /** In bytes, and 0 for an axis with nowhere to step. */
  private static long[] strides(Matrix matrix) {
    long[] strides = {matrix.batchStride(), matrix.rowStride(), matrix.columnStride()};
    long[] sizes = sizes(matrix);
    for (int axis = 0; axis < strides.length; axis++) {
      strides[axis] *= sizes[axis] > 1 ? Operands.bytes(matrix) : 0;
    }
    return strides;
  }

  private static long gcd(long a, long b) {
    return b == 0 ? a : gcd(b, a % b);
  }
}
