package dev.nereid;

import dev.nereid.Triton.CompareKind;
import dev.nereid.internal.language.Binary;
import java.util.function.BinaryOperator;

/** The operations of {@link Triton} that combine the lanes along an axis: reductions and scans. */
public abstract sealed class ReductionOps extends MathOps permits SortingOps {
  ReductionOps() {}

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
}
