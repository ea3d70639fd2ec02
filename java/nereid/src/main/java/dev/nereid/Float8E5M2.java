package dev.nereid;

import dev.nereid.internal.language.FloatFormat;
import dev.nereid.type.JavaType;
import java.io.Serial;

/**
 * An 8-bit float with 5 exponent bits and 2 fraction bits: at most 57,344, with NaN and infinities.
 *
 * <p>The class names an element type, as in {@code conv(Float8E5M2.class, tile)}. On the host an
 * array of them is a {@code byte[]} of bit patterns, passed as {@code View.of(bits,
 * Float8E5M2.class)}.
 */
public final class Float8E5M2 extends SmallFloat implements Comparable<Float8E5M2> {
  /** This type, for describing a kernel's arguments. */
  public static final JavaType FLOAT_8_E5M2_TYPE = JavaType.of(Float8E5M2.class);

  @Serial private static final long serialVersionUID = 1L;

  /** The bit pattern. */
  private final byte bits;

  private Float8E5M2(byte bits) {
    this.bits = bits;
  }

  /**
   * Rounds to the nearest value, ties to even. Too large a value, infinity included, becomes the
   * largest finite one.
   *
   * @param value any number
   * @return the rounded value
   */
  public static Float8E5M2 valueOf(float value) {
    return new Float8E5M2((byte) FloatFormat.E5M2.narrow(value));
  }

  /**
   * Returns the value that has a bit pattern.
   *
   * @param bits the sign, the exponent and the fraction, from the highest bit down
   * @return the value
   */
  public static Float8E5M2 ofBits(byte bits) {
    return new Float8E5M2(bits);
  }

  /**
   * Rounds each element as {@link #valueOf} does.
   *
   * @param values any numbers
   * @return a new array of their bit patterns
   */
  public static byte[] toBits(float[] values) {
    return FloatFormat.E5M2.toBytes(values);
  }

  /**
   * Widens each element, exactly.
   *
   * @param bits bit patterns
   * @return a new array of their values
   */
  public static float[] toFloats(byte[] bits) {
    return FloatFormat.E5M2.toFloats(bits);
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
    return FloatFormat.E5M2.widen(bits);
  }

  @Override
  public int compareTo(Float8E5M2 other) {
    return compare(other);
  }
}
