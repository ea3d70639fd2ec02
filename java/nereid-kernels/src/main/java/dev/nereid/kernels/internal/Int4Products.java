package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Kernel;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.Int4Weights;
import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Planning.Chip;
import java.util.List;

/** Makes int4 weights, and multiplies by them. */
public final class Int4Products {
  private static final Kernel PRODUCT = Kernel.of(Int4Products.class, "int4Product");
  private static final Kernel QUANTISE = Kernel.of(Int4Products.class, "roundToInt4");
  private static final int RUN = 32;
  private static final int BAND = 32;
  private static final int SHORTEST_STRETCH = 1024;

  private Int4Products() {}

  /** Returns N. */
  private static int checkShapes(Operands check, Int4Weights weights, Class<?> floats, int k) {
    check.require(
        weights != null && weights.bits() != null && weights.scales() != null, "weights is null");
    int group = weights.group();
    check.require(
        group >= RUN && Integer.bitCount(group) == 1,
        "a group has %d weights, but that must be a power of two from 32 on",
        group);
    var arrays = new ArrayOperands(check.method());
    int n = arrays.shapeOf("the weights' bits", weights.bits())[0];
    arrays.input(
        "the weights' bits", weights.bits(), List.of(int.class), n, 4 * Math.ceilDiv(k, RUN));
    arrays.input(
        "the weights' scales",
        weights.scales(),
        floats == null ? FLOATS : List.of(floats),
        n,
        Math.ceilDiv(k, group));
    return n;
  }

  public static List<Launch> linear(
      Planning planning, Matrix input, Int4Weights weights, Matrix output, MatmulOptions options) {
    var check = new Operands("linear");
    int k = check.input("x", input, FLOATS).columns();
    int n = checkShapes(check, weights, input.element(), k);
    check.shape("y", check.output("y", output, FLOATS), input.batches(), input.rows(), n);
    check.apart("y", output, "x", input);
    check.apart("y", output, "the weights' bits", Matrix.of(weights.bits()));
    check.apart("y", output, "the weights' scales", Matrix.of(weights.scales()));
    Matrix x = check.stacked("x", input);
    Matrix y = check.stacked("y", output);
    Epilogue epilogue = Epilogue.of(planning, check, "y", y, options);
    int m = x.rows();
    if (m == 0 || n == 0) {
      return List.of();
    }

    Tiling tiling = planning.adjust(tiles(planning, x, n));
    int steps = Math.max(Math.ceilDiv(k, tiling.depth() * tiling.splits()), 1);
    int stretches = Math.max(Math.ceilDiv(k, steps * tiling.depth()), 1);
    Launch product =
        tiling
            .launch(PRODUCT, tiling.grid(check, stretches, m, n))
            .pass(Batch.of(x), weights, m, k, steps)
            .pass(
                tiling.rows(),
                tiling.columns(),
                tiling.depth(),
                fewestGroups(planning, weights, tiling),
                m <= tiling.rows());
    return stretches == 1
        ? List.of(product.pass(Batch.of(y), epilogue))
        : Stretches.plan(planning, check, product, stretches, float.class, y, epilogue);
  }

  /**
   * With fewer than eight groups in a tile, the copy engine leaves the scales to the threads. A
   * wide tile of few rows is quicker if it loads more than it needs.
   */
  private static int fewestGroups(Planning planning, Int4Weights weights, Tiling tiling) {
    boolean isWide = tiling.rows() <= 16 && tiling.columns() >= 128;
    return planning.chip == Chip.HOPPER && isWide && weights.scales().stride(0) == 1 ? 8 : 1;
  }

  /** Few rows wait for memory, so each processor gets several programs with long steps. */
  private static Tiling tiles(Planning planning, Matrix x, int n) {
    int m = x.rows();
    if (planning.chip == Chip.HOST) {
      return new Tiling(Math.min(Tiling.covering(m, 1), 128), 64, 128, 1, 4, 0);
    }
    boolean narrow = x.element() != float.class;
    int most = !narrow ? 32 : planning.chip == Chip.HOPPER ? 256 : 64;
    int rows = Math.min(Tiling.covering(m, 8), most);
    boolean large = rows >= 128;
    if (planning.chip == Chip.HOPPER && narrow && rows <= 16 && n >= 128 * planning.processors) {
      return wideTiles(planning, rows, n);
    }
    int columns = large ? 128 : 64;
    int depth = !narrow || large ? 64 : rows <= 16 ? 256 : 128;
    long tiles = (long) Math.ceilDiv(m, rows) * Math.ceilDiv(n, columns);
    long room = (large ? 1L : 3L) * planning.processors / tiles;
    int splits = Math.clamp(room, 1, Math.max(x.columns() / SHORTEST_STRETCH, 1));
    return new Tiling(rows, columns, depth, splits, large ? 8 : 4, 0);
  }

  /**
   * These read x less often. The largest read longer runs of memory too, but have a processor each,
   * so their waves must be nearly full.
   */
  private static Tiling wideTiles(Planning planning, int rows, int n) {
    if (rows < 16) {
      return new Tiling(rows, 128, 256, 1, 4, 3);
    }
    long tiles = Math.ceilDiv(n, 128);
    long room = Math.ceilDiv(tiles, planning.processors) * planning.processors;
    return 4 * tiles >= 3 * room
        ? new Tiling(rows, 128, 512, 1, 8, 0)
        : new Tiling(rows, 128, 128, 1, 4, 0);
  }

  /** The weights are the left operand, since only that one can come from registers. */
  @CodeReflection
  static void int4Product(
      Batch x,
      Int4Weights weights,
      int m,
      int k,
      int steps,
      @Constant int BM,
      @Constant int BN,
      @Constant int BK,
      @Constant int FEWEST_GROUPS,
      @Constant boolean READS_ONCE,
      Batch y,
      Epilogue epilogue) {
    int n = weights.bits().size(0);
    int i = programId(0) % cdiv(m, BM);
    int j = programId(0) / cdiv(m, BM) % cdiv(n, BN);
    int stretch = programId(0) / cdiv(m, BM) / cdiv(n, BN);
    TiledView inputs = x.rows(0, new Span(0, m), k).tiled(BM, BK);
    Tensor total = zeros(float.class, BN, BM);
    int end = Math.min(cdiv(k, BK), (stretch + 1) * steps);
    for (int step = stretch * steps; step < end; step++) {
      Tensor tile = Int4Tiles.load(weights, j * BN, BN, step, BK, FEWEST_GROUPS, READS_ONCE);
      total = dot(tile, inputs.load(i, step).trans(), total);
    }
    epilogue.store(total.trans(), y, stretch, new Span(0, m), n, i, j);
  }

  public static List<Launch> quantise(DeviceArray from, Int4Weights to) {
    var check = new Operands("quantise");
    var arrays = new ArrayOperands(check.method());
    arrays.input("floats", from, FLOATS, ArrayOperands.ANY, ArrayOperands.ANY);
    checkShapes(check, to, null, from.size(1));
    int n = from.size(0);
    arrays.output("the weights' bits", to.bits(), List.of(int.class), n, ArrayOperands.ANY);
    arrays.output("the weights' scales", to.scales(), FLOATS, n, ArrayOperands.ANY);
    Tiling tiling = Tiling.of(BAND, 1, 4);
    return List.of(
        tiling.launch(QUANTISE, tiling.grid(check, 1, n, to.scales().size(1))).pass(from, to));
  }

  /** In each group, the weight farthest from zero becomes -8, so that all 16 values are used. */
  @CodeReflection
  static void roundToInt4(DeviceArray from, Int4Weights to) {
    int band = programId(0) / to.scales().size(1);
    int group = programId(0) % to.scales().size(1);
    TiledView runs = from.tiled(BAND, RUN);
    int first = group * (to.group() / RUN);
    int end = Math.min(first + to.group() / RUN, runs.tiles(1));
    Tensor high = full(float.class, 0, BAND, 1);
    Tensor low = high;
    for (int run = first; run < end; run++) {
      Tensor tile = runs.load(band, run).to(float.class);
      high = high.maximum(tile.max(1).expand(1));
      low = low.minimum(tile.min(1).expand(1));
    }
    Tensor farthest = where(high.gt(low.neg()), high, low);
    Tensor scale = farthest.div(-8f).to(to.scales().pointer().elementType());
    to.scales().tiled(BAND, 1).store(scale, band, group);
    Tensor shifts = arange(0, 4).mul(4).reshape(4, 1, 1).add(arange(0, 2).mul(16));
    for (int run = first; run < end; run++) {
      Tensor steps = runs.load(band, run).to(float.class).div(scale.to(float.class));
      Tensor bits = steps.rint().to(int.class).clamp(-8, 7).add(8).reshape(BAND, 4, 4, 2);
      to.bits().tiled(BAND, 4).store(bits.shl(shifts).sum(3).sum(1), band, run);
    }
  }
}
