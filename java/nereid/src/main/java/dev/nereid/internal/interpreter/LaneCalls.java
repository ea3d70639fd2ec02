package dev.nereid.internal.interpreter;

import dev.nereid.internal.runtime.Closure;
import java.io.Serializable;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.Arrays;
import java.util.function.Function;

/** Implements {@code map}, by calling the function itself for each lane. */
public final class LaneCalls {
  private LaneCalls() {}

  /** The call passes its boxes on to the function, whose own types say which boxes those are. */
  public static Tile map(Serializable function, Tile[] tiles, Function<Object[], Object> call) {
    MethodTypeDesc type = Closure.of(function).method().invocationType();
    int[] shape = Shapes.common(tiles);
    var operands = new Tile[tiles.length];
    for (int k = 0; k < tiles.length; k++) {
      Tile converted = Lanes.convert(element(type.parameterType(k)), BadLanes.used(tiles[k]));
      operands[k] = Shapes.broadcast(converted, shape);
    }
    return Tile.generate(
        element(type.returnType()),
        shape,
        i -> {
          Object[] boxes =
              Arrays.stream(operands).map(x -> x.element().box(x.lanes()[i])).toArray();
          return Tile.ofScalar(call.apply(boxes)).lanes()[0];
        });
  }

  private static Element element(ClassDesc type) {
    String name = type.displayName().equals("Integer") ? "int" : type.displayName();
    return Arrays.stream(Element.values())
        .filter(element -> element.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow();
  }
}
