package dev.nereid.internal.tile;

import dev.nereid.internal.tile.Outcome.Arm;
import dev.nereid.internal.tile.Outcome.Fork;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.internal.tile.rules.Promotion;
import dev.nereid.internal.tile.rules.Shapes;
import dev.nereid.type.TypeElement;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/**
 * Joins the two arms of a run-time branch into an {@code scf.if} and one {@link Outcome}.
 *
 * <p>Each target keeps its own arguments, so what is constant on all paths to it stays so. A value
 * that only one arm needs to pass on shares a result with such a value of the other arm, or is
 * paired with a filler that nothing reads.
 */
final class Merge {
  private final Evaluation evaluation;
  private final Builder ir;
  private final Fork fork;
  private final Op branch;

  private Merge(Evaluation evaluation, Fork fork) {
    this.evaluation = evaluation;
    this.ir = evaluation.ir;
    this.fork = fork;
    this.branch = ir.add("scf.if", fork.condition());
    branch.bodies.add(fork.ifTrue().body());
    branch.bodies.add(fork.ifFalse().body());
  }

  static Outcome of(Evaluation evaluation, Value condition, Arm ifTrue, Arm ifFalse) {
    var fork = new Fork(condition, ifTrue, ifFalse, evaluation.ir.body.ops.size());
    return new Merge(evaluation, fork).run();
  }

  private Outcome run() {
    Outcome first = fork.ifTrue().outcome();
    Outcome second = fork.ifFalse().outcome();
    var targets = new TreeMap<Integer, Object[]>();
    for (int target : first.targets().keySet()) {
      if (second.reaches(target)) {
        targets.put(target, both(first.targets().get(target), second.targets().get(target)));
      }
    }
    for (int side = 0; side < 2; side++) {
      for (var target : (side == 0 ? first : second).targets().entrySet()) {
        if (!targets.containsKey(target.getKey())) {
          targets.put(target.getKey(), one(side, target.getValue()));
        }
      }
    }
    Value selector = targets.size() > 1 ? both(selectorOf(first), selectorOf(second)) : null;
    fill();
    if (branch.results.isEmpty() && arm(0).isIncidental() && arm(1).isIncidental()) {
      ir.body.ops.remove(fork.position());
    }
    return new Outcome(targets, selector, fork);
  }

  private Body arm(int side) {
    return branch.bodies.get(side);
  }

  private Value selectorOf(Outcome outcome) {
    if (outcome.selector() != null) {
      return outcome.selector();
    }
    Body outer = ir.body;
    ir.body = arm(outcome == fork.ifTrue().outcome() ? 0 : 1);
    Value only = ir.constant(outcome.targets().isEmpty() ? -2 : outcome.targets().firstKey());
    ir.body = outer;
    return only;
  }

  /**
   * Checks that two objects differ in nothing but the values of their leaves.
   *
   * @param where says which two they are, for the message
   */
  static void requireAlike(Heap heap, Object a, Object b, String where) {
    if (a instanceof Aggregate left
        && b instanceof Aggregate right
        && left.type == right.type
        && left.parts.length == right.parts.length
        && (left.lambda == null
            ? right.lambda == null
            : right.lambda != null && left.lambda.target().equals(right.lambda.target()))) {
      if (left != right) {
        heap.freeze(left);
        heap.freeze(right);
        for (int i = 0; i < left.parts.length; i++) {
          requireAlike(heap, left.parts[i], right.parts[i], where);
        }
      }
    } else if (a instanceof Value left && b instanceof Value right) {
      if (!left.type.equals(right.type)) {
        throw new Refusal(
            "a variable or result is "
                + where.formatted(left, right)
                + "; give both one type and shape, with conv, full or broadcastTo");
      }
    } else if (a != b && !(a instanceof TypeElement && a.equals(b))) {
      throw new Refusal(
          "a variable or result is "
              + where.formatted(Aggregate.describe(a), Aggregate.describe(b))
              + (a == null || b == null
                  ? "; in place of null, use a value of the same type, such as zeros"
                  : "; only numbers, tiles and pointers, and records and arrays of them, can be"
                      + " chosen at run time"));
    }
  }

  private Object[] both(Object[] first, Object[] second) {
    Aggregate a = Aggregate.of(first);
    Aggregate b = Aggregate.of(second);
    requireAlike(evaluation.heap, a, b, "%s on one side of a run-time branch and %s on the other");
    List<Value> leaves = Aggregate.leaves(a, new ArrayList<>());
    List<Value> others = Aggregate.leaves(b, new ArrayList<>());
    evaluation.spend(leaves.size());
    for (int i = 0; i < leaves.size(); i++) {
      leaves.set(i, both(leaves.get(i), others.get(i)));
    }
    return ((Aggregate) Aggregate.withLeaves(a, leaves.iterator())).parts;
  }

  private Value both(Value a, Value b) {
    if (a.sameAs(b)) {
      return outside(a);
    } else if (a.type.equals(Type.INT) && a.is(1) && b.is(0)) {
      return evaluation.scalars.widen(fork.condition());
    } else if (isOutside(a) && isOutside(b) && a.rank() == 0 && !a.type.pointer()) {
      return Builder.incidental(ir.select(fork.condition(), outside(a), outside(b)));
    }
    for (int i = 0; i < branch.results.size(); i++) {
      if (arm(0).results.get(i) == a && arm(1).results.get(i) == b) {
        return branch.results.get(i);
      }
    }
    return pass(a, b);
  }

  private Object[] one(int side, Object[] arguments) {
    Aggregate all = Aggregate.of(arguments);
    List<Value> leaves = Aggregate.leaves(all, new ArrayList<>());
    evaluation.spend(leaves.size());
    for (int i = 0; i < leaves.size(); i++) {
      Value leaf = leaves.get(i);
      leaves.set(i, isOutside(leaf) ? outside(leaf) : one(side, leaf));
    }
    return ((Aggregate) Aggregate.withLeaves(all, leaves.iterator())).parts;
  }

  private Value one(int side, Value value) {
    List<Value> yielded = arm(side).results;
    if (yielded.contains(value)) {
      return branch.results.get(yielded.indexOf(value));
    }
    for (int i = 0; i < yielded.size(); i++) {
      Value result = branch.results.get(i);
      if (yielded.get(i) == null
          && result.type.equals(value.type)
          && result.origin == value.origin) {
        yielded.set(i, value);
        return result;
      }
    }
    return side == 0 ? pass(value, null) : pass(null, value);
  }

  private Value pass(Value a, Value b) {
    arm(0).results.add(a);
    arm(1).results.add(b);
    Value either = a == null ? b : a;
    Value result = branch.addResult(either.type, either.origin);
    result.promotedFrom = Promotion.handedOn(Promotion.handedOn(a) == null ? b : a);
    return result;
  }

  private boolean isOutside(Value value) {
    return value.constant != null || !value.isIn(arm(0)) && !value.isIn(arm(1));
  }

  private Value outside(Value value) {
    return value.isIn(arm(0)) || value.isIn(arm(1))
        ? ir.constant(value.type, value.constant)
        : value;
  }

  /** A filler for a pointer is into the same argument, so that its source stays known. */
  private void fill() {
    Body outer = ir.body;
    for (Body arm : branch.bodies) {
      ir.body = arm;
      for (int i = 0; i < arm.results.size(); i++) {
        Value result = branch.results.get(i);
        if (arm.results.get(i) == null) {
          arm.results.set(
              i,
              result.type.pointer()
                  ? Builder.incidental(new Shapes(ir).broadcast(result.origin, result.shape()))
                  : ir.constant(result.type, 0));
        }
      }
    }
    ir.body = outer;
  }
}
