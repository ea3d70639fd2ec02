package dev.nereid;

/** The operations that check the integers that they are given. */
final class Indices {
  private Indices() {}

  @CodeReflection
  static Tensor gather(Tensor tile, Tensor index, int axis) {
    Tensor picked = Primitives.gather(tile, index, axis);
    int size = tile.size(axis);
    return Primitives.require(
        picked, below(index, size), "an index of gather is outside its axis of size " + size);
  }

  /** The mask may be null. */
  @CodeReflection
  static Tensor histogram(Tensor tile, int bins, Object mask) {
    Tensor values = Reductions.widened(tile);
    Primitives.staticAssert(
        !Rounding.isFloating(tile), "expected integers, but got " + tile.type() + "; use conv");
    Tensor checked =
        Primitives.require(
            values, below(values, bins), "a value of histogram is outside its " + bins + " bins");
    return Primitives.histogram(
        (mask == null ? checked : Triton.where(mask, checked, -1)).ravel(), bins);
  }

  @CodeReflection
  static Tensor[] countingSort(Tensor digits, int bins, Tensor[] tiles) {
    Primitives.staticAssert(
        !Rounding.isFloating(digits) && digits.rank() == 1,
        "the digits must be integers of rank 1, not " + digits.type());
    Primitives.staticAssert(
        bins > 0 && bins <= 1024, "the bins must be from 1 to 1024, not " + bins);
    for (Tensor tile : tiles) {
      Primitives.staticAssert(
          tile.rank() == 1 && tile.size() == digits.size() && !Primitives.isPointer(tile),
          "expected numbers with the shape of the digits "
              + digits.type()
              + ", not "
              + tile.type());
    }
    Tensor checked =
        Primitives.require(
            digits.to(int.class),
            below(digits, bins),
            "a digit of countingSort is outside its " + bins + " bins");
    int width = Integer.SIZE - Integer.numberOfLeadingZeros(bins - 1);
    return Primitives.countingSort(checked, width, tiles);
  }

  /** The value is made again as a product, in which the compiler sees the factor with no hint. */
  @CodeReflection
  static Tensor multipleOf(Number x, int factor) {
    Primitives.staticAssert(factor > 0, "the factor must be positive, not " + factor);
    Primitives.staticAssert(
        !Rounding.isFloating(x), "expected integers, but got " + Primitives.type(x));
    int power = Integer.lowestOneBit(factor);
    Tensor rest = power == factor ? Triton.and(x, factor - 1) : Triton.mod(x, factor);
    Tensor product = Triton.shr(x, Integer.numberOfTrailingZeros(factor)).mul(power);
    return Primitives.require(product, rest.eq(0), "the value is not a multiple of " + factor);
  }

  @CodeReflection
  private static Tensor below(Tensor index, int size) {
    return index.ge(0).and(index.lt(size));
  }
}
