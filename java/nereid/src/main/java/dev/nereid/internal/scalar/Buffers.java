package dev.nereid.internal.scalar;

import dev.nereid.Buffer;
import dev.nereid.Cell;
import dev.nereid.internal.language.FloatFormat;
import dev.nereid.internal.runtime.ElementType;
import dev.nereid.internal.scalar.Inputs.Input;
import dev.nereid.internal.scalar.Value.Host;
import dev.nereid.internal.scalar.Value.Known;
import dev.nereid.internal.scalar.Value.Memory;
import dev.nereid.internal.scalar.Value.Struct;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.util.List;

/** Reads and writes a {@link Buffer} as an array. One of small floats is an array of their bits. */
final class Buffers {
  private static final MethodTypeDesc WIDEN = MethodTypeDesc.ofDescriptor("(I)F");
  private static final MethodTypeDesc NARROW = MethodTypeDesc.ofDescriptor("(F)I");

  private final Translator in;
  private final Emitter ir;

  Buffers(Translator in) {
    this.in = in;
    this.ir = in.ir;
  }

  /** Returns the result of a method that touches no element. */
  Value describe(String name, List<Value> arguments) {
    Input buffer = ((Host) arguments.getFirst()).input();
    return switch (name) {
      case "length" ->
          in.heap.fromHost(
              in.inputs.derive(buffer, name, buffer.name + ".length", x -> ((Buffer) x).length()),
              long.class);
      case "at" -> cell(arguments.getFirst(), arguments.get(1));
      default -> throw ir.refuse("the call of Buffer." + name + " cannot run on a device");
    };
  }

  static Value cell(Value buffer, Value index) {
    return new Struct(Cell.class, null, List.of(buffer, index));
  }

  Value load(State state, Value buffer, Value index, ClassDesc type) {
    ElementType element = elementOf(buffer);
    if (element.format() == null || !type.equals(ConstantDescs.CD_float)) {
      return in.arrays.load(state, elements(buffer, type), index(index));
    }
    Value bits = in.arrays.load(state, elements(buffer, bitsOf(element)), index(index));
    return convert(state, element, "widen", WIDEN, bits);
  }

  void store(State state, Value buffer, Value index, ClassDesc type, Value value) {
    ElementType element = elementOf(buffer);
    if (element.format() == null || !type.equals(ConstantDescs.CD_float)) {
      in.arrays.store(state, elements(buffer, type), index(index), value);
    } else if (element.bytes() == 1) {
      throw ir.refuse(element.whyNoFloatStore());
    } else {
      Value bits = convert(state, element, "narrow", NARROW, value);
      in.arrays.store(state, elements(buffer, bitsOf(element)), index(index), bits);
    }
  }

  private Value convert(State state, ElementType small, String name, MethodTypeDesc type, Value x) {
    var arguments = List.of(new Known(small.format()), x);
    return in.calls.direct(FloatFormat.class, name, type, arguments, state).pop();
  }

  private static ElementType elementOf(Value buffer) {
    return ElementType.of(((Host) buffer).input().element);
  }

  private static ClassDesc bitsOf(ElementType small) {
    return small.bytes() == 1 ? ConstantDescs.CD_byte : ConstantDescs.CD_short;
  }

  /** Returns a buffer as an array of some type. The launch refuses a buffer of another. */
  Memory elements(Value buffer, ClassDesc type) {
    Class<?> primitive = in.members.resolve(type, Object.class);
    Input input = ((Host) buffer).input();
    if (elementOf(buffer).format() != null && type.equals(bitsOf(elementOf(buffer)))) {
      input = in.inputs.derive(input, "bits", input.name, x -> ((Buffer) x).as(primitive));
    }
    return new Memory(input, primitive.arrayType(), null, null, List.of());
  }

  /** An index that was an int stays one. */
  static Scalar index(Value value) {
    Scalar index = (Scalar) value;
    boolean wasInt = index.operation.equals("arith.extsi") && index.type == Type.I64;
    return wasInt ? index.operands.getFirst() : index;
  }
}
