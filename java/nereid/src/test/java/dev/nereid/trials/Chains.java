package dev.nereid.trials;

import static dev.nereid.trials.Expression.call;

import dev.nereid.Ptr;
import dev.nereid.suite.Type;
import dev.nereid.trials.Expression.Variable;
import dev.nereid.trials.Memory.Slice;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes a kernel of short element-wise chains on any bits, mostly in narrow types. Code generators
 * pack such elements into words and match patterns across operations, which is where they go wrong.
 * Every operation here has one exact result, and no product of floats could fuse with a sum.
 */
final class Chains {
  private static final int RESULTS = 8;

  private record Value(Expression code, Type type) {
    Value to(Type other) {
      return new Value(code.invoke("to", other.javaClass), other);
    }
  }

  private final Choices choices;
  private final Draft draft;
  private final int size;
  private final Type usual;
  private final List<Value> known = new ArrayList<>();

  private Chains(Choices choices) {
    this.choices = choices;
    this.draft = new Draft(choices, false);
    this.size = 32 * draft.warps * choices.of(4, 4, 2, 2, 8, 1);
    this.usual = choices.of(Type.BYTE, Type.BYTE, Type.SHORT, Type.FLOAT16, Type.BFLOAT16);
  }

  static Sample of(Choices choices) {
    var chains = new Chains(choices);
    for (int i = 0; i < RESULTS; i++) {
      choices.nested(chains::result);
    }
    return chains.draft.finish();
  }

  private Value result() {
    Value value = value(type(), choices.of(0, 1, 2, 2, 3));
    draft.evaluate(call("store", pointers(value.type), value.code));
    return value;
  }

  private Type type() {
    Type any = choices.of(Type.values());
    return choices.oneIn(3) && any != Type.BOOLEAN ? any : usual;
  }

  /** Adds an argument, in which each program has a tile. */
  private Expression pointers(Type type) {
    int across = draft.programs.get(0).count();
    int length = size * across * draft.programs.get(1).count();
    var memory = new Memory(type, length, false, choices.data());
    Variable start = draft.parameter("", Ptr.class, () -> new Slice(memory, Memory.MARGIN, length));
    Expression program = call("programId", 1).apply('*', across).apply('+', call("programId", 0));
    return start.invoke("offset", program.apply('*', size)).invoke("add", call("arange", 0, size));
  }

  private Value value(Type type, int depth) {
    Value made = choices.nested(() -> depth == 0 ? leaf(type) : step(type(), depth - 1)).to(type);
    known.add(new Value(draft.define(made.code), type));
    return known.getLast();
  }

  private Value leaf(Type type) {
    return choices.oneIn(2) && !known.isEmpty()
        ? known.get(choices.below(known.size()))
        : new Value(call("load", pointers(type)), type);
  }

  private Value step(Type type, int depth) {
    Expression a = value(type, depth).code;
    Expression code =
        switch (choices.below(10)) {
          case 0 -> a;
          case 1 -> call(choices.of("neg", "abs"), a);
          case 2 -> moved(a);
          case 3, 4 -> {
            Expression test = a.invoke(choices.of("lt", "ge", "gt", "eq"), operand(type, depth));
            yield choices.oneIn(3) ? test : call("where", test, value(type, 0).code, a);
          }
          default -> {
            String operation = operation(type);
            Object b = operand(type, depth);
            Expression result = call(operation, a, b);
            boolean divides = operation.equals("div") || operation.equals("mod");
            yield divides && b instanceof Expression divisor
                ? call("where", divisor.invoke("ne", 0), result, 0)
                : result;
          }
        };
    return new Value(code, type).to(type);
  }

  private Object operand(Type type, int depth) {
    return choices.oneIn(3)
        ? choices.of(1, -1, 2, 3, 4, 7, 8, 16, 24, -8, 96, -128)
        : value(type, choices.below(depth + 1)).code;
  }

  private String operation(Type type) {
    if (type.isFloating()) {
      return choices.of("add", "sub", "maximum", "minimum", type.bytes < 4 ? "mul" : "add");
    }
    return choices.of(
        "add", "sub", "mul", "maximum", "minimum", "and", "or", "xor", "shl", "shr", "ushr", "div",
        "mod");
  }

  /** Takes the elements to other registers, lanes or warps. */
  private Expression moved(Expression tile) {
    int width = choices.of(2, 4, 16);
    Expression rows = tile.invoke("reshape", size / width, width);
    Expression other =
        switch (choices.below(3)) {
          case 0 -> rows.invoke("trans");
          case 1 -> rows.invoke("flip", 1);
          default -> call("runningMax", rows, 1, choices.oneIn(2));
        };
    return other.invoke("reshape", size);
  }
}
