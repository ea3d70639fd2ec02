package dev.nereid.internal.scalar;

import dev.nereid.LaunchException;
import java.util.Arrays;
import java.util.stream.Collectors;

/** The indices that a body runs for. The last axis changes fastest. */
public final class Range {
  private final Type indexType;
  private final long[] sizes;
  private final long count;

  private Range(Type indexType, long... sizes) {
    this.indexType = indexType;
    this.sizes = sizes;
    for (long size : sizes) {
      if (size < 0) {
        throw new LaunchException("forEach needs sizes of 0 or more, but got " + size);
      }
    }
    long product = 1;
    try {
      for (long size : sizes) {
        product = Math.multiplyExact(product, size);
      }
    } catch (ArithmeticException e) {
      throw new LaunchException("forEach cannot count " + Arrays.toString(sizes) + " elements", e);
    }
    count = product;
  }

  /** Returns a range whose indices are ints. */
  public static Range ofInts(long... sizes) {
    return new Range(Type.I32, sizes);
  }

  /** Returns a range whose indices are longs. */
  public static Range ofLongs(long... sizes) {
    return new Range(Type.I64, sizes);
  }

  Type indexType() {
    return indexType;
  }

  int rank() {
    return sizes.length;
  }

  long size(int axis) {
    return sizes[axis];
  }

  long count() {
    return count;
  }

  /** Returns the indices of the element at a position in the sequential loop. */
  long[] indices(long position) {
    var indices = new long[sizes.length];
    long rest = position;
    for (int axis = sizes.length - 1; axis >= 0; axis--) {
      indices[axis] = rest % sizes[axis];
      rest /= sizes[axis];
    }
    return indices;
  }

  static String describe(long[] indices) {
    String list = Arrays.stream(indices).mapToObj(Long::toString).collect(Collectors.joining(", "));
    return indices.length == 1 ? list : "(" + list + ")";
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Range that
        && indexType == that.indexType
        && Arrays.equals(sizes, that.sizes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(sizes);
  }
}
