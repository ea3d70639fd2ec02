package dev.nereid.kernels.internal;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.LaunchException;
import dev.nereid.kernels.Matrix;
import java.util.List;
import java.util.stream.Collectors;

/** Checks the operands of one method, and words its refusals. */
record Operands(String method) {
  static final List<Class<?>> FLOATS = List.of(float.class, Float16.class, BFloat16.class);
  static final List<Class<?>> DOUBLES = List.of(double.class);
  static final List<Class<?>> INDICES = List.of(int.class, long.class);

  /** The kernels' indices are ints, and run up to a tile past the edge. */
  private static final int LONGEST_SIDE = 1 << 30;

  /** A vector's memory, and the distance between its elements. */
  record Vector(Object data, int stride) {}

  void require(boolean condition, String format, Object... details) {
    if (!condition) {
      throw new LaunchException(method + ": " + format.formatted(details));
    }
  }

  Matrix input(String name, Matrix matrix, List<Class<?>> types) {
    require(matrix != null, "%s is null", name);
    require(
        Math.max(matrix.rows(), matrix.columns()) <= LONGEST_SIDE,
        "%s is %s, but a side may be at most 2^30",
        name,
        matrix);
    if (!types.contains(matrix.element())) {
      String names = types.stream().map(Class::getSimpleName).collect(Collectors.joining(" or "));
      require(false, "%s is %s, but its elements must be %s", name, matrix, names);
    }
    return matrix;
  }

  Matrix output(String name, Matrix matrix, List<Class<?>> types) {
    input(name, matrix, types);
    require(isDistinct(matrix), "the strides of %s make its elements overlap", name);
    return matrix;
  }

  /** Whether each axis steps over all those with smaller strides. */
  private static boolean isDistinct(Matrix matrix) {
    long[] sizes = {matrix.batches(), matrix.rows(), matrix.columns()};
    long[] strides = {matrix.batchStride(), matrix.rowStride(), matrix.columnStride()};
    for (int axis = 0; axis < sizes.length; axis++) {
      long reach = 0;
      for (int other = 0; other < sizes.length; other++) {
        if (sizes[other] == 0) {
          return true;
        }
        reach +=
            other != axis && strides[other] <= strides[axis]
                ? (sizes[other] - 1) * strides[other]
                : 0;
      }
      if (sizes[axis] > 1 && strides[axis] <= reach) {
        return false;
      }
    }
    return true;
  }

  void shape(String name, Matrix matrix, int batches, int rows, int columns) {
    require(
        matrix.batches() == batches && matrix.rows() == rows && matrix.columns() == columns,
        "%s is %s, but must be %s%d x %d",
        name,
        matrix,
        batches == 1 ? "" : batches + " x ",
        rows,
        columns);
  }

  void apart(String name, Matrix result, String otherName, Matrix other) {
    require(
        !Overlap.exists(result, other),
        "%s shares memory with %s; give it memory of its own",
        name,
        otherName);
  }

  /** A program reads an element before it writes that one, but knows nothing of the others. */
  void apartOrInPlace(String name, Matrix result, String inputName, Matrix input) {
    require(
        Overlap.isExact(result, input) || !Overlap.exists(result, input),
        "%s shares memory with %s, but not element for element; give it memory of its own, or the"
            + " same start, strides and element size",
        name,
        inputName);
  }

  Vector vector(String name, Matrix matrix, List<Class<?>> types, int length) {
    input(name, matrix, types);
    boolean isRow = matrix.rows() == 1 && matrix.columns() == length;
    boolean isColumn = matrix.columns() == 1 && matrix.rows() == length;
    require(
        matrix.batches() == 1 && (isRow || isColumn),
        "%s is %s, but must be a vector of %d",
        name,
        matrix,
        length);
    return new Vector(matrix.data(), isRow ? matrix.columnStride() : matrix.rowStride());
  }

  /** The rows of all the matrices of a batch, as one matrix. */
  Matrix stacked(String name, Matrix matrix) {
    long rows = (long) matrix.batches() * matrix.rows();
    require(
        matrix.batches() <= 1 || matrix.batchStride() == (long) matrix.rows() * matrix.rowStride(),
        "the rows of %s must be evenly spaced across its batch",
        name);
    return Matrix.strided(
        matrix.data(),
        1,
        count(rows, "rows"),
        matrix.columns(),
        0,
        matrix.rowStride(),
        matrix.columnStride());
  }

  int count(long count, String what) {
    require(count <= Integer.MAX_VALUE, "%d %s are more than 2^31 - 1", count, what);
    return (int) count;
  }

  static int bytes(Matrix matrix) {
    Class<?> type = matrix.element();
    if (type == long.class || type == double.class) {
      return 8;
    }
    return type == float.class || type == int.class ? 4 : FLOATS.contains(type) ? 2 : 1;
  }
}
