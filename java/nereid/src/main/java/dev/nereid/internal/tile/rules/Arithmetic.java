package dev.nereid.internal.tile.rules;

import dev.nereid.Triton.CompareKind;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Unary;
import dev.nereid.internal.tile.ir.Builder;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Value;
import java.util.Locale;

/** Operations on each element. */
public final class Arithmetic {
  private final Builder ir;
  private final Conversions conversions;
  private final Promotion promotion;
  private final Shapes shapes;

  public Arithmetic(Builder ir) {
    this.ir = ir;
    this.conversions = new Conversions(ir);
    this.promotion = new Promotion(ir);
    this.shapes = new Shapes(ir);
  }

  /** Returns the name of an operation on two values of one type, or null if there is none. */
  public static String nameOf(Binary operation, Element element) {
    if (element.isFloat()) {
      return switch (operation) {
        case ADD -> "arith.addf";
        case SUB -> "arith.subf";
        case MUL -> "arith.mulf";
        case DIV -> "arith.divf";
        case MOD -> "arith.remf";
        case MIN -> "arith.minimumf";
        case MAX -> "arith.maximumf";
        case POW -> "math.powf";
        case ATAN2 -> "math.atan2";
        case HYPOT -> "tt.extern_elementwise";
        default -> null;
      };
    }
    return switch (operation) {
      case ADD -> "arith.addi";
      case SUB -> "arith.subi";
      case MUL -> "arith.muli";
      case DIV -> "arith.divsi";
      case MOD -> "arith.remsi";
      case MIN -> element == Element.I1 ? "arith.andi" : "arith.minsi";
      case MAX -> element == Element.I1 ? "arith.ori" : "arith.maxsi";
      case AND -> "arith.andi";
      case OR -> "arith.ori";
      case XOR -> "arith.xori";
      case SHL -> "arith.shli";
      case SHR -> "arith.shrsi";
      case USHR -> "arith.shrui";
      case DIV_UNSIGNED -> "arith.divui";
      case MOD_UNSIGNED -> "arith.remui";
      case UMULHI -> "tt.mulhiui";
      default -> null;
    };
  }

  public Value unary(Unary operation, Value x) {
    return operation == Unary.BIT_COUNT ? bitCount(x) : Promotion.record(apply(operation, x), x);
  }

  private Value bitCount(Value x) {
    Element from = Conversions.number(x);
    if (from.isFloat()) {
      throw new Refusal("expected integers, but got " + x + "; bitcast gives a float's bits");
    }
    Value bits = conversions.convert(Promotion.integer(from), x);
    return conversions.cast(Element.I32, ir.apply("math.ctpop", bits));
  }

  private Value apply(Unary operation, Value x) {
    Element from = Conversions.number(x);
    boolean onSign = operation == Unary.NEG || operation == Unary.ABS;
    if (operation == Unary.NOT) {
      if (from.isFloat()) {
        throw new Refusal("expected booleans or integers, but got " + x + "; compare gives a mask");
      }
      Value bits = from == Element.I1 ? x : conversions.convert(Promotion.integer(from), x);
      return ir.apply("arith.xori", bits, ir.constant(bits.type, -1));
    } else if (onSign && !from.isFloat()) {
      Value wide = conversions.convert(Promotion.integer(from), x);
      return operation == Unary.ABS
          ? ir.apply("math.absi", wide)
          : ir.apply("arith.subi", ir.constant(wide.type, 0), wide);
    } else if (onSign && from.isFp8()) {
      // Through float, an infinity would saturate on the way back.
      Value bits = conversions.bitcast(Element.I8, x);
      Value mask = ir.constant(bits.type, operation == Unary.ABS ? 0x7f : 0x80);
      return conversions.bitcast(
          from, ir.apply(operation == Unary.ABS ? "arith.andi" : "arith.xori", bits, mask));
    } else if (onSign) {
      return ir.apply(operation == Unary.ABS ? "math.absf" : "arith.negf", x);
    }
    String name =
        switch (operation) {
          case RINT -> "math.roundeven";
          case SQRT -> "tt.precise_sqrt";
          default -> "math.".concat(operation.name().toLowerCase(Locale.ROOT));
        };
    Element working = from.isFloat() && from.bits < 64 ? Element.F32 : Element.F64;
    Value result = ir.apply(name, conversions.convert(working, x));
    return from.isFloat() ? conversions.convert(from, result) : result;
  }

  public Value binary(Binary operation, Value a, Value b) {
    if (a.type.pointer() || b.type.pointer()) {
      return offset(operation, a, b);
    }
    Element common = Promotion.common(a, b);
    if (common.isFloat() || nameOf(operation, common) == null) {
      return Promotion.record(
          floating(operation, common.isFloat() ? common : Element.F64, a, b), a, b);
    }
    Element wide = Promotion.integer(common);
    return switch (operation) {
      case DIV_UNSIGNED, MOD_UNSIGNED, UMULHI -> {
        if (common == Element.I1) {
          throw new Refusal("expected integers, but got " + a + " and " + b + "; use conv");
        }
        yield apply(operation, wide, promotion.unsigned(wide, a), promotion.unsigned(wide, b));
      }
      case SHL, SHR, USHR ->
          Promotion.record(apply(operation, Promotion.integer(a.element()), a, b), a);
      case AND, OR, XOR, MIN, MAX ->
          Promotion.record(apply(operation, common == Element.I1 ? common : wide, a, b), a, b);
      default -> Promotion.record(apply(operation, wide, a, b), a, b);
    };
  }

  /** Applies an operation on integers in one type. */
  private Value apply(Binary operation, Element type, Value a, Value b) {
    Value left = conversions.convert(type, a);
    Value right = conversions.convert(type, b);
    String name = nameOf(operation, type);
    if (name.startsWith("arith.sh")) {
      right = ir.apply("arith.andi", right, ir.constant(right.type, type.bits - 1));
    }
    Value[] operands = shapes.together(left, right);
    if (!name.startsWith("arith.div") && !name.startsWith("arith.rem")) {
      return ir.apply(name, operands);
    } else if (operands[0].rank() > 0) {
      return new Checks(ir).requireDivisor(ir.apply(name, operands), operands[1]);
    }
    // In the dialect only the lanes of a tile may be divided by zero.
    Value zero = ir.constant(right.type, 0);
    Value byZero = ir.compare("eq", right, zero);
    Value divisor = ir.select(byZero, ir.constant(right.type, 1), right);
    return new Checks(ir)
        .requireDivisor(ir.select(byZero, zero, ir.apply(name, left, divisor)), right);
  }

  /** Divides Java's integers as {@code Math.ceilDiv} does. Code models keep Triton's formula. */
  public Value cdiv(Value a, Value b) {
    if (ir.isCodeModel && (a.constant == null || b.constant == null)) {
      Value sum = ir.apply("arith.addi", a, b);
      return ir.apply("arith.divsi", ir.apply("arith.subi", sum, ir.constant(a.type, 1)), b);
    }
    Value zero = ir.constant(a.type, 0);
    Value quotient = ir.apply("arith.divsi", a, b);
    Value rest = ir.apply("arith.subi", a, ir.apply("arith.muli", quotient, b));
    Value above = Builder.incidental(ir.compare("sgt", rest, zero));
    Value below = Builder.incidental(ir.compare("slt", rest, zero));
    Value roundsUp = ir.select(ir.compare("sgt", b, zero), above, below);
    return ir.apply("arith.addi", quotient, conversions.convert(a.element(), roundsUp));
  }

  private Value floating(Binary operation, Element type, Value a, Value b) {
    String name = nameOf(operation, type);
    if (name == null) {
      throw new Refusal(
          "expected integers or booleans, but got "
              + a
              + " and "
              + b
              + "; bitcast gives the bits of a float");
    }
    boolean widens = type.isFp8() || type.bits == 16 && !name.startsWith("arith.");
    Element working = widens ? Element.F32 : type;
    Value[] operands = promotion.convert(working, a, b);
    Value right = operands[1];
    shapes.together(operands);
    // On a GPU, arith.divf of floats can be Triton's division, which may be off by an ulp.
    boolean precise = operation == Binary.DIV && working == Element.F32;
    Value result = ir.apply(precise ? "tt.precise_divf" : name, operands);
    if (operation == Binary.HYPOT) {
      result.op.with("symbol", working == Element.F64 ? "__nv_hypot" : "__nv_hypotf");
    } else if (operation == Binary.POW
        && (right.constant == null || !Double.isFinite(right.constant.doubleValue()))) {
      result = asJavaPow(result, operands[0], operands[1]);
    }
    return conversions.convert(type, result);
  }

  /** Where C gives 1 for plus or minus one to a power that is not finite, Java gives NaN. */
  private Value asJavaPow(Value power, Value base, Value exponent) {
    Value unit = ir.compare("oeq", ir.apply("math.absf", base), ir.constant(base.type, 1));
    Value infinity = ir.constant(base.type, Double.POSITIVE_INFINITY);
    Value wild = ir.compare("uge", ir.apply("math.absf", exponent), infinity);
    return ir.select(ir.apply("arith.andi", unit, wild), ir.constant(base.type, Double.NaN), power);
  }

  private Value offset(Binary operation, Value a, Value b) {
    boolean first = a.type.pointer();
    Value offset = first ? b : a;
    if (operation != Binary.ADD && !(operation == Binary.SUB && first)
        || offset.type.pointer()
        || !offset.element().isInteger()) {
      throw new Refusal(
          "cannot combine "
              + a
              + " and "
              + b
              + "; a pointer can only have integers added to it or subtracted from it, and load"
              + " reads what it points to");
    }
    if (operation == Binary.SUB) {
      // In int, the negation of MIN_VALUE would point the wrong way.
      boolean safe = offset.constant != null && !offset.is(Integer.MIN_VALUE);
      offset = unary(Unary.NEG, safe ? offset : conversions.convert(Element.I64, offset));
    }
    offset = conversions.convert(Promotion.integer(offset.element()), offset);
    Value[] operands = first ? shapes.together(a, offset) : shapes.together(offset, b);
    return ir.apply("tt.addptr", operands[first ? 0 : 1], operands[first ? 1 : 0]);
  }

  public Value compare(CompareKind kind, boolean unsigned, Value a, Value b) {
    Element type = Promotion.common(a, b);
    if (unsigned && !type.isInteger()) {
      throw new Refusal("expected integers, but got " + a + " and " + b + "; use compare");
    }
    String relation =
        switch (kind) {
          case Equal -> "eq";
          case NotEqual -> "ne";
          case LessThan -> "lt";
          case LessThanOrEqual -> "le";
          case GreaterThan -> "gt";
          case GreaterThanOrEqual -> "ge";
        };
    String prefix = unsigned || type == Element.I1 ? "u" : "s";
    if (type.isFloat()) {
      prefix = kind == CompareKind.NotEqual ? "u" : "o";
    } else if (kind == CompareKind.Equal || kind == CompareKind.NotEqual) {
      prefix = "";
    }
    Element working = type.isFp8() ? Element.F32 : type;
    Value[] operands =
        unsigned
            ? shapes.together(promotion.unsigned(type, a), promotion.unsigned(type, b))
            : shapes.together(promotion.convert(working, a, b));
    return ir.compare(prefix.concat(relation), operands[0], operands[1]);
  }

  public Value fma(Value a, Value b, Value c) {
    Element type = Promotion.common(Promotion.common(a, b), Conversions.number(c));
    if (!type.isFloat()) {
      throw new Refusal("expected floats, but got " + a + "; use add and mul for integers");
    }
    Value[] operands = promotion.convert(type == Element.F64 ? type : Element.F32, a, b, c);
    Value result = conversions.convert(type, ir.apply("math.fma", shapes.together(operands)));
    return Promotion.record(result, a, b, c);
  }

  public Value where(Value condition, Value a, Value b) {
    requireMask(condition, "condition");
    Value[] choices = shapes.alike(a, b);
    Value[] operands = shapes.together(condition, choices[0], choices[1]);
    return Promotion.record(ir.select(operands[0], operands[1], operands[2]), a, b);
  }

  /** Refuses anything but booleans. */
  public static void requireMask(Value x, String role) {
    if (x.type.pointer() || x.element() != Element.I1) {
      throw new Refusal("the " + role + " must be booleans, not " + x + "; compare gives those");
    }
  }
}
