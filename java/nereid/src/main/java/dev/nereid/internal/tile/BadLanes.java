package dev.nereid.internal.tile;

import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Location;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.internal.tile.rules.Shapes;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Knows which lanes of each value have no meaning, such as the quotients of a division by zero, and
 * follows them through arithmetic. The masks that it emits are dropped unless an assertion needs
 * them. A mask is a scalar, or has the shape of its value.
 */
final class BadLanes {
  /** Why lanes are bad. Causes are compared by identity. */
  static final class Cause {
    /** Not a fault: the lanes that a masked load left out, by which dividing gives 0. */
    static final Cause PADDING = new Cause(null, null);

    final String message;
    final Location location;

    Cause(String message, Location location) {
      this.message = message;
      this.location = location;
    }
  }

  private static final List<String> CONVERSIONS =
      List.of(
          "arith.extsi",
          "arith.extui",
          "arith.trunci",
          "arith.extf",
          "arith.truncf",
          "arith.sitofp",
          "arith.uitofp",
          "arith.fptosi",
          "tt.bitcast");

  private final Builder ir;
  private final Shapes shapes;
  private final Map<Value, Map<Cause, Value>> known = new IdentityHashMap<>();
  private final Map<String, Cause> causes = new LinkedHashMap<>();

  BadLanes(Builder ir) {
    this.ir = ir;
    this.shapes = new Shapes(ir);
  }

  Map<Cause, Value> of(Value value) {
    return known.getOrDefault(value, Map.of());
  }

  void set(Value value, Map<Cause, Value> masks) {
    known.put(value, masks);
  }

  /** Returns a copy of what is known of a value, without its padding. */
  Map<Cause, Value> faultsOf(Value value) {
    var faults = new LinkedHashMap<>(of(value));
    faults.remove(Cause.PADDING);
    return faults;
  }

  /** One cause serves a whole line, however often that is unrolled. */
  Cause cause(String message, Location place) {
    String key = String.join(":", place.file(), Integer.toString(place.line()), message);
    causes.putIfAbsent(key, new Cause(message, place));
    return causes.get(key);
  }

  /** Works out the results of an operation that only computes or moves elements. */
  void follow(Op op) {
    List<Value> in = op.operands;
    var masks = new LinkedHashMap<Cause, Value>();
    if (op.name.equals(Op.REQUIRE)) {
      masks.putAll(faultsOf(in.get(0)));
      addAll(masks, faultsOf(in.get(1)), null);
      Value padding = in.size() > 2 ? of(in.get(2)).get(Cause.PADDING) : null;
      Value valid = padding == null ? in.get(1) : or(in.get(1), padding);
      addAll(masks, Map.of(cause((String) op.get("message"), op.location), not(valid)), null);
    } else if (op.name.equals(Op.ALIAS) || CONVERSIONS.contains(op.name)) {
      masks.putAll(of(in.getFirst()));
    } else if (op.name.equals("tt.gather")) {
      for (var fault : faultsOf(in.get(0)).entrySet()) {
        Value mask = fault.getValue();
        masks.put(fault.getKey(), mask.rank() == 0 ? mask : gathered(mask, op));
      }
      addAll(masks, faultsOf(in.get(1)), null);
    } else if (op.movesElements() || op.name.equals("tt.join")) {
      move(op);
      return;
    } else if (op.name.equals("arith.select")) {
      masks.putAll(faultsOf(in.get(0)));
      addAll(masks, of(in.get(1)), in.get(0));
      addAll(masks, of(in.get(2)), of(in.get(2)).isEmpty() ? null : not(in.get(0)));
    } else {
      for (int i = 0; i < in.size(); i++) {
        Map<Cause, Value> faults = faultsOf(in.get(i));
        addAll(masks, faults, faults.isEmpty() ? null : whereItMatters(op, i));
      }
    }
    set(op.results.getFirst(), masks);
  }

  /** A good lane that is false decides an {@code and} of masks, and a true one an {@code or}. */
  private Value whereItMatters(Op op, int operand) {
    boolean isAnd = op.name.equals("arith.andi");
    if (!isAnd && !op.name.equals("arith.ori") || op.operands.getFirst().element().bits != 1) {
      return null;
    }
    Value other = op.operands.get(1 - operand);
    Value matters = isAnd ? other : not(other);
    for (Value bad : faultsOf(other).values()) {
      matters = or(matters, bad);
    }
    return matters;
  }

  private Value gathered(Value mask, Op gather) {
    Value index = gather.operands.get(1);
    Op copy = ir.add(gather.name, mask, index).withAttributesOf(gather);
    return Builder.incidental(copy.addResult(Type.BOOLEAN.with(index.shape())));
  }

  /** Does to the masks what the operation does to the elements. */
  private void move(Op op) {
    var all = new LinkedHashMap<Cause, Value>();
    for (Value operand : op.operands) {
      all.putAll(of(operand));
    }
    for (Value result : op.results) {
      set(result, new LinkedHashMap<>(all));
    }
    for (Cause cause : all.keySet()) {
      if (op.operands.size() == 1 && all.get(cause).rank() == 0) {
        continue;
      }
      var masks = new Value[op.operands.size()];
      for (int i = 0; i < masks.length; i++) {
        masks[i] = maskOf(of(op.operands.get(i)), cause, op.operands.get(i).shape());
      }
      Op copy = ir.add(op.name, masks).withAttributesOf(op);
      for (Value result : op.results) {
        Value mask = copy.addResult(Type.BOOLEAN.with(result.shape()));
        of(result).put(cause, Builder.incidental(mask));
      }
    }
  }

  /** Adds bad lanes, where a condition holds unless that is null. */
  void addAll(Map<Cause, Value> to, Map<Cause, Value> masks, Value condition) {
    for (var entry : masks.entrySet()) {
      Value mask = condition == null ? entry.getValue() : and(entry.getValue(), condition);
      Value earlier = to.get(entry.getKey());
      to.put(entry.getKey(), earlier == null ? mask : or(earlier, mask));
    }
  }

  /** Returns one cause's mask in a given shape, all false if there is none. */
  Value maskOf(Map<Cause, Value> masks, Cause cause, int[] shape) {
    Value mask = masks.get(cause);
    return mask == null ? ir.constant(Type.BOOLEAN.with(shape), 0) : spread(mask, shape);
  }

  Value not(Value mask) {
    return Builder.incidental(ir.not(mask.uniform()));
  }

  Value and(Value a, Value b) {
    return combine("arith.andi", a.uniform(), b.uniform());
  }

  Value or(Value a, Value b) {
    return combine("arith.ori", a.uniform(), b.uniform());
  }

  private Value combine(String name, Value a, Value b) {
    int[] shape = a.rank() > 0 ? a.shape() : b.shape();
    return a == b ? a : Builder.incidental(ir.apply(name, spread(a, shape), spread(b, shape)));
  }

  private Value spread(Value mask, int[] shape) {
    return mask.rank() == shape.length ? mask : Builder.incidental(shapes.broadcast(mask, shape));
  }
}
