package dev.nereid.suite;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.internal.language.FloatFormat;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * An element type on the host. Its values are {@code Double}s or, booleans included, {@code Long}s.
 */
public enum Type {
  BOOLEAN(boolean.class, 1, 0, null),
  BYTE(byte.class, 1, 0, null),
  SHORT(short.class, 2, 0, null),
  INT(int.class, 4, 0, null),
  LONG(long.class, 8, 0, null),
  E4M3(Float8E4M3.class, 1, 3, FloatFormat.E4M3),
  E5M2(Float8E5M2.class, 1, 2, FloatFormat.E5M2),
  FLOAT16(Float16.class, 2, 10, FloatFormat.FLOAT16),
  BFLOAT16(BFloat16.class, 2, 7, FloatFormat.BFLOAT16),
  FLOAT(float.class, 4, 23, null),
  DOUBLE(double.class, 8, 52, null);

  public final Class<?> javaClass;
  public final int bytes;
  public final int fractionBits;
  private final FloatFormat format;

  Type(Class<?> javaClass, int bytes, int fractionBits, FloatFormat format) {
    this.javaClass = javaClass;
    this.bytes = bytes;
    this.fractionBits = fractionBits;
    this.format = format;
  }

  static Type of(Class<?> javaClass) {
    return Arrays.stream(values()).filter(t -> t.javaClass == javaClass).findAny().orElseThrow();
  }

  public boolean isFloating() {
    return fractionBits > 0;
  }

  /** The type of a sum. */
  public Type accumulator() {
    return bytes == 8 ? this : isFloating() ? FLOAT : INT;
  }

  Number cast(Number value) {
    return decode(encode(value));
  }

  public long encode(Number value) {
    boolean real = value instanceof Double || value instanceof Float;
    return switch (this) {
      case BOOLEAN -> value.doubleValue() != 0 ? 1 : 0;
      case BYTE -> value.byteValue();
      case SHORT -> value.shortValue();
      case INT -> value.intValue();
      case LONG -> value.longValue();
      case FLOAT -> Float.floatToRawIntBits(value.floatValue());
      case DOUBLE -> Double.doubleToRawLongBits(value.doubleValue());
      default -> format.encode(real ? value.doubleValue() : roundedToOdd(value));
    };
  }

  /** Returns a double that any narrower float rounds as it would the integer. */
  private static double roundedToOdd(Number integer) {
    var exact = new BigInteger(integer.toString());
    BigInteger size = exact.abs();
    int dropped = Math.max(size.bitLength() - Double.PRECISION, 0);
    long kept = size.shiftRight(dropped).longValue();
    boolean sticks = dropped > 0 && size.getLowestSetBit() < dropped;
    return exact.signum() * Math.scalb((double) (sticks ? kept | 1 : kept), dropped);
  }

  public Number decode(long bits) {
    return switch (this) {
      case BOOLEAN, BYTE, SHORT, INT, LONG -> Long.valueOf(signed(bits));
      case FLOAT -> Double.valueOf(Float.intBitsToFloat((int) bits));
      case DOUBLE -> Double.valueOf(Double.longBitsToDouble(bits));
      default -> Double.valueOf(format.decode((int) bits));
    };
  }

  long signed(long bits) {
    return bits << (64 - 8 * bytes) >> (64 - 8 * bytes);
  }

  long unsigned(long bits) {
    return bits << (64 - 8 * bytes) >>> (64 - 8 * bytes);
  }

  /** The distance between floats of this size. */
  double ulp(double value) {
    double spacing = Math.scalb(1.0, Math.getExponent(value) - fractionBits);
    return Math.max(spacing, decode(1).doubleValue());
  }

  /** The bits of 32 values at which arithmetic goes wrong. */
  long[] edges() {
    long sign = 1L << (8 * bytes - 1);
    if (this == BOOLEAN) {
      return LongStream.range(0, 32).map(i -> Long.bitCount(i) & 1).toArray();
    } else if (!isFloating()) {
      return new long[] {
        0,
        1,
        -1,
        2,
        -2,
        3,
        7,
        -7,
        8,
        15,
        16,
        31,
        32,
        33,
        63,
        64,
        65,
        100,
        -100,
        127,
        -128,
        255,
        (1 << 24) + 1,
        (1L << 53) + 1,
        0x1234_5678_9abc_def1L,
        -0x0f1e_2d3c_4b5a_6979L,
        (1L << 62) + (1L << 38) + 1,
        65_520,
        sign,
        sign + 1,
        sign - 1,
        sign - 2
      };
    }
    long top = this == E4M3 ? sign - 1 : (sign - 1) >> fractionBits << fractionBits;
    long one = encode(1.0);
    long normal = 1L << fractionBits;
    long[] edges = {
      0,
      sign,
      1,
      sign | 1,
      normal - 1,
      normal,
      top - 1,
      sign | (top - 1),
      top,
      sign | top,
      sign - 1,
      one + 1,
      one - 1,
      encode(0.5) - 1
    };
    var ordinary =
        List.of(
            1.0,
            -1.0,
            0.5,
            -0.5,
            1.5,
            2.5,
            -2.5,
            2.0,
            3.0,
            -7.0,
            0.1,
            300.0,
            -200.5,
            65_519.9,
            0x1p31,
            -0x1p63,
            1 + 0x1p-11 + 0x1p-40,
            1 + 0x1p-8 + 0x1p-40);
    long[] all = Arrays.copyOf(edges, 32);
    for (int i = edges.length; i < all.length; i++) {
      all[i] = encode(ordinary.get(i - edges.length));
    }
    return all;
  }
}
