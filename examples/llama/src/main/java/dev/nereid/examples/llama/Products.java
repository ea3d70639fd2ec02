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
import dev.nereid.kernels.PagedCache;

/**
 * Multiplies tokens by weights. Several tokens share each weight on the tensor cores. A lone token
 * is bound by memory, so one kernel streams the weights past it and does the work around them too.
 */
final class Products {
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

  /** Where the tokens are in their sequences, and how fast a head's pairs turn with that. */
  record Places(DeviceArray sequences, DeviceArray positions, DeviceArray frequencies) {}

  /** Does that for attention's heads, turns the queries and keys, and appends to the cache. */
  void headsOfNorm(
      DeviceArray x,
      DeviceArray gain,
      WeightMatrix weights,
      DeviceArray y,
      Places places,
      PagedCache cache) {
    int queries = llama.config.heads();
    int keys = llama.config.keyHeads();
    if (isLone) {
      int half = y.size(2) / 2;
      int columns = columnsFor(x);
      int rows = Math.min(rowsFor(weights, columns, 2), nextPowerOf2(half));
      float epsilon = llama.config.epsilon();
      DeviceArray halves = y.reshape(y.size(1), 2, half);
      DeviceArray keySlots = cache.keys().reshape(cache.keys().size(0) * Batch.PAGE, keys, 2, half);
      var slots = new Slots(cache.table(), keySlots, cache.values().reshape(keySlots.shape()));
      KernelCall call =
          () ->
              streamHeads(
                  x.select(0, 0), gain, epsilon, weights, halves, places, slots, rows, columns);
      device.launch(
          Grid.of(Math.ceilDiv(half, rows), y.size(1)), call.withWarps(warpsFor(columns)));
    } else {
      ofNorm(x, gain, weights, y.reshape(y.size(0), y.size(1) * y.size(2)));
      llama.modelKernels.rotary(
          y.slice(1, 0, queries + keys), places.positions, places.frequencies);
      llama.modelKernels.appendToCache(
          y.slice(1, queries, keys),
          y.slice(1, queries + keys, keys),
          places.sequences,
          places.positions,
          cache);
    }
  }

  /** Multiplies the norm, and applies SwiGLU to the two halves of the result. */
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
    int columns = columnsFor(x);
    int rows = rowsFor(weights, columns, fusion == Fusion.NORM_AND_GATE ? 2 : 1);
    float epsilon = llama.config.epsilon();
    KernelCall call =
        () ->
            streamRows(
                x.select(0, 0), gain, epsilon, weights, y.select(0, 0), rows, columns, fusion);
    device.launch(Grid.covering(y.size(1), rows), call.withWarps(warpsFor(columns)));
  }

  private static int columnsFor(DeviceArray x) {
    return Math.max(nextPowerOf2(x.size(1)), WeightMatrix.GROUP);
  }

  private static int warpsFor(int columns) {
    return columns <= 2048 ? 4 : 8;
  }

  /**
   * As many as a thread can hold its share of, if that leaves each processor some programs. Narrow
   * weights take more arithmetic, so it matters more that their rows share the work on the vector.
   */
  private int rowsFor(WeightMatrix weights, int columns, int bands) {
    boolean isNarrow = weights.scales().rank() > 0;
    int most = (isNarrow ? 256 : 128) * 32 * warpsFor(columns) / columns;
    int programs = (isNarrow ? 3 : 8) * device.processors();
    int even = nextPowerOf2(weights.values().size(0) / programs + 1);
    return Math.clamp(Math.min(most, even) / bands, 1, 64);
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
    TiledView output = y.tiled(ROWS);
    if (FUSION == Fusion.RESIDUAL) {
      Tensor input = x.tiled(COLUMNS).load(0).to(float.class);
      Tensor terms = weights.terms(part * ROWS, ROWS, input);
      Tensor old = output.load(part);
      output.store(sum(terms, 1).add(old), part);
    } else {
      int second = FUSION == Fusion.NORM ? 0 : y.size(0);
      Tensor[] bands = bandsOfNorm(x, gain, epsilon, weights, part * ROWS, second, ROWS, COLUMNS);
      Tensor gate = bands[0];
      output.store(FUSION == Fusion.NORM ? gate : gate.mul(gate.sigmoid()).mul(bands[1]), part);
    }
  }

  /** The cache of a lone sequence, as slots of heads in two halves. */
  record Slots(DeviceArray table, DeviceArray keys, DeviceArray values) {}

  /** Computes {@code ROWS} of one head's pairs. */
  @CodeReflection
  static void streamHeads(
      DeviceArray x,
      DeviceArray gain,
      float epsilon,
      WeightMatrix weights,
      DeviceArray heads,
      Places places,
      Slots cache,
      @Constant int ROWS,
      @Constant int COLUMNS) {
    int part = programId(0);
    int head = programId(1);
    int half = heads.size(2);
    int value = head - (heads.size(0) - cache.keys.size(1));
    int key = value + cache.keys.size(1);
    int position = places.positions.pointer().load().intValue();
    Tensor angle = places.frequencies.tiled(ROWS).load(part).mul(value < 0 ? position : 0);
    Tensor[] pair =
        bandsOfNorm(x, gain, epsilon, weights, head * 2 * half + part * ROWS, half, ROWS, COLUMNS);
    int page = cache.table.select(1, position / Batch.PAGE).pointer().load().intValue();
    Tensor first = pair[0].mul(angle.cos()).sub(pair[1].mul(angle.sin()));
    Tensor second = pair[1].mul(angle.cos()).add(pair[0].mul(angle.sin()));
    int slot = page * Batch.PAGE + position % Batch.PAGE;
    storeHalves(heads.select(0, head), first, second);
    if (value >= 0) {
      storeHalves(cache.values.select(0, slot).select(0, value), first, second);
    } else if (key >= 0) {
      storeHalves(cache.keys.select(0, slot).select(0, key), first, second);
    }
  }

  @CodeReflection
  private static void storeHalves(DeviceArray head, Tensor first, Tensor second) {
    head.select(0, 0).tiled(first.size(0)).store(first, programId(0));
    head.select(0, 1).tiled(first.size(0)).store(second, programId(0));
  }

  /** Multiplies the norm of x by two bands of rows. A band that is not used costs nothing. */
  @CodeReflection
  private static Tensor[] bandsOfNorm(
      DeviceArray x,
      DeviceArray gain,
      float epsilon,
      WeightMatrix weights,
      int row,
      int distance,
      int rows,
      int columns) {
    Tensor input = x.tiled(columns).load(0).to(float.class);
    Tensor scaled = input.mul(gain.tiled(columns).load(0));
    Tensor first = weights.terms(row, rows, scaled);
    Tensor second = weights.terms(row + distance, rows, scaled);
    Tensor[] sums = {sum(first, 1), sum(second, 1)};
    // The norm's factor is the same for all columns, so it can wait until after the sums.
    Tensor factor = sum(input.mul(input)).div(x.size(0)).add(epsilon).rsqrt();
    return new Tensor[] {sums[0].mul(factor), sums[1].mul(factor)};
  }
}
