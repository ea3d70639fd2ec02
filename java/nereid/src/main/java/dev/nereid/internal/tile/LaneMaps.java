package dev.nereid.internal.tile;

import dev.nereid.internal.scalar.LaneRegion;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.internal.tile.rules.Conversions;
import dev.nereid.internal.tile.rules.Shapes;
import java.util.List;

/** Applies a method of scalar Java to each lane of some tiles. */
final class LaneMaps {
  private LaneMaps() {}

  static Value map(Builder ir, Object function, List<Value> tiles) {
    if (!(function instanceof Aggregate object)
        || object.lambda == null
        || object.parts.length > 0) {
      throw new Refusal(
          "the function must be a static method, or a lambda that captures nothing; pass what it"
              + " needs as further operands");
    }
    var lanes = new LaneRegion(object.lambda.target(), object.lambda.creator(), ir.location);
    var operands = new Value[tiles.size()];
    for (int i = 0; i < operands.length; i++) {
      Element wanted = Element.of(lanes.parameters().get(i));
      if (!widens(Conversions.number(tiles.get(i)), wanted)) {
        throw new Refusal(
            "parameter %d of the function is a %s, which cannot take %s; convert it with to"
                .formatted(i + 1, wanted, tiles.get(i)));
      }
      operands[i] = new Conversions(ir).convert(wanted, tiles.get(i));
    }
    Value[] together = new Shapes(ir).together(operands);
    if (together[0].rank() == 0) {
      throw new Refusal("at least one operand must be a tile with an axis");
    }
    Op map = ir.add("tt.map_elementwise", together).with("function", lanes.toString());
    map.mark = lanes.text();
    return map.addResult(Type.scalar(Element.of(lanes.result())).with(together[0].shape()));
  }

  /** As Java passes an argument. A small float counts as narrower than a float. */
  private static boolean widens(Element from, Element to) {
    return from == to || from != Element.I1 && from.compareTo(to) < 0;
  }
}
