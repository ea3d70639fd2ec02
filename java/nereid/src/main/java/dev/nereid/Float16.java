package dev.nereid;

import dev.nereid.internal.language.FloatFormat;
import dev.nereid.type.JavaType;
import java.io.Serial;

/**
 * An IEEE 754 half-precision number: 5 exponent bits, 10 fraction bits, at most 65,504.
 *
 * <p>The class names an element type, as in {@code conv(Float16.class, tile)}. On the host an array
 * of them is a {@code short[]} of bit patterns, passed as {@code View.of(bits, Float16.class)}.
 */
public final class Float16 extends SmallFloat implements Comparable<Float16> {
  /** This type, for describing a kernel's arguments. */
  public static final JavaType FLOAT_16_TYPE = JavaType.of(Float16.class);

  @Serial private static final long serialVersionUID = 1L;

  /** The bit pattern. */
  private final short bits;

  private Float16(short bits) {
    this.bits = bits;
  }

  /**
   * Rounds to the nearest value, ties to even. Too large a value becomes infinite.
   *
   * @param value any number
   * @return the rounded value
   */
  public static Float16 valueOf(float value) {
    return new Float16((short) FloatFormat.FLOAT16.narrow(value));
  }

  /**
   * Returns the value that has a bit pattern.
   *
   * @param bits the sign, the exponent and the fraction, from the highest bit down
   * @return the value
   */
  public static Float16 ofBits(short bits) {
    return new Float16(bits);
  }

  /**
   * Rounds each element as {@link #valueOf} does.
   *
   * @param values any numbers
   * @return a new array of their bit patterns
   */
  public static short[] toBits(float[] values) {
    return FloatFormat.FLOAT16.toShorts(values);
  }

  /**
   * Widens each element, exactly.
   *
   * @param bits bit patterns
   * @return a new array of their values
   */
  public static float[] toFloats(short[] bits) {
    return FloatFormat.FLOAT16.toFloats(bits);
  }

  /**
   * Returns the bit pattern.
   *
   * @return the sign, the exponent and the fraction, from the highest bit down
   */
  public short bits() {
    return bits;
  }

  @Override
  public float floatValue() {
    return FloatFormat.FLOAT16.widen(bits);
  }

  @Override
  public int compareTo(Float16 other) {
    return compare(other);
  }
}
