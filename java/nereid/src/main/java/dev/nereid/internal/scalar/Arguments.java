package dev.nereid.internal.scalar;

import dev.nereid.Buffer;
import dev.nereid.internal.runtime.Elements;
import dev.nereid.internal.scalar.Inputs.Parameter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What one launch passes for a program's parameters. */
public final class Arguments {
  private final Object[] arguments;
  private final Map<Class<?>, Pool> pools;
  private boolean hasArrays;
  private boolean hasBuffers;

  /** Leaves room for {@code spare} more arguments at the end. */
  Arguments(Binding binding, int spare) {
    Program program = binding.program();
    Object[] values = binding.values();
    List<Parameter> parameters = program.inputs.parameters;
    arguments = new Object[parameters.size() + spare];
    pools = program.hasRows ? poolRows(program, values) : Map.of();
    hasArrays = program.hasRows;
    for (int i = 0; i < parameters.size(); i++) {
      Object value = values[parameters.get(i).input().number];
      if (value instanceof Buffer || value instanceof Elements) {
        arguments[i] = value;
        hasBuffers = true;
      } else if (parameters.get(i).role() == Inputs.Role.NUMBER) {
        arguments[i] = Program.number(value);
      } else if (arguments[i] == null) {
        Pool pool = pools.get(leafOf(value));
        boolean isPooled = pool != null && (value instanceof Object[] || pool.holds(value));
        arguments[i] = isPooled ? pool.memory(value) : Pool.memoryOf(value);
        hasArrays = true;
      }
    }
  }

  /** Gathers the rows of the arrays of arrays, and makes their tables the arguments. */
  private Map<Class<?>, Pool> poolRows(Program program, Object[] values) {
    List<Parameter> parameters = program.inputs.parameters;
    Map<Class<?>, Pool> found = new HashMap<>();
    for (int i = 0; i < parameters.size(); i++) {
      if (parameters.get(i).role() == Inputs.Role.ROWS) {
        Object[] array = (Object[]) values[parameters.get(i).input().number];
        arguments[i] = found.computeIfAbsent(leafOf(array), Pool::new).add(array);
      }
    }
    found.forEach(
        (leaf, pool) ->
            pool.fill(program.written.stream().anyMatch(x -> ArrayAccess.leaf(x.type) == leaf)));
    return found;
  }

  private static Class<?> leafOf(Object array) {
    return ArrayAccess.leaf(array.getClass());
  }

  /** Returns an argument for each parameter. */
  public List<Object> list() {
    return List.of(arguments);
  }

  Object[] array() {
    return arguments;
  }

  boolean hasArrays() {
    return hasArrays;
  }

  boolean hasBuffers() {
    return hasBuffers;
  }

  /** Copies what the launch changed back into the rows of arrays of arrays. */
  public void drain() {
    if (hasArrays) {
      pools.values().forEach(Pool::drain);
    }
  }
}
