package dev.nereid;

import dev.nereid.internal.algorithms.BinarySearch;
import dev.nereid.internal.algorithms.Site;
import dev.nereid.internal.algorithms.Sorts;
import dev.nereid.internal.algorithms.Workspace;

/**
 * Algorithms over whole arrays, from {@link Device#algorithms} or {@link Queue#algorithms}.
 *
 * <p>Each argument that holds data is a primitive array, a {@link View}, a {@link Buffer} or a
 * row-major {@link DeviceArray}, and the caller passes the memory for the results. A call with host
 * memory returns when the results are in it. A call with device memory alone may return at once, as
 * {@link Queue#launch} does.
 *
 * <p>Each method states the scratch memory that it takes on the device. Host memory needs room
 * there too. If there is too little, the call throws a {@link NereidException} and changes nothing.
 *
 * {@snippet :
 * device.algorithms().binarySearch(sortedIds, wanted, positions);
 * }
 */
public final class Algorithms {
  private final Site site;

  Algorithms(Site site) {
    this.site = site;
  }

  /**
   * Sorts in place, in the order of {@code Arrays.sort}: -0 comes before 0, and NaN comes last. The
   * scratch memory is a copy of the keys, and half a byte for each. From 2^31 keys on it is a byte.
   *
   * @param keys ints, longs, floats or doubles
   */
  public void sort(Object keys) {
    try (var work = new Workspace(site, "sort")) {
      Sorts.sort(work, keys);
    }
  }

  /**
   * Sorts keys in place, and moves each key's value with it. Equal keys keep their order. The
   * scratch memory is that of {@link #sort(Object)}, and a copy of the values.
   *
   * @param keys ints, longs, floats or doubles
   * @param values an int, a long, a float or a double for each key
   */
  public void sort(Object keys, Object values) {
    try (var work = new Workspace(site, "sort")) {
      Sorts.sort(work, keys, values);
    }
  }

  /**
   * Finds the order that would sort the keys, and leaves them as they are. Equal keys keep their
   * order. The scratch memory is that of {@link #sort(Object, Object)}, and another copy of the
   * keys.
   *
   * @param keys ints, longs, floats or doubles
   * @param indices an int or a long for each key. The first gets the index of the least key
   */
  public void argsort(Object keys, Object indices) {
    try (var work = new Workspace(site, "argsort")) {
      Sorts.argsort(work, keys, indices);
    }
  }

  /**
   * Looks for each key in a sorted array, as {@code Arrays.binarySearch} does. It takes no scratch
   * memory.
   *
   * @param sorted ints, longs, floats or doubles, in the order of {@code Arrays.sort}
   * @param keys what to look for, of the same type
   * @param positions an int or a long for each key. It gets the index of the first equal element.
   *     If there is none, it gets {@code -p - 1}, where {@code p} counts the lesser elements
   */
  public void binarySearch(Object sorted, Object keys, Object positions) {
    try (var work = new Workspace(site, "binarySearch")) {
      BinarySearch.run(work, sorted, keys, positions);
    }
  }
}
