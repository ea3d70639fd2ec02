package dev.nereid;

import dev.nereid.internal.lambda.KernelLambda;
import dev.nereid.internal.lambda.KernelLambda.Invocation;
import dev.nereid.internal.runtime.Options;

/** A user's lambda with the options of its kernel. */
record ConfiguredCall(KernelCall lambda, Options options) implements KernelCall {
  static ConfiguredCall of(KernelCall call) {
    if (call == null) {
      throw new LaunchException("the kernel's call is null");
    }
    return call instanceof ConfiguredCall known ? known : new ConfiguredCall(call, Options.DEFAULT);
  }

  ConfiguredCall with(Options others) {
    return new ConfiguredCall(lambda, others);
  }

  /** Runs the argument expressions. Returns null if the lambda reaches no kernel. */
  Invocation evaluate() {
    return KernelLambda.evaluate(lambda);
  }

  /** Runs the argument expressions, for a use that has no meaning without a kernel. */
  Invocation require() {
    Invocation made = evaluate();
    if (made == null) {
      throw new LaunchException("the lambda returned without calling a kernel");
    }
    return made;
  }

  Kernel kernel(Invocation made) {
    return new Kernel(made.kernel(), options);
  }

  @Override
  public void run() {
    lambda.run();
  }
}
