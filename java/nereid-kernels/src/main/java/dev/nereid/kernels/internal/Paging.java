package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.kernels.internal.ArrayOperands.ANY;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.PagedCache;
import java.util.List;

/** Writes and reads a paged cache. */
public final class Paging {
  private static final List<Class<?>> INTS = List.of(int.class);
  private static final int WIDEST_HEAD = 256;
  private static final int LARGEST_GROUP = 64;
  private static final int TILE = 2048;
  private static final int KEY_BYTES = 16 << 10;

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

  private static DeviceArray slotsOf(ArrayOperands check, DeviceArray pages) {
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

  public static void attention(
      Queue queue,
      boolean isGpu,
      DeviceArray q,
      DeviceArray sequences,
      DeviceArray positions,
      PagedCache cache,
      DeviceArray out) {
    var check = new ArrayOperands("pagedAttention");
    int tokens = check.shapeOf("q", q)[0];
    Places places = Places.of(check, cache, sequences, positions, tokens);
    DeviceArray keys =
        check.input("the cache's keys", slotsOf(check, cache.keys()), FLOATS, ANY, ANY, ANY);
    List<Class<?>> type = List.of(keys.element());
    DeviceArray values =
        check.input("the cache's values", slotsOf(check, cache.values()), type, ANY, ANY, ANY);
    int shared = keys.size(1);
    int width = keys.size(2);
    int heads = check.input("q", q, type, tokens, ANY, width).size(1);
    check.output("out", out, FLOATS, q.shape());
    check.require(width <= WIDEST_HEAD, "q is %s, but D may be at most %d", q, WIDEST_HEAD);
    check.require(
        heads % shared == 0 && heads / shared <= LARGEST_GROUP,
        "q is %s, but must have up to %d heads for each of the cache's %d",
        q,
        LARGEST_GROUP,
        shared);
    int group = heads / shared;
    int rows = Tiling.covering(group, isGpu ? 16 : 1);
    int columns = Tiling.covering(width, 16);
    int step = Math.clamp(KEY_BYTES / (columns * (q.element() == float.class ? 16 : 2)), 16, 128);
    queue.launch(
        Grid.of(tokens, shared),
        () -> attend(q, places, keys, values, out, group, width, rows, step, columns));
  }

  /** One token's heads that share a head of the cache, so that each key is read once. */
  @CodeReflection
  static void attend(
      DeviceArray q,
      Places places,
      DeviceArray keys,
      DeviceArray values,
      DeviceArray out,
      @Constant int GROUP,
      @Constant int D,
      @Constant int BM,
      @Constant int BN,
      @Constant int BD) {
    int token = programId(0);
    int head = programId(1);
    int last = places.position(token);
    DeviceArray pages = places.pagesOf(token);
    Tensor query = groupOf(q.select(0, token), head, GROUP, D).tiled(BM, BD).load(0, 0);
    // The first peak is finite, so that scores of minus infinity get weight 0 and not NaN.
    Tensor peak = full(float.class, -Float.MAX_VALUE, BM);
    Tensor weight = zeros(float.class, BM);
    Tensor total = zeros(float.class, BM, BD);
    for (int step = 0; step <= last / BN; step++) {
      Tensor at = arange(0, BN).add(step * BN);
      Tensor seen = at.le(last);
      Tensor slots = places.slots(pages, at, seen);
      Tensor key = gather(keys.select(1, head), slots, seen, D, BD);
      Tensor value = gather(values.select(1, head), slots, seen, D, BD);
      Tensor scores = dot(query, key.trans()).mul((float) (1 / Math.sqrt(D)));
      scores = where(seen, scores, Float.NEGATIVE_INFINITY);
      Tensor higher = peak.maximum(scores.max(1));
      Tensor fade = peak.sub(higher).exp();
      Tensor weights = scores.sub(higher.expand(1)).exp();
      weight = weight.mul(fade).add(weights.sum(1));
      total = dot(weights.to(value.elementType()), value, total.mul(fade.expand(1)));
      peak = higher;
    }
    groupOf(out.select(0, token), head, GROUP, D)
        .tiled(BM, BD)
        .store(total.div(weight.expand(1)), 0, 0);
  }

  @CodeReflection
  private static TiledView groupOf(DeviceArray heads, int group, int size, int width) {
    return heads
        .pointer()
        .offset(group * size * heads.stride(0))
        .shaped(size, width)
        .strided(heads.stride(0), heads.stride(1));
  }

  @CodeReflection
  private static Tensor gather(
      DeviceArray rows, Tensor slots, Tensor wanted, int width, int padded) {
    Tensor column = arange(0, padded);
    Tensor offsets = slots.mul(rows.stride(0)).expand(1).add(column.mul(rows.stride(1)));
    return load(rows.pointer().add(offsets), wanted.expand(1).and(column.lt(width)));
  }
}
