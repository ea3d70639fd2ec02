package dev.nereid;

/** The changes of shape that are derived from the primitive ones. Axes count from the front. */
final class Reordering {
  private Reordering() {}

  /** Checks an axis, and counts it from the front. */
  @CodeReflection
  static int axis(int axis, int rank) {
    Primitives.staticAssert(
        axis >= -rank && axis < rank,
        "axis " + axis + " is out of range; it must be from " + -rank + " to " + (rank - 1));
    return axis < 0 ? axis + rank : axis;
  }

  @CodeReflection
  static int product(int[] shape, int from, int to) {
    int product = 1;
    for (int axis = from; axis < to; axis++) {
      product *= shape[axis];
    }
    return product;
  }

  /** Lays a tile of rank 1 along one axis of a higher rank. */
  @CodeReflection
  static Tensor along(Tensor line, int axis, int rank) {
    Tensor tile = line;
    for (int other = 0; other < rank; other++) {
      if (other != axis) {
        tile = Primitives.expandDims(tile, other);
      }
    }
    return tile;
  }

  /** Returns each element's index along an axis, ready to broadcast against the tile. */
  @CodeReflection
  static Tensor indices(Tensor tile, int axis) {
    return along(Triton.arange(0, tile.size(axis)), axis, tile.rank());
  }

  @CodeReflection
  static Tensor transpose(Tensor tile) {
    int rank = tile.rank();
    Primitives.staticAssert(rank >= 2, "trans needs two axes to swap, but got " + tile.type());
    int[] order = Triton.staticRange(0, rank);
    order[rank - 2] = rank - 1;
    order[rank - 1] = rank - 2;
    return tile.permute(order);
  }

  @CodeReflection
  static Tensor interleave(Tensor a, Tensor b) {
    expectOneShape(a, b);
    return a.rank() == 0 ? a.join(b) : a.join(b).reshape(doubled(a, a.rank() - 1));
  }

  @CodeReflection
  static Tensor concatenate(Tensor a, Tensor b, int axis) {
    expectOneShape(a, b);
    int outer = product(a.shape(), 0, axis);
    int inner = a.size() / outer;
    Tensor pairs = a.reshape(outer, inner).join(b.reshape(outer, inner));
    return pairs.permute(0, 2, 1).reshape(doubled(a, axis));
  }

  @CodeReflection
  static Tensor flip(Tensor tile, int axis) {
    Tensor mirrored = Triton.sub(tile.size(axis) - 1, indices(tile, axis));
    return Primitives.gather(tile, mirrored.broadcastTo(tile.shape()), axis);
  }

  @CodeReflection
  private static int[] doubled(Tensor tile, int axis) {
    int[] shape = tile.shape();
    shape[axis] *= 2;
    return shape;
  }

  @CodeReflection
  private static void expectOneShape(Tensor a, Tensor b) {
    boolean same = a.rank() == b.rank();
    for (int axis = 0; same && axis < a.rank(); axis++) {
      same = a.size(axis) == b.size(axis);
    }
    Primitives.staticAssert(
        same, "the tiles must have one shape, but are " + a.type() + " and " + b.type());
  }
}
