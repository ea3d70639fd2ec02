package dev.nereid.internal.interpreter;

import dev.nereid.Triton.CompareKind;
import dev.nereid.internal.interpreter.BadLanes.Mark;
import dev.nereid.internal.language.Binary;
import dev.nereid.internal.language.Unary;
import java.util.Arrays;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;

/** The element-wise operations: their types, their conversions and their broadcasting. */
public final class Lanes {
  private Lanes() {}

  private static Tile map(Element type, Tile x, LongUnaryOperator operation) {
    return Tile.generate(type, x.shape(), i -> operation.applyAsLong(x.lanes()[i]))
        .withMarks(x.marks());
  }

  private static Tile zip(Element type, Tile a, Tile b, LongBinaryOperator operation) {
    int[] shape = Shapes.common(a, b);
    long[] left = Shapes.broadcast(a, shape).lanes();
    long[] right = Shapes.broadcast(b, shape).lanes();
    return BadLanes.from(
        Tile.generate(type, shape, i -> operation.applyAsLong(left[i], right[i])), a, b);
  }

  /** Implements {@code conv}. */
  public static Tile convert(Element type, Tile x) {
    Element from = x.element();
    if (from == type) {
      return x;
    }
    return map(type, x, from.isFloating() ? v -> type.fromDouble(from.decode(v)) : type::fromLong);
  }

  /** Converts what is stored, or fills or pads a tile. Unlike a cast, it keeps every infinity. */
  static Tile implicit(Element type, Tile x) {
    Tile converted = convert(type, x);
    if (type != Element.E5M2 || !x.element().isFloating()) {
      return converted;
    }
    // This type is the upper byte of a Float16.
    return Tile.generate(
            type,
            x.shape(),
            i ->
                Double.isInfinite(x.real(i))
                    ? Element.FLOAT16.fromDouble(x.real(i)) >> 8
                    : converted.lanes()[i])
        .withMarks(x.marks());
  }

  /** Converts what fills or pads a tile. A lane is bad if the type cannot hold it. */
  public static Tile filling(Element type, Tile x) {
    Tile converted = implicit(type, x);
    Tile fits = Tile.generate(Element.BOOLEAN, x.shape(), i -> fits(converted, x, i) ? 1 : 0);
    String message =
        type.javaClass().getSimpleName()
            + " cannot hold this "
            + x.element().javaClass().getSimpleName()
            + "; convert it with conv first";
    Tile checked = BadLanes.require(converted, fits, message);
    return x.rank() == 0 && fits.lanes()[0] == 0 ? BadLanes.used(checked) : checked;
  }

  private static boolean fits(Tile converted, Tile x, int lane) {
    Element type = converted.element();
    long bits = converted.lanes()[lane];
    if (!x.element().isFloating()) {
      return type.isFloating() ? !type.overflows(x.lanes()[lane]) : bits == x.lanes()[lane];
    }
    double real = x.real(lane);
    if (!type.isFloating()) {
      return bits == real && real != 0x1p63;
    }
    return Double.isInfinite(real) ? type != Element.E4M3 : !type.overflows(real);
  }

  /** Implements {@code convUnsigned}. */
  public static Tile convertUnsigned(Element type, Tile x) {
    return map(
        type,
        x,
        lane -> {
          long value = x.element().unsigned(lane);
          if (value >= 0 || !type.isFloating()) {
            return type.fromLong(value);
          }
          // Halving keeps the lowest bit as a sticky one, so that the value is rounded once.
          return type.fromDouble(2 * type.decode(type.fromLong(value >>> 1 | value & 1)));
        });
  }

  /** Implements {@code bitcast}. */
  public static Tile bitcast(Element type, Tile x) {
    return new Tile(type, x.shape(), x.lanes(), null, x.marks());
  }

  /** Implements the operations of {@link Unary}. */
  public static Tile unary(Unary operation, Tile x) {
    return BadLanes.from(apply(operation, x), x);
  }

  private static Tile apply(Unary operation, Tile x) {
    Element from = x.element();
    if (operation == Unary.NOT) {
      return from == Element.BOOLEAN ? map(from, x, v -> v ^ 1) : map(from.promoted(), x, v -> ~v);
    } else if (operation == Unary.BIT_COUNT) {
      return map(Element.INT, x, v -> Long.bitCount(from.promoted().unsigned(v)));
    } else if (!from.isFloating() && (operation == Unary.NEG || operation == Unary.ABS)) {
      Element type = from.promoted();
      return map(type, x, v -> type.wrap(operation == Unary.NEG ? -v : Math.abs(v)));
    }
    Element type = from.isFloating() ? from : Element.DOUBLE;
    return map(type, convert(type, x), v -> Arithmetic.unary(operation, type, v));
  }

  /** Implements the operations of {@link Binary}. */
  public static Tile binary(Binary operation, Tile a, Tile b) {
    if (a.isPointer() || b.isPointer()) {
      return a.isPointer() ? offset(operation, a, b) : offset(operation, b, a);
    }
    Element common = a.element().with(b.element());
    if (common.isFloating()) {
      return apply(operation, common, a, b);
    }
    Element wide = common.promoted();
    return switch (operation) {
      case POW, ATAN2, HYPOT -> apply(operation, Element.DOUBLE, a, b);
      case DIV, MOD -> divided(apply(operation, wide, a, b), b);
      case DIV_UNSIGNED, MOD_UNSIGNED ->
          divided(apply(operation, wide, unsigned(a), unsigned(b)), b);
      case UMULHI -> apply(operation, wide, unsigned(a), unsigned(b));
      case SHL, SHR, USHR -> apply(operation, a.element().promoted(), a, b);
      case AND, OR, XOR, MIN, MAX ->
          common == Element.BOOLEAN ? logical(operation, a, b) : apply(operation, wide, a, b);
      default -> apply(operation, wide, a, b);
    };
  }

  private static Tile apply(Binary operation, Element type, Tile a, Tile b) {
    return zip(
        type,
        convert(type, a),
        convert(type, b),
        (x, y) -> Arithmetic.binary(operation, type, x, y));
  }

  private static Tile unsigned(Tile x) {
    return x.element().width() < Integer.SIZE ? convertUnsigned(Element.INT, x) : x;
  }

  private static Tile divided(Tile result, Tile divisor) {
    Tile valid =
        Tile.generate(
            Element.BOOLEAN,
            divisor.shape(),
            i -> divisor.lanes()[i] != 0 || divisor.markAt(i) == Mark.PADDING ? 1 : 0);
    return BadLanes.require(result, valid, "division by zero");
  }

  /** A good lane that is false decides an {@code and} of masks, and a true one an {@code or}. */
  private static Tile logical(Binary operation, Tile a, Tile b) {
    Tile result = apply(operation, Element.BOOLEAN, a, b);
    if (result.marks() == null || operation == Binary.XOR) {
      return result;
    }
    long decisive = operation == Binary.AND || operation == Binary.MIN ? 0 : 1;
    Tile x = Shapes.broadcast(a, result.shape());
    Tile y = Shapes.broadcast(b, result.shape());
    return BadLanes.marked(
        result,
        i -> {
          Tile other = x.faultAt(i) == null ? x : y;
          return other.faultAt(i) == null && other.lanes()[i] == decisive ? null : result.markAt(i);
        });
  }

  private static Tile offset(Binary operation, Tile pointers, Tile offsets) {
    Tile moved =
        zip(Element.LONG, pointers, offsets, (p, n) -> operation == Binary.SUB ? p - n : p + n);
    PointerArgument[] targets = Shapes.broadcast(pointers, moved.shape()).targets();
    return new Tile(pointers.element(), moved.shape(), moved.lanes(), targets, moved.marks());
  }

  /** Implements {@code compare} and {@code compareUnsigned}. */
  public static Tile compare(CompareKind kind, boolean unsigned, Tile a, Tile b) {
    Element type = a.element().with(b.element());
    if (unsigned) {
      return zip(
          Element.BOOLEAN,
          unsigned(a),
          unsigned(b),
          (x, y) -> holds(kind, Long.compareUnsigned(x, y), 0));
    } else if (!type.isFloating()) {
      return zip(Element.BOOLEAN, a, b, (x, y) -> holds(kind, Long.compare(x, y), 0));
    }
    return zip(
        Element.BOOLEAN,
        convert(type, a),
        convert(type, b),
        (x, y) -> holds(kind, type.decode(x), type.decode(y)));
  }

  private static long holds(CompareKind kind, double a, double b) {
    boolean holds =
        switch (kind) {
          case Equal -> a == b;
          case NotEqual -> a != b;
          case LessThan -> a < b;
          case LessThanOrEqual -> a <= b;
          case GreaterThan -> a > b;
          case GreaterThanOrEqual -> a >= b;
        };
    return holds ? 1 : 0;
  }

  /** Implements {@code fma}. */
  public static Tile fma(Tile a, Tile b, Tile c) {
    int[] shape = Shapes.common(a, b, c);
    Element type = a.element().with(b.element()).with(c.element());
    Tile x = Shapes.broadcast(convert(type, a), shape);
    Tile y = Shapes.broadcast(convert(type, b), shape);
    Tile z = Shapes.broadcast(convert(type, c), shape);
    Tile result =
        Tile.generate(type, shape, i -> Arithmetic.fma(type, x.real(i), y.real(i), z.real(i)));
    return BadLanes.from(result, x, y, z);
  }

  /** Implements {@code where}. */
  public static Tile where(Tile condition, Tile a, Tile b) {
    int[] shape = Shapes.common(condition, a, b);
    Element type = a.element().with(b.element());
    Tile test = Shapes.broadcast(condition, shape);
    long[] first = test.lanes();
    Tile x = Shapes.broadcast(convert(type, a), shape);
    Tile y = Shapes.broadcast(convert(type, b), shape);
    Tile chosen =
        BadLanes.marked(
            Tile.generate(type, shape, i -> (first[i] != 0 ? x : y).lanes()[i]),
            i -> test.faultAt(i) != null ? test.faultAt(i) : (first[i] != 0 ? x : y).markAt(i));
    if (!a.isPointer()) {
      return chosen;
    }
    PointerArgument[] targets = new PointerArgument[first.length];
    Arrays.setAll(targets, i -> (first[i] != 0 ? x : y).targets()[i]);
    return new Tile(type, shape, chosen.lanes(), targets, chosen.marks());
  }
}
