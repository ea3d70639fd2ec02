package dev.nereid.kernels;

import static dev.nereid.Triton.staticAssert;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import dev.nereid.Tensor;
import dev.nereid.kernels.internal.Int4Tiles;

/**
 * A linear layer's {@code N x K} weights, in four bits each. A weight is an integer from -8 to 7
 * times the scale of its group, rounded to the scales' type.
 *
 * <p>The bits are in the order in which tensor cores take them. Each run of 32 weights of a row
 * fills four ints. Its weight {@code 8 * j + 2 * i + h} lies in int {@code i}, in the four bits
 * from {@code 4 * j + 16 * h} on, which hold the integer plus 8.
 *
 * @param bits {@code N x 4 * ceil(K / 32)} ints
 * @param scales {@code N x ceil(K / group)} floats, of the type of the layer's input
 * @param group how many neighbours in a row share a scale: a power of two from 32 on
 */
public record Int4Weights(DeviceArray bits, DeviceArray scales, @Constant int group) {
  /**
   * Allocates weights that are all zero. Close {@link #bits} and {@link #scales} to free them.
   *
   * @param device where
   * @param floats the type of the scales
   * @param rows N
   * @param columns K
   * @param group commonly 32 or 128
   * @return the weights, with their scales laid out as a product reads them fastest
   */
  public static Int4Weights allocate(
      Device device, Class<?> floats, int rows, int columns, int group) {
    if (device == null) {
      throw new LaunchException("the device is null");
    } else if (rows < 0 || columns < 0 || group < 32 || Integer.bitCount(group) != 1) {
      throw new LaunchException(
          "int4 weights cannot be %d x %d in groups of %d: a group is a power of two from 32 on"
              .formatted(rows, columns, group));
    }
    return new Int4Weights(
        device.allocateArray(int.class, rows, 4 * Math.ceilDiv(columns, 32)),
        device.allocateArray(floats, Math.ceilDiv(columns, group), rows).transposed(),
        group);
  }

  /**
   * In a kernel, loads a tile of the weights. It has zeros past the last row and the last group.
   *
   * @param row the first row
   * @param rows how many, a power of two
   * @param step which stretch of columns to load
   * @param columns the length of a stretch, a power of two from 32 on
   * @return {@code rows x columns} of the scales' type
   */
  @CodeReflection
  public Tensor load(int row, int rows, int step, int columns) {
    staticAssert(
        Math.min(group, columns) >= 32 && Integer.bitCount(group) * Integer.bitCount(columns) == 1,
        "a group and a stretch of int4 weights must be powers of two from 32 on");
    return Int4Tiles.load(this, row, rows, step, columns, 1, false);
  }

  /**
   * In a kernel, multiplies some whole rows by a vector. That takes a third of the instructions
   * that {@link #load} would, and the weights are not rounded to the scales' type.
   *
   * @param row the first row
   * @param rows how many, a power of two
   * @param x {@code float}s, with zeros past K. Their number is a power of two from 32 on
   * @return {@code rows} rows of {@code float}s, whose sums are the products
   */
  @CodeReflection
  public Tensor terms(int row, int rows, Tensor x) {
    staticAssert(
        x.elementType() == float.class && x.size(0) >= 32 && Integer.bitCount(x.size(0)) == 1,
        "int4 weights take a vector of floats, whose length is a power of two from 32 on");
    return Int4Tiles.terms(this, row, rows, x);
  }
}
