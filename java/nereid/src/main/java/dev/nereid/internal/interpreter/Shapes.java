package dev.nereid.internal.interpreter;

import dev.nereid.type.TensorType;
import java.util.Arrays;

/** The operations that move elements without changing them. */
public final class Shapes {
  private Shapes() {}

  static int size(int[] shape) {
    return sizeFrom(shape, 0);
  }

  /** Returns the distance between neighbours along an axis. */
  static int stride(int[] shape, int axis) {
    return sizeFrom(shape, axis + 1);
  }

  private static int sizeFrom(int[] shape, int first) {
    int size = 1;
    for (int axis = first; axis < shape.length; axis++) {
      size *= shape[axis];
    }
    return size;
  }

  static int[] without(int[] shape, int axis) {
    int[] rest = new int[shape.length - 1];
    Arrays.setAll(rest, i -> shape[i < axis ? i : i + 1]);
    return rest;
  }

  private static int[] with(int[] shape, int axis, int size) {
    int[] more = new int[shape.length + 1];
    Arrays.setAll(more, i -> i == axis ? size : shape[i < axis ? i : i - 1]);
    return more;
  }

  /** Returns the shape that tiles broadcast to, ignoring nulls. */
  static int[] common(Tile... tiles) {
    int[] shape = {};
    for (Tile tile : tiles) {
      shape = tile == null ? shape : common(shape, tile.shape());
    }
    return shape;
  }

  private static int[] common(int[] a, int[] b) {
    if (a.length < b.length) {
      return common(b, a);
    }
    int[] shape = a.clone();
    for (int axis = 0; axis < b.length; axis++) {
      int aligned = axis + a.length - b.length;
      shape[aligned] = Math.max(shape[aligned], b[axis]);
    }
    return shape;
  }

  /** Returns the shape of a type. */
  public static int[] of(TensorType type) {
    return type.shape().stream().mapToInt(Integer::intValue).toArray();
  }

  /** Implements {@code arange}. */
  public static Tile range(int start, int end) {
    return Tile.generate(Element.INT, new int[] {end - start}, i -> start + i);
  }

  /** Implements {@code broadcastTo}. */
  public static Tile broadcast(Tile x, int[] shape) {
    if (Arrays.equals(x.shape(), shape)) {
      return x;
    }
    int[] strides = new int[shape.length];
    for (int axis = 0; axis < x.rank(); axis++) {
      strides[axis + shape.length - x.rank()] = x.shape()[axis] == 1 ? 0 : stride(x.shape(), axis);
    }
    return strided(x, shape, strides);
  }

  /** Implements {@code expandDims}. */
  public static Tile expand(Tile x, int axis) {
    return reshape(x, with(x.shape(), axis, 1));
  }

  /** Implements {@code reshape}. */
  public static Tile reshape(Tile x, int[] shape) {
    return new Tile(x.element(), shape, x.lanes(), x.targets(), x.marks());
  }

  /** Implements {@code permute}. */
  public static Tile permute(Tile x, int[] order) {
    int[] shape = Arrays.stream(order).map(axis -> x.shape()[axis]).toArray();
    return strided(x, shape, Arrays.stream(order).map(axis -> stride(x.shape(), axis)).toArray());
  }

  private static Tile strided(Tile x, int[] shape, int[] strides) {
    return x.select(
        shape,
        lane -> {
          int source = 0;
          int rest = lane;
          for (int axis = shape.length - 1; axis >= 0; axis--) {
            source += rest % shape[axis] * strides[axis];
            rest /= shape[axis];
          }
          return source;
        });
  }

  /** Implements {@code joinShape}. */
  public static TensorType join(TensorType a, TensorType b) {
    return TensorType.of(a.element(), common(of(a), of(b)));
  }

  /** Implements {@code join}. */
  public static Tile join(Tile a, Tile b) {
    Tile first = Tile.generate(Element.BOOLEAN, new int[] {2}, i -> 1 - i);
    return Lanes.where(first, expand(a, a.rank()), expand(b, b.rank()));
  }

  /** Implements {@code split}. */
  public static Tile[] split(Tile x) {
    int[] shape = without(x.shape(), x.rank() - 1);
    return new Tile[] {x.select(shape, i -> 2 * i), x.select(shape, i -> 2 * i + 1)};
  }

  /** Implements {@code gather}. */
  public static Tile gather(Tile x, Tile index, int axis) {
    int stride = stride(x.shape(), axis);
    int size = x.shape()[axis];
    int slab = stride * index.shape()[axis];
    Tile picked =
        x.select(
            index.shape(),
            i -> (i / slab * size + Math.floorMod(index.lanes()[i], size)) * stride + i % stride);
    return BadLanes.from(picked, picked, index);
  }

  /** Implements {@code countingSort}. */
  public static Tile[] countingSort(Tile digits, int width, Tile[] tiles) {
    int[] next = new int[(1 << width) + 1];
    for (long digit : digits.lanes()) {
      next[(int) digit + 1]++;
    }
    for (int digit = 1; digit < next.length; digit++) {
      next[digit] += next[digit - 1];
    }
    int[] sources = new int[digits.lanes().length];
    for (int i = 0; i < sources.length; i++) {
      sources[next[(int) digits.lanes()[i]]++] = i;
    }
    Tile[] sorted = new Tile[tiles.length];
    Arrays.setAll(sorted, t -> tiles[t].select(digits.shape(), i -> sources[i]).withMarks(null));
    return sorted;
  }
}
