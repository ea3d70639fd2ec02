package dev.nereid;

import dev.nereid.internal.lambda.KernelLambda.Invocation;
import java.io.Serializable;

/**
 * A kernel's call, written as a lambda so that javac checks it.
 *
 * {@snippet :
 * device.launch(Grid.covering(n, 1024), () -> saxpy(Ptr.of(x), Ptr.of(y), 2f, n, 1024));
 * device.launch(grid, KernelCall.of(() -> matmul(a, b, c)).withWarps(8));
 * }
 *
 * <p>At each launch the lambda runs on the host as far as its call of a {@link CodeReflection}
 * method, and the device then runs that method. The call must be the last thing that the lambda
 * does. Branches may choose among several calls; a path that reaches none launches nothing.
 */
@FunctionalInterface
public interface KernelCall extends Serializable {
  /** Calls the kernel. This gives the lambda its form, and is not for calling directly. */
  void run();

  /**
   * Gives a lambda this type, so that options can follow it.
   *
   * @param call the lambda
   * @return the same
   */
  static KernelCall of(KernelCall call) {
    return call;
  }

  /**
   * Sets the warps.
   *
   * @param warps as for {@link Kernel#withWarps}
   * @return a call with that option
   */
  default KernelCall withWarps(int warps) {
    ConfiguredCall call = ConfiguredCall.of(this);
    return call.with(call.options().withWarps(warps));
  }

  /**
   * Sets the stages.
   *
   * @param stages as for {@link Kernel#withStages}
   * @return a call with that option
   */
  default KernelCall withStages(int stages) {
    ConfiguredCall call = ConfiguredCall.of(this);
    return call.with(call.options().withStages(stages));
  }

  /**
   * Sets the target.
   *
   * @param target as for {@link Kernel#withTarget}
   * @return a call with that option
   */
  default KernelCall withTarget(String target) {
    ConfiguredCall call = ConfiguredCall.of(this);
    return call.with(call.options().withTarget(target));
  }

  /**
   * Leaves out the bounds checks, as {@link Kernel#unchecked} does.
   *
   * @return a call with that option
   */
  default KernelCall unchecked() {
    ConfiguredCall call = ConfiguredCall.of(this);
    return call.with(call.options().unchecked());
  }

  /**
   * Evaluates the arguments, and prints the kernel's code model for their types and constants.
   *
   * @return the model, as {@link Kernel#codeModel(java.util.List)} prints it
   * @throws CompileException if the kernel cannot be compiled with these arguments
   */
  default String codeModel() {
    ConfiguredCall call = ConfiguredCall.of(this);
    Invocation made = call.require();
    return call.kernel(made).codeModelFor(made.arguments());
  }
}
