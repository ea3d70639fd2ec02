package dev.nereid.internal.pipeline.kernels;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.bitcast;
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
 */
public record Front(Class<?> index, Class<?> type, boolean filters, int size) {
  /** A tile of elements. Those that are not kept hold anything. */
  record Tile(Tensor indices, Tensor inside, Tensor values, Tensor kept) {}

  /** Computes one of the tiles that cover {@code n} indices. */
  @CodeReflection
  Tile tile(Object number, long n) {
    Tensor indices = conv(index, number).mul(size).add(arange(0, size));
    Tensor inside = indices.lt(conv(index, n));
    Class<?>[] results = {type, boolean.class};
    Tensor[] element = Linked.call(LinkedFunction.ELEMENT, results, indices, inside);
    return new Tile(indices, inside, element[0], filters ? element[1] : inside);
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
