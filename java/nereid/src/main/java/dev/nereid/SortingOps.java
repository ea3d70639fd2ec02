package dev.nereid;

/** The operations of {@link Triton} that order or count the lanes of a tile. */
public abstract sealed class SortingOps extends ReductionOps permits ProductOps {
  SortingOps() {}

  /**
   * Sorts along the last axis, in ascending order.
   *
   * @param tile a tile
   * @return the sorted tile
   */
  @CodeReflection
  public static Tensor sort(Tensor tile) {
    return sort(tile, -1, false);
  }

  /**
   * Sorts along an axis, in ascending order.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return the sorted tile
   */
  @CodeReflection
  public static Tensor sort(Tensor tile, int axis) {
    return sort(tile, axis, false);
  }

  /**
   * Sorts along an axis. As in {@link java.util.Arrays#sort(float[])}, -0 is less than 0 and NaN is
   * the greatest.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param descending whether the greatest comes first
   * @return the sorted tile
   */
  @CodeReflection
  public static Tensor sort(Tensor tile, int axis, boolean descending) {
    return Sorting.sort(tile, tile.axis(axis), descending);
  }

  /**
   * Returns the greatest elements along the last axis, the greatest first.
   *
   * @param tile a tile
   * @param k how many: a constant, at most the size of the axis
   * @return a tile of size {@code k} there
   */
  @CodeReflection
  public static Tensor topk(Tensor tile, int k) {
    return topk(tile, k, -1);
  }

  /**
   * Returns the greatest elements along an axis, in the descending order of {@link #sort(Tensor,
   * int, boolean)}.
   *
   * @param tile a tile
   * @param k how many: a constant, at most the size of the axis
   * @param axis an axis; -1 is the last
   * @return a tile of size {@code k} there
   */
  @CodeReflection
  public static Tensor topk(Tensor tile, int k, int axis) {
    return Sorting.first(sort(tile, axis, true), k, tile.axis(axis));
  }

  /**
   * Returns the indices that sort a tile along its last axis, in ascending order.
   *
   * @param tile a tile
   * @return {@code int}s of the same shape
   */
  @CodeReflection
  public static Tensor argsort(Tensor tile) {
    return argsort(tile, -1, false);
  }

  /**
   * Returns the indices that sort a tile along an axis, in ascending order.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return {@code int}s of the same shape
   */
  @CodeReflection
  public static Tensor argsort(Tensor tile, int axis) {
    return argsort(tile, axis, false);
  }

  /**
   * Returns where each element of {@link #sort(Tensor, int, boolean)} comes from. Of equal
   * elements, the one with the lower index comes first, in either direction.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param descending whether the greatest comes first
   * @return {@code int}s of the same shape, which {@link #gather} takes
   */
  @CodeReflection
  public static Tensor argsort(Tensor tile, int axis, boolean descending) {
    return Sorting.indices(tile, tile.axis(axis), descending);
  }

  /**
   * Returns the indices of the greatest elements along the last axis, the greatest first.
   *
   * @param tile a tile
   * @param k how many: a constant, at most the size of the axis
   * @return {@code int}s, {@code k} along that axis
   */
  @CodeReflection
  public static Tensor argtopk(Tensor tile, int k) {
    return argtopk(tile, k, -1);
  }

  /**
   * Returns where each element of {@link #topk(Tensor, int, int)} comes from. Of equal elements,
   * the one with the lower index comes first.
   *
   * @param tile a tile
   * @param k how many: a constant, at most the size of the axis
   * @param axis an axis; -1 is the last
   * @return {@code int}s, {@code k} along that axis
   */
  @CodeReflection
  public static Tensor argtopk(Tensor tile, int k, int axis) {
    return Sorting.first(argsort(tile, axis, true), k, tile.axis(axis));
  }

  /**
   * Reorders tiles so that their digits ascend. Lanes with equal digits keep their order. It is far
   * cheaper than {@link #sort(Tensor)}, and is the step from which a radix sort is built.
   *
   * @param digits integers of rank 1, from 0 to {@code bins - 1}. Any other fails the launch
   * @param bins a constant, at most 1,024
   * @param tiles numbers with the shape of {@code digits}
   * @return each of the tiles, in the new order
   */
  @CodeReflection
  public static Tensor[] countingSort(Tensor digits, int bins, Tensor... tiles) {
    return Indices.countingSort(digits, bins, tiles);
  }

  /**
   * Counts how often each of 0 to {@code bins - 1} occurs. Any other value fails the launch.
   *
   * @param tile {@code int}s or narrower integers
   * @param bins a constant
   * @return {@code bins} {@code int}s
   */
  @CodeReflection
  public static Tensor histogram(Tensor tile, int bins) {
    return Indices.histogram(tile, bins, null);
  }

  /**
   * As {@link #histogram(Tensor, int)}, over some of the elements.
   *
   * @param tile {@code int}s or narrower integers
   * @param bins a constant
   * @param mask booleans that tell which elements count
   * @return {@code bins} {@code int}s
   */
  @CodeReflection
  public static Tensor histogram(Tensor tile, int bins, Object mask) {
    return Indices.histogram(tile, bins, mask);
  }
}
