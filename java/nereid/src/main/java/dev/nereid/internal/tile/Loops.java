package dev.nereid.internal.tile;

import dev.nereid.internal.codemodel.Region;
import dev.nereid.internal.tile.Evaluation.Checkpoint;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Location;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.internal.tile.rules.Promotion;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;

/**
 * Evaluates one loop, in the first of these ways that works.
 *
 * <ol>
 *   <li>A loop that only computes constants is run now. So is every loop of the language itself.
 *   <li>It becomes a loop in the kernel: a {@link CountedLoop}, or else an {@code scf.while}.
 *   <li>If its body needs a constant counter or changes a type, and its trips are bounded, it is
 *       unrolled.
 * </ol>
 */
final class Loops {
  /** How many steps a user's loop over constants may take before it is left to the device. */
  private static final int PATIENCE = 50_000;

  /** How many trips are unrolled after the first that may leave the loop at run time. */
  private static final int MAX_GUARDED_TRIPS = 256;

  private final Evaluation evaluation;
  private final Builder ir;
  private final Frame frame;
  private final ControlFlow flow;
  private final Region region;
  private final int head;

  /**
   * One trip through the body, with a parameter for each value that changes.
   *
   * @param carried which leaves of the head's arguments those are
   * @param initial what they are on entry
   */
  record Trip(int head, Body body, List<Integer> carried, List<Value> initial, Outcome outcome) {
    /** Returns what a jump back to the head passes for the parameters. */
    List<Value> next(Outcome back) {
      List<Value> leaves =
          Aggregate.leaves(Aggregate.of(back.targets().get(head)), new ArrayList<>());
      var next = new ArrayList<Value>();
      for (int leaf : carried) {
        next.add(leaves.get(leaf));
      }
      return next;
    }
  }

  Loops(Evaluation evaluation, Frame frame, ControlFlow flow, Region region) {
    this.evaluation = evaluation;
    this.ir = evaluation.ir;
    this.frame = frame;
    this.flow = flow;
    this.region = region;
    this.head = region.block().index();
  }

  Outcome run(Object[] arguments) {
    Checkpoint start = evaluation.checkpoint();
    Outcome outcome = frame.isLibrary || ir.constantsOnly ? unroll(arguments) : compute(arguments);
    if (outcome != null && !outcome.reaches(head)) {
      return outcome;
    }
    evaluation.restore(start);
    try {
      return keep(arguments);
    } catch (Refusal refusal) {
      if (refusal.isExhausted()) {
        throw refusal;
      }
      Location place = ir.location;
      evaluation.restore(start);
      outcome = unrollPastExits(unroll(arguments), place);
      if (outcome.reaches(head)) {
        ir.location = place;
        throw refusal;
      }
      return outcome;
    }
  }

  private Outcome compute(Object[] arguments) {
    ir.constantsOnly = true;
    evaluation.patience = evaluation.steps + PATIENCE;
    try {
      return unroll(arguments);
    } catch (Builder.NotConstant _) {
      return null;
    } finally {
      ir.constantsOnly = false;
      evaluation.patience = Integer.MAX_VALUE;
    }
  }

  /** Stops early where whether to go round again is only known at run time. */
  private Outcome unroll(Object[] arguments) {
    Outcome outcome = Outcome.of(head, arguments);
    while (outcome.reachesOnly(head)) {
      outcome = flow.trip(region, outcome.targets().get(head));
    }
    return outcome;
  }

  /**
   * Goes on unrolling, with each trip under the test that the loop has not been left. If that fails
   * on the line that made unrolling necessary, or finds no end, the result still reaches the head.
   */
  private Outcome unrollPastExits(Outcome start, Location cause) {
    Outcome outcome = start;
    try {
      for (int trip = 0; trip < MAX_GUARDED_TRIPS && outcome.reaches(head); trip++) {
        outcome = flow.ifReached(region, outcome, true);
      }
    } catch (Refusal refusal) {
      if (!refusal.isExhausted() && ir.location.line() != cause.line()) {
        throw refusal;
      }
    }
    return outcome;
  }

  /** Finds which values change, starting from the variables that the loop assigns. */
  private Outcome keep(Object[] arguments) {
    Aggregate entry = Aggregate.of(arguments);
    var initial = new ArrayList<Value>();
    var order = new ArrayList<Integer>();
    var changing = new BitSet();
    int[] firstAssignment = region.loop().firstAssignment();
    for (int i = 0; i < arguments.length; i++) {
      int assignment = i < firstAssignment.length ? firstAssignment[i] : -1;
      changing.set(initial.size(), assignment >= 0 && arguments[i] instanceof Value);
      Aggregate.leaves(arguments[i], initial);
      order.addAll(Collections.nCopies(initial.size() - order.size(), assignment));
    }
    Checkpoint start = evaluation.checkpoint();
    for (boolean guessed = true; ; guessed = false) {
      var body = new Body();
      var carried = inOrder(changing, order);
      var current = new ArrayList<>(initial);
      var onEntry = new ArrayList<Value>();
      for (int leaf : carried) {
        onEntry.add(initial.get(leaf));
        current.set(leaf, body.addParameter(initial.get(leaf).type, initial.get(leaf).origin));
        current.get(leaf).promotedFrom = Promotion.handedOn(initial.get(leaf));
      }
      var atHead = (Aggregate) Aggregate.withLeaves(entry, current.iterator());
      ir.body = body;
      Outcome outcome = flow.trip(region, atHead.parts);
      ir.body = start.body();
      if (!outcome.reaches(head)) {
        evaluation.restore(start);
        return flow.trip(region, arguments);
      }
      frame.moveTo(region.block().exit().line());
      BitSet changed = changes(entry, current, Aggregate.of(outcome.targets().get(head)));
      if (!guessed) {
        changed.or(changing);
      }
      if (changed.equals(changing)) {
        var trip = new Trip(head, body, carried, onEntry, outcome);
        Outcome counted = CountedLoop.emit(evaluation, trip);
        return counted != null ? counted : emitWhile(trip);
      }
      changing = changed;
      evaluation.restore(start);
    }
  }

  private static List<Integer> inOrder(BitSet leaves, List<Integer> order) {
    var sorted = new ArrayList<Integer>();
    for (int leaf = leaves.nextSetBit(0); leaf >= 0; leaf = leaves.nextSetBit(leaf + 1)) {
      int at = sorted.size();
      while (at > 0 && order.get(sorted.get(at - 1)) > order.get(leaf)) {
        at--;
      }
      sorted.add(at, leaf);
    }
    return sorted;
  }

  private BitSet changes(Aggregate entry, List<Value> current, Aggregate back) {
    Merge.requireAlike(
        evaluation.heap, entry, back, "%s before a loop and %s after a trip through it");
    List<Value> next = Aggregate.leaves(back, new ArrayList<>());
    var changed = new BitSet();
    for (int leaf = 0; leaf < next.size(); leaf++) {
      changed.set(leaf, !next.get(leaf).sameAs(current.get(leaf)));
    }
    return changed;
  }

  /** The whole trip goes before the test, which passes on what the exits need as well. */
  private Outcome emitWhile(Trip trip) {
    Body before = trip.body();
    Body outer = ir.body;
    ir.body = before;
    before.results.add(trip.outcome().goesTo(head, ir));
    ir.body = outer;
    before.results.addAll(trip.next(trip.outcome()));
    Op loop = ir.add("scf.while", trip.initial());
    for (Value next : before.results.subList(1, before.results.size())) {
      loop.addResult(next.type, next.origin).promotedFrom = Promotion.handedOn(next);
    }
    Outcome exits = trip.outcome().without(head);
    var targets = new TreeMap<Integer, Object[]>();
    for (var exit : exits.targets().entrySet()) {
      Aggregate arguments = Aggregate.of(exit.getValue());
      var leaves = new ArrayList<Value>();
      for (Value leaf : Aggregate.leaves(arguments, new ArrayList<>())) {
        leaves.add(passOut(loop, before, leaf));
      }
      targets.put(
          exit.getKey(), ((Aggregate) Aggregate.withLeaves(arguments, leaves.iterator())).parts);
    }
    Value selector = exits.selector() == null ? null : passOut(loop, before, exits.selector());
    var after = new Body();
    for (Value result : loop.results) {
      after.addParameter(result.type, result.origin);
    }
    after.results.addAll(after.parameters.subList(0, trip.initial().size()));
    loop.bodies.add(before);
    loop.bodies.add(after);
    return new Outcome(targets, selector, null);
  }

  private Value passOut(Op loop, Body before, Value value) {
    if (!value.isIn(before)) {
      return value;
    } else if (value.constant != null) {
      return ir.constant(value.type, value.constant);
    } else if (before.results.lastIndexOf(value) > 0) {
      return loop.results.get(before.results.lastIndexOf(value) - 1);
    }
    before.results.add(value);
    Value result = loop.addResult(value.type, value.origin);
    result.promotedFrom = Promotion.handedOn(value);
    return result;
  }
}
