package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicOr;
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
 * byte, one kernel counts every chunk's digits, and another moves the keys in a plain loop.
 */
final class ChunkSort implements Runnable {
  private static final int TILE = 1024;
  private static final int LEAST_CHUNK = 1 << 14;
  private static final int CHUNKS_PER_THREAD = 4;

  private static final Kernel COMPARE = Kernel.of(ChunkSort.class, "findVaryingBits");
  private static final Kernel COUNT = Kernel.of(ChunkSort.class, "countChunk");
  private static final Kernel MOVE = Kernel.of(ChunkSort.class, "moveChunk");

  private final Workspace work;
  private final long n;
  private final long chunk;
  private final Grid chunks;
  private final boolean hasValues;

  // A pass reads one buffer of each pair, and writes the other.
  private final Buffer[] keysAt;
  private final Buffer[] valuesAt;

  private final Buffer varying;
  private final Buffer counts;
  private final Buffer cursors;

  /** Takes the scratch memory. The values may be null. */
  ChunkSort(Workspace work, Buffer keys, Buffer values) {
    this.work = work;
    n = keys.length();
    long even = Math.ceilDiv(n, (long) CHUNKS_PER_THREAD * work.processors() * TILE) * TILE;
    chunk = Math.clamp(even, LEAST_CHUNK, 1 << 30);
    chunks = Grid.covering(n, (int) chunk);
    hasValues = values != null;
    keysAt = new Buffer[] {keys, work.scratch(keys.element(), n)};
    valuesAt = hasValues ? new Buffer[] {values, work.scratch(values.element(), n)} : keysAt;
    varying = work.zeros(long.class, 1);
    counts = work.scratch(int.class, (long) chunks.x() * DIGITS);
    cursors = work.scratch(long.class, counts.length());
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
      work.queue().launch(COUNT, chunks, keysAt[from], n, chunk, shift, counts);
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
              counts,
              cursors,
              hasValues);
      from = to;
    }
  }

  @CodeReflection
  static void findVaryingBits(Ptr keys, long n, long chunk, Ptr varying) {
    Tensor model = Order.key(load(keys));
    Tensor bits = zeros(model.elementType(), TILE);
    for (long first = programId(0) * chunk; first < end(n, chunk); first += TILE) {
      Tensor i = arange(0, TILE).add(first);
      bits = bits.or(where(i.lt(n), Order.key(load(keys.add(i), i.lt(n))).xor(model), 0));
    }
    atomicOr(varying, reduce(bits, 0, Tensor::or));
  }

  @CodeReflection
  private static long end(long n, long chunk) {
    return Math.min((programId(0) + 1) * chunk, n);
  }

  @CodeReflection
  static void countChunk(Ptr keys, long n, long chunk, int shift, Ptr counts) {
    Tensor lane = arange(0, TILE);
    Tensor total = zeros(int.class, DIGITS);
    long first = programId(0) * chunk;
    for (; first + TILE <= end(n, chunk); first += TILE) {
      total = total.add(Digits.of(load(keys.offset(first).add(lane)), shift).histogram(DIGITS));
    }
    Tensor rest = lane.lt((int) (end(n, chunk) - first));
    total =
        total.add(
            Digits.of(load(keys.offset(first).add(lane), rest), shift).histogram(DIGITS, rest));
    store(counts.offset(programId(0) * DIGITS).add(arange(0, DIGITS)), total);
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
      Ptr counts,
      Ptr cursors,
      @Constant boolean hasValues) {
    Tensor bin = arange(0, DIGITS);
    Tensor total = zeros(long.class, DIGITS);
    Tensor earlier = total;
    for (int other = 0; other < numPrograms(0); other++) {
      earlier = other == programId(0) ? total : earlier;
      total = total.add(load(counts.offset(other * DIGITS).add(bin)));
    }
    Ptr next = cursors.offset(programId(0) * DIGITS);
    store(next.add(bin), total.cumsum(0).sub(total).add(earlier));
    for (long i = programId(0) * chunk; i < end(n, chunk); i++) {
      Tensor key = load(keys.offset(i));
      Tensor cursor = next.add(Digits.of(key, shift));
      Tensor to = load(cursor);
      store(cursor, to.add(1));
      store(sortedKeys.add(to), key);
      if (hasValues) {
        store(sortedValues.add(to), load(values.offset(i)));
      }
    }
  }
}
