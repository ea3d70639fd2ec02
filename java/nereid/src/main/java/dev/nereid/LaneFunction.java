package dev.nereid;

import java.io.Serializable;

/**
 * Scalar Java that {@code map} applies to each lane of some tiles: a reference to a static method,
 * or a lambda that captures nothing and declares the types of its parameters.
 */
public interface LaneFunction extends Serializable {
  /**
   * A function of one operand.
   *
   * @param <A> the box of parameter 1
   * @param <R> the box of the result
   */
  @FunctionalInterface
  interface Of1<A, R> extends LaneFunction {
    /**
     * Computes one lane.
     *
     * @param a the lane of operand 1
     * @return the lane of the result
     */
    R apply(A a);
  }

  /**
   * A function of two operands.
   *
   * @param <A> the box of parameter 1
   * @param <B> the box of parameter 2
   * @param <R> the box of the result
   */
  @FunctionalInterface
  interface Of2<A, B, R> extends LaneFunction {
    /**
     * Computes one lane.
     *
     * @param a the lane of operand 1
     * @param b the lane of operand 2
     * @return the lane of the result
     */
    R apply(A a, B b);
  }

  /**
   * A function of three operands.
   *
   * @param <A> the box of parameter 1
   * @param <B> the box of parameter 2
   * @param <C> the box of parameter 3
   * @param <R> the box of the result
   */
  @FunctionalInterface
  interface Of3<A, B, C, R> extends LaneFunction {
    /**
     * Computes one lane.
     *
     * @param a the lane of operand 1
     * @param b the lane of operand 2
     * @param c the lane of operand 3
     * @return the lane of the result
     */
    R apply(A a, B b, C c);
  }

  /**
   * A function of four operands.
   *
   * @param <A> the box of parameter 1
   * @param <B> the box of parameter 2
   * @param <C> the box of parameter 3
   * @param <D> the box of parameter 4
   * @param <R> the box of the result
   */
  @FunctionalInterface
  interface Of4<A, B, C, D, R> extends LaneFunction {
    /**
     * Computes one lane.
     *
     * @param a the lane of operand 1
     * @param b the lane of operand 2
     * @param c the lane of operand 3
     * @param d the lane of operand 4
     * @return the lane of the result
     */
    R apply(A a, B b, C c, D d);
  }

  /**
   * A function of five operands.
   *
   * @param <A> the box of parameter 1
   * @param <B> the box of parameter 2
   * @param <C> the box of parameter 3
   * @param <D> the box of parameter 4
   * @param <E> the box of parameter 5
   * @param <R> the box of the result
   */
  @FunctionalInterface
  interface Of5<A, B, C, D, E, R> extends LaneFunction {
    /**
     * Computes one lane.
     *
     * @param a the lane of operand 1
     * @param b the lane of operand 2
     * @param c the lane of operand 3
     * @param d the lane of operand 4
     * @param e the lane of operand 5
     * @return the lane of the result
     */
    R apply(A a, B b, C c, D d, E e);
  }
}
