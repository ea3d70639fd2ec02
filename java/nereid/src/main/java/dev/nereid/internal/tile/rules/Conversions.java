package dev.nereid.internal.tile.rules;

import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Op;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;

/** Conversions between element types. */
public final class Conversions {
  private final Builder ir;

  public Conversions(Builder ir) {
    this.ir = ir;
  }

  /** Returns the type of the elements, which must not be pointers. */
  public static Element number(Value x) {
    if (x.type.pointer()) {
      throw new Refusal("expected numbers, but got " + x + "; load reads what it points to");
    }
    return x.element();
  }

  /** Converts as the user asked, so that the result no longer has its type from promotion. */
  public Value cast(Element to, Value x) {
    Value result = convert(to, x);
    if (result.promotedFrom != null) {
      result =
          result.constant == null
              ? ir.apply(Op.ALIAS, result)
              : ir.constant(result.type, result.constant);
      result.promotedFrom = null;
    }
    return result;
  }

  /** Converts as a Java cast does. */
  public Value convert(Element to, Value x) {
    Element from = number(x);
    Type type = x.type.with(to);
    if (from == to) {
      return x;
    } else if (to == Element.I1) {
      if (x.isFrom("arith.extui") && x.op.operands.getFirst().element() == Element.I1) {
        return x.op.operands.getFirst();
      }
      Value wide = from.isFp8() ? convert(Element.F32, x) : x;
      return ir.compare(from.isFloat() ? "une" : "ne", wide, ir.constant(wide.type, 0));
    } else if (from.isFloat() && to.isFloat()) {
      boolean direct = from.bits != to.bits && (from.bits >= 32 || to.bits >= 32);
      return direct
          ? ir.apply(from.bits < to.bits ? "arith.extf" : "arith.truncf", type, x)
          : convert(to, convert(Element.F32, x));
    } else if (from.isFloat()) {
      Value wide = from.bits < 32 ? convert(Element.F32, x) : x;
      Element integer = to == Element.I64 ? to : Element.I32;
      return convert(to, ir.apply("arith.fptosi", x.type.with(integer), wide));
    }
    return fromInteger(to, x, from == Element.I1);
  }

  public Value castUnsigned(Element to, Value x) {
    if (number(x).isFloat()) {
      throw new Refusal("only an integer can be read as unsigned, not " + x + "; use conv");
    }
    Promotion.refuseExtendedSign(x);
    return cast(to, convertUnsigned(to, x));
  }

  Value convertUnsigned(Element to, Value x) {
    return to == Element.I1 || to == x.element() ? convert(to, x) : fromInteger(to, x, true);
  }

  private Value fromInteger(Element to, Value x, boolean unsigned) {
    if (to.isFloat()) {
      // The other small floats overflow before a float starts to round.
      boolean direct = to == Element.F64 || to == Element.BF16 && x.element().bits >= 32;
      Type real = x.type.with(direct ? to : Element.F32);
      return convert(to, ir.apply(unsigned ? "arith.uitofp" : "arith.sitofp", real, x));
    } else if (to.bits < x.element().bits) {
      boolean undoes = x.isFrom("arith.extsi") && x.op.operands.getFirst().element() == to;
      return undoes ? x.op.operands.getFirst() : ir.apply("arith.trunci", x.type.with(to), x);
    }
    return ir.apply(unsigned ? "arith.extui" : "arith.extsi", x.type.with(to), x);
  }

  public Value bitcast(Element to, Value x) {
    if (number(x).bits != to.bits) {
      throw new Refusal(
          x
              + " has elements of "
              + x.element().bits
              + " bits and "
              + to
              + " has "
              + to.bits
              + "; bitcast keeps the width, and conv changes it");
    }
    return x.element() == to ? x : ir.apply("tt.bitcast", x.type.with(to), x);
  }
}
