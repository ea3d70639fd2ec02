package dev.nereid.kernels.internal;

import dev.nereid.kernels.internal.ProductShape.Operand;

/**
 * A rough model of a product's time, in clock cycles. Programs run in waves, one on each processor.
 * Each step along K takes the longer of its arithmetic and its loads. Splitting K fills an idle
 * card, at the price of a second launch.
 *
 * @param hopper whether it runs on Hopper's tensor cores
 */
record ProductCosts(ProductShape shape, int processors, boolean tensorCores, boolean hopper) {
  static final int SMALL_PROGRAMS_AT_ONCE = 4;

  private static final double CYCLES_PER_PROGRAM = 1500;
  private static final double CYCLES_PER_LAUNCH = 6000;
  private static final double CYCLES_PER_LOAD = 2500;

  // Of one processor.
  private static final double BYTES_PER_CYCLE = 45;
  private static final double MEMORY_BYTES_PER_CYCLE = 11;
  private static final double LOADS_PER_CYCLE = 4;
  private static final double RESULTS_PER_CYCLE = 16;

  /** Where tiles are copied some steps ahead. */
  double pipelined(Tiling tile) {
    int bytes = shape.a().bytes();
    double multipliesPerCycle = tensorCores ? (hopper ? 4096.0 : 2048.0) / bytes : 128;
    double edges = tile.rows() * bytes + tile.columns() * shape.b().bytes();
    double step =
        tile.depth() * Math.max(tile.area() / multipliesPerCycle, edges / BYTES_PER_CYCLE);
    double program = shape.steps(tile) * step + outsideLoop(tile);
    // After a copy, the first tiles are in the cache.
    double start =
        Math.max(CYCLES_PER_LOAD, copy(shape.a(), shape.m()) + copy(shape.b(), shape.n()));
    return start + programsEach(tile) * program + addingParts(tile);
  }

  /** The longer of issuing the loads and of waiting for those of each step. */
  double selfLoading(Tiling tile) {
    double loads =
        Math.min(tile.depth(), shape.k())
            * ((double) tile.rows() / shape.a().perLoad()
                + (double) tile.columns() / shape.b().perLoad());
    double multipliesPerCycle = hopper && Math.max(tile.rows(), tile.columns()) >= 64 ? 2048 : 512;
    double step = loads / LOADS_PER_CYCLE + tile.depth() * tile.area() / multipliesPerCycle;
    double issuing = shape.steps(tile) * step + outsideLoop(tile);
    double waiting = shape.steps(tile) * CYCLES_PER_LOAD + outsideLoop(tile);
    long each = programsEach(tile);
    return Math.max(each * issuing, Math.ceilDiv(each, SMALL_PROGRAMS_AT_ONCE) * waiting)
        + addingParts(tile);
  }

  /**
   * On Hopper, an operand with unaligned rows is first copied for the copy engine. The copy reads
   * the operand and writes it, and the product reads that.
   */
  private double copy(Operand operand, int side) {
    double bytes = (double) shape.batches() * side * shape.k() * operand.bytes();
    return !hopper || operand.isAligned()
        ? 0
        : CYCLES_PER_LAUNCH + 2.5 * bytes / MEMORY_BYTES_PER_CYCLE / processors;
  }

  private long programsEach(Tiling tile) {
    return Math.ceilDiv(shape.programs(tile), processors);
  }

  private static double outsideLoop(Tiling tile) {
    return CYCLES_PER_PROGRAM + tile.area() / RESULTS_PER_CYCLE;
  }

  private static double addingParts(Tiling tile) {
    return tile.splits() > 1 ? CYCLES_PER_LAUNCH + tile.area() / 4.0 : 0;
  }
}
