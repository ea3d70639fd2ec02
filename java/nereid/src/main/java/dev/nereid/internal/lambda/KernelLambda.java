package dev.nereid.internal.lambda;

import dev.nereid.CodeReflection;
import dev.nereid.CompileException;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.codemodel.MethodCode;
import dev.nereid.internal.codemodel.Probes;
import dev.nereid.internal.runtime.Closure;
import dev.nereid.internal.runtime.JavaDefinition;
import java.io.Serializable;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LineNumber;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Method;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** A lambda that ends by calling a kernel. There is one for each lambda expression. */
public final class KernelLambda {
  private static final String FORM = "write () -> kernel(arguments)";

  private static final ClassValue<AtomicReference<KernelLambda>> KNOWN =
      new ClassValue<>() {
        @Override
        protected AtomicReference<KernelLambda> computeValue(Class<?> type) {
          return new AtomicReference<>();
        }
      };

  /** A kernel, and one argument for each of its declared parameters. */
  public record Invocation(JavaDefinition kernel, Object[] arguments) {}

  private final Closure closure;
  private final MethodCode method;

  /** Branches may end in different calls. */
  private final List<JavaDefinition> kernels = new ArrayList<>();

  /** Null for a reference to a kernel, which then has no parameters. */
  private final MethodHandle twin;

  private KernelLambda(Closure closure) {
    this.closure = closure;
    this.method = closure.code();
    if (method.isAnnotated(CodeReflection.class)) {
      kernels.add(JavaDefinition.find(method.owner(), method.name(), new Class<?>[0]));
      twin = null;
    } else if (!method.is(AccessFlag.PRIVATE)
        || method.is(AccessFlag.NATIVE)
        || method.is(AccessFlag.SYNCHRONIZED)) {
      throw new CompileException(
          "%s.%s is not a kernel, as it lacks @CodeReflection; %s"
              .formatted(method.owner().getName(), method.name(), FORM));
    } else {
      twin = defineTwin(codeOf(method));
    }
  }

  /**
   * Runs a lambda up to its call of a kernel.
   *
   * @return null if it returns without reaching one
   * @throws CompileException if the lambda has another form
   */
  public static Invocation evaluate(Serializable lambda) {
    AtomicReference<KernelLambda> known = KNOWN.get(lambda.getClass());
    if (known.get() == null) {
      known.compareAndSet(null, new KernelLambda(Closure.of(lambda)));
    }
    return known.get().run(lambda);
  }

  private Invocation run(Serializable lambda) {
    if (twin == null) {
      return new Invocation(kernels.getFirst(), new Object[0]);
    }
    Object[] result;
    try {
      result = (Object[]) twin.invokeExact(closure.captured(lambda));
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new UndeclaredThrowableException(e);
    }
    if (result == null) {
      return null;
    }
    int count = result.length - 1;
    return new Invocation(kernels.get((Integer) result[count]), Arrays.copyOf(result, count));
  }

  /** Parses the file afresh, as the JDK's model of it is not for several threads. */
  private static List<CodeElement> codeOf(MethodCode method) {
    for (MethodModel each : ClassFile.of().parse(ClassCode.of(method.owner()).bytes()).methods()) {
      if (each.methodName().equalsString(method.name())
          && each.methodType().equalsString(method.descriptor())) {
        return Probes.without(each.code().orElseThrow());
      }
    }
    throw new AssertionError(method.name());
  }

  private MethodHandle defineTwin(List<CodeElement> code) {
    var copy = new Twin(method, code);
    String lastCall = "";
    int line = 0;
    for (int at = 0; at < code.size(); at++) {
      if (code.get(at) instanceof LineNumber number) {
        line = number.line();
      } else if (code.get(at) instanceof InvokeInstruction call
          && call.type().stringValue().endsWith(")V")
          && copy.resolve(call) instanceof Method callee) {
        if (!callee.isAnnotationPresent(CodeReflection.class)) {
          lastCall = ", as " + callee.getName() + " lacks @CodeReflection";
          continue;
        } else if (!returnsAfter(code, at) || isInTry(code, at)) {
          throw refusal(
              line,
              "the call of %s must be the last thing that the lambda does, and outside any try;"
                      .formatted(callee.getName())
                  + " launch each kernel by itself");
        }
        copy.returnArguments(at, kernels.size());
        kernels.add(
            JavaDefinition.find(
                callee.getDeclaringClass(), callee.getName(), callee.getParameterTypes()));
      }
    }
    if (kernels.isEmpty()) {
      throw refusal(method.firstLine(), "the lambda calls no kernel" + lastCall + "; " + FORM);
    }
    return copy.define();
  }

  private static boolean returnsAfter(List<CodeElement> code, int call) {
    int at = call + 1;
    // A path that is longer than the code goes round for ever.
    for (int steps = 0; steps < code.size(); steps++) {
      if (!(code.get(at) instanceof Instruction next) || next.opcode() == Opcode.NOP) {
        at++;
      } else if (next.opcode() == Opcode.GOTO) {
        at = positionOf(code, ((BranchInstruction) next).target());
      } else {
        return next.opcode() == Opcode.RETURN;
      }
    }
    return false;
  }

  private static boolean isInTry(List<CodeElement> code, int call) {
    for (CodeElement element : code) {
      if (element instanceof ExceptionCatch handler
          && positionOf(code, handler.tryStart()) < call
          && call < positionOf(code, handler.tryEnd())) {
        return true;
      }
    }
    return false;
  }

  private static int positionOf(List<CodeElement> code, Label label) {
    int at = 0;
    while (at < code.size() && !(code.get(at) instanceof LabelTarget it && it.label() == label)) {
      at++;
    }
    return at;
  }

  private CompileException refusal(int line, String problem) {
    return new CompileException(
        method.sourceFile() + (line == 0 ? "" : ":" + line) + ": " + problem);
  }
}
