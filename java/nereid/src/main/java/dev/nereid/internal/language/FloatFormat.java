package dev.nereid.internal.language;

/** The binary floating-point formats that are narrower than {@code float}. */
public enum FloatFormat {
  FLOAT16(5, 10, 0x7c00, 0x7c00),
  BFLOAT16(8, 7, 0x7f80, 0x7f80),
  /** Has no infinities, and only one NaN of each sign. */
  E4M3(4, 3, 0x7f, 0x7e),
  E5M2(5, 2, 0x7c, 0x7b);

  private final int fractionBits;
  private final int minExponent;
  private final int signBit;
  private final int firstNonFinite;
  private final int overflow;

  FloatFormat(int exponentBits, int fractionBits, int firstNonFinite, int overflow) {
    this.fractionBits = fractionBits;
    this.minExponent = 2 - (1 << (exponentBits - 1));
    this.signBit = 1 << (exponentBits + fractionBits);
    this.firstNonFinite = firstNonFinite;
    this.overflow = overflow;
  }

  /** Rounds once, to nearest even. Too large a value is infinite in 16 bits and saturates in 8. */
  public int encode(double value) {
    if (Double.isNaN(value)) {
      return signBit - 1;
    }
    int sign = Double.doubleToRawLongBits(value) < 0 ? signBit : 0;
    if (Double.isInfinite(value)) {
      return sign | overflow;
    }
    int exponent = Math.max(Math.getExponent(value), minExponent);
    int significand = (int) Math.rint(Math.scalb(Math.abs(value), fractionBits - exponent));
    // The significand's leading bit, and any carry from rounding, add to the exponent field.
    return sign | Math.min(((exponent - minExponent) << fractionBits) + significand, overflow);
  }

  /** Returns the exact value; bits above the format's width are ignored. */
  public float decode(int bits) {
    int magnitude = bits & (signBit - 1);
    float value;
    if (magnitude >= firstNonFinite) {
      boolean infinite = magnitude == firstNonFinite && this != E4M3;
      value = infinite ? Float.POSITIVE_INFINITY : Float.NaN;
    } else {
      int scale = Math.max((magnitude >> fractionBits) - 1, 0);
      int significand = magnitude - (scale << fractionBits);
      value = Math.scalb((float) significand, scale + minExponent - fractionBits);
    }
    return (bits & signBit) == 0 ? value : -value;
  }

  /** Rounds as {@link #encode} does, but faster in 16 bits, and with the JDK's NaN there. */
  public int narrow(float value) {
    if (this == BFLOAT16) {
      int bits = Float.floatToIntBits(value);
      return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
    }
    return this == FLOAT16 ? Float.floatToFloat16(value) : encode(value);
  }

  /** Returns the value as {@link #decode} does, but faster in 16 bits. */
  public float widen(int bits) {
    if (this == BFLOAT16) {
      return Float.intBitsToFloat(bits << 16);
    }
    return this == FLOAT16 ? Float.float16ToFloat((short) bits) : decode(bits);
  }

  /** Narrows each element, in a format of 16 bits. */
  public short[] toShorts(float[] values) {
    var bits = new short[values.length];
    for (int i = 0; i < bits.length; i++) {
      bits[i] = (short) narrow(values[i]);
    }
    return bits;
  }

  /** Widens each element. */
  public float[] toFloats(short[] bits) {
    var values = new float[bits.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = widen(bits[i]);
    }
    return values;
  }

  /** Narrows each element, in a format of 8 bits. */
  public byte[] toBytes(float[] values) {
    var bits = new byte[values.length];
    for (int i = 0; i < bits.length; i++) {
      bits[i] = (byte) narrow(values[i]);
    }
    return bits;
  }

  /** Widens each element. */
  public float[] toFloats(byte[] bits) {
    var values = new float[bits.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = widen(bits[i]);
    }
    return values;
  }
}
