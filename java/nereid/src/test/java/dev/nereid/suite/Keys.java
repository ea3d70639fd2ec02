package dev.nereid.suite;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.lang.reflect.Array;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;

/** Seeded arrays of ints, longs, floats or doubles, and their order by {@code java.util}. */
enum Keys {
  /** Any bits, with extremes, zeros and NaNs among them. */
  WILD,
  /** A few small numbers of either sign, which repeat. */
  FEW,
  /** Whole numbers from 0 to 99,999, so that the upper bytes of integers are all alike. */
  NARROW,
  /** The greatest of the type, throughout. */
  GREATEST;

  private static final double[] ODD = {
    Double.NaN,
    Double.longBitsToDouble(-1),
    -0.0,
    0.0,
    Double.NEGATIVE_INFINITY,
    Double.POSITIVE_INFINITY,
    -Double.MAX_VALUE,
    Double.MIN_VALUE
  };

  Object array(Class<?> type, int n, Random random) {
    Object array = Array.newInstance(type, n);
    boolean isInteger = type == int.class || type == long.class;
    for (int i = 0; i < n; i++) {
      Number key =
          switch (this) {
            case WILD ->
                random.nextInt(8) == 0 ? ODD[random.nextInt(ODD.length)] : any(type, random);
            case FEW -> random.nextInt(-3, 4);
            case NARROW -> random.nextInt(100_000);
            case GREATEST -> isInteger ? Double.POSITIVE_INFINITY : Double.NaN;
          };
      Array.set(array, i, as(type, key));
    }
    return array;
  }

  private static Number any(Class<?> type, Random random) {
    return switch (type.getName()) {
      case "float" -> Float.intBitsToFloat(random.nextInt());
      case "double" -> Double.longBitsToDouble(random.nextLong());
      default -> random.nextLong();
    };
  }

  static Number as(Class<?> type, Number x) {
    return switch (type.getName()) {
      case "int" -> x.intValue();
      case "long" -> x.longValue();
      case "float" -> x.floatValue();
      default -> x.doubleValue();
    };
  }

  /** Compares indices as {@code Arrays.sort} compares the elements. */
  static Comparator<Integer> byElement(Object array) {
    return array instanceof long[] longs
        ? Comparator.comparingLong(i -> longs[i])
        : Comparator.comparingDouble(i -> Array.getDouble(array, i));
  }

  /** Returns the indices below {@code n} in a stable order. */
  static int[] order(int n, Comparator<Integer> comparator) {
    return IntStream.range(0, n).boxed().sorted(comparator).mapToInt(i -> i).toArray();
  }

  static Object picked(Object array, int[] indices) {
    Object picked = Array.newInstance(array.getClass().componentType(), indices.length);
    for (int i = 0; i < indices.length; i++) {
      System.arraycopy(array, indices[i], picked, i, 1);
    }
    return picked;
  }

  /** Compares two primitive arrays, to which -0 is not 0. */
  static void assertSame(Object expected, Object actual, String what) {
    assertArrayEquals(new Object[] {expected}, new Object[] {actual}, what);
  }
}
