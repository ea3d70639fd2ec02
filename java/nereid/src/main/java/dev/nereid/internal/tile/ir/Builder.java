package dev.nereid.internal.tile.ir;

import java.util.ArrayDeque;
import java.util.List;

/** Appends operations to a {@link Body}, and computes those on scalar constants at once. */
public final class Builder {
  /** The most operations in a kernel, after inlining and unrolling. */
  public static final int MAX_OPERATIONS = 50_000;

  /** Thrown in place of adding an operation while {@link #constantsOnly} is set. */
  public static final class NotConstant extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public NotConstant() {
      super(null, null, false, false);
    }
  }

  /** Where operations go. */
  public Body body;

  /** What they are attributed to. */
  public Location location;

  public boolean constantsOnly;

  /** Whether the operations are for a printed code model, which keeps calls and has no checks. */
  public boolean isCodeModel;

  /** Whether they go into the function of a reduction or a scan. */
  public boolean isCombining;

  /** How many there are, without constants. */
  public int operations;

  /** Adds an operation, as yet without results. */
  public Op add(String name, List<Value> operands) {
    if (constantsOnly) {
      throw new NotConstant();
    } else if (++operations > MAX_OPERATIONS) {
      throw Refusal.exhausted(
          "the kernel is over the limit of "
              + MAX_OPERATIONS
              + " operations after inlining and unrolling; put repeated work in a loop whose"
              + " counter is not needed as a constant, or split the kernel");
    }
    var op = new Op(name, operands, body, location);
    body.ops.add(op);
    return op;
  }

  public Op add(String name, Value... operands) {
    return add(name, List.of(operands));
  }

  /** Returns a constant, wrapped or rounded to its type. */
  public Value constant(Type type, Number number) {
    Element element = type.element();
    Number exact;
    if (element.isFloat()) {
      exact = element.round(number.doubleValue());
    } else {
      exact = element.wrap(number.longValue());
    }
    var op = new Op("arith.constant", List.of(), body, location);
    op.incidental = true;
    op.results.add(new Value(type, op, body, exact, null));
    body.ops.add(op);
    return op.results.getFirst();
  }

  public Value constant(int number) {
    return constant(Type.INT, number);
  }

  /** Applies an operation whose result has the type of its operands. */
  public Value apply(String name, Value... operands) {
    return apply(name, operands[0].type, operands);
  }

  public Value apply(String name, Type type, Value... operands) {
    Number folded = type.rank() == 0 ? Folding.fold(name, type.element(), operands) : null;
    return folded != null ? constant(type, folded) : add(name, operands).addResult(type);
  }

  /** Compares by one of the predicates of {@code arith.cmpi} or {@code arith.cmpf}. */
  public Value compare(String predicate, Value a, Value b) {
    if (a.rank() == 0 && a.constant != null && b.constant != null) {
      return constant(Type.BOOLEAN, Folding.holds(predicate, a.constant, b.constant) ? 1 : 0);
    }
    String name = a.element().isFloat() ? "arith.cmpf" : "arith.cmpi";
    return add(name, a, b).with("predicate", predicate).addResult(a.type.with(Element.I1));
  }

  public Value select(Value condition, Value a, Value b) {
    if (condition.constant != null) {
      return condition.is(0) ? b : a;
    }
    return add("arith.select", condition, a, b).addResult(a.type);
  }

  public Value not(Value condition) {
    return apply("arith.xori", condition, constant(condition.type, 1));
  }

  /** Makes {@linkplain #incidental incidental} all the plain arithmetic that leads to a value. */
  public static void dropUnlessUsed(Value value) {
    var pending = new ArrayDeque<>(List.of(value));
    while (!pending.isEmpty()) {
      Op op = pending.pop().op;
      if (op != null && !op.incidental && op.bodies.isEmpty() && op.effect() == Op.Effect.NONE) {
        op.incidental = true;
        pending.addAll(op.operands);
      }
    }
  }

  /** Lets the operation that gives a value be dropped if nothing uses it. */
  public static Value incidental(Value value) {
    if (value.op != null) {
      value.op.incidental = true;
    }
    return value;
  }
}
