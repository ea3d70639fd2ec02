package dev.nereid.internal.tile;

import dev.nereid.internal.codemodel.Block.Relation;
import dev.nereid.internal.tile.Loops.Trip;
import dev.nereid.internal.tile.Outcome.Arm;
import dev.nereid.internal.tile.Outcome.Fork;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.internal.tile.rules.Promotion;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Turns a trip into an {@code scf.for}, the only loop that is pipelined, if it has the form
 *
 * <pre>
 * bound = ...                              // the same on every trip
 * if (i &lt; bound) { ...; i += step; continue; } else break;   // or &lt;=, &gt;, &gt;=
 * </pre>
 *
 * <p>A falling counter is replaced by {@code -1 - i}, which rises and cannot overflow.
 */
final class CountedLoop {
  private final Builder ir;
  private final Trip trip;
  private final Fork fork;
  private final List<Value> parameters;
  private final List<Op> beforeTest;
  private final Arm inside;
  private final Arm outside;

  /** Operations of the body that compute the step. */
  private final Set<Op> hoisted = new LinkedHashSet<>();

  private Value counter;
  private Value bound;
  private Value step;
  private boolean subtracts;
  private Relation relation;

  private CountedLoop(Evaluation evaluation, Trip trip) {
    this.ir = evaluation.ir;
    this.trip = trip;
    this.fork = trip.outcome().fork();
    this.parameters = trip.body().parameters;
    this.beforeTest = new ArrayList<>(trip.body().ops.subList(0, fork.position()));
    boolean staysIfTrue = fork.ifTrue().outcome().reaches(trip.head());
    this.inside = staysIfTrue ? fork.ifTrue() : fork.ifFalse();
    this.outside = staysIfTrue ? fork.ifFalse() : fork.ifTrue();
  }

  /** Returns null, and has changed nothing, if the trip has another form. */
  static Outcome emit(Evaluation evaluation, Trip trip) {
    if (trip.outcome().fork() == null) {
      return null;
    }
    var loop = new CountedLoop(evaluation, trip);
    return loop.hasOneExit() && loop.findCounter() && loop.boundIsFixed() && loop.findStep()
        ? loop.emit()
        : null;
  }

  private boolean hasOneExit() {
    if (!inside.outcome().reachesOnly(trip.head())
        || outside.outcome().targets().size() != 1
        || outside.outcome().reaches(trip.head())) {
      return false;
    }
    for (Value leaf : exitLeaves()) {
      if (leaf.isIn(outside.body()) && leaf.constant == null) {
        return false;
      }
    }
    return outside.body().isIncidental();
  }

  private boolean findCounter() {
    Op test = fork.condition().op;
    if (!fork.condition().isFrom("arith.cmpi")
        || !((String) test.get("predicate")).startsWith("s")
        || !beforeTest.remove(test)) {
      return false;
    }
    boolean first = parameters.contains(test.operands.getFirst());
    counter = test.operands.get(first ? 0 : 1);
    bound = test.operands.get(first ? 1 : 0);
    relation =
        Relation.valueOf(((String) test.get("predicate")).substring(1).toUpperCase(Locale.ROOT));
    relation = first ? relation : relation.mirrored();
    relation = inside == fork.ifTrue() ? relation : relation.negated();
    return parameters.contains(counter)
        && !parameters.contains(bound)
        && counter.element().bits >= 32;
  }

  private boolean boundIsFixed() {
    var changing = new HashSet<>(parameters);
    changing.add(fork.condition());
    boolean writes = inside.body().effect() == Op.Effect.WRITES;
    for (Op op : beforeTest) {
      Op.Effect effect = op.effect();
      boolean once = !op.name.equals("tt.print") && op.bodies.isEmpty() || effect == Op.Effect.NONE;
      if (op.uses(changing)
          || effect == Op.Effect.WRITES
          || effect == Op.Effect.READS && writes
          || !once && !op.name.equals("tt.call")) {
        return false;
      }
    }
    // The test itself goes away, so nothing else may need its result.
    Set<Value> test = Set.of(fork.condition());
    for (Op op : inside.body().ops) {
      if (op.uses(test)) {
        return false;
      }
    }
    return !trip.next(inside.outcome()).contains(fork.condition())
        && !exitLeaves().contains(fork.condition());
  }

  private boolean findStep() {
    Value next = trip.next(inside.outcome()).get(parameters.indexOf(counter));
    subtracts = next.isFrom("arith.subi");
    if (!subtracts && !next.isFrom("arith.addi")) {
      return false;
    }
    int at = next.op.operands.indexOf(counter);
    if (at < 0 || subtracts && at > 0) {
      return false;
    }
    step = next.op.operands.get(1 - at);
    if (step.constant != null) {
      long amount = step.constant.longValue();
      if (counter.element().wrap(subtracts == falls() ? amount : -amount) <= 0) {
        return false;
      }
    }
    return hoist(step);
  }

  private boolean hoist(Value value) {
    if (!value.isIn(inside.body())) {
      return !parameters.contains(value);
    } else if (!value.op.bodies.isEmpty() || value.op.effect() != Op.Effect.NONE) {
      return false;
    }
    for (Value operand : hoisted.contains(value.op) ? List.<Value>of() : value.op.operands) {
      if (!hoist(operand)) {
        return false;
      }
    }
    hoisted.add(value.op);
    return true;
  }

  private boolean falls() {
    return relation == Relation.GT || relation == Relation.GE;
  }

  private Aggregate exit() {
    return Aggregate.of(outside.outcome().targets().firstEntry().getValue());
  }

  private List<Value> exitLeaves() {
    return Aggregate.leaves(exit(), new ArrayList<>());
  }

  private Outcome emit() {
    Body body = inside.body();
    body.ops.removeAll(hoisted);
    beforeTest.addAll(hoisted);
    for (Op op : beforeTest) {
      ir.body.adopt(op);
    }
    int position = parameters.indexOf(counter);
    List<Value> operands = range(trip.initial().get(position));
    List<Value> next = trip.next(inside.outcome());
    List<Value> leaves = exitLeaves();
    Builder.incidental(next.get(position));
    body.results.clear();
    body.parameters.add(counter);
    var carried = new ArrayList<Value>();
    for (int i = 0; i < parameters.size(); i++) {
      if (i != position || leaves.contains(counter)) {
        Value parameter = parameters.get(i);
        carried.add(parameter);
        operands.add(trip.initial().get(i));
        body.results.add(next.get(i));
        if (i == position) {
          body.addParameter(counter.type, null);
        } else {
          body.parameters.add(parameter);
        }
      }
    }
    if (falls()) {
      mirrorCounter(body);
    }
    Op loop = ir.add("scf.for", operands);
    loop.bodies.add(body);
    for (Value parameter : carried) {
      Value yielded = next.get(parameters.indexOf(parameter));
      loop.addResult(parameter.type, parameter.origin).promotedFrom = Promotion.handedOn(yielded);
    }
    for (int i = 0; i < leaves.size(); i++) {
      Value leaf = leaves.get(i);
      if (carried.contains(leaf)) {
        leaves.set(i, loop.results.get(carried.indexOf(leaf)));
      } else if (leaf.isIn(outside.body())) {
        leaves.set(i, ir.constant(leaf.type, leaf.constant));
      }
    }
    var arguments = (Aggregate) Aggregate.withLeaves(exit(), leaves.iterator());
    return Outcome.of(outside.outcome().targets().firstKey(), arguments.parts);
  }

  /** Returns the rising range: its start, its end, which is left out, and its step. */
  private List<Value> range(Value first) {
    Value start = falls() ? mirror(first) : first;
    Value end = falls() ? mirror(bound) : bound;
    Value stride = subtracts == falls() ? step : ir.apply("arith.subi", number(0), step);
    boolean inclusive = relation == Relation.LE || relation == Relation.GE;
    if ((inclusive || !stride.is(1)) && !ir.isCodeModel) {
      stride = checkEnds(start, end, stride, inclusive);
    }
    end = inclusive ? ir.apply("arith.addi", end, number(1)) : end;
    return new ArrayList<>(List.of(start, end, stride));
  }

  /** Fails the launch where Java's counter would wrap around, and returns a positive step. */
  private Value checkEnds(Value start, Value end, Value stride, boolean inclusive) {
    Value positive = stride.constant != null ? stride : ir.apply("arith.maxsi", stride, number(1));
    Value limit = inclusive ? end : ir.apply("arith.subi", end, number(1));
    Value last = limit;
    if (!positive.is(1)) {
      Value span = ir.apply("arith.subi", limit, start);
      last = ir.apply("arith.subi", limit, ir.apply("arith.remui", span, positive));
    }
    Value largest = number(-1L >>> (65 - counter.element().bits));
    Value ends = ir.compare("sle", last, ir.apply("arith.subi", largest, positive));
    if (stride.constant == null) {
      ends = ir.apply("arith.andi", ends, ir.compare("sgt", stride, number(0)));
    }
    Value safe = ir.apply("arith.ori", ir.compare(inclusive ? "sgt" : "sge", start, end), ends);
    if (!safe.is(1)) {
      ir.add("tt.assert", safe)
          .with("message", "the loop's counter overflows, or never reaches its bound");
    }
    return positive;
  }

  /** Makes the old counter a value computed from the new one. */
  private void mirrorCounter(Body body) {
    Body outer = ir.body;
    var rest = List.copyOf(body.ops);
    body.ops.clear();
    Value rising = body.addParameter(counter.type, null);
    body.parameters.set(0, body.parameters.removeLast());
    ir.body = body;
    ir.add("arith.subi", number(-1), rising).results.add(counter);
    ir.body = outer;
    body.ops.addAll(rest);
  }

  private Value mirror(Value value) {
    return ir.apply("arith.subi", number(-1), value);
  }

  private Value number(long value) {
    return ir.constant(counter.type, value);
  }
}
