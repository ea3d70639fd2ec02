package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Value.Instance;
import dev.nereid.internal.scalar.Value.Memory;
import dev.nereid.internal.scalar.Value.OneOf;
import dev.nereid.internal.scalar.Value.Struct;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;

/**
 * Joins what two paths hold, scalar by scalar. A function says how; it gets null for a scalar that
 * one path lacks.
 */
final class Joins {
  private final Emitter ir;
  private final Map<Object, Integer> tags = new HashMap<>();

  Joins(Emitter ir) {
    this.ir = ir;
  }

  /** Either state may be null. */
  State join(State a, State b, BinaryOperator<Scalar> leaf) {
    var joined = new State(join(a == null ? null : a.locals, b == null ? null : b.locals, leaf));
    joined.stack.addAll(join(a == null ? null : a.stack, b == null ? null : b.stack, leaf));
    Map<Instance, List<Value>> left = a == null ? Map.of() : a.heap;
    Map<Instance, List<Value>> right = b == null ? Map.of() : b.heap;
    var objects = new LinkedHashSet<>(left.keySet());
    objects.addAll(right.keySet());
    for (Instance object : objects) {
      joined.heap.put(object, join(left.get(object), right.get(object), leaf));
    }
    return joined;
  }

  private List<Value> join(List<Value> a, List<Value> b, BinaryOperator<Scalar> leaf) {
    var joined = new ArrayList<Value>();
    for (int i = 0; i < (a == null ? b : a).size(); i++) {
      joined.add(join(a == null ? null : a.get(i), b == null ? null : b.get(i), leaf));
    }
    return joined;
  }

  Value join(Value a, Value b, BinaryOperator<Scalar> leaf) {
    if (a == null && b == null) {
      return null;
    } else if (a instanceof Scalar || b instanceof Scalar) {
      return leaf.apply((Scalar) a, (Scalar) b);
    }
    Map<Scalar, Value> left = options(a);
    Map<Scalar, Value> right = options(b);
    var all = new LinkedHashSet<>(left.keySet());
    all.addAll(right.keySet());
    var options = new ArrayList<Value>();
    for (Scalar tag : all) {
      options.add(joinAlike(left.get(tag), right.get(tag), leaf));
    }
    return options.size() == 1
        ? options.getFirst()
        : new OneOf(leaf.apply(tag(a), tag(b)), options);
  }

  private Value joinAlike(Value a, Value b, BinaryOperator<Scalar> leaf) {
    Value either = a == null ? b : a;
    if (either instanceof Struct struct) {
      boolean isOne = b == null || Objects.equals(struct.origin(), ((Struct) b).origin());
      List<Value> fields = join(parts(a), parts(b), leaf);
      return new Struct(struct.type(), struct.lambda(), fields, isOne ? struct.origin() : null);
    } else if (either instanceof Memory row && row.start() != null) {
      List<Scalar> parts = join(parts(a), parts(b), leaf).stream().map(x -> (Scalar) x).toList();
      List<Scalar> path = parts.subList(2, parts.size());
      return new Memory(row.input(), row.type(), parts.get(0), parts.get(1), path);
    }
    return either;
  }

  private static List<Value> parts(Value value) {
    if (value instanceof Memory row) {
      var parts = new ArrayList<Value>(List.of(row.start(), row.length()));
      parts.addAll(row.path());
      return parts;
    }
    return value == null ? null : ((Struct) value).fields();
  }

  private Map<Scalar, Value> options(Value value) {
    var options = new LinkedHashMap<Scalar, Value>();
    if (value instanceof OneOf choice) {
      choice.options().forEach(option -> options.put(tag(option), option));
    } else if (value != null) {
      options.put(tag(value), value);
    }
    return options;
  }

  /** Returns a number that references share if they differ only in their scalars. */
  Scalar tag(Value value) {
    if (value == null || value instanceof OneOf) {
      return value instanceof OneOf choice ? choice.tag() : null;
    }
    Object kind =
        switch (value) {
          case Struct struct -> Arrays.asList(struct.type(), struct.lambda());
          case Memory memory -> List.of(memory.input(), memory.type());
          default -> value;
        };
    return ir.constant(Type.I32, tags.computeIfAbsent(kind, _ -> tags.size()));
  }
}
