package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.kernels.internal.ArrayOperands.ANY;
import static dev.nereid.kernels.internal.Operands.FLOATS;
import static dev.nereid.kernels.internal.Operands.INDICES;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.KernelCall;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.Triton.MemoryOrder;
import dev.nereid.Triton.MemoryScope;
import java.util.List;

/** The gradients at a model's two ends, where tokens go in and are predicted. */
public final class TokenGradients {
  private TokenGradients() {}

  public static void embedding(
      Queue queue, DeviceArray indices, DeviceArray dy, DeviceArray dTable) {
    var check = new ArrayOperands("embedding");
    DeviceArray rows = check.rows(check.input("dy", dy, FLOATS, check.shapeOf("dy", dy)));
    check.input("indices", indices, INDICES, rows.size(0));
    check.output("dTable", dTable, List.of(float.class), ANY, rows.size(1));
    int block = Math.min(Tiling.covering(rows.size(1), 128), 1024);
    int programs = check.count((long) rows.size(0) * Math.ceilDiv(rows.size(1), block), "tiles");
    queue.launch(Grid.of(programs), () -> scatter(indices, rows, dTable, block));
  }

  @CodeReflection
  static void scatter(DeviceArray indices, DeviceArray dy, DeviceArray dTable, @Constant int BN) {
    int row = programId(0) / cdiv(dy.size(1), BN);
    int at = programId(0) % cdiv(dy.size(1), BN);
    long word = indices.select(0, row).pointer().load().longValue();
    deviceAssert(word >= 0 & word < dTable.size(0), "an index is not a row of the table");
    Tensor column = arange(0, BN).add(at * BN);
    atomicAdd(
        dTable.select(0, (int) word).pointer().add(column.mul(dTable.stride(1))),
        dy.select(0, row).tiled(BN).load(at).to(float.class),
        column.lt(dy.size(1)),
        MemoryOrder.RELAXED,
        MemoryScope.DEVICE);
  }

  public static void crossEntropy(
      Queue queue,
      DeviceArray logits,
      DeviceArray labels,
      long ignored,
      float scale,
      DeviceArray losses,
      DeviceArray dLogits) {
    var check = new ArrayOperands("crossEntropy");
    int[] shape = check.shapeOf("logits", logits);
    DeviceArray from = check.rows(check.input("logits", logits, FLOATS, shape));
    check.input("labels", labels, INDICES, from.size(0));
    check.output("losses", losses, FLOATS, from.size(0));
    DeviceArray to =
        check.rows(check.outputOver(List.of("logits"), "dLogits", dLogits, FLOATS, shape));
    int block = Math.min(Tiling.covering(from.size(1), 128), 8192);
    KernelCall call = () -> lossAndSlopes(from, labels, ignored, scale, losses, to, block);
    queue.launch(Grid.of(from.size(0)), call.withWarps(Math.max(1, block / 512)));
  }

  @CodeReflection
  static void lossAndSlopes(
      DeviceArray logits,
      DeviceArray labels,
      long ignored,
      float scale,
      DeviceArray losses,
      DeviceArray dLogits,
      @Constant int BN) {
    int i = programId(0);
    DeviceArray row = logits.select(0, i);
    TiledView from = row.tiled(BN).padded(Float.NEGATIVE_INFINITY);
    TiledView to = dLogits.select(0, i).tiled(BN);
    long label = labels.select(0, i).pointer().load().longValue();
    if (label == ignored) {
      losses.tiled(1).store(zeros(float.class, 1), i);
      for (int at = 0; at < to.tiles(0); at++) {
        to.store(zeros(float.class, BN), at);
      }
      return;
    }
    deviceAssert(
        label >= 0 & label < row.size(0),
        "a label is neither a column of the logits nor the ignored one");
    // The first peak is finite, so that logits of minus infinity get weight 0 and not NaN.
    float peak = -Float.MAX_VALUE;
    Tensor weights = zeros(float.class, BN);
    for (int at = 0; at < from.tiles(0); at++) {
      Tensor tile = from.load(at).to(float.class);
      Tensor higher = tile.max().maximum(peak);
      weights = weights.mul(higher.neg().add(peak).exp()).add(tile.sub(higher).exp());
      peak = higher.floatValue();
    }
    Tensor total = weights.sum();
    Tensor chosen = row.select(0, (int) label).pointer().load().to(float.class);
    losses.tiled(1).store(total.log().sub(chosen.sub(peak)), i);
    float share = 1 / total.floatValue();
    // Backwards, since what was read last is the likeliest to be in the cache still.
    for (int at = from.tiles(0) - 1; at >= 0; at--) {
      Tensor chance = from.load(at).to(float.class).sub(peak).exp().mul(share);
      to.store(
          where(arange(0, BN).add(at * BN).eq((int) label), chance.sub(1f), chance).mul(scale), at);
    }
  }
}
