package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.Triton.zerosLike;
import static dev.nereid.kernels.internal.ArrayOperands.ANY;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Kernel;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.Triton.Precision;
import dev.nereid.kernels.Convolution;
import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;
import java.util.List;

/**
 * A 2-D convolution as a product. Its left operand has a row for each pixel of the result, with the
 * channels of every pixel under the filter. That matrix is never stored.
 */
public final class Convolutions {
  private static final Kernel CONVOLVE = Kernel.of(Convolutions.class, "convolve");
  private static final int LONGEST_SIDE = 1 << 30;

  /** The images' rows, or their columns. A <em>tap</em> is a position in the filter. */
  record Axis(
      int size,
      int results,
      @Constant int taps,
      @Constant int stride,
      @Constant int padding,
      @Constant int dilation) {
    static Axis of(
        Operands check, String name, int size, int taps, int stride, int padding, int dilation) {
      long padded = size + 2L * padding;
      long reach = (taps - 1L) * dilation + 1;
      check.require(padded <= LONGEST_SIDE, "x has more than 2^30 %s with its padding", name);
      check.require(
          taps > 0 && reach <= padded,
          "a filter spans %d %s, but must span from 1 to the %d of x with its padding",
          Math.max(reach, 0),
          name,
          padded);
      return new Axis(size, (int) ((padded - reach) / stride + 1), taps, stride, padding, dilation);
    }

    boolean keepsItsPlaces() {
      return stride == 1 && results == size;
    }

    @CodeReflection
    Tensor under(Tensor result, Tensor tap) {
      return result.mul(stride).sub(padding).add(tap.mul(dilation));
    }

    @CodeReflection
    Tensor holds(Tensor at) {
      return at.ge(0).and(at.lt(size));
    }
  }

  private Convolutions() {}

  public static List<Launch> convolve(
      Planning planning,
      DeviceArray x,
      DeviceArray filters,
      DeviceArray y,
      Convolution how,
      MatmulOptions options) {
    var check = new Operands("convolve");
    var arrays = new ArrayOperands(check.method());
    check.require(how != null, "convolution is null");
    int channels = arrays.input("x", x, FLOATS, ANY, ANY, ANY, ANY).size(3);
    arrays.input("filters", filters, List.of(x.element()), ANY, ANY, ANY, channels);
    Axis down =
        Axis.of(
            check,
            "rows",
            x.size(1),
            filters.size(1),
            how.rowStride(),
            how.rowPadding(),
            how.rowDilation());
    Axis across =
        Axis.of(
            check,
            "columns",
            x.size(2),
            filters.size(2),
            how.columnStride(),
            how.columnPadding(),
            how.columnDilation());
    int n = filters.size(0);
    arrays.output("y", y, FLOATS, x.size(0), down.results, across.results, n);
    check.require(channels > 0, "x is %s, but must have a channel", x);
    int k = check.count((long) down.taps * across.taps * channels, "weights of a filter");
    Matrix pixels = check.input("x", Matrix.of(arrays.rows(x)), FLOATS);
    Matrix weights = check.input("filters", Matrix.of(arrays.reshape(filters, n, k)), FLOATS);
    Matrix results = check.input("y", Matrix.of(arrays.rows(y)), FLOATS);
    Epilogue epilogue = Epilogue.of(planning, check, "y", results, options);
    int m = results.rows();
    if (m == 0 || n == 0) {
      return List.of();
    }

    var shape = ProductShape.of(1, k, weights, weights, results, options);
    Tiling tiling = ProductTiles.chooseUnsplit(planning, shape);
    int depth = Math.min(tiling.depth(), Integer.lowestOneBit(channels));
    boolean shifts = down.keepsItsPlaces() && across.keepsItsPlaces() && depth >= 32;
    return List.of(
        tiling
            .launch(CONVOLVE, tiling.grid(check, 1, m, n))
            .pass(Batch.of(pixels), Batch.of(weights), down, across, m, n, channels)
            .pass(tiling.rows(), tiling.columns(), shifts ? depth : tiling.depth(), shifts)
            .pass(Products.precision(options), Batch.of(results), epilogue));
  }

  /**
   * @param SHIFTS whether each step lies within one tap, and each result over its own pixel. A tile
   *     of the left operand is then a block of the pixels' matrix, which a copy engine can move
   */
  @CodeReflection
  static void convolve(
      Batch x,
      Batch filters,
      Axis down,
      Axis across,
      int m,
      int n,
      @Constant int CHANNELS,
      @Constant int BM,
      @Constant int BN,
      @Constant int BK,
      @Constant boolean SHIFTS,
      @Constant Precision PRECISION,
      Batch y,
      Epilogue epilogue) {
    int i = programId(0) / cdiv(n, BN);
    int j = programId(0) % cdiv(n, BN);
    int k = down.taps * across.taps * CHANNELS;
    TiledView weights = filters.rows(0, new Span(0, n), k).tiled(BN, BK);
    Tensor result = arange(0, BM).add(i * BM).expand(1);
    Tensor column = result.mod(across.results);
    Tensor row = result.div(across.results).mod(down.results);
    Tensor image = result.div(across.results).div(down.results);
    Tensor total = zeros(float.class, BM, BN);
    for (int step = 0; step < cdiv(k, BK); step++) {
      Tensor left;
      if (SHIFTS) {
        int tap = step / (CHANNELS / BK);
        int rows = tap / across.taps * down.dilation - down.padding;
        int columns = tap % across.taps * across.dilation - across.padding;
        Tensor block =
            x.rows(0, new Span(0, m), CHANNELS)
                .tiled(BM, BK)
                .loadAt(i * BM + rows * across.size + columns, step % (CHANNELS / BK) * BK);
        Tensor inside = down.holds(row.add(rows)).and(across.holds(column.add(columns)));
        left = where(inside, block, zerosLike(block));
      } else {
        Tensor at = arange(0, BK).add(step * BK).expand(0);
        Tensor tap = at.div(CHANNELS);
        Tensor r = down.under(row, tap.div(across.taps));
        Tensor c = across.under(column, tap.mod(across.taps));
        Tensor pixel = image.mul(down.size).add(r).mul(across.size).add(c);
        Tensor offset =
            pixel.mul((long) x.rowStride()).add(at.mod(CHANNELS).mul((long) x.columnStride()));
        Tensor inside = down.holds(r).and(across.holds(c)).and(result.lt(m)).and(at.lt(k));
        left = load(x.data().add(offset), inside);
      }
      total = dot(left, weights.load(j, step).trans(), total, PRECISION);
    }
    epilogue.store(total, y, 0, new Span(0, m), n, i, j);
  }
}
