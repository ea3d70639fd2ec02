package dev.nereid.internal.scalar;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** What one element does in the first turn of each loop, as far as no unknown data decides. */
final class Sample {
  final long[] indices;
  private final Object[] values;
  private final HostData data;
  private final Map<Scalar, Long> known = new HashMap<>();
  private final Map<Scalar, Double> reals = new HashMap<>();

  Sample(long[] indices, Object[] values, HostData data) {
    this.data = data;
    this.indices = indices;
    this.values = values;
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
      return false;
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

  /** Returns what a select gives, or null if that is unknown or the value is no select. */
  private Scalar chosen(Scalar x) {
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
      return whole == null ? null : (Double) whole.doubleValue();
    } else if (x.operands.isEmpty() || !x.operands.getFirst().type.isFloat()) {
      return null;
    }
    Double a = real(x.operands.getFirst());
    Double b = real(x.operands.getLast());
    return a == null || b == null ? null : Folding.applyToReals(x.operation, a, b);
  }

  /** Tells whether it comes to an access, or gives {@code ifUnknown} where data decides. */
  boolean reaches(Access access, boolean ifUnknown) {
    for (Emitter.Region at = access.region(); at != null; at = at.parent) {
      Long condition = at.condition == null ? null : evaluate(at.condition);
      if (condition == null ? at.condition != null && !ifUnknown : condition == 1 != at.holds) {
        return false;
      }
    }
    return true;
  }

  /** Returns the indices of an access, or null. */
  List<Long> place(Access access) {
    return evaluate(access.indices());
  }

  private List<Long> evaluate(List<Scalar> all) {
    List<Long> numbers = all.stream().map(this::evaluate).toList();
    return numbers.contains(null) ? null : numbers;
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
    } else if (x.operation.equals(Scalar.WANTED)) {
      return 1L;
    } else if (x.operation.startsWith("load")) {
      return data.read(x, this::evaluate);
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
