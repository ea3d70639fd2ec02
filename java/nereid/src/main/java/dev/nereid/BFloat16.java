package dev.nereid;

import dev.nereid.internal.language.FloatFormat;
import dev.nereid.type.JavaType;
import java.io.Serial;

/**
 * A bfloat16 number, the upper half of a {@code float}: 8 exponent bits and 7 fraction bits.
 *
 * <p>The class names an element type, as in {@code conv(BFloat16.class, tile)}. On the host an
 * array of them is a {@code short[]} of bit patterns, passed as {@code View.of(bits,
 * BFloat16.class)}.
 */
public final class BFloat16 extends SmallFloat implements Comparable<BFloat16> {
  /** This type, for describing a kernel's arguments. */
  public static final JavaType BFLOAT_16_TYPE = JavaType.of(BFloat16.class);

  @Serial private static final long serialVersionUID = 1L;

  /** The bit pattern. */
  private final short bits;

  private BFloat16(short bits) {
    this.bits = bits;
  }

  /**
   * Rounds to the nearest value, ties to even. Too large a value becomes infinite.
   *
   * @param value any number
   * @return the rounded value
   */
  public static BFloat16 valueOf(float value) {
    return new BFloat16((short) FloatFormat.BFLOAT16.narrow(value));
  }

  /**
   * Returns the value that has a bit pattern.
   *
   * @param bits the sign, the exponent and the fraction, from the highest bit down
   * @return the value
   */
  public static BFloat16 ofBits(short bits) {
    return new BFloat16(bits);
  }

  /**
   * Rounds each element as {@link #valueOf} does.
   *
   * @param values any numbers
   * @return a new array of their bit patterns
   */
  public static short[] toBits(float[] values) {
    return FloatFormat.BFLOAT16.toShorts(values);
  }

  /**
   * Widens each element, exactly.
   *
   * @param bits bit patterns
   * @return a new array of their values
   */
  public static float[] toFloats(short[] bits) {
    return FloatFormat.BFLOAT16.toFloats(bits);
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
    return FloatFormat.BFLOAT16.widen(bits);
  }

  @Override
  public int compareTo(BFloat16 other) {
    return compare(other);
  }
}
