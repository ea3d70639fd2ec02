package dev.nereid.internal.tile.ir;

/** Computes operations on scalar constants. The builder wraps or rounds what this returns. */
final class Folding {
  private Folding() {}

  /** Returns null if an operand is not constant, or the operation is left to the device. */
  static Number fold(String name, Element result, Value[] operands) {
    for (Value operand : operands) {
      if (operand.constant == null) {
        return null;
      }
    }
    if (operands.length == 0 || operands.length > 2) {
      return null;
    }
    Element from = operands[0].element();
    Number a = operands[0].constant;
    Number b = operands[operands.length - 1].constant;
    return from.isFloat()
        ? foldFloats(name, result, a.doubleValue(), b.doubleValue())
        : foldIntegers(name, from, result, a.longValue(), b.longValue());
  }

  private static Number foldIntegers(String name, Element from, Element to, long a, long b) {
    long mask = -1L >>> (64 - from.bits);
    return switch (name) {
      case "arith.addi" -> a + b;
      case "arith.subi" -> a - b;
      case "arith.muli" -> a * b;
      case "arith.divsi" -> b == 0 ? null : a / b;
      case "arith.remsi" -> b == 0 ? null : a % b;
      case "arith.divui" -> b == 0 ? null : Long.divideUnsigned(a & mask, b & mask);
      case "arith.remui" -> b == 0 ? null : Long.remainderUnsigned(a & mask, b & mask);
      case "arith.minsi" -> Math.min(a, b);
      case "arith.maxsi" -> Math.max(a, b);
      case "arith.andi" -> a & b;
      case "arith.ori" -> a | b;
      case "arith.xori" -> a ^ b;
      case "arith.shli" -> a << b;
      case "arith.shrsi" -> a >> b;
      case "arith.shrui" -> (a & mask) >>> b;
      case "math.absi" -> Math.abs(a);
      case "arith.extsi", "arith.trunci" -> a;
      case "arith.extui" -> a & mask;
      case "arith.sitofp" -> toFloat(to, a);
      case "arith.uitofp" -> (a & mask) < 0 ? null : toFloat(to, a & mask);
      default -> null;
    };
  }

  /** Rounds only once: what a double would lose is kept as a sticky bit. */
  private static Number toFloat(Element to, long value) {
    boolean exact = to == Element.F64 || Math.abs(value) < 1L << 53 || (value & 0x7ff) == 0;
    return (double) (exact ? value : value & ~0x7ffL | 0x800);
  }

  private static Number foldFloats(String name, Element to, double a, double b) {
    return switch (name) {
      case "arith.addf" -> a + b;
      case "arith.subf" -> a - b;
      case "arith.mulf" -> a * b;
      case "arith.divf", "tt.precise_divf" -> a / b;
      case "arith.remf" -> a % b;
      case "arith.negf" -> -a;
      case "arith.minimumf" -> Math.min(a, b);
      case "arith.maximumf" -> Math.max(a, b);
      case "math.absf" -> Math.abs(a);
      case "arith.extf" -> a;
      case "arith.truncf" -> to.isFp8() ? Math.clamp(a, -Double.MAX_VALUE, Double.MAX_VALUE) : a;
      case "arith.fptosi" -> to == Element.I64 ? (long) a : (long) (int) a;
      default -> null;
    };
  }

  static boolean holds(String predicate, Number a, Number b) {
    boolean unsigned = predicate.charAt(0) == 'u';
    int sign;
    if (a instanceof Double x && b instanceof Double y) {
      if (x.isNaN() || y.isNaN()) {
        return unsigned;
      }
      sign = Double.compare(x + 0.0, y + 0.0);
    } else if (unsigned) {
      sign = Long.compareUnsigned(a.longValue(), b.longValue());
    } else {
      sign = Long.compare(a.longValue(), b.longValue());
    }
    return switch (predicate.substring(predicate.length() - 2)) {
      case "eq" -> sign == 0;
      case "ne" -> sign != 0;
      case "lt" -> sign < 0;
      case "le" -> sign <= 0;
      case "gt" -> sign > 0;
      default -> sign >= 0;
    };
  }
}
