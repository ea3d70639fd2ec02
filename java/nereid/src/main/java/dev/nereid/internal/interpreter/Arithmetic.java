package dev.nereid.internal.interpreter;

import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Unary;

/**
 * The operations on single lanes of one type. Floats are computed in {@code double} and rounded.
 */
final class Arithmetic {
  private Arithmetic() {}

  static long unary(Unary operation, Element type, long lane) {
    if (operation == Unary.NEG || operation == Unary.ABS) {
      long sign = -1L << (type.width() - 1);
      return operation == Unary.NEG ? lane ^ sign : lane & ~sign;
    }
    double x = type.decode(lane);
    return type.fromDouble(
        switch (operation) {
          case FLOOR -> Math.floor(x);
          case CEIL -> Math.ceil(x);
          case RINT -> Math.rint(x);
          case SQRT -> Math.sqrt(x);
          case RSQRT -> 1 / Math.sqrt(x);
          case CBRT -> Math.cbrt(x);
          case EXP -> Math.exp(x);
          case EXP2 -> Math.pow(2, x);
          case EXPM1 -> Math.expm1(x);
          case LOG -> Math.log(x);
          case LOG2 -> log2(x);
          case LOG10 -> Math.log10(x);
          case LOG1P -> Math.log1p(x);
          case SIN -> Math.sin(x);
          case COS -> Math.cos(x);
          case TAN -> Math.tan(x);
          case ASIN -> Math.asin(x);
          case ACOS -> Math.acos(x);
          case ATAN -> Math.atan(x);
          case SINH -> Math.sinh(x);
          case COSH -> Math.cosh(x);
          case TANH -> Math.tanh(x);
          case ERF -> erf(x);
          case NEG, ABS, NOT, BIT_COUNT ->
              throw new IllegalArgumentException(operation + " of " + type);
        });
  }

  /** Exact for powers of two. */
  private static double log2(double x) {
    double estimate = Math.log(x) / Math.log(2);
    if (!Double.isFinite(estimate)) {
      return estimate;
    }
    int exponent = (int) Math.rint(estimate);
    return exponent + Math.log(Math.scalb(x, -exponent)) / Math.log(2);
  }

  private static double erf(double x) {
    double size = Math.abs(x);
    if (size < 1) {
      // The Maclaurin series, from its smallest term.
      double sum = 0;
      for (int n = 24; n > 0; n--) {
        sum = -x * x / n * (1.0 / (2 * n + 1) + sum);
      }
      return 2 / Math.sqrt(Math.PI) * Math.fma(x, sum, x) + 0 * x;
    } else if (size > 6) {
      return Math.signum(x);
    }
    // Laplace's continued fraction for 1 - erf.
    double fraction = size;
    for (int n = 250; n > 0; n--) {
      fraction = size + 0.5 * n / fraction;
    }
    return Math.copySign(1 - Math.exp(-x * x) / (Math.sqrt(Math.PI) * fraction), x);
  }

  static long binary(Binary operation, Element type, long a, long b) {
    return type.isFloating()
        ? type.fromDouble(floating(operation, type.decode(a), type.decode(b)))
        : type.wrap(integer(operation, type, a, b));
  }

  private static double floating(Binary operation, double a, double b) {
    return switch (operation) {
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> a / b;
      case MOD -> a % b;
      case MIN -> Math.min(a, b);
      case MAX -> Math.max(a, b);
      case POW -> Math.pow(a, b);
      case ATAN2 -> Math.atan2(a, b);
      case HYPOT -> Math.hypot(a, b);
      default -> throw new IllegalArgumentException(operation + " of floats");
    };
  }

  private static long integer(Binary operation, Element type, long a, long b) {
    long count = b & (type.width() - 1);
    return switch (operation) {
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> b == 0 ? 0 : a / b;
      case MOD -> b == 0 ? 0 : a % b;
      case MIN -> Math.min(a, b);
      case MAX -> Math.max(a, b);
      case AND -> a & b;
      case OR -> a | b;
      case XOR -> a ^ b;
      case SHL -> a << count;
      case SHR -> a >> count;
      case USHR -> type.unsigned(a) >>> count;
      case DIV_UNSIGNED -> b == 0 ? 0 : Long.divideUnsigned(type.unsigned(a), type.unsigned(b));
      case MOD_UNSIGNED -> b == 0 ? 0 : Long.remainderUnsigned(type.unsigned(a), type.unsigned(b));
      case UMULHI ->
          type == Element.LONG
              ? Math.unsignedMultiplyHigh(a, b)
              : type.unsigned(a) * type.unsigned(b) >>> type.width();
      case POW, ATAN2, HYPOT -> throw new IllegalArgumentException(operation + " of integers");
    };
  }

  static long fma(Element type, double a, double b, double c) {
    return type.fromDouble(
        type == Element.DOUBLE ? Math.fma(a, b, c) : Math.fma((float) a, (float) b, (float) c));
  }
}
