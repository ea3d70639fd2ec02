package dev.nereid.internal.algorithms;

import static dev.nereid.Triton.MemoryOrder.RELAXED;
import static dev.nereid.Triton.MemoryScope.DEVICE;
import static dev.nereid.Triton.arange;
import static dev.nereid.Triton.atomicAdd;
import static dev.nereid.Triton.load;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.store;
import static dev.nereid.Triton.zeros;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.internal.runtime.Elements;

/**
 * The greatest elements. Histograms of the keys' leading bits narrow down a bound that few elements
 * reach. Those candidates are copied in their order, and sorted.
 */
public final class TopK {
  private static final int TILE = 2048;
  private static final int DIGIT_BITS = 11;
  private static final int DIGITS = 1 << DIGIT_BITS;
  private static final int MOST_CHUNKS = 1024;

  /** Sorting this many candidates costs less than another look at all the keys. */
  private static final int FEW = 1 << 14;

  private static final Kernel DIGIT_COUNTS = Kernel.of(TopK.class, "countNextDigits").withWarps(8);
  private static final Kernel COUNT = Kernel.of(TopK.class, "countCandidates").withWarps(8);
  private static final Kernel COPY = Kernel.of(TopK.class, "copyCandidates").withWarps(8);
  private static final Kernel PICK = Kernel.of(TopK.class, "pickGreatest").withWarps(8);

  /** The least of the candidates' {@linkplain #widened widened} keys, and how many there are. */
  private record Candidates(long bound, long count) {}

  private TopK() {}

  /** Does what {@code Algorithms.topK} describes. */
  public static void run(Workspace work, Object keys, Object greatest, Object indices) {
    Elements input = work.elements(keys, "keys", Sorts.KEYS);
    long n = input.length();
    Elements top = work.elements(greatest, "greatest", input.element().javaClass());
    Elements places = Sorts.indices(work, indices, n);
    long k = top.length();
    if (k > n) {
      throw work.refuse("greatest has room for %d keys, but there are only %d".formatted(k, n));
    } else if (places.length() != k) {
      throw work.refuse(
          "greatest has %d elements, but indices has %d".formatted(k, places.length()));
    }
    work.requireApart("greatest", top, input, places);
    work.requireApart("indices", places, input);
    if (k == 0) {
      return;
    }
    Buffer source = work.read(input);
    Buffer outKeys = work.write(top);
    Buffer outIndices = work.write(places);
    Candidates candidates = select(work, source, k);
    Buffer order = work.scratch(Sorts.integerLike(source), candidates.count);
    Buffer origins = work.scratch(outIndices.element(), candidates.count);
    long chunk = Math.ceilDiv(n, (long) MOST_CHUNKS * TILE) * TILE;
    Grid chunks = Grid.of((int) Math.ceilDiv(n, chunk));
    Buffer counts = work.scratch(long.class, chunks.x());
    work.queue().launch(COUNT, chunks, source, n, chunk, candidates.bound, counts);
    work.queue().launch(COPY, chunks, source, n, chunk, candidates.bound, counts, order, origins);
    Sorts.prepare(work, order, origins).run();
    work.queue().launch(PICK, Grid.covering(k, TILE), source, origins, k, outKeys, outIndices);
    work.finish();
  }

  private static Candidates select(Workspace work, Buffer keys, long k) {
    long n = keys.length();
    int keyBits = Byte.SIZE * Digits.countIn(keys.element());
    long bound = Long.MIN_VALUE;
    long count = n;
    // How many keys are greater than all that start with the bound's known bits.
    long above = 0;
    for (int known = 0; known < keyBits && count > Math.max(2 * k, FEW); known += DIGIT_BITS) {
      Buffer histogram = work.zeros(long.class, DIGITS);
      work.queue()
          .launch(
              DIGIT_COUNTS, Histogram.counters(work, n, TILE), keys, n, bound, known, histogram);
      long[] counts = work.fetch(histogram);
      int digit = DIGITS - 1;
      while (digit > 0 && above + counts[digit] < k) {
        above += counts[digit--];
      }
      bound ^= (long) digit << (Long.SIZE - DIGIT_BITS) >>> known;
      count = above + counts[digit];
    }
    return new Candidates(bound, count);
  }

  /** Returns longs in the keys' order, whose leading bits are the keys' leading bits. */
  @CodeReflection
  private static Tensor widened(Tensor keys) {
    Tensor key = Order.key(keys);
    return key.elementType() == int.class ? key.to(long.class).shl(Integer.SIZE) : key;
  }

  @CodeReflection
  static void countNextDigits(Ptr keys, long n, long bound, int known, Ptr counts) {
    Tensor total = zeros(int.class, DIGITS);
    for (long first = (long) programId(0) * TILE;
        first < n;
        first += (long) numPrograms(0) * TILE) {
      Tensor i = arange(0, TILE).add(first);
      Tensor rest = widened(load(keys.add(i), i.lt(n))).xor(bound);
      Tensor digit = rest.shl(known).ushr(Long.SIZE - DIGIT_BITS).to(int.class);
      total = total.add(digit.histogram(DIGITS, i.lt(n).and(rest.and(~(-1L >>> known)).eq(0))));
    }
    atomicAdd(counts.add(arange(0, DIGITS)), total, total.ne(0), RELAXED, DEVICE);
  }

  @CodeReflection
  static void countCandidates(Ptr keys, long n, long chunk, long bound, Ptr counts) {
    Tensor total = zeros(int.class, TILE);
    long end = Math.min(n, (programId(0) + 1) * chunk);
    for (long first = programId(0) * chunk; first < end; first += TILE) {
      Tensor i = arange(0, TILE).add(first);
      total = total.add(widened(load(keys.add(i), i.lt(n))).ge(bound).and(i.lt(n)));
    }
    store(counts.offset(programId(0)), total.to(long.class).sum());
  }

  @CodeReflection
  static void copyCandidates(
      Ptr keys, long n, long chunk, long bound, Ptr counts, Ptr order, Ptr origins) {
    Tensor earlier = arange(0, MOST_CHUNKS);
    Tensor next = load(counts.add(earlier), earlier.lt(programId(0))).sum();
    long end = Math.min(n, (programId(0) + 1) * chunk);
    for (long first = programId(0) * chunk; first < end; first += TILE) {
      Tensor i = arange(0, TILE).add(first);
      Tensor key = load(keys.add(i), i.lt(n));
      Tensor isKept = widened(key).ge(bound).and(i.lt(n));
      int kept = isKept.sum().intValue();
      if (kept > 0) {
        Tensor to = isKept.cumsum(0).sub(1).add(next);
        store(order.add(to), Order.key(key).not(), isKept);
        store(origins.add(to), i.to(origins.elementType()), isKept);
        next = next.add(kept);
      }
    }
  }

  @CodeReflection
  static void pickGreatest(Ptr keys, Ptr origins, long k, Ptr greatest, Ptr indices) {
    Tensor i = arange(0, TILE).add((long) programId(0) * TILE);
    Tensor origin = load(origins.add(i), i.lt(k));
    store(greatest.add(i), load(keys.add(origin), i.lt(k)), i.lt(k));
    store(indices.add(i), origin, i.lt(k));
  }
}
