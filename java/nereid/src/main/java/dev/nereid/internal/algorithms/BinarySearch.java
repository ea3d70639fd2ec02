package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.runtime.Elements;

/** Looks for many keys in one sorted array, a lane for each key. */
public final class BinarySearch {
  private static final int BLOCK = 256;
  private static final Kernel SEARCH = Kernel.of(BinarySearch.class, "binarySearch");

  private BinarySearch() {}

  /** Does what {@code Algorithms.binarySearch} describes. */
  public static void run(Workspace work, Object sorted, Object keys, Object positions) {
    Elements table =
        work.elements(sorted, "sorted", int.class, long.class, float.class, double.class);
    Elements wanted = work.elements(keys, "keys", table.element().javaClass());
    Elements found = work.elements(positions, "positions", int.class, long.class);
    if (found.length() != wanted.length()) {
      throw work.refuse(
          "there are %d keys, but %d positions".formatted(wanted.length(), found.length()));
    } else if (table.length() > Integer.MAX_VALUE && found.element().javaClass() == int.class) {
      throw work.refuse("positions must hold long, as sorted has " + table.length() + " elements");
    } else if (Workspace.overlap(found, table) || Workspace.overlap(found, wanted)) {
      throw work.refuse("positions overlaps another argument");
    }
    Grid grid = Grid.covering(wanted.length(), BLOCK);
    work.queue().launch(SEARCH, grid, table, table.length(), wanted, wanted.length(), found);
  }

  @CodeReflection
  static void binarySearch(Ptr sorted, long length, Ptr keys, long count, Ptr positions) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor key = Order.key(load(keys.add(i), i.lt(count)));
    // The first element that is not less than the key is from `low` to `low + span`. Every lane
    // takes the same steps.
    Tensor low = zeros(long.class, BLOCK);
    for (long span = length; span > 0; span /= 2) {
      Tensor middle = low.add(span / 2);
      low = where(Order.key(load(sorted.add(middle))).lt(key), low.add(span - span / 2), low);
    }
    Tensor isInside = low.lt(length);
    Tensor isFound = isInside.and(Order.key(load(sorted.add(low), isInside)).eq(key));
    store(
        positions.add(i), where(isFound, low, low.not()).to(positions.elementType()), i.lt(count));
  }
}
