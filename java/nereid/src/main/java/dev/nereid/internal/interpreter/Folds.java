package dev.nereid.internal.interpreter;

import dev.nereid.Triton.Precision;
import dev.nereid.internal.language.Binary;
import java.util.Arrays;
import java.util.function.BinaryOperator;

/** The operations that combine many elements: reductions, scans, histograms and products. */
public final class Folds {
  private static final int BITS_DROPPED_BY_TF32 = 13;

  private Folds() {}

  /** Implements {@code fold}. */
  public static Tile fold(Binary operation, Tile x, int axis) {
    int stride = Shapes.stride(x.shape(), axis);
    long[] line = new long[x.shape()[axis]];
    return Tile.generate(
        x.element(),
        Shapes.without(x.shape(), axis),
        i -> {
          int first = lineStart(i, stride, line.length);
          Arrays.setAll(line, k -> x.lanes()[first + k * stride]);
          // In pairs, so that a long sum of floats is as accurate as on the other devices.
          for (int half = Integer.highestOneBit(line.length - 1); half > 0; half /= 2) {
            for (int k = 0; k < Math.min(half, line.length - half); k++) {
              line[k] = Arithmetic.binary(operation, x.element(), line[k], line[k + half]);
            }
          }
          return line[0];
        });
  }

  private static int lineStart(int line, int stride, int length) {
    return line / stride * stride * length + line % stride;
  }

  /** Implements {@code reduce}. */
  public static Tile[] reduce(Tile[] tiles, int axis, BinaryOperator<Tile[]> combine) {
    int[] shape = tiles[0].shape();
    int stride = Shapes.stride(shape, axis);
    Tile[] results = scan(tiles, axis, true, combine);
    for (int t = 0; t < results.length; t++) {
      results[t] =
          results[t].select(Shapes.without(shape, axis), i -> lineStart(i, stride, shape[axis]));
    }
    return results;
  }

  /** Implements {@code scan}. */
  public static Tile[] scan(
      Tile[] tiles, int axis, boolean reverse, BinaryOperator<Tile[]> combine) {
    int[] shape = tiles[0].shape();
    int stride = Shapes.stride(shape, axis);
    int length = shape[axis];
    Tile[] results = new Tile[tiles.length];
    Arrays.setAll(results, t -> tiles[t].withMarks(null).select(shape, i -> i));
    int step = reverse ? -stride : stride;
    for (int line = 0; line < Shapes.size(shape) / length; line++) {
      int lane = lineStart(line, stride, length) + (reverse ? (length - 1) * stride : 0);
      for (int k = 1; k < length; k++, lane += step) {
        Tile[] combined = combine.apply(scalars(results, lane), scalars(results, lane + step));
        for (int t = 0; t < results.length; t++) {
          results[t].lanes()[lane + step] =
              Lanes.convert(results[t].element(), combined[t]).lanes()[0];
        }
      }
    }
    return results;
  }

  private static Tile[] scalars(Tile[] tiles, int lane) {
    Tile[] scalars = new Tile[tiles.length];
    Arrays.setAll(scalars, t -> Tile.scalar(tiles[t].element(), tiles[t].lanes()[lane]));
    return scalars;
  }

  /** Implements {@code histogram}. */
  public static Tile histogram(Tile x, int bins) {
    long[] counts = new long[bins];
    for (long value : x.lanes()) {
      if (value >= 0 && value < bins) {
        counts[(int) value]++;
      }
    }
    return new Tile(Element.INT, new int[] {bins}, counts, null);
  }

  /** Implements {@code dot}. A {@code double} holds any sum of products of bytes exactly. */
  public static Tile dot(Tile a, Tile b, Tile accumulator, Precision precision) {
    Element operands = a.element().with(b.element());
    boolean tf32 = operands == Element.FLOAT && precision == Precision.TF32;
    double[] left = reals(a, operands, tf32);
    double[] right = reals(b, operands, tf32);
    int rows = a.shape()[a.rank() - 2];
    int depth = a.shape()[a.rank() - 1];
    int columns = b.shape()[b.rank() - 1];
    int[] shape = a.shape().clone();
    shape[shape.length - 1] = columns;

    double[] sums = new double[Shapes.size(shape)];
    for (int row = 0; row < sums.length / columns; row++) {
      for (int k = 0; k < depth; k++) {
        double factor = left[row * depth + k];
        int first = (row / rows * depth + k) * columns;
        for (int column = 0; column < columns; column++) {
          sums[row * columns + column] += factor * right[first + column];
        }
      }
    }
    long[] start = accumulator == null ? new long[sums.length] : accumulator.lanes();
    if (!operands.isFloating()) {
      return Tile.generate(Element.INT, shape, i -> (int) (start[i] + (long) sums[i]));
    }
    Element type = operands.with(Element.FLOAT);
    return Tile.generate(type, shape, i -> type.fromDouble(type.decode(start[i]) + sums[i]));
  }

  private static double[] reals(Tile x, Element type, boolean tf32) {
    Tile wide = Lanes.convert(Element.DOUBLE, Lanes.convert(type, x));
    double[] reals = new double[wide.lanes().length];
    Arrays.setAll(reals, i -> tf32 ? truncateToTf32((float) wide.real(i)) : wide.real(i));
    return reals;
  }

  private static float truncateToTf32(float x) {
    return Float.intBitsToFloat(Float.floatToIntBits(x) & -1 << BITS_DROPPED_BY_TF32);
  }
}
