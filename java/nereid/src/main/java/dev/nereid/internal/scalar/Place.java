package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Inputs.Input;
import java.lang.reflect.Array;
import java.util.List;

/** Where a loaded number comes from: an element of an array, or a row, whose length it is. */
record Place(Input array, List<Scalar> path, boolean isRow) {
  /** Returns what some indices lead to in an array of the host, or null if there is nothing. */
  static Object find(Object array, List<Long> indices) {
    Object found = array;
    for (long index : indices) {
      found = element(found, index);
    }
    return found;
  }

  /** Does the same for one index. Reflection is slow, so the usual types do without it. */
  static Object element(Object array, long index) {
    boolean isArray = array != null && array.getClass().isArray();
    if (!isArray || index < 0 || index >= Array.getLength(array)) {
      return null;
    } else if (array instanceof int[] numbers) {
      return numbers[(int) index];
    }
    return array instanceof Object[] rows ? rows[(int) index] : Array.get(array, (int) index);
  }
}
