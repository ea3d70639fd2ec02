package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Value.Instance;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The variables of one method at one point, and the contents of the body's own objects. */
final class State {
  final List<Value> locals;
  final List<Value> stack = new ArrayList<>();

  /** The lists are never changed in place. */
  final Map<Instance, List<Value>> heap = new LinkedHashMap<>();

  State(List<Value> locals) {
    this.locals = new ArrayList<>(locals);
  }

  State copy() {
    var copy = new State(locals);
    copy.stack.addAll(stack);
    copy.heap.putAll(heap);
    return copy;
  }

  /** Takes over what a call has left. */
  void adopt(State other) {
    heap.clear();
    heap.putAll(other.heap);
  }

  boolean isSameAs(State other) {
    return locals.equals(other.locals) && stack.equals(other.stack) && heap.equals(other.heap);
  }

  void push(Value value) {
    stack.add(value);
  }

  Value pop() {
    return stack.removeLast();
  }

  Scalar popScalar() {
    return (Scalar) pop();
  }

  /** Pops some values, and returns them with the deepest first. */
  List<Value> pop(int count) {
    List<Value> top = stack.subList(stack.size() - count, stack.size());
    var values = new ArrayList<>(top);
    top.clear();
    return values;
  }
}
