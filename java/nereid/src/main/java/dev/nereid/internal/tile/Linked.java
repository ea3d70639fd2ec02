package dev.nereid.internal.tile;

import dev.nereid.Tensor;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Linkage;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.internal.tile.rules.Shapes;
import java.util.List;
import java.util.StringJoiner;

/**
 * Lets one of Nereid's own kernels call a function of its {@link Linkage}, such as a user's lambda.
 */
public final class Linked {
  private Linked() {}

  /**
   * Calls a function for each lane of the operands, or once if they are all scalars. The compiler
   * knows this method by name, and the interpreter cannot run it.
   */
  public static Tensor[] call(String function, Class<?>[] results, Tensor... operands) {
    throw new UnsupportedOperationException(function + " is linked only into compiled kernels");
  }

  static List<Value> emit(
      Builder ir, Linkage.Function function, List<Element> results, List<Value> operands) {
    Value[] together = new Shapes(ir).together(operands.toArray(new Value[0]));
    var lanes = new StringJoiner(", ");
    var types = new StringJoiner(", ");
    var block = new StringJoiner(", ", "^lane(", "):\n");
    for (int i = 0; i < together.length; i++) {
      lanes.add("%lane" + i);
      types.add(together[i].element().mlir);
      block.add("%lane" + i + ": " + together[i].element().mlir);
    }
    var names = new StringJoiner(", ");
    var gives = new StringJoiner(", ");
    for (int i = 0; i < results.size(); i++) {
      names.add("%result" + i);
      gives.add(results.get(i).mlir);
    }
    Op op;
    if (together[0].rank() == 0) {
      op = ir.add("tt.call", together).with("function", function);
    } else {
      op = ir.add("tt.map_elementwise", together);
      op.mark =
          "%s%s = tt.call %s -> (%s)\ntt.map_elementwise.return %2$s : %4$s\n"
              .formatted(block, names, function.call(lanes.toString(), types.toString()), gives);
    }
    for (Element result : results) {
      op.addResult(Type.scalar(result).with(together[0].shape()));
    }
    return op.results;
  }
}
