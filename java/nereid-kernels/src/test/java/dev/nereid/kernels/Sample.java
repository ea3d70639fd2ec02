package dev.nereid.kernels;

import static dev.nereid.junit.KernelAssertions.assertClose;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.View;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** A matrix of random numbers in host memory, read as doubles. Results start out random too. */
record Sample(MemorySegment memory, Matrix matrix) {
  interface Formula {
    double at(int batch, int row, int column);
  }

  static Sample of(SplittableRandom random, Class<?> type, int rows, int columns) {
    return of(random, type, 1, rows, columns);
  }

  static Sample of(SplittableRandom random, Class<?> type, int batches, int rows, int columns) {
    int count = batches * rows * columns;
    int width = type == float.class || type == int.class ? 4 : isHalf(type) ? 2 : 1;
    MemorySegment memory = Arena.ofAuto().allocate((long) count * width, 16);
    var sample = new Sample(memory, Matrix.batched(View.of(memory, type), batches, rows, columns));
    for (int i = 0; i < count; i++) {
      sample.set(
          i,
          type.isPrimitive() && type != float.class
              ? random.nextInt(-128, 128)
              : (float) random.nextGaussian());
    }
    return sample;
  }

  private static boolean isHalf(Class<?> type) {
    return type == Float16.class || type == BFloat16.class;
  }

  /** Half the gap between neighbouring values of a type, relative to the lower one. */
  static double rounding(Class<?> type) {
    return type == Float16.class
        ? 0x1p-11
        : type == BFloat16.class ? 0x1p-8 : type == float.class ? 0x1p-24 : 0;
  }

  Sample transposed() {
    return new Sample(memory, matrix.transposed());
  }

  /** Copies the elements, in the order of their memory, to a device. */
  DeviceArray on(Device device) {
    return DeviceArray.of(
        device.upload(matrix.data()), matrix.batches(), matrix.rows(), matrix.columns());
  }

  /** Overwrites the elements with those of an array of as many. */
  Sample from(DeviceArray array) {
    array.copyTo(matrix.data());
    return this;
  }

  void set(long i, float value) {
    Class<?> type = matrix.element();
    if (type == float.class) {
      memory.setAtIndex(JAVA_FLOAT, i, value);
    } else if (type == int.class) {
      memory.setAtIndex(JAVA_INT, i, (int) value);
    } else if (isHalf(type)) {
      short bits =
          type == Float16.class ? Float16.valueOf(value).bits() : BFloat16.valueOf(value).bits();
      memory.setAtIndex(JAVA_SHORT, i, bits);
    } else if (type == byte.class) {
      memory.set(JAVA_BYTE, i, (byte) value);
    } else {
      byte bits =
          type == Float8E4M3.class
              ? Float8E4M3.valueOf(value).bits()
              : Float8E5M2.valueOf(value).bits();
      memory.set(JAVA_BYTE, i, bits);
    }
  }

  /** A single matrix stands for every batch. */
  double get(int batch, int row, int column) {
    long i =
        (matrix.batches() == 1 ? 0 : batch * matrix.batchStride())
            + (long) row * matrix.rowStride()
            + (long) column * matrix.columnStride();
    Class<?> type = matrix.element();
    if (type == float.class) {
      return memory.getAtIndex(JAVA_FLOAT, i);
    } else if (type == int.class) {
      return memory.getAtIndex(JAVA_INT, i);
    } else if (isHalf(type)) {
      short bits = memory.getAtIndex(JAVA_SHORT, i);
      return (type == Float16.class ? Float16.ofBits(bits) : BFloat16.ofBits(bits)).doubleValue();
    }
    byte bits = memory.get(JAVA_BYTE, i);
    if (type == byte.class) {
      return bits;
    }
    return (type == Float8E4M3.class ? Float8E4M3.ofBits(bits) : Float8E5M2.ofBits(bits))
        .doubleValue();
  }

  double[] row(int batch, int row) {
    return IntStream.range(0, matrix.columns()).mapToDouble(i -> get(batch, row, i)).toArray();
  }

  double[] values() {
    return tabulate(this::get);
  }

  double[] tabulate(Formula formula) {
    int rows = matrix.rows();
    int columns = matrix.columns();
    return IntStream.range(0, matrix.batches() * rows * columns)
        .parallel()
        .mapToDouble(i -> formula.at(i / columns / rows, i / columns % rows, i % columns))
        .toArray();
  }

  /** Allows the errors of the arithmetic, and one rounding to this matrix's type. */
  void assertHolds(double[] expected, double absolute, double relative) {
    double denormal = matrix.element() == Float16.class ? 0x1p-25 : 0;
    assertClose(expected, values(), absolute + denormal, relative + rounding(matrix.element()));
  }
}
