package dev.nereid.internal.tile.ir;

import java.util.Arrays;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** Prints a function and its helpers in the notation of OpenJDK Babylon's code models. */
public final class NotationPrinter {
  private final StringBuilder text = new StringBuilder();
  private final Map<Value, String> names = new IdentityHashMap<>();
  private final Set<String> printed = new HashSet<>();
  private int count;

  private NotationPrinter() {}

  /** Returns a module, in which each function follows those that it calls. */
  public static String print(String name, Body kernel) {
    var printer = new NotationPrinter();
    printer.text.append("module ()void -> {\n");
    printer.function(name, kernel);
    return printer.text.append("    unreachable;\n};\n").toString();
  }

  /** Spells a type, with masks as {@code int}. */
  public static String type(Type type) {
    boolean mask = type.element() == Element.I1 && !type.pointer();
    return type.spell(mask ? "int" : type.element().javaClass.getName());
  }

  private void function(String name, Body body) {
    if (printed.add(name)) {
      callees(body);
      text.append("    tt.func @").append(MlirPrinter.quote(name));
      body(body, "tt.return", 1);
      text.append(";\n");
    }
  }

  private void callees(Body body) {
    for (Op op : body.ops) {
      for (Body inner : op.bodies) {
        if (op.name.equals("tt.call")) {
          function((String) op.get("callee"), inner);
        } else {
          callees(inner);
        }
      }
    }
  }

  private void body(Body body, String terminator, int depth) {
    var parameters = new StringJoiner(", ", " (", ")");
    for (Value parameter : body.parameters) {
      parameters.add(define(parameter));
    }
    text.append(parameters).append(type(body.results)).append(" -> {\n");
    for (Op op : body.ops) {
      if (op.name.equals(Op.ALIAS)) {
        names.put(op.results.getFirst(), names.get(op.operands.getFirst()));
      } else {
        op(op, depth + 1);
      }
    }
    text.repeat("    ", depth + 1).append(terminator);
    operands(body.results);
    text.append(";\n").repeat("    ", depth).append('}');
  }

  private void op(Op op, int depth) {
    text.repeat("    ", depth);
    String tuple = op.results.size() > 1 ? "%" + count++ : null;
    if (tuple != null) {
      text.append(tuple).append(" : ").append(type(op.results)).append(" = ");
    } else if (!op.results.isEmpty()) {
      text.append(define(op.results.getFirst())).append(" = ");
    }
    text.append(op.name);
    operands(op.operands);
    attributes(op);
    for (Body inner : op.name.equals("tt.call") ? List.<Body>of() : op.bodies) {
      String terminator = op.name.startsWith("scf.") ? "scf.yield" : op.name + ".return";
      boolean tests = op.name.equals("scf.while") && inner == op.bodies.getFirst();
      body(inner, tests ? "scf.condition" : terminator, depth);
    }
    text.append(";\n");
    for (int i = 0; tuple != null && i < op.results.size(); i++) {
      text.repeat("    ", depth).append(define(op.results.get(i)));
      text.append(" = tuple.load ").append(tuple).append(" @\"").append(i).append("\";\n");
    }
  }

  /** A lone attribute goes without its name. */
  private void attributes(Op op) {
    List<Object> attributes =
        op.isConstant() ? List.of("value", literal(op.results.getFirst())) : op.attributes();
    for (int i = 0; i < attributes.size(); i += 2) {
      Object value = attributes.get(i + 1);
      text.append(" @").append(attributes.size() == 2 ? "" : attributes.get(i) + "=");
      text.append(
          MlirPrinter.quote(
              value instanceof int[] list ? Arrays.toString(list) : value.toString()));
    }
  }

  private static String literal(Value value) {
    return value.element().isFloat() && value.element() != Element.F64
        ? Float.toString(value.constant.floatValue())
        : value.constant.toString();
  }

  private void operands(List<Value> values) {
    for (Value value : values) {
      text.append(' ').append(names.get(value));
    }
  }

  private String define(Value value) {
    names.put(value, "%" + count++);
    return names.get(value) + " : " + type(value.type);
  }

  private static String type(List<Value> values) {
    if (values.size() < 2) {
      return values.isEmpty() ? "void" : type(values.getFirst().type);
    }
    var tuple = new StringJoiner(", ", "Tuple<", ">");
    for (Value value : values) {
      tuple.add(type(value.type));
    }
    return tuple.toString();
  }
}
