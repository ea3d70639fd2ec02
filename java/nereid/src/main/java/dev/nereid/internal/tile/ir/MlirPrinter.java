package dev.nereid.internal.tile.ir;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Prints a function in the {@code tt} dialect, as Triton 3.6 spells it. */
public final class MlirPrinter {
  private final StringBuilder text = new StringBuilder(8192);
  private final StringBuilder constants = new StringBuilder();
  private final StringBuilder aliases = new StringBuilder();
  private final Map<Value, String> names = new IdentityHashMap<>();
  private final Map<String, String> constantNames = new HashMap<>();
  private final Map<String, String> aliasNames = new HashMap<>();
  private final Map<Location, String> locations = new IdentityHashMap<>();
  private int results;
  private int arguments;

  private MlirPrinter() {}

  /** Returns a module of one public function. A parameter's name may be empty. */
  public static String print(
      String name, List<String> parameters, Body body, Location location, Linkage linkage) {
    return new MlirPrinter().module(name, parameters, body, location, linkage);
  }

  private String module(
      String name, List<String> parameters, Body body, Location location, Linkage linkage) {
    put("module {\n  tt.func public @", isIdentifier(name) ? name : quote(name), "(");
    for (int i = 0; i < parameters.size(); i++) {
      Value parameter = body.parameters.get(i);
      put(i == 0 ? "" : ", ", argument(parameter), ": ", type(parameter.type));
      if (!parameters.get(i).isEmpty()) {
        put(" loc(", quote(parameters.get(i)), "(", alias(location), "))");
      }
    }
    for (String parameter : linkage.parameters()) {
      put(", ", parameter);
    }
    put(") {\n");
    int start = text.length();
    body(body, "tt.return", 2, location);
    put("  } loc(", alias(location), ")\n");
    for (Linkage.Function function : linkage.functions()) {
      put(function.text());
      aliases.append(function.aliases());
    }
    put("}\n");
    return text.insert(start, constants).insert(0, aliases).toString();
  }

  private void body(Body body, String terminator, int depth, Location location) {
    for (Op op : body.ops) {
      if (op.name.equals(Op.ALIAS) || op.name.equals(Op.REQUIRE) || op.name.equals(Op.USE)) {
        names.put(op.results.getFirst(), name(op.operands.getFirst()));
      } else if (!op.isConstant()) {
        text.repeat("  ", depth);
        nameResults(op);
        if (op.name.equals("tt.map_elementwise")) {
          put("\"tt.map_elementwise\"(", names(op.operands), ") <{pack = 1 : i32}> ({\n");
          put(op.mark, "})", signature(op));
        } else if (op.bodies.isEmpty()) {
          plain(op);
        } else {
          nested(op, depth);
        }
        put(" loc(", alias(op.location), ")\n");
      }
    }
    List<Value> yielded = body.results;
    text.repeat("  ", depth).append(terminator);
    if (terminator.equals("scf.condition")) {
      put("(", name(yielded.getFirst()), ")");
      yielded = yielded.subList(1, yielded.size());
    }
    if (!yielded.isEmpty()) {
      put(" ", names(yielded), " : ", types(yielded));
    }
    put(" loc(", alias(location), ")\n");
  }

  private void nameResults(Op op) {
    int count = op.results.size();
    if (count > 0) {
      String name = "%".concat(Integer.toString(results++));
      for (int i = 0; i < count; i++) {
        names.put(op.results.get(i), count == 1 ? name : join(name, "#", i));
      }
      put(name, count == 1 ? "" : join(":", count), " = ");
    }
  }

  private void plain(Op op) {
    String in = op.mark == null ? names(op.operands) : join(names(op.operands), " {", op.mark, "}");
    String from = op.operands.isEmpty() ? "" : type(op.operands.getFirst().type);
    String to = op.results.isEmpty() ? "" : type(op.results.getFirst().type);
    put(op.name, " ");
    switch (op.name) {
      case "tt.get_program_id", "tt.get_num_programs" ->
          put("xyz".charAt((Integer) op.get("axis")), " : ", to);
      case "tt.make_range" ->
          put("{end = ", op.get("end"), " : i32, start = ", op.get("start"), " : i32} : ", to);
      case "arith.cmpi", "arith.cmpf" -> put(op.get("predicate"), ", ", in, " : ", from);
      case "arith.select" ->
          put(in, " : ", op.operands.getFirst().rank() > 0 ? join(from, ", ") : "", to);
      case "arith.extsi",
          "arith.extui",
          "arith.trunci",
          "arith.extf",
          "arith.truncf",
          "arith.sitofp",
          "arith.uitofp",
          "arith.fptosi" ->
          convert(op, in, from, to);
      case "tt.splat",
          "tt.broadcast",
          "tt.reshape",
          "tt.join",
          "tt.split",
          "tt.bitcast",
          "tt.histogram" ->
          put(in, " : ", from, " -> ", to);
      case "tt.expand_dims" -> put(in, " {axis = ", op.get("axis"), " : i32} : ", from, " -> ", to);
      case "tt.trans" -> {
        String order = Arrays.toString((int[]) op.get("order"));
        put(in, " {order = array<i32: ", order.substring(1, order.length() - 1), ">}");
        put(" : ", from, " -> ", to);
      }
      case "tt.gather" -> {
        put(name(op.operands.get(0)), "[", name(op.operands.get(1)), "]");
        put(" {axis = ", op.get("axis"), " : i32}", signature(op));
      }
      case "tt.counting_sort" -> put(in, " {width = ", op.get("width"), " : i32}", signature(op));
      case "tt.call" -> {
        put(((Linkage.Function) op.get("function")).call(in, types(op.operands)));
        put(" -> (", types(op.results), ")");
      }
      case "tt.addptr" -> put(in, " : ", types(op.operands));
      case "tt.unsplat" -> put(in, " : ", from);
      case "tt.load", "tt.store" -> {
        put(in, clause(op, " ", "cacheModifier"), clause(op, " ", "evictionPolicy"));
        put(op.get("isVolatile") == null ? "" : " {isVolatile = true}", " : ", from);
      }
      case "tt.atomic_rmw", "tt.atomic_cas", "tt.masked_atomic_cas" -> {
        put(op.get("kind") == null ? "" : join(op.get("kind"), ", "));
        put(op.get("order"), ", ", op.get("scope"), ", ", in, signature(op));
      }
      case "tt.dot" -> {
        Type sum = op.results.getFirst().type;
        put(in, op.operands.size() == 3 ? "" : join(", ", zero(sum)));
        put(clause(op, ", ", "inputPrecision"), " : ", from);
        put(" * ", type(op.operands.get(1).type), " -> ", to);
      }
      case "tt.extern_elementwise" -> {
        put(in, " {libname = \"\", libpath = \"\", pure = true, symbol = \"");
        put(op.get("symbol"), "\"}", signature(op));
      }
      case "tt.assert" -> put(in, ", ", quote((String) op.get("message")), " : ", from);
      case "tt.print" -> print(op, in);
      default -> put(in, " : ", to);
    }
  }

  /** {@code arith} has no conversions of the fp8 types. */
  private void convert(Op op, String in, String from, String to) {
    if (op.operands.getFirst().element().isFp8() || op.results.getFirst().element().isFp8()) {
      text.setLength(text.length() - op.name.length() - 1);
      put("tt.fp_to_fp ", in, op.name.equals("arith.truncf") ? ", rounding = rtne" : "");
      put(" : ", from, " -> ", to);
    } else {
      put(in, " : ", from, " to ", to);
    }
  }

  private void print(Op op, String in) {
    put(quote((String) op.get("prefix")), " {hex = false, isSigned = array<i32");
    String separator = ": ";
    for (Value operand : op.operands) {
      put(separator, operand.element().isInteger() && !operand.type.pointer() ? 1 : 0);
      separator = ", ";
    }
    put(">}", in.isEmpty() ? "" : join(" : ", in, " : ", types(op.operands)));
  }

  private void nested(Op op, int depth) {
    Body first = op.bodies.getFirst();
    String gives = op.results.isEmpty() ? "" : join(" -> (", types(op.results), ")");
    switch (op.name) {
      case "scf.if" -> {
        put("scf.if ", names(op.operands), gives, " {\n");
        close(first, "scf.yield", depth, op);
        if (!op.results.isEmpty() || !op.bodies.get(1).ops.isEmpty()) {
          put(" else {\n");
          close(op.bodies.get(1), "scf.yield", depth, op);
        }
      }
      case "scf.for" -> {
        List<Value> in = op.operands;
        put("scf.for ", argument(first.parameters.getFirst()), " = ", name(in.get(0)));
        put(" to ", name(in.get(1)), " step ", name(in.get(2)));
        if (!op.results.isEmpty()) {
          put(" iter_args", assignments(first.parameters, 1, in), gives);
        }
        put(" : ", type(in.getFirst().type), " {\n");
        close(first, "scf.yield", depth, op);
      }
      case "scf.while" -> {
        put(
            "scf.while ",
            op.operands.isEmpty() ? "" : assignments(first.parameters, 0, op.operands));
        put(" : (", types(op.operands), ") -> (", types(op.results), ") {\n");
        close(first, "scf.condition", depth, op);
        put(" do {\n");
        label(op.bodies.get(1), depth);
        close(op.bodies.get(1), "scf.yield", depth, op);
      }
      default -> {
        put("\"", op.name, "\"(", names(op.operands), ") <{axis = ", op.get("axis"), " : i32");
        put(clause(op, ", ", "reverse"), "}> ({\n");
        label(first, depth);
        close(first, op.name.concat(".return"), depth, op);
        put(")", signature(op));
      }
    }
  }

  private void label(Body body, int depth) {
    text.repeat("  ", depth).append("^bb0(");
    String separator = "";
    for (Value parameter : body.parameters) {
      put(separator, argument(parameter), ": ", type(parameter.type));
      separator = ", ";
    }
    put("):\n");
  }

  private void close(Body body, String terminator, int depth, Op op) {
    body(body, terminator, depth + 1, op.location);
    text.repeat("  ", depth).append('}');
  }

  /** Pairs the parameters after the first {@code skipped} with the last of the operands. */
  private String assignments(List<Value> parameters, int skipped, List<Value> operands) {
    var list = new StringBuilder("(");
    for (int i = skipped; i < parameters.size(); i++) {
      list.append(i == skipped ? "" : ", ").append(argument(parameters.get(i))).append(" = ");
      list.append(name(operands.get(operands.size() - parameters.size() + i)));
    }
    return list.append(')').toString();
  }

  private static String clause(Op op, String separator, String key) {
    return op.get(key) == null ? "" : join(separator, key, " = ", op.get(key));
  }

  private static String signature(Op op) {
    String to = types(op.results);
    return join(
        " : (", types(op.operands), ") -> ", op.results.size() == 1 ? to : join("(", to, ")"));
  }

  private String argument(Value parameter) {
    names.put(parameter, join("%arg", arguments++));
    return names.get(parameter);
  }

  private String name(Value value) {
    return value.constant == null ? names.get(value) : constant(value.type, value.constant);
  }

  private String zero(Type type) {
    return constant(type, type.element().isFloat() ? (Number) 0.0 : (Number) 0L);
  }

  /** Each constant is defined once, at the start of the function. */
  private String constant(Type type, Number number) {
    String literal = number.toString();
    if (type.element() == Element.I1) {
      literal = Boolean.toString(number.intValue() != 0);
    } else if (number instanceof Double real && !Double.isFinite(real)) {
      literal = "0x".concat(Long.toHexString(type.element().bitsOf(real)));
    }
    if (!type.equals(Type.BOOLEAN)) {
      literal = join(type.rank() == 0 ? literal : join("dense<", literal, ">"), " : ", type(type));
    }
    String name = constantNames.get(literal);
    if (name == null) {
      boolean plain = type.rank() == 0 && type.element().isInteger();
      name = plain ? join("%c", number, "_", type(type)) : join("%cst_", constantNames.size());
      constantNames.put(literal, name);
      constants.append(join("    ", name, " = arith.constant ", literal, "\n"));
    }
    return name;
  }

  private String names(List<Value> values) {
    var list = new StringBuilder();
    for (Value value : values) {
      list.append(list.isEmpty() ? "" : ", ").append(name(value));
    }
    return list.toString();
  }

  private static String types(List<Value> values) {
    var list = new StringBuilder();
    for (Value value : values) {
      list.append(list.isEmpty() ? "" : ", ").append(type(value.type));
    }
    return list.toString();
  }

  private static String type(Type type) {
    String element =
        type.pointer() ? join("!tt.ptr<", type.element().mlir, ">") : type.element().mlir;
    if (type.rank() == 0) {
      return element;
    }
    var tensor = new StringBuilder("tensor<");
    for (int extent : type.shape()) {
      tensor.append(extent).append('x');
    }
    return tensor.append(element).append('>').toString();
  }

  private String alias(Location location) {
    String name = locations.get(location);
    if (name == null) {
      name = alias(join(quote(location.file()), ":", location.line(), ":0"));
      if (location.caller() != null) {
        name = alias(join("callsite(", name, " at ", alias(location.caller()), ")"));
      }
      locations.put(location, name);
    }
    return name;
  }

  private String alias(String location) {
    String name = aliasNames.get(location);
    if (name == null) {
      name = join("#loc", aliasNames.size());
      aliasNames.put(location, name);
      aliases.append(join(name, " = loc(", location, ")\n"));
    }
    return name;
  }

  private static boolean isIdentifier(String name) {
    for (char c : name.toCharArray()) {
      if (c > 127 || !Character.isLetterOrDigit(c) && c != '_') {
        return false;
      }
    }
    return true;
  }

  /** Leaves only harmless ASCII as it is. */
  static String quote(String string) {
    var quoted = new StringBuilder("\"");
    for (byte b : string.getBytes(StandardCharsets.UTF_8)) {
      if (b < ' ' || b == 127 || b == '"' || b == '\\') {
        quoted.append('\\').append(HexFormat.of().withUpperCase().toHexDigits(b));
      } else {
        quoted.append((char) b);
      }
    }
    return quoted.append('"').toString();
  }

  // Not `+`: linking each use of that costs a cold JVM more than printing a whole kernel does.
  private static String join(Object... parts) {
    var joined = new StringBuilder();
    for (Object part : parts) {
      joined.append(part);
    }
    return joined.toString();
  }

  private void put(Object... parts) {
    for (Object part : parts) {
      text.append(part);
    }
  }
}
