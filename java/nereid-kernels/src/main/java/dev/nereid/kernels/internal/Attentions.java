package dev.nereid.kernels.internal;

import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Planning.Chip;
import java.util.List;

/** Plans attention. */
public final class Attentions {
  private static final Kernel ATTENTION = Kernel.of(AttentionKernels.class, "attention");
  private static final Kernel REPAIR = Kernel.of(AttentionRepair.class, "repairRows");
  private static final int WIDEST_HEAD = 256;

  private Attentions() {}

  public static List<Launch> attention(
      Planning planning, Matrix q, Matrix k, Matrix v, Matrix out, boolean causal) {
    var check = new Operands(causal ? "causalAttention" : "attention");
    List<Class<?>> type = List.of(check.input("q", q, FLOATS).element());
    int heads = q.batches();
    int queries = q.rows();
    int width = q.columns();
    int keys = check.input("k", k, type).rows();
    check.shape("k", k, k.batches(), keys, width);
    check.shape("v", check.input("v", v, type), k.batches(), keys, width);
    check.shape("out", check.output("out", out, FLOATS), heads, queries, width);
    check.apart("out", out, "q", q);
    check.apart("out", out, "k", k);
    check.apart("out", out, "v", v);
    check.require(width <= WIDEST_HEAD, "q is %s, but D may be at most %d", q, WIDEST_HEAD);
    if (heads == 0 || queries == 0 || width == 0) {
      return List.of();
    }
    check.require(
        k.batches() > 0 && heads % k.batches() == 0,
        "the heads of k, %s, must divide those of q, %s",
        k,
        q);
    check.require(
        keys >= (causal ? queries : 1), "k is %s, which leaves a query of %s with no key", k, q);

    int paddedWidth = Tiling.covering(width, 16);
    Tiling tiling = planning.adjust(tiling(planning.chip, q, paddedWidth));
    int programs = check.count((long) heads * Math.ceilDiv(queries, tiling.rows()), "tiles");
    Launch common = tiling.launch(ATTENTION, Grid.of(programs));
    for (Matrix each : List.of(q, k, v, out)) {
      common = common.pass(each.data(), each.batchStride(), each.rowStride(), each.columnStride());
    }
    float scale = (float) (1 / Math.log(2) / Math.sqrt(width));
    common = common.pass(queries, keys, heads / k.batches(), scale, width);
    // A lone query sees every key.
    boolean hidesKeys = causal && queries > 1;
    Launch attend =
        common
            .pass(tiling.rows(), tiling.columns(), paddedWidth)
            .pass(hidesKeys, causal || keys % tiling.columns() != 0);
    if (!hidesKeys) {
      return List.of(attend);
    }
    Grid rows = Grid.of(heads * Math.ceilDiv(queries, AttentionRepair.ROWS));
    return List.of(attend, Launch.of(REPAIR, rows).pass(common.arguments()).pass(paddedWidth));
  }

  /** Tiles of keys and values are as large as the shared memory of the kind of chip allows. */
  private static Tiling tiling(Chip chip, Matrix q, int width) {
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
}
