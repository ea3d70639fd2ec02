package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.dot;
import static dev.nereid.Triton.full;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.Triton.Precision;
import dev.nereid.internal.runtime.Elements;

/**
 * The nearest vectors to each query.
 *
 * <p>A matrix product gives all distances fast, as {@code |q|² + |x|² - 2 q·x}, but not precisely.
 * So it only bounds, from both sides, the least distance from each query to each <em>block</em> of
 * vectors. The k least upper bounds rule out nearly all blocks. In the others, each distance is
 * summed from the differences, and only those distances decide the result.
 */
public final class Nearest {
  private static final int BLOCK = 128;

  /** How many blocks' bounds a program looks at together. */
  private static final int SPAN = 2048;

  /** The bounds of one batch of queries, unless the least batch needs more. */
  private static final int MOST_BOUNDS = 1 << 23;

  private static final int QUERIES = 64;
  private static final int FEW_QUERIES = 16;

  /** With so few dimensions, neighbours are too close for the tensor cores' precision. */
  private static final int SHALLOW = 16;

  private static final Kernel BOUND = Kernel.of(Nearest.class, "boundDistances");
  private static final Kernel CHOOSE = Kernel.of(Nearest.class, "chooseNearest").withWarps(8);

  private Nearest() {}

  /** Does what {@code Algorithms.nearest} describes. */
  public static void run(
      Workspace work,
      Object vectors,
      Object queries,
      int dimensions,
      int k,
      Object indices,
      Object distances) {
    Elements base = work.elements(vectors, "vectors", float.class);
    Elements asked = work.elements(queries, "queries", float.class);
    Elements found = work.elements(indices, "indices", int.class, long.class);
    Elements squares = work.elements(distances, "distances", float.class);
    int n = rows(work, base, "vectors", dimensions);
    int count = rows(work, asked, "queries", dimensions);
    if (k < 0 || k > n) {
      throw work.refuse("k must be from 0 to the %d vectors, but is %d".formatted(n, k));
    } else if (found.length() != (long) count * k || squares.length() != found.length()) {
      throw work.refuse(
          "indices and distances need %d elements for each of %d queries, but have %d and %d"
              .formatted(k, count, found.length(), squares.length()));
    }
    work.requireApart("indices", found, base, asked, squares);
    work.requireApart("distances", squares, base, asked);
    if (found.length() == 0) {
      return;
    }
    int blocks = Math.ceilDiv(n, BLOCK);
    int batch = Math.min(count, Math.max(MOST_BOUNDS / blocks / QUERIES, 1) * QUERIES);
    int height = count <= FEW_QUERIES ? FEW_QUERIES : QUERIES;
    int depth = dimensions <= 4 ? 4 : dimensions <= SHALLOW ? SHALLOW : dimensions <= 32 ? 32 : 64;
    Buffer x = work.read(base);
    Buffer allQueries = work.read(asked);
    Buffer allIndices = work.write(found);
    Buffer allDistances = work.write(squares);
    Buffer lower = work.scratch(float.class, (long) batch * blocks);
    Buffer upper = work.scratch(float.class, (long) batch * blocks);
    for (long first = 0; first < count; first += batch) {
      int size = (int) Math.min(batch, count - first);
      Buffer q = allQueries.slice(first * dimensions, (long) size * dimensions);
      Grid pairs = Grid.of(Math.ceilDiv(size, height) * blocks);
      work.queue().launch(BOUND, pairs, x, n, q, size, dimensions, lower, upper, height, depth);
      Buffer index = allIndices.slice(first * k, (long) size * k);
      Buffer distance = allDistances.slice(first * k, (long) size * k);
      work.queue()
          .launch(
              CHOOSE, Grid.of(size), x, n, q, dimensions, k, lower, upper, index, distance, depth);
    }
    work.finish();
  }

  private static int rows(Workspace work, Elements matrix, String name, int dimensions) {
    if (dimensions < 1) {
      throw work.refuse("dimensions must be positive, but is " + dimensions);
    } else if (matrix.length() % dimensions != 0) {
      throw work.refuse(
          "%s has %d elements, which is no multiple of %d"
              .formatted(name, matrix.length(), dimensions));
    } else if (matrix.length() / dimensions > Integer.MAX_VALUE) {
      throw work.refuse("there are 2^31 or more " + name);
    }
    return (int) (matrix.length() / dimensions);
  }

  @CodeReflection
  static void boundDistances(
      Ptr vectors,
      int n,
      Ptr queries,
      int count,
      int dimensions,
      Ptr lower,
      Ptr upper,
      @Constant int height,
      @Constant int depth) {
    int block = programId(0) / cdiv(count, height);
    int group = programId(0) % cdiv(count, height);
    Precision precision = depth > SHALLOW ? Precision.TF32 : Precision.IEEE;
    Tensor products = zeros(float.class, height, BLOCK);
    Tensor queryNorms = zeros(float.class, height);
    Tensor norms = zeros(float.class, BLOCK);
    for (int step = 0; step < cdiv(dimensions, depth); step++) {
      // The error grows with the norms, so the origin moves to where the data is.
      Tensor origin = queries.shaped(dimensions).tiled(depth).load(step);
      Tensor q =
          queries.shaped(count, dimensions).tiled(height, depth).load(group, step).sub(origin);
      Tensor x = vectors.shaped(n, dimensions).tiled(BLOCK, depth).load(block, step).sub(origin);
      products = dot(q, x.trans(), products, precision);
      queryNorms = queryNorms.add(q.mul(q).sum(1));
      norms = norms.add(x.mul(x).sum(1));
    }
    // As a share of both norms: cutting the operands to 11 bits, and rounding in every sum.
    float error = (precision == Precision.TF32 ? 0x1.1p-9f : 0) + (dimensions + 8f) * 0x1p-20f;
    float underflow = 0x1p-100f;
    Tensor exists = arange(0, BLOCK).lt(n - block * BLOCK);
    Tensor lessened = where(exists, safe(norms).mul(1 - error), Float.POSITIVE_INFINITY);
    Tensor least = lessened.sub(products.mul(2)).min(1).add(safe(queryNorms).mul(1 - error));
    Tensor gap = queryNorms.add(where(exists, norms, 0).max()).mul(2 * error);
    Tensor query = arange(0, height).add(group * height);
    Tensor at = query.to(long.class).mul(cdiv(n, BLOCK)).add(block);
    store(lower.add(at), least.sub(underflow), query.lt(count));
    store(upper.add(at), least.add(gap).add(underflow), query.lt(count));
  }

  /** Where a sum might overflow, the bounds become NaN, which rules nothing out. */
  @CodeReflection
  private static Tensor safe(Tensor norms) {
    return where(norms.lt(0x1p120f), norms, Float.NaN);
  }

  @CodeReflection
  static void chooseNearest(
      Ptr vectors,
      int n,
      Ptr queries,
      int dimensions,
      int k,
      Ptr lower,
      Ptr upper,
      Ptr indices,
      Ptr distances,
      @Constant int depth) {
    long query = programId(0);
    int blocks = cdiv(n, BLOCK);
    float reach = reach(upper.offset(query * blocks), blocks, k);
    Tensor lane = arange(0, BLOCK);
    // A neighbour is its distance's bits and then its index. Each round finds a tile of them.
    long lastFound = -1;
    for (long done = 0; done < k; done += BLOCK) {
      int unused = (int) Math.max(done + BLOCK - k, 0);
      Tensor best = where(lane.lt(unused), -1, lane.neg().add(Long.MAX_VALUE - 1));
      for (int first = 0; first < blocks; first += SPAN) {
        Tensor block = arange(0, SPAN).add(first);
        Tensor isFar = load(lower.offset(query * blocks).add(block), block.lt(blocks)).gt(reach);
        Tensor near = where(isFar, blocks, block);
        for (int next = near.min().intValue(); next < blocks; next = near.min().intValue()) {
          near = where(near.eq(next), blocks, near);
          TiledView rows = vectors.shaped(n, dimensions).tiled(BLOCK, depth);
          Tensor distance =
              distances(
                  rows, next, queries.offset(query * dimensions).shaped(dimensions).tiled(depth));
          Tensor index = lane.add(next * BLOCK);
          Tensor neighbours = Order.key(distance).to(long.class).shl(Integer.SIZE).or(index);
          Tensor counts = index.lt(n).and(neighbours.gt(lastFound)).and(distance.gt(reach).not());
          best = keepLeast(best, where(counts, neighbours, Long.MAX_VALUE));
        }
      }
      best = best.sort();
      Tensor at = lane.sub(unused).add(query * k + done);
      store(indices.add(at), best.to(int.class), lane.ge(unused));
      store(
          distances.add(at),
          best.shr(Integer.SIZE).to(int.class).bitcast(float.class),
          lane.ge(unused));
      lastFound = best.max().longValue();
    }
  }

  /** Returns a distance within which there are at least k vectors, or infinity. */
  @CodeReflection
  private static float reach(Ptr upper, int blocks, int k) {
    float infinity = Float.POSITIVE_INFINITY;
    Tensor least = full(float.class, infinity, SPAN);
    for (int first = 0; first < blocks; first += SPAN) {
      Tensor block = arange(0, SPAN).add(first);
      Tensor bound = load(upper.add(block), block.lt(blocks), infinity);
      least = where(bound.lt(least), bound, least);
    }
    // Bisects the bits for the k-th least lane. The last few are not worth a step each.
    int low = 0;
    int high = Float.floatToRawIntBits(infinity);
    while (high - low > 1 << 8) {
      int middle = (low + high) >>> 1;
      if (least.le(Float.intBitsToFloat(middle)).sum().intValue() >= k) {
        high = middle;
      } else {
        low = middle;
      }
    }
    return Float.intBitsToFloat(high);
  }

  @CodeReflection
  private static Tensor distances(TiledView vectors, int block, TiledView query) {
    Tensor sum = zeros(float.class, BLOCK);
    for (int step = 0; step < query.tiles(0); step++) {
      Tensor difference = vectors.load(block, step).sub(query.load(step));
      sum = sum.add(difference.mul(difference).sum(1));
    }
    return sum;
  }

  /** Swaps in each of the offered numbers that is less than the greatest kept. All differ. */
  @CodeReflection
  private static Tensor keepLeast(Tensor kept, Tensor offered) {
    long least = offered.min().longValue();
    long greatest = kept.max().longValue();
    while (least < greatest) {
      kept = where(kept.eq(greatest), least, kept);
      offered = where(offered.eq(least), Long.MAX_VALUE, offered);
      least = offered.min().longValue();
      greatest = kept.max().longValue();
    }
    return kept;
  }
}
