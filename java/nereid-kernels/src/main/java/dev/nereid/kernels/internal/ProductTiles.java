package dev.nereid.kernels.internal;

import dev.nereid.kernels.MatmulOptions;
import dev.nereid.kernels.Matrix;
import dev.nereid.kernels.internal.Planning.Chip;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * Picks a product's tiles without a search, as the cheapest under a rough model in clock cycles.
 * Programs run in waves, one on each processor. Each step along K takes the longer of its
 * arithmetic and its loads. Splitting K fills an idle card, at the price of a second launch.
 *
 * <p>On Hopper, an operand with unaligned rows is first copied for the copy engine, which costs a
 * launch too. A small or skinny product is quicker in tiles that their threads load themselves.
 */
final class ProductTiles {
  private static final double BYTES_PER_CYCLE = 45;
  private static final double CYCLES_PER_PROGRAM = 1500;
  private static final double RESULTS_PER_CYCLE = 16;
  private static final double CYCLES_PER_LAUNCH = 6000;
  private static final int MOST_SPLITS = 16;
  private static final int CHUNK_BYTES = 16;
  private static final int LONGEST_SINGLE_STEP = 128;

  /** Up to this K, a product's time goes into its stores. */
  private static final int SHALLOW = 32;

  // Of one processor, like the rates above.
  private static final double MEMORY_BYTES_PER_CYCLE = 11;
  private static final double LOADS_PER_CYCLE = 4;
  private static final double CYCLES_PER_LOAD = 2500;
  private static final int SMALL_PROGRAMS_AT_ONCE = 4;

  /** Largest first, which wins a tie. */
  private static final List<Tiling> CANDIDATES =
      List.of(
          Tiling.of(256, 256, 8),
          Tiling.of(128, 256, 8),
          Tiling.of(128, 128, 8),
          Tiling.of(64, 128, 4),
          Tiling.of(64, 64, 4),
          Tiling.of(16, 64, 4),
          Tiling.of(64, 16, 4),
          Tiling.of(1, 64, 4));

  /**
   * Spares a loop. It has few warps, so it needs a second program on a processor to hide its waits.
   */
  private static final Tiling LONG_STEP = new Tiling(128, 128, LONGEST_SINGLE_STEP, 1, 4, 0);

  /**
   * Too few rows for their warps to be fed by the copy engine. Their threads wait for each load, so
   * more stages would only lengthen the code.
   */
  private static final List<Tiling> SELF_LOADING =
      List.of(
          new Tiling(32, 64, 64, 1, 8, 1),
          new Tiling(64, 32, 64, 1, 8, 1),
          new Tiling(32, 32, 128, 1, 8, 1),
          new Tiling(16, 32, 128, 1, 4, 1),
          new Tiling(32, 16, 128, 1, 4, 1));

  /**
   * On an idle card, each step costs a wait for memory. So these take all of K in one, up to the
   * depth that their registers hold.
   */
  private static final List<Tiling> DEEP =
      List.of(
          new Tiling(64, 64, 320, 1, 8, 1),
          new Tiling(64, 32, 384, 1, 8, 1),
          new Tiling(32, 32, 256, 1, 4, 1),
          new Tiling(16, 16, 512, 1, 4, 1));

  /** Their depth is a multiple of this, so that few variants serve every K. */
  private static final int DEPTH_GRAIN = 64;

  /** The bytes of an operand's elements, and how many of them its alignment lets one load take. */
  record Operand(int bytes, int perLoad, boolean isRowMajor) {
    static Operand of(Matrix matrix) {
      int bytes = Operands.bytes(matrix);
      int pitch = Math.max(matrix.rowStride(), matrix.columnStride());
      int perLoad = Integer.lowestOneBit(pitch | CHUNK_BYTES / bytes);
      // Variants do not tell a merely even pitch from an odd one.
      boolean isKnown = perLoad > 2 || bytes * perLoad == CHUNK_BYTES;
      return new Operand(bytes, isKnown ? perLoad : 1, matrix.columnStride() == 1);
    }

    boolean isAligned() {
      return bytes * perLoad == CHUNK_BYTES;
    }
  }

  record Shape(
      int batches, int m, int n, int k, Operand a, Operand b, Operand c, boolean onTensorCores) {
    static Shape of(int batches, int k, Matrix a, Matrix b, Matrix c, MatmulOptions options) {
      boolean ieee = a.element() == double.class || a.element() == float.class && !options.tf32();
      return new Shape(
          batches, c.rows(), c.columns(), k, Operand.of(a), Operand.of(b), Operand.of(c), !ieee);
    }

    /** The rows, shared out evenly among some products. */
    Shape inGroups(int groups) {
      return new Shape(groups, Math.ceilDiv(m, groups), n, k, a, b, c, onTensorCores);
    }
  }

  private final Chip chip;
  private final int processors;
  private final Shape shape;
  private final boolean tensorCores;
  private final boolean hopper;
  private final boolean maySplit;
  private Tiling best;
  private double least = Double.POSITIVE_INFINITY;

  private ProductTiles(Planning planning, Shape shape, boolean maySplit) {
    this.maySplit = maySplit;
    this.chip = planning.chip;
    this.processors = planning.processors;
    this.shape = shape;
    this.tensorCores = shape.onTensorCores && chip != Chip.HOST;
    this.hopper = tensorCores && chip == Chip.HOPPER;
  }

  static Tiling choose(Planning planning, Shape shape) {
    var tiles = new ProductTiles(planning, shape, shape.batches == 1);
    tiles.considerDeep();
    return planning.adjust(tiles.cheapest());
  }

  static Tiling chooseUnsplit(Planning planning, Shape shape) {
    return planning.adjust(new ProductTiles(planning, shape, false).cheapest());
  }

  /** Two programs of 8 warps would leave no registers for the loops over groups and tiles. */
  static Tiling chooseForGroups(Planning planning, Shape shape) {
    Tiling best = new ProductTiles(planning, shape, false).cheapest();
    int warps = planning.chip == Chip.OTHER_GPU && shape.a.bytes == 2 ? 4 : best.warps();
    return planning.adjust(new Tiling(best.rows(), best.columns(), best.depth(), 1, warps, best.stages()));
  }

  /** With no loop, a product needs no pipeline, and so no copy of an unaligned operand. */
  static boolean takesOneStep(Tiling tiling, int k) {
    return k <= tiling.depth() && (k <= LONGEST_SINGLE_STEP || tiling.stages() == 1);
  }

  private void considerDeep() {
    int depth =
        shape.k <= DEPTH_GRAIN
            ? covering(DEPTH_GRAIN)
            : Math.ceilDiv(shape.k, DEPTH_GRAIN) * DEPTH_GRAIN;
    for (Tiling tile : DEEP) {
      if (hopper && shape.a.bytes == 2 && shape.k <= tile.depth()) {
        consider(tile, depth, 1, this::selfLoadingCycles);
      }
    }
  }

  private Tiling cheapest() {
    for (Tiling tile : CANDIDATES) {
      // A CPU keeps the sum in its cache, and packs less often for a larger one.
      boolean fits =
          chip == Chip.HOST || tile.rows() <= 128 && (takesWideTiles() || tile.columns() <= 128);
      fits &= chip == Chip.HOST || shape.a.bytes < Double.BYTES || area(tile) <= mostDoubles();
      // Floats are quicker in two programs of half this tile, whose barriers fall at different
      // times.
      fits &= chip != Chip.HOPPER || tensorCores || area(tile) != 128 * 128;
      if (!fits || tile.rows() < 16 && tensorCores) {
        continue;
      }
      if (chip == Chip.HOST || shape.k > Math.min(depth(tile), LONGEST_SINGLE_STEP)) {
        consider(suitingB(tile), depth(tile), processors, this::pipelinedCycles);
      } else if (suitsOneStep(tile)) {
        int warps = shape.k <= SHALLOW && tile.columns() == 128 ? 8 : tile.warps();
        consider(
            Tiling.of(tile.rows(), tile.columns(), warps),
            covering(depth(tile)),
            1,
            this::selfLoadingCycles);
      }
    }
    if (hopper && shape.a.bytes == 2 && !(shape.a.isAligned() && shape.b.isAligned())) {
      for (Tiling tile : SELF_LOADING) {
        consider(
            tile,
            covering(tile.depth()),
            processors * SMALL_PROGRAMS_AT_ONCE,
            this::selfLoadingCycles);
      }
      boolean sparesLoop = shape.k > depth(LONG_STEP) && takesOneStep(LONG_STEP, shape.k);
      if (sparesLoop && programs(LONG_STEP) > processors) {
        consider(LONG_STEP, LONG_STEP.depth(), 1, this::selfLoadingCycles);
      }
    }
    return best;
  }

  /**
   * Doubles take so many registers that only small tiles leave room for several programs. Hopper
   * multiplies them so fast that the smallest would wait for the cache.
   */
  private int mostDoubles() {
    return chip == Chip.HOPPER ? 64 * 128 : 64 * 64;
  }

  /**
   * With 256 rows, tensor cores take a row-major b of floats without a transposed copy. A wide tile
   * of doubles would spill.
   */
  private Tiling suitingB(Tiling tile) {
    boolean turns =
        chip == Chip.HOPPER && shape.b.bytes == Double.BYTES
            ? tile.columns() == 128
            : hopper && shape.b.bytes == Float.BYTES && shape.b.isRowMajor && tile.columns() == 256;
    return turns ? Tiling.of(tile.columns(), tile.rows(), tile.warps()) : tile;
  }

  /** FMAs have the registers for them only if they read b one step at a time. */
  private boolean takesWideTiles() {
    return hopper
        || chip == Chip.HOPPER
            && shape.b.bytes == Float.BYTES
            && shape.b.isRowMajor
            && shape.b.isAligned()
            && shape.a.isAligned();
  }

  /**
   * Storing unaligned rows is most of a shallow product's work, and needs many warps at once. The
   * tiles stay wide, since memory has to merge the two ends of each of their rows.
   */
  private boolean suitsOneStep(Tiling tile) {
    return tile.columns() <= 128 && (tile.rows() <= 64 || !isBoundByStores());
  }

  private boolean isBoundByStores() {
    return shape.k <= SHALLOW && !shape.c.isAligned();
  }

  /** The depth, or less if that covers K and still suits the tensor cores. */
  private int covering(int depth) {
    return Math.min(depth, Tiling.covering(shape.k, 32 / shape.a.bytes));
  }

  private void consider(Tiling tile, int depth, int atOnce, ToDoubleFunction<Tiling> cost) {
    int mostSplits =
        maySplit ? Math.clamp(atOnce / Math.max(programs(tile), 1), 1, MOST_SPLITS) : 1;
    for (int splits : new int[] {1, mostSplits}) {
      var tiling = new Tiling(tile.rows(), tile.columns(), depth, splits, tile.warps(), tile.stages());
      double cycles =
          cost.applyAsDouble(tiling) + (splits > 1 ? CYCLES_PER_LAUNCH + area(tile) / 4 : 0);
      if (cycles < least) {
        least = cycles;
        best = tiling;
      }
    }
  }

  private double pipelinedCycles(Tiling tile) {
    double multipliesPerCycle = tensorCores ? (hopper ? 4096.0 : 2048.0) / shape.a.bytes : 128;
    double bytes = tile.rows() * shape.a.bytes + tile.columns() * shape.b.bytes;
    double step = tile.depth() * Math.max(area(tile) / multipliesPerCycle, bytes / BYTES_PER_CYCLE);
    double program = steps(tile) * step + CYCLES_PER_PROGRAM + area(tile) / RESULTS_PER_CYCLE;
    // After a copy, the first tiles are in the cache.
    double start =
        Math.max(CYCLES_PER_LOAD, copyCycles(shape.a, shape.m) + copyCycles(shape.b, shape.n));
    return start + Math.ceilDiv(programs(tile), processors) * program;
  }

  /** The copy reads the operand and writes it, and the product reads that. */
  private double copyCycles(Operand operand, int side) {
    double bytes = (double) shape.batches * side * shape.k * operand.bytes;
    return !hopper || operand.isAligned()
        ? 0
        : CYCLES_PER_LAUNCH + 2.5 * bytes / MEMORY_BYTES_PER_CYCLE / processors;
  }

  /** The longer of issuing the loads and of waiting for those of each step. */
  private double selfLoadingCycles(Tiling tile) {
    double loads =
        Math.min(tile.depth(), shape.k)
            * ((double) tile.rows() / shape.a.perLoad + (double) tile.columns() / shape.b.perLoad);
    double multipliesPerCycle = hopper && Math.max(tile.rows(), tile.columns()) >= 64 ? 2048 : 512;
    double step = loads / LOADS_PER_CYCLE + tile.depth() * area(tile) / multipliesPerCycle;
    double outsideLoop = CYCLES_PER_PROGRAM + area(tile) / RESULTS_PER_CYCLE;
    double issuing = steps(tile) * step + outsideLoop;
    double waiting = steps(tile) * CYCLES_PER_LOAD + outsideLoop;
    long each = Math.ceilDiv(programs(tile), processors);
    return Math.max(each * issuing, Math.ceilDiv(each, SMALL_PROGRAMS_AT_ONCE) * waiting);
  }

  private long programs(Tiling tile) {
    long tiles = (long) Math.ceilDiv(shape.m, tile.rows()) * Math.ceilDiv(shape.n, tile.columns());
    return tiles * shape.batches * tile.splits();
  }

  private int steps(Tiling tile) {
    return Math.ceilDiv(shape.k, tile.depth() * tile.splits());
  }

  private static double area(Tiling tile) {
    return tile.rows() * tile.columns();
  }

  /** Small tiles take longer steps, to keep as many bytes in flight. */
  private int depth(Tiling tile) {
    int bytes = shape.a.bytes;
    if (chip == Chip.HOST) {
      return 128;
    }
    if (chip == Chip.HOPPER && !tensorCores && bytes == Float.BYTES) {
      return 32;
    }
    int sides = tile.rows() + tile.columns();
    int factor = sides >= 256 ? 1 : sides >= 128 ? 2 : 4;
    return Math.max(hopper ? 128 * factor / bytes : 64 * Math.min(factor, 2) / bytes, 16);
  }
}
