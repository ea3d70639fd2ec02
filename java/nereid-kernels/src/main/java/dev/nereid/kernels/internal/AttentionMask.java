package dev.nereid.kernels.internal;

import static dev.nereid.Triton.cdiv;
import static dev.nereid.Triton.deviceAssert;
import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Tensor;

/**
 * Which keys each query sees, and which tile of which head each program takes. Unless the rows are
 * {@code ragged}, they are one sequence and no start is read.
 *
 * @param band how many heads go through their tiles together
 */
record AttentionMask(
    Segments queries,
    Segments keys,
    int window,
    int band,
    @Constant boolean causal,
    @Constant boolean windowed,
    @Constant boolean ragged) {

  /** A program's tile. Its rows, like those of the methods below, count from its sequence's. */
  record Place(int head, int sequence, int tile, boolean isIdle, Span queries, Span keys) {
    /** The key that the first query stands at. */
    @CodeReflection
    int shift() {
      return keys.length() - queries.length();
    }
  }

  /**
   * The tiles that a program's own tile meets. Those from {@code wholeFrom} to {@code wholeTo} need
   * no mask. One loop, from {@link #firstEdge} to {@code to}, takes the others on both sides.
   */
  record Walk(int from, int wholeFrom, int wholeTo, int to, boolean hasLeadingEdge) {
    @CodeReflection
    int firstEdge() {
      return hasLeadingEdge ? wholeTo - (wholeFrom - from) : wholeTo;
    }

    @CodeReflection
    int edge(int i) {
      return hasLeadingEdge && i < wholeTo ? i - (wholeTo - wholeFrom) : i;
    }
  }

  /** The programs for each head. */
  @CodeReflection
  int slots(Segments side, int tileRows) {
    return ragged ? side.slots(tileRows) : cdiv(side.rows(), tileRows);
  }

  /** The last queries see the most keys, so they start first. */
  @CodeReflection
  Place queryTile(int rows) {
    return ownTile(queries, rows, true);
  }

  @CodeReflection
  Place keyTile(int rows) {
    return ownTile(keys, rows, false);
  }

  /** A band's long tiles all come before its short ones, so that processors finish together. */
  @CodeReflection
  private Place ownTile(Segments side, int rows, boolean descends) {
    int slots = slots(side, rows);
    int head = programId(0) / slots;
    int slot = programId(0) % slots;
    if (causal) {
      int top = head / band * band;
      int height = Math.min(numPrograms(0) / slots - top, band);
      int inBand = programId(0) - top * slots;
      head = top + inBand % height;
      slot = inBand / height;
    }
    return place(side, head, descends ? slots - 1 - slot : slot, rows);
  }

  @CodeReflection
  private Place place(Segments side, int head, int slot, int rows) {
    if (!ragged) {
      return new Place(head, 0, slot, false, new Span(0, queries.rows()), new Span(0, keys.rows()));
    }
    int sequence = side.owner(slot, rows);
    int tile = side.tile(slot, sequence, rows);
    Span asking = queries.span(sequence);
    Span asked = keys.span(sequence);
    deviceAssert(
        asked.length() >= (causal ? asking.length() : Math.min(asking.length(), 1)),
        "a sequence has too few keys for its queries");
    boolean isIdle = tile < 0 | tile >= cdiv(side.span(sequence).length(), rows);
    return new Place(head, sequence, tile, isIdle, asking, asked);
  }

  /** The keys that any of some queries sees. */
  @CodeReflection
  Span keysSeenBy(Place place, int query, int count) {
    int at = place.shift() + query;
    int first = windowed ? Math.max(at - window + 1, 0) : 0;
    int end = causal ? Math.min(at + count, place.keys.length()) : place.keys.length();
    return new Span(first, end - first);
  }

  /** The queries that see any of some keys. */
  @CodeReflection
  Span queriesSeeing(Place place, int key, int count) {
    int at = key - place.shift();
    int all = place.queries.length();
    int first = causal ? Math.max(at, 0) : 0;
    int end = windowed ? Math.max(Math.min(at + count - 1, all - window) + window, first) : all;
    return new Span(first, end - first);
  }

  @CodeReflection
  Walk overKeys(Place place, int queryRows, int keyRows) {
    int query = place.tile * queryRows;
    Span any = keysSeenBy(place, query, queryRows);
    int to = cdiv(any.first() + any.length(), keyRows);
    int wholeTo = (causal ? place.shift() + query + 1 : place.keys.length()) / keyRows;
    if (!windowed) {
      return new Walk(0, 0, wholeTo, to, false);
    }
    int seenByLast = keysSeenBy(place, query + queryRows - 1, 1).first();
    int wholeFrom = Math.min(cdiv(seenByLast, keyRows), to);
    return new Walk(any.first() / keyRows, wholeFrom, Math.max(wholeFrom, wholeTo), to, true);
  }

  /** A tile that reaches past the last query counts as whole, as padding adds nothing to a sum. */
  @CodeReflection
  Walk overQueries(Place place, int keyRows, int queryRows) {
    int key = place.tile * keyRows;
    Span any = queriesSeeing(place, key, keyRows);
    int to = cdiv(any.first() + any.length(), queryRows);
    int seeingLast = queriesSeeing(place, key + keyRows - 1, 1).first();
    int wholeFrom = causal ? Math.min(cdiv(seeingLast, queryRows), to) : 0;
    Span ofFirst = queriesSeeing(place, key, 1);
    int wholeTo =
        windowed ? Math.max((ofFirst.first() + ofFirst.length()) / queryRows, wholeFrom) : to;
    return new Walk(any.first() / queryRows, wholeFrom, wholeTo, to, causal);
  }

  @CodeReflection
  Tensor sees(Place place, Tensor query, Tensor key) {
    if (!causal) {
      return key.lt(place.keys.length());
    }
    Tensor earlier = key.lt(query.add(place.shift() + 1));
    return windowed ? earlier.and(key.gt(query.add(place.shift() - window))) : earlier;
  }
}
