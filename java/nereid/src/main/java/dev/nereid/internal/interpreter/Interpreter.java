package dev.nereid.internal.interpreter;

import dev.nereid.LaunchException;
import dev.nereid.Ptr;
import dev.nereid.internal.language.Signature;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Runs a kernel by calling its method once for each program, on the calling thread. */
public final class Interpreter {
  private static final String LANGUAGE =
      "dev\\.nereid\\.(Primitives|Triton|Tensor|Ptr|TiledView|DeviceArray|Layout"
          + "|(Grid|Shape|Arithmetic|Logic|Math|Reduction|Memory)Ops"
          + "|Exponents|Indices|Philox|Reductions|Reordering|Rounding|Sorting)";

  private Interpreter() {}

  /**
   * Runs a grid in order, and stops at the first fault.
   *
   * @param arguments a {@link PointerArgument} for each leaf that is a pointer, and otherwise the
   *     value
   * @param poll runs for each program and each tile, and throws if the launch is to stop
   * @throws LaunchException with the kernel's file and line, if a program faults
   */
  public static void run(
      Method kernel, Signature signature, Object[] arguments, int x, int y, int z, Runnable poll) {
    if (!kernel.trySetAccessible()) {
      throw new LaunchException(
          "the interpreter cannot call %s; open the package %s to Nereid's module"
              .formatted(kernel.getName(), kernel.getDeclaringClass().getPackageName()));
    }
    Object[] leaves = arguments.clone();
    for (int i = 0; i < leaves.length; i++) {
      if (leaves[i] instanceof PointerArgument argument) {
        leaves[i] = pointer(argument);
      }
    }
    Object[] values = signature.assemble(leaves, kernel.getParameterCount());
    int[] grid = {x, y, z};
    for (int k = 0; k < z; k++) {
      for (int j = 0; j < y; j++) {
        for (int i = 0; i < x; i++) {
          poll.run();
          Program program = new Program(new int[] {i, j, k}, grid, poll);
          ScopedValue.where(Program.CURRENT, program).run(() -> call(kernel, values));
        }
      }
    }
  }

  /** Users must not make pointers, so the constructor is not public. */
  private static Ptr pointer(PointerArgument argument) {
    try {
      Constructor<Ptr> constructor = Ptr.class.getDeclaredConstructor(Tile.class);
      constructor.setAccessible(true);
      return constructor.newInstance(Tile.pointer(argument));
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  private static void call(Method kernel, Object[] values) {
    try {
      kernel.invoke(null, values);
    } catch (IllegalAccessException e) {
      throw new AssertionError(e);
    } catch (InvocationTargetException e) {
      Throwable fault = e.getCause();
      String what =
          switch (fault) {
            case LaunchException _ -> fault.getMessage();
            case ArithmeticException _ -> "division by zero";
            case AssertionError _ -> "assertion failed: " + fault.getMessage();
            default -> fault.toString();
          };
      throw new LaunchException(
          "%s: %s (kernel %s, %s)"
              .formatted(place(fault, kernel), what, kernel.getName(), Program.current()),
          fault);
    }
  }

  /** Returns the innermost line that is neither the language's nor the JDK's. */
  private static String place(Throwable fault, Method kernel) {
    for (StackTraceElement frame : fault.getStackTrace()) {
      if (!frame.getClassName().matches("(java|jdk|dev\\.nereid\\.internal)\\..*")
          && !frame.getClassName().matches(LANGUAGE)
          && frame.getFileName() != null) {
        return frame.getFileName() + ":" + frame.getLineNumber();
      }
    }
    return kernel.getDeclaringClass().getName();
  }
}
