package dev.nereid.internal.tile;

import dev.nereid.CodeReflection;
import dev.nereid.CompileException;
import dev.nereid.Constant;
import dev.nereid.Ptr;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.codemodel.MethodCode;
import dev.nereid.internal.codemodel.UnsupportedCodeException;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Location;
import dev.nereid.internal.tile.ir.MlirPrinter;
import dev.nereid.internal.tile.ir.NotationPrinter;
import dev.nereid.internal.tile.ir.Pruning;
import dev.nereid.internal.tile.ir.Refusal;
import dev.nereid.internal.tile.ir.Type;
import dev.nereid.internal.tile.ir.Value;
import dev.nereid.type.ConstantType;
import dev.nereid.type.JavaType;
import dev.nereid.type.PtrType;
import dev.nereid.type.TypeElement;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;

/** A kernel specialised to the types of its arguments and the values of its constants. */
public final class TileModel {
  private final Method kernel;
  private final List<TypeElement> types;
  private final MethodCode code;
  private final Location start;
  private final Body body;

  private TileModel(Method kernel, List<TypeElement> types) {
    this.kernel = kernel;
    this.types = List.copyOf(types);
    this.code = codeOf(kernel);
    this.start =
        new Location(code.sourceFile(), code.firstLine(), code.owner(), code.name(), null, null);
    this.body = evaluate(false);
  }

  /**
   * Evaluates a kernel against one type for each of its parameters.
   *
   * @throws CompileException if the kernel cannot be compiled with these types
   */
  public static TileModel of(Method kernel, List<TypeElement> argumentTypes) {
    return new TileModel(kernel, argumentTypes);
  }

  /** Returns the names that {@code -parameters} or {@code -g} recorded, else empty strings. */
  public static List<String> parameterNames(Method kernel) {
    return codeOf(kernel).parameterNames();
  }

  /**
   * Prints the model in the {@code tt} dialect. The one public function has the method's name and
   * its parameters in order, without the constant ones.
   */
  public String toMlir() {
    List<String> all = code.parameterNames();
    var names = new ArrayList<String>();
    for (int i = 0; i < types.size(); i++) {
      if (!(types.get(i) instanceof ConstantType)) {
        names.add(all.get(i));
      }
    }
    return MlirPrinter.print(kernel.getName(), names, body, start);
  }

  /** Prints the model in the notation that {@code @TritonCodeModel} compares. */
  public String toCodeModel() {
    var name = new StringBuilder(kernel.getName());
    for (TypeElement type : types) {
      name.append('_').append(type instanceof ConstantType constant ? constant.value() : type);
    }
    return NotationPrinter.print(name.append("_void").toString(), evaluate(true));
  }

  private static MethodCode codeOf(Method kernel) {
    String descriptor =
        MethodType.methodType(kernel.getReturnType(), kernel.getParameterTypes())
            .descriptorString();
    MethodCode code;
    try {
      code = ClassCode.of(kernel.getDeclaringClass()).method(kernel.getName(), descriptor);
    } catch (UnsupportedCodeException e) {
      throw new CompileException(e.getMessage(), e);
    }
    if (code == null) {
      throw new CompileException(
          "the class file of "
              + kernel.getDeclaringClass().getName()
              + " has no method "
              + kernel.getName()
              + ": it has changed since the class was loaded");
    }
    return code;
  }

  private Body evaluate(boolean isCodeModel) {
    var evaluation = new Evaluation(kernel.getDeclaringClass(), isCodeModel);
    var function = new Body();
    evaluation.ir.body = function;
    evaluation.ir.location = start;
    try {
      evaluation.calls.inline(null, code, arguments(evaluation));
      if (!isCodeModel) {
        LaneAssertions.insert(evaluation.ir, function);
      }
      Pruning.prune(function);
      return function;
    } catch (Refusal | UnsupportedCodeException e) {
      throw new CompileException(evaluation.ir.location.describe(e.getMessage()));
    } catch (StackOverflowError _) {
      throw new CompileException(
          evaluation.ir.location.describe(
              "the kernel's statements or objects are nested too deeply for this thread's stack"));
    } catch (RuntimeException e) {
      throw new CompileException(evaluation.ir.location.describe("internal error: " + e), e);
    }
  }

  private Object[] arguments(Evaluation evaluation) {
    if (!code.isAnnotated(CodeReflection.class)
        || !code.is(AccessFlag.STATIC)
        || kernel.getReturnType() != void.class) {
      throw new Refusal("a kernel must be a static void method with @CodeReflection");
    } else if (types.size() != kernel.getParameterCount()) {
      throw new Refusal(
          kernel.getName()
              + " has "
              + kernel.getParameterCount()
              + " parameters, but "
              + types.size()
              + " types were given");
    }
    var arguments = new Object[types.size()];
    for (int i = 0; i < arguments.length; i++) {
      arguments[i] = argument(evaluation, i, kernel.getParameterTypes()[i], types.get(i));
    }
    return arguments;
  }

  private Object argument(Evaluation evaluation, int index, Class<?> declared, TypeElement type) {
    Body function = evaluation.ir.body;
    boolean isConstant = code.isAnnotated(index, Constant.class);
    String needs = "a JavaType of it";
    if (declared == Ptr.class) {
      if (type instanceof PtrType pointer) {
        return function.addParameter(
            new Type(Element.of(pointer.pointee().javaClass()), true, new int[0]), null);
      }
      needs = "a PtrType";
    } else if (type instanceof ConstantType constant) {
      if (MethodType.methodType(declared).wrap().returnType().isInstance(constant.value())) {
        return evaluation.heap.fromJvm(constant.value(), declared);
      }
      needs = "a value of that type";
    } else if (isConstant) {
      needs = "a ConstantType, as it is @Constant";
    } else if (Element.find(declared) == null) {
      throw new Refusal(
          Calls.parameter(code, index)
              + " is a "
              + declared.getSimpleName()
              + ", which cannot be passed at run time; use a Ptr for memory, a number, or"
              + " @Constant");
    } else if (type instanceof JavaType given
        && Element.find(given.javaClass()) == Element.of(declared)) {
      Value scalar = function.addParameter(Type.scalar(Element.of(declared)), null);
      return declared.isPrimitive() ? evaluation.scalars.widen(scalar) : Aggregate.box(scalar);
    }
    throw new Refusal(
        Calls.parameter(code, index)
            + " is declared as "
            + declared.getSimpleName()
            + " and needs "
            + needs
            + ", not "
            + type);
  }
}
