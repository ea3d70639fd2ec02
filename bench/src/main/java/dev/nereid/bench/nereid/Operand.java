package dev.nereid.bench.nereid;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.kernels.Matrix;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** A matrix on the device, with a copy on the host from its first use there. */
final class Operand implements AutoCloseable {
  private static final int CHUNK = 1 << 18;

  final Type type;
  final int rows;
  final int columns;
  final Buffer buffer;
  private final boolean columnMajor;
  private final Arena arena = Arena.ofShared();
  private MemorySegment host;

  Operand(Device device, Type type, int rows, int columns, boolean columnMajor) {
    this.type = type;
    this.rows = rows;
    this.columns = columns;
    this.columnMajor = columnMajor;
    this.buffer = device.allocate(type.element, (long) rows * columns);
  }

  int rowStride() {
    return columnMajor ? 1 : columns;
  }

  int columnStride() {
    return columnMajor ? rows : 1;
  }

  Matrix matrix() {
    return columnMajor
        ? Matrix.of(buffer, columns, rows).transposed()
        : Matrix.of(buffer, rows, columns);
  }

  /** The memory, in its own order, with a shape. */
  DeviceArray array(int... shape) {
    return DeviceArray.of(buffer, shape);
  }

  double get(int row, int column) {
    return type.get(host, (long) row * rowStride() + (long) column * columnStride());
  }

  double[] row(int row) {
    return IntStream.range(0, columns).mapToDouble(column -> get(row, column)).toArray();
  }

  double[] times(double[] vector) {
    return IntStream.range(0, rows).parallel().mapToDouble(row -> dot(row, vector)).toArray();
  }

  double dot(int row, double[] vector) {
    double sum = 0;
    for (int column = 0; column < columns; column++) {
      sum += get(row, column) * vector[column];
    }
    return sum;
  }

  /** The Frobenius norm of the host's copy; NaN if a float is still poisoned. */
  double norm() {
    return Math.sqrt(chunks().mapToDouble(this::sumOfSquares).sum());
  }

  private double sumOfSquares(long start) {
    double sum = 0;
    for (long i = start, end = endOf(start); i < end; i++) {
      double value = type.get(host, i);
      sum += value * value;
    }
    return sum;
  }

  void fill(long seed, ToDoubleFunction<SplittableRandom> distribution) {
    MemorySegment memory = host();
    chunks()
        .forEach(
            start -> {
              var random = new SplittableRandom(seed << 40 | start);
              for (long i = start, end = endOf(start); i < end; i++) {
                type.set(memory, i, distribution.applyAsDouble(random));
              }
            });
    buffer.copyFrom(memory);
  }

  /** Sets every bit, which gives NaN in each float type and -1 in the integers. */
  void poison() {
    MemorySegment memory = host();
    chunks()
        .map(start -> start * type.bytes)
        .forEach(
            at ->
                memory
                    .asSlice(at, Math.min((long) CHUNK * type.bytes, memory.byteSize() - at))
                    .fill((byte) -1));
    buffer.copyFrom(memory);
  }

  void download() {
    buffer.copyTo(host());
  }

  private MemorySegment host() {
    if (host == null) {
      host = arena.allocate(buffer.length() * type.bytes, Long.BYTES);
    }
    return host;
  }

  private LongStream chunks() {
    return LongStream.range(0, Math.ceilDiv(buffer.length(), CHUNK)).parallel().map(i -> i * CHUNK);
  }

  private long endOf(long start) {
    return Math.min(start + CHUNK, buffer.length());
  }

  @Override
  public void close() {
    arena.close();
    buffer.close();
  }
}
