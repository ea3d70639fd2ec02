package dev.nereid;

import dev.nereid.internal.scalar.ForEach;
import dev.nereid.internal.scalar.Range;
import java.io.Serializable;

/**
 * What {@link Device#forEach(int, Body)} runs for each index: ordinary Java, usually a lambda.
 *
 * <p>It is serialisable only because that lets Nereid find its code. What it captures need not be.
 */
@FunctionalInterface
public interface Body extends Serializable {
  /**
   * Handles one element.
   *
   * @param index the element's index
   */
  void run(int index);

  /**
   * Prints what the body does for one element, with its calls inlined. It needs no device.
   *
   * @return operations of Triton IR, in which {@code %index0} is the first index
   * @throws CompileException if the body cannot run on a device
   */
  default String codeModel() {
    return new ForEach(Range.ofInts(0), this).codeModel();
  }

  /** A body over two dimensions. */
  @FunctionalInterface
  interface Of2 extends Serializable {
    /**
     * Handles one element.
     *
     * @param row the first index
     * @param column the second index, which neighbouring threads count up
     */
    void run(int row, int column);

    /**
     * Prints what the body does for one element, as {@link Body#codeModel} does.
     *
     * @return the model
     */
    default String codeModel() {
      return new ForEach(Range.ofInts(0, 0), this).codeModel();
    }
  }

  /** A body over three dimensions. */
  @FunctionalInterface
  interface Of3 extends Serializable {
    /**
     * Handles one element.
     *
     * @param plane the first index
     * @param row the second index
     * @param column the third index, which neighbouring threads count up
     */
    void run(int plane, int row, int column);

    /**
     * Prints what the body does for one element, as {@link Body#codeModel} does.
     *
     * @return the model
     */
    default String codeModel() {
      return new ForEach(Range.ofInts(0, 0, 0), this).codeModel();
    }
  }

  /** A body over more elements than an {@code int} can count. */
  @FunctionalInterface
  interface OfLong extends Serializable {
    /**
     * Handles one element.
     *
     * @param index the element's index
     */
    void run(long index);

    /**
     * Prints what the body does for one element, as {@link Body#codeModel} does.
     *
     * @return the model
     */
    default String codeModel() {
      return new ForEach(Range.ofLongs(0), this).codeModel();
    }
  }
}
