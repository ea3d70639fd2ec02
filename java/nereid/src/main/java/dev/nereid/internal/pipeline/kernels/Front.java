package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.bitcast;
import static dev.nereid.Triton.broadcastTo;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.conv;
import static dev.nereid.Triton.programId;

import dev.nereid.CodeReflection;
import dev.nereid.Tensor;
import dev.nereid.internal.scalar.LinkedFunction;
import dev.nereid.internal.tile.Linked;

/**
 * The start of a pipeline's kernel, which runs the maps and filters for a tile of indices.
 *
 * @param index the type of the indices
 * @param type that of the elements
 * @param filters whether a step drops elements
 * @param size the lanes of a tile
 * @param hasWarps whether the device is a GPU
 */
public record Front(Class<?> index, Class<?> type, boolean filters, int size, boolean hasWarps) {
  /** A tile of elements. Those that are not kept hold anything. */
  record Tile(Tensor values, Tensor kept) {}

  @CodeReflection
  Tensor indices(Object number) {
    return conv(index, number).mul(size).add(arange(0, size));
  }

  @CodeReflection
  Tensor inside(Tensor indices, long n) {
    return indices.lt(conv(index, n));
  }

  /** Runs the steps for the indices that are wanted. */
  @CodeReflection
  Tile compute(Tensor indices, Object wanted) {
    Tensor mask = broadcastTo(wanted, size);
    Tensor[] element =
        Linked.call(LinkedFunction.ELEMENT, new Class<?>[] {type, boolean.class}, indices, mask);
    return new Tile(element[0], filters ? element[1] : mask);
  }

  /** Runs them for the indices below {@code n}. */
  @CodeReflection
  Tile below(Tensor indices, long n) {
    return compute(indices, inside(indices, n));
  }

  /**
   * Tells whether a tile needs no masks. On a GPU, a kernel with no loop should branch on that,
   * which also keeps the assembler from starting each load only when the one before has been used.
   */
  @CodeReflection
  boolean isWhole(long number, long n) {
    return (number + 1) * size <= n;
  }

  /** Returns this program's first tile, if each program takes a run of tiles. */
  @CodeReflection
  Tensor firstTile(int run) {
    return conv(index, programId(0)).mul(run);
  }

  /** Returns how many tiles this program takes. The last run may be short. */
  @CodeReflection
  int tilesInRun(int run, long n) {
    return (int) Math.min(run, cdiv(n, size) - (long) programId(0) * run);
  }

  /** Returns the number that some {@code Bits} stand for, as a tile of one lane. */
  @CodeReflection
  static Tensor number(Class<?> type, long bits) {
    boolean isReal = type == float.class || type == double.class;
    return conv(type, isReal ? bitcast(double.class, bits) : conv(long.class, bits)).broadcastTo(1);
  }
}
