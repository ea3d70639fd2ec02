package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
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
    int position(int token) {
      return checkPositions(positions.select(0, token).pointer().load()).intValue();
    }

    @CodeReflection
    DeviceArray pagesOf(int token) {
      Tensor sequence = checkSequences(sequences.select(0, token).pointer().load());
      return table.select(0, sequence.intValue());
    }

    /** Finds the slots of one tile of the tokens. */
    @CodeReflection
    Tensor slotsOfTokens(int tile, Tensor exists) {
      Tensor at = positions.tiled(exists.size(0)).load(tile);
      Tensor row = sequences.tiled(exists.size(0)).load(tile);
      return slotsIn(
          table.pointer().add(checkSequences(row).mul(table.stride(0))),
          checkPositions(at),
          exists);
    }

    @CodeReflection
    private Tensor checkPositions(Tensor at) {
      deviceAssert(
          at.ge(0).and(at.div(pageSize).lt(table.size(1))),
          "a position is outside the cache's table");
      return at;
    }

    @CodeReflection
    private Tensor checkSequences(Tensor row) {
      deviceAssert(
          row.ge(0).and(row.lt(table.size(0))), "a sequence is not a row of the cache's table");
      return row;
    }

    /** Finds positions among the slots of all the pages. */
    @CodeReflection
    Tensor slots(DeviceArray own, Tensor at, Tensor wanted) {
      return slotsIn(own.pointer(), at, wanted);
    }

    @CodeReflection
    private Tensor slotsIn(Tensor rows, Tensor at, Tensor wanted) {
      Tensor page = load(rows.add(at.div(pageSize).mul(table.stride(1))), wanted);
      deviceAssert(page.ge(0).and(page.lt(pages)), "the cache's table names a page that it lacks");
      return page.mul(pageSize).add(at.mod(pageSize));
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
    Tensor exists = arange(0, BT).lt(k.size(0) - programId(0) * BT);
    Tensor slots = places.slotsOfTokens(programId(0), exists);
    Tensor key = k.tiled(BT, BH, BD).load(programId(0), programId(1), 0).to(float.class);
    Tensor value = v.tiled(BT, BH, BD).load(programId(0), programId(1), 0).to(float.class);
    scatter(key, keys, slots, exists);
    scatter(value, values, slots, exists);
  }

  @CodeReflection
  private static void scatter(Tensor tile, DeviceArray cache, Tensor slots, Tensor exists) {
    int count = tile.size(0);
    Tensor head = arange(0, tile.size(1)).add(programId(1) * tile.size(1)).expand(1);
    Tensor column = arange(0, tile.size(2));
    Tensor within = head.mul(cache.stride(1)).add(column.mul(cache.stride(2)));
    store(
        cache.pointer().add(slots.mul(cache.stride(0)).reshape(count, 1, 1).add(within)),
        tile,
        exists.reshape(count, 1, 1).and(head.lt(cache.size(1))).and(column.lt(cache.size(2))));
  }
}
