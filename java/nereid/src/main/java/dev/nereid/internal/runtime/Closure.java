package dev.nereid.internal.runtime;

import static java.lang.invoke.MethodType.methodType;

import dev.nereid.CompileException;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.internal.codemodel.MethodCode;
import dev.nereid.internal.codemodel.UnsupportedCodeException;
import java.io.Serializable;
import java.lang.constant.ClassDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Method;

/**
 * What a serialisable lambda or method reference runs. All the lambdas that one expression makes
 * share one closure, which lives as long as their class, and differ only in what they capture.
 */
public final class Closure {
  private static final ClassValue<Closure> KNOWN =
      new ClassValue<>() {
        @Override
        protected Closure computeValue(Class<?> type) {
          return new Closure(type);
        }
      };

  private final Method writeReplace;

  /** From a lambda to its values. The JIT compiles it whole, and so never makes the serial form. */
  private final MethodHandle capturedValues;

  /** Only an instance can tell this, so the first one fills it in. */
  private volatile Target target;

  private record Target(Class<?> owner, DirectMethodHandleDesc method) {}

  private Closure(Class<?> type) {
    if (!type.isHidden()) {
      throw notALambda(type);
    }
    try {
      writeReplace = type.getDeclaredMethod("writeReplace");
      writeReplace.setAccessible(true);
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      capturedValues =
          MethodHandles.filterReturnValue(
              lookup.unreflect(writeReplace).asType(methodType(Object.class, Serializable.class)),
              lookup.findStatic(
                  Closure.class, "valuesIn", methodType(Object[].class, Object.class)));
    } catch (ReflectiveOperationException _) {
      throw notALambda(type);
    } catch (InaccessibleObjectException e) {
      throw new CompileException(
          "a lambda of %s cannot be read; add `opens %s;` to %s"
              .formatted(type.getNestHost().getName(), type.getPackageName(), type.getModule()),
          e);
    }
  }

  /**
   * Returns the closure of a lambda.
   *
   * @throws CompileException if it is an instance of an ordinary class, or its module is closed
   */
  public static Closure of(Serializable lambda) {
    Closure closure = KNOWN.get(lambda.getClass());
    if (closure.target == null) {
      closure.target = targetOf(closure.describe(lambda), lambda.getClass().getClassLoader());
    }
    return closure;
  }

  /** Returns the class in which {@link #method} is looked up. */
  public Class<?> owner() {
    return target.owner;
  }

  /** Returns the method. It takes the captured values first, and then the interface's arguments. */
  public DirectMethodHandleDesc method() {
    return target.method;
  }

  /** Returns what one of this closure's lambdas has captured, boxed, with any receiver first. */
  public Object[] captured(Serializable lambda) {
    try {
      return (Object[]) capturedValues.invokeExact(lambda);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new CompileException("the lambda cannot be read: " + e, e);
    }
  }

  static Object[] valuesIn(Object serialForm) {
    var form = (SerializedLambda) serialForm;
    var values = new Object[form.getCapturedArgCount()];
    for (int i = 0; i < values.length; i++) {
      values[i] = form.getCapturedArg(i);
    }
    return values;
  }

  /**
   * Returns the method's code. For a reference to a virtual method, the receiver may override it.
   *
   * @throws CompileException if the class file is missing, or is not the one that the JVM runs
   */
  public MethodCode code() {
    for (Class<?> type = owner(); type != null; type = type.getSuperclass()) {
      ClassCode file;
      try {
        file = ClassCode.of(type);
      } catch (UnsupportedCodeException e) {
        throw new CompileException(e.getMessage(), e);
      }
      // The JVM may rewrite the JDK's own classes, which no build replaces.
      if (type.getClassLoader() != null) {
        Staleness.check(file);
      }
      MethodCode code = file.method(method().methodName(), method().lookupDescriptor());
      if (code != null) {
        return code;
      }
    }
    throw new CompileException(
        "the class file of %s has no method %s: it has changed since the class was loaded"
            .formatted(owner().getName(), method().methodName()));
  }

  private SerializedLambda describe(Serializable lambda) {
    try {
      return (SerializedLambda) writeReplace.invoke(lambda);
    } catch (ReflectiveOperationException e) {
      throw new CompileException("the lambda cannot be read: " + e, e);
    }
  }

  private static Target targetOf(SerializedLambda form, ClassLoader loader) {
    String name = form.getImplClass().replace('/', '.');
    try {
      Class<?> owner = Class.forName(name, false, loader);
      return new Target(
          owner,
          MethodHandleDesc.of(
              DirectMethodHandleDesc.Kind.valueOf(form.getImplMethodKind(), owner.isInterface()),
              ClassDesc.ofDescriptor(owner.descriptorString()),
              form.getImplMethodName(),
              form.getImplMethodSignature()));
    } catch (ClassNotFoundException e) {
      throw new CompileException(
          "the lambda's class " + name + " has no class file that its loader offers", e);
    }
  }

  private static CompileException notALambda(Class<?> type) {
    return new CompileException(
        type.getName() + " is a class; pass a lambda or a method reference in its place");
  }
}
