package dev.nereid.kernels;

import dev.nereid.Buffer;
import dev.nereid.DeviceArray;
import dev.nereid.NereidException;
import dev.nereid.View;

/**
 * Memory read as a matrix, or as a batch of matrices of one shape. It shares the memory and copies
 * nothing. A vector is a matrix of one row or one column.
 *
 * <p>The data of each factory is a primitive array, a {@link View} or a {@link Buffer}. A factory
 * throws {@link NereidException} if the shape does not fit the data.
 */
public final class Matrix {
  private final Object data;
  private final Class<?> element;
  private final int batches;
  private final int rows;
  private final int columns;
  private final long batchStride;
  private final int rowStride;
  private final int columnStride;

  private Matrix(
      Object data, int batches, int rows, int columns, long batchStride, int row, int column) {
    this.data = data;
    this.element = data instanceof Buffer buffer ? buffer.element() : viewOf(data).element();
    this.batches = batches;
    this.rows = rows;
    this.columns = columns;
    this.batchStride = batchStride;
    this.rowStride = row;
    this.columnStride = column;
  }

  /**
   * Returns all the data as one row.
   *
   * @param data the elements
   * @return the vector
   */
  public static Matrix vector(Object data) {
    long length = lengthOf(memoryOf(data));
    if (length > Integer.MAX_VALUE) {
      throw new NereidException("a vector has at most 2^31 - 1 elements, not " + length);
    }
    return of(data, 1, (int) length);
  }

  /**
   * Returns a row-major matrix.
   *
   * @param data exactly {@code rows * columns} elements
   * @param rows the number of rows
   * @param columns the number of columns
   * @return the matrix
   */
  public static Matrix of(Object data, int rows, int columns) {
    return batched(data, 1, rows, columns);
  }

  /**
   * Returns an array's own shape and strides as a matrix. A single axis is one row, and the axes
   * before the last two are the batch.
   *
   * @param array an array whose batch axes {@link DeviceArray#reshape} can merge
   * @return the vector, matrix or batch
   */
  public static Matrix of(DeviceArray array) {
    if (array == null) {
      throw new NereidException("the array is null");
    }
    int rank = array.rank();
    long batches = 1;
    for (int axis = 0; axis < rank - 2; axis++) {
      batches *= array.size(axis);
    }
    int rows = rank < 2 ? 1 : array.size(-2);
    int columns = rank < 1 ? 1 : array.size(-1);
    DeviceArray batch = array.reshape(narrow(batches, array), rows, columns);
    long batchStride = batch.stride(0);
    // A single row may have any stride. This one spaces the rows of a batch evenly.
    long rowStride = rows == 1 ? Math.min(batchStride, Integer.MAX_VALUE) : batch.stride(1);
    return strided(
        batch.buffer(),
        batch.size(0),
        rows,
        columns,
        batchStride,
        narrow(rowStride, array),
        narrow(batch.stride(2), array));
  }

  private static int narrow(long number, DeviceArray array) {
    if (number > Integer.MAX_VALUE) {
      throw new NereidException(array + " has a batch or a stride of more than 2^31 - 1");
    }
    return (int) number;
  }

  /**
   * Returns row-major matrices that follow one another.
   *
   * @param data exactly {@code batches * rows * columns} elements
   * @param batches the number of matrices
   * @param rows the number of rows of each
   * @param columns the number of columns of each
   * @return the batch
   */
  public static Matrix batched(Object data, int batches, int rows, int columns) {
    Matrix matrix = strided(data, batches, rows, columns, (long) rows * columns, columns, 1);
    if (lengthOf(matrix.data) != (long) batches * rows * columns) {
      throw matrix.misfit();
    }
    return matrix;
  }

  /**
   * Returns matrices with any layout, starting at the data's first element. No size or stride may
   * be negative, and the elements of a result must not overlap.
   *
   * @param data enough elements to hold the last one
   * @param batches the number of matrices
   * @param rows the number of rows of each
   * @param columns the number of columns of each
   * @param batchStride the distance in elements from one matrix to the next
   * @param rowStride the distance from one row to the next
   * @param columnStride the distance from one column to the next
   * @return the batch
   */
  public static Matrix strided(
      Object data,
      int batches,
      int rows,
      int columns,
      long batchStride,
      int rowStride,
      int columnStride) {
    var matrix =
        new Matrix(memoryOf(data), batches, rows, columns, batchStride, rowStride, columnStride);
    if ((batches | rows | columns | batchStride | rowStride | columnStride) < 0) {
      throw new NereidException(
          "%s with strides %d, %d and %d has a negative size or stride"
              .formatted(matrix, batchStride, rowStride, columnStride));
    }
    // In double, which is exact for every length that memory can have and cannot overflow.
    double last =
        (batches - 1.0) * batchStride + (rows - 1.0) * rowStride + (columns - 1.0) * columnStride;
    if (batches > 0 && rows > 0 && columns > 0 && last >= lengthOf(matrix.data)) {
      throw matrix.misfit();
    }
    return matrix;
  }

  private static Object memoryOf(Object data) {
    if (!(data instanceof Buffer
        || data instanceof View
        || data != null && data.getClass().isArray())) {
      throw new NereidException(
          "a matrix's data must be a primitive array, a View or a Buffer, not "
              + (data == null ? "null" : data.getClass().getName()));
    }
    return data;
  }

  private static View viewOf(Object host) {
    return host instanceof View view ? view : View.of(host, host.getClass().componentType());
  }

  private static long lengthOf(Object memory) {
    return memory instanceof Buffer buffer ? buffer.length() : viewOf(memory).length();
  }

  private NereidException misfit() {
    return new NereidException(this + " does not fit data of " + lengthOf(data) + " elements");
  }

  /**
   * Swaps the rows and the columns of each matrix.
   *
   * @return the same memory, read the other way
   */
  public Matrix transposed() {
    return new Matrix(data, batches, columns, rows, batchStride, columnStride, rowStride);
  }

  /** {@return the array, {@link View} or {@link Buffer} that was given} */
  public Object data() {
    return data;
  }

  /** {@return the element type, such as {@code float.class}} */
  public Class<?> element() {
    return element;
  }

  /** {@return the number of matrices} */
  public int batches() {
    return batches;
  }

  /** {@return the number of rows of each matrix} */
  public int rows() {
    return rows;
  }

  /** {@return the number of columns of each matrix} */
  public int columns() {
    return columns;
  }

  /** {@return the distance in elements from one matrix to the next} */
  public long batchStride() {
    return batchStride;
  }

  /** {@return the distance in elements from one row to the next} */
  public int rowStride() {
    return rowStride;
  }

  /** {@return the distance in elements from one column to the next} */
  public int columnStride() {
    return columnStride;
  }

  @Override
  public String toString() {
    return "%s[%s%d x %d]"
        .formatted(element.getSimpleName(), batches == 1 ? "" : batches + " x ", rows, columns);
  }
}
