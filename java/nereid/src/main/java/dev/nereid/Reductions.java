package dev.nereid;

import dev.nereid.Triton.CompareKind;
import dev.nereid.internal.language.Binary;
import java.util.function.BinaryOperator;

/** What the reductions and scans are derived with. */
final class Reductions {
  private Reductions() {}

  /** Converts to the type that sums are accumulated in. */
  @CodeReflection
  static Tensor widened(Object x) {
    Class<?> type = Primitives.elementType(x);
    if (type == long.class || type == double.class) {
      return Primitives.convKeepingPromotion(type, x);
    }
    return Primitives.convKeepingPromotion(Rounding.isFloating(x) ? float.class : int.class, x);
  }

  /** Refuses anything but booleans. */
  @CodeReflection
  static Tensor mask(Tensor tile) {
    Primitives.staticAssert(
        tile.elementType() == boolean.class,
        "expected booleans, but got " + tile.type() + "; ne(0) gives a mask");
    return tile;
  }

  @CodeReflection
  static BinaryOperator<Tensor[]> onArrays(BinaryOperator<Tensor> combine) {
    return (a, b) -> new Tensor[] {combine.apply(a[0], b[0])};
  }

  /** Whether {@code ravel} may have to move the elements, to close the gaps of their padding. */
  @CodeReflection
  private static boolean hasGaps(Tensor tile) {
    return tile.rank() > 1 && Integer.bitCount(tile.size()) != 1;
  }

  /** Returns a tile of rank 1 that folds to what all of the mask does. */
  @CodeReflection
  static Tensor inOneRow(Binary operation, Tensor mask) {
    Tensor rest = mask;
    while (hasGaps(rest)) {
      rest = Primitives.fold(operation, mask(rest), 0);
    }
    return rest.ravel();
  }

  /** Returns the first row-major index of an element that no other beats. */
  @CodeReflection
  static Tensor indexOfExtreme(Tensor tile, CompareKind beats) {
    if (!hasGaps(tile)) {
      return indexOfExtreme(tile.ravel(), 0, beats);
    }
    Tensor indices = Triton.arange(0, tile.size()).reshape(tile.shape());
    return winnerOf(tile, indices, 0, tile.rank(), beats);
  }

  /** Returns the first index of an element that no other beats. NaN beats every number. */
  @CodeReflection
  static Tensor indexOfExtreme(Tensor tile, int axis, CompareKind beats) {
    return winnerOf(tile, Reordering.indices(tile, axis).broadcastTo(tile.shape()), axis, 1, beats);
  }

  /** Reduces {@code count} axes, from {@code axis} on. */
  @CodeReflection
  private static Tensor winnerOf(
      Tensor tile, Tensor indices, int axis, int count, CompareKind beats) {
    // As keys, the zeros differ as they do for max, and NaN is the greatest.
    boolean isFloating = Rounding.isFloating(tile);
    CompareKind order = isFloating ? CompareKind.GreaterThan : beats;
    Tensor[] candidates = {Sorting.keys(order == beats ? tile : widened(tile).neg()), indices};
    for (int _ : Triton.staticRange(0, count)) {
      candidates = Primitives.reduce(candidates, axis, (a, b) -> winner(a, b, order));
    }
    return candidates[1];
  }

  @CodeReflection
  private static Tensor[] winner(Tensor[] a, Tensor[] b, CompareKind beats) {
    Tensor first = a[0].compare(b[0], beats).or(a[0].eq(b[0]).and(a[1].lt(b[1])));
    return new Tensor[] {first.where(a[0], b[0]), first.where(a[1], b[1])};
  }
}
