package dev.nereid;

import java.util.Arrays;
import java.util.stream.Collectors;

/**
 * Where the elements of a {@link DeviceArray} lie. No stride is negative, and no two elements share
 * a place. Nothing changes the two arrays.
 */
record Layout(int[] shape, long[] strides) {
  static Layout rowMajor(int[] shape) {
    return new Layout(new int[0], new long[0]).regrouped(shape, count(shape));
  }

  /** Returns the number of elements in a shape, or refuses the shape. */
  static long count(int[] shape) {
    if (shape == null) {
      throw new LaunchException("the shape is null");
    }
    double bound = Arrays.stream(shape).mapToDouble(n -> Math.max(n, 1)).reduce(1, (a, b) -> a * b);
    if (bound > 0x1p60 || Arrays.stream(shape).anyMatch(size -> size < 0)) {
      throw new LaunchException("an array cannot have the shape " + Arrays.toString(shape));
    }
    return Arrays.stream(shape).asLongStream().reduce(1, (a, b) -> a * b);
  }

  long count() {
    return count(shape);
  }

  /** Returns the number of places from the first element to the last. */
  long span() {
    long span = 1;
    for (int axis = 0; axis < shape.length; axis++) {
      span += (shape[axis] - 1) * strides[axis];
    }
    return count() == 0 ? 0 : span;
  }

  boolean isRowMajor() {
    long expected = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      if (shape[axis] > 1 && strides[axis] != expected) {
        return count() == 0;
      }
      expected *= shape[axis];
    }
    return true;
  }

  Layout resized(int axis, int size) {
    int[] sizes = shape.clone();
    sizes[axis] = size;
    return new Layout(sizes, strides);
  }

  /** Keeps the given axes, in that order. */
  @CodeReflection
  Layout picked(int... axes) {
    int[] sizes = new int[axes.length];
    long[] steps = new long[axes.length];
    for (int i = 0; i < axes.length; i++) {
      sizes[i] = shape[axes[i]];
      steps[i] = strides[axes[i]];
    }
    return new Layout(sizes, steps);
  }

  @CodeReflection
  Layout without(int axis) {
    int[] others = new int[shape.length - 1];
    for (int i = 0; i < others.length; i++) {
      others[i] = i < axis ? i : i + 1;
    }
    return picked(others);
  }

  @CodeReflection
  Layout swapped(int first, int second) {
    int[] order = new int[shape.length];
    for (int i = 0; i < order.length; i++) {
      order[i] = i == first ? second : i == second ? first : i;
    }
    return picked(order);
  }

  /** Gives the elements another shape of the same count. Returns null if no strides can. */
  Layout reshaped(int[] sizes) {
    return count() == 0 ? rowMajor(sizes) : regrouped(sizes, 1);
  }

  /**
   * Cuts each new axis, the last first, from a run of evenly spaced elements. A run that does not
   * divide takes in the next old axis, which must continue it.
   */
  private Layout regrouped(int[] sizes, long firstRun) {
    long[] steps = new long[sizes.length];
    long run = firstRun;
    long step = 1;
    int old = shape.length;
    for (int axis = sizes.length - 1; axis >= 0; axis--) {
      int size = Math.max(sizes[axis], 1);
      while (run % size != 0) {
        old--;
        if (shape[old] > 1 && run == 1) {
          step = strides[old];
        } else if (shape[old] > 1 && strides[old] != step * run) {
          return null;
        }
        run *= shape[old];
      }
      steps[axis] = step;
      step *= size;
      run /= size;
    }
    return new Layout(sizes.clone(), steps);
  }

  /** Counts the same bytes in elements of another size. Returns null if they do not divide. */
  Layout rescaled(int oldBytes, int newBytes) {
    if (oldBytes == newBytes) {
      return this;
    }
    int last = shape.length - 1;
    if (last < 0 || shape[last] > 1 && strides[last] != 1) {
      return null;
    }
    long row = (long) shape[last] * oldBytes;
    if (row % newBytes != 0 || row / newBytes > Integer.MAX_VALUE) {
      return null;
    }
    long[] steps = new long[shape.length];
    steps[last] = 1;
    for (int axis = 0; axis < last; axis++) {
      if (shape[axis] > 1 && strides[axis] * oldBytes % newBytes != 0) {
        return null;
      }
      steps[axis] = strides[axis] * oldBytes / newBytes;
    }
    return new Layout(shape, steps).resized(last, (int) (row / newBytes));
  }

  @Override
  public String toString() {
    String sizes =
        Arrays.stream(shape).mapToObj(String::valueOf).collect(Collectors.joining(" x ", "[", "]"));
    return isRowMajor() ? sizes : sizes + " with strides " + Arrays.toString(strides);
  }
}
