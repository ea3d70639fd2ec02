package dev.nereid.internal.tile.ir;

import java.util.Arrays;

/**
 * The type of a scalar or a tile.
 *
 * @param pointer whether it holds pointers to its element type
 * @param shape empty for a scalar; never changed
 */
public record Type(Element element, boolean pointer, int[] shape) {
  /** The most elements in one tile, with its padding. */
  public static final int MAX_ELEMENTS = 1 << 20;

  public static final Type BOOLEAN = scalar(Element.I1);
  public static final Type INT = scalar(Element.I32);

  public static Type scalar(Element element) {
    return new Type(element, false, new int[0]);
  }

  public int rank() {
    return shape.length;
  }

  public int size() {
    int size = 1;
    for (int extent : shape) {
      size *= extent;
    }
    return size;
  }

  /** Returns whether the compiler has to round some size up to a power of two. */
  public static boolean isPadded(int... shape) {
    return Arrays.stream(shape).anyMatch(extent -> Integer.bitCount(extent) != 1);
  }

  /** Returns numbers of another type in this shape. */
  public Type with(Element other) {
    return new Type(other, false, shape);
  }

  /** Returns these elements in another shape, if a tile may have it. */
  public Type with(int[] other) {
    long size = 1;
    for (int extent : other) {
      if (extent < 1) {
        throw new Refusal("a tile's sizes must be at least 1, not " + Arrays.toString(other));
      }
      size = Math.min(size * Long.highestOneBit(2L * extent - 1), MAX_ELEMENTS + 1L);
    }
    if (size > MAX_ELEMENTS) {
      throw new Refusal(
          "a tile of shape "
              + Arrays.toString(other)
              + " is over the limit of "
              + MAX_ELEMENTS
              + " elements"
              + (isPadded(other) ? ", with each size rounded up to a power of two" : "")
              + "; loop over smaller tiles");
    }
    return new Type(element, pointer, other);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Type that
        && element == that.element
        && pointer == that.pointer
        && Arrays.equals(shape, that.shape);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(shape) + 2 * element.ordinal() + (pointer ? 1 : 0);
  }

  /** Returns the type as messages quote it. */
  @Override
  public String toString() {
    return spell(element.toString());
  }

  String spell(String elementName) {
    var text = new StringBuilder(rank() == 0 ? "" : "tensor<");
    for (int extent : shape) {
      text.append('x').append(extent).append(", ");
    }
    text.append(pointer ? "ptr<" : "").append(elementName).append(pointer ? ">" : "");
    return text.append(rank() == 0 ? "" : ">").toString();
  }
}
