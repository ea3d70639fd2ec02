package dev.nereid.internal.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/**
 * Copies between segments in the JVM's native routine. The forms of {@code MemorySegment.copy} with
 * no layout, and {@code copyFrom}, take a Java loop for less than 64 bytes. On JDK 25.0.3, such
 * copies have now and then lost every second word.
 */
public final class BulkCopy {
  private BulkCopy() {}

  /** Copies all of {@code from} to the start of {@code to}. */
  public static void copy(MemorySegment from, MemorySegment to) {
    copy(from, 0, to, 0, from.byteSize());
  }

  /** Copies some bytes. */
  public static void copy(
      MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long bytes) {
    MemorySegment.copy(from, JAVA_BYTE, fromOffset, to, JAVA_BYTE, toOffset, bytes);
  }
}
