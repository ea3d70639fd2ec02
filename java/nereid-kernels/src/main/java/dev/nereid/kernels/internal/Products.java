package dev.nereid.kernels.internal;

import static dev.nereid.kernels.Activation.NONE;
import static dev.nereid.kernels.Activation.RELU;
import static dev.nereid.kernels.internal.Operands.DOUBLES;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.BFloat16;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Triton.Precision;
import dev.nereid.kernels.Activation;
import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Planning.Chip;
import dev.nereid.kernels.internal.ProductKernels.Slabs;
import java.util.List;
import java.util.stream.Stream;

/** Plans matrix products. */
public final class Products {
  private static final Kernel PRODUCT = Kernel.of(ProductKernels.class, "product");
  private static final Kernel GROUPED = Kernel.of(ProductKernels.class, "groupedProduct");
  private static final List<Class<?>> BYTES = List.of(byte.class);
  private static final List<Class<?>> INPUT_TYPES =
      List.of(float.class, Float16.class, BFloat16.class, Float8E4M3.class, Float8E5M2.class);
  private static final List<Class<?>> LEFT_TYPES =
      Stream.concat(INPUT_TYPES.stream(), DOUBLES.stream()).toList();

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
    check.apart("c", check.output("c", c, results(a)), "a", a);
    check.apart("c", c, "b", b);
    return products.plan(a, b, "c", c, options);
  }

  public static List<Launch> linear(
      Planning planning, Matrix x, Matrix weights, Matrix y, MatmulOptions options) {
    var products = new Products(planning, "linear");
    Operands check = products.check;
    check.input("weights", weights, partners(check.input("x", x, LEFT_TYPES)));
    check.require(
        x.columns() == weights.columns(), "x is %s and weights is %s, so K differs", x, weights);
    check.apart("y", check.output("y", y, results(x)), "x", x);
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

  public static List<Launch> groupedLinear(
      Planning planning, Matrix x, Matrix weights, Matrix starts, Matrix y, MatmulOptions options) {
    var check = new Operands("groupedLinear");
    check.input("weights", weights, partners(check.input("x", x, INPUT_TYPES)));
    int m = x.rows();
    int n = weights.rows();
    int k = weights.columns();
    check.shape("x", x, 1, m, k);
    check.shape("y", check.output("y", y, FLOATS), 1, m, n);
    check.require(weights.batches() > 0, "weights is %s, but must have a matrix", weights);
    Segments groups = Segments.of(check, "starts", starts, weights.batches(), m);
    check.apart("y", y, "x", x);
    check.apart("y", y, "weights", weights);
    check.apart("y", y, "starts", starts);
    Epilogue epilogue = Epilogue.of(planning, check, "y", y, options);

    Matrix b = weights.transposed();
    ProductShape shape = ProductShape.of(1, k, x, b, y, options).inGroups(groups.count());
    Tiling tiling = ProductTiles.chooseForGroups(planning, shape);
    int most = tiling.grid(check, groups.slots(tiling.rows()), 1, n).x();
    // A processor holds one program with a large tile, and several with small ones.
    int each = planning.chip == Chip.HOPPER && tiling.rows() == 128 ? 1 : 4;
    return List.of(
        tiling
            .launch(GROUPED, Grid.of(Math.clamp(most, 1, each * planning.processors)))
            .pass(Batch.of(x), Batch.of(b), groups, n, k)
            .pass(tiling.rows(), tiling.columns(), tiling.depth(), precision(options))
            .pass(Batch.of(y), epilogue));
  }

  private static List<Class<?>> partners(Matrix a) {
    return FLOATS.contains(a.element())
        ? List.of(a.element(), byte.class, Float8E4M3.class, Float8E5M2.class)
        : List.of(a.element());
  }

  private static List<Class<?>> results(Matrix a) {
    return a.element() == double.class ? DOUBLES : FLOATS;
  }

  static Precision precision(MatmulOptions options) {
    return options.tf32() ? Precision.TF32 : Precision.IEEE;
  }

  private List<Launch> plan(Matrix a, Matrix b, String name, Matrix c, MatmulOptions options) {
    int batches = a.batches() == 1 ? b.batches() : a.batches();
    check.require(b.batches() == 1 || b.batches() == batches, "%s and %s differ in batches", a, b);
    check.shape(name, c, batches, a.rows(), b.columns());
    Epilogue epilogue = Epilogue.of(planning, check, name, c, options);
    Activation activation = options.activation();
    check.require(
        a.element() != double.class || activation == NONE || activation == RELU,
        "%s has only the precision of float, so doubles cannot have it",
        activation);

    ProductShape shape = ProductShape.of(batches, a.columns(), a, b, c, options);
    if (!shape.onTensorCores() && a.element() == float.class && planning.chip != Chip.HOST) {
      epilogue = epilogue.alwaysScaling();
    }
    Tiling tiling = ProductTiles.choose(planning, shape);
    int stretch = Math.ceilDiv(shape.k(), tiling.depth() * tiling.splits()) * tiling.depth();
    if (stretch >= shape.k() || batches != 1 || shape.m() == 0 || shape.n() == 0) {
      Batch left = inSlabs(a, batchStride(a));
      Batch right = inSlabs(b, batchStride(b));
      return List.of(
          product(tiling, shape, batches, left, right, shape.k())
              .pass(batches == 1 ? Slabs.ONE : Slabs.BATCHES, precision(options))
              .pass(Batch.of(c), epilogue));
    }

    int stretches = Math.ceilDiv(shape.k(), stretch);
    Batch left = inSlabs(a, (long) stretch * a.columnStride());
    Batch right = inSlabs(b, (long) stretch * b.rowStride());
    Launch product =
        product(tiling, shape, stretches, left, right, stretch)
            .pass(Slabs.STRETCHES_OF_K, precision(options));
    Class<?> sums = ProductKernels.sumType(a.element());
    return Stretches.plan(planning, check, product, stretches, sums, c, epilogue);
  }

  private Launch product(
      Tiling tiling, ProductShape shape, int slabs, Batch a, Batch b, int stretch) {
    return tiling
        .launch(PRODUCT, tiling.grid(check, slabs, shape.m(), shape.n()))
        .pass(a, b, shape.m(), shape.n(), shape.k(), stretch)
        .pass(tiling.rows(), tiling.columns(), tiling.depth())
        .pass(ProductTiles.takesOneStep(tiling, stretch))
        .pass(shape.m() <= tiling.rows() && (slabs == 1 || b.batchStride() != 0));
  }

  private static Batch inSlabs(Matrix matrix, long stride) {
    return new Batch(Ptr.of(matrix.data()), stride, matrix.rowStride(), matrix.columnStride());
  }

  private static long batchStride(Matrix matrix) {
    return matrix.batches() == 1 ? 0 : matrix.batchStride();
  }
}
