package dev.nereid.internal.scalar;

import dev.nereid.internal.scalar.Inputs.Parameter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What one launch passes for a program's parameters. */
public final class Arguments {
  private final Object[] arguments;
  private final Map<Class<?>, Pool> pools = new HashMap<>();
  private boolean hasArrays;
  private boolean hasBuffers;

  Arguments(Binding binding) {
    Program program = binding.program();
    Object[] values = binding.values();
    List<Parameter> parameters = program.inputs.parameters;
    arguments = new Object[parameters.size()];
    for (int i = 0; i < arguments.length; i++) {
      if (parameters.get(i).role() == Inputs.Role.ROWS) {
        Object[] array = (Object[]) values[parameters.get(i).input().number];
        arguments[i] = pools.computeIfAbsent(leafOf(array), Pool::new).add(array);
      }
    }
    pools.forEach(
        (leaf, pool) ->
            pool.fill(program.written.stream().anyMatch(x -> ArrayAccess.leaf(x.type) == leaf)));
    hasArrays = !pools.isEmpty();
    for (int i = 0; i < arguments.length; i++) {
      Object value = values[parameters.get(i).input().number];
      if (parameters.get(i).role() == Inputs.Role.NUMBER) {
        arguments[i] = Program.number(value);
      } else if (arguments[i] == null && value.getClass().isArray()) {
        Pool pool = pools.get(leafOf(value));
        boolean isPooled = pool != null && (value instanceof Object[] || pool.holds(value));
        arguments[i] = isPooled ? pool.memory(value) : Pool.memoryOf(value);
        hasArrays = true;
      } else if (arguments[i] == null) {
        arguments[i] = value;
        hasBuffers = true;
      }
    }
  }

  private static Class<?> leafOf(Object array) {
    return ArrayAccess.leaf(array.getClass());
  }

  /** Returns an argument for each parameter. */
  public List<Object> list() {
    return List.of(arguments);
  }

  boolean hasArrays() {
    return hasArrays;
  }

  boolean hasBuffers() {
    return hasBuffers;
  }

  /** Copies what the launch changed back into the rows of arrays of arrays. */
  public void drain() {
    pools.values().forEach(Pool::drain);
  }
}
