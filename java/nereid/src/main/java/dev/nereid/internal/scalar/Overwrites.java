package dev.nereid.internal.scalar;

import dev.nereid.CompileException;
import dev.nereid.internal.scalar.Access.Kind;
import dev.nereid.internal.scalar.Inputs.Input;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * Finds two elements that write one place, where it matters which comes last. A write that data
 * decides on is left alone: often only one element gets there.
 */
final class Overwrites {
  private Overwrites() {}

  /** One element's write. */
  private record Write(Sample element, Access access) {}

  /**
   * Throws if two elements meet in one store, unless they may agree. Tells whether any met.
   *
   * @param mustAgree whether those that meet in their first turns must be sure to agree
   */
  static boolean checkOne(Access store, List<Sample> elements, boolean mustAgree) {
    Map<List<Long>, Sample> writers = new HashMap<>();
    boolean met = false;
    for (Sample element : elements) {
      Map<List<Long>, Sample> own = new LinkedHashMap<>();
      for (Sample turn : element.turns(store.region())) {
        List<Long> place = turn.reaches(store, false) ? turn.place(store) : null;
        if (place != null) {
          own.putIfAbsent(place, turn);
        }
      }
      for (Map.Entry<List<Long>, Sample> entry : own.entrySet()) {
        Sample writer = entry.getValue();
        Sample other = writers.putIfAbsent(entry.getKey(), writer);
        if (other == null) {
          continue;
        }
        met = true;
        if (mustAgree && writer.isFirstTurn() && other.isFirstTurn()
            ? !writer.computesAs(other, store.stored(), new HashSet<>())
            : writer.differsFrom(store.stored(), other, store.stored())) {
          throw refusal(new Write(other, store), new Write(writer, store));
        }
      }
    }
    return met;
  }

  /**
   * Throws if two elements meet in different writes, unless they may agree. Tells whether any met.
   *
   * @param start how many elements into their common memory each array starts
   */
  static boolean checkAll(
      List<Access> accesses, List<Sample> elements, ToLongFunction<Input> start) {
    Map<List<Long>, List<Write>> earlier = new HashMap<>();
    boolean met = false;
    for (Sample element : elements) {
      // Only an element's last store to a place can be what the place holds in the end.
      Map<List<Long>, Write> stores = new LinkedHashMap<>();
      Map<List<Long>, Write> atomics = new LinkedHashMap<>();
      for (Access access : accesses) {
        for (Sample turn : element.turns(access.region())) {
          if (turn.mayReach(access) && turn.place(access) != null) {
            List<Long> place = new ArrayList<>(turn.place(access));
            place.set(0, place.getFirst() + start.applyAsLong(access.array()));
            if (turn.reaches(access, false)) {
              (access.kind() == Kind.STORE ? stores : atomics).put(place, new Write(turn, access));
            } else if (access.kind() == Kind.STORE) {
              stores.remove(place);
            }
          }
        }
      }
      for (Map<List<Long>, Write> writes : List.of(stores, atomics)) {
        for (Map.Entry<List<Long>, Write> entry : writes.entrySet()) {
          met |=
              add(
                  earlier.computeIfAbsent(entry.getKey(), _ -> new ArrayList<>()),
                  entry.getValue());
        }
      }
    }
    return met;
  }

  private static boolean add(List<Write> others, Write write) {
    boolean met = false;
    for (Write other : others) {
      if (!other.element.isSameElement(write.element) && other.access != write.access) {
        met = true;
        if (clash(other, write)) {
          throw refusal(other, write);
        }
      }
    }
    others.add(write);
    return met;
  }

  private static boolean clash(Write a, Write b) {
    return a.access.kind() != b.access.kind()
        || a.access.kind() == Kind.STORE
            && a.element.differsFrom(a.access.stored(), b.element, b.access.stored());
  }

  private static CompileException refusal(Write first, Write second) {
    if (first.access.kind() == Kind.ATOMIC) {
      return refusal(second, first);
    }
    String cure =
        second.access.kind() == Kind.ATOMIC
            ? "an atomic does not guard against a plain store, so store in an earlier launch"
            : "give each its own place, or use an atomic, such as Atomics.max(array, index, value)";
    String problem =
        "a race: elements %s and %s both write %s%s, and either may come last; %s"
            .formatted(
                Range.describe(first.element.indices),
                Range.describe(second.element.indices),
                first.access.describe(first.element.place(first.access)),
                first.access == second.access
                    ? ""
                    : ", here and at " + second.access.location().place(),
                cure);
    return new CompileException(first.access.location().describe(problem));
  }
}
