package dev.nereid.bench.nereid;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import java.lang.foreign.MemorySegment;
import java.util.Locale;

/** The element types of operands, as the host reads and writes them. */
enum Type {
  F64(double.class, 8),
  F32(float.class, 4),
  TF32(float.class, 4),
  F16(Float16.class, 2),
  BF16(BFloat16.class, 2),
  E4M3(Float8E4M3.class, 1),
  I8(byte.class, 1),
  I32(int.class, 4);

  final Class<?> element;
  final int bytes;

  Type(Class<?> element, int bytes) {
    this.element = element;
    this.bytes = bytes;
  }

  static Type named(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT));
  }

  double get(MemorySegment memory, long index) {
    return switch (this) {
      case F64 -> memory.getAtIndex(JAVA_DOUBLE, index);
      case F32, TF32 -> memory.getAtIndex(JAVA_FLOAT, index);
      case F16 -> Float.float16ToFloat(memory.getAtIndex(JAVA_SHORT, index));
      case BF16 -> Float.intBitsToFloat(memory.getAtIndex(JAVA_SHORT, index) << 16);
      case E4M3 -> Float8E4M3.ofBits(memory.get(JAVA_BYTE, index)).floatValue();
      case I8 -> memory.get(JAVA_BYTE, index);
      case I32 -> (double) memory.getAtIndex(JAVA_INT, index);
    };
  }

  void set(MemorySegment memory, long index, double value) {
    switch (this) {
      case F64 -> memory.setAtIndex(JAVA_DOUBLE, index, value);
      case F32, TF32 -> memory.setAtIndex(JAVA_FLOAT, index, (float) value);
      case F16 -> memory.setAtIndex(JAVA_SHORT, index, Float.floatToFloat16((float) value));
      case BF16 -> memory.setAtIndex(JAVA_SHORT, index, BFloat16.valueOf((float) value).bits());
      case E4M3 -> memory.set(JAVA_BYTE, index, Float8E4M3.valueOf((float) value).bits());
      case I8 -> memory.set(JAVA_BYTE, index, (byte) value);
      case I32 -> memory.setAtIndex(JAVA_INT, index, (int) value);
    }
  }
}
