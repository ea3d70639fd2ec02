package dev.nereid.internal.tile.rules;

import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Value;

/** What can fail a launch. A code model shows none of it but the user's own assertions. */
public final class Checks {
  private final Builder ir;
  private final Shapes shapes;

  public Checks(Builder ir) {
    this.ir = ir;
    this.shapes = new Shapes(ir);
  }

  /** Returns {@code x}, whose lanes fail the launch when they are used unless they are valid. */
  public Value require(Value x, Value valid, String message) {
    if (ir.isCodeModel || Range.of(valid).low() == 1) {
      Builder.dropUnlessUsed(valid);
      return x;
    }
    return emit(message, x, shapes.broadcastUnlessUniform(valid, x.shape()));
  }

  /** The same for a quotient or a remainder, and its divisor in the same shape. */
  Value requireDivisor(Value result, Value divisor) {
    Range range = Range.of(divisor);
    if (ir.isCodeModel || range.low() > 0 || range.high() < 0) {
      return result;
    }
    Value tested = divisor.uniform();
    Value valid = Builder.incidental(ir.compare("ne", tested, ir.constant(tested.type, 0)));
    return emit("division by zero", result, valid, divisor);
  }

  private Value emit(String message, Value... operands) {
    return ir.add(Op.REQUIRE, operands).with("message", message).addResult(operands[0].type);
  }

  /** Returns a scalar once it is known to be good, for a use that no mask can discard. */
  public Value use(Value x) {
    return ir.isCodeModel || x.constant != null ? x : ir.apply(Op.USE, x);
  }
}
