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
      boolean isArray = found != null && found.getClass().isArray();
      boolean isThere = isArray && index >= 0 && index < Array.getLength(found);
      found = isThere ? Array.get(found, (int) index) : null;
    }
    return found;
  }
}
