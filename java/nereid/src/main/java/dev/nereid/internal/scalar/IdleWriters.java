package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Access.Kind;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Proves that the elements whose places a load reads change nothing. An element that skips each of
 * its writes, or stores what the place holds already, cannot race with a reader.
 *
 * <p>That depends on the data, so a sample would not do: each launch follows every such element
 * through every turn. This is affordable where the load is the same all along an axis, as in {@code
 * a[r][0]}, because the owners of its places are then one slice of the range.
 */
final class IdleWriters {
  private static final Set<String> CHOICES =
      Set.of(
          Scalar.SELECT,
          "arith.minsi",
          "arith.maxsi",
          "arith.minimumf",
          "arith.maximumf",
          "arith.ori",
          "arith.andi",
          "arith.extsi",
          "arith.extui",
          "arith.trunci");

  private final Access store;
  private final Access load;
  private final List<Access> writes;

  /** The axes along which the load stays in one place, and those along which it may not. */
  private final int[] fixed;

  private final int[] free;

  IdleWriters(Access store, Access load, List<Access> writes, int rank) {
    this.store = store;
    this.load = load;
    this.writes = writes;
    Set<Scalar> sources = load.addSources(new HashSet<>(), false);
    List<Long> used =
        sources.stream().filter(x -> x.operation.equals(Scalar.INDEX)).map(x -> x.payload).toList();
    fixed = IntStream.range(0, rank).filter(axis -> !used.contains((long) axis)).toArray();
    free = IntStream.range(0, rank).filter(axis -> used.contains((long) axis)).toArray();
  }

  /** Tells whether the proof for one writer's slice would cover another, which may be itself. */
  boolean covers(Sample writer, Sample other) {
    return fixed.length > 0 && writer.agreesOn(fixed, other) && isOwnReader(other);
  }

  private boolean isOwnReader(Sample turn) {
    List<Long> place = turn.place(store);
    return place != null && place.equals(turn.place(load));
  }

  /** Returns an element of a writer's slice that may change something, or null if none can. */
  long[] findBusy(long[] writer, Range range, Object[] values, HostData data) {
    Range slice = Range.ofLongs(Arrays.stream(free).mapToLong(range::size).toArray());
    for (long position = 0; position < slice.count(); position++) {
      long[] indices = writer.clone();
      long[] along = slice.indices(position);
      for (int i = 0; i < free.length; i++) {
        indices[free[i]] = along[i];
      }
      var element = new Sample(indices, values, data);
      for (Access write : writes) {
        if (!element.inEveryTurn(
            write.region(), turn -> isIdle(turn, write) && (write != store || isOwnReader(turn)))) {
          return indices;
        }
      }
    }
    return null;
  }

  private static boolean isIdle(Sample turn, Access write) {
    return !turn.mayReach(write)
        || write.kind() == Kind.STORE && keeps(turn, write, write.stored());
  }

  /**
   * Tells whether a store chooses the old value. Arithmetic that happens to give it does not count,
   * so that {@code x[i] -= x[0]} is refused at once, and not only when {@code x[0]} is no longer 0.
   */
  private static boolean keeps(Sample turn, Access store, Scalar x) {
    if (CHOICES.contains(x.operation)) {
      List<Scalar> options = turn.chosen(x) == null ? x.operands : List.of(turn.chosen(x));
      return options.stream().anyMatch(option -> keeps(turn, store, option));
    }
    return turn.isLoadedFrom(x, store) && turn.areSame(x, store.stored());
  }
}
