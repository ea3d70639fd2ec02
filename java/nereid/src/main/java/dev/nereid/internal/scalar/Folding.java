package dev.nereid.internal.scalar;

/** Computes the IR's operations on the host. */
final class Folding {
  private Folding() {}

  /**
   * Returns an integer result, or null if it is not known. Both operands have the type {@code
   * from}.
   */
  static Long apply(String operation, Type from, Type to, long a, long b) {
    if (from.isFloat() || to.isFloat()) {
      return null;
    }
    long unsigned = a & -1L >>> -from.bits;
    Long result =
        switch (operation) {
          case "arith.addi" -> a + b;
          case "arith.subi" -> a - b;
          case "arith.muli" -> a * b;
          case "arith.divsi" -> b == 0 ? null : (Long) (a / b);
          case "arith.remsi" -> b == 0 ? null : (Long) (a % b);
          case "arith.andi" -> a & b;
          case "arith.ori" -> a | b;
          case "arith.xori" -> a ^ b;
          case "arith.shli" -> a << b;
          case "arith.shrsi" -> a >> b;
          case "arith.shrui" -> unsigned >>> b;
          case "arith.minsi" -> Math.min(a, b);
          case "arith.maxsi" -> Math.max(a, b);
          case "math.absi" -> Math.abs(a);
          case "math.ctpop" -> (long) Long.bitCount(unsigned);
          case "math.ctlz" -> (long) Long.numberOfLeadingZeros(unsigned) - (Long.SIZE - from.bits);
          case "math.cttz" -> (long) Math.min(Long.numberOfTrailingZeros(a), from.bits);
          case "arith.extsi", "arith.trunci" -> a;
          case "arith.extui" -> unsigned;
          case "arith.cmpi eq," -> a == b ? 1L : 0L;
          case "arith.cmpi ne," -> a != b ? 1L : 0L;
          case "arith.cmpi slt," -> a < b ? 1L : 0L;
          case "arith.cmpi sle," -> a <= b ? 1L : 0L;
          case "arith.cmpi sgt," -> a > b ? 1L : 0L;
          case "arith.cmpi sge," -> a >= b ? 1L : 0L;
          default -> null;
        };
    return result == null ? null : (Long) to.wrap(result);
  }

  /** Returns 0 or 1 for an {@code arith.cmpf}, or null if its predicate is not known. */
  static Long compareReals(String operation, double a, double b) {
    String predicate = operation.substring(operation.indexOf(' ') + 1);
    Boolean holds =
        switch (predicate.substring(1)) {
          case "eq," -> a == b;
          case "ne," -> a != b;
          case "lt," -> a < b;
          case "le," -> a <= b;
          case "gt," -> a > b;
          case "ge," -> a >= b;
          default -> null;
        };
    if (holds == null) {
      return null;
    }
    return (Double.isNaN(a) || Double.isNaN(b) ? predicate.startsWith("u") : holds) ? 1L : 0L;
  }

  /** Returns the result in {@code double}, or null if it is not known. */
  static Double applyToReals(String operation, double a, double b) {
    return switch (operation) {
      case "arith.addf" -> a + b;
      case "arith.subf" -> a - b;
      case "arith.mulf" -> a * b;
      case "tt.precise_divf" -> a / b;
      case "arith.minimumf" -> Math.min(a, b);
      case "arith.maximumf" -> Math.max(a, b);
      case "arith.negf" -> -a;
      case "arith.extf", "arith.truncf" -> a;
      default -> null;
    };
  }
}
