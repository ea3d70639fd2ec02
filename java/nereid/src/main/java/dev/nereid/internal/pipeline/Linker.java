package dev.nereid.internal.pipeline;

import dev.nereid.Buffer;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Queue;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.scalar.Arguments;
import dev.nereid.internal.scalar.LinkedFunction;
import dev.nereid.internal.tile.TileModel;
import dev.nereid.internal.tile.ir.Linkage;
import dev.nereid.type.ConstantType;
import dev.nereid.type.JavaType;
import dev.nereid.type.PtrType;
import dev.nereid.type.TypeElement;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Launches a tile kernel with the user's lambdas compiled into it. */
final class Linker {
  private final Method method;
  private final Class<?>[] declared;
  private final boolean[] isConstant;

  Linker(Class<?> owner, String name) {
    method =
        Arrays.stream(owner.getDeclaredMethods())
            .filter(candidate -> candidate.getName().equals(name))
            .findFirst()
            .orElseThrow();
    declared = method.getParameterTypes();
    isConstant = new boolean[declared.length];
    Parameter[] parameters = method.getParameters();
    for (int i = 0; i < isConstant.length; i++) {
      isConstant[i] = parameters[i].isAnnotationPresent(Constant.class);
    }
  }

  /** A kernel with its arguments, the last of which are what the lambdas have captured. */
  record Bound(Kernel kernel, Object[] arguments, List<Arguments> captured) {}

  /** Takes an argument for each of the method's parameters. */
  void launch(
      Queue queue, int programs, int warps, List<LinkedFunction> functions, Object... given) {
    Bound bound = bind(warps, functions, given);
    queue.launch(bound.kernel, Grid.of(programs), bound.arguments);
    bound.captured.forEach(Arguments::drain);
  }

  Bound bind(int warps, List<LinkedFunction> functions, Object... given) {
    var types = new ArrayList<TypeElement>();
    var arguments = new ArrayList<Object>();
    for (int i = 0; i < given.length; i++) {
      types.add(typeOf(i, given[i]));
      if (!isConstant[i]) {
        arguments.add(given[i]);
      }
    }
    var captured = new ArrayList<Arguments>();
    for (LinkedFunction function : functions) {
      captured.add(function.arguments());
      arguments.addAll(captured.getLast().list());
    }
    List<Object> key = List.of(this, warps, types, functions.getFirst().identity());
    Kernel kernel = functions.getLast().kernel(key, () -> link(types, functions).withWarps(warps));
    return new Bound(kernel, arguments.toArray(), captured);
  }

  private TypeElement typeOf(int position, Object argument) {
    JavaType type = JavaType.of(declared[position]);
    if (declared[position] != Ptr.class) {
      return isConstant[position] ? new ConstantType(type, argument) : type;
    }
    return new PtrType(
        JavaType.of(
            argument instanceof Buffer buffer
                ? buffer.element()
                : ((Elements) argument).element().javaClass()));
  }

  private Kernel link(List<TypeElement> types, List<LinkedFunction> functions) {
    var linkage = new Linkage(functions.stream().map(LinkedFunction::text).toList());
    return Kernel.ofIr(TileModel.of(method, types, linkage).toMlir());
  }
}
