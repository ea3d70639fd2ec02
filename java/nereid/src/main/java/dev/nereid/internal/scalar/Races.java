package dev.nereid.internal.scalar;

import dev.nereid.Buffer;
import dev.nereid.CompileException;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.tile.ir.Location;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Refuses the races that a sequential loop invites. Before a launch, it works out the indices that
 * a few elements use, and looks for one that reads or overwrites what another writes. Finding none
 * proves nothing, but a body that is right for these arguments is not refused on a guess.
 */
final class Races {
  private static final int MAX_SAMPLES = 24;
  private static final Set<String> KEEP_APART =
      Set.of(
          "arith.addi",
          "arith.subi",
          "arith.muli",
          "arith.shli",
          "arith.ori",
          "arith.xori",
          "arith.extsi",
          "arith.trunci");

  /** A load, or a store of a value. It has an index for each level of the array. */
  record Access(
      Input array, List<Scalar> indices, Scalar stored, Emitter.Region region, Location location) {}

  /** A store, and a load that may be of the same array or else the store itself. */
  private record Pair(Access store, Access load, boolean isUpdate) {}

  /** The bytes from the start of a written array to that of a read one, and of their elements. */
  private record Shift(long bytes, int written, int read) {
    static final Shift NONE = new Shift(0, 1, 1);

    /** Tells whether two places share a byte. Only the first index can be shifted. */
    boolean meet(List<Long> store, List<Long> load) {
      if (load == null || load.size() != store.size()) {
        return false;
      }
      long gap = bytes + load.getFirst() * read - store.getFirst() * written;
      return -read < gap
          && gap < written
          && store.subList(1, store.size()).equals(load.subList(1, load.size()));
    }
  }

  /** The stores and loads of two inputs, and the last numbers for which they were found apart. */
  private static final class Group {
    final List<Pair> pairs = new ArrayList<>();
    final int written;
    final int read;
    volatile List<Object> passed;

    Group(List<Input> both) {
      written = both.getFirst().number;
      read = both.getLast().number;
    }
  }

  private final Group[] groups;
  private final Set<Scalar> leaves = new LinkedHashSet<>();

  Races(List<Access> accesses, int rank) {
    var seen = new HashSet<Scalar>();
    var found = new LinkedHashMap<List<Input>, Group>();
    for (Access store : accesses.stream().filter(x -> x.stored != null).toList()) {
      for (Access load : accesses) {
        if (load.stored != null || load.array.type != store.array.type) {
          continue;
        }
        boolean isUpdate = numbers(store).equals(numbers(load));
        boolean isOwn =
            store.indices.stream().filter(x -> x.operation.equals(Scalar.INDEX)).distinct().count()
                == rank;
        // Elements that all store the same value do not mind which comes first.
        boolean mayBeShifted = store.array != load.array && store.array.type == Buffer.class;
        if (!isUpdate || (!isOwn || mayBeShifted) && !isUniform(store.stored)) {
          found
              .computeIfAbsent(List.of(store.array, load.array), Group::new)
              .pairs
              .add(new Pair(store, load, isUpdate));
          collect(store, seen);
          collect(load, seen);
        }
      }
      if (mayOverwriteItself(store, rank)) {
        found
            .computeIfAbsent(List.of(store.array, store.array), Group::new)
            .pairs
            .add(new Pair(store, store, false));
        collect(store, seen);
      }
    }
    groups = found.values().toArray(Group[]::new);
    for (Scalar x : seen) {
      boolean isNumber = x.isConstant() || x.operation.equals(Scalar.PARAMETER);
      if (isNumber && !x.type.isFloat()) {
        leaves.add(x);
      }
    }
  }

  private static List<Integer> numbers(Access access) {
    return access.indices.stream().map(x -> x.number).toList();
  }

  private static void collect(Access access, Set<Scalar> seen) {
    access.indices.forEach(x -> reach(x, seen));
    for (Emitter.Region at = access.region; at != null; at = at.parent) {
      if (at.condition != null) {
        reach(at.condition, seen);
      }
    }
  }

  private static Set<Scalar> reach(Scalar start, Set<Scalar> seen) {
    var work = new ArrayDeque<>(List.of(start));
    while (!work.isEmpty()) {
      Scalar next = work.pop();
      if (seen.add(next)) {
        work.addAll(next.operands);
      }
    }
    return seen;
  }

  private static boolean isUniform(Scalar x) {
    return reach(x, new HashSet<>()).stream()
        .map(part -> part.operation)
        .noneMatch(
            operation ->
                operation.startsWith("load")
                    || Set.of(Scalar.INDEX, Scalar.CARRIED, Scalar.UNKNOWN).contains(operation));
  }

  /** Sampling costs a launch time, so it is kept for a store that some axis may not move. */
  private static boolean mayOverwriteItself(Access store, int rank) {
    return !isUniform(store.stored)
        && IntStream.range(0, rank).anyMatch(axis -> !moves(store, axis, false));
  }

  /**
   * Tells whether an access moves with the element's index along an axis.
   *
   * @param trustsLoops whether any variable of the element's loops counts as moving
   */
  private static boolean moves(Access access, int axis, boolean trustsLoops) {
    var seen = new HashSet<Scalar>();
    var work = new ArrayDeque<>(access.indices);
    while (!work.isEmpty()) {
      Scalar x = work.pop();
      boolean isCarried = x.operation.equals(Scalar.CARRIED);
      if (x.operation.equals(Scalar.INDEX) && x.payload == axis || isCarried && trustsLoops) {
        return true;
      } else if (seen.add(x) && x.operation.equals(Scalar.SELECT)) {
        work.addAll(x.operands.subList(1, 3));
      } else if (isCarried || KEEP_APART.contains(x.operation)) {
        x.operands.stream().filter(operand -> !seen.contains(operand)).forEach(work::push);
      }
    }
    return false;
  }

  /** Throws if it finds a race in a launch whose inputs have these values. */
  void check(Object[] values, Range range) {
    for (Group group : groups) {
      Shift shift = shift(values[group.written], values[group.read]);
      if (shift == null) {
        continue;
      }
      var numbers = new ArrayList<Object>(List.of(range, shift));
      leaves.forEach(leaf -> numbers.add(valueOf(leaf, values)));
      if (!numbers.equals(group.passed)) {
        List<Element> elements = sample(values, range, Math.abs(shift.bytes / shift.written));
        group.pairs.forEach(pair -> check(pair, elements, shift));
        group.passed = numbers;
      }
    }
  }

  /** Returns how two arrays overlap, or null if they do not. */
  private static Shift shift(Object written, Object read) {
    if (written instanceof Buffer first && read instanceof Buffer second) {
      OptionalLong bytes = first.overlap(second);
      return bytes.isEmpty()
          ? null
          : new Shift(
              bytes.getAsLong(),
              ElementType.of(first.element()).bytes(),
              ElementType.of(second.element()).bytes());
    }
    return written == read ? Shift.NONE : null;
  }

  private static long valueOf(Scalar leaf, Object[] values) {
    return leaf.isConstant()
        ? leaf.payload
        : Program.number(values[(int) leaf.payload]).longValue();
  }

  /** Elements collide at small distances, and at those that the indices' own numbers give. */
  private List<Element> sample(Object[] values, Range range, long shift) {
    var distances = new TreeSet<>(List.of(0L, 1L, 2L, 3L, shift));
    for (Scalar leaf : leaves) {
      long distance = Math.abs(valueOf(leaf, values));
      distances.addAll(List.of(distance, distance + 1));
      // The number may be a stride, which makes the shift so many rows.
      distances.add(distance == 0 ? 0 : shift / distance);
    }
    var places = new LinkedHashSet<List<Long>>();
    for (int axis = 0; axis < range.rank(); axis++) {
      long size = range.size(axis);
      var along = new ArrayList<Long>();
      distances.subSet(0L, size).stream().limit(MAX_SAMPLES).forEach(along::add);
      along.addAll(List.of(size / 2, size - 1));
      for (long others = 0; others < 3; others++) {
        for (long index : along) {
          var place = new ArrayList<Long>();
          for (int other = 0; other < range.rank(); other++) {
            place.add(other == axis ? index : Math.min(others, range.size(other) - 1));
          }
          places.add(place);
        }
      }
    }
    return places.stream()
        .map(place -> new Element(place.stream().mapToLong(x -> x).toArray(), values))
        .toList();
  }

  private static void check(Pair pair, List<Element> elements, Shift shift) {
    if (pair.load == pair.store) {
      checkOverwrites(pair.store, elements);
      return;
    }
    int[] apart =
        IntStream.range(0, elements.getFirst().indices.length)
            .filter(axis -> moves(pair.store, axis, true))
            .toArray();
    List<Element> readers = elements.stream().filter(x -> x.reaches(pair.load, true)).toList();
    List<List<Long>> read = readers.stream().map(x -> x.place(pair.load)).toList();
    for (Element writer : elements.stream().filter(x -> x.reaches(pair.store, true)).toList()) {
      List<Long> place = writer.place(pair.store);
      for (int i = 0; i < readers.size(); i++) {
        Element reader = readers.get(i);
        if (reader != writer
            && (place == null
                ? pair.isUpdate && writer.agreesOn(apart, reader)
                : shift.meet(place, read.get(i)))) {
          throw refusal(pair.store, pair.isUpdate && shift.bytes == 0, writer, reader, place);
        }
      }
    }
  }

  /** A store that data decides on is left alone: often only one element gets there. */
  private static void checkOverwrites(Access store, List<Element> elements) {
    Map<List<Long>, Element> writers = new HashMap<>();
    for (Element writer : elements) {
      List<Long> place = writer.reaches(store, false) ? writer.place(store) : null;
      Element other = place == null ? null : writers.putIfAbsent(place, writer);
      if (other != null && !writer.computesAs(other, store.stored, new HashSet<>())) {
        throw new CompileException(
            store.location.describe(
                ("a race: elements %s and %s both write %s, and either may come last; give each its"
                        + " own place, or use an atomic, such as Atomics.max(array, index, value)")
                    .formatted(
                        Range.describe(other.indices),
                        Range.describe(writer.indices),
                        describe(place, store))));
      }
    }
  }

  private static String describe(List<Long> place, Access access) {
    return place.toString().replace(", ", "][") + " of " + access.array.name;
  }

  private static CompileException refusal(
      Access store, boolean isUpdate, Element writer, Element reader, List<Long> place) {
    String name = store.array.name;
    String where = place == null ? null : describe(place, store);
    String first = Range.describe(writer.indices);
    String second = Range.describe(reader.indices);
    String problem;
    if (isUpdate) {
      problem =
          (place == null
                  ? "several elements may update the same place in " + name
                  : "elements %s and %s both update %s".formatted(first, second, where))
              + " at the same time; use an atomic, such as Atomics.add(array, index, value)"
              + (place == null ? "" : ", or a pipeline, such as device.range(n).map(...).sum()");
    } else {
      problem =
          "element %s reads %s, which element %s writes at the same time; write to another array,"
                  .formatted(second, where, first)
              + " or compute a running total with a pipeline's scan, such as"
              + " device.range(n).map(...).scan(Integer::sum).into("
              + name
              + ")";
    }
    return new CompileException(store.location.describe("a race: " + problem));
  }

  /** Computes what one element does in the first turn of each loop, as far as no data decides. */
  private static final class Element {
    final long[] indices;
    private final Object[] values;
    private final Map<Scalar, Long> known = new HashMap<>();

    Element(long[] indices, Object[] values) {
      this.indices = indices;
      this.values = values;
    }

    boolean agreesOn(int[] axes, Element other) {
      for (int axis : axes) {
        if (indices[axis] != other.indices[axis]) {
          return false;
        }
      }
      return true;
    }

    /** Tells whether another element is sure to get the same value. */
    boolean computesAs(Element other, Scalar x, Set<Scalar> seen) {
      // Values that agree in a loop's first turn may part in the next.
      if (evaluate(x) != null
          && reach(x, new HashSet<>()).stream()
              .noneMatch(y -> y.operation.equals(Scalar.CARRIED))) {
        return evaluate(x).equals(other.evaluate(x));
      }
      return !seen.add(x)
          || !x.operation.equals(Scalar.UNKNOWN)
              && x.operands.stream().allMatch(operand -> computesAs(other, operand, seen));
    }

    /** Tells whether it comes to an access, or gives {@code ifUnknown} where data decides. */
    boolean reaches(Access access, boolean ifUnknown) {
      for (Emitter.Region at = access.region; at != null; at = at.parent) {
        Long condition = at.condition == null ? null : evaluate(at.condition);
        if (condition == null ? at.condition != null && !ifUnknown : condition == 1 != at.holds) {
          return false;
        }
      }
      return true;
    }

    /** Returns the indices of an access, or null. */
    List<Long> place(Access access) {
      List<Long> place = Arrays.asList(new Long[access.indices.size()]);
      for (int i = 0; i < place.size(); i++) {
        place.set(i, evaluate(access.indices.get(i)));
      }
      return place.contains(null) ? null : place;
    }

    private Long evaluate(Scalar x) {
      if (!known.containsKey(x)) {
        known.put(x, x.type.isFloat() ? null : compute(x));
      }
      return known.get(x);
    }

    private Long compute(Scalar x) {
      if (x.isConstant() || x.operation.equals(Scalar.PARAMETER)) {
        return valueOf(x, values);
      } else if (x.operation.equals(Scalar.INDEX)) {
        return indices[(int) x.payload];
      }
      Long first = x.operands.isEmpty() ? null : evaluate(x.operands.getFirst());
      if (first == null || x.operation.equals(Scalar.CARRIED)) {
        return first;
      } else if (x.operation.equals(Scalar.SELECT)) {
        return evaluate(x.operands.get(first == 1 ? 1 : 2));
      }
      Long last = evaluate(x.operands.getLast());
      return last == null
          ? null
          : Folding.apply(x.operation, x.operands.getFirst().type, x.type, first, last);
    }
  }
}
