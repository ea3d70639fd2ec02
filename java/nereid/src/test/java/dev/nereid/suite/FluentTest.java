package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Tensor;
import dev.nereid.Triton;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each fluent form is its static form, so the rest of the suite may use either. */
class FluentTest {
  /** These have another name or order as static forms, or need memory; other tests use them. */
  private static final Set<String> APART =
      Set.of("to", "toUnsigned", "bitcast", "eq", "ne", "lt", "le", "gt", "ge", "load", "where");

  /** Their static forms take booleans and numbers alike, as an {@code Object}. */
  private static final Set<String> OF_BITS = Set.of("and", "or", "xor", "shl", "shr", "ushr");

  private static final Set<String> OF_FLOATS = Set.of("dot", "fma");

  static Stream<Method> fluentForms() {
    return Arrays.stream(Tensor.class.getDeclaredMethods())
        .filter(method -> Modifier.isPublic(method.getModifiers()))
        .filter(method -> Set.of(Tensor.class, Tensor[].class).contains(method.getReturnType()))
        .filter(method -> !APART.contains(method.getName()));
  }

  @ParameterizedTest
  @MethodSource("fluentForms")
  void givesWhatTheStaticFormGives(Method fluent) throws ReflectiveOperationException {
    String name = fluent.getName();
    Class<?>[] declared = fluent.getParameterTypes();
    Object[] arguments = new Object[declared.length];
    Arrays.setAll(arguments, i -> sample(name, declared[i], i + 1));
    Class<?>[] types = OF_BITS.contains(name) ? new Class<?>[] {Object.class} : declared;
    Tensor receiver = tile(name, 0);
    Method twin =
        Arrays.stream(Triton.class.getMethods())
            .filter(
                each ->
                    each.getName().equals(name) && each.getReturnType() == fluent.getReturnType())
            .filter(each -> each.getParameterTypes()[0].isInstance(receiver))
            .filter(
                each ->
                    Arrays.equals(
                        each.getParameterTypes(),
                        1,
                        each.getParameterCount(),
                        types,
                        0,
                        types.length))
            .findAny()
            .orElseThrow();
    Object[] all = Stream.concat(Stream.of(receiver), Arrays.stream(arguments)).toArray();
    assertEquals(
        Arrays.deepToString(new Object[] {twin.invoke(null, all)}),
        Arrays.deepToString(new Object[] {fluent.invoke(receiver, arguments)}));
  }

  private static Tensor tile(String name, int position) {
    Tensor tile = arange(0, 4).add(position).mul(3).mod(7).sub(2).reshape(2, 2);
    if (name.equals("histogram") && position == 0 || name.equals("gather") && position == 1) {
      return tile.and(name.equals("gather") ? 1 : 0);
    }
    if (name.equals("any") || name.equals("all")) {
      return tile.gt(0);
    }
    tile = name.equals("clamp") && position == 2 ? tile.maximum(tile(name, 1)) : tile;
    return OF_FLOATS.contains(name) ? tile.to(float.class) : tile;
  }

  private static Object sample(String name, Class<?> type, int position) {
    if (type == Object.class || type == Number.class || type == Tensor.class) {
      return name.equals("histogram") ? tile(name, position).gt(0) : tile(name, position);
    }
    return Map.<Class<?>, Object>of(
            int.class,
            position == 1 ? 1 : 0,
            boolean.class,
            true,
            char.class,
            ',',
            int[].class,
            name.equals("permute") ? new int[] {1, 0} : new int[] {1, 2, 2},
            CompareKind.class,
            CompareKind.LessThan,
            Precision.class,
            Precision.TF32,
            BinaryOperator.class,
            (BinaryOperator<Tensor>) Triton::add)
        .get(type);
  }
}
