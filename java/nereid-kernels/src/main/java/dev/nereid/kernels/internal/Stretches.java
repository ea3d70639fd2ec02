package dev.nereid.kernels.internal;

import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;
import java.util.List;

/** Splits a product along K. Each stretch's sums go to scratch memory, and are then added up. */
final class Stretches {
  private static final Kernel SUM = Kernel.of(Stretches.class, "sumStretches");
  private static final int SUM_TILE = 512;

  /** Rows of partial sums start on multiples of this, so that they move in wide accesses. */
  private static final int ALIGNMENT = 16;

  private Stretches() {}

  /**
   * @param product lacks only its last two arguments, the result and the epilogue
   * @param sums the type that it adds in
   */
  static List<Launch> plan(
      Planning planning,
      Operands check,
      Launch product,
      int stretches,
      Class<?> sums,
      Matrix c,
      Epilogue epilogue) {
    int m = c.rows();
    int n = c.columns();
    int pitch = Math.ceilDiv(n, ALIGNMENT) * ALIGNMENT;
    long each = (long) m * pitch;
    Object scratch = planning.scratch(sums, check.count(stretches * each, "partial sums"));
    Matrix partial = Matrix.strided(scratch, stretches, m, n, each, pitch, 1);
    int width = n <= 64 ? 16 : m < 4 ? SUM_TILE : 128;
    Tiling tiling = Tiling.of(SUM_TILE / width, width, 4);
    return List.of(
        product.pass(
            Batch.of(partial), Epilogue.of(planning, check, "", partial, MatmulOptions.NONE)),
        tiling
            .launch(SUM, tiling.grid(check, 1, m, n))
            .pass(scratch, stretches, pitch, m, n, tiling.rows(), tiling.columns())
            .pass(Batch.of(c), epilogue));
  }

  /** Adds in a fixed order. */
  @CodeReflection
  static void sumStretches(
      Ptr partial,
      int stretches,
      int pitch,
      int m,
      int n,
      @Constant int BM,
      @Constant int BN,
      Batch c,
      Epilogue epilogue) {
    int i = programId(0) / cdiv(n, BN);
    int j = programId(0) % cdiv(n, BN);
    Tensor total = zeros(partial.elementType(), BM, BN);
    for (int at = 0; at < stretches; at++) {
      // Reading the padding too keeps every load wide, so that several can be in flight.
      TiledView part = partial.offset(at * m * pitch).shaped(m, pitch).tiled(BM, BN);
      total = total.add(part.load(i, j));
    }
    epilogue.store(total, c, 0, new Span(0, m), n, i, j);
  }
}
