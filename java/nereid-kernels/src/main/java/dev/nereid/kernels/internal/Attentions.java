package dev.nereid.kernels.internal;

import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.kernels.AttentionOptions;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Planning.Chip;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Plans attention and its backward pass. */
public final class Attentions {
  private static final Kernel ATTENTION = Kernel.of(AttentionKernels.class, "attention");
  private static final Kernel REPAIR = Kernel.of(AttentionRepair.class, "repairRows");
  private static final Kernel QUERIES = Kernel.of(AttentionGradientKernels.class, "queryGradients");
  private static final Kernel KEYS = Kernel.of(AttentionGradientKernels.class, "keyGradients");
  private static final Kernel REPAIR_QUERIES =
      Kernel.of(AttentionGradientRepair.class, "repairQueries");
  private static final Kernel REPAIR_KEYS = Kernel.of(AttentionGradientRepair.class, "repairKeys");
  private static final Tiling REPAIR_TILES = Tiling.of(AttentionRepair.ROWS, 1, 4);
  private static final List<Class<?>> FLOAT = List.of(float.class);
  private static final int WIDEST_HEAD = 256;

  /** The keys and values that a card's cache is trusted to keep. */
  private static final long CACHED_ELEMENTS = 8 << 20;

  private final Planning planning;
  private final Operands check;
  private final Matrix q;
  private final Matrix k;
  private final Matrix v;
  private final AttentionOptions options;
  private final AttentionMask mask;

  /** What a result must not overlap. */
  private final Map<String, Matrix> earlier = new LinkedHashMap<>();

  /** Checks the inputs that both passes have. */
  public Attentions(
      Planning planning, String method, Matrix q, Matrix k, Matrix v, AttentionOptions options) {
    this.planning = planning;
    this.check = new Operands(method);
    this.q = check.input("q", q, FLOATS);
    this.k = check.input("k", k, List.of(q.element()));
    this.v = v;
    this.options = options;
    earlier.put("q", q);
    check.shape("k", k, k.batches(), k.rows(), q.columns());
    earlier.put("k", k);
    input("v", v, List.of(q.element()), k);
    check.require(options != null, "options is null");
    check.require(q.columns() <= WIDEST_HEAD, "q is %s, but D may be at most %d", q, WIDEST_HEAD);
    mask = options.queryStarts().isPresent() ? raggedMask() : wholeMask();
    check.require(
        isEmpty(q) || k.batches() > 0 && q.batches() % k.batches() == 0,
        "the heads of k, %s, must divide those of q, %s",
        k,
        q);
  }

  /**
   * Returns keys or values as a batch of heads. Each serves a run of the queries' heads, which
   * would pair the wrong ones if an outer axis were the shorter, as in a prefix that several
   * sequences share.
   */
  public static Matrix headsOf(String method, String name, DeviceArray array, DeviceArray q) {
    Matrix heads = Matrix.of(array);
    if (q != null && q.rank() == array.rank()) {
      boolean isShared = false;
      for (int axis = 0; axis < q.rank() - 2; axis++) {
        new Operands(method)
            .require(
                !isShared || array.size(axis) == 1,
                "%s is %s and q is %s, but their axes before the heads must be the same",
                name,
                array,
                q);
        isShared |= array.size(axis) != q.size(axis);
      }
    }
    return heads;
  }

  private AttentionMask wholeMask() {
    check.require(
        isEmpty(q) || k.rows() >= (options.isCausal() ? q.rows() : 1),
        "k is %s, which leaves a query of %s with no key",
        k,
        q);
    Ptr unread = Ptr.of(planning.nothing());
    return mask(new Segments(unread, 1, 1, q.rows()), new Segments(unread, 1, 1, k.rows()), false);
  }

  private AttentionMask raggedMask() {
    Matrix queryStarts = options.queryStarts().orElseThrow();
    Matrix keyStarts = options.keyStarts().orElseThrow();
    int count = Math.max(Math.max(queryStarts.rows(), queryStarts.columns()) - 1, 1);
    earlier.put("queryStarts", queryStarts);
    earlier.put("keyStarts", keyStarts);
    return mask(
        Segments.of(check, "queryStarts", queryStarts, count, q.rows()),
        Segments.of(check, "keyStarts", keyStarts, count, k.rows()),
        true);
  }

  private AttentionMask mask(Segments queries, Segments keys, boolean ragged) {
    int window = Math.min(options.window().orElse(k.rows()), k.rows());
    boolean windowed = window < k.rows();
    // A lone query stands at the last key.
    boolean causal = windowed || options.isCausal() && q.rows() > 1;
    long perHead = Math.max(2L * k.rows() * k.columns(), 1);
    int band = Math.clamp(CACHED_ELEMENTS / perHead, 1, Math.max(q.batches(), 1));
    return new AttentionMask(queries, keys, window, band, causal, windowed, ragged);
  }

  public List<Launch> forward(Matrix out) {
    Batch results = output("out", out, FLOATS, q);
    Batch sums = new Batch(Ptr.of(planning.nothing()), 0, 1, 1);
    if (options.logSumExp().isPresent()) {
      sums = perQuery(options.logSumExp().get());
      output("logSumExp", options.logSumExp().get(), FLOAT, options.logSumExp().get());
    }
    if (isEmpty(q)) {
      return List.of();
    }
    Tiling tiling = planning.adjust(forwardTiles());
    Launch attend =
        overQueries(ATTENTION, tiling)
            .pass(results, sums, tiling.rows(), tiling.columns())
            .pass(hasEdge(tiling), options.logSumExp().isPresent());
    return mask.causal()
        ? List.of(attend, overQueries(REPAIR, REPAIR_TILES).pass(results))
        : List.of(attend);
  }

  public List<Launch> backward(Matrix out, Matrix dOut, Matrix dq, Matrix dk, Matrix dv) {
    Batch results = input("out", out, FLOATS, q);
    Batch given = input("dOut", dOut, List.of(q.element()), q);
    check.require(
        options.logSumExp().isPresent(),
        "the options have no log-sum-exp; call withLogSumExp, and give both passes those options");
    Batch sums = perQuery(options.logSumExp().get());
    earlier.put("logSumExp", options.logSumExp().get());
    Batch dQueries = output("dq", dq, FLOATS, q);
    Batch dKeys = output("dk", dk, FLOATS, k);
    Batch dValues = output("dv", dv, FLOATS, k);
    if (q.columns() == 0 || k.batches() == 0) {
      return List.of();
    }
    var notes = AttentionNotes.of(planning, q.batches(), mask.queries());
    Tiling byQuery = planning.adjust(backwardTiles(false));
    Tiling byKey = planning.adjust(backwardTiles(true));
    return List.of(
        overQueries(QUERIES, byQuery)
            .pass(given, notes, results, sums, dQueries)
            .pass(byQuery.rows(), byQuery.columns(), hasEdge(byQuery)),
        overKeys(KEYS, byKey).pass(given, notes, dKeys, dValues, byKey.rows(), byKey.columns()),
        overQueries(REPAIR_QUERIES, REPAIR_TILES).pass(given, notes, dQueries),
        overKeys(REPAIR_KEYS, REPAIR_TILES).pass(given, notes, sums, dKeys, dValues));
  }

  private static boolean isEmpty(Matrix matrix) {
    return matrix.batches() == 0 || matrix.rows() == 0 || matrix.columns() == 0;
  }

  private Batch input(String name, Matrix matrix, List<Class<?>> types, Matrix like) {
    check.input(name, matrix, types);
    check.shape(name, matrix, like.batches(), like.rows(), like.columns());
    earlier.put(name, matrix);
    return Batch.of(matrix);
  }

  private Batch output(String name, Matrix matrix, List<Class<?>> types, Matrix like) {
    check.output(name, matrix, types);
    check.shape(name, matrix, like.batches(), like.rows(), like.columns());
    earlier.forEach((other, operand) -> check.apart(name, matrix, other, operand));
    earlier.put(name, matrix);
    return Batch.of(matrix);
  }

  private Batch perQuery(Matrix logSumExp) {
    Matrix table = check.stacked("logSumExp", check.input("logSumExp", logSumExp, FLOAT));
    check.shape("logSumExp", table, 1, q.batches(), q.rows());
    return new Batch(Ptr.of(table.data()), table.rowStride(), table.columnStride(), 1);
  }

  private Launch overQueries(Kernel kernel, Tiling tiling) {
    return launch(kernel, tiling, q.batches(), mask.queries());
  }

  private Launch overKeys(Kernel kernel, Tiling tiling) {
    return launch(kernel, tiling, k.batches(), mask.keys());
  }

  private Launch launch(Kernel kernel, Tiling tiling, int heads, Segments side) {
    int programs = check.count((long) heads * mask.slots(side, tiling.rows()), "tiles");
    var inputs =
        new Heads(Batch.of(q), Batch.of(k), Batch.of(v), q.batches() / k.batches(), q.columns());
    return tiling.launch(kernel, Grid.of(programs)).pass(inputs, mask);
  }

  private boolean hasEdge(Tiling tiling) {
    return mask.causal() || mask.ragged() || k.rows() % tiling.columns() != 0;
  }

  /** Tiles of keys and values are as large as the shared memory of the kind of chip allows. */
  private Tiling forwardTiles() {
    Chip chip = planning.chip;
    int width = Tiling.covering(q.columns(), 16);
    boolean narrow = q.element() != float.class;
    boolean hopper = chip == Chip.HOPPER && narrow;
    int tileBytes = hopper || chip == Chip.HOST ? 32 << 10 : 8 << 10;
    int keys = Math.clamp(tileBytes / (width * (narrow ? 2 : 4)), 16, hopper ? 128 : 64);
    if (q.rows() <= 16) {
      return Tiling.of(q.rows() == 1 && chip == Chip.HOST ? 1 : 16, keys, 4);
    }
    if (hopper && q.rows() > 64) {
      return Tiling.of(128, keys, 8);
    }
    return Tiling.of(hopper || width <= 128 && narrow ? 64 : width <= 128 ? 32 : 16, keys, 4);
  }

  /** A program of keys holds two sums, so it has fewer registers left for the scores. */
  private Tiling backwardTiles(boolean ofKeys) {
    int width = Tiling.covering(q.columns(), 16);
    if (planning.chip == Chip.HOST) {
      return Tiling.of(64, 64, 4);
    } else if (q.element() == float.class || width > 128) {
      return Tiling.of(width > 64 ? 16 : 32, 16, 4);
    } else if (planning.chip == Chip.HOPPER) {
      return Tiling.of(128, width > 64 ? 64 : 128, 8);
    }
    return Tiling.of(64, width <= 64 ? 64 : ofKeys ? 16 : 32, 4);
  }
}
