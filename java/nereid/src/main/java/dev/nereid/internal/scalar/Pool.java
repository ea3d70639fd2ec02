package dev.nereid.internal.scalar;

import dev.nereid.LaunchException;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.runtime.HostMemory;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * The rows of one launch's arrays of arrays of one primitive, end to end. A row that is reached in
 * several ways is there once, so a write to it is seen through all of them.
 */
final class Pool {
  private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

  private final Class<?> primitive;
  private final Map<Object, Integer> starts = new IdentityHashMap<>();
  private int length;
  private Object elements;
  private MemorySegment original;

  Pool(Class<?> primitive) {
    this.primitive = primitive;
  }

  /** Returns a primitive array as a kernel's argument. */
  static HostMemory memoryOf(Object array) {
    return array instanceof char[]
        ? HostMemory.of(array, ElementType.SHORT)
        : HostMemory.ofArray(array);
  }

  /**
   * Adds an array's rows, and returns the start and length of each array in it, level by level. An
   * array of arrays starts in the table itself, and null has the length -1.
   */
  int[] add(Object[] array) {
    List<Object> entries = new ArrayList<>(Arrays.asList(array));
    var table = new ArrayList<Integer>();
    for (int i = 0; i < entries.size(); i++) {
      Object entry = entries.get(i);
      if (entry instanceof Object[] rows) {
        table.add(entries.size());
        entries.addAll(Arrays.asList(rows));
      } else {
        table.add(entry == null ? 0 : starts.computeIfAbsent(entry, this::reserve));
      }
      table.add(entry == null ? -1 : Array.getLength(entry));
    }
    return table.stream().mapToInt(x -> x).toArray();
  }

  private int reserve(Object row) {
    if (Array.getLength(row) > MAX_LENGTH - length) {
      throw new LaunchException(
          "the arrays of arrays of %s hold more than %d elements; use flat arrays"
              .formatted(primitive, MAX_LENGTH));
    }
    length += Array.getLength(row);
    return length - Array.getLength(row);
  }

  /** Copies the rows in, and notes what they hold if the kernel may change them. */
  void fill(boolean isWritten) {
    elements = Array.newInstance(primitive, length);
    starts.forEach((row, start) -> System.arraycopy(row, 0, elements, start, Array.getLength(row)));
    if (isWritten) {
      Object copy = Array.newInstance(primitive, length);
      System.arraycopy(elements, 0, copy, 0, length);
      original = memoryOf(copy).open();
    }
  }

  boolean holds(Object row) {
    return starts.containsKey(row);
  }

  /** Returns the part that stands for a row, or the whole pool for an array of arrays. */
  HostMemory memory(Object array) {
    HostMemory all = memoryOf(elements);
    return holds(array) ? all.slice(starts.get(array), Array.getLength(array)) : all;
  }

  /** Copies back the elements that changed. The others stay as other threads have left them. */
  void drain() {
    if (original == null) {
      return;
    }
    HostMemory memory = memoryOf(elements);
    MemorySegment now = memory.open();
    long size = memory.element().bytes();
    starts.forEach(
        (row, start) -> {
          int count = Array.getLength(row);
          for (int i = 0; i < count; i++) {
            int first = i;
            while (i < count && differs(now, (start + i) * size, size)) {
              i++;
            }
            System.arraycopy(elements, start + first, row, first, i - first);
          }
        });
  }

  private boolean differs(MemorySegment now, long at, long size) {
    return MemorySegment.mismatch(now, at, at + size, original, at, at + size) >= 0;
  }
}
