package dev.nereid.internal.scalar;

import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.language.Powers;
import dev.nereid.internal.scalar.Inputs.Input;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Chooses what runs in place of a method of the JDK: plain Java, as in {@link StandIns}, or a
 * table.
 */
final class Substitutes {
  /** By method and descriptor, in which {@code [} is any array of numbers. */
  private static final Map<String, String> STAND_INS =
      Map.of(
          "System.arraycopy(Ljava/lang/Object;ILjava/lang/Object;II)V", "arraycopy",
          "Arrays.sort([)V", "sort",
          "Arrays.sort([II)V", "sort",
          "Arrays.equals([[)Z", "equalArrays",
          "Arrays.hashCode([)I", "hashOfArray",
          "Arrays.hashCode([Ljava/lang/Object;)I", "hashOfArray",
          "Objects.checkFromToIndex(III)I", "checkFromToIndex",
          "Objects.checkFromIndexSize(III)I", "checkFromIndexSize",
          "Enum.compareTo(Ljava/lang/Enum;)I", "compareConstants");

  /** The functions of a {@code char} that need the JDK's private tables of Unicode. */
  private static final Set<String> TABULATED =
      Set.of(
          "isDigit",
          "isLetter",
          "isLetterOrDigit",
          "isLowerCase",
          "isUpperCase",
          "isWhitespace",
          "toLowerCase",
          "toUpperCase");

  private static final Map<String, Object> TABLES = new ConcurrentHashMap<>();

  private final Translator in;

  Substitutes(Translator in) {
    this.in = in;
  }

  /** Returns the code that stands in for a method, or null. */
  Code standIn(Class<?> owner, String name, MethodTypeDesc type, int arguments) {
    if (owner == Math.class && name.equals("pow")) {
      return in.members.code(Powers.class, name, type);
    }
    String descriptor = type.descriptorString().replaceAll("\\[[ZBCSIJFD]", "[");
    String wanted = STAND_INS.get(owner.getSimpleName() + "." + name + descriptor);
    if (wanted == null || !Symbols.isJdk(owner)) {
      return null;
    }
    Method method =
        Arrays.stream(StandIns.class.getDeclaredMethods())
            .filter(x -> x.getName().equals(wanted) && x.getParameterCount() == arguments)
            .findFirst()
            .orElseThrow();
    var signature = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
    return in.members.code(StandIns.class, wanted, signature.describeConstable().orElseThrow());
  }

  /** Returns an array of a method's result for each {@code char}, or null. */
  Value table(Class<?> owner, String name, MethodTypeDesc type) {
    if (owner != Character.class
        || !TABULATED.contains(name)
        || !type.parameterList().equals(List.of(ConstantDescs.CD_char))) {
      return null;
    }
    Object table = TABLES.computeIfAbsent(name, Substitutes::tabulate);
    Input input = in.inputs.derive(null, table, "the table of Character." + name, _ -> table);
    return in.heap.fromHost(input, Object.class);
  }

  private static Object tabulate(String name) {
    try {
      Method method = Character.class.getMethod(name, char.class);
      Object table = Array.newInstance(method.getReturnType(), Character.MAX_VALUE + 1);
      for (int letter = 0; letter <= Character.MAX_VALUE; letter++) {
        Array.set(table, letter, method.invoke(null, (char) letter));
      }
      return table;
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
