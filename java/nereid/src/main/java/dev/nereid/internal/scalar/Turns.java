package dev.nereid.internal.scalar;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** How a loop gets from one turn to the next, for the host to follow. */
final class Turns {
  /** What each carried variable holds in the next turn. */
  final Map<Scalar, Scalar> next;

  /** Whether there is a next turn. */
  final Scalar again;

  /** The variables to which each turn adds, or from which it subtracts, one fixed amount. */
  private final Map<Scalar, Scalar> steps = new HashMap<>();

  Turns(Map<Scalar, Scalar> next, Scalar again) {
    this.next = next;
    this.again = again;
    next.forEach(
        (variable, value) -> {
          Scalar sum = goingOn(value);
          if (List.of("arith.addi", "arith.subi").contains(sum.operation)
              && sum.operands.getFirst() == variable
              && isFixed(sum.operands.getLast())) {
            steps.put(variable, sum);
          }
        });
  }

  private Scalar goingOn(Scalar x) {
    boolean isJoin = x.operation.equals(Scalar.SELECT) && x.operands.getFirst() == again;
    return isJoin ? goingOn(x.operands.get(1)) : x;
  }

  private boolean isFixed(Scalar x) {
    return x.addSources(new HashSet<>()).stream().noneMatch(next::containsKey);
  }

  /**
   * Returns what the evenly stepping variables hold in the last turn that passes the loop's test.
   * Returns null unless that is a later turn, and the test compares one of them with a fixed bound.
   *
   * @param now evaluates a number in the present turn, or gives null
   */
  Map<Scalar, Long> last(Function<Scalar, Long> now) {
    int direction =
        switch (again.operation) {
          case "arith.cmpi slt,", "arith.cmpi sle," -> 1;
          case "arith.cmpi sgt,", "arith.cmpi sge," -> -1;
          default -> 0;
        };
    if (direction == 0 || !isFixed(again.operands.getLast())) {
      return null;
    }
    Scalar counter = again.operands.getFirst();
    Long step = step(counter, now);
    Long bound = now.apply(again.operands.getLast());
    if (step == null || bound == null || Long.signum(step) != direction) {
      return null;
    }
    long end = again.operation.endsWith("e,") ? bound : bound - direction;
    long count = (end - now.apply(counter)) / step;
    if (count <= 0) {
      return null;
    }
    var values = new HashMap<Scalar, Long>();
    for (Scalar variable : steps.keySet()) {
      if (step(variable, now) instanceof Long each) {
        values.put(variable, variable.type.wrap(now.apply(variable) + count * each));
      }
    }
    return values;
  }

  private Long step(Scalar variable, Function<Scalar, Long> now) {
    Long sum = steps.containsKey(variable) ? now.apply(steps.get(variable)) : null;
    return sum == null ? null : (Long) variable.type.wrap(sum - now.apply(variable));
  }
}
