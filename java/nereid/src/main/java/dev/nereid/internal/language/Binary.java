package dev.nereid.internal.language;

/**
 * The primitive operations on two elements.
 *
 * <p>If the operands' common type is floating, both are converted to it and the result has it.
 *
 * <p>Integers and booleans are computed exactly as Java would, so in {@code int} or {@code long}; a
 * shift has its left operand's promoted type and masks its count. Two booleans stay boolean under
 * {@link #AND}, {@link #OR}, {@link #XOR}, {@link #MIN} and {@link #MAX}.
 *
 * <p>The unsigned operations zero-extend a {@code byte} or a {@code short}.
 *
 * <p>An integer divided by zero is a bad lane, at rank 0 too, or 0 if the divisor is the padding of
 * a masked load.
 *
 * <p>A pointer takes {@link #ADD} with an integer on either side and {@link #SUB} with one on the
 * right. The offset counts elements and is never narrowed.
 */
public enum Binary {
  ADD,
  SUB,
  MUL,
  /** Floats are correctly rounded. */
  DIV,
  /** Java's {@code %}, for floats too. */
  MOD,
  /** As {@link Math#min}: NaN propagates, and -0 is less than 0. */
  MIN,
  MAX,
  AND,
  OR,
  XOR,
  SHL,
  SHR,
  USHR,
  DIV_UNSIGNED,
  MOD_UNSIGNED,
  /** The high half of the unsigned product. */
  UMULHI,
  /** This and the following convert integers to {@code double}. */
  POW,
  ATAN2,
  HYPOT
}
