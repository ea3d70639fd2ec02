package dev.nereid.internal.scalar;

import dev.nereid.Buffer;
import dev.nereid.CompileException;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.scalar.Access.Kind;
import dev.nereid.internal.scalar.Inputs.Input;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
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
import java.util.stream.Stream;

/**
 * Refuses the races that a sequential loop invites. Before a launch, it works out the indices that
 * a few elements use, and looks for one that reads or overwrites what another writes. Finding none
 * proves nothing, but a body that is right for these arguments is not refused on a guess.
 */
final class Races {
  private static final int MAX_SAMPLES = 24;
  private static final int SAMPLES_WITH_DATA = 64;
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

    /** Every write to either input, in order, if two of them may meet; else empty. */
    List<Access> writes = List.of();

    /** The updates whose places depend on the host's data, which each launch must read again. */
    final Set<Access> updatesByData = new LinkedHashSet<>();

    final int written;
    final int read;
    volatile List<Object> passed;

    Group(List<Input> both) {
      written = both.getFirst().number;
      read = both.getLast().number;
    }
  }

  private final Group[] groups;
  private final Map<Scalar, Place> loads;
  private final Relaxations relaxations;
  private final Set<Input> written;
  private final Set<Scalar> leaves = new LinkedHashSet<>();

  Races(Translator body, int rank) {
    List<Access> accesses = body.accesses;
    loads = body.loads;
    relaxations = new Relaxations(loads);
    written = body.written;
    var seen = new HashSet<Scalar>();
    var found = new LinkedHashMap<List<Input>, Group>();
    List<Access> writes = accesses.stream().filter(x -> x.kind() != Kind.LOAD).toList();
    for (Access store : accesses.stream().filter(x -> x.kind() == Kind.STORE).toList()) {
      for (Access other : writes) {
        if (mayMeet(store, other, rank)) {
          List<Input> both =
              Stream.of(store.array(), other.array())
                  .sorted(Comparator.comparingInt(x -> x.number))
                  .toList();
          Group group = found.computeIfAbsent(both, Group::new);
          if (group.writes.isEmpty()) {
            group.writes = writes.stream().filter(x -> both.contains(x.array())).toList();
            group.writes.forEach(write -> collect(write, seen));
          }
        }
      }
      for (Access load : accesses) {
        if (load.kind() != Kind.LOAD || load.array().type != store.array().type) {
          continue;
        }
        boolean isUpdate = numbers(store).equals(numbers(load));
        boolean isOwn =
            store.indices().stream()
                    .filter(x -> x.operation.equals(Scalar.INDEX))
                    .distinct()
                    .count()
                == rank;
        // Elements that all store the same value do not mind which comes first.
        if (!isUpdate || (!isOwn || mayBeShifted(store, load)) && !isUniform(store.stored())) {
          Group group = found.computeIfAbsent(List.of(store.array(), load.array()), Group::new);
          group.pairs.add(new Pair(store, load, isUpdate));
          if (isUpdate && isPlacedByHostData(store)) {
            group.updatesByData.add(store);
          }
          collect(store, seen);
          collect(load, seen);
        }
      }
      if (mayOverwriteItself(store, rank)) {
        found
            .computeIfAbsent(List.of(store.array(), store.array()), Group::new)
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

  private boolean isPlacedByHostData(Access access) {
    var sources = new HashSet<Scalar>();
    access.indices().forEach(index -> index.addSources(sources));
    return sources.stream().map(loads::get).anyMatch(x -> x != null && x.array().type.isArray());
  }

  private static boolean mayBeShifted(Access a, Access b) {
    return a.array() != b.array() && a.array().type == Buffer.class;
  }

  /**
   * Tells whether two different writes are worth sampling, which those of one own place are not.
   */
  private static boolean mayMeet(Access a, Access b, int rank) {
    return a != b
        && a.array().type == b.array().type
        && (mayBeShifted(a, b) || !numbers(a).equals(numbers(b)) || mayStay(a, rank));
  }

  private static boolean mayStay(Access access, int rank) {
    return IntStream.range(0, rank).anyMatch(axis -> !moves(access, axis, false));
  }

  private static List<Integer> numbers(Access access) {
    return Scalar.numbers(access.indices());
  }

  private static void collect(Access access, Set<Scalar> seen) {
    access.indices().forEach(x -> x.addSources(seen));
    for (Emitter.Region at = access.region(); at != null; at = at.parent) {
      if (at.condition != null) {
        at.condition.addSources(seen);
      }
    }
  }

  private static boolean isUniform(Scalar x) {
    return x.addSources(new HashSet<>()).stream()
        .map(part -> part.operation)
        .noneMatch(
            operation ->
                operation.startsWith("load")
                    || Set.of(Scalar.INDEX, Scalar.CARRIED, Scalar.UNKNOWN).contains(operation));
  }

  /** Sampling costs a launch time, so it is kept for a store that some axis may not move. */
  private static boolean mayOverwriteItself(Access store, int rank) {
    return !isUniform(store.stored()) && mayStay(store, rank);
  }

  /**
   * Tells whether an access moves with the element's index along an axis.
   *
   * @param trustsLoops whether any variable of the element's loops counts as moving
   */
  private static boolean moves(Access access, int axis, boolean trustsLoops) {
    var seen = new HashSet<Scalar>();
    var work = new ArrayDeque<>(access.indices());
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
      leaves.forEach(leaf -> numbers.add(Sample.valueOf(leaf, values)));
      if (!numbers.equals(group.passed)) {
        List<Sample> elements = sample(values, range, Math.abs(shift.bytes / shift.written));
        group.pairs.forEach(pair -> check(pair, elements, shift));
        if (shift.written == shift.read) {
          long distance = shift.bytes / shift.written;
          Overwrites.checkAll(group.writes, elements, x -> x.number == group.read ? distance : 0);
        }
        group.passed = numbers;
      }
      if (shift.bytes == 0) {
        for (Access update : group.updatesByData) {
          checkWithData(update, values, range);
        }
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

  /** Elements collide at small distances, and at those that the indices' own numbers give. */
  private List<Sample> sample(Object[] values, Range range, long shift) {
    var distances = new TreeSet<>(List.of(0L, 1L, 2L, 3L, shift));
    for (Scalar leaf : leaves) {
      long distance = Math.abs(Sample.valueOf(leaf, values));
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
        .map(place -> new Sample(place.stream().mapToLong(x -> x).toArray(), values, HostData.NONE))
        .toList();
  }

  private void check(Pair pair, List<Sample> elements, Shift shift) {
    if (pair.load == pair.store) {
      Overwrites.checkOne(pair.store, elements);
      return;
    }
    int[] apart =
        IntStream.range(0, elements.getFirst().indices.length)
            .filter(axis -> moves(pair.store, axis, true))
            .toArray();
    boolean relaxes = !pair.isUpdate && shift.bytes == 0 && relaxations.includes(pair.store);
    List<Sample> readers = elements.stream().filter(x -> x.reaches(pair.load, true)).toList();
    List<List<Long>> read = readers.stream().map(x -> x.place(pair.load)).toList();
    for (Sample writer : elements.stream().filter(x -> x.reaches(pair.store, true)).toList()) {
      List<Long> place = writer.place(pair.store);
      boolean isPivot = relaxes && place != null && place.equals(writer.place(pair.load));
      for (int i = 0; i < readers.size(); i++) {
        Sample reader = readers.get(i);
        if (reader != writer
            && (!isPivot || place.equals(reader.place(pair.store)))
            && (place == null
                ? pair.isUpdate && writer.agreesOn(apart, reader)
                : shift.meet(place, read.get(i)))) {
          throw refusal(pair.store, pair.isUpdate && shift.bytes == 0, writer, reader, place);
        }
      }
    }
  }

  /**
   * Only the data can tell {@code sums[label[i] * d + k] += …} from {@code y[start[i] + k] += …}.
   */
  private void checkWithData(Access update, Object[] values, Range range) {
    var data = new HostData(loads, written, values);
    Map<List<Long>, Sample> writers = new HashMap<>();
    for (long position = 0; position < Math.min(range.count(), SAMPLES_WITH_DATA); position++) {
      var writer = new Sample(range.indices(position), values, data);
      List<Long> place = writer.reaches(update, false) ? writer.place(update) : null;
      Sample other = place == null ? null : writers.putIfAbsent(place, writer);
      if (other != null) {
        throw refusal(update, true, other, writer, place);
      }
    }
  }

  private static CompileException refusal(
      Access store, boolean isUpdate, Sample writer, Sample reader, List<Long> place) {
    String name = store.array().name;
    String where = place == null ? null : store.describe(place);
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
    return new CompileException(store.location().describe("a race: " + problem));
  }
}
