package dev.nereid.internal.scalar;

import dev.nereid.Atomics;
import dev.nereid.Buffer;
import dev.nereid.DeviceArray;
import dev.nereid.SpecialFunctions;
import dev.nereid.internal.language.Powers;
import dev.nereid.internal.scalar.Value.Host;
import dev.nereid.internal.scalar.Value.Known;
import dev.nereid.internal.scalar.Value.Memory;
import dev.nereid.internal.scalar.Value.Opaque;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** The methods that become operations of the IR, in place of their bytecode. */
final class Intrinsics {
  /** What {@code StrictMath} shares with {@code Math}: the functions that have one right answer. */
  private static final Set<String> EXACT =
      Set.of("abs", "min", "max", "sqrt", "floor", "ceil", "rint", "fma", "IEEEremainder");

  private final Translator in;
  private final Emitter ir;
  private final Buffers buffers;
  private final DeviceArrays deviceArrays;

  Intrinsics(Translator in) {
    this.in = in;
    this.ir = in.ir;
    this.buffers = new Buffers(in);
    this.deviceArrays = new DeviceArrays(in);
  }

  static boolean takesMemory(Class<?> owner) {
    return owner == Atomics.class;
  }

  /** Pushes any result and returns true, or returns false for any other method. */
  boolean invoke(
      Class<?> owner, String name, MethodTypeDesc type, List<Value> arguments, State state) {
    if (owner == Buffer.class && name.startsWith("set")) {
      buffers.store(
          state, arguments.get(0), arguments.get(1), type.parameterType(1), arguments.get(2));
      return true;
    } else if (owner == DeviceArray.class && name.startsWith("set")) {
      Host buffer = deviceArrays.buffer(arguments.getFirst());
      Scalar offset = deviceArrays.offset(arguments.subList(0, arguments.size() - 1), state);
      buffers.store(state, buffer, offset, type.parameterList().getLast(), arguments.getLast());
      return true;
    } else if (owner == System.class && name.equals("arraycopy")) {
      return in.arrays.copyShortRange(state, arguments);
    }
    Value result = evaluate(owner, name, type, arguments, state);
    if (result != null) {
      state.push(result);
    }
    return result != null;
  }

  private Value evaluate(
      Class<?> owner, String name, MethodTypeDesc type, List<Value> arguments, State state) {
    if (owner == Atomics.class) {
      return atomic(name, type, arguments);
    } else if (owner == Buffer.class && name.startsWith("get")) {
      return buffers.load(state, arguments.getFirst(), arguments.get(1), type.returnType());
    } else if (owner == Buffer.class) {
      return buffers.describe(name, arguments);
    } else if (owner == DeviceArray.class && name.startsWith("get")) {
      Host buffer = deviceArrays.buffer(arguments.getFirst());
      return buffers.load(state, buffer, deviceArrays.offset(arguments, state), type.returnType());
    } else if (owner == DeviceArray.class) {
      return deviceArrays.describe(name, arguments, state);
    } else if (owner == Enum.class && name.equals("ordinal")) {
      return ir.constant(((Enum<?>) ((Known) arguments.getFirst()).object()).ordinal());
    } else if (owner == Enum.class && name.equals("equals")) {
      return ir.widen(in.equality.same(arguments.get(0), arguments.get(1)), boolean.class);
    } else if (owner == Object.class && name.equals("getClass")) {
      Class<?> actual = Heap.classOf(arguments.getFirst());
      // A lambda that the body makes has only its interface.
      return actual.isInterface() ? null : new Known(actual);
    } else if (owner == String.class && Set.of("format", "formatted", "valueOf").contains(name)) {
      String text = DynamicCalls.text(arguments.getFirst());
      return new Opaque(String.class, text == null ? "..." : text);
    } else if (name.startsWith("$SWITCH_TABLE$")) {
      return switchTable(owner, name, state);
    } else if (!arguments.stream().allMatch(Scalar.class::isInstance)) {
      return null;
    }
    Scalar[] x = arguments.toArray(Scalar[]::new);
    if (owner == Math.class || owner == StrictMath.class && EXACT.contains(name)) {
      return math(name, x);
    } else if (owner == Powers.class && name.equals("nearPower")) {
      return nearPower(x[0], x[1]);
    } else if (owner == SpecialFunctions.class) {
      return special(name, x);
    } else if (owner == Objects.class && name.equals("checkIndex")) {
      Scalar natural = ir.compare("sge", x[0], ir.constant(x[0].type, 0));
      in.require(ir.and(natural, ir.compare("slt", x[0], x[1])), "IndexOutOfBoundsException");
      return x[0];
    }
    return Heap.unboxed(owner).isPrimitive() ? ofBox(Heap.unboxed(owner), name, x) : null;
  }

  private Value math(String name, Scalar[] x) {
    if (name.equals("random")) {
      throw ir.refuse("Math.random cannot run on a device; use RandomStream");
    }
    boolean isFloat = x[0].type.isFloat();
    return switch (name) {
      case "abs" -> ir.apply(isFloat ? "math.absf" : "math.absi", x);
      case "min", "max" -> ir.apply("arith." + name + (isFloat ? "imumf" : "si"), x);
      case "sqrt" -> ir.apply("tt.precise_sqrt", x);
      case "rint" -> ir.apply("math.roundeven", x);
      case "floor", "ceil", "fma", "cbrt", "exp", "expm1", "log", "log10", "log1p" ->
          ir.apply("math." + name, x);
      case "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh" ->
          ir.apply("math." + name, x);
      case "hypot" -> ir.extern("__nv_hypot", x);
      case "IEEEremainder" -> ir.extern("__nv_remainder", x);
      case "pow" -> power(x[0], x[1]);
      case "unsignedMultiplyHigh" -> ir.apply("tt.mulhiui", x);
      default -> null;
    };
  }

  /** Returns null if the power may be one of those that {@link Powers} makes exact. */
  private Scalar power(Scalar base, Scalar exponent) {
    if (exponent == ir.constant(2.0)) {
      return ir.unfused("arith.mulf", base, base);
    }
    double constant = Double.longBitsToDouble(exponent.payload);
    boolean isFraction = exponent.isConstant() && constant != Math.rint(constant);
    return isFraction && constant != 0.5 ? nearPower(base, exponent) : null;
  }

  /** Unlike C's, Java's power of 1 or -1 is NaN unless the exponent is finite. */
  private Scalar nearPower(Scalar base, Scalar exponent) {
    Scalar isUnit = ir.compare("oeq", ir.apply("math.absf", base), ir.constant(1.0));
    Scalar isWild =
        ir.compare("uge", ir.apply("math.absf", exponent), ir.constant(Double.POSITIVE_INFINITY));
    return ir.select(
        ir.and(isUnit, isWild), ir.constant(Double.NaN), ir.apply("math.powf", base, exponent));
  }

  private Value special(String name, Scalar[] x) {
    return switch (name) {
      case "erf" -> ir.apply("math.erf", x);
      case "erfc" -> ir.extern("__nv_erfc", x);
      case "normalCdf" -> ir.extern("__nv_normcdf", x);
      case "inverseNormalCdf" -> ir.extern("__nv_normcdfinv", x);
      default -> null;
    };
  }

  private Value ofBox(Class<?> primitive, String name, Scalar[] x) {
    return switch (name) {
      case "valueOf" -> Heap.box(primitive, x[0]);
      case "floatToRawIntBits" -> ir.cast("arith.bitcast", x[0], Type.I32);
      case "intBitsToFloat" -> ir.cast("arith.bitcast", x[0], Type.F32);
      case "doubleToRawLongBits" -> ir.cast("arith.bitcast", x[0], Type.I64);
      case "longBitsToDouble" -> ir.cast("arith.bitcast", x[0], Type.F64);
      case "floatToFloat16" -> {
        Scalar half = ir.convert(x[0], Type.F16);
        yield ir.convert(ir.cast("arith.bitcast", half, Type.I16), Type.I32);
      }
      case "float16ToFloat" ->
          ir.convert(ir.cast("arith.bitcast", ir.convert(x[0], Type.I16), Type.F16), Type.F32);
      case "bitCount" -> ir.convert(ir.apply("math.ctpop", x), Type.I32);
      case "numberOfLeadingZeros" -> ir.convert(ir.apply("math.ctlz", x), Type.I32);
      case "numberOfTrailingZeros" -> ir.convert(ir.apply("math.cttz", x), Type.I32);
      default -> null;
    };
  }

  private Value atomic(String name, MethodTypeDesc type, List<Value> arguments) {
    Value target = arguments.getFirst();
    Memory array =
        switch (target) {
          case Memory memory -> memory;
          case Host _ -> buffers.elements(target, type.returnType());
          default -> throw ir.refuse("Atomics needs an array or a buffer that the body captures");
        };
    List<Scalar> operands = arguments.stream().skip(2).map(Scalar.class::cast).toList();
    boolean isFloat = operands.getFirst().type.isFloat();
    String kind =
        switch (name) {
          case "compareAndExchange" -> "tt.atomic_cas acq_rel,";
          case "exchange" -> "tt.atomic_rmw exch, acq_rel,";
          case "add" -> "tt.atomic_rmw " + (isFloat ? "fadd" : "add") + ", relaxed,";
          default -> "tt.atomic_rmw " + name + ", relaxed,";
        };
    return in.arrays.update(array, Buffers.index(arguments.get(1)), kind, operands);
  }

  /** Eclipse's compiler builds the table of an enum switch in a method. */
  private Value switchTable(Class<?> owner, String name, State state) {
    try {
      Method method = owner.getDeclaredMethod(name);
      method.setAccessible(true);
      return in.heap.switchTable(state, (int[]) method.invoke(null));
    } catch (ReflectiveOperationException e) {
      throw ir.refuse("the table of this switch cannot be read: " + e);
    }
  }
}
