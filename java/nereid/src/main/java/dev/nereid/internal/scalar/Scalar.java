package dev.nereid.internal.scalar;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Set;

/** A number in the IR, with the operation that made it. */
final class Scalar implements Value {
  static final String CONSTANT = "constant";
  static final String PARAMETER = "parameter";
  static final String INDEX = "index";

  /** A variable that a loop changes. Its operand, if it has one, is its first value. */
  static final String CARRIED = "carried";

  /** A value that its operands do not determine. */
  static final String UNKNOWN = "unknown";

  /** Whether a pipeline wants a function's result, as it does for each index of its range. */
  static final String WANTED = "wanted";

  static final String SELECT = "arith.select";

  final String name;
  final Type type;
  final String operation;
  final List<Scalar> operands;

  /** The bits of a constant, the axis of an index, or the number of a parameter's input. */
  final long payload;

  /** Where it is defined; null if it is visible everywhere. */
  final Emitter.Region region;

  /** Scalars that are computed in the same way have the same number. */
  final int number;

  /** Whether a load of shared memory is among its sources. */
  final boolean isData;

  Scalar(
      String name,
      Type type,
      String operation,
      List<Scalar> operands,
      long payload,
      Emitter.Region region,
      int number) {
    this.name = name;
    this.type = type;
    this.operation = operation;
    this.operands = operands;
    this.payload = payload;
    this.region = region;
    this.number = number;
    isData = operation.startsWith("load") || operands.stream().anyMatch(x -> x.isData);
  }

  static List<Integer> numbers(List<Scalar> all) {
    return all.stream().map(x -> x.number).toList();
  }

  boolean isConstant() {
    return operation.equals(CONSTANT);
  }

  boolean is(long value) {
    return isConstant() && payload == value;
  }

  boolean isVisible() {
    return region == null || region.isOpen;
  }

  /** Adds it to a set, with all that it is computed from, and returns the set. */
  Set<Scalar> addSources(Set<Scalar> seen) {
    var work = new ArrayDeque<>(List.of(this));
    while (!work.isEmpty()) {
      Scalar next = work.pop();
      if (seen.add(next)) {
        work.addAll(next.operands);
      }
    }
    return seen;
  }

  @Override
  public String toString() {
    return name;
  }
}
