package dev.nereid.examples.llama;

import static dev.nereid.Triton.*;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.KernelCall;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.examples.models.Allocations;
import dev.nereid.examples.models.WeightMatrix;
import dev.nereid.kernels.MatmulOptions;

/**
 * Multiplies tokens by weights. Several tokens share each weight on the tensor cores. A lone token
 * is bound by memory, so one kernel streams the weights past it and does the work around them too.
 */
final class Products {
  private static final int STREAMED_WEIGHTS = 16_384;

  enum Fusion {
    NORM,
    NORM_AND_GATE,
    RESIDUAL
  }

  private final Llama llama;
  private final Device device;
  private final boolean isLone;
  private final DeviceArray normalised;
  private final DeviceArray expanded;

  Products(Llama llama, Allocations memory, int tokens) {
    this.llama = llama;
    device = llama.device;
    isLone = tokens == 1;
    normalised = memory.zeros(llama.floats, tokens, llama.config.width());
    expanded = memory.zeros(llama.floats, tokens, 2 * llama.config.inner());
  }

  void embed(WeightMatrix words, DeviceArray tokens, DeviceArray y) {
    device.launch(
        Grid.of(y.size(0), Math.ceilDiv(y.size(1), 1024)), () -> lookUp(words, tokens, y));
  }

  @CodeReflection
  static void lookUp(WeightMatrix words, DeviceArray tokens, DeviceArray y) {
    int token = tokens.select(0, programId(0)).pointer().load().intValue();
    y.tiled(1, 1024).store(words.load(token, 1, programId(1), 1024), programId(0), programId(1));
  }

  /** Multiplies the RMS norm of x. */
  void ofNorm(DeviceArray x, DeviceArray gain, WeightMatrix weights, DeviceArray y) {
    if (isLone) {
      stream(x, gain, weights, y, Fusion.NORM);
    } else {
      llama.kernels.rmsNorm(x, gain, normalised, llama.config.epsilon());
      multiply(normalised, weights, y, false);
    }
  }

  /** Does that, and applies SwiGLU to the two halves of the result. */
  void gatedOfNorm(DeviceArray x, DeviceArray gain, WeightMatrix weights, DeviceArray y) {
    if (isLone) {
      stream(x, gain, weights, y, Fusion.NORM_AND_GATE);
    } else {
      int half = y.size(1);
      ofNorm(x, gain, weights, expanded);
      llama.modelKernels.swiGlu(expanded.slice(1, 0, half), expanded.slice(1, half, half), y);
    }
  }

  void addOnto(DeviceArray x, WeightMatrix weights, DeviceArray y) {
    if (isLone) {
      stream(x, x.select(0, 0), weights, y, Fusion.RESIDUAL);
    } else {
      multiply(x, weights, y, true);
    }
  }

  private void multiply(DeviceArray x, WeightMatrix weights, DeviceArray y, boolean adds) {
    MatmulOptions options = adds ? MatmulOptions.NONE.accumulating() : MatmulOptions.NONE;
    switch (weights.scales().rank()) {
      case 0 -> llama.kernels.linear(x, weights.values(), y, options);
      case 1 ->
          llama.kernels.linear(x, weights.values(), y, options.withColumnScales(weights.scales()));
      default -> llama.kernels.linear(x, weights.int4(), y, options);
    }
  }

  private void stream(
      DeviceArray x, DeviceArray gain, WeightMatrix weights, DeviceArray y, Fusion fusion) {
    int columns = Math.max(nextPowerOf2(x.size(1)), WeightMatrix.GROUP);
    // Narrow weights come in more rows, as long as that leaves each processor some programs.
    int streamed = weights.scales().rank() == 0 ? STREAMED_WEIGHTS : 2 * STREAMED_WEIGHTS;
    int most = streamed / columns / (fusion == Fusion.NORM_AND_GATE ? 2 : 1);
    int rows =
        Math.clamp(Math.min(most, nextPowerOf2(y.size(1) / (2 * device.processors()) + 1)), 1, 64);
    float epsilon = llama.config.epsilon();
    KernelCall call =
        () ->
            streamRows(
                x.select(0, 0), gain, epsilon, weights, y.select(0, 0), rows, columns, fusion);
    device.launch(Grid.covering(y.size(1), rows), call.withWarps(8));
  }

  /** Multiplies a vector by {@code ROWS} whole rows. */
  @CodeReflection
  static void streamRows(
      DeviceArray x,
      DeviceArray gain,
      float epsilon,
      WeightMatrix weights,
      DeviceArray y,
      @Constant int ROWS,
      @Constant int COLUMNS,
      @Constant Fusion FUSION) {
    // Every load comes before the first reduction, so that their waits overlap.
    int part = programId(0);
    Tensor input = x.tiled(COLUMNS).load(0).to(float.class);
    TiledView output = y.tiled(ROWS);
    if (FUSION == Fusion.RESIDUAL) {
      Tensor terms = weights.terms(part * ROWS, ROWS, input);
      Tensor old = output.load(part);
      output.store(sum(terms, 1).add(old), part);
    } else {
      Tensor scaled = input.mul(gain.tiled(COLUMNS).load(0));
      Tensor terms = weights.terms(part * ROWS, ROWS, scaled);
      Tensor ups =
          FUSION == Fusion.NORM ? terms : weights.terms(y.size(0) + part * ROWS, ROWS, scaled);
      Tensor result = sum(terms, 1);
      Tensor up = sum(ups, 1);
      // The norm's factor is the same for all columns, so it can wait until after the sums.
      Tensor factor = sum(input.mul(input)).div(x.size(0)).add(epsilon).rsqrt();
      result = result.mul(factor);
      if (FUSION == Fusion.NORM_AND_GATE) {
        result = result.mul(result.sigmoid()).mul(up.mul(factor));
      }
      output.store(result, part);
    }
  }
}
