package dev.nereid;

import dev.nereid.internal.language.FloatFormat;
import dev.nereid.type.JavaType;
import java.io.Serial;

/**
 * An 8-bit float with 4 exponent bits and 3 fraction bits: at most 448, with NaN but no infinities.
 *
 * <p>The class names an element type, as in {@code conv(Float8E4M3.class, tile)}. On the host an
 * array of them is a {@code byte[]} of bit patterns, passed as {@code View.of(bits,
 * Float8E4M3.class)}.
 */
public final class Float8E4M3 extends SmallFloat implements Comparable<Float8E4M3> {
  /** This type, for describing a kernel's arguments. */
  public static final JavaType FLOAT_8_E4M3_TYPE = JavaType.of(Float8E4M3.class);

  @Serial private static final long serialVersionUID = 1L;

  /** The bit pattern. */
  private final byte bits;

  private Float8E4M3(byte bits) {
    this.bits = bits;
  }

  /**
   * Rounds to the nearest value, ties to even. Too large a value, infinity included, becomes the
   * largest finite one.
   *
   * @param value any number
   * @return the rounded value
   */
  public static Float8E4M3 valueOf(float value) {
    return new Float8E4M3((byte) FloatFormat.E4M3.narrow(value));
  }

  /**
   * Returns the value that has a bit pattern.
   *
   * @param bits the sign, the exponent and the fraction, from the highest bit down
   * @return the value
   */
  public static Float8E4M3 ofBits(byte bits) {
    return new Float8E4M3(bits);
  }

  /**
   * Rounds each element as {@link #valueOf} does.
   *
   * @param values any numbers
   * @return a new array of their bit patterns
   */
  public static byte[] toBits(float[] values) {
    return FloatFormat.E4M3.toBytes(values);
  }

  /**
   * Widens each element, exactly.
   *
   * @param bits bit patterns
   * @return a new array of their values
   */
  public static float[] toFloats(byte[] bits) {
    return FloatFormat.E4M3.toFloats(bits);
  }

  /**
   * Returns the bit pattern.
   *
   * @return the sign, the exponent and the fraction, from the highest bit down
   */
  public byte bits() {
    return bits;
  }

  @Override
  public float floatValue() {
    return FloatFormat.E4M3.widen(bits);
  }

  @Override
  public int compareTo(Float8E4M3 other) {
    return compare(other);
  }
}
