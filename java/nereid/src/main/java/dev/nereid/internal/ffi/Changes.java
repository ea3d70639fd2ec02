package dev.nereid.internal.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.nereid.internal.runtime.BulkCopy;
import java.lang.foreign.MemorySegment;

/** Writes the elements that a kernel has changed, and no others: other threads may own those. */
final class Changes {
  /**
   * Where changed and unchanged elements mix, looking for runs more often costs more than it saves.
   */
  private static final long MIXED_BYTES = 256;

  private Changes() {}

  /** The three segments are equally long, and elements have {@code width} bytes. */
  static void copy(MemorySegment result, MemorySegment original, MemorySegment to, int width) {
    long size = result.byteSize();
    for (long at = 0; at < size; ) {
      long same = MemorySegment.mismatch(result, at, size, original, at, size);
      if (same < 0) {
        return;
      }
      long start = at + same - same % width;
      long end = endOfChangedWords(result, original, start, width);
      BulkCopy.copy(result, start, to, start, end - start);
      for (at = end; at < Math.min(size, end + MIXED_BYTES); at += width) {
        long element = get(result, at, width);
        if (element != get(original, at, width)) {
          set(to, at, width, element);
        }
      }
    }
  }

  /** Goes eight bytes at a time, for as long as all their elements have changed. */
  private static long endOfChangedWords(
      MemorySegment result, MemorySegment original, long start, int width) {
    long lowBits = Long.divideUnsigned(-1, -1L >>> Long.SIZE - Byte.SIZE * width);
    long highBits = lowBits << Byte.SIZE * width - 1;
    long at = start;
    for (long last = result.byteSize() - Long.BYTES; at <= last; at += Long.BYTES) {
      long difference = result.get(JAVA_LONG_UNALIGNED, at) ^ original.get(JAVA_LONG_UNALIGNED, at);
      // Only an element of zeros borrows.
      if ((difference - lowBits & ~difference & highBits) != 0) {
        break;
      }
    }
    return at;
  }

  private static long get(MemorySegment memory, long at, int width) {
    return switch (width) {
      case Byte.BYTES -> memory.get(JAVA_BYTE, at);
      case Short.BYTES -> memory.get(JAVA_SHORT_UNALIGNED, at);
      case Integer.BYTES -> memory.get(JAVA_INT_UNALIGNED, at);
      default -> memory.get(JAVA_LONG_UNALIGNED, at);
    };
  }

  private static void set(MemorySegment memory, long at, int width, long element) {
    switch (width) {
      case Byte.BYTES -> memory.set(JAVA_BYTE, at, (byte) element);
      case Short.BYTES -> memory.set(JAVA_SHORT_UNALIGNED, at, (short) element);
      case Integer.BYTES -> memory.set(JAVA_INT_UNALIGNED, at, (int) element);
      default -> memory.set(JAVA_LONG_UNALIGNED, at, element);
    }
  }
}
