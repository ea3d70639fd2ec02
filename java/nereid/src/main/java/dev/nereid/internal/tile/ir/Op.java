package dev.nereid.internal.tile.ir;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** An operation, under its name in MLIR. */
public final class Op {
  /** What an operation may do beyond giving results. Each includes those before it. */
  public enum Effect {
    NONE,
    /** It may fail the launch, print or never end. */
    OBSERVABLE,
    READS,
    WRITES;

    Effect or(Effect other) {
      return compareTo(other) >= 0 ? this : other;
    }
  }

  // These three are not printed. Each gives its first operand as a new value.

  /** An explicit conversion that changes nothing but {@link Value#promotedFrom}. */
  public static final String ALIAS = "alias";

  /** Makes bad the lanes where its second operand is false. A third is a divisor. */
  public static final String REQUIRE = "require";

  /** Fails the launch if its operand is bad. */
  public static final String USE = "use";

  public final String name;
  public final List<Value> operands;
  public final List<Value> results = new ArrayList<>(1);
  public final List<Body> bodies = new ArrayList<>(0);
  public final Location location;

  /** What only the {@code tt} text shows: a unit attribute, the region of a map, or null. */
  public String mark;

  /** Keys and values in turn. */
  private final List<Object> attributes = new ArrayList<>(0);

  Body body;

  /** Whether the user did not ask for it, so that it is dropped if it is not used. */
  boolean incidental;

  Op(String name, List<Value> operands, Body body, Location location) {
    this.name = name;
    this.operands = new ArrayList<>(operands);
    this.body = body;
    this.location = location;
  }

  /** Adds an attribute. */
  public Op with(String key, Object value) {
    attributes.add(key);
    attributes.add(value);
    return this;
  }

  public Op withAttributesOf(Op other) {
    attributes.addAll(other.attributes);
    mark = other.mark;
    return this;
  }

  /** Returns an attribute, or null. */
  public Object get(String key) {
    for (int i = 0; i < attributes.size(); i += 2) {
      if (attributes.get(i).equals(key)) {
        return attributes.get(i + 1);
      }
    }
    return null;
  }

  List<Object> attributes() {
    return attributes;
  }

  /** Adds a result, which if it points does so into the argument of the first such operand. */
  public Value addResult(Type type) {
    for (Value operand : operands) {
      if (type.pointer() && operand.type.pointer()) {
        return addResult(type, operand.origin);
      }
    }
    return addResult(type, null);
  }

  public Value addResult(Type type, Value origin) {
    var result = new Value(type, this, body, null, origin);
    result.promotedFrom = movesElements() ? operands.getFirst().promotedFrom : null;
    results.add(result);
    return result;
  }

  public boolean isConstant() {
    return name.equals("arith.constant");
  }

  /** Tells whether each element of its results is an element of its first operand. */
  public boolean movesElements() {
    return switch (name) {
      case "tt.splat", "tt.unsplat", "tt.broadcast", "tt.expand_dims", "tt.reshape" -> true;
      case "tt.trans", "tt.split", "tt.gather", ALIAS, REQUIRE, USE -> true;
      default -> false;
    };
  }

  /** Tells whether it divides scalars by what may be zero, which fails the launch. */
  public boolean mayDivideByZero() {
    return switch (name) {
      case "arith.divsi", "arith.remsi", "arith.divui", "arith.remui" -> {
        Value divisor = operands.get(1);
        yield divisor.rank() == 0 && (divisor.constant == null || divisor.is(0));
      }
      default -> false;
    };
  }

  /** Tells whether it, or anything in it, uses one of some values. */
  public boolean uses(Set<Value> values) {
    boolean found = containsAny(operands, values);
    for (Body inner : bodies) {
      found |= containsAny(inner.results, values);
      for (Op op : inner.ops) {
        found = found || op.uses(values);
      }
    }
    return found;
  }

  private static boolean containsAny(List<Value> used, Set<Value> values) {
    for (Value value : used) {
      if (values.contains(value)) {
        return true;
      }
    }
    return false;
  }

  public Effect effect() {
    Effect effect =
        switch (name) {
          case "tt.store", "tt.atomic_rmw", "tt.atomic_cas", "tt.masked_atomic_cas" ->
              Effect.WRITES;
          case "tt.load" ->
              get("isVolatile") != null || "cv".equals(get("cacheModifier"))
                  ? Effect.WRITES
                  : Effect.READS;
          case "tt.assert", "tt.map_elementwise", "tt.print", "tt.consume", "scf.while" ->
              Effect.OBSERVABLE;
          default -> mayDivideByZero() ? Effect.OBSERVABLE : Effect.NONE;
        };
    for (Body inner : bodies) {
      effect = effect.or(inner.effect());
    }
    return effect;
  }
}
