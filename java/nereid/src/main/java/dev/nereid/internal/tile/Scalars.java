package dev.nereid.internal.tile;

import dev.nereid.internal.codemodel.Block.Condition;
import dev.nereid.internal.codemodel.Block.Relation;
import dev.nereid.internal.codemodel.Op.Operator;
import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.internal.tile.rules.Arithmetic;
import dev.nereid.internal.tile.rules.Conversions;
import java.lang.classfile.TypeKind;
import java.util.Locale;

/** Java's own operators. As on the JVM, every type narrower than {@code int} is held as one. */
final class Scalars {
  private final Builder ir;
  private final Conversions conversions;

  Scalars(Builder ir) {
    this.ir = ir;
    this.conversions = new Conversions(ir);
  }

  /** Returns a boxed Java primitive as a constant of its own type; a character is an int. */
  Value constant(Object boxed) {
    if (boxed instanceof Character character) {
      return ir.constant(character);
    }
    Type type = Type.scalar(Element.of(boxed.getClass()));
    return ir.constant(type, boxed instanceof Boolean truth ? (truth ? 1 : 0) : (Number) boxed);
  }

  /** Returns a scalar as the JVM holds it. */
  Value widen(Value scalar) {
    return scalar.element().isFloat() || scalar.element().bits >= 32
        ? scalar
        : Builder.incidental(conversions.convert(Element.I32, scalar));
  }

  Value apply(Operator operator, Value a, Value b) {
    Element type = a.element();
    if (operator == Operator.NEG) {
      return type.isFloat()
          ? ir.apply("arith.negf", a)
          : ir.apply("arith.subi", ir.constant(a.type, 0), a);
    }
    Binary binary = operator == Operator.REM ? Binary.MOD : Binary.valueOf(operator.name());
    String name = Arithmetic.nameOf(binary, type);
    if (name.startsWith("arith.sh")) {
      Value count = ir.apply("arith.andi", b, ir.constant(type.bits - 1));
      return ir.apply(name, a, conversions.convert(type, count));
    } else if (name.equals("arith.divf") && ir.isCombining && !ir.isCodeModel) {
      // There a GPU divides as for a tile, which may be off by an ulp.
      return ir.apply("tt.precise_divf", a, b);
    }
    Value result = ir.apply(name, a, b);
    boolean couldFuse = binary == Binary.ADD || binary == Binary.SUB || binary == Binary.MUL;
    if (couldFuse && type.isFloat() && result.constant == null) {
      result.op.mark = "nereid.unfused";
    }
    return result;
  }

  Value convert(TypeKind to, Value x) {
    if (to == TypeKind.CHAR) {
      return ir.apply("arith.andi", x, ir.constant(0xffff));
    }
    Class<?> primitive = Symbols.resolve(to.upperBound(), Object.class);
    return widen(conversions.convert(Element.of(primitive), x));
  }

  /** Compares two numbers. */
  Value test(Condition condition, Value a, Value b) {
    Relation relation = condition.relation();
    String name = relation.name().toLowerCase(Locale.ROOT);
    if (a.element().isFloat()) {
      return ir.compare((condition.ifUnordered() ? "u" : "o").concat(name), a, b);
    } else if (relation != Relation.EQ && relation != Relation.NE) {
      return ir.compare("s".concat(name), a, b);
    }
    return relation == Relation.NE && b.is(0)
        ? conversions.convert(Element.I1, a)
        : ir.compare(name, a, b);
  }
}
