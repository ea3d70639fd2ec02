package dev.nereid.internal.interpreter;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.internal.language.FloatFormat;

/**
 * A type of element. A lane holds its bits in a {@code long}, sign-extended; a boolean is 0 or 1.
 */
public enum Element {
  BOOLEAN(boolean.class, 8, null),
  BYTE(byte.class, 8, null),
  SHORT(short.class, 16, null),
  INT(int.class, 32, null),
  LONG(long.class, 64, null),
  E4M3(Float8E4M3.class, 8, FloatFormat.E4M3),
  E5M2(Float8E5M2.class, 8, FloatFormat.E5M2),
  FLOAT16(Float16.class, 16, FloatFormat.FLOAT16),
  BFLOAT16(BFloat16.class, 16, FloatFormat.BFLOAT16),
  FLOAT(float.class, 32, null),
  DOUBLE(double.class, 64, null);

  private final Class<?> javaClass;
  private final int width;
  private final FloatFormat format;

  Element(Class<?> javaClass, int width, FloatFormat format) {
    this.javaClass = javaClass;
    this.width = width;
    this.format = format;
  }

  /** Returns the type that a class names. */
  public static Element of(Class<?> javaClass) {
    for (Element element : values()) {
      if (element.javaClass == javaClass) {
        return element;
      }
    }
    throw new IllegalArgumentException(javaClass + " is not an element type");
  }

  /** Returns the class that kernels name the type by. */
  public Class<?> javaClass() {
    return javaClass;
  }

  int width() {
    return width;
  }

  boolean isFloating() {
    return compareTo(LONG) > 0;
  }

  /** Java's unary numeric promotion, with booleans as integers. */
  Element promoted() {
    return compareTo(INT) < 0 ? INT : this;
  }

  /** Returns the type in which two types meet. A small float stays small only with itself. */
  Element with(Element other) {
    Element later = compareTo(other) > 0 ? this : other;
    return this != other && later.format != null ? FLOAT : later;
  }

  /** Tells whether a finite value is too large to round to this floating type. */
  boolean overflows(double value) {
    if (width == Byte.SIZE) {
      // Halved, a value that saturates rounds to more than half the greatest one.
      return 2 * decode(fromDouble(Math.abs(value) / 2)) > decode(fromDouble(Double.MAX_VALUE));
    }
    return Double.isInfinite(decode(fromDouble(value)));
  }

  /** Keeps the low bits. */
  long wrap(long bits) {
    return bits << (Long.SIZE - width) >> (Long.SIZE - width);
  }

  long unsigned(long lane) {
    return lane << (Long.SIZE - width) >>> (Long.SIZE - width);
  }

  /** Returns the value of a lane of a floating type. */
  double decode(long lane) {
    if (format != null) {
      return format.decode((int) lane);
    }
    return this == FLOAT ? Float.intBitsToFloat((int) lane) : Double.longBitsToDouble(lane);
  }

  /** Converts as Java's cast from {@code double} does. */
  long fromDouble(double value) {
    return switch (this) {
      case BOOLEAN -> value != 0 ? 1 : 0;
      case BYTE, SHORT, INT -> wrap((int) value);
      case LONG -> (long) value;
      case FLOAT -> Float.floatToRawIntBits((float) value);
      case DOUBLE -> Double.doubleToRawLongBits(value);
      default -> wrap(format.encode(value));
    };
  }

  /** Converts as Java's cast from {@code long} does. */
  long fromLong(long value) {
    return switch (this) {
      case BOOLEAN -> value != 0 ? 1 : 0;
      case BYTE, SHORT, INT, LONG -> wrap(value);
      case DOUBLE -> fromDouble((double) value);
      case FLOAT -> fromDouble((float) value);
      // Bits that a double would lose become one sticky bit, so that the value is rounded once.
      default -> {
        boolean exact = Math.abs((double) value) < 0x1p53 || (value & 0x7ff) == 0;
        yield fromDouble(exact ? value : value & ~0x7ffL | 0x800);
      }
    };
  }

  Object box(long lane) {
    return switch (this) {
      case BOOLEAN -> lane != 0;
      case BYTE -> (byte) lane;
      case SHORT -> (short) lane;
      case INT -> (int) lane;
      case LONG -> lane;
      case E4M3 -> Float8E4M3.ofBits((byte) lane);
      case E5M2 -> Float8E5M2.ofBits((byte) lane);
      case FLOAT16 -> Float16.ofBits((short) lane);
      case BFLOAT16 -> BFloat16.ofBits((short) lane);
      case FLOAT -> Float.intBitsToFloat((int) lane);
      case DOUBLE -> Double.longBitsToDouble(lane);
    };
  }
}
