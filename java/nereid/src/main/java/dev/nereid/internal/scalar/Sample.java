package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Emitter.Region;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What one element does in one turn of each loop, as far as no unknown data decides. A new sample
 * is in the first turn of every loop.
 */
final class Sample {
  private static final int EARLY_TURNS = 3;

  /** An access that has this many turns from its outer loops gets none from the inner ones. */
  private static final int ENOUGH_TURNS = 32;

  private static final int LONGEST_PROOF = 1 << 20;

  final long[] indices;
  private final Object[] values;
  private final HostData data;
  private final Map<Scalar, Long> known = new HashMap<>();
  private final Map<Scalar, Double> reals = new HashMap<>();
  private final Map<Region, List<Sample>> turns = new HashMap<>();

  /** The innermost loop that is past its first turn, and the sample round it; or both null. */
  private final Region loop;

  private final Sample outer;

  /** Whether skipping turns has lost a value that no data decides. */
  private boolean isVague;

  Sample(long[] indices, Object[] values, HostData data) {
    this.data = data;
    this.indices = indices;
    this.values = values;
    loop = null;
    outer = null;
  }

  private Sample(Sample outer, Region loop) {
    data = outer.data;
    indices = outer.indices;
    values = outer.values;
    isVague = outer.isVague;
    this.loop = loop;
    this.outer = outer;
  }

  boolean isFirstTurn() {
    return loop == null;
  }

  boolean isSameElement(Sample other) {
    return indices == other.indices;
  }

  /** Returns the first few turns of the loops round a region and their last, if sure to come. */
  List<Sample> turns(Region region) {
    if (region == null) {
      return List.of(this);
    } else if (region.turns == null) {
      return turns(region.parent);
    } else if (!turns.containsKey(region)) {
      List<Sample> around = turns(region.parent);
      var found = new ArrayList<Sample>();
      for (Sample first : around) {
        found.add(first);
        if (around.size() < ENOUGH_TURNS) {
          first.addLaterTurns(region, found);
        }
      }
      turns.put(region, found);
    }
    return turns.get(region);
  }

  private void addLaterTurns(Region body, List<Sample> found) {
    Sample turn = this;
    for (int count = 1; count < EARLY_TURNS; count++) {
      if (!Objects.equals(turn.evaluate(body.turns.again), 1L)) {
        return;
      }
      turn = after(turn, body);
      found.add(turn);
    }
    Map<Scalar, Long> counters = body.turns.last(turn::evaluate);
    if (counters != null) {
      var last = new Sample(this, body);
      for (Scalar x : body.turns.next.keySet()) {
        last.known.put(x, counters.get(x));
        last.isVague |= !counters.containsKey(x) && turn.evaluate(x) != null;
      }
      found.add(last);
    }
  }

  /** Returns the turn after one of a loop that this sample has started. */
  private Sample after(Sample turn, Region body) {
    var following = new Sample(this, body);
    body.turns.next.forEach((x, value) -> following.known.put(x, turn.evaluate(value)));
    return following;
  }

  /** Tells whether all turns of the loops round a region are known, and pass a test. */
  boolean inEveryTurn(Region region, Predicate<Sample> test) {
    if (region == null) {
      return test.test(this);
    }
    return inEveryTurn(
        region.parent, region.turns == null ? test : first -> first.throughLoop(region, test));
  }

  private boolean throughLoop(Region body, Predicate<Sample> test) {
    Sample turn = this;
    for (int count = 0; count < LONGEST_PROOF && test.test(turn); count++) {
      Long again = turn.evaluate(body.turns.again);
      if (again == null || again == 0) {
        return again != null;
      }
      turn = after(turn, body);
    }
    return false;
  }

  /** Returns the integer that a constant or a parameter is. */
  static long valueOf(Scalar leaf, Object[] values) {
    return leaf.isConstant()
        ? leaf.payload
        : Program.number(values[(int) leaf.payload]).longValue();
  }

  boolean agreesOn(int[] axes, Sample other) {
    for (int axis : axes) {
      if (indices[axis] != other.indices[axis]) {
        return false;
      }
    }
    return true;
  }

  /** Tells whether another element is sure to get the same value. */
  boolean computesAs(Sample other, Scalar x, Set<Scalar> seen) {
    // Values that agree in a loop's first turn may part in the next.
    if (evaluate(x) != null
        && x.addSources(new HashSet<>()).stream()
            .noneMatch(y -> y.operation.equals(Scalar.CARRIED))) {
      return evaluate(x).equals(other.evaluate(x));
    }
    return !seen.add(x)
        || !x.operation.equals(Scalar.UNKNOWN)
            && x.operands.stream().allMatch(operand -> computesAs(other, operand, seen));
  }

  /**
   * Tells whether its value is not another element's: they are different numbers, or made of
   * different data. So {@code distance(x[r], x[c])} may be what the element (c, r) gets too.
   */
  boolean differsFrom(Scalar own, Sample other, Scalar theirs) {
    Set<Object> read = new HashSet<>();
    Set<Object> readByOther = new HashSet<>();
    if (!addReads(own, read, new HashSet<>())
        || !other.addReads(theirs, readByOther, new HashSet<>())) {
      return false;
    }
    Number first = own.type.isFloat() ? real(own) : (Number) evaluate(own);
    Number second = theirs.type.isFloat() ? other.real(theirs) : (Number) other.evaluate(theirs);
    return first != null && second != null ? !first.equals(second) : !read.equals(readByOther);
  }

  /** Adds the known places that a value is loaded from, or returns false if a loop hides some. */
  private boolean addReads(Scalar x, Set<Object> places, Set<Scalar> seen) {
    if (x.operation.equals(Scalar.UNKNOWN) || x.operation.equals(Scalar.CARRIED)) {
      return evaluate(x) != null;
    } else if (!seen.add(x)) {
      return true;
    } else if (chosen(x) != null) {
      return addReads(chosen(x), places, seen);
    } else if (x.operation.startsWith("load") && evaluate(x.operands) != null) {
      places.add(List.of(x.operation, evaluate(x.operands)));
    }
    for (Scalar operand : x.operands) {
      if (!addReads(operand, places, seen)) {
        return false;
      }
    }
    return true;
  }

  /** Tells whether two values of one type are known, and have the same bits. */
  boolean areSame(Scalar a, Scalar b) {
    Object first = a.type.isFloat() ? real(a) : (Object) evaluate(a);
    return first != null && first.equals(b.type.isFloat() ? real(b) : (Object) evaluate(b));
  }

  boolean isLoadedFrom(Scalar x, Access access) {
    Place source = data.placeOf(x);
    return source != null
        && !source.isRow()
        && values[source.array().number] == values[access.array().number]
        && place(access) != null
        && place(access).equals(evaluate(source.path()));
  }

  /** Returns what a select gives, or null if that is unknown or the value is no select. */
  Scalar chosen(Scalar x) {
    Long condition = x.operation.equals(Scalar.SELECT) ? evaluate(x.operands.getFirst()) : null;
    return condition == null ? null : x.operands.get(condition == 1 ? 1 : 2);
  }

  /** Returns a float or a double that plain arithmetic gives, or else null. */
  private Double real(Scalar x) {
    if (!reals.containsKey(x)) {
      Double value = computeReal(x);
      reals.put(
          x, value != null && x.type == Type.F32 ? (Double) (double) value.floatValue() : value);
    }
    return reals.get(x);
  }

  private Double computeReal(Scalar x) {
    if (x.isConstant()) {
      return x.type == Type.F32
          ? Float.intBitsToFloat((int) x.payload)
          : Double.longBitsToDouble(x.payload);
    } else if (x.operation.equals(Scalar.PARAMETER)) {
      return Program.number(values[(int) x.payload]).doubleValue();
    } else if (chosen(x) != null) {
      return real(chosen(x));
    } else if (x.operation.equals("arith.sitofp")) {
      Long whole = evaluate(x.operands.getFirst());
      return whole == null
          ? null
          : (Double) (x.type == Type.F32 ? whole.floatValue() : whole.doubleValue());
    } else if (x.operation.startsWith("load")) {
      return data.hasReals && data.read(x, this::evaluate) instanceof Number found
          ? (Double) found.doubleValue()
          : null;
    } else if (x.operands.isEmpty() || !x.operands.getFirst().type.isFloat()) {
      return null;
    }
    Double a = real(x.operands.getFirst());
    Double b = real(x.operands.getLast());
    return a == null || b == null ? null : Folding.applyToReals(x.operation, a, b);
  }

  /**
   * Tells whether it comes to an access, or gives {@code ifUnknown} where data decides. After the
   * first turn, a condition that is unknown for another reason may be what ends the accesses.
   */
  boolean reaches(Access access, boolean ifUnknown) {
    return passes(access, x -> ifUnknown && (isFirstTurn() || x.isData && !isVague));
  }

  /** Returns false only if it is sure not to come to an access. */
  boolean mayReach(Access access) {
    return passes(access, _ -> true);
  }

  private boolean passes(Access access, Predicate<Scalar> ifUnknown) {
    for (Region at = access.region(); at != null; at = at.parent) {
      if (at.condition != null) {
        Long condition = evaluate(at.condition);
        if (condition == null ? !ifUnknown.test(at.condition) : condition == 1 != at.holds) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns the indices of an access, or null. */
  List<Long> place(Access access) {
    return evaluate(access.indices());
  }

  private List<Long> evaluate(List<Scalar> all) {
    var numbers = new ArrayList<Long>(all.size());
    for (Scalar x : all) {
      Long number = evaluate(x);
      if (number == null) {
        return null;
      }
      numbers.add(number);
    }
    return numbers;
  }

  private Long evaluate(Scalar x) {
    if (x.type.isFloat()) {
      return null;
    } else if (x.region == null) {
      return compute(x);
    } else if (loop != null && !loop.contains(x.region)) {
      return outer.evaluate(x);
    }
    Long value = known.get(x);
    if (value == null && !known.containsKey(x)) {
      value = compute(x);
      known.put(x, value);
    }
    return value;
  }

  private Long compute(Scalar x) {
    if (x.isConstant() || x.operation.equals(Scalar.PARAMETER)) {
      return valueOf(x, values);
    } else if (x.operation.equals(Scalar.INDEX)) {
      return indices[(int) x.payload];
    } else if (x.operation.equals(Scalar.WANTED)) {
      return 1L;
    } else if (x.operation.startsWith("load")) {
      Number found = data.read(x, this::evaluate);
      return found == null ? null : (Long) x.type.wrap(found.longValue());
    } else if (data.hasReals && x.operation.startsWith("arith.cmpf")) {
      Double a = real(x.operands.getFirst());
      Double b = real(x.operands.getLast());
      return a == null || b == null ? null : Folding.compareReals(x.operation, a, b);
    }
    Long first = x.operands.isEmpty() ? null : evaluate(x.operands.getFirst());
    if (first == null && x.operation.equals(Scalar.SELECT)) {
      // In mask[i] && i % 2 == 0, the data does not matter for an odd index.
      Long either = evaluate(x.operands.get(1));
      return Objects.equals(either, evaluate(x.operands.get(2))) ? either : null;
    } else if (first == null || x.operation.equals(Scalar.CARRIED)) {
      return first;
    } else if (x.operation.equals(Scalar.SELECT)) {
      return evaluate(chosen(x));
    }
    Long last = evaluate(x.operands.getLast());
    return last == null
        ? null
        : Folding.apply(x.operation, x.operands.getFirst().type, x.type, first, last);
  }
}
