package dev.nereid.internal.algorithms;

import dev.nereid.CodeReflection;
import dev.nereid.Tensor;
import java.util.ArrayList;
import java.util.List;

/** The digits by which the radix sorts go: the bytes of {@link Order}'s keys. */
final class Digits {
  /** How many values a digit has. */
  static final int DIGITS = 256;

  private Digits() {}

  @CodeReflection
  static int countIn(Class<?> key) {
    return key == long.class || key == double.class ? Long.BYTES : Integer.BYTES;
  }

  /** Returns the digits that start at a bit. That with the sign puts negative keys first. */
  @CodeReflection
  static Tensor of(Tensor keys, int shift) {
    int sign = shift == Byte.SIZE * (countIn(keys.elementType()) - 1) ? DIGITS / 2 : 0;
    return Order.key(keys).ushr(shift).to(int.class).xor(sign).and(DIGITS - 1);
  }

  /**
   * Lists the places, from the lowest, that have a bit in which keys differ. It makes their number
   * even, so that passes to and fro end in place.
   */
  static List<Integer> placesToSort(Class<?> key, long varyingBits) {
    var places = new ArrayList<Integer>();
    for (int place = 0; place < countIn(key); place++) {
      if ((varyingBits >>> place * Byte.SIZE & DIGITS - 1) != 0) {
        places.add(place);
      }
    }
    for (int place = 0; places.size() % 2 != 0; place++) {
      if (!places.contains(place)) {
        places.add(place);
      }
    }
    return places;
  }
}
