package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.kernels.internal.ArrayOperands.ANY;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.kernels.PagedCache;
import java.util.List;

/** Finds tokens in a paged cache, and writes them. */
public final class Paging {
  private static final List<Class<?>> INTS = List.of(int.class);
  static final int WIDEST_HEAD = 256;
  private static final int TILE = 2048;

  /** Where each token of a call belongs. */
  record Places(
      DeviceArray table,
      DeviceArray sequences,
      DeviceArray positions,
      int pages,
      @Constant int pageSize) {
    static Places of(
        ArrayOperands check,
        PagedCache cache,
        DeviceArray sequences,
        DeviceArray positions,
        int tokens) {
      check.require(cache != null, "cache is null");
      return new Places(
          check.input("the cache's table", cache.table(), INTS, ANY, ANY),
          check.input("sequences", sequences, INTS, tokens),
          check.input("positions", positions, INTS, tokens),
          cache.keys().size(0),
          cache.keys().size(1));
    }

    @CodeReflection
    int position(Tensor at) {
      checkPositions(at);
      return at.intValue();
    }

    @CodeReflection
    DeviceArray pagesOf(Tensor row) {
      checkSequences(row);
      return table.select(0, row.intValue());
    }

    /** Finds positions up to {@code last} among the slots of all the pages. None is negative. */
    @CodeReflection
    Tensor slots(DeviceArray own, Tensor at, int last) {
      // A shift, and a mask of whole pages, let a thread's positions in one page share a load.
      boolean shifts = Integer.bitCount(pageSize) == 1;
      Tensor entry = shifts ? at.ushr(Integer.numberOfTrailingZeros(pageSize)) : at.div(pageSize);
      Tensor page = load(own.pointer().add(entry.mul(own.stride(0))), entry.le(last / pageSize));
      checkPages(page);
      // The clamp lets the host prove that the slots lie in the cache, so they need no more checks.
      Tensor first = page.maximum(0).minimum(pages - 1).mul(pageSize);
      return first.add(shifts ? at.and(pageSize - 1) : at.mod(pageSize));
    }

    /**
     * Finds the slots of a tile of the tokens. A GPU runs on after a fault, so -1 stands for none.
     */
    @CodeReflection
    Tensor slotsOfTokens(int tile, int size) {
      Tensor at = positions.tiled(size).load(tile);
      Tensor row = sequences.tiled(size).load(tile);
      Tensor exists = arange(0, size).lt(positions.size(0) - tile * size);
      Tensor isListed = exists.and(checkSequences(row)).and(checkPositions(at));
      Tensor entry = row.mul(table.stride(0)).add(at.div(pageSize).mul(table.stride(1)));
      Tensor page = load(table.pointer().add(entry), isListed);
      return where(isListed.and(checkPages(page)), page.mul(pageSize).add(at.mod(pageSize)), -1);
    }

    @CodeReflection
    private Tensor checkPositions(Tensor at) {
      Tensor isInside = at.ge(0).and(at.div(pageSize).lt(table.size(1)));
      deviceAssert(isInside, "a position is outside the cache's table");
      return isInside;
    }

    @CodeReflection
    private Tensor checkSequences(Tensor row) {
      Tensor isInside = row.ge(0).and(row.lt(table.size(0)));
      deviceAssert(isInside, "a sequence is not a row of the cache's table");
      return isInside;
    }

    @CodeReflection
    private Tensor checkPages(Tensor page) {
      Tensor isInside = page.ge(0).and(page.lt(pages));
      deviceAssert(isInside, "the cache's table names a page that it lacks");
      return isInside;
    }
  }

  private Paging() {}

  static DeviceArray slotsOf(ArrayOperands check, DeviceArray pages) {
    return pages.reshape(
        check.count((long) pages.size(0) * pages.size(1), "slots"), pages.size(2), pages.size(3));
  }

  public static void append(
      Queue queue,
      DeviceArray k,
      DeviceArray v,
      DeviceArray sequences,
      DeviceArray positions,
      PagedCache cache) {
    var check = new ArrayOperands("appendToCache");
    int tokens = check.shapeOf("k", k)[0];
    Places places = Places.of(check, cache, sequences, positions, tokens);
    int heads = cache.keys().size(2);
    int width = cache.keys().size(3);
    check.require(width <= WIDEST_HEAD, "k is %s, but D may be at most %d", k, WIDEST_HEAD);
    check.input("k", k, FLOATS, tokens, heads, width);
    check.input("v", v, FLOATS, tokens, heads, width);
    DeviceArray keys =
        check.output("the cache's keys", slotsOf(check, cache.keys()), FLOATS, ANY, ANY, ANY);
    DeviceArray values =
        check.output("the cache's values", slotsOf(check, cache.values()), FLOATS, ANY, ANY, ANY);
    int columns = Tiling.covering(width, 1);
    int rows = Math.min(Tiling.covering(heads, 1), TILE / columns);
    int each = Math.min(Tiling.covering(tokens, 1), TILE / (rows * columns));
    queue.launch(
        Grid.of(Math.ceilDiv(tokens, each), Math.ceilDiv(heads, rows)),
        () -> write(k, v, places, keys, values, each, rows, columns));
  }

  @CodeReflection
  static void write(
      DeviceArray k,
      DeviceArray v,
      Places places,
      DeviceArray keys,
      DeviceArray values,
      @Constant int BT,
      @Constant int BH,
      @Constant int BD) {
    Tensor slots = places.slotsOfTokens(programId(0), BT);
    Tensor key = k.tiled(BT, BH, BD).load(programId(0), programId(1), 0).to(float.class);
    Tensor value = v.tiled(BT, BH, BD).load(programId(0), programId(1), 0).to(float.class);
    scatter(key, keys, slots);
    scatter(value, values, slots);
  }

  @CodeReflection
  private static void scatter(Tensor tile, DeviceArray cache, Tensor slots) {
    int count = tile.size(0);
    Tensor head = arange(0, tile.size(1)).add(programId(1) * tile.size(1)).expand(1);
    Tensor column = arange(0, tile.size(2));
    Tensor within = head.mul(cache.stride(1)).add(column.mul(cache.stride(2)));
    store(
        cache.pointer().add(slots.mul(cache.stride(0)).reshape(count, 1, 1).add(within)),
        tile,
        slots.ge(0).reshape(count, 1, 1).and(head.lt(cache.size(1))).and(column.lt(cache.size(2))));
  }
}
