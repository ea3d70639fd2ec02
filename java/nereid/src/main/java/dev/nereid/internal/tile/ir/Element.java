package dev.nereid.internal.tile.ir;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;

/**
 * The number types. A constant of one is a {@code Long}, 0 or 1 for a boolean, or a {@code Double}.
 */
public enum Element {
  I1(boolean.class, Boolean.class, "i1", 1, 0, 0),
  I8(byte.class, Byte.class, "i8", 8, 0, 0),
  I16(short.class, Short.class, "i16", 16, 0, 0),
  I32(int.class, Integer.class, "i32", 32, 0, 0),
  I64(long.class, Long.class, "i64", 64, 0, 0),
  E4M3(Float8E4M3.class, Float8E4M3.class, "f8E4M3FN", 8, 3, 448),
  E5M2(Float8E5M2.class, Float8E5M2.class, "f8E5M2", 8, 2, 57344),
  F16(Float16.class, Float16.class, "f16", 16, 10, 65504),
  BF16(BFloat16.class, BFloat16.class, "bf16", 16, 7, 0x1.fep127),
  F32(float.class, Float.class, "f32", 32, 23, Float.MAX_VALUE),
  F64(double.class, Double.class, "f64", 64, 52, Double.MAX_VALUE);

  private static final Element[] ALL = values();

  public final Class<?> javaClass;
  public final Class<?> box;
  public final int bits;
  public final String mlir;
  private final int fractionBits;
  private final double largest;

  Element(Class<?> javaClass, Class<?> box, String mlir, int bits, int fraction, double largest) {
    this.javaClass = javaClass;
    this.box = box;
    this.mlir = mlir;
    this.bits = bits;
    this.fractionBits = fraction;
    this.largest = largest;
  }

  /** Returns the element that a primitive class or its box names, or null. */
  public static Element find(Class<?> type) {
    for (Element element : ALL) {
      if (element.javaClass == type || element.box == type) {
        return element;
      }
    }
    return null;
  }

  public static Element of(Class<?> type) {
    Element element = find(type);
    if (element == null) {
      throw new Refusal(
          type.getTypeName()
              + " is not an element type; use boolean, byte, short, int, long, float, double,"
              + " Float16, BFloat16, Float8E4M3 or Float8E5M2");
    }
    return element;
  }

  public boolean isFloat() {
    return fractionBits > 0;
  }

  /** Booleans are not integers here. */
  public boolean isInteger() {
    return this != I1 && !isFloat();
  }

  public boolean isFp8() {
    return this == E4M3 || this == E5M2;
  }

  /** Tells whether every value of another type is also one of this type. */
  public boolean holds(Element other) {
    if (other.isFloat()) {
      return fractionBits >= other.fractionBits && largest >= other.largest;
    }
    return isFloat() ? fractionBits + 2 >= other.bits : bits >= other.bits;
  }

  /** Keeps the low bits of an integer. */
  public long wrap(long value) {
    return this == I1 ? value & 1 : value << (64 - bits) >> (64 - bits);
  }

  /** Rounds to the nearest value of a floating type, ties to even. In fp8, overflow saturates. */
  public double round(double value) {
    if (this == F64 || this == E5M2 && Double.isInfinite(value)) {
      return value;
    }
    int exponent = Math.max(Math.getExponent(value), 2 - (1 << (bits - fractionBits - 2)));
    double unit = Math.scalb(1.0, exponent - fractionBits);
    double rounded = Math.rint(value / unit) * unit;
    return Math.abs(rounded) > largest
        ? Math.copySign(isFp8() ? largest : Double.POSITIVE_INFINITY, value)
        : rounded;
  }

  /** Returns the greatest magnitude that rounds to a finite value without saturating. */
  public double overflowsAbove() {
    double tie = largest + Math.scalb(0.5, Math.getExponent(largest) - fractionBits);
    // Only in this type is the greatest value even.
    return this == E4M3 ? tie : Math.nextDown(tie);
  }

  /** Returns the bits of a NaN or an infinity, which MLIR spells in no other way. */
  long bitsOf(double nonFinite) {
    long sign = 1L << (bits - 1);
    long infinity = sign - (1L << fractionBits);
    if (Double.isNaN(nonFinite)) {
      return isFp8() ? sign - 1 : infinity | 1L << (fractionBits - 1);
    }
    return nonFinite < 0 ? sign | infinity : infinity;
  }

  @Override
  public String toString() {
    return javaClass.getSimpleName();
  }
}
