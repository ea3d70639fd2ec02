package dev.nereid.internal.scalar;

import dev.nereid.CompileException;
import dev.nereid.internal.tile.ir.Location;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Writes scalar operations as Triton IR, and folds those on integer constants. */
final class Emitter {
  /** The text of a region, and the condition under which it runs, which may be null. */
  static final class Region {
    final StringBuilder text = new StringBuilder();
    final Region parent;
    final boolean holds;
    Scalar condition;
    boolean isOpen = true;

    /** Null unless it is the body of a loop. */
    Turns turns;

    private Region(Region parent, Scalar condition, boolean holds) {
      this.parent = parent;
      this.condition = condition;
      this.holds = holds;
    }

    /** Tells whether another region, which may be null, is this one or lies in it. */
    boolean contains(Region other) {
      Region at = other;
      while (at != null && at != this) {
        at = at.parent;
      }
      return at == this;
    }
  }

  final StringBuilder aliases = new StringBuilder();
  final StringBuilder constants = new StringBuilder();
  Region region = new Region(null, null, true);
  Location location;

  private final Map<String, Scalar> interned = new HashMap<>();
  private final Map<String, Integer> numbers = new HashMap<>();
  private final Map<String, String> aliasNames = new HashMap<>();
  private final String prefix;
  private final boolean usesAliases;
  private int names;

  /** Text that goes into another printer's module needs its own names, and can have no aliases. */
  Emitter(String prefix, boolean usesAliases) {
    this.prefix = prefix;
    this.usesAliases = usesAliases;
  }

  CompileException refuse(String problem) {
    return new CompileException(location == null ? problem : location.describe(problem));
  }

  Region open(Scalar condition, boolean holds) {
    region = new Region(region, condition, holds);
    return region;
  }

  void close() {
    region.isOpen = false;
    region = region.parent;
  }

  String newName() {
    return prefix + names++;
  }

  /** Describes a value that the caller defines in the current region. */
  Scalar define(String name, Type type, String operation, Scalar... operands) {
    boolean isUnique = operation.equals(Scalar.CARRIED) || operation.equals(Scalar.UNKNOWN);
    String key = isUnique ? name : operation + type + join(List.of(operands), x -> x.number);
    return new Scalar(name, type, operation, List.of(operands), 0, region, number(key));
  }

  /** Describes a value that is defined before the body. */
  Scalar global(String name, Type type, String operation, long payload) {
    return new Scalar(name, type, operation, List.of(), payload, null, number(name));
  }

  private int number(String key) {
    return numbers.computeIfAbsent(key, _ -> numbers.size());
  }

  /** Returns a constant. A float is given by its bits. */
  Scalar constant(Type type, long bits) {
    long value = type.wrap(bits);
    String literal = Long.toString(value);
    if (type.isFloat()) {
      literal = "0x" + HexFormat.of().toHexDigits(value).substring(type == Type.F32 ? 8 : 0);
    }
    return interned.computeIfAbsent(
        literal + " : " + type,
        text -> {
          String name = newName();
          constants.append(name).append(" = arith.constant ").append(text).append('\n');
          return global(name, type, Scalar.CONSTANT, value);
        });
  }

  /** Returns a boxed primitive as the JVM computes with it. */
  Scalar constant(Object boxed) {
    return switch (boxed) {
      case Float x -> constant(Type.F32, Float.floatToRawIntBits(x));
      case Double x -> constant(Type.F64, Double.doubleToRawLongBits(x));
      case Long x -> constant(Type.I64, x);
      case Boolean x -> constant(Type.I32, x ? 1 : 0);
      case Character x -> constant(Type.I32, x);
      default -> constant(Type.I32, ((Number) boxed).intValue());
    };
  }

  Scalar truth(boolean value) {
    return constant(Type.I1, value ? 1 : 0);
  }

  /** Applies an operation whose operands and result have one type. */
  Scalar apply(String operation, Scalar... in) {
    return emit(operation, in[0].type, " : " + in[0].type, in);
  }

  /** Applies a floating-point operation that must round by itself. */
  Scalar unfused(String operation, Scalar a, Scalar b) {
    return emit(operation, a.type, " {nereid.unfused} : " + a.type, a, b);
  }

  Scalar compare(String predicate, Scalar a, Scalar b) {
    String operation = (a.type.isFloat() ? "arith.cmpf " : "arith.cmpi ") + predicate + ",";
    return emit(operation, Type.I1, " : " + a.type, a, b);
  }

  Scalar and(Scalar a, Scalar b) {
    return a.is(1) || b.is(0) ? b : b.is(1) || a.is(0) ? a : apply("arith.andi", a, b);
  }

  Scalar not(Scalar a) {
    return apply("arith.xori", a, truth(true));
  }

  Scalar select(Scalar condition, Scalar a, Scalar b) {
    if (a == b || condition.isConstant()) {
      return condition.is(0) ? b : a;
    } else if (a.type == Type.I1 && a.is(1) && b.is(0)) {
      return condition;
    }
    return emit(Scalar.SELECT, a.type, " : " + a.type, condition, a, b);
  }

  Scalar cast(String operation, Scalar x, Type to) {
    return emit(operation, to, " : " + x.type + " to " + to, x);
  }

  /** Converts as Java's cast between signed types does. */
  Scalar convert(Scalar x, Type to) {
    if (x.type == to) {
      return x;
    } else if (x.type.isFloat() != to.isFloat()) {
      return cast(to.isFloat() ? "arith.sitofp" : "arith.fptosi", x, to);
    } else if (to.bits > x.type.bits) {
      return cast(to.isFloat() ? "arith.extf" : "arith.extsi", x, to);
    }
    return cast(to.isFloat() ? "arith.truncf" : "arith.trunci", x, to);
  }

  /** Returns a primitive that is in its stored type as the JVM computes with it. */
  Scalar widen(Scalar x, Class<?> primitive) {
    boolean isUnsigned = primitive == char.class || primitive == boolean.class;
    return isUnsigned ? cast("arith.extui", x, Type.I32) : convert(x, Type.computed(primitive));
  }

  /** Calls a function of libdevice. */
  Scalar extern(String symbol, Scalar... in) {
    String rest =
        " {libname = \"\", libpath = \"\", pure = true, symbol = \"%s\"} : (%s) -> %s"
            .formatted(symbol, types(List.of(in)), in[0].type);
    String name = newName();
    line(name + " = tt.extern_elementwise " + names(List.of(in)) + rest);
    return define(name, in[0].type, symbol, in);
  }

  /** Returns the name of a pointer to an element. */
  String offset(String base, Type type, Scalar index) {
    String name = newName();
    line("%s = tt.addptr %s, %s : !tt.ptr<%s>, %s".formatted(name, base, index, type, index.type));
    return name;
  }

  /** Returns the name of the loaded value. */
  String load(String pointer, Type type) {
    String name = newName();
    line("%s = tt.load %s : !tt.ptr<%s>".formatted(name, pointer, type));
    return name;
  }

  void store(String pointer, Scalar value) {
    line("tt.store %s, %s : !tt.ptr<%s>".formatted(pointer, value, value.type));
  }

  private Scalar emit(String operation, Type type, String rest, Scalar... in) {
    Scalar last = in[in.length - 1];
    if (in[0].isConstant() && last.isConstant()) {
      Long folded = Folding.apply(operation, in[0].type, type, in[0].payload, last.payload);
      if (folded != null) {
        return constant(type, folded);
      }
    }
    String name = newName();
    line(name + " = " + operation + " " + names(List.of(in)) + rest);
    return define(name, type, operation, in);
  }

  /** Writes an operation, or the end of one, at the current place in the source. */
  void line(String text) {
    region.text.append(text);
    if (location != null) {
      region.text.append(" loc(").append(alias(location)).append(')');
    }
    region.text.append('\n');
  }

  private String alias(Location place) {
    String here = alias(quote(place.file()) + ":" + place.line() + ":0");
    return place.caller() == null
        ? here
        : alias("callsite(" + here + " at " + alias(place.caller()) + ")");
  }

  private String alias(String place) {
    if (!usesAliases) {
      return place;
    }
    return aliasNames.computeIfAbsent(
        place,
        _ -> {
          String name = "#loc" + prefix.substring(1) + aliasNames.size();
          aliases.append(name).append(" = loc(").append(place).append(")\n");
          return name;
        });
  }

  static String quote(String text) {
    var quoted = new StringBuilder("\"");
    for (byte next : text.getBytes(StandardCharsets.UTF_8)) {
      if (next < ' ' || next > '~' || next == '"' || next == '\\') {
        quoted.append('\\').append(HexFormat.of().toHexDigits(next));
      } else {
        quoted.append((char) next);
      }
    }
    return quoted.append('"').toString();
  }

  static String names(Collection<Scalar> values) {
    return join(values, x -> x.name);
  }

  static String types(Collection<Scalar> values) {
    return join(values, x -> x.type);
  }

  /** Returns the operands of a terminator, with their types. */
  static String typed(Collection<Scalar> values) {
    return values.isEmpty() ? "" : " " + names(values) + " : " + types(values);
  }

  /** Returns the start of an operation that has these results. */
  static String assigning(Collection<Scalar> results) {
    return results.isEmpty() ? "" : names(results) + " = ";
  }

  static String join(Collection<Scalar> values, Function<Scalar, Object> part) {
    return values.stream().map(part).map(String::valueOf).collect(Collectors.joining(", "));
  }
}
