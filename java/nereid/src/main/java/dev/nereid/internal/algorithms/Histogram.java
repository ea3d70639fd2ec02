package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.atomicMin;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.runtime.Elements;

/**
 * Counts how often each index occurs. A value that has no bin fails as an access to {@code counts},
 * so that even a fault which is thrown later names it.
 */
public final class Histogram {
  private static final int TILE = 4096;
  private static final int BLOCK = 1024;

  /** Up to this many bins, a program counts by itself and adds its counts to memory only once. */
  private static final int MOST_PRIVATE_BINS = 8192;

  private static final Kernel PRIVATELY =
      Kernel.of(Histogram.class, "histogramOfFewBins").withWarps(8);
  private static final Kernel IN_MEMORY = Kernel.of(Histogram.class, "histogramOfManyBins");
  private static final Kernel FIND = Kernel.of(Histogram.class, "findStray");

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
    } else if (bins == 0 && n > 0) {
      throw work.refuse("there are " + n + " values, but counts has no bins");
    }
    Buffer source = work.read(input);
    Buffer totals = work.write(output);
    work.fill(totals, 0);
    try {
      if (bins <= MOST_PRIVATE_BINS) {
        int width = bins <= 256 ? 256 : bins <= 2048 ? 2048 : MOST_PRIVATE_BINS;
        work.queue()
            .launch(PRIVATELY, counters(work, n, TILE), source, n, totals, (int) bins, width);
      } else {
        work.queue().launch(IN_MEMORY, Grid.covering(n, BLOCK), source, n, totals);
      }
      work.finish();
    } catch (LaunchException fault) {
      throw explained(work, source, bins, fault);
    }
  }

  /** Names the first value that has no bin. If there is none, the fault was another launch's. */
  private static LaunchException explained(
      Workspace work, Buffer values, long bins, LaunchException fault) {
    if (work.queue().isCapturing() || !fault.getMessage().contains("histogramOf")) {
      return fault;
    }
    long n = values.length();
    Buffer first = work.scratch(long.class, 1);
    work.fill(first, n);
    work.queue().launch(FIND, Grid.covering(n, BLOCK), values, n, bins, first);
    long row = work.fetch(first)[0];
    if (row == n) {
      return fault;
    }
    Number value =
        switch (values.element().getName()) {
          case "byte" -> values.getByte(row);
          case "short" -> values.getShort(row);
          case "int" -> values.getInt(row);
          default -> values.getLong(row);
        };
    return work.refuse(
        "values[%d] is %s, which is outside the %d bins".formatted(row, value, bins));
  }

  /** Returns a grid that fills the device, and in which each program's counts fit in ints. */
  static Grid counters(Workspace work, long n, int tile) {
    return Grid.of(
        (int) Math.min(Math.ceilDiv(n, tile), Math.max(4 * work.processors(), (n >> 30) + 1)));
  }

  @CodeReflection
  static void histogramOfFewBins(Ptr values, long n, Ptr counts, int bins, @Constant int width) {
    Tensor lane = arange(0, TILE);
    Tensor total = zeros(int.class, width);
    Tensor stray = zeros(values.elementType(), TILE);
    for (long first = (long) programId(0) * TILE;
        first < n;
        first += (long) numPrograms(0) * TILE) {
      Tensor inside = lane.lt((int) Math.min(n - first, TILE));
      Tensor value = load(values.offset(first).add(lane), inside);
      stray = where(isStray(value, bins), value, stray);
      total = total.add(value.to(int.class).and(width - 1).histogram(width, inside));
    }
    atomicAdd(counts.add(stray), 1, isStray(stray, bins), RELAXED, DEVICE);
    atomicAdd(
        counts.add(arange(0, width)),
        total,
        total.ne(0).and(arange(0, width).lt(bins)),
        RELAXED,
        DEVICE);
  }

  @CodeReflection
  static void histogramOfManyBins(Ptr values, long n, Ptr counts) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    atomicAdd(counts.add(load(values.add(i), i.lt(n))), 1, i.lt(n), RELAXED, DEVICE);
  }

  @CodeReflection
  private static Tensor isStray(Tensor value, long bins) {
    return value.lt(0).or(value.ge(bins));
  }

  @CodeReflection
  static void findStray(Ptr values, long n, long bins, Ptr first) {
    Tensor i = arange(0, BLOCK).add((long) programId(0) * BLOCK);
    Tensor row = where(isStray(load(values.add(i), i.lt(n)), bins), i, n).min();
    atomicMin(first, row, row.lt(n), RELAXED, DEVICE);
  }
}
