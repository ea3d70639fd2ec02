package dev.nereid.internal.runtime;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.LaunchException;
import dev.nereid.internal.language.FloatFormat;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;

/** The types of scalars and of elements in memory, in the order of the C API's nereid_type. */
public enum ElementType {
  BOOLEAN(boolean.class, 1),
  BYTE(byte.class, 1),
  SHORT(short.class, 2),
  INT(int.class, 4),
  LONG(long.class, 8),
  FLOAT8_E4M3(Float8E4M3.class, 1),
  FLOAT8_E5M2(Float8E5M2.class, 1),
  FLOAT16(Float16.class, 2),
  BFLOAT16(BFloat16.class, 2),
  FLOAT(float.class, 4),
  DOUBLE(double.class, 8);

  private static final ElementType[] ALL = values();

  private final Class<?> javaClass;
  private final int bytes;

  ElementType(Class<?> javaClass, int bytes) {
    this.javaClass = javaClass;
    this.bytes = bytes;
  }

  /** Returns the type that a class names, or refuses the class. */
  public static ElementType of(Class<?> javaClass) {
    ElementType type = find(javaClass);
    if (type == null) {
      throw new LaunchException(
          (javaClass == null ? "null" : javaClass.getTypeName())
              + " is not an element type; use one of "
              + Arrays.toString(ALL));
    }
    return type;
  }

  /** Returns the type that a class names, or null. */
  static ElementType find(Class<?> javaClass) {
    for (ElementType type : ALL) {
      if (type.javaClass == javaClass) {
        return type;
      }
    }
    return null;
  }

  /** Returns the class that users name the type by. */
  public Class<?> javaClass() {
    return javaClass;
  }

  /** Returns the size of one element in memory. */
  public int bytes() {
    return bytes;
  }

  /** Returns the format of a small float, or null for any other type. */
  public FloatFormat format() {
    return switch (this) {
      case FLOAT8_E4M3 -> FloatFormat.E4M3;
      case FLOAT8_E5M2 -> FloatFormat.E5M2;
      case FLOAT16 -> FloatFormat.FLOAT16;
      case BFLOAT16 -> FloatFormat.BFLOAT16;
      default -> null;
    };
  }

  /** Words the refusal of {@code setFloat} for an 8-bit float. */
  public String whyNoFloatStore() {
    return "setFloat does not narrow to %s, which saturates; call setByte with %1$s.valueOf(x).bits()"
        .formatted(this);
  }

  /** Returns a value as this type if Java would widen it so, and otherwise null. */
  Object widen(Object value) {
    int rank = rank(value);
    return switch (this) {
      case BOOLEAN -> value instanceof Boolean ? value : null;
      case BYTE -> value instanceof Byte ? value : null;
      case SHORT -> rank > 2 ? null : (Object) ((Number) value).shortValue();
      case INT -> rank == 3 ? value : rank > 3 ? null : (Object) ((Number) value).intValue();
      case LONG -> rank == 4 ? value : rank > 4 ? null : (Object) ((Number) value).longValue();
      case FLOAT -> rank == 5 ? value : rank > 5 ? null : (Object) ((Number) value).floatValue();
      case DOUBLE -> rank > 6 ? null : (Object) ((Number) value).doubleValue();
      default -> javaClass.isInstance(value) ? value : null;
    };
  }

  /** Returns a value as this type if Java would assign such a constant, and otherwise null. */
  public Object assign(Object value) {
    if (value instanceof Integer number && this == BYTE && number == number.byteValue()) {
      return number.byteValue();
    } else if (value instanceof Integer number && this == SHORT && number == number.shortValue()) {
      return number.shortValue();
    }
    return widen(value);
  }

  /** Orders the boxed numbers as Java widens them; anything else comes last. */
  private static int rank(Object value) {
    if (value instanceof Integer) {
      return 3;
    } else if (value instanceof Float) {
      return 5;
    } else if (value instanceof Long) {
      return 4;
    } else if (value instanceof Double) {
      return 6;
    } else if (value instanceof Short) {
      return 2;
    }
    return value instanceof Byte ? 1 : Integer.MAX_VALUE;
  }

  /** Returns the bits of a value of this type, in the low bytes. */
  public long bits(Object value) {
    return switch (this) {
      case BOOLEAN -> (Boolean) value ? 1 : 0;
      case BYTE, SHORT, INT, LONG -> ((Number) value).longValue();
      case FLOAT8_E4M3 -> ((Float8E4M3) value).bits();
      case FLOAT8_E5M2 -> ((Float8E5M2) value).bits();
      case FLOAT16 -> ((Float16) value).bits();
      case BFLOAT16 -> ((BFloat16) value).bits();
      case FLOAT -> Float.floatToRawIntBits((Float) value);
      case DOUBLE -> Double.doubleToRawLongBits((Double) value);
    };
  }

  /** Reads the element that starts at a byte. */
  long getBits(MemorySegment memory, long at) {
    return switch (bytes) {
      case 1 -> memory.get(ValueLayout.JAVA_BYTE, at);
      case 2 -> memory.get(ValueLayout.JAVA_SHORT_UNALIGNED, at);
      case 4 -> memory.get(ValueLayout.JAVA_INT_UNALIGNED, at);
      default -> memory.get(ValueLayout.JAVA_LONG_UNALIGNED, at);
    };
  }

  void setBits(MemorySegment memory, long at, long bits) {
    switch (bytes) {
      case 1 -> memory.set(ValueLayout.JAVA_BYTE, at, (byte) bits);
      case 2 -> memory.set(ValueLayout.JAVA_SHORT_UNALIGNED, at, (short) bits);
      case 4 -> memory.set(ValueLayout.JAVA_INT_UNALIGNED, at, (int) bits);
      default -> memory.set(ValueLayout.JAVA_LONG_UNALIGNED, at, bits);
    }
  }

  @Override
  public String toString() {
    return javaClass.getSimpleName();
  }
}
