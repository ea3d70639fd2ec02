package dev.nereid.kernels.internal;

import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Triton.Precision;
import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Operands.Vector;
import dev.nereid.kernels.internal.ProductKernels.Slabs;
import java.util.List;
import java.util.Optional;

/** Plans matrix products. */
public final class Products {
  private static final Kernel PRODUCT = Kernel.of(ProductKernels.class, "product");
  private static final Kernel SUM_STRETCHES = Kernel.of(ProductKernels.class, "sumStretches");
  private static final List<Class<?>> BYTES = List.of(byte.class);
  private static final List<Class<?>> LEFT_TYPES =
      List.of(float.class, Float16.class, BFloat16.class, Float8E4M3.class, Float8E5M2.class);
  private static final int SUM_TILE = 512;

  /** Rows of partial sums start on multiples of this, so that they move in wide accesses. */
  private static final int SUM_ALIGNMENT = 16;

  private final Planning planning;
  private final Operands check;

  private Products(Planning planning, String method) {
    this.planning = planning;
    this.check = new Operands(method);
  }

  public static List<Launch> matmul(
      Planning planning, Matrix a, Matrix b, Matrix c, MatmulOptions options) {
    var products = new Products(planning, "matmul");
    Operands check = products.check;
    check.input("b", b, partners(check.input("a", a, LEFT_TYPES)));
    check.require(a.columns() == b.rows(), "a is %s and b is %s, so K differs", a, b);
    check.apart("c", check.output("c", c, FLOATS), "a", a);
    check.apart("c", c, "b", b);
    return products.plan(a, b, "c", c, options);
  }

  public static List<Launch> linear(
      Planning planning, Matrix x, Matrix weights, Matrix y, MatmulOptions options) {
    var products = new Products(planning, "linear");
    Operands check = products.check;
    check.input("weights", weights, partners(check.input("x", x, FLOATS)));
    check.require(
        x.columns() == weights.columns(), "x is %s and weights is %s, so K differs", x, weights);
    check.apart("y", check.output("y", y, FLOATS), "x", x);
    check.apart("y", y, "weights", weights);
    return products.plan(x, weights.transposed(), "y", y, options);
  }

  public static List<Launch> addInt8Product(Planning planning, Matrix a, Matrix b, Matrix c) {
    var products = new Products(planning, "addInt8Product");
    Operands check = products.check;
    check.input("a", a, BYTES);
    check.input("b", b, BYTES);
    check.require(a.columns() == b.rows(), "a is %s and b is %s, so K differs", a, b);
    check.apart("c", check.output("c", c, List.of(int.class)), "a", a);
    check.apart("c", c, "b", b);
    return products.plan(a, b, "c", c, MatmulOptions.NONE.accumulating());
  }

  private static List<Class<?>> partners(Matrix a) {
    return FLOATS.contains(a.element()) ? List.of(a.element(), byte.class) : List.of(a.element());
  }

  private List<Launch> plan(Matrix a, Matrix b, String name, Matrix c, MatmulOptions options) {
    int batches = a.batches() == 1 ? b.batches() : a.batches();
    check.require(options != null, "options is null");
    check.require(b.batches() == 1 || b.batches() == batches, "%s and %s differ in batches", a, b);
    check.shape(name, c, batches, a.rows(), b.columns());
    Object[] result = result(c, options);
    options.columnScales().ifPresent(scales -> check.apart(name, c, "columnScales", scales));
    options.bias().ifPresent(bias -> check.apart(name, c, "bias", bias));

    boolean ieee = a.element() == float.class && !options.tf32();
    var shape =
        new ProductTiles.Shape(
            batches,
            c.rows(),
            c.columns(),
            a.columns(),
            ProductTiles.Operand.of(a),
            ProductTiles.Operand.of(b),
            ProductTiles.Operand.of(c),
            !ieee);
    Tiling tiling = ProductTiles.choose(planning, shape);
    Precision precision = options.tf32() ? Precision.TF32 : Precision.IEEE;
    int stretch = Math.ceilDiv(shape.k(), tiling.depth() * tiling.splits()) * tiling.depth();
    if (stretch >= shape.k() || batches != 1 || shape.m() == 0 || shape.n() == 0) {
      Slabs slabs = batches == 1 ? Slabs.ONE : Slabs.BATCHES;
      return List.of(
          product(tiling, shape, batches, a, batchStride(a), b, batchStride(b), 0)
              .pass(slabs, precision)
              .pass(result));
    }

    int stretches = Math.ceilDiv(shape.k(), stretch);
    Matrix partial = partialSums(a.element() == byte.class ? int.class : float.class, stretches, c);
    long aSlab = (long) stretch * a.columnStride();
    long bSlab = (long) stretch * b.rowStride();
    return List.of(
        product(tiling, shape, stretches, a, aSlab, b, bSlab, stretch)
            .pass(Slabs.STRETCHES_OF_K, precision)
            .pass(result(partial, MatmulOptions.NONE)),
        sumOf(partial).pass(result));
  }

  private Launch product(
      Tiling tiling,
      ProductTiles.Shape shape,
      int slabs,
      Matrix a,
      long aSlab,
      Matrix b,
      long bSlab,
      int stretch) {
    return tiling
        .launch(PRODUCT, grid(slabs, shape.m(), shape.n(), tiling))
        .pass(a.data(), aSlab, a.rowStride(), a.columnStride())
        .pass(b.data(), bSlab, b.rowStride(), b.columnStride())
        .pass(shape.m(), shape.n(), shape.k(), stretch)
        .pass(tiling.rows(), tiling.columns(), tiling.depth())
        .pass(ProductTiles.takesOneStep(tiling.depth(), shape))
        .pass(shape.m() <= tiling.rows() && (slabs == 1 || bSlab != 0));
  }

  private Matrix partialSums(Class<?> element, int stretches, Matrix c) {
    int pitch = Math.ceilDiv(c.columns(), SUM_ALIGNMENT) * SUM_ALIGNMENT;
    long each = (long) c.rows() * pitch;
    Object scratch = planning.scratch(element, check.count(stretches * each, "partial sums"));
    return Matrix.strided(scratch, stretches, c.rows(), c.columns(), each, pitch, 1);
  }

  private Launch sumOf(Matrix partial) {
    int width = partial.columns() <= 64 ? 16 : partial.rows() < 4 ? SUM_TILE : 128;
    Tiling tiling = Tiling.of(SUM_TILE / width, width, 4);
    return tiling
        .launch(SUM_STRETCHES, grid(1, partial.rows(), partial.columns(), tiling))
        .pass(partial.data(), partial.batches(), partial.rowStride())
        .pass(partial.rows(), partial.columns(), tiling.rows(), tiling.columns());
  }

  private Grid grid(int slabs, int m, int n, Tiling tiling) {
    long tiles = (long) Math.ceilDiv(m, tiling.rows()) * Math.ceilDiv(n, tiling.columns());
    return Grid.of(check.count(slabs * tiles, "tiles"));
  }

  /** The arguments that both kernels end with. */
  private Object[] result(Matrix c, MatmulOptions options) {
    Vector scales = perColumn("columnScales", options.columnScales(), c);
    Vector bias = perColumn("bias", options.bias(), c);
    return new Object[] {
      c.data(),
      batchStride(c),
      c.rowStride(),
      c.columnStride(),
      options.scale(),
      scales.data(),
      scales.stride(),
      bias.data(),
      bias.stride(),
      options.scale() != 1,
      options.columnScales().isPresent(),
      options.bias().isPresent(),
      options.activation(),
      options.accumulates()
    };
  }

  private Vector perColumn(String name, Optional<Matrix> operand, Matrix c) {
    return operand
        .map(vector -> check.vector(name, vector, FLOATS, c.columns()))
        .orElseGet(() -> new Vector(planning.nothing(), 1));
  }

  private static long batchStride(Matrix matrix) {
    return matrix.batches() == 1 ? 0 : matrix.batchStride();
  }
}
