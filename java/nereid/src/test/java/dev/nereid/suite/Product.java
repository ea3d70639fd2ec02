package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.View;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * A matrix product to check, and the two ways in which people write one. Small whole operands make
 * the result exact, and what lies between the rows would spoil it.
 */
final class Product {
  static final Kernel WITH_VIEWS = Kernel.of(Product.class, "withViews");
  static final Kernel WITH_POINTERS = Kernel.of(Product.class, "withPointers");
  static final List<Kernel> KERNELS = List.of(WITH_VIEWS, WITH_POINTERS);

  private static final int BAND = 4;

  enum Form {
    PLAIN,
    TF32,
    /** Adds the product to what the result held. */
    ONTO
  }

  private final Type left;
  private final int[] sizes;
  private Type right;
  private Type result;
  private int[] tile = {64, 64, 32};
  private int pitch;
  private int skew;
  private boolean transA;
  private boolean transB;
  private Form form = Form.PLAIN;

  Product(Type type, int m, int n, int k) {
    left = type;
    right = type;
    result = type.accumulator();
    sizes = new int[] {m, n, k};
    pitch = cdiv(Math.max(m, Math.max(n, k)), 16) * 16;
  }

  Product times(Type type) {
    right = type;
    return this;
  }

  Product into(Type type) {
    result = type;
    return this;
  }

  Product tiled(int... mnk) {
    tile = mnk;
    return this;
  }

  /** Sets the distance between rows, which is otherwise a multiple of 16. */
  Product pitched(int elements) {
    pitch = elements;
    return this;
  }

  /** Starts each matrix this far into its memory. */
  Product skewed(int elements) {
    skew = elements;
    return this;
  }

  /** Takes {@code nn}, {@code nt}, {@code tn} or {@code tt}: which operands are transposed. */
  Product laidOut(String layout) {
    transA = layout.charAt(0) == 't';
    transB = layout.charAt(1) == 't';
    return this;
  }

  Product as(Form other) {
    form = other;
    return this;
  }

  @CodeReflection
  static void withViews(
      Ptr a,
      Ptr b,
      Ptr c,
      int m,
      int n,
      int k,
      int am,
      int ak,
      int bk,
      int bn,
      int cm,
      @Constant int BM,
      @Constant int BN,
      @Constant int BK,
      @Constant Form form) {
    TiledView left = a.shaped(m, k).strided(am, ak).tiled(BM, BK);
    TiledView right = b.shaped(k, n).strided(bk, bn).tiled(BK, BN);
    TiledView result = c.shaped(m, n).strided(cm, 1).tiled(BM, BN);
    int i = programId(0) / result.tiles(1);
    int j = programId(0) % result.tiles(1);
    Tensor sum = form == Form.ONTO ? result.load(i, j) : zeros(accumulator(a), BM, BN);
    for (int step = 0; step < left.tiles(1); step++) {
      sum = dot(left.load(i, step), right.load(step, j), sum, precision(form));
    }
    result.store(sum.to(c.elementType()), i, j);
  }

  @CodeReflection
  static void withPointers(
      Ptr a,
      Ptr b,
      Ptr c,
      int m,
      int n,
      int k,
      int am,
      int ak,
      int bk,
      int bn,
      int cm,
      @Constant int BM,
      @Constant int BN,
      @Constant int BK,
      @Constant Form form) {
    int perBand = BAND * cdiv(n, BN);
    int top = programId(0) / perBand * BAND;
    int height = Math.min(cdiv(m, BM) - top, BAND);
    Tensor rows = arange(0, BM).add((top + programId(0) % perBand % height) * BM).expand(1);
    Tensor columns = arange(0, BN).add(programId(0) % perBand / height * BN).expand(0);
    Tensor depth = arange(0, BK);
    Tensor left = a.add(rows.mod(m).mul(am).add(depth.expand(0).mul(ak)));
    Tensor right = b.add(depth.expand(1).mul(bk).add(columns.mod(n).mul(bn)));
    Tensor sum = zeros(accumulator(a), BM, BN);
    for (int step = 0; step < cdiv(k, BK); step++) {
      Tensor x = load(left, depth.expand(0).lt(k - step * BK));
      Tensor y = load(right, depth.expand(1).lt(k - step * BK));
      sum = sum.add(dot(x, y, precision(form)));
      left = left.add(BK * ak);
      right = right.add(BK * bk);
    }
    Tensor cells = c.add(rows.mul(cm)).add(columns);
    Tensor inside = rows.lt(m).and(columns.lt(n));
    if (form == Form.ONTO) {
      sum = sum.add(load(cells, inside));
    }
    store(cells, sum.to(c.elementType()), inside);
  }

  @CodeReflection
  private static Class<?> accumulator(Ptr operand) {
    Class<?> type = operand.elementType();
    return type == byte.class ? int.class : type == double.class ? double.class : float.class;
  }

  @CodeReflection
  private static Precision precision(Form form) {
    return form == Form.TF32 ? Precision.TF32 : Precision.IEEE;
  }

  void launch(TestDevice device, Kernel kernel, View a, View b, View c) {
    device.launch(kernel, grid(), arguments(a, b, c));
  }

  private Grid grid() {
    return Grid.of(cdiv(sizes[0], tile[0]) * cdiv(sizes[1], tile[1]));
  }

  /** Returns zeroed matrices that end with their last elements. Each must be row-major. */
  View[] tightMatrices() {
    return new View[] {
      Numbers.of(left, (sizes[0] - 1) * pitch + sizes[2], _ -> 0).view(),
      Numbers.of(right, (sizes[2] - 1) * pitch + sizes[1], _ -> 0).view(),
      Numbers.of(result, (sizes[0] - 1) * pitch + sizes[1], _ -> 0).view()
    };
  }

  Object[] arguments(View a, View b, View c) {
    return new Object[] {
      a,
      b,
      c,
      sizes[0],
      sizes[1],
      sizes[2],
      transA ? 1 : pitch,
      transA ? pitch : 1,
      transB ? 1 : pitch,
      transB ? pitch : 1,
      pitch,
      tile[0],
      tile[1],
      tile[2],
      form
    };
  }

  void check(TestDevice device, Kernel kernel) {
    check(device.device(), device.configure(kernel));
  }

  void check(Device device, Kernel kernel) {
    int m = sizes[0];
    int n = sizes[1];
    int k = sizes[2];
    Numbers a = transA ? operand(left, k, m, 1) : operand(left, m, k, 1);
    Numbers b = transB ? operand(right, n, k, 2) : operand(right, k, n, 2);
    Numbers before = Numbers.small(result, skew + m * pitch, 9, 3);
    Numbers c = Numbers.ofBits(result, before.length, before::bits);
    device.launch(kernel, grid(), arguments(skewedView(a), skewedView(b), skewedView(c)));

    double[][] rows = lines(a, m, transA);
    double[][] columns = lines(b, n, !transB);
    for (int i = 0; i < m * pitch; i++) {
      int row = i / pitch;
      int column = i % pitch;
      double sum = column >= n || form == Form.ONTO ? before.real(skew + i) : 0;
      for (int at = 0; at < k && column < n; at++) {
        sum += rows[row][at] * columns[column][at];
      }
      assertEquals(
          result.cast(sum).doubleValue(),
          c.real(skew + i),
          0,
          () -> "[" + row + ", " + column + "] of " + this + ", " + kernel);
    }
  }

  /** The last row ends the memory, so that reading on is a fault. */
  private Numbers operand(Type type, int height, int width, long seed) {
    var random = new Random(seed);
    Number gap = type.isFloating() ? (Number) Double.NaN : (Number) 99;
    return Numbers.of(
        type,
        skew + Math.max((height - 1) * pitch + width, 1),
        i -> i >= skew && (i - skew) % pitch < width ? random.nextInt(-4, 5) : gap);
  }

  private View skewedView(Numbers matrix) {
    return matrix.view().slice(skew, matrix.length - skew);
  }

  /** Returns an operand's vectors along K. */
  private double[][] lines(Numbers matrix, int count, boolean strided) {
    var lines = new double[count][];
    Arrays.setAll(
        lines,
        line ->
            IntStream.range(0, sizes[2])
                .map(at -> strided ? at * pitch + line : line * pitch + at)
                .mapToDouble(at -> matrix.real(skew + at))
                .toArray());
    return lines;
  }

  @Override
  public String toString() {
    return "%s %s%s x %s%s -> %s, sizes %s, tile %s, pitch %d, skew %d"
        .formatted(
            form,
            left,
            transA ? "'" : "",
            right,
            transB ? "'" : "",
            result,
            Arrays.toString(sizes),
            Arrays.toString(tile),
            pitch,
            skew);
  }
}
