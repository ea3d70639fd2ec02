package dev.nereid.internal.runtime;

import java.lang.foreign.MemorySegment;

/** Compares two results of one type and length, a part at a time on the host. */
public final class Differences {
  private static final int PART = 1 << 18;

  private Differences() {}

  /**
   * Describes the first element that differs, or returns null. Floats may differ by a fraction of
   * their own size plus their neighbours' mean size, since a sum's terms may cancel.
   *
   * @param tolerance that fraction, or null for what the type's rounding may bring about
   */
  public static String first(DeviceMemory actual, DeviceMemory expected, Double tolerance) {
    ElementType type = expected.element();
    double allowed = tolerance == null ? toleranceOf(type) : tolerance;
    for (long start = 0; start < expected.length(); start += PART) {
      int count = (int) Math.min(PART, expected.length() - start);
      MemorySegment got = fetch(actual.slice(start, count));
      MemorySegment want = fetch(expected.slice(start, count));
      if (got.mismatch(want) < 0) {
        continue;
      }
      double typical = meanSize(want, type, count);
      for (int i = 0; i < count; i++) {
        Number a = get(got, type, i);
        Number b = get(want, type, i);
        double slack = allowed * (Math.abs(b.doubleValue()) + typical);
        boolean isNear =
            b instanceof Double x && Double.isFinite(x) && Math.abs(a.doubleValue() - x) <= slack;
        if (!isNear && !a.equals(b)) {
          return "element %d is %s, not %s".formatted(start + i, a, b);
        }
      }
    }
    return null;
  }

  private static double toleranceOf(ElementType type) {
    return switch (type) {
      case DOUBLE -> 1e-9;
      case FLOAT -> 1e-3;
      case FLOAT16, BFLOAT16 -> 2e-2;
      default -> 0.25;
    };
  }

  private static MemorySegment fetch(DeviceMemory part) {
    var bytes = new byte[(int) part.bytes()];
    part.as(ElementType.BYTE).fetch(HostMemory.ofArray(bytes));
    return MemorySegment.ofArray(bytes);
  }

  private static double meanSize(MemorySegment values, ElementType type, int count) {
    double mean = 0;
    for (int i = 0; i < count; i++) {
      double size = Math.abs(get(values, type, i).doubleValue());
      mean += Double.isFinite(size) ? size / count : 0;
    }
    return mean;
  }

  /** Returns a {@code Long} for an integer, and otherwise a {@code Double}. */
  private static Number get(MemorySegment values, ElementType type, int i) {
    long bits = type.getBits(values, (long) i * type.bytes());
    if (type == ElementType.DOUBLE) {
      return Double.longBitsToDouble(bits);
    } else if (type == ElementType.FLOAT) {
      return (double) Float.intBitsToFloat((int) bits);
    }
    if (type.format() == null) {
      return bits;
    }
    return (double) type.format().widen((int) bits);
  }
}
