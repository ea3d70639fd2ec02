package dev.nereid.internal.scalar;

import dev.nereid.CompileException;
import dev.nereid.Kernel;
import dev.nereid.internal.scalar.Inputs.Parameter;
import dev.nereid.internal.tile.ir.Linkage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Lambdas of a pipeline, as a function for a tile kernel to call, with one call's values. */
public final class LinkedFunction {
  /** Takes an index and whether it is wanted; gives the element and whether it is kept. */
  public static final String ELEMENT = "element";

  /** Takes two values and whether to combine them; gives the second if not. */
  public static final String COMBINE = "combine";

  private final Binding binding;
  private final String name;

  /** The function's own parameters. */
  private final Supplier<String> operands;

  private LinkedFunction(Binding binding, String name, Supplier<String> operands) {
    this.binding = binding;
    this.name = name;
    this.operands = operands;
  }

  /** Translates steps, unless some like them have been, and refuses them if they have a race. */
  public static LinkedFunction ofSteps(Range range, List<Step> steps) {
    Type index = range.indexType();
    Object shape = Steps.shape(steps, ELEMENT, index);
    Binding binding =
        Binding.of(
            Steps.owner(steps),
            shape,
            Steps.functions(steps),
            () -> new Program(Steps.asFunction(steps, index), shape, 1));
    binding.checkRaces(range);
    return new LinkedFunction(binding, ELEMENT, () -> "%index0: " + index + ", %wanted: i1");
  }

  /** Translates an operator on a primitive type. */
  public static LinkedFunction ofOperator(Object operator, Class<?> type) {
    Binding binding =
        Binding.of(
            operator.getClass(),
            type,
            operator,
            () -> new Program(Steps.asOperator(operator, type), type, 1));
    for (Inputs.Input written : binding.program().written) {
      throw new CompileException(
          "an operator cannot write to %s, since the device chooses how often it runs"
              .formatted(written.name));
    }
    return new LinkedFunction(
        binding,
        COMBINE,
        () -> "%%left: %s, %%right: %1$s, %%wanted: i1".formatted(Type.stored(type)));
  }

  /** Tells whether some operations end, and harm nothing, whatever their operands are. */
  static boolean isTotal(String operations) {
    return !accessesMemory(operations)
        && Stream.of("tt.assert", "scf.for", "scf.while").noneMatch(operations::contains);
  }

  static boolean accessesMemory(String operations) {
    return operations.contains("tt.addptr");
  }

  /** Tells whether the function may be given values that are no element's. */
  public boolean isTotal() {
    return binding.program().isTotal;
  }

  /** Tells whether the function uses arrays, which that of a tile's scan cannot. */
  public boolean accessesMemory() {
    return binding.program().accessesMemory;
  }

  /** Tells whether running it twice would show. */
  public boolean writes() {
    return !binding.program().written.isEmpty();
  }

  /** Returns the arrays and buffers that it uses. An array of arrays stands for its rows. */
  public List<Object> memories() {
    var memories = new ArrayList<Object>();
    for (Parameter parameter : binding.program().inputs.parameters) {
      if (parameter.role() == Inputs.Role.ELEMENTS) {
        memories.add(binding.values()[parameter.input().number]);
      }
    }
    return memories;
  }

  /** Returns the function's text. */
  public Linkage.Function text() {
    return binding.program().function(name, operands.get());
  }

  /** Returns an object that stands for the text, and holds no class. */
  public Object identity() {
    return binding.program().identity;
  }

  /** Returns the kernel of a key, which is kept for as long as the lambdas' classes are. */
  public Kernel kernel(Object key, Supplier<Kernel> linking) {
    return binding.program().kernel(key, linking);
  }

  /** Returns what the kernel takes, after its own arguments, for this function. */
  public Arguments arguments() {
    return new Arguments(binding, 0);
  }
}
