package dev.nereid.internal.tile.rules;

import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;

/** The conversions that nobody asked for: of what is stored, and of what fills or pads a tile. */
final class Holding {
  private final Builder ir;
  private final Conversions conversions;

  Holding(Builder ir) {
    this.ir = ir;
    this.conversions = new Conversions(ir);
  }

  /** Converts a value on its way to memory. Only a {@code float} may round, to 16 bits. */
  Value stored(Element to, Value x) {
    boolean rounds = Conversions.number(x) == Element.F32 && to.isFloat() && to.bits == 16;
    return rounds ? conversions.convert(to, x) : lossless(to, x);
  }

  Value lossless(Element to, Value x) {
    if (!to.holds(Conversions.number(x)) && !holdsExactly(to, x)) {
      throw new Refusal(
          "the memory holds "
              + to
              + ", which cannot hold "
              + (x.constant == null ? "every " + x.element() + " of " + x : describe(x))
              + (x.promotedFrom == null ? "" : ", which promotion made from " + x.promotedFrom)
              + "; convert with conv("
              + to
              + ".class, value) or value.to("
              + to
              + ".class)");
    }
    return x.constant == null || x.element() == to
        ? conversions.convert(to, x)
        : ir.constant(x.type.with(to), x.constant);
  }

  /**
   * Converts what fills or pads a tile. It may round to a float, but not overflow. A constant that
   * does not fit is refused now, and any other value fails the launch.
   */
  Value filling(Element to, Value x) {
    if (to.holds(Conversions.number(x)) || holdsExactly(to, x)) {
      return lossless(to, x);
    } else if (x.element().isInteger() && to.isFloat() && to.overflowsAbove() > Long.MAX_VALUE) {
      return conversions.convert(to, x);
    } else if (x.constant == null) {
      Value converted = conversions.convert(to, x);
      Value fits = to.isFloat() ? staysFinite(to, x) : survives(converted, x);
      String message = to + " cannot hold this " + x.element() + "; convert it with conv first";
      var checks = new Checks(ir);
      Value checked = checks.require(converted, fits, message);
      checked = x.rank() == 0 ? checks.use(checked) : checked;
      return to == Element.E5M2 && x.element().isFloat() ? withInfinities(checked, x) : checked;
    } else if (!to.isFloat() || Math.abs(x.constant.doubleValue()) > to.overflowsAbove()) {
      throw new Refusal(
          to
              + " cannot hold "
              + describe(x)
              + "; give a value of that type, or cast this one with conv("
              + to
              + ".class, value)");
    }
    return conversions.convert(to, x);
  }

  private static String describe(Value constant) {
    Number shown = constant.constant;
    return "the "
        + constant.element()
        + " "
        + (constant.element() == Element.F32 ? (Object) shown.floatValue() : shown);
  }

  private static boolean holdsExactly(Element to, Value x) {
    if (x.constant == null) {
      return false;
    }
    double real = x.constant.doubleValue();
    long whole = x.constant.longValue();
    boolean exact = x.element().isFloat() || (long) real == whole && real != 0x1p63;
    if (to.isFloat()) {
      return exact && Double.compare(to.round(real), real) == 0;
    }
    boolean integral = !x.element().isFloat() || whole == real && real != 0x1p63;
    return integral && to.wrap(whole) == whole;
  }

  private Value staysFinite(Element to, Value x) {
    Value size = ir.apply("math.absf", wide(x));
    double limit = to.overflowsAbove();
    // Rounded to float, the limit must not go up.
    boolean isLower = size.element() == Element.F32 && (float) limit > limit;
    Value most = ir.constant(size.type, isLower ? Math.nextDown((float) limit) : limit);
    Value fits = ir.compare("ule", size, most);
    Value infinity = ir.constant(size.type, Double.POSITIVE_INFINITY);
    return to == Element.E4M3
        ? fits
        : ir.apply("arith.ori", fits, ir.compare("oeq", size, infinity));
  }

  private Value survives(Value converted, Value x) {
    if (!x.element().isFloat()) {
      return ir.compare("eq", conversions.convert(x.element(), converted), x);
    }
    Value real = wide(x);
    // The greatest int or long comes back as the power of two that saturated to it.
    Value beyond =
        ir.constant(real.type, Math.scalb(1.0, Math.max(converted.element().bits - 1, 1)));
    Value same = ir.compare("oeq", conversions.convert(real.element(), converted), real);
    return ir.apply("arith.andi", same, ir.compare("olt", real, beyond));
  }

  /** A conversion would saturate them. */
  private Value withInfinities(Value converted, Value x) {
    Value result = converted;
    Value real = wide(x);
    for (double infinity : new double[] {Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY}) {
      Value is = ir.compare("oeq", real, ir.constant(real.type, infinity));
      result = ir.select(is, ir.constant(converted.type, infinity), result);
    }
    return result;
  }

  private Value wide(Value x) {
    return conversions.convert(x.element() == Element.F64 ? Element.F64 : Element.F32, x);
  }
}
