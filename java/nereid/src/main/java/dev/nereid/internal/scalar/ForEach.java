package dev.nereid.internal.scalar;

import dev.nereid.LaunchException;
import dev.nereid.Queue;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One call of {@code forEach}: a body that has been translated and checked for its arguments. */
public final class ForEach {
  private static final Pattern ELEMENT = Pattern.compile("(?<=, in element )\\d+");

  private final Range range;
  private final Object body;
  private final Binding binding;

  private ForEach(Range range, Object body, Binding binding) {
    this.range = range;
    this.body = body;
    this.binding = binding;
    binding.checkRaces(range);
  }

  /** Translates a body, unless one like it has been, and refuses it if it has a race. */
  public ForEach(Range range, Object body) {
    this(range, body, bind(range, body));
  }

  private static Binding bind(Range range, Object body) {
    if (body == null) {
      throw new LaunchException("the body of forEach is null");
    }
    Object shape = range.indexType() == Type.I64 ? -range.rank() : range.rank();
    return Binding.of(
        body.getClass(),
        shape,
        body,
        () -> new Program(new Translator(body, range), shape, range.rank()));
  }

  /** Does the same for a pipeline's steps, which then cannot {@link #runOnJvm}. */
  public static ForEach ofSteps(Range range, List<Step> steps) {
    Object shape = Steps.shape(steps, "body", range.indexType());
    Binding binding =
        Binding.of(
            Steps.owner(steps),
            shape,
            Steps.functions(steps),
            () -> new Program(Steps.asBody(steps, range.indexType()), shape, 1));
    return new ForEach(range, null, binding);
  }

  /** Returns the operations that a body has been translated to. */
  public String codeModel() {
    return binding.program().codeModel();
  }

  /** Runs the body itself, on the JVM's threads. */
  public void runOnJvm() {
    JvmThreads.run(range, body);
  }

  /** Runs the compiled body. */
  public void launch(Queue queue, boolean isCpu) {
    Program.Plan plan = binding.program().plan(body == null ? "pipeline" : "forEach", range, isCpu);
    var arguments = new Arguments(binding, plan.tiling().parameterCount());
    try {
      plan.launch(queue, arguments.array());
      if (!arguments.hasArrays() && !arguments.hasBuffers() && !queue.isCapturing()) {
        queue.synchronize();
      }
    } catch (LaunchException e) {
      throw !arguments.hasBuffers() && range.rank() > 1 ? withIndices(e) : e;
    }
    arguments.drain();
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
