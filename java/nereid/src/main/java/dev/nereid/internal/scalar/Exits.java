package dev.nereid.internal.scalar;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Supplier;

/**
 * Where some code may go next. An element takes the one edge whose guard is true for it. Code that
 * always throws has no edges.
 */
final class Exits {
  /** The target of a return, or of anything else that has only one way on. */
  static final Object ONWARD = "onward";

  /** The guard of an only edge is null. */
  record Edge(Scalar guard, State state) {}

  final Map<Object, Edge> edges = new LinkedHashMap<>();

  /** Returns one edge, or none if the state is null. */
  static Exits to(Object target, State state) {
    var exits = new Exits();
    if (state != null) {
      exits.edges.put(target, new Edge(null, state));
    }
    return exits;
  }

  /** Returns the state at a target, or null. */
  State state(Object target) {
    return edges.containsKey(target) ? edges.get(target).state : null;
  }

  Scalar guard(Emitter ir, Object target) {
    return edges.size() > 1 && edges.containsKey(target)
        ? edges.get(target).guard
        : ir.truth(edges.containsKey(target));
  }

  Exits without(Object target) {
    var rest = new Exits();
    rest.edges.putAll(edges);
    rest.edges.remove(target);
    return rest;
  }

  /** Writes an {@code scf.if}, and joins the edges of its arms. */
  static Exits branch(Translator in, Scalar condition, Supplier<Exits> yes, Supplier<Exits> no) {
    if (condition.isConstant()) {
      return (condition.is(1) ? yes : no).get();
    }
    Emitter ir = in.ir;
    var location = ir.location;
    Emitter.Region first = ir.open(condition, true);
    Exits a = yes.get();
    ir.close();
    ir.location = location;
    Emitter.Region second = ir.open(condition, false);
    Exits b = no.get();
    ir.close();
    ir.location = location;

    boolean isEmpty = first.text.isEmpty() && second.text.isEmpty();
    var results = new LinkedHashMap<List<Scalar>, Scalar>();
    BinaryOperator<Scalar> leaf =
        (x, y) -> {
          Scalar either = x == null ? y : x;
          if ((x == y || x == null || y == null) && either.isVisible()) {
            return either;
          }
          Scalar left = x == null ? ir.constant(either.type, 0) : x;
          Scalar right = y == null ? ir.constant(either.type, 0) : y;
          if (isEmpty || either.type == Type.I1 && left.isConstant() && right.isConstant()) {
            return ir.select(condition, left, right);
          }
          // What the other arm yields in place of a missing value is never used.
          return results.computeIfAbsent(
              List.of(left, right),
              _ -> ir.define(ir.newName(), either.type, Scalar.SELECT, condition, left, right));
        };
    var targets = new LinkedHashSet<>(a.edges.keySet());
    targets.addAll(b.edges.keySet());
    var joined = new Exits();
    for (Object target : targets) {
      State state = in.joins.join(a.state(target), b.state(target), leaf);
      Scalar guard =
          targets.size() == 1 ? null : leaf.apply(a.guard(ir, target), b.guard(ir, target));
      joined.edges.put(target, new Edge(guard, state));
    }
    if (!isEmpty) {
      var lefts = new ArrayList<Scalar>();
      var rights = new ArrayList<Scalar>();
      for (List<Scalar> pair : results.keySet()) {
        lefts.add(pair.get(0));
        rights.add(pair.get(1));
      }
      ir.line(
          "%sscf.if %s -> (%s) {\n%sscf.yield%s\n} else {\n%sscf.yield%s\n}"
              .formatted(
                  Emitter.assigning(results.values()),
                  condition,
                  Emitter.types(lefts),
                  first.text,
                  Emitter.typed(lefts),
                  second.text,
                  Emitter.typed(rights)));
    }
    return joined;
  }
}
