package dev.nereid.kernels.internal;

import static dev.nereid.kernels.internal.Operands.DOUBLES;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.Activation;
import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Operands.Vector;
import java.util.Optional;

/** What {@link MatmulOptions} ask of a product's tile on its way to the result. */
record Epilogue(
    float scale,
    PerColumn scales,
    PerColumn bias,
    @Constant boolean hasScale,
    @Constant Activation activation,
    @Constant boolean accumulates) {

  record PerColumn(Ptr data, int stride, @Constant boolean isGiven) {
    @CodeReflection
    Tensor load(int columns, int width, int j) {
      return data.shaped(columns).strided(stride).tiled(width).load(j);
    }
  }

  static Epilogue of(
      Planning planning, Operands check, String name, Matrix c, MatmulOptions options) {
    check.require(options != null, "options is null");
    return new Epilogue(
        options.scale(),
        perColumn(planning, check, "columnScales", options.columnScales(), name, c),
        perColumn(planning, check, "bias", options.bias(), name, c),
        options.scale() != 1,
        options.activation(),
        options.accumulates());
  }

  /**
   * Multiplies by the scale even if it is 1. Sums that go straight into wide stores are tied to
   * registers in the same banks as the operands of their FMAs, which slows those.
   */
  Epilogue alwaysScaling() {
    return new Epilogue(scale, scales, bias, true, activation, accumulates);
  }

  private static PerColumn perColumn(
      Planning planning,
      Operands check,
      String name,
      Optional<Matrix> operand,
      String resultName,
      Matrix c) {
    if (operand.isEmpty()) {
      return new PerColumn(Ptr.of(planning.nothing()), 1, false);
    }
    var types = c.element() == double.class ? DOUBLES : FLOATS;
    Vector vector = check.vector(name, operand.get(), types, c.columns());
    check.apart(resultName, c, name, operand.get());
    return new PerColumn(Ptr.of(vector.data()), vector.stride(), true);
  }

  /** Stores tile {@code (i, j)} of some rows of one of the results. */
  @CodeReflection
  void store(Tensor total, Batch c, int matrix, Span rows, int columns, int i, int j) {
    int width = total.size(1);
    if (hasScale) {
      total = total.mul(scale);
    }
    if (scales.isGiven) {
      total = total.mul(scales.load(columns, width, j));
    }
    if (bias.isGiven) {
      total = total.add(bias.load(columns, width, j));
    }
    total = ProductKernels.activate(total, activation);
    TiledView result = c.rows(matrix, rows, columns).tiled(total.size(0), width);
    if (accumulates) {
      total = total.add(result.load(i, j));
    }
    result.store(total.to(c.data().elementType()), i, j);
  }
}
