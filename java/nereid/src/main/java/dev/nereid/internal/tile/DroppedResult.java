package dev.nereid.internal.tile;

import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.internal.codemodel.Op.Member;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Refuses a statement such as {@code acc.add(x);}, which looks as if it changed a tile. */
final class DroppedResult {
  private final Evaluation evaluation;
  private final Body body;
  private final int firstOperation;
  private final Aggregate arguments;
  private final List<Value> given;

  /** Is made just before the call. */
  DroppedResult(Evaluation evaluation, Object[] arguments) {
    this.evaluation = evaluation;
    this.body = evaluation.ir.body;
    this.firstOperation = body.ops.size();
    this.arguments = Aggregate.of(arguments);
    this.given = Aggregate.leaves(this.arguments, new ArrayList<>());
  }

  /** Lets the call pass if it gives no tile, or has done something besides. */
  void check(Class<?> owner, Member call, Object result) {
    boolean isTile =
        result instanceof Value && call.descriptor().endsWith(";")
            || result instanceof Aggregate made
                && (made.type == Tensor[].class || made.type == TiledView.class);
    // javac itself drops the result of requireNonNull.
    if (isTile
        && owner != Objects.class
        && !acts(body.ops.subList(firstOperation, body.ops.size()), !evaluation.isLibrary(owner))
        && given.equals(Aggregate.leaves(arguments, new ArrayList<>()))) {
      throw new Refusal(
          "the result of "
              + call.name()
              + " is dropped, but tiles, pointers and views never change; assign it, as in acc ="
              + " acc.add(x)");
    }
  }

  private static boolean acts(List<Op> ops, boolean isHelper) {
    for (Op op : ops) {
      boolean reports = op.name.equals("tt.print") || op.name.equals("tt.assert");
      boolean acts = op.effect() == Op.Effect.WRITES || isHelper && reports;
      for (Body inner : op.bodies) {
        acts = acts || acts(inner.ops, isHelper);
      }
      if (acts) {
        return true;
      }
    }
    return false;
  }
}
