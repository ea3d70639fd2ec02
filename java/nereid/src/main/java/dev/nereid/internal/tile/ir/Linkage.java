package dev.nereid.internal.tile.ir;

import java.util.ArrayList;
import java.util.List;

/**
 * Functions that were translated apart, and that a kernel calls. The kernel gets a parameter, after
 * its own, for each value that they have captured.
 */
public record Linkage(List<Function> functions) {
  /** That of a kernel which calls nothing. */
  public static final Linkage NONE = new Linkage(List.of());

  /**
   * A value from the host.
   *
   * @param location the text of a {@code loc} that names it
   */
  public record Captured(String type, String location) {}

  /**
   * A {@code tt.func} whose last parameters are what it has captured.
   *
   * @param aliases those of the locations in the text
   */
  public record Function(String name, String aliases, String text, List<Captured> captured) {
    /** Returns the callee, the operands and their types, as a {@code tt.call} spells them. */
    public String call(String operands, String types) {
      var allOperands = new StringBuilder(operands);
      var allTypes = new StringBuilder(types);
      for (int i = 0; i < captured.size(); i++) {
        allOperands.append(", ").append(parameter(i));
        allTypes.append(", ").append(captured.get(i).type);
      }
      return "@%s(%s) : (%s)".formatted(name, allOperands, allTypes);
    }

    private String parameter(int index) {
      return "%" + name + index;
    }
  }

  /** Returns the function of a name. */
  public Function function(String name) {
    for (Function function : functions) {
      if (function.name.equals(name)) {
        return function;
      }
    }
    throw new Refusal("no function " + name + " is linked");
  }

  /** Returns the declarations of the kernel's further parameters. */
  List<String> parameters() {
    var parameters = new ArrayList<String>();
    for (Function function : functions) {
      for (int i = 0; i < function.captured.size(); i++) {
        Captured value = function.captured.get(i);
        parameters.add("%s: %s %s".formatted(function.parameter(i), value.type, value.location));
      }
    }
    return parameters;
  }
}
