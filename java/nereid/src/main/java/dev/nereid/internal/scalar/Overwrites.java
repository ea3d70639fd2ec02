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

  /** Throws if two elements meet in one store. */
  static void checkOne(Access store, List<Sample> elements) {
    Map<List<Long>, Sample> writers = new HashMap<>();
    for (Sample writer : elements) {
      List<Long> place = writer.reaches(store, false) ? writer.place(store) : null;
      Sample other = place == null ? null : writers.putIfAbsent(place, writer);
      if (other != null && !writer.computesAs(other, store.stored(), new HashSet<>())) {
        throw refusal(new Write(other, store), new Write(writer, store));
      }
    }
  }

  /**
   * Throws if two elements meet in different writes.
   *
   * @param start how many elements into their common memory each array starts
   */
  static void checkAll(List<Access> accesses, List<Sample> elements, ToLongFunction<Input> start) {
    Map<List<Long>, List<Write>> earlier = new HashMap<>();
    for (Sample element : elements) {
      // Only an element's last store to a place can be what the place holds in the end.
      Map<List<Long>, Write> stores = new LinkedHashMap<>();
      Map<List<Long>, Write> atomics = new LinkedHashMap<>();
      for (Access access : accesses) {
        if (element.reaches(access, true) && element.place(access) != null) {
          List<Long> place = new ArrayList<>(element.place(access));
          place.set(0, place.getFirst() + start.applyAsLong(access.array()));
          if (element.reaches(access, false)) {
            (access.kind() == Kind.STORE ? stores : atomics).put(place, new Write(element, access));
          } else if (access.kind() == Kind.STORE) {
            stores.remove(place);
          }
        }
      }
      stores.forEach((place, write) -> add(earlier, place, write));
      atomics.forEach((place, write) -> add(earlier, place, write));
    }
  }

  private static void add(Map<List<Long>, List<Write>> earlier, List<Long> place, Write write) {
    List<Write> others = earlier.computeIfAbsent(place, _ -> new ArrayList<>());
    for (Write other : others) {
      if (other.element != write.element && other.access != write.access && clash(other, write)) {
        throw refusal(other, write);
      }
    }
    others.add(write);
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
