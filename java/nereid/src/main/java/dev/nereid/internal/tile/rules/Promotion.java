package dev.nereid.internal.tile.rules;

import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;

/** Java's numeric promotion, and the record of which values have their type from it alone. */
public final class Promotion {
  private final Conversions conversions;

  Promotion(Builder ir) {
    this.conversions = new Conversions(ir);
  }

  /** Returns the type in which two operands meet, before bytes and shorts become {@code int}s. */
  static Element common(Value a, Value b) {
    return common(Conversions.number(a), Conversions.number(b));
  }

  static Element common(Element a, Element b) {
    if (a == b) {
      return a;
    } else if (a.isFloat() || b.isFloat()) {
      return a == Element.F64 || b == Element.F64 ? Element.F64 : Element.F32;
    }
    return a.bits > b.bits ? a : b;
  }

  /** Returns the type in which integers or booleans are computed. */
  static Element integer(Element element) {
    return element == Element.I64 ? element : Element.I32;
  }

  /** Converts operands, and marks for the report each tile that a {@code double} scalar widens. */
  Value[] convert(Element type, Value... operands) {
    boolean hasScalar = false;
    boolean hasTile = false;
    for (Value operand : operands) {
      hasScalar |= operand.element() == Element.F64 && operand.rank() == 0;
      hasTile |= operand.element() == Element.F64 && operand.rank() > 0;
    }
    var converted = new Value[operands.length];
    for (int i = 0; i < operands.length; i++) {
      converted[i] = conversions.convert(type, operands[i]);
      if (hasScalar && !hasTile && operands[i].rank() > 0) {
        converted[i].op.mark = "nereid.widened";
      }
    }
    return converted;
  }

  /** Sets {@link Value#promotedFrom}, unless a tile among the operands has the result's type. */
  static Value record(Value result, Value... operands) {
    Element origin = null;
    for (Value operand : operands) {
      Element from = operand.promotedFrom == null ? operand.element() : operand.promotedFrom;
      if (operand == result || from == result.element() && operand.rank() > 0) {
        return result;
      }
      boolean counts = result.element().isFloat() ? operand.rank() > 0 : isNarrow(from);
      origin = counts && from != result.element() ? from : origin;
    }
    result.promotedFrom = origin;
    return result;
  }

  /** Returns the {@link Value#promotedFrom} that a branch, a loop or a reduction hands on. */
  public static Element handedOn(Value x) {
    boolean matters =
        x != null && x.promotedFrom != null && (x.element().isFloat() || Range.of(x).low() < 0);
    return matters ? x.promotedFrom : null;
  }

  /** Widens an operand of an unsigned operation. Only an {@code int} keeps its sign, as in Java. */
  Value unsigned(Element type, Value x) {
    refuseExtendedSign(x);
    return isNarrow(x.element())
        ? conversions.convertUnsigned(type, x)
        : conversions.convert(type, x);
  }

  /** Read as unsigned, a byte of 200 that promotion has made -56 would be nearly 2^32. */
  static void refuseExtendedSign(Value x) {
    if (x.promotedFrom != null && Range.of(x).low() < 0) {
      throw new Refusal(
          "promotion made this "
              + x
              + " from a "
              + x.promotedFrom
              + ", so it may be negative and cannot be read as unsigned; keep the low bits with"
              + " and(0xFF), or and(0xFFFF) for a short, or all of them with to("
              + x.element()
              + ".class)");
    }
  }

  private static boolean isNarrow(Element element) {
    return element == Element.I8 || element == Element.I16;
  }
}
