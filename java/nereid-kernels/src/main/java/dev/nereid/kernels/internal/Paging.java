package dev.nereid.kernels.internal;

import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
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
      int position = positions.select(0, token).pointer().load().intValue();
      deviceAssert(
          position >= 0 & position / pageSize < table.size(1),
          "a position is outside the cache's table");
      return position;
    }

    @CodeReflection
    DeviceArray pagesOf(int token) {
      int sequence = sequences.select(0, token).pointer().load().intValue();
      deviceAssert(
          sequence >= 0 & sequence < table.size(0), "a sequence is not a row of the cache's table");
      return table.select(0, sequence);
    }

    /** Finds positions among the slots of all the pages. */
    @CodeReflection
    Tensor slots(DeviceArray own, Tensor at, Tensor wanted) {
      Tensor page = load(own.pointer().add(at.div(pageSize).mul(own.stride(0))), wanted);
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
    queue.launch(
        Grid.of(tokens, Math.ceilDiv(heads, rows)),
        () -> write(k, v, places, keys, values, rows, columns));
  }

  @CodeReflection
  static void write(
      DeviceArray k,
      DeviceArray v,
      Places places,
      DeviceArray keys,
      DeviceArray values,
      @Constant int BH,
      @Constant int BD) {
    int token = programId(0);
    int part = programId(1);
    Tensor key = k.select(0, token).tiled(BH, BD).load(part, 0).to(float.class);
    Tensor value = v.select(0, token).tiled(BH, BD).load(part, 0).to(float.class);
    Tensor at = full(int.class, places.position(token));
    int slot = places.slots(places.pagesOf(token), at, at.ge(0)).intValue();
    keys.select(0, slot).tiled(BH, BD).store(key, part, 0);
    values.select(0, slot).tiled(BH, BD).store(value, part, 0);
  }
}
