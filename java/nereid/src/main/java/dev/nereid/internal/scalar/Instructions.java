package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Value.Comparison;
import dev.nereid.internal.scalar.Value.Known;
import dev.nereid.internal.scalar.Value.OneOf;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.ArrayStoreInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.ConvertInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.IncrementInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.MonitorInstruction;
import java.lang.classfile.instruction.NewMultiArrayInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.NewPrimitiveArrayInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.classfile.instruction.NopInstruction;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.classfile.instruction.StackInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.classfile.instruction.TypeCheckInstruction;
import java.lang.constant.ClassDesc;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Executes the instructions of one method that do not jump. */
final class Instructions {
  private final Translator in;
  private final Emitter ir;
  private final Code code;

  Instructions(Translator in, Code code) {
    this.in = in;
    this.ir = in.ir;
    this.code = code;
  }

  /** Returns the state afterwards, which may be the same object; null if it always throws. */
  State execute(Instruction instruction, State state) {
    in.spend();
    int depth = subjectDepth(instruction);
    if (depth < 0) {
      return executePlain(instruction, state);
    }
    int at = state.stack.size() - 1 - depth;
    if (state.stack.get(at) instanceof OneOf choice) {
      return in.split(
          choice,
          state,
          (option, copy) -> {
            copy.stack.set(at, option);
            return execute(instruction, copy);
          });
    } else if (state.stack.get(at).equals(Value.NULL)
        && !(instruction instanceof TypeCheckInstruction)) {
      return in.fail("NullPointerException");
    }
    return executePlain(instruction, state);
  }

  /** Returns how deep in the stack the object is that an instruction looks into, or -1. */
  private static int subjectDepth(Instruction instruction) {
    return switch (instruction) {
      case ArrayLoadInstruction _ -> 1;
      case ArrayStoreInstruction _ -> 2;
      case TypeCheckInstruction _ -> 0;
      default ->
          switch (instruction.opcode()) {
            case GETFIELD, ARRAYLENGTH -> 0;
            case PUTFIELD -> 1;
            default -> -1;
          };
    };
  }

  private State executePlain(Instruction instruction, State state) {
    switch (instruction) {
      case LoadInstruction load -> state.push(state.locals.get(load.slot()));
      case StoreInstruction store -> state.locals.set(store.slot(), state.pop());
      case IncrementInstruction step -> {
        Scalar old = (Scalar) state.locals.get(step.slot());
        state.locals.set(step.slot(), ir.apply("arith.addi", old, ir.constant(step.constant())));
      }
      case ConstantInstruction constant -> state.push(constant(constant));
      case StackInstruction _ -> shuffle(instruction.opcode(), state);
      case ConvertInstruction convert -> {
        Class<?> to = resolve(convert.toType().upperBound());
        state.push(ir.widen(ir.convert(state.popScalar(), Type.stored(to)), to));
      }
      case OperatorInstruction _ -> state.push(operate(instruction.opcode(), state));
      case ArrayLoadInstruction _ -> {
        Scalar index = state.popScalar();
        state.push(in.arrays.load(state, state.pop(), index));
      }
      case ArrayStoreInstruction _ -> {
        List<Value> operands = state.pop(3);
        in.arrays.store(state, operands.get(0), (Scalar) operands.get(1), operands.get(2));
      }
      case FieldInstruction access -> access(access, state);
      case NewObjectInstruction create ->
          state.push(in.heap.create(state, resolve(create.className().asSymbol())));
      case NewPrimitiveArrayInstruction create ->
          newArray(create.typeKind().upperBound().arrayType(), 1, state);
      case NewReferenceArrayInstruction create ->
          newArray(create.componentType().asSymbol().arrayType(), 1, state);
      case NewMultiArrayInstruction create ->
          newArray(create.arrayType().asSymbol(), create.dimensions(), state);
      case TypeCheckInstruction test -> {
        return testType(test, state);
      }
      case InvokeInstruction call -> {
        return in.calls.invoke(call, code, state);
      }
      case InvokeDynamicInstruction call -> {
        return new DynamicCalls(in, code.owner()).invoke(call, state);
      }
      case NopInstruction _ -> {}
      case MonitorInstruction _ -> throw ir.refuse("a device cannot synchronize; use Atomics");
      default -> throw unsupported(instruction.opcode());
    }
    return state;
  }

  private RuntimeException unsupported(Opcode opcode) {
    return ir.refuse("the instruction " + opcode.name().toLowerCase(Locale.ROOT) + " is not known");
  }

  private Class<?> resolve(ClassDesc name) {
    return in.members.resolve(name, code.owner());
  }

  private Value constant(ConstantInstruction instruction) {
    if (instruction.opcode() == Opcode.ACONST_NULL) {
      return Value.NULL;
    }
    return switch ((Object) instruction.constantValue()) {
      case Number number -> ir.constant(number);
      case String text -> new Known(text);
      case ClassDesc name -> new Known(resolve(name));
      default -> throw ir.refuse("the constant " + instruction.constantValue() + " is not known");
    };
  }

  private void newArray(ClassDesc type, int dimensions, State state) {
    state.push(in.arrays.create(state, resolve(type), state.pop(dimensions)));
  }

  private State testType(TypeCheckInstruction test, State state) {
    Value value = state.pop();
    Class<?> wanted = resolve(test.type().asSymbol());
    boolean isNull = value.equals(Value.NULL);
    boolean fits = !isNull && wanted.isAssignableFrom(Heap.classOf(value));
    if (test.opcode() == Opcode.INSTANCEOF) {
      Scalar exists = ir.not(in.equality.same(value, Value.NULL));
      state.push(ir.widen(ir.and(ir.truth(fits), exists), boolean.class));
    } else if (fits || isNull) {
      state.push(value);
    } else {
      return in.fail("ClassCastException");
    }
    return state;
  }

  private void access(FieldInstruction access, State state) {
    Field field = in.members.field(resolve(access.owner().asSymbol()), access.name().stringValue());
    switch (access.opcode()) {
      case GETSTATIC -> state.push(in.heap.getStatic(state, field));
      case GETFIELD -> state.push(in.heap.get(state, state.pop(), field));
      case PUTFIELD -> {
        Value value = state.pop();
        in.heap.put(state, state.pop(), field, value);
      }
      default -> in.heap.put(state, null, field, state.pop());
    }
  }

  private static void shuffle(Opcode opcode, State state) {
    String name = opcode.name();
    List<Value> top = popWords(state, name.startsWith("2", 3) ? 2 : 1);
    if (opcode == Opcode.SWAP) {
      state.stack.addAll(state.stack.size() - 1, top);
    } else if (name.startsWith("DUP")) {
      List<Value> under = popWords(state, name.endsWith("X2") ? 2 : name.endsWith("X1") ? 1 : 0);
      state.stack.addAll(top);
      state.stack.addAll(under);
      state.stack.addAll(top);
    }
  }

  private static List<Value> popWords(State state, int words) {
    var values = new ArrayList<Value>();
    for (int left = words; left > 0; ) {
      values.addFirst(state.pop());
      left -= values.getFirst() instanceof Scalar x && x.type.bits == Long.SIZE ? 2 : 1;
    }
    return values;
  }

  private Value operate(Opcode opcode, State state) {
    if (opcode == Opcode.ARRAYLENGTH) {
      return in.arrays.length(state, state.pop());
    }
    String name = opcode.name().substring(1).toLowerCase(Locale.ROOT);
    Scalar b = state.popScalar();
    if (name.equals("neg")) {
      return b.type.isFloat()
          ? ir.apply("arith.negf", b)
          : ir.apply("arith.subi", ir.constant(b.type, 0), b);
    }
    Scalar a = state.popScalar();
    if (name.startsWith("cmp")) {
      return new Comparison(a, b, name.equals("cmpg") ? 1 : -1);
    } else if (a.type.isFloat()) {
      boolean isQuotient = name.equals("div") || name.equals("rem");
      // In a reduction, arith.divf is not correctly rounded.
      String operation = name.equals("div") ? "tt.precise_divf" : "arith." + name + "f";
      return isQuotient ? ir.apply(operation, a, b) : ir.unfused(operation, a, b);
    }
    return switch (name) {
      case "div", "rem" -> {
        in.require(ir.compare("ne", b, ir.constant(b.type, 0)), "ArithmeticException: / by zero");
        yield ir.apply("arith." + name + "si", a, b);
      }
      case "shl" -> shift("arith.shli", a, b);
      case "shr" -> shift("arith.shrsi", a, b);
      case "ushr" -> shift("arith.shrui", a, b);
      default -> ir.apply("arith." + name + "i", a, b);
    };
  }

  private Scalar shift(String operation, Scalar x, Scalar count) {
    Scalar masked = ir.apply("arith.andi", count, ir.constant(x.type.bits - 1));
    return ir.apply(operation, x, ir.convert(masked, x.type));
  }
}
