package dev.nereid.examples.models;

import static dev.nereid.Triton.*;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.Int4Weights;
import dev.nereid.kernels.Kernels;

/**
 * A matrix in one of the {@link WeightType}s, with a row for each output.
 *
 * @param scales of rank 0 for floats, 1 for bytes and 2 for half bytes, so a kernel knows the type
 */
public record WeightMatrix(DeviceArray values, DeviceArray scales) {
  /** The half bytes that share a scale. */
  public static final int GROUP = 32;

  private static final int BAND = 32;

  public static WeightMatrix allocate(Allocations memory, WeightType type, int rows, int columns) {
    return switch (type) {
      case FLOAT32, BFLOAT16 ->
          new WeightMatrix(memory.zeros(type.floats(), rows, columns), memory.zeros(float.class));
      case INT8 ->
          new WeightMatrix(
              memory.zeros(byte.class, rows, columns), memory.zeros(float.class, rows));
      case INT4 ->
          new WeightMatrix(
              memory.zeros(int.class, rows, 4 * Math.ceilDiv(columns, 32)),
              memory.zeros(BFloat16.class, rows, Math.ceilDiv(columns, GROUP)));
    };
  }

  public WeightMatrix rows(int first, int count) {
    return new WeightMatrix(
        values.slice(0, first, count), scales.rank() == 0 ? scales : scales.slice(0, first, count));
  }

  @CodeReflection
  public Int4Weights int4() {
    return new Int4Weights(values, scales, GROUP);
  }

  /** Rounds a matrix of floats into this one. */
  public void fill(Device device, DeviceArray from) {
    if (scales.rank() == 2) {
      Kernels.on(device).quantise(from, int4());
    } else {
      device.launch(Grid.covering(from.size(0), BAND), () -> pack(from, this));
    }
  }

  @CodeReflection
  static void pack(DeviceArray matrix, WeightMatrix to) {
    int band = programId(0);
    TiledView from = matrix.tiled(BAND, GROUP);
    Tensor scale = full(float.class, Float.MIN_NORMAL, BAND);
    if (to.scales.rank() == 1) {
      for (int at = 0; at < from.tiles(1); at++) {
        scale = scale.maximum(max(from.load(band, at).to(float.class).abs(), 1).div(127f));
      }
      to.scales.tiled(BAND).store(scale, band);
    }
    for (int at = 0; at < from.tiles(1); at++) {
      Tensor tile = from.load(band, at).to(float.class);
      Tensor rounded = to.scales.rank() == 1 ? tile.div(scale.expand(1)).rint() : tile;
      to.values.tiled(BAND, GROUP).store(rounded.to(to.values.pointer().elementType()), band, at);
    }
  }

  /**
   * Loads the weights from a row on as floats, with zeros past the edges.
   *
   * @param step which stretch of columns to load
   * @param columns the length of a stretch, at least {@link #GROUP}
   */
  @CodeReflection
  public Tensor load(int row, int rows, int step, int columns) {
    if (scales.rank() == 2) {
      return int4().load(row, rows, step, columns).to(float.class);
    }
    Tensor tile = values.tiled(rows, columns).loadAt(row, step * columns);
    return scales.rank() == 1
        ? widened(tile).mul(scales.tiled(rows).loadAt(row).expand(1))
        : tile.to(float.class);
  }

  /**
   * Multiplies whole rows by a vector of floats. Each product is the sum of a row of the result.
   */
  @CodeReflection
  public Tensor terms(int row, int rows, Tensor x) {
    return scales.rank() == 2 ? int4().terms(row, rows, x) : load(row, rows, 0, x.size(0)).mul(x);
  }

  /** Puts bytes into the mantissa of 2^23, since a GPU converts integers slowly. */
  @CodeReflection
  private static Tensor widened(Tensor bytes) {
    return bytes.and(0xFF).xor(0x4B00_0080).bitcast(float.class).sub(0x1p23f + 128);
  }
}
