package dev.nereid.internal.tile;

import dev.nereid.internal.tile.BadLanes.Cause;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Location;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Puts an assertion before each use of {@link BadLanes}, under the use's own mask. In {@code
 * store(p, a.div(b).add(1), inside)} it asserts {@code !(b == 0 & inside)}.
 *
 * <p>Branches and loops hand on the masks of bad lanes beside the values.
 */
final class LaneAssertions {
  /** A mask that a loop carries for one of its values. */
  private record Carried(int slot, Cause cause, int[] shape) {}

  private final Builder ir;
  private final BadLanes lanes;

  /** The lists of the operations as they were at first, since a loop may be walked again. */
  private final Map<List<?>, List<?>> originals = new IdentityHashMap<>();

  /** The pairs of bad lanes and mask that are asserted on every way to here. */
  private Set<List<Value>> asserted = new HashSet<>();

  /** Of the innermost loop, if that is a counted one. */
  private LoopReplay replay;

  /** In the function of a reduction, the dialect lets even a scalar be divided by zero. */
  private boolean isCombining;

  private LaneAssertions(Builder ir) {
    this.ir = ir;
    this.lanes = new BadLanes(ir);
  }

  static void insert(Builder ir, Body function) {
    if (canFail(function, false)) {
      new LaneAssertions(ir).walk(function);
    }
  }

  private static boolean canFail(Body body, boolean isCombining) {
    for (Op op : body.ops) {
      boolean found = op.name.equals(Op.REQUIRE) || isCombining && op.mayDivideByZero();
      for (Body inner : op.bodies) {
        found = found || canFail(inner, isCombining || !op.name.startsWith("scf."));
      }
      if (found) {
        return true;
      }
    }
    return false;
  }

  @SuppressWarnings("unchecked")
  private <T> List<T> restore(List<T> list) {
    originals.putIfAbsent(list, List.copyOf(list));
    var original = (List<T>) originals.get(list);
    list.clear();
    list.addAll(original);
    return original;
  }

  private void restore(Op op) {
    restore(op.operands);
    restore(op.results);
    for (Body body : op.bodies) {
      restore(body.parameters);
      restore(body.results);
    }
  }

  /** Leaves the builder in the body, and returns the bad lanes of its results. */
  private List<Map<Cause, Value>> walk(Body body) {
    Set<List<Value>> outer = asserted;
    asserted = new HashSet<>(outer);
    List<Op> ops = restore(body.ops);
    body.ops.clear();
    ir.body = body;
    for (Op op : ops) {
      ir.location = op.location;
      if (op.bodies.isEmpty()) {
        visit(op);
        body.ops.add(op);
      } else {
        restore(op);
        switch (op.name) {
          case "scf.if" -> visitBranch(op);
          case "scf.for", "scf.while" -> visitLoop(op);
          default -> visitCombining(op);
        }
      }
    }
    asserted = outer;
    return state(body.results);
  }

  private List<Map<Cause, Value>> state(List<Value> values) {
    var state = new ArrayList<Map<Cause, Value>>();
    for (Value value : values) {
      state.add(lanes.of(value));
    }
    return state;
  }

  private void setState(List<Value> values, List<Map<Cause, Value>> state) {
    for (int i = 0; i < state.size(); i++) {
      lanes.set(values.get(i), state.get(i));
    }
  }

  private void visit(Op op) {
    List<Value> in = op.operands;
    switch (op.name) {
      case "tt.load" -> visitLoad(op);
      case "tt.store", "tt.atomic_rmw" -> {
        Value mask = in.size() > 2 ? in.get(2) : null;
        use(in.subList(2, in.size()), null);
        use(in.subList(0, 2), mask);
      }
      case "tt.masked_atomic_cas" -> {
        use(in.subList(3, 4), null);
        use(in.subList(0, 3), in.get(3));
      }
      case "tt.map_elementwise", "tt.counting_sort", "tt.call" -> use(in, null);
      case "tt.atomic_cas", "tt.dot", "tt.histogram", "tt.print", "tt.assert", Op.USE ->
          use(in, null);
      default -> {
        if (isCombining && op.mayDivideByZero()) {
          Value isZero = ir.compare("eq", in.get(1), ir.constant(in.get(1).type, 0));
          fail(Map.of(lanes.cause("division by zero", op.location), isZero), null);
        }
        lanes.follow(op);
      }
    }
  }

  private void visitLoad(Op load) {
    List<Value> in = load.operands;
    Value mask = in.size() > 1 ? in.get(1) : null;
    use(mask == null ? List.of() : List.of(mask), null);
    use(in.subList(0, 1), mask);
    if (mask != null) {
      Value padding = lanes.not(mask);
      var masks = new LinkedHashMap<>(Map.of(Cause.PADDING, padding));
      lanes.addAll(masks, lanes.faultsOf(in.getLast()), padding);
      lanes.set(load.results.getFirst(), in.size() > 2 ? masks : Map.of(Cause.PADDING, padding));
    }
  }

  private void use(List<Value> values, Value mask) {
    for (Value value : values) {
      fail(lanes.faultsOf(value), mask);
    }
  }

  /** Fails the launch if there is a bad lane where the mask holds, or anywhere if that is null. */
  private void fail(Map<Cause, Value> faults, Value mask) {
    Location place = ir.location;
    for (var fault : faults.entrySet()) {
      Value bad = fault.getValue();
      if (!asserted.contains(List.of(bad))
          && asserted.add(mask == null ? List.of(bad) : List.of(bad, mask))) {
        ir.location = fault.getKey().location;
        emitAssertion(bad, mask, fault.getKey().message);
      }
    }
    ir.location = place;
  }

  private void emitAssertion(Value bad, Value mask, String message) {
    Body outer = ir.body;
    Value used = mask == null ? bad : mask;
    Value replayed = replay == null || bad.rank() > 0 ? null : replay.enter(bad, used);
    if (replayed != null) {
      used = replayed;
    } else if (mask != null && bad.rank() == 0 && mask.uniform().rank() > 0) {
      // Then the lanes cost nothing unless the one divisor is zero.
      Op branch = ir.add("scf.if", bad);
      branch.bodies.addAll(List.of(new Body(), new Body()));
      ir.body = branch.bodies.getFirst();
    } else if (mask != null) {
      used = lanes.and(bad, mask);
    }
    ir.add("tt.assert", lanes.not(used)).with("message", message);
    ir.body = outer;
  }

  private void visitBranch(Op branch) {
    use(branch.operands, null);
    Body outer = ir.body;
    var arms = new ArrayList<List<Map<Cause, Value>>>();
    for (Body arm : branch.bodies) {
      arms.add(walk(arm));
    }
    var merged = new ArrayList<Map<Cause, Value>>();
    for (int slot = 0; slot < arms.getFirst().size(); slot++) {
      Map<Cause, Value> first = arms.get(0).get(slot);
      Map<Cause, Value> second = arms.get(1).get(slot);
      var masks = new LinkedHashMap<>(first);
      masks.putAll(second);
      for (var entry : masks.entrySet()) {
        Cause cause = entry.getKey();
        if (first.get(cause) != second.get(cause)) {
          int[] shape = wider(first.get(cause), second.get(cause));
          for (int side = 0; side < 2; side++) {
            ir.body = branch.bodies.get(side);
            ir.body.results.add(lanes.maskOf(side == 0 ? first : second, cause, shape));
          }
          entry.setValue(branch.addResult(Type.BOOLEAN.with(shape)));
        }
      }
      merged.add(masks);
    }
    setState(branch.results, merged);
    ir.body = outer;
    outer.ops.add(branch);
  }

  private static int[] wider(Value a, Value b) {
    return a == null || b != null && b.rank() > a.rank() ? b.shape() : a.shape();
  }

  /** Walks the body until it knows every mask that changes from trip to trip. */
  private void visitLoop(Op loop) {
    boolean isFor = loop.name.equals("scf.for");
    use(loop.operands.subList(0, isFor ? 3 : 0), null);
    Body outer = ir.body;
    Body body = loop.bodies.getFirst();
    List<Map<Cause, Value>> initial =
        state(loop.operands.subList(isFor ? 3 : 0, loop.operands.size()));
    int operations = ir.operations;
    int position = outer.ops.size();
    LoopReplay around = replay;
    replay = isFor ? new LoopReplay(ir, loop, outer) : null;
    var carried = new ArrayList<Carried>();
    List<Map<Cause, Value>> head;
    List<Map<Cause, Value>> tail;
    do {
      restore(loop);
      ir.operations = operations;
      outer.ops.subList(position, outer.ops.size()).clear();
      head = copy(initial);
      for (Carried each : carried) {
        head.get(each.slot).put(each.cause, body.addParameter(Type.BOOLEAN.with(each.shape), null));
      }
      setState(body.parameters.subList(isFor ? 1 : 0, body.parameters.size()), head);
      walk(body);
      use(body.results.subList(0, isFor ? 0 : 1), null);
      tail = state(body.results.subList(isFor ? 0 : 1, body.results.size()));
    } while (findChanges(head, tail, carried));

    replay = around;
    ir.location = loop.location;
    var after = copy(tail);
    for (Carried each : carried) {
      ir.body = outer;
      loop.operands.add(lanes.maskOf(initial.get(each.slot), each.cause, each.shape));
      ir.body = body;
      Value next = lanes.maskOf(tail.get(each.slot), each.cause, each.shape);
      after.get(each.slot).put(each.cause, passOut(loop, next));
      if (!isFor) {
        loop.bodies.get(1).results.add(loop.bodies.get(1).parameters.getLast());
      }
    }
    // A while loop also has results that do not go round.
    for (Map<Cause, Value> masks : after.subList(head.size(), after.size())) {
      for (var entry : masks.entrySet()) {
        entry.setValue(passOut(loop, entry.getValue()));
      }
    }
    setState(loop.results, after);
    ir.body = outer;
    outer.ops.add(loop);
  }

  private static Value passOut(Op loop, Value mask) {
    loop.bodies.getFirst().results.add(mask);
    if (loop.bodies.size() > 1) {
      loop.bodies.get(1).addParameter(mask.type, null);
    }
    return loop.addResult(mask.type);
  }

  private static List<Map<Cause, Value>> copy(List<Map<Cause, Value>> state) {
    var copy = new ArrayList<Map<Cause, Value>>();
    for (Map<Cause, Value> masks : state) {
      copy.add(new LinkedHashMap<>(masks));
    }
    return copy;
  }

  /** Tells whether a trip changes a mask that is not yet carried, or not in so wide a shape. */
  private static boolean findChanges(
      List<Map<Cause, Value>> head, List<Map<Cause, Value>> tail, List<Carried> carried) {
    boolean found = false;
    for (int slot = 0; slot < head.size(); slot++) {
      Map<Cause, Value> before = head.get(slot);
      Map<Cause, Value> after = tail.get(slot);
      var all = new LinkedHashMap<>(before);
      all.putAll(after);
      for (Cause cause : all.keySet()) {
        if (before.get(cause) != after.get(cause)) {
          found |=
              carry(carried, new Carried(slot, cause, wider(before.get(cause), after.get(cause))));
        }
      }
    }
    return found;
  }

  private static boolean carry(List<Carried> carried, Carried wanted) {
    for (int i = 0; i < carried.size(); i++) {
      Carried known = carried.get(i);
      if (known.slot == wanted.slot && known.cause == wanted.cause) {
        boolean widens = wanted.shape.length > known.shape.length;
        carried.set(i, widens ? wanted : known);
        return widens;
      }
    }
    return carried.add(wanted);
  }

  private void visitCombining(Op op) {
    use(op.operands, null);
    Body outer = ir.body;
    Body body = op.bodies.getFirst();
    isCombining = true;
    walk(body);
    use(body.results, null);
    isCombining = false;
    ir.body = outer;
    outer.ops.add(op);
  }
}
