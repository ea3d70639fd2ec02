package dev.nereid.internal.scalar;

import dev.nereid.Buffer;
import dev.nereid.CompileException;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.scalar.Access.Kind;
import dev.nereid.internal.scalar.HostData.Read;
import dev.nereid.internal.scalar.Inputs.Input;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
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
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Refuses the races that a sequential loop invites. Before a launch, it works out the indices that
 * a few elements use in a few turns of their loops, and looks for one that reads or overwrites what
 * another writes. Finding none proves nothing, but a body that is right for these arguments is not
 * refused on a guess.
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

  /**
   * A store, and a load that may be of the same array or else the store itself.
   *
   * @param idle null for an update and for a store by itself
   */
  private record Pair(Access store, Access load, boolean isUpdate, IdleWriters idle) {}

  /** A race unless the data leaves the writer idle, and all of its slice. */
  private record Suspect(Pair pair, long[] writer, long[] reader, List<Long> place) {}

  /** A search that found no race, with the values of the inputs that it depended on. */
  private record Verdict(
      Range range, Shift shift, int[] inputs, Object[] numbers, List<Suspect> suspects) {
    boolean fits(Range other, Shift now, Object[] values) {
      for (int i = 0; i < inputs.length; i++) {
        if (!numbers[i].equals(values[inputs[i]])) {
          return false;
        }
      }
      return range.equals(other) && shift.equals(now);
    }
  }

  /** The data with which the updates were found apart, for the numbers of a verdict. */
  private record Evidence(Verdict verdict, Read[] reads) {
    boolean fits(Verdict now, Object[] values) {
      if (now != verdict || reads == null) {
        return false;
      }
      for (Read read : reads) {
        if (!read.isCurrent(values)) {
          return false;
        }
      }
      return true;
    }
  }

  /** The bytes from the start of a written array to that of a read one, and of their elements. */
  private record Shift(long bytes, int written, int read) {
    static final Shift NONE = new Shift(0, 1, 1);

    /** Returns the read array's places that share a byte with a store. Only one index shifts. */
    List<List<Long>> under(List<Long> store) {
      long start = store.getFirst() * written - bytes;
      long count = Math.ceilDiv(Math.floorMod(start, read) + written, read);
      var places = new ArrayList<List<Long>>();
      for (int i = 0; i < count; i++) {
        places.add(new ArrayList<>(store));
        places.getLast().set(0, Math.floorDiv(start, read) + i);
      }
      return places;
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
    volatile Verdict passed;
    volatile Evidence evidence;

    Group(List<Input> both) {
      written = both.getFirst().number;
      read = both.getLast().number;
    }
  }

  private final int rank;
  private final Group[] groups;
  private final Map<Scalar, Place> loads;
  private final Set<Input> written;

  /** The arrays in which an element may see another's write without being refused. */
  private final Set<Input> shared;

  private final Set<Scalar> leaves = new LinkedHashSet<>();

  /** The inputs that decide places, and those with the ones that decide the stored values. */
  private final int[] placing;

  private final int[] storing;

  Races(Translator body, int rank) {
    List<Access> accesses = body.accesses;
    this.rank = rank;
    loads = body.loads;
    written = body.written;
    var seen = new HashSet<Scalar>();
    var found = new LinkedHashMap<List<Input>, Group>();
    List<Access> writes = accesses.stream().filter(x -> x.kind() != Kind.LOAD).toList();
    shared =
        writes.stream()
            .filter(x -> x.kind() == Kind.ATOMIC || isUniform(x.stored()) && mayStay(x, rank))
            .map(Access::array)
            .collect(Collectors.toSet());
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
            group.writes.forEach(write -> write.addSources(seen, true));
          }
        }
      }
      for (Access load : accesses) {
        if (load.kind() != Kind.LOAD || load.array().type != store.array().type) {
          continue;
        }
        boolean isUpdate = numbers(store).equals(numbers(load));
        // Elements that all store the same value do not mind which comes first.
        if (!isUpdate
            || (!isOwn(store) || mayBeShifted(store, load)) && !isUniform(store.stored())) {
          Group group = found.computeIfAbsent(List.of(store.array(), load.array()), Group::new);
          IdleWriters idle = isUpdate ? null : new IdleWriters(store, load, writes, rank);
          group.pairs.add(new Pair(store, load, isUpdate, idle));
          if (isUpdate && isPlacedByHostData(store)) {
            group.updatesByData.add(store);
          }
          store.addSources(seen, true);
          load.addSources(seen, true);
        }
      }
      if (mayOverwriteItself(store)) {
        found
            .computeIfAbsent(List.of(store.array(), store.array()), Group::new)
            .pairs
            .add(new Pair(store, store, false, null));
        store.addSources(seen, true);
      }
    }
    groups = found.values().toArray(Group[]::new);
    for (Scalar x : seen) {
      boolean isNumber = x.isConstant() || x.operation.equals(Scalar.PARAMETER);
      if (isNumber && !x.type.isFloat()) {
        leaves.add(x);
      }
    }
    placing = parameters(leaves);
    writes.stream().filter(x -> x.kind() == Kind.STORE).forEach(x -> x.stored().addSources(seen));
    storing = parameters(seen);
  }

  private static int[] parameters(Set<Scalar> all) {
    return all.stream()
        .filter(x -> x.operation.equals(Scalar.PARAMETER))
        .mapToInt(x -> (int) x.payload)
        .toArray();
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

  private static boolean isUniform(Scalar x) {
    return x.addSources(new HashSet<>()).stream()
        .map(part -> part.operation)
        .noneMatch(
            operation ->
                operation.startsWith("load")
                    || Set.of(Scalar.INDEX, Scalar.CARRIED, Scalar.UNKNOWN).contains(operation));
  }

  /** Sampling costs a launch time, so it is kept for a store that may stay, or move in a loop. */
  private boolean mayOverwriteItself(Access store) {
    return !isUniform(store.stored()) && (mayStay(store, rank) || movesInLoop(store));
  }

  private boolean movesInLoop(Access access) {
    return !isOwn(access)
        && access.indices().stream()
            .flatMap(index -> index.addSources(new HashSet<>()).stream())
            .anyMatch(x -> x.operation.equals(Scalar.CARRIED));
  }

  /** Tells whether each of the element's indices is one of the access's, as in {@code a[i][k]}. */
  private boolean isOwn(Access access) {
    return access.indices().stream()
            .filter(x -> x.operation.equals(Scalar.INDEX))
            .distinct()
            .count()
        == rank;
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
      Verdict verdict = group.passed;
      if (verdict == null || !verdict.fits(range, shift, values)) {
        verdict = search(group, values, range, shift);
        group.passed = verdict;
      }
      for (Suspect suspect : verdict.suspects) {
        checkIdle(suspect, values, range);
      }
      Evidence evidence = group.evidence;
      if (shift.bytes == 0
          && !group.updatesByData.isEmpty()
          && (evidence == null || !evidence.fits(verdict, values))) {
        var data = new HostData(loads, written, values, false);
        group.updatesByData.forEach(update -> checkWithData(update, values, range, data));
        group.evidence = new Evidence(verdict, data.reads());
      }
    }
  }

  private Verdict search(Group group, Object[] values, Range range, Shift shift) {
    List<Sample> elements = sample(values, range, Math.abs(shift.bytes / shift.written));
    var suspects = new ArrayList<Suspect>();
    boolean storesMeet = false;
    for (Pair pair : group.pairs) {
      if (pair.load == pair.store) {
        storesMeet |= Overwrites.checkOne(pair.store, elements, mayStay(pair.store, rank));
      } else if (check(pair, elements, shift) instanceof Suspect suspect) {
        suspects.add(suspect);
      }
    }
    if (shift.written == shift.read) {
      long distance = shift.bytes / shift.written;
      storesMeet |=
          Overwrites.checkAll(group.writes, elements, x -> x.number == group.read ? distance : 0);
    }
    int[] inputs = storesMeet ? storing : placing;
    Object[] numbers = Arrays.stream(inputs).mapToObj(x -> values[x]).toArray();
    return new Verdict(range, shift, inputs, numbers, suspects);
  }

  /** Returns how two arrays overlap, or null if they do not. */
  private static Shift shift(Object written, Object read) {
    if (written instanceof Buffer first && read instanceof Buffer second) {
      if (first == second && first.length() > 0) {
        return Shift.NONE;
      }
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

  /**
   * Throws if a load meets another element's store, or returns the meeting if data may excuse it.
   */
  private Suspect check(Pair pair, List<Sample> elements, Shift shift) {
    if (pair.isUpdate) {
      checkUnknownPlaces(pair, elements, shift);
    }
    Map<List<Long>, List<Sample>> readers = new HashMap<>();
    for (Sample reader : reaching(pair.load, elements)) {
      readers.computeIfAbsent(reader.place(pair.load), _ -> new ArrayList<>()).add(reader);
    }
    Sample first = null;
    Suspect suspect = null;
    for (Sample writer : reaching(pair.store, elements)) {
      List<Long> place = writer.place(pair.store);
      Sample reader = otherReader(writer, shift.under(place), readers);
      if (reader == null) {
        continue;
      } else if (first == null) {
        first = writer;
        suspect = new Suspect(pair, writer.indices, reader.indices, place);
      }
      if (pair.isUpdate || shift.bytes != 0 || !pair.idle.covers(first, writer)) {
        throw refusal(pair.store, pair.isUpdate && shift.bytes == 0, writer, reader, place);
      }
    }
    return suspect;
  }

  /** Returns the turns that may come to an access, at a known place. */
  private static List<Sample> reaching(Access access, List<Sample> elements) {
    var found = new ArrayList<Sample>();
    for (Sample element : elements) {
      for (Sample turn : element.turns(access.region())) {
        if (turn.reaches(access, true) && turn.place(access) != null) {
          found.add(turn);
        }
      }
    }
    return found;
  }

  private static Sample otherReader(
      Sample writer, List<List<Long>> places, Map<List<Long>, List<Sample>> readers) {
    for (List<Long> place : places) {
      for (Sample reader : readers.getOrDefault(place, List.of())) {
        if (!reader.isSameElement(writer)) {
          return reader;
        }
      }
    }
    return null;
  }

  /** Refuses an update at a place that data decides, unless the elements' own indices part them. */
  private void checkUnknownPlaces(Pair update, List<Sample> elements, Shift shift) {
    int[] apart =
        IntStream.range(0, rank).filter(axis -> moves(update.store, axis, true)).toArray();
    for (Sample writer : elements) {
      if (writer.place(update.store) != null || !writer.reaches(update.store, true)) {
        continue;
      }
      for (Sample reader : elements) {
        if (reader != writer
            && writer.agreesOn(apart, reader)
            && reader.reaches(update.load, true)) {
          throw refusal(update.store, shift.bytes == 0, writer, reader, null);
        }
      }
    }
  }

  private void checkIdle(Suspect suspect, Object[] values, Range range) {
    var data = new HostData(loads, shared, values, true);
    long[] busy = suspect.pair.idle.findBusy(suspect.writer, range, values, data);
    if (busy != null) {
      String problem =
          ("a race: element %s reads %s, which element %s writes at the same time; write to another"
               + " array, or skip element %s with an if on the index if it should change nothing")
              .formatted(
                  Range.describe(suspect.reader),
                  suspect.pair.store.describe(suspect.place),
                  Range.describe(suspect.writer),
                  Range.describe(busy));
      throw new CompileException(suspect.pair.store.location().describe(problem));
    }
  }

  /**
   * Only the data can tell {@code sums[label[i] * d + k] += …} from {@code y[start[i] + k] += …}.
   */
  private static void checkWithData(Access update, Object[] values, Range range, HostData data) {
    Map<List<Long>, Sample> writers = new HashMap<>();
    for (long position = 0; position < Math.min(range.count(), SAMPLES_WITH_DATA); position++) {
      for (Sample writer :
          new Sample(range.indices(position), values, data).turns(update.region())) {
        List<Long> place = writer.reaches(update, false) ? writer.place(update) : null;
        Sample other = place == null ? null : writers.putIfAbsent(place, writer);
        if (other != null && !other.isSameElement(writer)) {
          throw refusal(update, true, other, writer, place);
        }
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
