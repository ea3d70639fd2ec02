package dev.nereid.internal.pipeline.kernels;

import dev.nereid.CodeReflection;
import dev.nereid.Tensor;

/**
 * In each lane, what a run of elements has been combined to.
 *
 * @param flag means what the {@link Operator} says
 */
record Partial(Tensor value, Tensor flag) {
  @CodeReflection
  Partial reshape(int... shape) {
    return new Partial(value.reshape(shape), flag.reshape(shape));
  }

  @CodeReflection
  static Partial where(Tensor condition, Partial a, Partial b) {
    return new Partial(condition.where(a.value, b.value), condition.where(a.flag, b.flag));
  }
}
