package dev.nereid.internal.language;

/**
 * The primitive operations on one element.
 *
 * <p>{@link #NEG}, {@link #ABS} and {@link #NOT} promote {@code byte} and {@code short} to {@code
 * int}, as Java does; {@code NOT} keeps a boolean and takes no float, and the other two count a
 * boolean as an {@code int}. The rest convert an integer to {@code double}, and compute a narrower
 * float in {@code float} and round it back.
 */
public enum Unary {
  NEG,
  ABS,
  NOT,
  /** An {@code int}, from an integer that is promoted first. */
  BIT_COUNT,
  FLOOR,
  CEIL,
  RINT,
  /** Correctly rounded. */
  SQRT,
  RSQRT,
  CBRT,
  EXP,
  EXP2,
  EXPM1,
  LOG,
  LOG2,
  LOG10,
  LOG1P,
  SIN,
  COS,
  TAN,
  ASIN,
  ACOS,
  ATAN,
  SINH,
  COSH,
  TANH,
  ERF
}
