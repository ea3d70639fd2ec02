package dev.nereid.internal.pipeline;

import dev.nereid.internal.runtime.ElementType;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Any element as a long: an integer as its value, and a float as the bits of its double. */
public final class Bits {
  private Bits() {}

  /** Returns the bits of a float or a double. */
  public static long of(double real) {
    return Double.doubleToRawLongBits(real);
  }

  /** Undoes {@link #of}. */
  public static double real(long bits) {
    return Double.longBitsToDouble(bits);
  }

  static boolean isReal(Class<?> type) {
    return type == float.class || type == double.class;
  }

  static long read(MemorySegment memory, ElementType type, long index) {
    return switch (type) {
      case INT -> memory.getAtIndex(ValueLayout.JAVA_INT_UNALIGNED, index);
      case LONG -> memory.getAtIndex(ValueLayout.JAVA_LONG_UNALIGNED, index);
      case FLOAT -> of(memory.getAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, index));
      case DOUBLE -> of(memory.getAtIndex(ValueLayout.JAVA_DOUBLE_UNALIGNED, index));
      default -> memory.getAtIndex(ValueLayout.JAVA_BYTE, index);
    };
  }

  static void write(MemorySegment memory, ElementType type, long index, long bits) {
    switch (type) {
      case INT -> memory.setAtIndex(ValueLayout.JAVA_INT_UNALIGNED, index, (int) bits);
      case FLOAT -> memory.setAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, index, (float) real(bits));
      default -> memory.setAtIndex(ValueLayout.JAVA_LONG_UNALIGNED, index, bits);
    }
  }
}
