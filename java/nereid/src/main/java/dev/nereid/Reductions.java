package dev.nereid;

import dev.nereid.Triton.CompareKind;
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

  /** Returns the first index of an element that no other beats. NaN beats every number. */
  @CodeReflection
  static Tensor indexOfExtreme(Tensor tile, int axis, CompareKind beats) {
    Tensor indices = Reordering.indices(tile, axis).broadcastTo(tile.shape());
    // As keys, the zeros differ as they do for max, and NaN is the greatest.
    boolean isFloating = Rounding.isFloating(tile);
    CompareKind order = isFloating ? CompareKind.GreaterThan : beats;
    Tensor[] candidates = {Sorting.keys(order == beats ? tile : widened(tile).neg()), indices};
    return Primitives.reduce(candidates, axis, (a, b) -> winner(a, b, order))[1];
  }

  @CodeReflection
  private static Tensor[] winner(Tensor[] a, Tensor[] b, CompareKind beats) {
    Tensor first = a[0].compare(b[0], beats).or(a[0].eq(b[0]).and(a[1].lt(b[1])));
    return new Tensor[] {first.where(a[0], b[0]), first.where(a[1], b[1])};
  }
}
