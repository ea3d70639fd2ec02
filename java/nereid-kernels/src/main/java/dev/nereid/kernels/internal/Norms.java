package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.KernelCall;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import java.util.List;

/** The RMS norm of a residual sum, and the norms' gradients. A tile holds whole rows. */
public final class Norms {
  private static final int LONGEST_ROW = 16384;
  private static final int STRIPES_PER_PROCESSOR = 2;
  private static final int SUM_TILE = 32;

  private Norms() {}

  private static Tiling tiling(ArrayOperands check, DeviceArray x, float epsilon) {
    check.require(epsilon >= 0, "epsilon is %s, but must be 0 or more", epsilon);
    check.require(
        x.size(-1) <= LONGEST_ROW, "x is %s, but a row may be at most %d long", x, LONGEST_ROW);
    return Rows.holding(x.size(-1));
  }

  public static void addRmsNorm(
      Queue queue,
      DeviceArray x,
      DeviceArray residual,
      DeviceArray gain,
      DeviceArray y,
      float epsilon) {
    var check = new ArrayOperands("addRmsNorm");
    int[] shape = check.shapeOf("x", x);
    DeviceArray from = check.rows(check.input("x", x, FLOATS, shape));
    check.input("gain", gain, FLOATS, x.size(-1));
    DeviceArray sums = check.rows(check.output("residual", residual, FLOATS, shape));
    DeviceArray to = check.rows(check.outputOver(List.of("x"), "y", y, FLOATS, shape));
    Tiling tile = tiling(check, x, epsilon);
    KernelCall call =
        () -> addAndNormalise(from, sums, gain, to, epsilon, tile.rows(), tile.columns());
    queue.launch(Grid.covering(from.size(0), tile.rows()), call.withWarps(tile.warps()));
  }

  /** It normalises the sum as that is stored, since a backward pass sees only that. */
  @CodeReflection
  static void addAndNormalise(
      DeviceArray x,
      DeviceArray residual,
      DeviceArray gain,
      DeviceArray y,
      float epsilon,
      @Constant int BM,
      @Constant int BN) {
    int i = programId(0);
    Tensor gains = gain.tiled(BN).load(0);
    Tensor old = residual.tiled(BM, BN).load(i, 0);
    Tensor sum = x.tiled(BM, BN).load(i, 0).to(float.class).add(old).to(old.elementType());
    residual.tiled(BM, BN).store(sum, i, 0);
    Tensor values = sum.to(float.class);
    y.tiled(BM, BN).store(values.mul(factor(values, x.size(1), epsilon)).mul(gains), i, 0);
  }

  @CodeReflection
  private static Tensor factor(Tensor rows, int n, float epsilon) {
    return mean(rows.mul(rows), n).add(epsilon).rsqrt();
  }

  @CodeReflection
  private static Tensor mean(Tensor rows, int n) {
    return rows.sum(1).div(n).expand(1);
  }

  /** The operands of a norm's gradient. Only a layer norm centres its rows and has a bias. */
  public record Gradient(
      DeviceArray x,
      DeviceArray gain,
      DeviceArray dy,
      DeviceArray dx,
      DeviceArray dGain,
      DeviceArray dBias,
      float epsilon,
      boolean centres) {
    public void launch(Device device, Queue queue) {
      var check = new ArrayOperands(centres ? "layerNorm" : "rmsNorm");
      int[] shape = check.shapeOf("x", x);
      int n = x.size(-1);
      DeviceArray at = check.rows(check.input("x", x, FLOATS, shape));
      check.input("gain", gain, FLOATS, n);
      DeviceArray from = check.rows(check.input("dy", dy, FLOATS, shape));
      DeviceArray to = check.rows(check.outputOver(List.of("x", "dy"), "dx", dx, FLOATS, shape));
      check.output("dGain", dGain, FLOATS, n);
      if (centres) {
        check.output("dBias", dBias, FLOATS, n);
      }
      Tiling tile = tiling(check, x, epsilon);
      int stripes =
          Math.min(
              Math.ceilDiv(at.size(0), tile.rows()), STRIPES_PER_PROCESSOR * device.processors());
      DeviceArray partial = device.allocateArray(float.class, centres ? 2 : 1, stripes, n);
      KernelCall call =
          () -> slopes(at, gain, from, to, partial, epsilon, centres, tile.rows(), tile.columns());
      queue.launch(Grid.of(stripes), call.withWarps(tile.warps()));
      queue.launch(Grid.covering(n, SUM_TILE), () -> sumStripes(partial.select(0, 0), dGain));
      if (centres) {
        queue.launch(Grid.covering(n, SUM_TILE), () -> sumStripes(partial.select(0, 1), dBias));
      }
      // A graph needs it for as long as that lives, and then leaves it to the collector.
      if (!queue.isCapturing()) {
        partial.close();
      }
    }
  }

  /** Each program takes a stripe of the rows, and sums its share of the parameters' gradients. */
  @CodeReflection
  static void slopes(
      DeviceArray x,
      DeviceArray gain,
      DeviceArray dy,
      DeviceArray dx,
      DeviceArray partial,
      float epsilon,
      @Constant boolean CENTRE,
      @Constant int BM,
      @Constant int BN) {
    int n = x.size(1);
    TiledView rows = x.tiled(BM, BN);
    Tensor gains = gain.tiled(BN).load(0);
    Tensor dGain = zeros(float.class, BM, BN);
    Tensor dBias = zeros(float.class, BM, BN);
    for (int i = programId(0); i < rows.tiles(0); i += numPrograms(0)) {
      Tensor loaded = rows.load(i, 0);
      Tensor values = loaded.to(float.class);
      Tensor given = dy.tiled(BM, BN).load(i, 0).to(float.class);
      if (CENTRE) {
        values = where(arange(0, BN).lt(n), values.sub(mean(values, n)), 0f);
      }
      Tensor factor;
      if (CENTRE && Moments.areNeeded(loaded)) {
        Moments rest = Moments.ofRows(values, n);
        values = values.sub(rest.mean());
        factor = rest.factor(epsilon);
      } else {
        factor = factor(values, n, epsilon);
      }
      // With no epsilon, a row of padding has an infinite factor.
      factor = where(arange(0, BM).add(i * BM).lt(x.size(0)).expand(1), factor, 0f);
      Tensor unit = values.mul(factor);
      Tensor dUnit = given.mul(gains);
      Tensor across = dUnit.sub(unit.mul(mean(dUnit.mul(unit), n)));
      dx.tiled(BM, BN).store((CENTRE ? across.sub(mean(dUnit, n)) : across).mul(factor), i, 0);
      dGain = dGain.add(given.mul(unit));
      dBias = dBias.add(given);
    }
    partial.select(0, 0).select(0, programId(0)).tiled(BN).store(dGain.sum(0), 0);
    if (CENTRE) {
      partial.select(0, 1).select(0, programId(0)).tiled(BN).store(dBias.sum(0), 0);
    }
  }

  @CodeReflection
  static void sumStripes(DeviceArray partial, DeviceArray sums) {
    TiledView stripes = partial.tiled(SUM_TILE, SUM_TILE);
    Tensor total = zeros(float.class, SUM_TILE, SUM_TILE);
    for (int i = 0; i < stripes.tiles(0); i++) {
      total = total.add(stripes.load(i, programId(0)));
    }
    sums.tiled(SUM_TILE).store(total.sum(0), programId(0));
  }
}
