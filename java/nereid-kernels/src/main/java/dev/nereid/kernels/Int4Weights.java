package dev.nereid.kernels;

import static dev.nereid.Triton.full;
import static dev.nereid.Triton.join;
import static dev.nereid.Triton.staticAssert;
import static dev.nereid.Triton.zeros;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import dev.nereid.Tensor;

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
    int runs = columns / 32;
    int groups = Math.max(columns / group, 1);
    int firstGroup = columns >= group ? step * groups : step / (group / columns);
    Tensor scale = scales.tiled(rows, groups).loadAt(row, firstGroup);
    Tensor words = bits.tiled(rows, 4 * runs).loadAt(row, step * (4 * runs));
    Class<?> type = scale.elementType();
    Tensor even = join(pairs(words, 0, type), pairs(words, 2, type));
    Tensor odd = join(pairs(words, 1, type), pairs(words, 3, type));
    Tensor integers =
        join(even.reshape(rows * runs, 8, 2), odd.reshape(rows * runs, 8, 2))
            .reshape(rows * runs, 8, 4)
            .permute(0, 2, 1);
    return integers
        .reshape(rows, groups, columns / groups)
        .mul(scale.expand(2))
        .reshape(rows, columns);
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
    int runs = x.size(0) / 32;
    int groups = Math.max(x.size(0) / group, 1);
    Tensor scale = scales.tiled(rows, groups).loadAt(row, 0).to(float.class);
    Tensor words = bits.tiled(rows, 4 * runs).loadAt(row, 0);
    Tensor[] halves =
        x.reshape(runs, 4, 4, 2).permute(0, 2, 1, 3).reshape(4 * runs, 2, 2, 2).split();
    Tensor sums =
        addHalf(
            addHalf(zeros(float.class, rows, 4 * runs), words, halves[0]),
            words.ushr(16),
            halves[1]);
    return sums.reshape(rows, groups, 4 * runs / groups)
        .mul(scale.expand(2))
        .reshape(rows, 4 * runs);
  }

  /** Adds the products of the four weights in the low half of each word. */
  @CodeReflection
  private Tensor addHalf(Tensor sums, Tensor words, Tensor x) {
    Tensor[] even = x.split()[0].split();
    Tensor[] odd = x.split()[1].split();
    return sums.add(integer(words, 0).mul(even[0]))
        .add(integer(words, 4).mul(odd[0]))
        .add(integer(words, 8).mul(even[1]))
        .add(integer(words, 12).mul(odd[1]));
  }

  /** The bits stay where they are, in the mantissa of a float in which they count as whole ones. */
  @CodeReflection
  private Tensor integer(Tensor words, int shift) {
    int power = 23 - shift;
    Tensor biased = words.and(15 << shift).or(runTimeZero() + (127 + power << 23));
    return biased.bitcast(float.class).sub((1 << power) + 8f);
  }

  /** One instruction can mask and merge, but only with one constant. */
  @CodeReflection
  private int runTimeZero() {
    return bits.size(1) >>> 31;
  }

  /** Puts integers into the mantissas of a power of two, since a GPU converts them slowly. */
  @CodeReflection
  private Tensor pairs(Tensor words, int j, Class<?> type) {
    Tensor both = words.ushr(4 * j).and(0x000F_000F);
    if (type == float.class) {
      return join(both.and(15), both.ushr(16)).or(0x4B00_0000).bitcast(type).sub(0x1p23f + 8);
    }
    both = both.or(runTimeZero() + (type == BFloat16.class ? 0x4300_4300 : 0x6400_6400));
    Tensor biased = join(both.to(short.class), both.ushr(16).to(short.class)).bitcast(type);
    return biased.sub(full(type, type == BFloat16.class ? 136 : 1032));
  }
}
