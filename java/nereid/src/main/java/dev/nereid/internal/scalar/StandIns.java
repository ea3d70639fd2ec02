package dev.nereid.internal.scalar;

/**
 * Plain Java that is translated in place of methods of the JDK whose own code a device cannot run.
 * The JVM never runs it. The translation takes an element's type from its array and not from the
 * instruction, so {@code T} stands for the primitives too.
 */
final class StandIns {
  private StandIns() {}

  /** Compares two numbers as their boxes do. */
  static native <T> int compare(T a, T b);

  /** Gives the hash code of a number's box, or of an object, which may be null. */
  static native <T> int hash(T value);

  static <T> void arraycopy(T[] from, int source, T[] to, int destination, int count) {
    checkFromIndexSize(source, count, from.length);
    checkFromIndexSize(destination, count, to.length);
    // The two arrays may be one.
    boolean goesDown = source < destination;
    for (int step = 0; step < count; step++) {
      int at = goesDown ? count - 1 - step : step;
      to[destination + at] = from[source + at];
    }
  }

  static <T> void sort(T[] array) {
    sort(array, 0, array.length);
  }

  /** Shell's sort, which needs no recursion and no memory. */
  static <T> void sort(T[] array, int from, int to) {
    checkFromToIndex(from, to, array.length);
    for (int gap = (to - from) / 2; gap > 0; gap = gap == 2 ? 1 : (int) (gap * 5L / 11)) {
      for (int next = from + gap; next < to; next++) {
        T held = array[next];
        int at = next;
        for (; at - from >= gap && compare(array[at - gap], held) > 0; at -= gap) {
          array[at] = array[at - gap];
        }
        array[at] = held;
      }
    }
  }

  static <T> boolean equalArrays(T[] a, T[] b) {
    if (a == null || b == null || a.length != b.length) {
      return a == null && b == null;
    }
    for (int i = 0; i < a.length; i++) {
      if (compare(a[i], b[i]) != 0) {
        return false;
      }
    }
    return true;
  }

  static <T> int hashOfArray(T[] array) {
    if (array == null) {
      return 0;
    }
    Object any = array;
    int result = 1;
    for (int i = 0; i < array.length; i++) {
      result *= 31;
      result += any instanceof boolean[] flags ? Boolean.hashCode(flags[i]) : hash(array[i]);
    }
    return result;
  }

  static int checkFromToIndex(int from, int to, int length) {
    if (from < 0 || from > to || to > length) {
      throw new IndexOutOfBoundsException("a range is out of bounds");
    }
    return from;
  }

  static int checkFromIndexSize(int from, int size, int length) {
    return checkFromToIndex(from, size < 0 ? -1 : from + size, length);
  }

  static int compareConstants(Enum<?> a, Enum<?> b) {
    return a.ordinal() - b.ordinal();
  }
}
