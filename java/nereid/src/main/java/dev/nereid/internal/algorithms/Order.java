package dev.nereid.internal.algorithms;

import dev.nereid.CodeReflection;
import dev.nereid.Tensor;
import dev.nereid.Triton;

/** The order of {@code Arrays.sort}, in which -0 is less than 0, and every NaN is the greatest. */
public final class Order {
  private Order() {}

  /** Returns signed integers of the same width that compare as the numbers do. */
  @CodeReflection
  public static Tensor key(Tensor x) {
    if (x.elementType() == float.class) {
      return key(x, x.bitcast(int.class), Triton.conv(int.class, Integer.MAX_VALUE));
    } else if (x.elementType() == double.class) {
      return key(x, x.bitcast(long.class), Triton.conv(long.class, Long.MAX_VALUE));
    }
    return x;
  }

  @CodeReflection
  private static Tensor key(Tensor x, Tensor bits, Tensor greatest) {
    return x.isNaN().where(greatest, bits.lt(0).where(bits.xor(greatest), bits));
  }
}
