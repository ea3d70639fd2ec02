package dev.nereid.kernels.internal;

import static dev.nereid.kernels.internal.Operands.FLOATS;
import static dev.nereid.kernels.internal.Operands.INDICES;

import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Operands.Vector;
import dev.nereid.kernels.internal.Planning.Chip;
import java.util.List;

/** Plans the kernels over rows. */
public final class Rows {
  private static final Kernel SHORT_SOFTMAX = Kernel.of(RowKernels.class, "softmaxOfShortRows");
  private static final Kernel LONG_SOFTMAX = Kernel.of(RowKernels.class, "softmaxOfLongRows");
  private static final Kernel SHORT_NORM = Kernel.of(RowKernels.class, "normOfShortRows");
  private static final Kernel LONG_NORM = Kernel.of(RowKernels.class, "normOfLongRows");
  private static final Kernel CROSS_ENTROPY = Kernel.of(RowKernels.class, "crossEntropy");
  private static final Kernel DROPOUT = Kernel.of(RowKernels.class, "dropout");
  private static final Kernel EMBEDDING = Kernel.of(RowKernels.class, "embedding");

  private static final int LONGEST_SHORT_ROW = 16384;
  private static final int SMALLEST_TILE = 1024;
  private static final int ELEMENTS_PER_WARP = 512;
  private static final int LONG_ROW_WARPS = 16;
  private static final int ALIGNMENT = 64;
  private static final int RANDOM_VALUES = 1 << 24;

  private final Planning planning;
  private final Operands check;
  private final Matrix x;
  private final Matrix y;

  /** A kernel from the rows of {@code x} to those of {@code y}. */
  private Rows(Planning planning, String method, Matrix x, Matrix y) {
    this.planning = planning;
    this.check = new Operands(method);
    this.x = check.stacked("x", check.input("x", x, FLOATS));
    check.shape("y", check.output("y", y, FLOATS), x.batches(), x.rows(), x.columns());
    this.y = check.stacked("y", y);
    check.apartOrInPlace("y", y, "x", x);
  }

  public static List<Launch> softmax(Planning planning, Matrix x, Matrix y) {
    var nothing = new Vector(planning.nothing(), 1);
    return new Rows(planning, "softmax", x, y).softmax(nothing, nothing, false);
  }

  public static List<Launch> logSoftmax(
      Planning planning, Matrix x, Matrix y, Matrix maxima, Matrix sums) {
    var rows = new Rows(planning, "logSoftmax", x, y);
    Vector peaks = perRow(rows.check, "maxima", maxima, rows.x);
    Vector totals = perRow(rows.check, "sums", sums, rows.x);
    rows.check.apart("maxima", maxima, "x", x);
    rows.check.apart("maxima", maxima, "y", y);
    rows.check.apart("sums", sums, "x", x);
    rows.check.apart("sums", sums, "y", y);
    rows.check.apart("sums", sums, "maxima", maxima);
    return rows.softmax(peaks, totals, true);
  }

  private List<Launch> softmax(Vector maxima, Vector sums, boolean log) {
    Launch launch =
        overRows(SHORT_SOFTMAX, LONG_SOFTMAX)
            .pass(maxima.data(), maxima.stride(), sums.data(), sums.stride(), log);
    return List.of(isLong() ? launch.pass(alignment(planning, x, y)) : launch);
  }

  public static List<Launch> layerNorm(
      Planning planning, Matrix x, Matrix gain, Matrix bias, Matrix y, float epsilon) {
    var rows = new Rows(planning, "layerNorm", x, y);
    return rows.norm(gain, rows.perColumn("bias", bias), epsilon, true);
  }

  public static List<Launch> rmsNorm(
      Planning planning, Matrix x, Matrix gain, Matrix y, float epsilon) {
    return new Rows(planning, "rmsNorm", x, y)
        .norm(gain, new Vector(planning.nothing(), 1), epsilon, false);
  }

  private List<Launch> norm(Matrix gain, Vector bias, float epsilon, boolean centres) {
    Vector factors = perColumn("gain", gain);
    check.require(epsilon >= 0, "epsilon is %s, but must be 0 or more", epsilon);
    return List.of(
        overRows(SHORT_NORM, LONG_NORM)
            .pass(factors.data(), factors.stride(), bias.data(), bias.stride(), epsilon, centres));
  }

  private Vector perColumn(String name, Matrix input) {
    Vector vector = check.vector(name, input, FLOATS, x.columns());
    check.apart("y", y, name, input);
    return vector;
  }

  public static List<Launch> dropout(
      Planning planning, Matrix x, Matrix y, float probability, long seed) {
    var rows = new Rows(planning, "dropout", x, y);
    rows.check.require(
        probability >= 0 && probability <= 1,
        "probability is %s, but must be from 0 to 1",
        probability);
    Tiling tiling = planning.adjust(holding(Math.min(x.columns(), SMALLEST_TILE)));
    long down = Math.ceilDiv(rows.x.rows(), tiling.rows());
    return List.of(
        rows.start(DROPOUT, tiling, down * Math.ceilDiv(x.columns(), tiling.columns()))
            .pass(seed, Math.round(probability * RANDOM_VALUES), 1 / (1 - probability)));
  }

  public static List<Launch> crossEntropy(
      Planning planning, Matrix logits, Matrix labels, Matrix losses) {
    var check = new Operands("crossEntropy");
    Matrix x = check.stacked("logits", check.input("logits", logits, FLOATS));
    Vector from = check.vector("labels", labels, INDICES, x.rows());
    Vector to = perRow(check, "losses", losses, x);
    check.apart("losses", losses, "logits", logits);
    check.apart("losses", losses, "labels", labels);
    int n = x.columns();
    Tiling tiling =
        planning.adjust(n > LONGEST_SHORT_ROW ? alongLongRow(planning, x) : alongOneRow(n));
    return List.of(
        tiling
            .launch(CROSS_ENTROPY, Grid.of(x.rows()))
            .pass(x.data(), x.rowStride(), x.columnStride(), from.data(), from.stride())
            .pass(to.data(), to.stride(), n, tiling.rows(), tiling.columns())
            .pass(n > LONGEST_SHORT_ROW ? alignment(planning, x, x) : 1));
  }

  public static List<Launch> embedding(Planning planning, Matrix table, Matrix indices, Matrix y) {
    var check = new Operands("embedding");
    Matrix from = check.stacked("table", check.input("table", table, FLOATS));
    check.shape("y", check.output("y", y, FLOATS), y.batches(), y.rows(), table.columns());
    check.apart("y", y, "table", table);
    Matrix to = check.stacked("y", y);
    Vector words = check.vector("indices", indices, INDICES, to.rows());
    check.apart("y", y, "indices", indices);
    Tiling tiling = planning.adjust(alongOneRow(to.columns()));
    long programs = (long) to.rows() * Math.ceilDiv(to.columns(), tiling.columns());
    return List.of(
        tiling
            .launch(EMBEDDING, Grid.of(check.count(programs, "tiles")))
            .pass(from.data(), from.rowStride(), from.columnStride())
            .pass(to.data(), to.rowStride(), to.columnStride(), words.data(), words.stride())
            .pass(from.rows(), to.columns(), tiling.columns()));
  }

  private static Vector perRow(Operands check, String name, Matrix result, Matrix x) {
    return check.vector(name, check.output(name, result, FLOATS), FLOATS, x.rows());
  }

  /** The boundary that tiles of both matrices can start on; see {@link LongRow}. */
  private static int alignment(Planning planning, Matrix x, Matrix y) {
    boolean dense = x.columnStride() == 1 && y.columnStride() == 1;
    boolean inStep = (x.rowStride() - y.rowStride()) % ALIGNMENT == 0;
    return dense && inStep && planning.chip != Chip.HOST ? ALIGNMENT : 1;
  }

  private boolean isLong() {
    return x.columns() > LONGEST_SHORT_ROW;
  }

  private Launch overRows(Kernel forShort, Kernel forLong) {
    Tiling tiling = planning.adjust(isLong() ? alongLongRow(planning, x) : holding(x.columns()));
    return isLong()
        ? start(forLong, tiling, x.rows())
        : start(forShort, tiling, Math.ceilDiv(x.rows(), tiling.rows()));
  }

  /** A launch with the arguments that the kernels from rows to rows begin with. */
  private Launch start(Kernel kernel, Tiling tiling, long programs) {
    return tiling
        .launch(kernel, Grid.of(check.count(programs, "tiles")))
        .pass(x.data(), x.rowStride(), x.columnStride(), y.data(), y.rowStride(), y.columnStride())
        .pass(x.rows(), x.columns(), tiling.rows(), tiling.columns());
  }

  /** A tile that holds whole rows, as many as make it worth a program. */
  static Tiling holding(int n) {
    int width = Tiling.covering(n, 16);
    int warps = Math.clamp(width / ELEMENTS_PER_WARP, 4, 16);
    return Tiling.of(Math.max(1, SMALLEST_TILE / width), width, warps);
  }

  /** On a GPU, each thread has one stretch of 16 bytes. */
  private static Tiling alongLongRow(Planning planning, Matrix x) {
    return planning.chip == Chip.HOST
        ? Tiling.of(1, 4096, LONG_ROW_WARPS)
        : Tiling.of(32 * LONG_ROW_WARPS, 16 / Operands.bytes(x), LONG_ROW_WARPS);
  }

  private static Tiling alongOneRow(int n) {
    int width = Math.min(Tiling.covering(n, 128), 4096);
    return Tiling.of(1, width, Math.max(1, width / ELEMENTS_PER_WARP));
  }
}
