package dev.nereid.internal.scalar;

import java.util.function.LongUnaryOperator;

/**
 * What a pipeline does next to each element.
 *
 * @param to the element's type afterwards
 * @param function the user's lambda, the memory to read, or null
 * @param onJvm calls the lambda, on and for {@code Bits}. A predicate gives 0 or 1
 */
public record Step(Kind kind, Class<?> to, Object function, LongUnaryOperator onJvm) {
  /** How the step uses its function. */
  public enum Kind {
    /** The element is an index into the memory. */
    READ,
    /** A widening conversion, with no function. */
    WIDEN,
    MAP,
    /** Drops the elements that fail a predicate. */
    KEEP,
    /** Drops those that pass it. */
    DROP,
    /** As {@link #KEEP}, but a dropped element's value is still wanted. It comes last. */
    CLASSIFY,
    CONSUME;

    /** Tells whether the function is a predicate. */
    public boolean tests() {
      return this == KEEP || this == DROP || this == CLASSIFY;
    }
  }
}
