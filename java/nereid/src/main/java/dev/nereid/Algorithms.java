package dev.nereid;

import dev.nereid.internal.algorithms.BinarySearch;
import dev.nereid.internal.algorithms.Site;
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
