package dev.nereid.kernels.internal;

import dev.nereid.kernels.internal.Planning.Chip;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * Picks a product's tiles without a search, as the cheapest under {@link ProductCosts}. On Hopper,
 * a small or skinny product with unaligned rows is quicker in tiles that their threads load
 * themselves than through a copy for the copy engine.
 */
final class ProductTiles {
  private static final int MOST_SPLITS = 16;
  private static final int LONGEST_SINGLE_STEP = 128;

  /** Up to this K, a product's time goes into its stores. */
  private static final int SHALLOW = 32;

  /** A result of so many elements stays in the L2 cache. */
  private static final int CACHED_RESULTS = 8 << 20;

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
   * Too small for their warps to be fed by the copy engine. Their threads wait for each load, so
   * more stages would only lengthen the code.
   */
  private static final List<Tiling> SELF_LOADING =
      List.of(
          new Tiling(32, 64, 64, 1, 8, 1),
          new Tiling(64, 32, 64, 1, 8, 1),
          new Tiling(32, 32, 128, 1, 8, 1),
          new Tiling(16, 32, 128, 1, 4, 1),
          new Tiling(32, 16, 128, 1, 4, 1));

  /** The only deep tile that beats the copy engine where that needs no copy. */
  private static final Tiling DEEP_IF_ALIGNED = new Tiling(32, 32, 256, 1, 4, 1);

  /**
   * On an idle card, each step costs a wait for memory. So these take all of K in one, up to the
   * depth that their registers hold.
   */
  private static final List<Tiling> DEEP =
      List.of(
          new Tiling(64, 64, 320, 1, 8, 1),
          new Tiling(64, 32, 384, 1, 8, 1),
          DEEP_IF_ALIGNED,
          new Tiling(16, 16, 512, 1, 4, 1));

  private final Chip chip;
  private final int processors;
  private final ProductShape shape;
  private final ProductCosts costs;
  private final boolean tensorCores;
  private final boolean hopper;
  private final boolean mayLoadItself;
  private final boolean maySplit;
  private Tiling best;
  private double least = Double.POSITIVE_INFINITY;

  private ProductTiles(Planning planning, ProductShape shape, boolean maySplit) {
    this.maySplit = maySplit;
    this.chip = planning.chip;
    this.processors = planning.processors;
    this.shape = shape;
    this.tensorCores = shape.onTensorCores() && chip != Chip.HOST;
    this.hopper = tensorCores && chip == Chip.HOPPER;
    this.mayLoadItself = hopper && shape.a().bytes() == 2;
    this.costs = new ProductCosts(shape, processors, tensorCores, hopper);
  }

  /** For a kernel that drops its loop if it {@link #takesOneStep}. */
  static Tiling choose(Planning planning, ProductShape shape) {
    var tiles = new ProductTiles(planning, shape, shape.batches() == 1);
    return planning.adjust(tiles.mayLoadItself ? tiles.withOneStep() : tiles.cheapest());
  }

  static Tiling chooseUnsplit(Planning planning, ProductShape shape) {
    return planning.adjust(new ProductTiles(planning, shape, false).cheapest());
  }

  /** Two programs of 8 warps would leave no registers for the loops over groups and tiles. */
  static Tiling chooseForGroups(Planning planning, ProductShape shape) {
    Tiling best = new ProductTiles(planning, shape, false).cheapest();
    int warps = planning.chip == Chip.OTHER_GPU && shape.a().bytes() == 2 ? 4 : best.warps();
    return planning.adjust(
        new Tiling(best.rows(), best.columns(), best.depth(), 1, warps, best.stages()));
  }

  /** With no loop, a product needs no pipeline, and so no copy of an unaligned operand. */
  static boolean takesOneStep(Tiling tiling, int k) {
    return k <= tiling.depth() && (k <= LONGEST_SINGLE_STEP || tiling.stages() == 1);
  }

  private Tiling withOneStep() {
    int k = shape.k();
    if (k <= LONGEST_SINGLE_STEP && !shape.c().isAligned()) {
      Tiling tile = forUnalignedStores();
      if (shape.m() >= tile.rows()
          && shape.n() >= tile.columns()
          && shape.programs(tile) > processors) {
        return tile;
      }
    }
    for (Tiling tile : DEEP) {
      boolean suits =
          shape.hasAlignedInputs()
              ? tile.equals(DEEP_IF_ALIGNED)
              : tile.warps() == 4 || k > LONGEST_SINGLE_STEP;
      if (suits && k <= tile.depth() && !isMostlyEmpty(tile)) {
        consider(tile, wholeDepth(64), 1, costs::selfLoading);
      }
    }
    return cheapest();
  }

  /**
   * Those stores are much of a shallow product's work, and need several programs on a processor.
   * The tiles are wide where they can be, since memory has to merge the two ends of each of their
   * rows.
   */
  private Tiling forUnalignedStores() {
    int depth = wholeDepth(16);
    if (shape.hasAlignedInputs()) {
      return new Tiling(64, 128, depth, 1, 8, 1);
    }
    if (shape.k() <= SHALLOW) {
      boolean staysInCache = (long) shape.batches() * shape.m() * shape.n() <= CACHED_RESULTS;
      return depth == SHALLOW && staysInCache
          ? new Tiling(64, 64, depth, 1, 4, 1)
          : new Tiling(64, 128, depth, 1, 8, 1);
    }
    // Short rows of b leave lanes of its loads idle, so a tile then takes fewer of them.
    return shape.b().isRowMajor()
        ? new Tiling(64, 128, depth, 1, 4, 1)
        : new Tiling(128, 64, depth, 1, 4, 1);
  }

  /** Covers K, and is rounded up so that few variants serve every K. */
  private int wholeDepth(int grain) {
    return shape.k() <= 64 ? covering(64) : Math.ceilDiv(shape.k(), grain) * grain;
  }

  private Tiling cheapest() {
    for (Tiling tile : CANDIDATES) {
      // A CPU keeps the sum in its cache, and packs less often for a larger one.
      boolean fits =
          chip == Chip.HOST || tile.rows() <= 128 && (takesWideTiles() || tile.columns() <= 128);
      fits &= chip == Chip.HOST || shape.a().bytes() < Double.BYTES || tile.area() <= mostDoubles();
      // Floats are quicker in two programs of half this tile, whose barriers fall at different
      // times.
      fits &= chip != Chip.HOPPER || tensorCores || tile.area() != 128 * 128;
      if (!fits || tile.rows() < 16 && tensorCores) {
        continue;
      }
      if (chip == Chip.HOST || shape.k() > Math.min(depth(tile), LONGEST_SINGLE_STEP)) {
        consider(suitingB(tile), depth(tile), processors, costs::pipelined);
      } else if (suitsOneStep(tile)) {
        int warps = shape.k() <= SHALLOW && tile.columns() == 128 ? 8 : tile.warps();
        consider(
            Tiling.of(tile.rows(), tile.columns(), warps),
            covering(depth(tile)),
            1,
            costs::selfLoading);
      }
    }
    if (mayLoadItself && !shape.hasAlignedInputs()) {
      int atOnce = processors * ProductCosts.SMALL_PROGRAMS_AT_ONCE;
      for (Tiling tile : SELF_LOADING) {
        if (!isMostlyEmpty(tile)) {
          consider(tile, covering(tile.depth()), atOnce, costs::selfLoading);
        }
      }
    }
    return best;
  }

  /** A thread's masked loads take nearly as long as its others. */
  private boolean isMostlyEmpty(Tiling tile) {
    return tile.rows() > 32 && shape.m() <= 32 || tile.columns() > 32 && shape.n() <= 32;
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
        chip == Chip.HOPPER && shape.b().bytes() == Double.BYTES
            ? tile.columns() == 128
            : hopper && hasRowsOfFloatsInB() && tile.columns() == 256;
    return turns ? Tiling.of(tile.columns(), tile.rows(), tile.warps()) : tile;
  }

  /** FMAs have the registers for them only if they read b one step at a time. */
  private boolean takesWideTiles() {
    return hopper || chip == Chip.HOPPER && hasRowsOfFloatsInB() && shape.hasAlignedInputs();
  }

  private boolean hasRowsOfFloatsInB() {
    return shape.b().bytes() == Float.BYTES && shape.b().isRowMajor();
  }

  /** Storing unaligned rows is most of a shallow product's work, and needs many warps at once. */
  private boolean suitsOneStep(Tiling tile) {
    boolean isBoundByStores = shape.k() <= SHALLOW && !shape.c().isAligned();
    return tile.columns() <= 128 && (tile.rows() <= 64 || !isBoundByStores);
  }

  /** The depth, or less if that covers K and still suits the tensor cores. */
  private int covering(int depth) {
    return Math.min(depth, Tiling.covering(shape.k(), 32 / shape.a().bytes()));
  }

  private void consider(Tiling tile, int depth, int atOnce, ToDoubleFunction<Tiling> cost) {
    int mostSplits =
        maySplit ? Math.clamp(atOnce / Math.max(shape.programs(tile), 1), 1, MOST_SPLITS) : 1;
    for (int splits : new int[] {1, mostSplits}) {
      var tiling =
          new Tiling(tile.rows(), tile.columns(), depth, splits, tile.warps(), tile.stages());
      double cycles = cost.applyAsDouble(tiling);
      if (cycles < least) {
        least = cycles;
        best = tiling;
      }
    }
  }

  /** Small tiles take longer steps, to keep as many bytes in flight. */
  private int depth(Tiling tile) {
    int bytes = shape.a().bytes();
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
