package dev.nereid.internal.pipeline;

import dev.nereid.LaunchException;
import java.util.OptionalLong;
import java.util.function.LongBinaryOperator;

/**
 * The user's associative operator, and what a fold by it starts from.
 *
 * @param onJvm calls the lambda, on and for {@link Bits}
 */
public record Combiner(Object lambda, LongBinaryOperator onJvm, OptionalLong identity) {
  /** Refuses null. */
  public Combiner {
    if (lambda == null) {
      throw new LaunchException("the pipeline's operator is null");
    }
  }

  /** Takes an operator with no identity. */
  public Combiner(Object lambda, LongBinaryOperator onJvm) {
    this(lambda, onJvm, OptionalLong.empty());
  }

  /** Returns the same operator with an identity. */
  public Combiner from(long bits) {
    return new Combiner(lambda, onJvm, OptionalLong.of(bits));
  }
}
