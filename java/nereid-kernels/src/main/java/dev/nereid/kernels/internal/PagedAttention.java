package dev.nereid.kernels.internal;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.kernels.internal.ArrayOperands.ANY;
import static dev.nereid.kernels.internal.Operands.FLOATS;
import static dev.nereid.kernels.internal.Paging.WIDEST_HEAD;
import static dev.nereid.kernels.internal.Paging.slotsOf;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.kernels.PagedCache;
import dev.nereid.kernels.internal.Paging.Places;
import dev.nereid.kernels.internal.Planning.Chip;
import java.util.List;

/**
 * Attends over a paged cache. With few tokens, several programs share a context, and a second
 * launch merges their parts in a fixed order. The number of parts depends only on shapes, and each
 * program finds its own from the position in device memory, so one graph follows a growing cache.
 */
public final class PagedAttention {
  private static final Kernel ATTEND = Kernel.of(PagedAttention.class, "attend");
  private static final Kernel MERGE = Kernel.of(PagedAttention.class, "merge");
  private static final int LARGEST_GROUP = 64;

  // Working out addresses takes long, so a processor needs many small programs to hide it.
  private static final int STAGES = 2;
  private static final int KEY_BYTES = 8 << 10;

  /** How many programs of four warps, and of two, fill a processor. */
  private static final int WIDE_PROGRAMS = 4;

  private static final int SLIM_PROGRAMS = 6;

  /** The most sums that two warps have registers for. */
  private static final int SLIM_SUMS = 2048;

  private static final int MOST_PARTS = 64;
  private static final int SHORT_STEP = 32;

  /** The fewest keys that are worth a program on an idle processor, and on a busy one. */
  private static final int SHORT_PART = 256;

  private static final int LONG_PART = 1024;

  /** For each token, head and part: the weighted values, the highest score and the weights' sum. */
  record Parts(Ptr values, Ptr peaks, Ptr weights) {}

  private PagedAttention() {}

  public static List<Launch> plan(
      Planning planning,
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
    int rows = Tiling.covering(group, planning.chip == Chip.HOST ? 1 : 16);
    int columns = Tiling.covering(width, 16);
    int step = Math.clamp(KEY_BYTES / (columns * (q.element() == float.class ? 8 : 2)), 16, 128);
    int contexts = check.count((long) tokens * shared, "contexts");
    long capacity = (long) places.table().size(1) * places.pageSize();
    // Fewer warps repeat less of the softmax, but a program then takes longer.
    boolean isSlim =
        q.element() != float.class
            && rows * columns <= SLIM_SUMS
            && capacity / LONG_PART
                >= Math.ceilDiv(SLIM_PROGRAMS * planning.processors, Math.max(contexts, 1));
    int splits = splits(planning, isSlim ? SLIM_PROGRAMS : WIDE_PROGRAMS, contexts, capacity);
    // A few short contexts are bound by one program's latency, so each gets a single short step.
    long steps = Math.ceilDiv(capacity, SHORT_STEP);
    if (planning.chip != Chip.HOST
        && steps <= MOST_PARTS
        && contexts * steps <= planning.processors) {
      step = Math.min(step, SHORT_STEP);
      splits = (int) Math.max(steps, 1);
    }
    Tiling tiling =
        planning.adjust(new Tiling(rows, step, columns, splits, isSlim ? 2 : 4, STAGES));
    int count = tiling.splits();
    Parts parts = parts(planning, count == 1 ? 0 : (long) tokens * heads * count, columns);
    Launch attend =
        tiling
            .launch(ATTEND, Grid.of(contexts, count))
            .pass(q, places, keys, values, out, parts, group, width)
            .pass(rows, tiling.columns(), columns, count > 1);
    if (count == 1) {
      return List.of(attend);
    }
    Launch merge = Launch.of(MERGE, Grid.of(tokens * heads));
    return List.of(attend, merge.pass(parts, count, out, Tiling.covering(count, 1), columns));
  }

  /** As many as run all at once, since a second wave would leave the memory idle at its end. */
  private static int splits(Planning planning, int programs, int contexts, long capacity) {
    long filling = (long) programs * planning.processors / Math.max(contexts, 1);
    return Math.clamp(Math.min(filling, capacity / SHORT_PART), 1, MOST_PARTS);
  }

  private static Parts parts(Planning planning, long count, int columns) {
    var scratch = planning.scratch(float.class, count * (columns + 2));
    return new Parts(
        Ptr.of(scratch.slice(0, count * columns)),
        Ptr.of(scratch.slice(count * columns, count)),
        Ptr.of(scratch.slice(count * (columns + 1), count)));
  }

  /** One token's heads that share a head of the cache, so that each key is read once. */
  @CodeReflection
  static void attend(
      DeviceArray q,
      Places places,
      DeviceArray keys,
      DeviceArray values,
      DeviceArray out,
      Parts parts,
      @Constant int GROUP,
      @Constant int D,
      @Constant int BM,
      @Constant int BN,
      @Constant int BD,
      @Constant boolean SPLIT) {
    // Neighbouring programs read the same pages.
    int token = programId(0) / keys.size(1);
    int head = programId(0) % keys.size(1);
    // All three load before any is checked, so that the program waits for memory only once.
    Tensor position = places.positions().select(0, token).pointer().load();
    Tensor sequence = places.sequences().select(0, token).pointer().load();
    Tensor query = groupOf(q.select(0, token), head, GROUP, D).tiled(BM, BD).load(0, 0);
    int last = places.position(position);
    DeviceArray pages = places.pagesOf(sequence);
    int steps = Math.max(last, 0) / BN + 1;
    int each = cdiv(steps, numPrograms(1));
    int first = programId(1) * each;
    // The first peak is finite, so that scores of minus infinity get weight 0 and not NaN.
    Tensor peak = full(float.class, -Float.MAX_VALUE, BM);
    Tensor weight = zeros(float.class, BM);
    Tensor total = zeros(float.class, BM, BD);
    for (int step = first; step < Math.min(first + each, steps); step++) {
      Tensor at = arange(0, BN).add(step * BN);
      Tensor seen = at.le(last);
      Tensor slots = places.slots(pages, at, last);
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
    if (SPLIT) {
      int count = numPrograms(1);
      long part = (long) programId(0) * GROUP * count + programId(1);
      TiledView sums = parts.values.offset(part * BD).shaped(GROUP, BD).strided(count * BD, 1);
      sums.tiled(BM, BD).store(total, 0, 0);
      parts.peaks.offset(part).shaped(GROUP).strided(count).tiled(BM).store(peak, 0);
      parts.weights.offset(part).shaped(GROUP).strided(count).tiled(BM).store(weight, 0);
    } else {
      groupOf(out.select(0, token), head, GROUP, D)
          .tiled(BM, BD)
          .store(total.div(weight.expand(1)), 0, 0);
    }
  }

  @CodeReflection
  static void merge(Parts parts, int count, DeviceArray out, @Constant int BP, @Constant int BD) {
    long first = (long) programId(0) * count;
    Tensor values = parts.values.offset(first * BD).shaped(count, BD).tiled(BP, BD).load(0, 0);
    Tensor weights = parts.weights.offset(first).shaped(count).tiled(BP).load(0);
    Tensor peaks =
        parts.peaks.offset(first).shaped(count).tiled(BP).padded(-Float.MAX_VALUE).load(0);
    Tensor fades = peaks.sub(peaks.max()).exp();
    out.select(0, programId(0) / out.size(1))
        .select(0, programId(0) % out.size(1))
        .tiled(BD)
        .store(values.mul(fades.expand(1)).sum(0).div(weights.mul(fades).sum()), 0);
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
