package dev.nereid.internal.scalar;

import dev.nereid.Buffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * The host values that a body uses, each as the way to fetch it from an earlier one. The first is
 * the body itself. The code that was made from them fits any body whose objects have the same
 * classes.
 */
final class Inputs {
  /** One value. Its type is null if it is null. */
  static final class Input {
    final int number;
    final String name;
    final Class<?> type;

    private final Input parent;
    private final UnaryOperator<Object> fetch;

    /** The translation depends on which constant an enum is, but only on the class of the rest. */
    private final Class<?> kind;

    private final Object constant;

    /** The element type of a buffer, or null. */
    final Class<?> element;

    /** Where its parent, an array of objects, has it; or -1. That saves a launch a call. */
    private int position = -1;

    /** What its parent is compared with, if it is the result of {@code ==}; or null. */
    private Input compared;

    /** The number that the translation depends on, or null. */
    private Object pinned;

    private Input(
        int number, String name, Input parent, UnaryOperator<Object> fetch, Object sample) {
      this.number = number;
      this.name = name;
      this.parent = parent;
      this.fetch = fetch;
      this.type = sample == null ? null : sample.getClass();
      this.kind = sample instanceof Enum ? null : type;
      this.constant = kind == null ? sample : null;
      this.element = sample instanceof Buffer buffer ? buffer.element() : null;
    }

    private boolean admits(Object value) {
      if (kind == null) {
        return value == constant;
      } else if (element != null) {
        return value instanceof Buffer buffer && buffer.element() == element;
      }
      return value != null && value.getClass() == kind && (pinned == null || pinned.equals(value));
    }
  }

  /** How a parameter of the kernel is made from an input. */
  enum Role {
    NUMBER,
    ELEMENTS,
    /** The start and length of each row of an array of arrays. */
    ROWS
  }

  /** A parameter of the kernel. */
  record Parameter(String name, Input input, Role role, Type type) {}

  final List<Parameter> parameters = new ArrayList<>();

  private final List<Input> inputs = new ArrayList<>();
  private final List<Object> samples = new ArrayList<>();
  private final Map<List<Object>, Input> known = new HashMap<>();

  /** The finished list, for launches. */
  private Input[] all;

  Input root(Object body) {
    inputs.add(new Input(0, "the body", null, UnaryOperator.identity(), body));
    samples.add(body);
    return inputs.getFirst();
  }

  /** Returns the input that a key names within a parent, which is null for a static field. */
  Input derive(Input parent, Object key, String name, UnaryOperator<Object> fetch) {
    return known.computeIfAbsent(
        Arrays.asList(parent, key),
        _ -> {
          Object sample = fetch.apply(parent == null ? null : sample(parent));
          samples.add(sample);
          inputs.add(new Input(inputs.size(), name, parent, fetch, sample));
          return inputs.getLast();
        });
  }

  /** Returns one of the values that a lambda has captured. */
  Input captured(Input all, int position, String name) {
    Input input = derive(all, position, name, x -> ((Object[]) x)[position]);
    input.position = position;
    return input;
  }

  /** Returns the input that tells whether two others are one object. */
  Input same(Input a, Input b) {
    Input input = derive(a, b, a.name + " == " + b.name, x -> x == sample(b));
    input.compared = b;
    return input;
  }

  /** Returns an input's value in the launch that is being translated. */
  Object sample(Input input) {
    return samples.get(input.number);
  }

  /** Returns the value of a number, and makes the translation fit that value only. */
  long pin(int number) {
    inputs.get(number).pinned = samples.get(number);
    return Program.number(samples.get(number)).longValue();
  }

  /** Lets go of the user's objects once the translation is done. */
  void forgetSamples() {
    samples.clear();
    all = inputs.toArray(Input[]::new);
  }

  /** Returns the name of a parameter, which is added if it is new. */
  String parameter(Input input, Role role, Type type) {
    String name = "%" + role.name().charAt(0) + input.number + type;
    var parameter = new Parameter(name, input, role, type);
    if (!parameters.contains(parameter)) {
      parameters.add(parameter);
    }
    return name;
  }

  /** Returns the value of each input for a body, or null if that needs another translation. */
  Object[] fetch(Object body) {
    var values = new Object[all.length];
    values[0] = body;
    for (int i = 1; i < values.length; i++) {
      Input input = all[i];
      Object parent = input.parent == null ? null : values[input.parent.number];
      Object value;
      if (input.compared != null) {
        value = parent == values[input.compared.number];
      } else {
        value =
            input.position < 0 ? input.fetch.apply(parent) : ((Object[]) parent)[input.position];
      }
      if (!input.admits(value)) {
        return null;
      }
      values[i] = value;
    }
    return values;
  }
}
