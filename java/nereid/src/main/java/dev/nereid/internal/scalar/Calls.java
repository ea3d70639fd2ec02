package dev.nereid.internal.scalar;

import dev.nereid.Atomics;
import dev.nereid.Cell;
import dev.nereid.CompileException;
import dev.nereid.Device;
import dev.nereid.Queue;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.runtime.Closure;
import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Value.Host;
import dev.nereid.internal.scalar.Value.Instance;
import dev.nereid.internal.scalar.Value.Lambda;
import dev.nereid.internal.scalar.Value.OneOf;
import dev.nereid.internal.scalar.Value.Opaque;
import dev.nereid.internal.scalar.Value.Struct;
import java.io.Serializable;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Finds what a call runs, and inlines it. Each method returns the state with any result pushed, or
 * null if the call always throws.
 */
final class Calls {
  private static final int MAX_DEPTH = 64;
  private static final int MAX_REENTRIES = 8;

  /** The classes of the JDK whose bytecode is read, with their nested classes. */
  private static final Set<String> READABLE =
      Set.of(
          "Object Record Number Math StrictMath FdLibm Boolean Byte Short Character Integer Long"
              .concat(" Float Double Objects Arrays")
              .split(" "));

  private final Translator in;
  private final Emitter ir;
  private final Intrinsics intrinsics;
  private final Substitutes substitutes;
  private final List<Frame> active = new ArrayList<>();

  /** A call that is being inlined, with its arguments as {@link #outline} gives them. */
  private record Frame(Code code, List<Object> arguments) {}

  Calls(Translator in) {
    this.in = in;
    this.ir = in.ir;
    this.intrinsics = new Intrinsics(in);
    this.substitutes = new Substitutes(in);
  }

  State invoke(InvokeInstruction call, Code caller, State state) {
    Class<?> owner = in.members.resolve(call.owner().asSymbol(), caller.owner());
    String name = call.name().stringValue();
    MethodTypeDesc type = call.typeSymbol();
    boolean isStatic = call.opcode() == Opcode.INVOKESTATIC;
    List<Value> arguments = state.pop(type.parameterCount() + (isStatic ? 0 : 1));
    if (name.equals(ConstantDescs.INIT_NAME)) {
      boolean isChained =
          caller.name().equals(name)
              && arguments.getFirst() instanceof Instance object
              && !state.stack.contains(object);
      return construct(owner, type, arguments, state, isChained);
    }
    return isStatic || call.opcode() == Opcode.INVOKESPECIAL
        ? direct(owner, name, type, arguments, state)
        : virtual(owner, name, type, arguments, state);
  }

  private State construct(
      Class<?> owner, MethodTypeDesc type, List<Value> arguments, State state, boolean isChained) {
    if (arguments.getFirst() instanceof Opaque thrown) {
      String message = arguments.size() > 1 ? DynamicCalls.text(arguments.get(1)) : null;
      var described = new Opaque(thrown.type(), thrown.text() + ": " + message);
      state.stack.replaceAll(x -> x == thrown && message != null ? described : x);
      return state;
    }
    State after = direct(owner, ConstantDescs.INIT_NAME, type, arguments, state);
    if (after != null && !isChained) {
      in.heap.freeze(after, (Instance) arguments.getFirst());
    }
    return after;
  }

  State virtual(
      Class<?> named, String name, MethodTypeDesc type, List<Value> arguments, State state) {
    Value receiver = arguments.getFirst();
    if (receiver instanceof OneOf choice) {
      return in.split(
          choice,
          state,
          (option, copy) -> virtual(named, name, type, with(arguments, 0, option), copy));
    } else if (receiver.equals(Value.NULL)) {
      return in.fail("NullPointerException");
    }
    Class<?> actual = Heap.classOf(receiver);
    if (receiver instanceof Opaque builder && actual == StringBuilder.class) {
      state.push(DynamicCalls.build(ir, builder, name, arguments.getLast()));
      return state;
    } else if (actual.isArray()) {
      if (!name.equals("clone")) {
        throw ir.refuse("the method " + name + " of this array cannot run on a device");
      }
      state.push(in.arrays.copy(state, receiver));
      return state;
    }
    Value table = in.arrays.tableOf(receiver, name);
    if (table != null) {
      state.push(
          arguments.size() == 1
              ? in.arrays.length(state, table)
              : in.arrays.load(state, table, (Scalar) arguments.getLast()));
      return state;
    }
    Class<?> selected = in.members.select(named, actual, name, type);
    if (selected != null) {
      return direct(selected, name, type, arguments, state);
    }
    Struct lambda = receiver instanceof Host host ? open(host) : (Struct) receiver;
    var all = new ArrayList<>(lambda.fields());
    all.addAll(arguments.subList(1, arguments.size()));
    return apply(lambda.lambda(), all, type.returnType(), state);
  }

  private static List<Value> with(List<Value> values, int position, Value value) {
    var copy = new ArrayList<>(values);
    copy.set(position, value);
    return copy;
  }

  /** Takes a lambda of the host apart. */
  private Struct open(Host host) {
    if (!(in.inputs.sample(host.input()) instanceof Serializable sample)) {
      throw ir.refuse(
          "the code of the lambda %s cannot be found; let its interface extend Serializable"
              .formatted(host.input().name));
    }
    Closure closure = Closure.of(sample);
    Input all =
        in.inputs.derive(host.input(), "captured", "", x -> closure.captured((Serializable) x));
    MethodTypeDesc type = closure.method().invocationType();
    List<String> names = capturedNames(closure);
    var captured = new ArrayList<Value>();
    for (int i = 0; i < ((Object[]) in.inputs.sample(all)).length; i++) {
      boolean isNamed = i < names.size() && !names.get(i).isEmpty();
      String name = isNamed ? names.get(i) : "captured value " + (i + 1);
      Input input = in.inputs.captured(all, i, name);
      Class<?> declared = in.members.resolve(type.parameterType(i), closure.owner());
      captured.add(in.heap.fromHost(input, declared));
    }
    return new Struct(host.input().type, new Lambda(closure.owner(), closure.method()), captured);
  }

  private List<String> capturedNames(Closure closure) {
    DirectMethodHandleDesc method = closure.method();
    var type = MethodTypeDesc.ofDescriptor(method.lookupDescriptor());
    if (in.members.code(closure.owner(), method.methodName(), type) == null) {
      return List.of();
    }
    var code = ClassCode.of(closure.owner()).method(method.methodName(), method.lookupDescriptor());
    var names = new ArrayList<>(code.parameterNames());
    if (method.invocationType().parameterCount() > names.size()) {
      names.addFirst("this");
    }
    return names;
  }

  State apply(Lambda lambda, List<Value> given, ClassDesc result, State state) {
    DirectMethodHandleDesc method = lambda.method();
    MethodTypeDesc signature = method.invocationType();
    var arguments = new ArrayList<Value>();
    for (int i = 0; i < given.size(); i++) {
      arguments.add(adapt(given.get(i), signature.parameterType(i), null));
    }
    var type = MethodTypeDesc.ofDescriptor(method.lookupDescriptor());
    State after =
        switch (method.kind()) {
          case VIRTUAL, INTERFACE_VIRTUAL ->
              virtual(lambda.owner(), method.methodName(), type, arguments, state);
          case CONSTRUCTOR -> {
            arguments.addFirst(in.heap.create(state, lambda.owner()));
            state.push(arguments.getFirst());
            yield construct(lambda.owner(), type, arguments, state, false);
          }
          default -> direct(lambda.owner(), method.methodName(), type, arguments, state);
        };
    if (after != null && !signature.returnType().equals(ConstantDescs.CD_void)) {
      Value value = after.pop();
      if (!result.equals(ConstantDescs.CD_void)) {
        after.push(adapt(value, result, signature.returnType()));
      }
    }
    return after;
  }

  /** Widens, boxes or unboxes, as a method reference does. The source type may be unknown. */
  private Value adapt(Value value, ClassDesc to, ClassDesc from) {
    if (to.isPrimitive()) {
      Value number = value instanceof Struct box ? box.fields().getFirst() : value;
      if (number instanceof Scalar scalar) {
        return ir.convert(scalar, Type.computed(in.members.resolve(to, Object.class)));
      }
    } else if (!(value instanceof Scalar)) {
      return value;
    } else if (from != null) {
      return Heap.box(in.members.resolve(from, Object.class), value);
    }
    throw ir.refuse("this method reference boxes or unboxes an argument; write it as a lambda");
  }

  State direct(
      Class<?> named, String name, MethodTypeDesc type, List<Value> arguments, State state) {
    if (named == Device.class || named == Queue.class) {
      throw ir.refuse(
          "a body cannot call %s.%s; write an inner loop, or use forEach(rows, columns, ...)"
              .formatted(named.getSimpleName(), name));
    } else if (named == Cell.class) {
      var operands = new ArrayList<Value>();
      for (Field field : Symbols.instanceFields(named)) {
        operands.add(in.heap.get(state, arguments.getFirst(), field));
      }
      operands.addAll(arguments.subList(1, arguments.size()));
      return direct(Atomics.class, name, type, operands, state);
    } else if (Intrinsics.takesMemory(named) && arguments.getFirst() instanceof OneOf choice) {
      return in.split(
          choice,
          state,
          (option, copy) -> direct(named, name, type, with(arguments, 0, option), copy));
    } else if (named == StandIns.class && (name.equals("compare") || name.equals("hash"))) {
      Class<?> kind = arguments.getFirst() instanceof Scalar x ? x.type.primitive() : Object.class;
      return name.equals("hash")
          ? in.equality.hash(kind, arguments.getFirst(), state)
          : in.equality.callBox(kind, name, arguments, state);
    } else if (intrinsics.invoke(named, name, type, arguments, state)) {
      return state;
    }
    Value table = substitutes.table(named, name, type);
    if (table != null) {
      state.push(in.arrays.load(state, table, (Scalar) arguments.getFirst()));
      return state;
    }
    Code code = substitutes.standIn(named, name, type, arguments.size());
    if (code == null) {
      Class<?> owner = in.members.declarer(named, name, type);
      code = owner != null && isReadable(owner) ? in.members.code(owner, name, type) : null;
    }
    if (code == null) {
      throw refuse(named, name);
    }
    return inline(code, arguments, state);
  }

  /** Refuses a member. If the JDK's own code uses it, the user knows only the call into that. */
  CompileException refuse(Class<?> owner, String name) {
    String called = owner.getSimpleName() + "." + name;
    for (Frame frame : active.reversed()) {
      if (!Symbols.isJdk(frame.code.owner())) {
        break;
      }
      called = frame.code.owner().getSimpleName() + "." + frame.code.name();
    }
    String cure =
        called.contains("Random")
            ? "; use RandomStream"
            : called.startsWith("StrictMath.") ? "; use Math" : "";
    return ir.refuse("the call of " + called + " cannot run on a device" + cure);
  }

  private static boolean isReadable(Class<?> owner) {
    return !Symbols.isJdk(owner)
        || owner.getPackageName().equals("java.util.function")
        || READABLE.contains(owner.getNestHost().getSimpleName());
  }

  /**
   * Returns what decides which code a call with some values runs. A method that is called again
   * with another lambda, as for a double integral, or with a part of a tree, may well come to an
   * end.
   */
  private static List<Object> outline(List<Value> values) {
    return values.stream()
        .<Object>map(
            value ->
                switch (value) {
                  case Struct x -> Arrays.asList(x.type(), x.lambda(), outline(x.fields()));
                  case OneOf choice -> outline(choice.options());
                  case Host host -> host;
                  case Instance instance -> instance.type();
                  default -> value.getClass();
                })
        .toList();
  }

  private State inline(Code code, List<Value> arguments, State state) {
    var frame = new Frame(code, outline(arguments));
    long entries = active.stream().filter(x -> x.code.equals(code)).count();
    if (active.contains(frame) || entries == MAX_REENTRIES) {
      throw ir.refuse(
          "the call of " + code.name() + " is recursive; a device needs a loop instead");
    } else if (active.size() == MAX_DEPTH) {
      throw ir.refuse("calls are nested more than " + MAX_DEPTH + " deep");
    }
    if (code.isStatic() || code.name().equals(ConstantDescs.INIT_NAME)) {
      in.members.initialise(code.owner());
    }
    var locals = new ArrayList<Value>();
    int first = code.isStatic() ? 0 : 1;
    for (int i = 0; i < arguments.size(); i++) {
      locals.add(arguments.get(i));
      if (i >= first && TypeKind.from(code.type().parameterType(i - first)).slotSize() == 2) {
        locals.add(null);
      }
    }
    locals.addAll(Collections.nCopies(Math.max(0, code.flow().slots - locals.size()), null));
    var start = new State(locals);
    start.adopt(state);
    active.add(frame);
    State end = new Activation(in, code).run(start);
    active.removeLast();
    if (end == null) {
      return null;
    }
    state.adopt(end);
    state.stack.addAll(end.stack);
    return state;
  }
}
