package dev.nereid;

/**
 * A bitonic sorting network over integer keys.
 *
 * <p>Each step pairs elements whose indices differ in one bit. Reshaping makes that bit an axis of
 * size 2, and the exclusive or along it gives each element its partner, so a step costs a GPU one
 * register move or one shuffle wherever the layout allows. Sizes are first made powers of two, with
 * keys that sort last.
 */
final class Sorting {
  private Sorting() {}

  @CodeReflection
  static Tensor sort(Tensor tile, int axis, boolean descending) {
    Tensor keys = sorted(padded(descending ? keys(tile).not() : keys(tile), axis), null, axis)[0];
    return values(resized(descending ? keys.not() : keys, tile.shape()), tile);
  }

  @CodeReflection
  static Tensor indices(Tensor tile, int axis, boolean descending) {
    Tensor keys = padded(descending ? keys(tile).not() : keys(tile), axis);
    Tensor index = Reordering.indices(keys, axis).broadcastTo(keys.shape());
    Tensor order =
        keys.elementType() == long.class
            ? sorted(keys, index, axis)[1]
            : sorted(keys.to(long.class).shl(32).or(index), null, axis)[0].to(int.class);
    return resized(order, tile.shape());
  }

  @CodeReflection
  private static Tensor padded(Tensor keys, int axis) {
    int[] shape = keys.shape();
    for (int each = 0; each < shape.length; each++) {
      shape[each] = Integer.highestOneBit(2 * shape[each] - 1);
    }
    Tensor longer = resized(keys, shape);
    return shape[axis] == keys.size(axis)
        ? longer
        : Reordering.indices(longer, axis).lt(keys.size(axis)).where(longer, magnitudeMask(keys));
  }

  /** Cuts each axis, or lengthens it with any elements. */
  @CodeReflection
  private static Tensor resized(Tensor tile, int[] shape) {
    Tensor result = tile;
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] != tile.size(axis)) {
        result = resized(result, shape[axis], axis);
      }
    }
    return result;
  }

  @CodeReflection
  private static Tensor resized(Tensor tile, int size, int axis) {
    int[] shape = tile.shape();
    shape[axis] = size;
    Tensor index = Reordering.along(Triton.arange(0, size), axis, tile.rank()).broadcastTo(shape);
    return Primitives.gather(tile, index, axis);
  }

  /** Returns the keys and the {@code ties}, which order equal keys and may be null. */
  @CodeReflection
  private static Tensor[] sorted(Tensor keys, Tensor ties, int axis) {
    int length = keys.size(axis);
    int stride = Reordering.product(keys.shape(), axis + 1, keys.rank());
    Tensor index = Reordering.indices(keys, axis);
    for (int run = 2; run <= length; run *= 2) {
      Tensor downwards = index.and(run).ne(0);
      for (int distance = run / 2; distance > 0; distance /= 2) {
        Tensor others = partners(keys, distance * stride);
        Tensor takesGreater = index.and(distance).ne(0).xor(downwards);
        if (ties == null) {
          keys = takesGreater.where(keys.maximum(others), keys.minimum(others));
        } else {
          Tensor otherTies = partners(ties, distance * stride);
          Tensor stays =
              keys.eq(others).where(ties.lt(otherTies), keys.lt(others)).xor(takesGreater);
          keys = stays.where(keys, others);
          ties = stays.where(ties, otherTies);
        }
      }
    }
    return new Tensor[] {keys, ties};
  }

  @CodeReflection
  private static Tensor partners(Tensor tile, int distance) {
    Tensor pairs = tile.reshape(tile.size() / (2 * distance), 2, distance);
    return pairs.xor(pairs.xorSum(1).expand(1)).reshape(tile.shape());
  }

  /** Returns the first {@code k} elements along an axis. */
  @CodeReflection
  static Tensor first(Tensor tile, int k, int axis) {
    Primitives.staticAssert(
        k > 0 && k <= tile.size(axis), "k must be from 1 to " + tile.size(axis) + ", not " + k);
    return resized(tile, k, axis);
  }

  /** Returns {@code int}s or {@code long}s that are ordered as the elements are. */
  @CodeReflection
  static Tensor keys(Tensor tile) {
    Tensor wide = Reductions.widened(tile);
    if (!Rounding.isFloating(tile)) {
      return wide;
    }
    Tensor bits = wide.bitcast(wide.elementType() == double.class ? long.class : int.class);
    return wide.isNaN().where(magnitudeMask(bits), flipNegative(bits));
  }

  @CodeReflection
  private static Tensor values(Tensor keys, Tensor like) {
    Class<?> type = like.elementType();
    if (!Rounding.isFloating(like)) {
      return keys.to(type);
    }
    Tensor wide = flipNegative(keys).bitcast(type == double.class ? double.class : float.class);
    if (type == Float8E5M2.class) {
      // A conversion would saturate infinities. This type is the upper byte of a Float16.
      return wide.to(Float16.class).bitcast(short.class).shr(8).to(byte.class).bitcast(type);
    }
    return wide.to(type);
  }

  /** Maps sign and magnitude to two's complement order, and back. */
  @CodeReflection
  private static Tensor flipNegative(Tensor bits) {
    return bits.lt(0).where(bits.xor(magnitudeMask(bits)), bits);
  }

  @CodeReflection
  private static Tensor magnitudeMask(Tensor bits) {
    Class<?> type = bits.elementType();
    return Triton.conv(type, type == long.class ? Long.MAX_VALUE : Integer.MAX_VALUE);
  }
}
