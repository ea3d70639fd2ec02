package dev.nereid.internal.tile;

import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.codemodel.MethodCode;
import dev.nereid.internal.codemodel.Op.Member;
import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Powers;
import dev.nereid.internal.language.Unary;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.type.TypeElement;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;

/**
 * One call of a method whose code is not read: boxing, arrays, mathematics, and on constants the
 * methods of the JDK's immutable classes, which are simply run.
 */
final class JdkCalls {
  private static final Set<String> IMPURE =
      Set.of("random", "getInteger", "getLong", "getBoolean", "getChars", "forName");
  private static final Set<String> OF_CLASS =
      Set.of(
          "getName",
          "getSimpleName",
          "getTypeName",
          "isPrimitive",
          "isAssignableFrom",
          "toString",
          "equals");

  /** The methods for which {@code StrictMath} promises more than {@code Math} does. */
  private static final Set<String> STRICTER =
      Set.of(
          "cbrt exp expm1 log log10 log1p pow hypot copySign"
              .concat(" sin cos tan asin acos atan atan2 sinh cosh tanh")
              .split(" "));

  private final Evaluation evaluation;
  private final Heap heap;
  private final Frame caller;
  private final Class<?> owner;
  private final Member member;
  private final String name;
  private final MethodTypeDesc type;
  private final Object[] arguments;
  private final boolean isStatic;

  JdkCalls(Evaluation evaluation, Frame caller, Class<?> owner, Member member, Object[] arguments) {
    this.evaluation = evaluation;
    this.heap = evaluation.heap;
    this.caller = caller;
    this.owner = owner;
    this.member = member;
    this.name = member.name();
    this.type = MethodTypeDesc.ofDescriptor(member.descriptor());
    this.arguments = arguments;
    this.isStatic = arguments.length == type.parameterCount();
  }

  /** Tells whether a class has Java that is inlined in place of the JDK's. */
  static boolean isSubstitute(Class<?> type) {
    return type == JdkMethods.class || type == Powers.class;
  }

  /** Returns a constant as string concatenation shows it. */
  static String text(Object value, Class<?> declared) {
    if (!Heap.isConstant(value, declared)) {
      throw new Refusal(
          "a string cannot be built from "
              + Aggregate.describe(value)
              + ", which is only known at run time; pass values to devicePrint after its prefix");
    }
    return String.valueOf(Heap.toJvm(value, declared));
  }

  Object invoke() {
    if (name.equals("<init>")) {
      return construct();
    } else if (owner == System.class && name.equals("arraycopy")) {
      return copyElements();
    } else if (owner == Arrays.class && name.equals("fill") && arguments.length == 2) {
      return fillElements();
    } else if (owner == Objects.class && name.equals("requireNonNull")) {
      return Heap.nonNull(arguments[0], "an object");
    } else if (owner == String.class && name.equals("valueOf") && arguments.length == 1) {
      return text(arguments[0], parameterTypes()[0]);
    }
    Object result = onArrays();
    result = result != null ? result : onIterators();
    result = result != null ? result : onBoxes();
    if (result != null) {
      return result;
    }
    Class<?> pure = pureClass();
    if (pure != null && areConstant()) {
      return run(pure);
    }
    result =
        isStatic
                && (owner == Math.class || owner == StrictMath.class || Element.find(owner) != null)
            ? compute()
            : null;
    if (result == null) {
      throw unsupported(pure != null);
    }
    return result;
  }

  private boolean exists() {
    try {
      return Symbols.isJdk(owner) || owner.getMethod(name, parameterTypes()) != null;
    } catch (NoSuchMethodException _) {
      return false;
    }
  }

  private Refusal unsupported(boolean onConstants) {
    if (!exists()) {
      return Classes.stale(member);
    }
    String why = ": a kernel calls only @CodeReflection methods and the arithmetic of the JDK";
    if (onConstants) {
      why = " unless all its arguments are compile-time constants";
      why += owner == List.class ? "; an array or a record can hold tiles" : "";
    } else if (owner.getPackageName().equals("java.util.stream")) {
      why = "; use a loop";
    } else if (name.startsWith("print")) {
      why = "; use devicePrint";
    }
    return new Refusal(
        "the call of " + owner.getSimpleName() + "." + name + " cannot be compiled" + why);
  }

  private Object construct() {
    if (Throwable.class.isAssignableFrom(owner)) {
      ((Aggregate) arguments[0]).parts[0] = arguments.length > 1 ? arguments[1] : null;
    } else if (owner != Object.class && owner != Record.class) {
      throw new Refusal(
          "the constructor of "
              + owner.getSimpleName()
              + " cannot be compiled; use a record, or a class that extends nothing of the JDK");
    }
    return null;
  }

  private int integer(int index) {
    return Evaluation.constant(arguments[index], "a position in a Java array").intValue();
  }

  private Object copyElements() {
    Object[] from = heap.elements(arguments[0]).clone();
    int length = integer(4);
    if (Math.min(Math.min(integer(1), integer(3)), length) < 0
        || integer(1) > from.length - length
        || integer(3) > heap.elements(arguments[2]).length - length) {
      throw new Refusal("arraycopy reaches outside an array");
    }
    for (int i = 0; i < length; i++) {
      heap.store((Aggregate) arguments[2], integer(3) + i, from[integer(1) + i]);
    }
    return null;
  }

  private Object fillElements() {
    int length = heap.elements(arguments[0]).length;
    evaluation.spend(length);
    for (int i = 0; i < length; i++) {
      heap.store((Aggregate) arguments[0], i, arguments[1]);
    }
    return null;
  }

  private Object onArrays() {
    if (owner.isArray() && name.equals("clone")) {
      return heap.array(owner, heap.elements(arguments[0]));
    } else if (owner.isEnum() && isStatic && name.equals("values")) {
      return heap.array(owner.arrayType(), (Object[]) owner.getEnumConstants());
    } else if (owner.isEnum() && isStatic && name.equals("valueOf")) {
      return Classes.constant(owner, (String) arguments[0]);
    } else if (owner == Arrays.class && name.equals("copyOf") && arguments.length == 2) {
      Object[] from = heap.elements(arguments[0]);
      Aggregate copy = heap.newArray(Classes.of(arguments[0]), List.of(arguments[1]));
      System.arraycopy(from, 0, copy.parts, 0, Math.min(from.length, copy.parts.length));
      return copy;
    }
    return null;
  }

  /** An iterator over a constant list holds the list and a position. */
  private Object onIterators() {
    if (name.equals("iterator") && isConstantList(owner)) {
      return heap.array(Iterator.class, arguments[0], evaluation.ir.constant(0));
    } else if (owner != Iterator.class) {
      return null;
    }
    var iterator = (Aggregate) arguments[0];
    var list = (List<?>) iterator.parts[0];
    int at = Evaluation.constant(iterator.parts[1], "the position in a list").intValue();
    if (name.equals("hasNext")) {
      return evaluation.ir.constant(at < list.size() ? 1 : 0);
    } else if (!name.equals("next") || at == list.size()) {
      return null;
    }
    heap.store(iterator, 1, evaluation.ir.constant(at + 1));
    return heap.fromJvm(list.get(at), Object.class);
  }

  static boolean isConstantList(Class<?> type) {
    return List.class.isAssignableFrom(type)
        && type.getName().startsWith("java.util.ImmutableCollections$List");
  }

  private Object onBoxes() {
    Element element = owner == Character.class ? Element.I32 : Element.find(owner);
    if (element == null || arguments.length != 1) {
      return null;
    } else if (isStatic
        && arguments[0] instanceof Value scalar
        && type.parameterType(0).isPrimitive()) {
      if (name.equals("valueOf")) {
        Value converted = evaluation.conversions.convert(element, scalar);
        return new Aggregate(owner, new Object[] {converted}, null, null);
      } else if (name.equals("ofBits")) {
        Value bits =
            evaluation.conversions.convert(element.bits == 8 ? Element.I8 : Element.I16, scalar);
        return Aggregate.box(evaluation.conversions.bitcast(element, bits));
      }
    } else if (!isStatic && (name.endsWith("Value") || name.equals("bits"))) {
      Value scalar = Aggregate.unboxed(arguments[0]);
      Class<?> to = Symbols.resolve(type.returnType(), Object.class);
      if (to == char.class) {
        return scalar;
      }
      return evaluation.scalars.widen(
          name.equals("bits")
              ? evaluation.conversions.bitcast(Element.of(to), scalar)
              : evaluation.conversions.convert(Element.of(to), scalar));
    }
    return null;
  }

  /** Returns a public class through which the method may be run now, or null. */
  private Class<?> pureClass() {
    if (IMPURE.contains(name)) {
      return null;
    } else if (Enum.class.isAssignableFrom(owner)) {
      return isStatic ? null : Enum.class;
    } else if (owner == List.class && name.equals("of") || isConstantList(owner)) {
      return name.endsWith("terator") ? null : List.class;
    }
    boolean pure =
        owner == Math.class
            || owner == StrictMath.class
            || owner == String.class
            || owner == Character.class
            || owner == Class.class && OF_CLASS.contains(name)
            || owner == Objects.class && name.equals("equals")
            || owner == Arrays.class && (name.equals("toString") || name.equals("equals"))
            || Element.find(owner) != null && Symbols.isJdk(owner)
            || TypeElement.class.isAssignableFrom(owner);
    return pure ? owner : null;
  }

  private Class<?>[] parameterTypes() {
    var types = new Class<?>[type.parameterCount()];
    for (int i = 0; i < types.length; i++) {
      types[i] = Symbols.resolve(type.parameterType(i), caller.method.owner());
    }
    return types;
  }

  private boolean areConstant() {
    Class<?>[] types = parameterTypes();
    int first = isStatic ? 0 : 1;
    boolean constant = isStatic || Heap.isConstant(arguments[0], Object.class);
    for (int i = 0; i < types.length; i++) {
      constant &= Heap.isConstant(arguments[first + i], types[i]);
    }
    return constant;
  }

  private Object run(Class<?> through) {
    Class<?>[] types = parameterTypes();
    var values = new Object[types.length];
    for (int i = 0; i < types.length; i++) {
      values[i] = Heap.toJvm(arguments[i + (isStatic ? 0 : 1)], types[i]);
    }
    try {
      Method method = through.getMethod(name, types);
      Object result =
          method.invoke(isStatic ? null : Heap.toJvm(arguments[0], Object.class), values);
      return heap.fromJvm(result, method.getReturnType());
    } catch (InvocationTargetException e) {
      throw new Refusal(
          "the call of " + through.getSimpleName() + "." + name + " throws " + e.getCause());
    } catch (ReflectiveOperationException _) {
      throw unsupported(false);
    }
  }

  /** Returns null if the method has no form for the device. */
  private Object compute() {
    if (owner == StrictMath.class && STRICTER.contains(name)) {
      throw new Refusal("a device cannot give the bits of StrictMath." + name + "; use Math");
    }
    // A printed code model shows a power as one operation.
    Class<?> source =
        name.equals("pow") && !evaluation.ir.isCodeModel ? Powers.class : JdkMethods.class;
    String spelling = name.equals("IEEEremainder") ? "ieeeRemainder" : name;
    MethodCode substitute = ClassCode.of(source).method(spelling, member.descriptor());
    if (substitute != null) {
      return evaluation.calls.inline(caller, substitute, arguments);
    }
    var in = new Value[arguments.length];
    for (int i = 0; i < in.length; i++) {
      if (!type.parameterType(i).isPrimitive()) {
        return null;
      }
      in[i] = (Value) arguments[i];
    }
    return switch (name) {
      case "abs",
          "floor",
          "ceil",
          "rint",
          "sqrt",
          "cbrt",
          "exp",
          "expm1",
          "log",
          "log10",
          "log1p",
          "sin",
          "cos",
          "tan",
          "asin",
          "acos",
          "atan",
          "sinh",
          "cosh",
          "tanh" ->
          evaluation.arithmetic.unary(Unary.valueOf(name.toUpperCase(Locale.ROOT)), in[0]);
      case "min", "max", "pow", "atan2", "hypot" ->
          evaluation.arithmetic.binary(Binary.valueOf(name.toUpperCase(Locale.ROOT)), in[0], in[1]);
      case "fma" -> evaluation.arithmetic.fma(in[0], in[1], in[2]);
      case "unsignedMultiplyHigh" -> evaluation.ir.apply("tt.mulhiui", in);
      case "divideUnsigned" -> evaluation.ir.apply("arith.divui", in);
      case "remainderUnsigned" -> evaluation.ir.apply("arith.remui", in);
      case "floatToRawIntBits", "intBitsToFloat", "doubleToRawLongBits", "longBitsToDouble" ->
          evaluation.conversions.bitcast(
              Element.of(Symbols.resolve(type.returnType(), Object.class)), in[0]);
      default -> null;
    };
  }
}
