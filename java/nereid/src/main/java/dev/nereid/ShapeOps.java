package dev.nereid;

import dev.nereid.type.TensorType;

/** The operations of {@link Triton} that make tiles and rearrange them. */
public abstract sealed class ShapeOps extends GridOps permits ArithmeticOps {
  ShapeOps() {}

  // Creation

  /**
   * Returns consecutive {@code int}s.
   *
   * @param start the first, a constant
   * @param end the one after the last; {@code end - start} is a constant
   * @return a tile of rank 1
   */
  @CodeReflection
  public static Tensor arange(int start, int end) {
    return Primitives.arange(start, end);
  }

  /**
   * Returns a tile that holds one value throughout.
   *
   * @param type an element type, such as {@code float.class}
   * @param value a scalar that the type can hold; it may round to a float, but not overflow
   * @param shape the size of each axis: constants
   * @return the tile
   */
  @CodeReflection
  public static Tensor full(Class<?> type, Object value, int... shape) {
    return Primitives.full(type, value, shape);
  }

  /**
   * Returns a tile of zeros.
   *
   * @param type an element type, such as {@code float.class}
   * @param shape the size of each axis: constants
   * @return the tile
   */
  @CodeReflection
  public static Tensor zeros(Class<?> type, int... shape) {
    return Primitives.full(type, 0, shape);
  }

  /**
   * Returns zeros with the type and shape of a tile.
   *
   * @param tile a tile
   * @return the zeros
   */
  @CodeReflection
  public static Tensor zerosLike(Tensor tile) {
    return Primitives.full(Primitives.elementType(tile), 0, Primitives.shape(tile));
  }

  // Shapes

  /**
   * Returns the shape that two types broadcast to.
   *
   * @param a a tile's type
   * @param b another tile's type
   * @return that shape with the element type of {@code a}
   */
  @CodeReflection
  public static TensorType joinShape(TensorType a, TensorType b) {
    return Primitives.joinShape(a, b);
  }

  /**
   * Repeats a value to fill the shape of a type.
   *
   * @param x a tile or a scalar
   * @param type a type, of which only the shape is used
   * @return a tile with the element type of {@code x}
   */
  @CodeReflection
  public static Tensor broadcast(Object x, TensorType type) {
    return Primitives.broadcast(x, type);
  }

  /**
   * Repeats a value to fill a shape. The shapes are aligned at their last axis.
   *
   * @param x a tile or a scalar
   * @param shape the size of each axis: constants
   * @return the tile
   */
  @CodeReflection
  public static Tensor broadcastTo(Object x, int... shape) {
    return Primitives.broadcastTo(x, shape);
  }

  /**
   * Inserts an axis of size 1: {@code expand(rows, 1)} is a column, and {@code expand(columns, 0)}
   * a row.
   *
   * @param x a tile or a scalar
   * @param axis the new axis's place in the result; -1 is the last
   * @return a tile with one more axis
   */
  @CodeReflection
  public static Tensor expand(Object x, int axis) {
    return Primitives.expandDims(x, Reordering.axis(axis, Primitives.shape(x).length + 1));
  }

  /**
   * The same as {@link #expand}, under the name that triton.language has for it.
   *
   * @param x a tile or a scalar
   * @param axis the new axis's place in the result; -1 is the last
   * @return a tile with one more axis
   */
  @CodeReflection
  public static Tensor expandDims(Object x, int axis) {
    return expand(x, axis);
  }

  /**
   * Changes the shape, keeping the elements in row-major order.
   *
   * @param tile a tile
   * @param shape the size of each axis: constants
   * @return a tile with as many elements
   */
  @CodeReflection
  public static Tensor reshape(Tensor tile, int... shape) {
    return Primitives.reshape(tile, shape);
  }

  /**
   * Returns the elements in row-major order.
   *
   * @param tile a tile
   * @return a tile of rank 1
   */
  @CodeReflection
  public static Tensor ravel(Tensor tile) {
    return reshape(tile, tile.size());
  }

  /**
   * Reorders the axes.
   *
   * @param tile a tile
   * @param order for each axis of the result, the axis of the tile that it is
   * @return the permuted tile
   */
  @CodeReflection
  public static Tensor permute(Tensor tile, int... order) {
    return Primitives.permute(tile, order);
  }

  /**
   * Swaps the last two axes.
   *
   * @param tile a tile of rank 2 or more
   * @return the transposed tile
   */
  @CodeReflection
  public static Tensor trans(Tensor tile) {
    return Reordering.transpose(tile);
  }

  /**
   * Pairs two values along a new last axis of size 2.
   *
   * @param a a tile or a scalar
   * @param b a tile or a scalar
   * @return a tile of their common type
   */
  @CodeReflection
  public static Tensor join(Object a, Object b) {
    return Primitives.join(a, b);
  }

  /**
   * Undoes {@link #join}.
   *
   * @param tile a tile whose last axis has size 2
   * @return the two halves, without that axis
   */
  @CodeReflection
  public static Tensor[] split(Tensor tile) {
    return Primitives.split(tile);
  }

  /**
   * Alternates the elements of two tiles along the last axis.
   *
   * @param a a tile
   * @param b a tile of the same shape
   * @return a tile that is twice as long there
   */
  @CodeReflection
  public static Tensor interleave(Tensor a, Tensor b) {
    return Reordering.interleave(a, b);
  }

  /**
   * Puts one tile after another along the first axis.
   *
   * @param a a tile
   * @param b a tile of the same shape
   * @return a tile that is twice as long there
   */
  @CodeReflection
  public static Tensor cat(Tensor a, Tensor b) {
    return cat(a, b, 0);
  }

  /**
   * Puts one tile after another along an axis.
   *
   * @param a a tile
   * @param b a tile of the same shape
   * @param axis an axis; -1 is the last
   * @return a tile that is twice as long there
   */
  @CodeReflection
  public static Tensor cat(Tensor a, Tensor b, int axis) {
    return Reordering.concatenate(a, b, a.axis(axis));
  }

  /**
   * Reverses the last axis.
   *
   * @param tile a tile
   * @return the reversed tile
   */
  @CodeReflection
  public static Tensor flip(Tensor tile) {
    return flip(tile, -1);
  }

  /**
   * Reverses an axis.
   *
   * @param tile a tile
   * @param axis an axis; -1 is the last
   * @return the reversed tile
   */
  @CodeReflection
  public static Tensor flip(Tensor tile, int axis) {
    return Reordering.flip(tile, tile.axis(axis));
  }

  /**
   * Picks elements along an axis.
   *
   * @param tile a tile
   * @param index integers with the tile's shape on every other axis. One outside the axis fails the
   *     launch, unless a mask or {@link Triton#where} discards its lane
   * @param axis an axis; -1 is the last
   * @return a tile of the shape of {@code index}
   */
  @CodeReflection
  public static Tensor gather(Tensor tile, Tensor index, int axis) {
    return Indices.gather(tile, index, tile.axis(axis));
  }
}
