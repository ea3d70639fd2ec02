package dev.nereid;

import dev.nereid.Triton.Precision;

/** The matrix products of {@link Triton}. */
public abstract sealed class ProductOps extends SortingOps permits MemoryOps {
  ProductOps() {}

  /**
   * Multiplies matrices of floats or bytes. The product is {@code int} for bytes, {@code double}
   * for doubles, and otherwise {@code float}. A small float with a {@code float} is refused, and so
   * is an operand that only promotion made a {@code float}: {@link Tensor#to} says which is meant.
   *
   * @param a {@code [M, K]}, or {@code [B, M, K]} for a batch
   * @param b {@code [K, N]}, or {@code [B, K, N]}
   * @return {@code [M, N]} or {@code [B, M, N]}
   */
  @CodeReflection
  public static Tensor dot(Tensor a, Tensor b) {
    return Primitives.dot(a, b, null, Precision.IEEE);
  }

  /**
   * Multiplies matrices with a chosen precision.
   *
   * @param a {@code [M, K]}, or {@code [B, M, K]} for a batch
   * @param b {@code [K, N]}, or {@code [B, K, N]}
   * @param precision how {@code float} operands are multiplied
   * @return the product
   */
  @CodeReflection
  public static Tensor dot(Tensor a, Tensor b, Precision precision) {
    return Primitives.dot(a, b, null, precision);
  }

  /**
   * Multiplies matrices and adds the product to a tile.
   *
   * @param a {@code [M, K]}, or {@code [B, M, K]} for a batch
   * @param b {@code [K, N]}, or {@code [B, K, N]}
   * @param accumulator a tile of the type and shape of the product
   * @return {@code accumulator + dot(a, b)}
   */
  @CodeReflection
  public static Tensor dot(Tensor a, Tensor b, Tensor accumulator) {
    return Primitives.dot(a, b, accumulator, Precision.IEEE);
  }

  /**
   * Multiplies matrices with a chosen precision and adds the product to a tile.
   *
   * @param a {@code [M, K]}, or {@code [B, M, K]} for a batch
   * @param b {@code [K, N]}, or {@code [B, K, N]}
   * @param accumulator a tile of the type and shape of the product
   * @param precision how {@code float} operands are multiplied
   * @return {@code accumulator + dot(a, b)}
   */
  @CodeReflection
  public static Tensor dot(Tensor a, Tensor b, Tensor accumulator, Precision precision) {
    return Primitives.dot(a, b, accumulator, precision);
  }
}
