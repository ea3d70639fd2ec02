package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.zeros;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.runtime.Elements;

/** Counts how often each index occurs. */
public final class Histogram {
  private static final int TILE = 4096;
  private static final int BLOCK = 1024;

  /** Up to this many bins, a program counts by itself and adds its counts to memory only once. */
  private static final int MOST_PRIVATE_BINS = 8192;

  private static final String OUTSIDE = "histogram: a value is outside the bins";
  private static final Kernel PRIVATELY = Kernel.of(Histogram.class, "countPrivately").withWarps(8);
  private static final Kernel IN_MEMORY = Kernel.of(Histogram.class, "countInMemory");

  private Histogram() {}

  /** Does what {@code Algorithms.histogram} describes. */
  public static void run(Workspace work, Object values, Object counts) {
    Elements input =
        work.elements(values, "values", byte.class, short.class, int.class, long.class);
    Elements output = work.elements(counts, "counts", int.class, long.class);
    long n = input.length();
    long bins = output.length();
    if (n > Integer.MAX_VALUE && output.element().javaClass() == int.class) {
      throw work.refuse("counts must hold long, as there are " + n + " values");
    } else if (Workspace.overlap(input, output)) {
      throw work.refuse("counts overlaps values");
    }
    Buffer source = work.read(input);
    Buffer totals = work.write(output);
    work.fill(totals, 0);
    if (bins <= MOST_PRIVATE_BINS) {
      int width = bins <= 256 ? 256 : bins <= 2048 ? 2048 : MOST_PRIVATE_BINS;
      work.queue().launch(PRIVATELY, counters(work, n, TILE), source, n, totals, (int) bins, width);
    } else {
      work.queue().launch(IN_MEMORY, Grid.covering(n, BLOCK), source, n, totals, bins);
    }
    work.finish();
  }

  /** Returns a grid that fills the device, and in which each program's counts fit in ints. */
  static Grid counters(Workspace work, long n, int tile) {
    return Grid.of(
        (int) Math.min(Math.ceilDiv(n, tile), Math.max(4 * work.processors(), (n >> 30) + 1)));
  }

  @CodeReflection
  static void countPrivately(Ptr values, long n, Ptr counts, int bins, @Constant int width) {
    Tensor lane = arange(0, TILE);
    Tensor total = zeros(int.class, width);
    for (long first = (long) programId(0) * TILE;
        first < n;
        first += (long) numPrograms(0) * TILE) {
      Tensor inside = lane.lt((int) Math.min(n - first, TILE));
      Tensor value = load(values.offset(first).add(lane), inside);
      deviceAssert(value.ge(0).and(value.lt(bins)).or(inside.not()), OUTSIDE);
      total = total.add(value.to(int.class).and(width - 1).histogram(width, inside));
    }
    atomicAdd(
        counts.add(arange(0, width)),
        total,
        total.ne(0).and(arange(0, width).lt(bins)),
        RELAXED,
        DEVICE);
  }

  @CodeReflection
  static void countInMemory(Ptr values, long n, Ptr counts, long bins) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor value = load(values.add(i), i.lt(n));
    Tensor hasBin = value.ge(0).and(value.lt(bins));
    deviceAssert(hasBin, OUTSIDE);
    atomicAdd(counts.add(value), 1, hasBin.and(i.lt(n)), RELAXED, DEVICE);
  }
}
