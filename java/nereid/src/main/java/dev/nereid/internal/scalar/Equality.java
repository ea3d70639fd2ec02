package dev.nereid.internal.scalar;

import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Value.Host;
import dev.nereid.internal.scalar.Value.Instance;
import dev.nereid.internal.scalar.Value.Known;
import dev.nereid.internal.scalar.Value.Memory;
import dev.nereid.internal.scalar.Value.OneOf;
import dev.nereid.internal.scalar.Value.Struct;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Compares objects: with {@code ==}, and with the methods that a record is given. A method that
 * returns a state has pushed its result, or returns null if it always throws.
 */
final class Equality {
  private static final MethodTypeDesc EQUALS = MethodTypeDesc.ofDescriptor("(Ljava/lang/Object;)Z");
  private static final MethodTypeDesc HASH_CODE = MethodTypeDesc.ofDescriptor("()I");

  private final Translator in;
  private final Emitter ir;

  Equality(Translator in) {
    this.in = in;
    this.ir = in.ir;
  }

  /** Compares two references, as {@code ==} does. */
  Scalar same(Value a, Value b) {
    Scalar answer = sameIfKnown(a, b);
    if (answer == null) {
      throw ir.refuse(
          "these objects have no identity on a device; compare their fields, not with ==");
    }
    return answer;
  }

  /** Returns null if an object has lost its identity. */
  private Scalar sameIfKnown(Value a, Value b) {
    if (a instanceof OneOf choice) {
      Scalar result = ir.truth(false);
      for (Value option : choice.options()) {
        Scalar isThis = ir.compare("eq", choice.tag(), in.joins.tag(option));
        Scalar answer = sameIfKnown(option, b);
        if (answer == null) {
          return null;
        }
        result = ir.select(isThis, answer, result);
      }
      return result;
    } else if (b instanceof OneOf || a.equals(Value.NULL) && !b.equals(Value.NULL)) {
      return sameIfKnown(b, a);
    } else if (b.equals(Value.NULL)) {
      return a instanceof Memory row && row.length() != null
          ? ir.compare("slt", row.length(), ir.constant(0))
          : ir.truth(a.equals(b));
    } else if (a instanceof Known && b instanceof Known) {
      return ir.truth(a.equals(b));
    } else if (originOf(a) != null && originOf(b) != null) {
      return ir.truth(originOf(a).equals(originOf(b)));
    } else if (inputOf(a) != null && inputOf(b) != null) {
      Value answer = in.heap.fromHost(in.inputs.same(inputOf(a), inputOf(b)), boolean.class);
      return ir.compare("ne", (Scalar) answer, ir.constant(0));
    } else if (differs(a, b) || differs(b, a)) {
      return ir.truth(false);
    }
    return null;
  }

  private static Instance originOf(Value value) {
    return switch (value) {
      case Instance instance -> instance;
      case Struct struct -> struct.origin();
      default -> null;
    };
  }

  private static Input inputOf(Value value) {
    return switch (value) {
      case Host host -> host.input();
      case Memory memory when memory.start() == null -> memory.input();
      default -> null;
    };
  }

  /** Tells whether a reference that is not null cannot be another. The JVM may share lambdas. */
  private static boolean differs(Value a, Value b) {
    if (a instanceof Struct first && first.lambda() != null
        || b instanceof Struct second && second.lambda() != null
        || a instanceof Memory row && row.start() != null) {
      return false;
    }
    boolean isMade = a instanceof Instance || a instanceof Struct;
    return Heap.classOf(a) != Heap.classOf(b)
        || isMade && (b instanceof Host || b instanceof Memory);
  }

  State recordEquals(Class<?> type, Value a, Value b, State state) {
    if (b instanceof OneOf choice) {
      return in.split(choice, state, (option, copy) -> recordEquals(type, a, option, copy));
    }
    boolean isAlike = !b.equals(Value.NULL) && Heap.classOf(b) == type;
    Scalar equal = ir.truth(isAlike);
    State now = state;
    for (Field field : isAlike ? Symbols.instanceFields(type) : List.<Field>of()) {
      Value left = in.heap.get(now, a, field);
      Value right = in.heap.get(now, b, field);
      boolean isNumber = field.getType().isPrimitive();
      now =
          isNumber
              ? callBox(field.getType(), "compare", List.of(left, right), now)
              : objectEquals(left, right, now);
      if (now == null) {
        return null;
      }
      equal = ir.and(equal, ir.compare(isNumber ? "eq" : "ne", now.popScalar(), ir.constant(0)));
    }
    now.push(ir.widen(equal, boolean.class));
    return now;
  }

  /** As {@code Objects.equals}: an object equals itself, whatever its own method says. */
  private State objectEquals(Value a, Value b, State state) {
    if (a instanceof OneOf choice) {
      return in.split(choice, state, (option, copy) -> objectEquals(option, b, copy));
    } else if (b instanceof OneOf choice) {
      return in.split(choice, state, (option, copy) -> objectEquals(a, option, copy));
    } else if (a.equals(Value.NULL)) {
      state.push(ir.widen(same(b, a), boolean.class));
      return state;
    } else if (Symbols.isJdk(Heap.classOf(a))) {
      return callEquals(a, b, state);
    }
    Scalar isSame = sameIfKnown(a, b);
    if (isSame != null) {
      return trueOr(isSame, state, copy -> callEquals(a, b, copy));
    }
    State asked = callEquals(a, b, state);
    return asked == null ? null : trueOr(popTruth(asked), asked, copy -> unequal(a, copy));
  }

  /** What an object finds unequal is another object, provided that it equals itself. */
  private State unequal(Value a, State state) {
    State asked = callEquals(a, a, state);
    if (asked != null) {
      in.require(
          popTruth(asked),
          ("this %s does not equal itself, and has no identity on a device; compare the records'"
                  + " components, not with equals")
              .formatted(Heap.classOf(a).getSimpleName()));
      asked.push(ir.constant(0));
    }
    return asked;
  }

  private State callEquals(Value a, Value b, State state) {
    return in.calls.virtual(Object.class, "equals", EQUALS, List.of(a, b), state);
  }

  private Scalar popTruth(State state) {
    return ir.compare("ne", state.popScalar(), ir.constant(0));
  }

  private State trueOr(Scalar condition, State state, UnaryOperator<State> otherwise) {
    State settled = state.copy();
    settled.push(ir.constant(1));
    return Exits.branch(
            in,
            condition,
            () -> Exits.to(Exits.ONWARD, settled),
            () -> Exits.to(Exits.ONWARD, otherwise.apply(state.copy())))
        .state(Exits.ONWARD);
  }

  State recordHash(Class<?> type, Value record, State state) {
    Scalar result = ir.constant(0);
    State now = state;
    for (Field field : Symbols.instanceFields(type)) {
      now = hash(field.getType(), in.heap.get(now, record, field), now);
      if (now == null) {
        return null;
      }
      Scalar scaled = ir.apply("arith.muli", result, ir.constant(31));
      result = ir.apply("arith.addi", scaled, now.popScalar());
    }
    now.push(result);
    return now;
  }

  /** Takes a number, or a reference that may be null. */
  State hash(Class<?> type, Value value, State state) {
    if (type.isPrimitive()) {
      return callBox(type, "hashCode", List.of(value), state);
    } else if (value instanceof OneOf choice) {
      return in.split(choice, state, (option, copy) -> hash(type, option, copy));
    } else if (value.equals(Value.NULL)) {
      state.push(ir.constant(0));
      return state;
    }
    return in.calls.virtual(Object.class, "hashCode", HASH_CODE, List.of(value), state);
  }

  /** Calls a static method of a primitive's box that makes an int of some numbers. */
  State callBox(Class<?> primitive, String name, List<Value> numbers, State state) {
    var type = MethodType.methodType(int.class, Collections.nCopies(numbers.size(), primitive));
    Class<?> box = type.wrap().parameterType(0);
    return in.calls.direct(box, name, type.describeConstable().orElseThrow(), numbers, state);
  }
}
