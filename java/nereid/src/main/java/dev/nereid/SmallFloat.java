package dev.nereid;

import java.io.Serial;

/** A floating-point number of 16 or 8 bits. It behaves as the {@code float} of the same value. */
public abstract sealed class SmallFloat extends Number
    permits Float16, BFloat16, Float8E4M3, Float8E5M2 {
  @Serial private static final long serialVersionUID = 1L;

  SmallFloat() {}

  @Override
  public int intValue() {
    return (int) floatValue();
  }

  @Override
  public long longValue() {
    return (long) floatValue();
  }

  @Override
  public double doubleValue() {
    return floatValue();
  }

  /** Compares as {@link Float#equals} does: all NaNs are equal, and the two zeros are not. */
  @Override
  public boolean equals(Object other) {
    return other instanceof SmallFloat that && getClass() == that.getClass() && compare(that) == 0;
  }

  final int compare(SmallFloat other) {
    return Float.compare(floatValue(), other.floatValue());
  }

  @Override
  public int hashCode() {
    return Float.hashCode(floatValue());
  }

  @Override
  public String toString() {
    return Float.toString(floatValue());
  }
}
