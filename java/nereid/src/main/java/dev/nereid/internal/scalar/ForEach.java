package dev.nereid.internal.scalar;

import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.Queue;
import dev.nereid.internal.scalar.Inputs.Parameter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One call of {@code forEach}: a body that has been translated and checked for its arguments. */
public final class ForEach {
  private static final Pattern ELEMENT = Pattern.compile("(?<=, in element )\\d+");
  private static final ClassValue<List<Program>> PROGRAMS =
      new ClassValue<>() {
        @Override
        protected List<Program> computeValue(Class<?> type) {
          return new CopyOnWriteArrayList<>();
        }
      };

  private final Range range;
  private final Object body;
  private Program program;
  private Object[] values;

  /** Translates a body, unless one like it has been, and refuses it if it has a race. */
  public ForEach(Range range, Object body) {
    if (body == null) {
      throw new LaunchException("the body of forEach is null");
    }
    this.range = range;
    this.body = body;
    List<Program> known = PROGRAMS.get(body.getClass());
    for (Program candidate : known) {
      if (adopt(candidate)) {
        break;
      }
    }
    if (values == null) {
      if (!adopt(new Program(body, range))) {
        throw new LaunchException("another thread changed a field that the body of forEach reads");
      }
      known.add(program);
    }
    if (range.count() > 0) {
      program.races.check(values, range);
    }
  }

  private boolean adopt(Program candidate) {
    program = candidate;
    boolean fits = candidate.rank == range.rank() && candidate.indexType == range.indexType();
    values = fits ? candidate.inputs.fetch(body) : null;
    return values != null;
  }

  /** Returns the operations that a body has been translated to. */
  public String codeModel() {
    return program.codeModel();
  }

  /** Runs the body itself, on the JVM's threads. */
  public void runOnJvm() {
    JvmThreads.run(range, body);
  }

  /** Runs the compiled body. */
  public void launch(Queue queue) {
    List<Parameter> parameters = program.inputs.parameters;
    var arguments = new Object[parameters.size()];
    Map<Class<?>, Pool> pools = new HashMap<>();
    for (int i = 0; i < arguments.length; i++) {
      if (parameters.get(i).role() == Inputs.Role.ROWS) {
        Object[] array = (Object[]) values[parameters.get(i).input().number];
        arguments[i] = pools.computeIfAbsent(leafOf(array), Pool::new).add(array);
      }
    }
    pools.forEach(
        (leaf, pool) ->
            pool.fill(program.written.stream().anyMatch(x -> ArrayAccess.leaf(x.type) == leaf)));
    boolean hasArrays = !pools.isEmpty();
    boolean hasBuffers = false;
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
    try {
      launch(queue, List.of(arguments));
      if (!hasArrays && !hasBuffers && !queue.isCapturing()) {
        queue.synchronize();
      }
    } catch (LaunchException e) {
      throw !hasBuffers && range.rank() > 1 ? withIndices(e) : e;
    }
    pools.values().forEach(Pool::drain);
  }

  private void launch(Queue queue, List<Object> arguments) {
    Tiling tiling = Tiling.of(range);
    Kernel kernel = program.kernel(tiling);
    tiling.launches(
        range,
        (grid, sizes) -> {
          var all = new ArrayList<>(arguments);
          all.addAll(sizes);
          queue.launch(kernel, grid, all.toArray());
        });
  }

  private static Class<?> leafOf(Object array) {
    return ArrayAccess.leaf(array.getClass());
  }

  /** The device knows an element only by its position in the sequential loop. */
  private LaunchException withIndices(LaunchException fault) {
    Matcher position = ELEMENT.matcher(fault.getMessage());
    if (!position.find()) {
      return fault;
    }
    String indices = Range.describe(range.indices(Long.parseLong(position.group())));
    return new LaunchException(position.replaceFirst("$0, at " + indices), fault.getCause());
  }
}
