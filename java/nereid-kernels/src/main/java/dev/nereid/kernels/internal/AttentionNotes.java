package dev.nereid.kernels.internal;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Ptr;
import dev.nereid.kernels.internal.AttentionMask.Place;

/**
 * What the kernels of the backward pass leave for one another, with a float for each query. Every
 * sequence's notes fill whole tiles, so a tile of them needs no mask.
 *
 * @param shifts the log-sum-exp in base 2; NaN if it is too coarse, which calls for a repair
 * @param means {@code out . dOut}, the weighted mean of the gradients by the weights
 * @param peaks after a repair, the highest score
 * @param logSums after a repair, the log-sum-exp relative to that score
 * @param tiles for each head
 */
record AttentionNotes(Ptr shifts, Ptr means, Ptr peaks, Ptr logSums, int tiles) {
  /** A multiple of every kernel's tile of queries. */
  private static final int TILE = 128;

  static AttentionNotes of(Planning planning, int heads, Segments queries) {
    int tiles = queries.slots(TILE);
    long each = (long) heads * tiles * TILE;
    Buffer scratch = planning.scratch(float.class, 4 * each);
    return new AttentionNotes(
        Ptr.of(scratch.slice(0, each)),
        Ptr.of(scratch.slice(each, each)),
        Ptr.of(scratch.slice(2 * each, each)),
        Ptr.of(scratch.slice(3 * each, each)),
        tiles);
  }

  /** Returns the notes from some query of a place's sequence on. */
  @CodeReflection
  AttentionNotes at(Place place, int head, int query) {
    long first =
        ((long) head * tiles + place.queries().first() / TILE + place.sequence()) * TILE + query;
    return new AttentionNotes(
        shifts.offset(first), means.offset(first), peaks.offset(first), logSums.offset(first), 0);
  }
}
