package dev.nereid.internal.scalar;

import java.util.Locale;

/** The types of scalars in the IR. */
enum Type {
  I1(1),
  I8(8),
  I16(16),
  I32(32),
  I64(64),
  F16(16),
  F32(32),
  F64(64);

  final int bits;

  Type(int bits) {
    this.bits = bits;
  }

  /** Returns the type of a Java primitive in memory. */
  static Type stored(Class<?> primitive) {
    return switch (primitive.descriptorString()) {
      case "Z" -> I1;
      case "B" -> I8;
      case "S", "C" -> I16;
      case "I" -> I32;
      case "J" -> I64;
      case "F" -> F32;
      case "D" -> F64;
      default -> throw new IllegalArgumentException(primitive.getName());
    };
  }

  /** Returns the type in which the JVM computes with a primitive. */
  static Type computed(Class<?> primitive) {
    Type stored = stored(primitive);
    return stored.bits < Integer.SIZE ? I32 : stored;
  }

  /** Returns the primitive of a type in which the JVM computes. */
  Class<?> primitive() {
    return switch (this) {
      case I64 -> long.class;
      case F32 -> float.class;
      case F64 -> double.class;
      default -> int.class;
    };
  }

  boolean isFloat() {
    return this == F16 || this == F32 || this == F64;
  }

  /** Returns an integer as this type holds it: sign-extended, but 0 or 1 for a boolean. */
  long wrap(long value) {
    return this == I1 ? value & 1 : value << -bits >> -bits;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
