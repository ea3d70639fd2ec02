package dev.nereid;

/** The operations of {@link Triton} that find a program's place in the grid. */
public abstract sealed class GridOps permits ShapeOps {
  GridOps() {}

  /**
   * Returns this program's place in the grid.
   *
   * @param axis 0, 1 or 2
   * @return an index from 0
   */
  @CodeReflection
  public static int programId(int axis) {
    return Primitives.programId(axis);
  }

  /**
   * Returns the size of the grid.
   *
   * @param axis 0, 1 or 2
   * @return the number of programs along the axis
   */
  @CodeReflection
  public static int numPrograms(int axis) {
    return Primitives.numPrograms(axis);
  }

  /**
   * Divides, rounding up.
   *
   * @param a the dividend
   * @param b the divisor
   * @return as {@link Math#ceilDiv(int, int)}
   */
  @CodeReflection
  public static int cdiv(int a, int b) {
    return Primitives.cdiv(a, b);
  }

  /**
   * Divides, rounding up.
   *
   * @param a the dividend
   * @param b the divisor
   * @return as {@link Math#ceilDiv(int, int)}
   */
  @CodeReflection
  public static long cdiv(long a, long b) {
    return Primitives.cdiv(a, b);
  }

  /**
   * States a fact that the compiler cannot prove, such as the alignment of a loaded pitch, so that
   * it can use wider accesses. The launch fails if the fact is false.
   *
   * @param x a multiple of the factor
   * @param factor a positive constant
   * @return {@code x}, to be used in its place
   */
  @CodeReflection
  public static int multipleOf(int x, @Constant int factor) {
    return Indices.multipleOf(x, factor).intValue();
  }

  /**
   * As {@link #multipleOf(int, int)}, for a {@code long}.
   *
   * @param x a multiple of the factor
   * @param factor a positive constant
   * @return {@code x}, to be used in its place
   */
  @CodeReflection
  public static long multipleOf(long x, @Constant int factor) {
    return Indices.multipleOf(x, factor).longValue();
  }

  /**
   * As {@link #multipleOf(int, int)}, for each element. A lane that is discarded does not fail.
   *
   * @param x integers that are multiples of the factor
   * @param factor a positive constant
   * @return {@code x}, to be used in its place
   */
  @CodeReflection
  public static Tensor multipleOf(Tensor x, @Constant int factor) {
    return Indices.multipleOf(x, factor);
  }

  /**
   * Rounds a constant up to a tile size.
   *
   * @param n at most 2^30
   * @return the least power of two that is at least {@code n}
   */
  @CodeReflection
  public static int nextPowerOf2(int n) {
    Primitives.deviceAssert(n <= 1 << 30, "no int is a power of two above 2^30");
    return n <= 1 ? 1 : Integer.highestOneBit(n - 1) << 1;
  }

  /**
   * Maps row-major order to an order that walks down groups of rows, so that programs which run
   * together share their operands in the cache.
   *
   * @param i a row
   * @param j a column
   * @param rows the number of rows
   * @param columns the number of columns
   * @param group the number of rows in a group
   * @return the new row and column
   */
  @CodeReflection
  public static int[] swizzle2d(int i, int j, int rows, int columns, int group) {
    int index = i * columns + j;
    int first = index / (group * columns) * group;
    int height = Math.min(rows - first, group);
    int inGroup = index % (group * columns);
    return new int[] {first + inGroup % height, inGroup / height};
  }

  /**
   * Returns constants to loop over. {@code for (int i : staticRange(0, 4))} is unrolled, and {@code
   * i} is a constant in each copy.
   *
   * @param start the first, a constant
   * @param end the one after the last, a constant
   * @return the integers in order
   */
  @CodeReflection
  public static int[] staticRange(@Constant int start, @Constant int end) {
    int[] values = new int[Math.max(end - start, 0)];
    for (int i = 0; i < values.length; i++) {
      values[i] = start + i;
    }
    return values;
  }

  /**
   * Takes one of several pointers, arrays, records or tiles by an index that is known only at run
   * time, as {@code list[index]} does by a constant. They must be alike in type and shape.
   *
   * @param <T> the type of the elements
   * @param list at least one element
   * @param index a position in it; any other fails the launch
   * @return the element
   */
  @CodeReflection
  public static <T> T pick(T[] list, int index) {
    Primitives.staticAssert(list.length > 0, "pick needs a list with at least one element");
    Primitives.deviceAssert(index >= 0 & index < list.length, "the index is outside the list");
    T chosen = list[0];
    for (int i = 1; i < list.length; i++) {
      chosen = index == i ? list[i] : chosen;
    }
    return chosen;
  }
}
