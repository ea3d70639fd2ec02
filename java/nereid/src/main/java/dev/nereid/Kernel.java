package dev.nereid;

import dev.nereid.internal.runtime.Call;
import dev.nereid.internal.runtime.Definition;
import dev.nereid.internal.runtime.IrDefinition;
import dev.nereid.internal.runtime.JavaDefinition;
import dev.nereid.internal.runtime.Options;
import dev.nereid.internal.runtime.Parameter;
import dev.nereid.internal.runtime.Session;
import dev.nereid.type.TypeElement;
import java.io.InvalidObjectException;
import java.io.Serial;
import java.io.Serializable;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;

/**
 * A kernel with its options: a {@link CodeReflection} method, or a function in Triton IR.
 *
 * <p>A kernel is immutable and thread-safe, and belongs to no device. It is compiled by the first
 * launch that needs each variant. It serialises as the name of its method, or as its text.
 *
 * {@snippet :
 * Kernel matmul = Kernel.of(Matmul.class, "matmul").withWarps(8).withStages(3);
 * }
 */
public final class Kernel implements Serializable {
  @Serial private static final long serialVersionUID = 1L;

  private final Definition definition;
  private final Options options;

  /** What {@link #emit} prints. */
  public enum Stage {
    /** Triton IR, which {@link #ofIr} and the C API accept. */
    TTIR,
    /** Triton IR with layouts. */
    TTGIR,
    /** LLVM IR. */
    LLIR,
    /** PTX, AMDGCN or host assembly. */
    ASM,
    /** For people: registers, spills, shared memory, and what became of each dot and access. */
    REPORT;

    static dev.nereid.internal.runtime.Stage internal(Stage stage) {
      if (stage == null) {
        throw new CompileException("the stage is null");
      }
      return dev.nereid.internal.runtime.Stage.valueOf(stage.name());
    }
  }

  Kernel(Definition definition, Options options) {
    this.definition = definition;
    this.options = options;
  }

  /**
   * Returns the kernel of a name.
   *
   * @param owner the class that declares or inherits it
   * @param name the name of a static {@link CodeReflection} method
   * @return the kernel, with default options
   * @throws CompileException if there is no such kernel, or there are several; it lists them
   */
  public static Kernel of(Class<?> owner, String name) {
    return new Kernel(JavaDefinition.find(owner, name, null), Options.DEFAULT);
  }

  /**
   * Returns one of several kernels that share a name.
   *
   * @param owner the class that declares or inherits it
   * @param name the name of a static {@link CodeReflection} method
   * @param parameterTypes the method's declared parameter types
   * @return the kernel, with default options
   * @throws CompileException if there is no such kernel
   */
  public static Kernel of(Class<?> owner, String name, Class<?>... parameterTypes) {
    return new Kernel(JavaDefinition.find(owner, name, parameterTypes), Options.DEFAULT);
  }

  /**
   * Returns the kernel that a method is.
   *
   * @param method a static {@link CodeReflection} method
   * @return the kernel, with default options
   * @throws CompileException if the method is not a kernel
   */
  public static Kernel of(Method method) {
    if (method == null) {
      throw new CompileException("the kernel's method is null");
    }
    return of(method.getDeclaringClass(), method.getName(), method.getParameterTypes());
  }

  /**
   * Returns the only public function of a module in Triton IR. It runs on every device but the
   * interpreter.
   *
   * @param text the module
   * @return the kernel, with default options
   * @throws CompileException if the text is malformed
   */
  public static Kernel ofIr(String text) {
    return ofIr(text, "");
  }

  /**
   * Returns one function of a module in Triton IR.
   *
   * @param text the module
   * @param name the function's name, without the {@code @}
   * @return the kernel, with default options
   * @throws CompileException if the text is malformed or has no such function
   */
  public static Kernel ofIr(String text, String name) {
    return new Kernel(new IrDefinition(text, name), Options.DEFAULT);
  }

  /**
   * Returns the name of the method or function.
   *
   * @return the name
   */
  public String name() {
    return definition.name();
  }

  /**
   * Sets how many warps run each program on a GPU. The default is 4.
   *
   * @param warps 1, 2, 4, 8, 16 or 32
   * @return a kernel with that option
   */
  public Kernel withWarps(int warps) {
    return new Kernel(definition, options.withWarps(warps));
  }

  /**
   * Sets how many iterations of a loop have their loads in flight. By default the compiler chooses.
   *
   * @param stages from 1, which turns pipelining off, to 16
   * @return a kernel with that option
   */
  public Kernel withStages(int stages) {
    return new Kernel(definition, options.withStages(stages));
  }

  /**
   * Sets the target. The default is the best one of the device that the kernel is launched on.
   *
   * @param target such as {@code sm_61}, {@code sm_80}, {@code sm_90a}, {@code gfx942} or {@code
   *     cpu}
   * @return a kernel with that option
   */
  public Kernel withTarget(String target) {
    return new Kernel(definition, options.withTarget(target));
  }

  /**
   * Leaves out the bounds checks. An access out of bounds may then corrupt memory or end the
   * process.
   *
   * @return a kernel with that option
   */
  public Kernel unchecked() {
    return new Kernel(definition, options.unchecked());
  }

  /**
   * Prints the kernel's code model, specialised to some argument types.
   *
   * @param argumentTypes one for each parameter, or for each component of a record
   * @return the model, in the notation that {@code @TritonCodeModel} compares
   * @throws CompileException if the kernel cannot be compiled with these types, or is Triton IR
   */
  public String codeModel(List<? extends TypeElement> argumentTypes) {
    return definition.codeModel(copyOf(argumentTypes));
  }

  /**
   * Prints the kernel's code model, as {@link #codeModel(List)} does.
   *
   * @param argumentTypes one for each parameter
   * @return the model
   */
  public String codeModel(TypeElement... argumentTypes) {
    return codeModel(Arrays.asList(argumentTypes));
  }

  /**
   * Prints one stage of the compiler. It needs no device, but each stage after {@link Stage#TTIR}
   * needs {@link #withTarget}.
   *
   * <p>Types say nothing of alignment or strides, so this is the most general variant. {@link
   * Device#emit} prints the one that real arguments select.
   *
   * @param stage what to print
   * @param argumentTypes one for each parameter of a Java kernel; none for Triton IR
   * @return the text
   * @throws CompileException if the kernel cannot be compiled with these types
   */
  public String emit(Stage stage, List<? extends TypeElement> argumentTypes) {
    return definition.specialise(copyOf(argumentTypes)).emit(options, Stage.internal(stage));
  }

  /**
   * Prints one stage of the compiler, as {@link #emit(Stage, List)} does.
   *
   * @param stage what to print
   * @param argumentTypes one for each parameter of a Java kernel; none for Triton IR
   * @return the text
   */
  public String emit(Stage stage, TypeElement... argumentTypes) {
    return emit(stage, Arrays.asList(argumentTypes));
  }

  private static List<TypeElement> copyOf(List<? extends TypeElement> types) {
    if (types == null || Arrays.asList(types.toArray()).contains(null)) {
      throw new CompileException("an argument type is null");
    }
    return List.copyOf(types);
  }

  /** Checks the arguments, and holds their buffers until the call is closed. */
  static Call call(Kernel kernel, Session session, Object[] arguments) {
    if (kernel == null || arguments == null) {
      throw new LaunchException(kernel == null ? "the kernel is null" : "the arguments are null");
    }
    Kernel fitted = kernel.fitting(arguments);
    return new Call(session, fitted.definition, fitted.options, fitted.unwrapAll(arguments));
  }

  /** Returns the kernel whose {@link #parameters} suit the lengths of these arguments' lists. */
  Kernel fitting(Object[] arguments) {
    return definition instanceof JavaDefinition java && java.signature().hasLists()
        ? new Kernel(java.fitting(arguments), options)
        : this;
  }

  private Object[] unwrapAll(Object[] arguments) {
    if (arguments.length != arity()) {
      throw new LaunchException(
          "kernel %s takes %d arguments, but got %d"
              .formatted(definition, arity(), arguments.length));
    }
    Object[] leaves = flatten(arguments);
    var unwrapped = new Object[leaves.length];
    for (int i = 0; i < leaves.length; i++) {
      unwrapped[i] = unwrap(leaves[i]);
    }
    return unwrapped;
  }

  static Object unwrap(Object given) {
    Object argument =
        given instanceof Ptr pointer && pointer.memory != null ? pointer.memory : given;
    if (argument instanceof Buffer buffer) {
      return buffer.memory;
    }
    return argument instanceof View view ? view.memory : argument;
  }

  /** Returns the parameters, with a record's components in its place. */
  List<Parameter> parameters() {
    return definition.parameters();
  }

  /** Returns how many arguments a launch takes. */
  int arity() {
    return definition instanceof JavaDefinition java
        ? java.signature().parameters().size()
        : parameters().size();
  }

  /** Returns which of a launch's arguments holds one of the {@link #parameters}. */
  int positionOf(int index) {
    return definition instanceof JavaDefinition java
        ? java.signature().leaves().get(index).position()
        : index;
  }

  /** Takes apart the records among the first arguments, or all. */
  Object[] flatten(Object[] arguments) {
    return definition instanceof JavaDefinition java
        ? java.signature().flatten(arguments)
        : arguments;
  }

  /** Undoes {@link #flatten}, for so many arguments. */
  Object[] assemble(Object[] leaves, int count) {
    return definition instanceof JavaDefinition java
        ? java.signature().assemble(leaves, count)
        : leaves;
  }

  /** Checks the value of one of the {@link #parameters}, and returns it as a call would hold it. */
  Object accept(int index, Object argument) {
    return parameters().get(index).accept(unwrap(argument), definition);
  }

  /** Prints the code model of a Java kernel for a launch's arguments. */
  String codeModelFor(Object[] arguments) {
    Kernel fitted = fitting(arguments);
    Object[] leaves = fitted.unwrapAll(arguments);
    for (int i = 0; i < leaves.length; i++) {
      leaves[i] = fitted.accept(i, leaves[i]);
    }
    return ((JavaDefinition) fitted.definition).codeModel(leaves);
  }

  @Serial
  private Object readResolve() throws InvalidObjectException {
    if (definition == null || options == null) {
      throw new InvalidObjectException("the kernel is incomplete");
    }
    return this;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Kernel that
        && definition.equals(that.definition)
        && options.equals(that.options);
  }

  @Override
  public int hashCode() {
    return 31 * definition.hashCode() + options.hashCode();
  }

  @Override
  public String toString() {
    return definition + " with " + options;
  }
}
