package dev.nereid.internal.tile;

import dev.nereid.CodeReflection;
import dev.nereid.CompileException;
import dev.nereid.DeviceArray;
import dev.nereid.Ptr;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.codemodel.MethodCode;
import dev.nereid.internal.codemodel.Symbols;
import dev.nereid.internal.codemodel.UnsupportedCodeException;
import dev.nereid.internal.language.Signature;
import dev.nereid.internal.language.Signature.Part;
import dev.nereid.internal.tile.ir.Body;
import dev.nereid.internal.tile.ir.Element;
import dev.nereid.internal.tile.ir.Linkage;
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
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A kernel specialised to the types of its arguments and the values of its constants. */
public final class TileModel {
  private final Method kernel;
  private final List<TypeElement> types;
  private final Linkage linkage;
  private final MethodCode code;
  private final Location start;
  private final Signature signature;
  private final Body body;

  /** Those of the function's parameters. */
  private final List<String> names = new ArrayList<>();

  private TileModel(
      Method kernel, List<Integer> lengths, List<TypeElement> types, Linkage linkage) {
    this.kernel = kernel;
    this.linkage = linkage;
    this.types = List.copyOf(types);
    this.code = codeOf(kernel);
    this.start =
        new Location(code.sourceFile(), code.firstLine(), code.owner(), code.name(), null, null);
    this.signature = new Signature(kernel, code.parameterNames(), lengths);
    this.body = evaluate(false);
  }

  /**
   * Evaluates a kernel against one type for each of its parameters. A record takes one for each
   * component, or a single constant.
   *
   * @throws CompileException if the kernel cannot be compiled with these types
   */
  public static TileModel of(Method kernel, List<TypeElement> argumentTypes) {
    return of(kernel, argumentTypes, Linkage.NONE);
  }

  /** Evaluates a kernel that calls functions through {@link Linked}. */
  public static TileModel of(Method kernel, List<TypeElement> argumentTypes, Linkage linkage) {
    return new TileModel(kernel, List.of(), argumentTypes, linkage);
  }

  /** Evaluates a kernel whose lists have some lengths, as a {@link Signature} takes them. */
  public static TileModel of(Method kernel, List<Integer> lengths, List<TypeElement> types) {
    return new TileModel(kernel, lengths, types, Linkage.NONE);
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
    return MlirPrinter.print(kernel.getName(), names, body, start, linkage);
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
    evaluation.linkage = linkage;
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
    } catch (CompileException e) {
      throw e;
    } catch (RuntimeException e) {
      throw new CompileException(evaluation.ir.location.describe("internal error: " + e), e);
    }
  }

  private Object[] arguments(Evaluation evaluation) {
    if (!code.isAnnotated(CodeReflection.class)
        || !code.is(AccessFlag.STATIC)
        || kernel.getReturnType() != void.class) {
      throw new Refusal("a kernel must be a static void method with @CodeReflection");
    }
    // A wrong count explains more than the first type that is then out of place.
    if (!signature.hasRecords() && types.size() != kernel.getParameterCount()) {
      throw wrongCount();
    }
    names.clear();
    var rest = new ArrayDeque<>(types);
    var arguments = new ArrayList<Object>();
    for (Part parameter : signature.parameters()) {
      arguments.add(argument(evaluation, parameter, rest));
    }
    if (!rest.isEmpty()) {
      throw wrongCount();
    }
    return arguments.toArray();
  }

  private Refusal wrongCount() {
    int count = signature.leaves().size();
    return new Refusal(
        "%s has %d parameters%s, but %d types were given"
            .formatted(
                kernel.getName(),
                count,
                count == kernel.getParameterCount() ? "" : " with its records taken apart",
                types.size()));
  }

  private Object argument(Evaluation evaluation, Part part, Deque<TypeElement> rest) {
    if (part.parts() == null
        || rest.peek() instanceof ConstantType whole && part.type().isInstance(whole.value())) {
      if (rest.isEmpty()) {
        throw wrongCount();
      }
      Object leaf = leaf(evaluation, part, rest.peek());
      if (!(rest.pop() instanceof ConstantType)) {
        names.add(part.name());
      }
      return leaf;
    }
    if (part.isList()) {
      Object[] elements = part.parts().stream().map(x -> argument(evaluation, x, rest)).toArray();
      return new Aggregate(part.type(), elements, null, null);
    }
    List<Field> fields = Symbols.instanceFields(part.carrier());
    var parts = new Object[fields.size()];
    for (Part component : part.parts()) {
      parts[fields.indexOf(component.field())] = argument(evaluation, component, rest);
    }
    var record = new Aggregate(part.carrier(), parts, null, null);
    if (part.type() != DeviceArray.class) {
      return record;
    }
    String descriptor = MethodType.methodType(part.type(), part.carrier()).descriptorString();
    MethodCode factory = Classes.method(DeviceArray.class, "inKernel", descriptor);
    return evaluation.calls.inline(null, factory, new Object[] {record});
  }

  private String describe(Part part) {
    return (part.field() == null ? "" : "the component " + part.field().getName() + " of ")
        + Calls.parameter(code, part.position());
  }

  private Object leaf(Evaluation evaluation, Part part, TypeElement type) {
    Body function = evaluation.ir.body;
    Class<?> declared = part.type();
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
    } else if (part.isConstant()) {
      needs = "a ConstantType, as it is @Constant";
    } else if (Element.find(declared) == null) {
      throw new Refusal(
          describe(part)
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
        describe(part)
            + " is declared as "
            + declared.getSimpleName()
            + " and needs "
            + needs
            + ", not "
            + type);
  }
}
