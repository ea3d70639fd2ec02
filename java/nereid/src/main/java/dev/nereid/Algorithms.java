package dev.nereid;

import dev.nereid.internal.algorithms.BinarySearch;
import dev.nereid.internal.algorithms.GroupBy;
import dev.nereid.internal.algorithms.Histogram;
import dev.nereid.internal.algorithms.Nearest;
import dev.nereid.internal.algorithms.Site;
import dev.nereid.internal.algorithms.Sorts;
import dev.nereid.internal.algorithms.SparseProduct;
import dev.nereid.internal.algorithms.TopK;
import dev.nereid.internal.algorithms.Workspace;
import java.util.EnumSet;
import java.util.List;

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
   * Finds the k greatest keys, in the order of {@code Arrays.sort} reversed. Of equal keys, the one
   * with the lower index comes first. It waits for the device. The scratch memory is that of {@link
   * #argsort}, and an index each, for 2k or 16,384 keys and for all that equal the k-th.
   *
   * @param keys ints, longs, floats or doubles
   * @param greatest k elements of the same type, which get the keys, the greatest first
   * @param indices k ints or longs, which get their indices
   */
  public void topK(Object keys, Object greatest, Object indices) {
    try (var work = new Workspace(site, "topK")) {
      TopK.run(work, keys, greatest, indices);
    }
  }

  /**
   * Finds the k nearest vectors to each query, by Euclidean distance. The search is exact: the
   * distances are sums of squared differences, in {@code float}. Of equally near vectors, the one
   * with the lower index comes first, and a NaN distance comes last. The scratch memory is a byte
   * for each 16 pairs of a vector and a query, and at most 64 MiB or 4 bytes for each vector.
   *
   * @param vectors floats, one vector after another; fewer than 2^31 vectors
   * @param queries floats, likewise
   * @param dimensions the length of each vector and query
   * @param k how many to find for each query, up to the number of vectors
   * @param indices k ints or longs for each query, which get its vectors, the nearest first
   * @param distances k floats for each query, which get the squares of their distances
   */
  public void nearest(
      Object vectors, Object queries, int dimensions, int k, Object indices, Object distances) {
    try (var work = new Workspace(site, "nearest")) {
      Nearest.run(work, vectors, queries, dimensions, k, indices, distances);
    }
  }

  /**
   * Counts how often each value occurs. It takes no scratch memory.
   *
   * @param values bytes, shorts, ints or longs. One that is no index of {@code counts} fails the
   *     call
   * @param counts any number of ints or longs. Element {@code v} gets the count of the value {@code
   *     v}
   */
  public void histogram(Object values, Object counts) {
    try (var work = new Workspace(site, "histogram")) {
      Histogram.run(work, values, counts);
    }
  }

  /**
   * Groups rows by their keys, as SQL's {@code GROUP BY} does. It waits for the device.
   *
   * <p>The scratch memory is a hash table of 4 to 8 slots for each group that a sample of the rows
   * suggests, or 2^20 if that is more, and never more than 4 for each row. A slot takes up to 20
   * bytes, and 8 for each statistic; a sum of floats counts as five. Each statistic may take up to
   * 32 MiB in any case, and the sample 2 MiB. The groups are then {@linkplain #sort(Object, Object)
   * sorted}.
   *
   * {@snippet :
   * try (Groups groups = device.algorithms().groupBy(customers, cents, Statistic.SUM)) {
   *   long[] totals = new long[(int) groups.size()];
   *   groups.get(Statistic.SUM).copyTo(totals);
   * }
   * }
   *
   * @param keys an int or a long for each row
   * @param values an int, a long, a float or a double for each row. To only count, pass the keys
   *     again
   * @param statistics what to compute for each group
   * @return new buffers, which the caller closes
   */
  public Groups groupBy(Object keys, Object values, Groups.Statistic... statistics) {
    var wanted = EnumSet.noneOf(Groups.Statistic.class);
    wanted.addAll(List.of(statistics));
    try (var work = new Workspace(site, "groupBy")) {
      GroupBy.Result result = GroupBy.run(work, keys, values, wanted);
      return new Groups(result.keys(), result.statistics());
    }
  }

  /**
   * Multiplies a sparse matrix by a vector. The matrix is in compressed sparse rows (CSR): the
   * entries of row {@code r} are those from {@code rowStarts[r]} up to {@code rowStarts[r + 1]}.
   * Rows may differ in length by any amount, and every run gives the same bits. The scratch memory
   * is a byte for each 40 entries, and for each 10 rows.
   *
   * @param rowStarts ints or longs that run from 0 to the number of entries, one more than the rows
   * @param columns an int or a long for each entry, which is an index of {@code x}
   * @param values a float or a double for each entry
   * @param x the vector, in the type of the values
   * @param y an element of that type for each row, which gets the product
   */
  public void multiplySparse(Object rowStarts, Object columns, Object values, Object x, Object y) {
    try (var work = new Workspace(site, "multiplySparse")) {
      SparseProduct.run(work, rowStarts, columns, values, x, y);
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
