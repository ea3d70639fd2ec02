package dev.nereid.safetensors;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import java.util.Arrays;
import java.util.Optional;

/** The format's element types that Nereid has, by the format's names. */
enum Dtype {
  BOOL(boolean.class, 1),
  I8(byte.class, 1),
  I16(short.class, 2),
  I32(int.class, 4),
  I64(long.class, 8),
  F8_E4M3(Float8E4M3.class, 1),
  F8_E5M2(Float8E5M2.class, 1),
  F16(Float16.class, 2),
  BF16(BFloat16.class, 2),
  F32(float.class, 4),
  F64(double.class, 8),
  U8(byte.class, 1),
  U16(short.class, 2),
  U32(int.class, 4),
  U64(long.class, 8);

  final Class<?> element;
  final int bytes;

  Dtype(Class<?> element, int bytes) {
    this.element = element;
    this.bytes = bytes;
  }

  static Optional<Dtype> named(String name) {
    return Arrays.stream(values()).filter(type -> type.name().equals(name)).findFirst();
  }

  /** The signed types come first, and so are the ones found. */
  static Dtype of(Class<?> element) {
    return Arrays.stream(values())
        .filter(type -> type.element == element)
        .findFirst()
        .orElseThrow();
  }

  boolean isUnsigned() {
    return this != of(element);
  }
}
