package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Value.Known;
import dev.nereid.internal.scalar.Value.Lambda;
import dev.nereid.internal.scalar.Value.OneOf;
import dev.nereid.internal.scalar.Value.Opaque;
import dev.nereid.internal.scalar.Value.Struct;
import java.io.Serializable;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.invoke.LambdaMetafactory;
import java.util.List;

/** What javac compiles to {@code invokedynamic}: lambdas, strings, records and patterns. */
final class DynamicCalls {
  private final Translator in;
  private final Class<?> user;

  DynamicCalls(Translator in, Class<?> user) {
    this.in = in;
    this.user = user;
  }

  /** Returns what is known of a string, or null if the value is none. */
  static String text(Value value) {
    return switch (value) {
      case Known(String text) -> text;
      case Opaque opaque -> opaque.text();
      default -> null;
    };
  }

  /** Follows the string concatenation of older class files, which the JDK's own still have. */
  static Opaque build(Emitter ir, Opaque builder, String method, Value last) {
    return switch (method) {
      case "append" ->
          new Opaque(builder.type(), builder.text() + (text(last) == null ? "..." : text(last)));
      case "toString" -> new Opaque(String.class, builder.text());
      default -> throw ir.refuse("on a device, a string can only be the message of an exception");
    };
  }

  State invoke(InvokeDynamicInstruction call, State state) {
    List<Value> arguments = state.pop(call.typeSymbol().parameterCount());
    List<ConstantDesc> constants = call.bootstrapArgs();
    switch (call.bootstrapMethod().methodName()) {
      case "metafactory", "altMetafactory" -> {
        var method = (DirectMethodHandleDesc) constants.get(1);
        var lambda = new Lambda(in.members.resolve(method.owner(), user), method);
        Class<?> type = in.members.resolve(call.typeSymbol().returnType(), user);
        if (hasMoreInterfaces(type, constants)) {
          throw in.ir.refuse(
              "a lambda that the body makes can have only one interface; leave out the cast with"
                  + " &");
        }
        state.push(new Struct(type, lambda, arguments));
      }
      case "makeConcatWithConstants" -> {
        String recipe = (String) constants.getFirst();
        state.push(new Opaque(String.class, recipe.replaceAll("[\\x01\\x02]", "...")));
      }
      case "bootstrap" -> {
        return switch (call.name().stringValue()) {
          case "equals" ->
              in.equality.recordEquals(user, arguments.get(0), arguments.get(1), state);
          case "hashCode" -> in.equality.recordHash(user, arguments.getFirst(), state);
          default -> throw in.ir.refuse("a record's toString cannot run on a device");
        };
      }
      case "typeSwitch", "enumSwitch" -> {
        return switchOnType(constants, arguments.get(0), (Scalar) arguments.get(1), state);
      }
      default ->
          throw in.ir.refuse(
              "the generated method " + call.name().stringValue() + " cannot run on a device");
    }
    return state;
  }

  private static boolean hasMoreInterfaces(Class<?> type, List<ConstantDesc> constants) {
    int flags = constants.size() > 3 ? (Integer) constants.get(3) : 0;
    return (flags & LambdaMetafactory.FLAG_MARKERS) != 0
        || (flags & LambdaMetafactory.FLAG_SERIALIZABLE) != 0
            && !Serializable.class.isAssignableFrom(type);
  }

  private State switchOnType(List<ConstantDesc> labels, Value value, Scalar first, State state) {
    Emitter ir = in.ir;
    if (value instanceof OneOf choice) {
      return in.split(choice, state, (option, copy) -> switchOnType(labels, option, first, copy));
    }
    Scalar chosen = ir.constant(labels.size());
    for (int i = labels.size() - 1; i >= 0 && !value.equals(Value.NULL); i--) {
      if (matches(labels.get(i), value)) {
        chosen = ir.select(ir.compare("sle", first, ir.constant(i)), ir.constant(i), chosen);
      }
    }
    state.push(ir.select(in.equality.same(value, Value.NULL), ir.constant(-1), chosen));
    return state;
  }

  private boolean matches(ConstantDesc label, Value value) {
    if (label instanceof ClassDesc type && !type.isPrimitive()) {
      return in.members.resolve(type, user).isAssignableFrom(Heap.classOf(value));
    } else if (label instanceof String name && value instanceof Known(Enum<?> constant)) {
      return constant.name().equals(name);
    }
    throw in.ir.refuse(
        "on a device, the labels of a switch with patterns must be classes, or the constants of"
            + " the enum that it is on");
  }
}
