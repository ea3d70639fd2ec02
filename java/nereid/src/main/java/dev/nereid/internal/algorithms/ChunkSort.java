package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicOr;
import static dev.nereid.Triton.countingSort;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.reduce;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zeros;
import static dev.nereid.internal.algorithms.Digits.DIGITS;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;

/**
 * A stable radix sort for a CPU, whose few threads each take a long chunk of the keys. For each
 * byte, one kernel counts every chunk's digits, and another moves the keys. That sorts a tile at a
 * time in the cache, so that it writes runs: single stores to 256 places in memory would each wait
 * for their line.
 */
final class ChunkSort implements Runnable {
  private static final int SHORT_TILE = 2048;

  /** Its runs are several lines long, and it still fits a core's second cache. */
  private static final int LONG_TILE = 1 << 15;

  private static final int CHUNKS_PER_THREAD = 4;

  private static final Kernel COMPARE = Kernel.of(ChunkSort.class, "findVaryingBits");
  private static final Kernel COUNT = Kernel.of(ChunkSort.class, "countChunk");
  private static final Kernel MOVE = Kernel.of(ChunkSort.class, "moveChunk");

  private final Workspace work;
  private final long n;
  private final int tile;
  private final long chunk;
  private final Grid chunks;
  private final boolean hasValues;

  // A pass reads one buffer of each pair, and writes the other.
  private final Buffer[] keysAt;
  private final Buffer[] valuesAt;

  private final Buffer varying;

  // How often each digit occurs in each tile, and in each chunk.
  private final Buffer inTiles;
  private final Buffer inChunks;

  private final Buffer cursors;

  /** Takes the scratch memory. The values may be null. */
  ChunkSort(Workspace work, Buffer keys, Buffer values) {
    this.work = work;
    n = keys.length();
    tile = n < LONG_TILE ? SHORT_TILE : LONG_TILE;
    long even = Math.ceilDiv(n, (long) CHUNKS_PER_THREAD * work.processors() * tile) * tile;
    chunk = Math.clamp(even, LONG_TILE, 1 << 30);
    chunks = Grid.covering(n, (int) chunk);
    hasValues = values != null;
    keysAt = new Buffer[] {keys, work.scratch(keys.element(), n)};
    valuesAt = hasValues ? new Buffer[] {values, work.scratch(values.element(), n)} : keysAt;
    varying = work.zeros(long.class, 1);
    inTiles = work.scratch(int.class, Math.ceilDiv(n, tile) * DIGITS);
    inChunks = work.scratch(int.class, (long) chunks.x() * DIGITS);
    cursors = work.scratch(long.class, inChunks.length());
  }

  @Override
  public void run() {
    long bits = -1;
    if (!work.queue().isCapturing()) {
      work.queue().launch(COMPARE, chunks, keysAt[0], n, chunk, varying);
      bits = work.fetch(varying)[0];
    }
    int from = 0;
    for (int place : Digits.placesToSort(keysAt[0].element(), bits)) {
      int to = 1 - from;
      int shift = place * Byte.SIZE;
      work.queue().launch(COUNT, chunks, keysAt[from], n, chunk, shift, inTiles, inChunks, tile);
      work.queue()
          .launch(
              MOVE,
              chunks,
              keysAt[from],
              keysAt[to],
              valuesAt[from],
              valuesAt[to],
              n,
              chunk,
              shift,
              inTiles,
              inChunks,
              cursors,
              tile,
              hasValues);
      from = to;
    }
  }

  @CodeReflection
  static void findVaryingBits(Ptr keys, long n, long chunk, Ptr varying) {
    Tensor model = Order.key(load(keys));
    Tensor bits = zeros(model.elementType(), SHORT_TILE);
    for (long first = programId(0) * chunk; first < end(n, chunk); first += SHORT_TILE) {
      Tensor i = arange(0, SHORT_TILE).add(first);
      bits = bits.or(where(i.lt(n), Order.key(load(keys.add(i), i.lt(n))).xor(model), 0));
    }
    atomicOr(varying, reduce(bits, 0, Tensor::or));
  }

  @CodeReflection
  private static long end(long n, long chunk) {
    return Math.min((programId(0) + 1) * chunk, n);
  }

  /** Lanes past the end get the last digit, so that they sort behind every key. */
  @CodeReflection
  private static Tensor digits(Tensor keys, int shift, Tensor isKey) {
    return where(isKey, Digits.of(keys, shift), DIGITS - 1);
  }

  @CodeReflection
  static void countChunk(
      Ptr keys, long n, long chunk, int shift, Ptr inTiles, Ptr inChunks, @Constant int size) {
    Tensor lane = arange(0, size);
    Tensor bin = arange(0, DIGITS);
    Tensor total = zeros(int.class, DIGITS);
    for (long first = programId(0) * chunk; first < end(n, chunk); first += size) {
      int count = (int) Math.min(n - first, size);
      Ptr at = keys.offset(first);
      Tensor counts =
          count == size
              ? Digits.of(load(at.add(lane)), shift).histogram(DIGITS)
              : Digits.of(load(at.add(lane), lane.lt(count)), shift)
                  .histogram(DIGITS, lane.lt(count));
      store(inTiles.offset(first / size * DIGITS).add(bin), counts);
      total = total.add(counts);
    }
    store(inChunks.offset(programId(0) * DIGITS).add(bin), total);
  }

  @CodeReflection
  static void moveChunk(
      Ptr keys,
      Ptr sortedKeys,
      Ptr values,
      Ptr sortedValues,
      long n,
      long chunk,
      int shift,
      Ptr inTiles,
      Ptr inChunks,
      Ptr cursors,
      @Constant int size,
      @Constant boolean hasValues) {
    Tensor bin = arange(0, DIGITS);
    Tensor total = zeros(long.class, DIGITS);
    Tensor earlier = total;
    for (int other = 0; other < numPrograms(0); other++) {
      earlier = other == programId(0) ? total : earlier;
      total = total.add(load(inChunks.offset(other * DIGITS).add(bin)));
    }
    Ptr next = cursors.offset(programId(0) * DIGITS);
    store(next.add(bin), total.cumsum(0).sub(total).add(earlier));
    Tensor lane = arange(0, size);
    for (long first = programId(0) * chunk; first < end(n, chunk); first += size) {
      Tensor isKey = lane.lt((int) Math.min(n - first, size));
      Tensor key = load(keys.offset(first).add(lane), isKey);
      Tensor[] columns =
          hasValues
              ? new Tensor[] {key, load(values.offset(first).add(lane), isKey)}
              : new Tensor[] {key};
      Tensor[] sorted = countingSort(digits(key, shift, isKey), DIGITS, columns);
      Ptr counts = inTiles.offset(first / size * DIGITS);
      int start = 0;
      for (int digit = 0; digit < DIGITS; digit++) {
        int count = load(counts.offset(digit)).intValue();
        long to = load(next.offset(digit)).longValue();
        store(next.offset(digit), to + count);
        Tensor inRun = lane.ge(start).and(lane.lt(start + count));
        store(sortedKeys.offset(to - start).add(lane), sorted[0], inRun);
        if (hasValues) {
          store(sortedValues.offset(to - start).add(lane), sorted[1], inRun);
        }
        start += count;
      }
    }
  }
}
