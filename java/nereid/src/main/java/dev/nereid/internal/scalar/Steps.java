package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Value.Memory;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;

/** Translates the steps of a pipeline as one body, and its operators likewise. */
final class Steps {
  private static final Object DROPPED = "dropped";

  private final Translator in;
  private final Emitter ir;
  private final List<Step> steps;
  private final Input root;

  private Steps(Translator in, List<Step> steps) {
    this.in = in;
    this.ir = in.ir;
    this.steps = steps;
    this.root = in.inputs.root(functions(steps));
  }

  /** Returns what a translation's inputs are fetched from. */
  static Object[] functions(List<Step> steps) {
    var functions = new Object[steps.size()];
    for (int i = 0; i < functions.length; i++) {
      functions[i] = steps.get(i).function();
    }
    return functions;
  }

  /** Returns what a translation depends on, apart from its inputs. */
  static List<Object> shape(List<Step> steps, Object form, Type indexType) {
    var shape = new ArrayList<>(List.of(form, indexType));
    for (Step step : steps) {
      shape.add(step.kind());
      shape.add(step.to());
    }
    return shape;
  }

  /** Returns the class that should keep the translation, so that it holds no loader alive. */
  static Class<?> owner(List<Step> steps) {
    Class<?> owner = Steps.class;
    for (Step step : steps) {
      if (step.function() != null && depth(step.function().getClass()) >= depth(owner)) {
        owner = step.kind() == Step.Kind.READ ? owner : step.function().getClass();
      }
    }
    return owner;
  }

  private static int depth(Class<?> type) {
    int depth = 0;
    for (ClassLoader loader = type.getClassLoader(); loader != null; loader = loader.getParent()) {
      depth++;
    }
    return depth;
  }

  /** Translates steps that run for their effects. The index is {@code %index0}. */
  static Translator asBody(List<Step> steps, Type indexType) {
    var in = new Translator("%v");
    new Steps(in, steps).start(indexType);
    return in;
  }

  /** Translates steps whose results are the element, and whether it is kept, if {@code %wanted}. */
  static Translator asFunction(List<Step> steps, Type indexType) {
    var in = new Translator("%e");
    var translation = new Steps(in, steps);
    Exits exits =
        Exits.branch(
            in, wanted(in), () -> translation.start(indexType), () -> leave(DROPPED, List.of()));
    State end = exits.state(Exits.ONWARD);
    Type type = steps.isEmpty() ? indexType : Type.stored(steps.getLast().to());
    in.results.add(end == null ? in.ir.constant(type, 0) : (Scalar) end.stack.getFirst());
    boolean isClassified = end != null && end.stack.size() > 1;
    Scalar arrives = exits.guard(in.ir, Exits.ONWARD);
    in.results.add(isClassified ? in.ir.and(arrives, end.popScalar()) : arrives);
    return in;
  }

  /** Translates an operator that gives {@code %right} unless {@code %wanted}. */
  static Translator asOperator(Object operator, Class<?> type) {
    var in = new Translator("%o");
    Scalar left = in.ir.define("%left", Type.stored(type), Scalar.UNKNOWN);
    Scalar right = in.ir.define("%right", Type.stored(type), Scalar.UNKNOWN);
    Value function = in.heap.fromHost(in.inputs.root(operator), Object.class);
    Emitter.Region body = in.ir.open(null, true);
    State end = call(in, function, type, type, left, right);
    in.ir.close();
    Scalar result = end == null ? right : end.popScalar();
    if (LinkedFunction.isTotal(body.text.toString())) {
      // With no branch, the CPU combines whole vectors.
      in.ir.region.text.append(body.text);
      in.results.add(in.ir.select(wanted(in), result, right));
    } else {
      in.results.add(in.ir.define(in.ir.newName(), right.type, Scalar.UNKNOWN));
      in.ir.line(
          "%s = scf.if %%wanted -> (%s) {\n%sscf.yield %s : %2$s\n} else {\nscf.yield %s : %2$s\n}"
              .formatted(in.results.getFirst(), right.type, body.text, result, right));
    }
    return in;
  }

  private static Scalar wanted(Translator in) {
    return in.ir.global("%wanted", Type.I1, Scalar.WANTED, 0);
  }

  private static Exits leave(Object target, List<Scalar> values) {
    var state = new State(List.of());
    state.stack.addAll(values);
    return Exits.to(target, state);
  }

  private Exits start(Type indexType) {
    Scalar index = ir.global("%index0", indexType, Scalar.INDEX, 0);
    return from(0, index, indexType == Type.I64 ? long.class : int.class);
  }

  private Exits from(int position, Scalar element, Class<?> type) {
    if (position == steps.size()) {
      return leave(Exits.ONWARD, List.of(element));
    }
    Step step = steps.get(position);
    if (step.kind() == Step.Kind.WIDEN) {
      return from(position + 1, ir.convert(element, Type.stored(step.to())), step.to());
    }
    boolean reads = step.kind() == Step.Kind.READ;
    String name = reads ? "the data" : "of step " + (position + 1);
    Input input = in.inputs.derive(root, position, name, all -> ((Object[]) all)[position]);
    if (reads) {
      var memory = new Memory(input, step.to().arrayType(), null, null, List.of());
      return from(position + 1, (Scalar) in.arrays.load(null, memory, element), step.to());
    }
    Class<?> result =
        step.kind().tests() ? boolean.class : step.kind() == Step.Kind.MAP ? step.to() : void.class;
    State end = call(in, in.heap.fromHost(input, Object.class), type, result, element);
    if (end == null || result == void.class) {
      return end == null ? new Exits() : leave(Exits.ONWARD, List.of());
    } else if (step.kind() == Step.Kind.MAP) {
      return from(position + 1, end.popScalar(), result);
    }
    String relation = step.kind() == Step.Kind.DROP ? "eq" : "ne";
    Scalar isKept = ir.compare(relation, end.popScalar(), ir.constant(0));
    return step.kind() == Step.Kind.CLASSIFY
        ? leave(Exits.ONWARD, List.of(element, isKept))
        : Exits.branch(
            in, isKept, () -> from(position + 1, element, type), () -> leave(DROPPED, List.of()));
  }

  /** The interfaces name their methods as those of {@code java.util.function} do. */
  private static State call(
      Translator in, Value function, Class<?> from, Class<?> to, Scalar... operands) {
    String name =
        switch (to.getName()) {
          case "boolean" -> "test";
          case "void" -> "accept";
          case "int" -> "applyAsInt";
          case "long" -> "applyAsLong";
          case "float" -> "applyAsFloat";
          default -> "applyAsDouble";
        };
    MethodType type = MethodType.methodType(to);
    var arguments = new ArrayList<>(List.of(function));
    for (Scalar operand : operands) {
      type = type.appendParameterTypes(from);
      arguments.add(operand);
    }
    return in.calls.virtual(
        Heap.classOf(function),
        name,
        type.describeConstable().orElseThrow(),
        arguments,
        new State(List.of()));
  }
}
