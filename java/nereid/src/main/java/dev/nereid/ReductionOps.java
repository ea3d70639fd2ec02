package dev.nereid;

import dev.nereid.Triton.CompareKind;
import dev.nereid.Triton.Precision;
import dev.nereid.internal.language.Binary;
import java.util.function.BinaryOperator;

/**
 * The operations of {@link Triton} that work along an axis: reductions, scans, sorts and products.
 */
public abstract sealed class ReductionOps extends MathOps permits MemoryOps {
  ReductionOps() {}

  // Reductions and scans

  /**
   * Returns the sum of a whole tile. Small floats are summed in {@code float}; booleans, bytes and
   * shorts in {@code int}.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor sum(Tensor tile) {
    Tensor rest = tile.rank() == 0 ? ravel(tile) : tile;
    while (rest.rank() > 0) {
      rest = sum(rest, 0);
    }
    return rest;
  }

  /**
   * Returns the sum along an axis. Small floats are summed in {@code float}; booleans, bytes and
   * shorts in {@code int}.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor sum(Tensor tile, int axis) {
    return Primitives.fold(Binary.ADD, Reductions.widened(tile), tile.axis(axis));
  }

  /**
   * As {@link #sum(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor sum(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(sum(tile, axis), axis) : sum(tile, axis);
  }

  /**
   * Returns the greatest element of a whole tile. NaN wins; of booleans, this tells whether any
   * holds.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor max(Tensor tile) {
    Tensor rest = tile.rank() == 0 ? ravel(tile) : tile;
    while (rest.rank() > 0) {
      rest = max(rest, 0);
    }
    return rest;
  }

  /**
   * Returns the greatest element along an axis. NaN wins; of booleans, this tells whether any
   * holds. For the greater of two values, see {@link #maximum}.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor max(Tensor tile, int axis) {
    return Primitives.fold(Binary.MAX, tile, tile.axis(axis));
  }

  /**
   * As {@link #max(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor max(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(max(tile, axis), axis) : max(tile, axis);
  }

  /**
   * Returns the least element of a whole tile. NaN wins; of booleans, this tells whether all hold.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor min(Tensor tile) {
    Tensor rest = tile.rank() == 0 ? ravel(tile) : tile;
    while (rest.rank() > 0) {
      rest = min(rest, 0);
    }
    return rest;
  }

  /**
   * Returns the least element along an axis. NaN wins; of booleans, this tells whether all hold.
   * For the lesser of two values, see {@link #minimum}.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor min(Tensor tile, int axis) {
    return Primitives.fold(Binary.MIN, tile, tile.axis(axis));
  }

  /**
   * As {@link #min(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor min(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(min(tile, axis), axis) : min(tile, axis);
  }

  /**
   * Returns the index of the first greatest element of a whole tile, in row-major order. NaN counts
   * as the greatest.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor argmax(Tensor tile) {
    return Reductions.indexOfExtreme(tile, CompareKind.GreaterThan);
  }

  /**
   * Returns the index of the first greatest element along an axis. NaN counts as the greatest.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor argmax(Tensor tile, int axis) {
    return Reductions.indexOfExtreme(tile, tile.axis(axis), CompareKind.GreaterThan);
  }

  /**
   * As {@link #argmax(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor argmax(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(argmax(tile, axis), axis) : argmax(tile, axis);
  }

  /**
   * Returns the index of the first least element of a whole tile, in row-major order. NaN counts as
   * the least.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor argmin(Tensor tile) {
    return Reductions.indexOfExtreme(tile, CompareKind.LessThan);
  }

  /**
   * Returns the index of the first least element along an axis. NaN counts as the least.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor argmin(Tensor tile, int axis) {
    return Reductions.indexOfExtreme(tile, tile.axis(axis), CompareKind.LessThan);
  }

  /**
   * As {@link #argmin(Tensor, int)}, with a result that can broadcast against the tile.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param keepDims whether the axis stays, with size 1
   * @return the reduced tile
   */
  @CodeReflection
  public static Tensor argmin(Tensor tile, int axis, boolean keepDims) {
    return keepDims ? expand(argmin(tile, axis), axis) : argmin(tile, axis);
  }

  /**
   * Tells whether any lane of a whole mask is true.
   *
   * @param mask booleans
   * @return a scalar, which {@link Tensor#booleanValue} makes a condition
   */
  @CodeReflection
  public static Tensor any(Tensor mask) {
    return any(Reductions.inOneRow(Binary.OR, mask), 0);
  }

  /**
   * Tells whether any lane along an axis is true.
   *
   * @param mask booleans
   * @param axis an axis; -1 is the last
   * @return booleans without that axis
   */
  @CodeReflection
  public static Tensor any(Tensor mask, int axis) {
    return Primitives.fold(Binary.OR, Reductions.mask(mask), mask.axis(axis));
  }

  /**
   * Tells whether every lane of a whole mask is true.
   *
   * @param mask booleans
   * @return a scalar, which {@link Tensor#booleanValue} makes a condition
   */
  @CodeReflection
  public static Tensor all(Tensor mask) {
    return all(Reductions.inOneRow(Binary.AND, mask), 0);
  }

  /**
   * Tells whether every lane along an axis is true.
   *
   * @param mask booleans
   * @param axis an axis; -1 is the last
   * @return booleans without that axis
   */
  @CodeReflection
  public static Tensor all(Tensor mask, int axis) {
    return Primitives.fold(Binary.AND, Reductions.mask(mask), mask.axis(axis));
  }

  /**
   * Returns the exclusive or of the elements of a whole tile.
   *
   * @param tile a tile
   * @return a scalar
   */
  @CodeReflection
  public static Tensor xorSum(Tensor tile) {
    Tensor rest = tile.rank() == 0 ? ravel(tile) : tile;
    while (rest.rank() > 0) {
      rest = xorSum(rest, 0);
    }
    return rest;
  }

  /**
   * Returns the exclusive or of the elements along an axis.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile without that axis
   */
  @CodeReflection
  public static Tensor xorSum(Tensor tile, int axis) {
    return Primitives.fold(Binary.XOR, tile, tile.axis(axis));
  }

  /**
   * Combines the elements along an axis, in any order.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param combine an associative and commutative function of two scalars
   * @return a tile of the same type, without that axis
   */
  @CodeReflection
  public static Tensor reduce(Tensor tile, int axis, BinaryOperator<Tensor> combine) {
    return reduce(new Tensor[] {tile}, axis, Reductions.onArrays(combine))[0];
  }

  /**
   * Combines the elements of several tiles together along an axis, in any order.
   *
   * @param tiles tiles of one shape
   * @param axis an axis; -1 is the last
   * @param combine an associative and commutative function of two arrays, with a scalar for each
   *     tile
   * @return tiles of the same types, without that axis
   */
  @CodeReflection
  public static Tensor[] reduce(Tensor[] tiles, int axis, BinaryOperator<Tensor[]> combine) {
    return Primitives.reduce(tiles, tiles[0].axis(axis), combine);
  }

  /**
   * Combines each element with all before it along an axis.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param combine an associative function of two scalars, the earlier one first
   * @return a tile of the same type and shape
   */
  @CodeReflection
  public static Tensor associativeScan(Tensor tile, int axis, BinaryOperator<Tensor> combine) {
    return associativeScan(tile, axis, combine, false);
  }

  /**
   * Combines each element with all before it, or all after it, along an axis.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param combine an associative function of two scalars, the one that the scan met earlier first
   * @param reverse whether to start from the last element
   * @return a tile of the same type and shape
   */
  @CodeReflection
  public static Tensor associativeScan(
      Tensor tile, int axis, BinaryOperator<Tensor> combine, boolean reverse) {
    return associativeScan(new Tensor[] {tile}, axis, Reductions.onArrays(combine), reverse)[0];
  }

  /**
   * Scans several tiles together along an axis.
   *
   * @param tiles tiles of one shape
   * @param axis an axis; -1 is the last
   * @param combine an associative function of two arrays, the earlier one first, with a scalar for
   *     each tile
   * @return tiles of the same types and shape
   */
  @CodeReflection
  public static Tensor[] associativeScan(
      Tensor[] tiles, int axis, BinaryOperator<Tensor[]> combine) {
    return associativeScan(tiles, axis, combine, false);
  }

  /**
   * Scans several tiles together along an axis, in either direction.
   *
   * @param tiles tiles of one shape
   * @param axis an axis; -1 is the last
   * @param combine an associative function of two arrays, the earlier one first, with a scalar for
   *     each tile
   * @param reverse whether to start from the last element
   * @return tiles of the same types and shape
   */
  @CodeReflection
  public static Tensor[] associativeScan(
      Tensor[] tiles, int axis, BinaryOperator<Tensor[]> combine, boolean reverse) {
    return Primitives.scan(tiles, tiles[0].axis(axis), reverse, combine);
  }

  /**
   * Returns the running sums along an axis, in the type that {@link #sum(Tensor, int)} has.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile of the same shape
   */
  @CodeReflection
  public static Tensor cumsum(Tensor tile, int axis) {
    return cumsum(tile, axis, false);
  }

  /**
   * Returns the running sums along an axis, in either direction.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param reverse whether to start from the last element
   * @return a tile of the same shape
   */
  @CodeReflection
  public static Tensor cumsum(Tensor tile, int axis, boolean reverse) {
    return associativeScan(Reductions.widened(tile), axis, Triton::add, reverse);
  }

  /**
   * Returns the running products along an axis, in the type that {@link #sum(Tensor, int)} has.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return a tile of the same shape
   */
  @CodeReflection
  public static Tensor cumprod(Tensor tile, int axis) {
    return cumprod(tile, axis, false);
  }

  /**
   * Returns the running products along an axis, in either direction.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @param reverse whether to start from the last element
   * @return a tile of the same shape
   */
  @CodeReflection
  public static Tensor cumprod(Tensor tile, int axis, boolean reverse) {
    return associativeScan(Reductions.widened(tile), axis, Triton::mul, reverse);
  }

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

  // Matrix products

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
