package dev.nereid.internal.tile;

import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Value;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Computes values of a counted loop once more, before it. A check of a divisor that is the same on
 * every trip then costs the loop nothing:
 *
 * <pre>
 * if (m == 0) for (k ...) assert !mask(k);
 * for (k ...) load(a + rows % m, mask(k));
 * </pre>
 */
final class LoopReplay {
  private final Builder ir;
  private final Op loop;
  private final Body outer;
  private final Body body;

  /** The loop is not yet in {@code outer}. */
  LoopReplay(Builder ir, Op loop, Body outer) {
    this.ir = ir;
    this.loop = loop;
    this.outer = outer;
    this.body = loop.bodies.getFirst();
  }

  /**
   * Moves the builder into a copy of the loop that runs only if a condition holds, and returns the
   * value as that copy has it. Returns null, and changes nothing, unless the builder is in the
   * loop, the condition is fixed, and the value depends on nothing in the loop but its counter.
   */
  Value enter(Value condition, Value value) {
    Value counter = body.parameters.getFirst();
    Set<Value> forCondition = slice(condition);
    Set<Value> forValue = slice(value);
    if (ir.body != body
        || forCondition == null
        || forValue == null
        || forCondition.contains(counter)) {
      return null;
    }
    var copies = new IdentityHashMap<Value, Value>();
    ir.body = outer;
    Op branch = ir.add("scf.if", copy(condition, forCondition, copies));
    branch.bodies.addAll(List.of(new Body(), new Body()));
    ir.body = branch.bodies.getFirst();
    Op replay = ir.add("scf.for", loop.operands.subList(0, 3));
    ir.body = new Body();
    replay.bodies.add(ir.body);
    copies.put(counter, ir.body.addParameter(counter.type, null));
    return copy(value, forValue, copies);
  }

  /** Returns all that a value is computed from, or null if any of that is not plain arithmetic. */
  private Set<Value> slice(Value value) {
    var needed = new HashSet<>(Set.of(value));
    for (Op op : body.ops.reversed()) {
      if (isIn(needed, op)) {
        if (!op.bodies.isEmpty() || op.effect() != Op.Effect.NONE) {
          return null;
        }
        needed.addAll(op.operands);
      }
    }
    for (Value carried : body.parameters.subList(1, body.parameters.size())) {
      if (needed.contains(carried)) {
        return null;
      }
    }
    return needed;
  }

  private static boolean isIn(Set<Value> slice, Op op) {
    return !op.isConstant() && !Collections.disjoint(slice, op.results);
  }

  private Value copy(Value value, Set<Value> slice, Map<Value, Value> copies) {
    for (Op op : body.ops) {
      if (isIn(slice, op)) {
        Op copy = ir.add(op.name, op.operands).withAttributesOf(op);
        for (int i = 0; i < op.operands.size(); i++) {
          copy.operands.set(i, copies.getOrDefault(op.operands.get(i), op.operands.get(i)));
        }
        for (Value result : op.results) {
          copies.put(result, copy.addResult(result.type));
        }
      }
    }
    return copies.getOrDefault(value, value);
  }
}
