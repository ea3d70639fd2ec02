package dev.nereid;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Updates that many elements of {@link Device#forEach(int, Body)} can make to one place at the same
 * time. Each returns the value that it replaced. They also work in plain Java. A {@link Cell} has
 * the same updates for data on the device.
 *
 * <p>Floating-point additions happen in no set order, so a sum's last bits can differ between runs.
 *
 * {@snippet :
 * device.forEach(n, i -> Atomics.add(counts, key[i], 1));
 * }
 */
public final class Atomics {
  private static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);
  private static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);
  private static final VarHandle FLOATS = MethodHandles.arrayElementVarHandle(float[].class);
  private static final VarHandle DOUBLES = MethodHandles.arrayElementVarHandle(double[].class);

  private Atomics() {}

  /**
   * Adds to an element.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static int add(int[] array, int index, int value) {
    return (int) INTS.getAndAdd(array, index, value);
  }

  /**
   * Adds to an element.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static long add(long[] array, int index, long value) {
    return (long) LONGS.getAndAdd(array, index, value);
  }

  /**
   * Adds to an element.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static float add(float[] array, int index, float value) {
    return (float) FLOATS.getAndAdd(array, index, value);
  }

  /**
   * Adds to an element.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static double add(double[] array, int index, double value) {
    return (double) DOUBLES.getAndAdd(array, index, value);
  }

  /**
   * Lowers an element to a value, as {@code Math.min} does.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static int min(int[] array, int index, int value) {
    int old;
    do {
      old = (int) INTS.getVolatile(array, index);
    } while (!INTS.compareAndSet(array, index, old, Math.min(old, value)));
    return old;
  }

  /**
   * Lowers an element to a value, as {@code Math.min} does.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static long min(long[] array, int index, long value) {
    long old;
    do {
      old = (long) LONGS.getVolatile(array, index);
    } while (!LONGS.compareAndSet(array, index, old, Math.min(old, value)));
    return old;
  }

  /**
   * Lowers an element to a value, as {@code Math.min} does.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static float min(float[] array, int index, float value) {
    float old;
    do {
      old = (float) FLOATS.getVolatile(array, index);
    } while (!FLOATS.compareAndSet(array, index, old, Math.min(old, value)));
    return old;
  }

  /**
   * Lowers an element to a value, as {@code Math.min} does.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static double min(double[] array, int index, double value) {
    double old;
    do {
      old = (double) DOUBLES.getVolatile(array, index);
    } while (!DOUBLES.compareAndSet(array, index, old, Math.min(old, value)));
    return old;
  }

  /**
   * Raises an element to a value, as {@code Math.max} does.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static int max(int[] array, int index, int value) {
    int old;
    do {
      old = (int) INTS.getVolatile(array, index);
    } while (!INTS.compareAndSet(array, index, old, Math.max(old, value)));
    return old;
  }

  /**
   * Raises an element to a value, as {@code Math.max} does.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static long max(long[] array, int index, long value) {
    long old;
    do {
      old = (long) LONGS.getVolatile(array, index);
    } while (!LONGS.compareAndSet(array, index, old, Math.max(old, value)));
    return old;
  }

  /**
   * Raises an element to a value, as {@code Math.max} does.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static float max(float[] array, int index, float value) {
    float old;
    do {
      old = (float) FLOATS.getVolatile(array, index);
    } while (!FLOATS.compareAndSet(array, index, old, Math.max(old, value)));
    return old;
  }

  /**
   * Raises an element to a value, as {@code Math.max} does.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static double max(double[] array, int index, double value) {
    double old;
    do {
      old = (double) DOUBLES.getVolatile(array, index);
    } while (!DOUBLES.compareAndSet(array, index, old, Math.max(old, value)));
    return old;
  }

  /**
   * Clears the bits of an element that a value lacks.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static int and(int[] array, int index, int value) {
    return (int) INTS.getAndBitwiseAnd(array, index, value);
  }

  /**
   * Clears the bits of an element that a value lacks.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static long and(long[] array, int index, long value) {
    return (long) LONGS.getAndBitwiseAnd(array, index, value);
  }

  /**
   * Sets the bits of an element that a value has.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static int or(int[] array, int index, int value) {
    return (int) INTS.getAndBitwiseOr(array, index, value);
  }

  /**
   * Sets the bits of an element that a value has.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static long or(long[] array, int index, long value) {
    return (long) LONGS.getAndBitwiseOr(array, index, value);
  }

  /**
   * Flips the bits of an element that a value has.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static int xor(int[] array, int index, int value) {
    return (int) INTS.getAndBitwiseXor(array, index, value);
  }

  /**
   * Flips the bits of an element that a value has.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static long xor(long[] array, int index, long value) {
    return (long) LONGS.getAndBitwiseXor(array, index, value);
  }

  /**
   * Replaces an element.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static int exchange(int[] array, int index, int value) {
    return (int) INTS.getAndSet(array, index, value);
  }

  /**
   * Replaces an element.
   *
   * @param array the array
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static long exchange(long[] array, int index, long value) {
    return (long) LONGS.getAndSet(array, index, value);
  }

  /**
   * Replaces an element if it holds an expected value.
   *
   * @param array the array
   * @param index the element's index
   * @param expected what the element must hold
   * @param value the operand
   * @return the element's old value
   */
  public static int compareAndExchange(int[] array, int index, int expected, int value) {
    return (int) INTS.compareAndExchange(array, index, expected, value);
  }

  /**
   * Replaces an element if it holds an expected value.
   *
   * @param array the array
   * @param index the element's index
   * @param expected what the element must hold
   * @param value the operand
   * @return the element's old value
   */
  public static long compareAndExchange(long[] array, int index, long expected, long value) {
    return (long) LONGS.compareAndExchange(array, index, expected, value);
  }

  /**
   * Adds to an element of a buffer of ints.
   *
   * @param buffer the buffer
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static int add(Buffer buffer, long index, int value) {
    return buffer.at(index).add(value);
  }

  /**
   * Adds to an element of a buffer of longs.
   *
   * @param buffer the buffer
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static long add(Buffer buffer, long index, long value) {
    return buffer.at(index).add(value);
  }

  /**
   * Adds to an element of a buffer of floats.
   *
   * @param buffer the buffer
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static float add(Buffer buffer, long index, float value) {
    return buffer.at(index).add(value);
  }

  /**
   * Adds to an element of a buffer of doubles.
   *
   * @param buffer the buffer
   * @param index the element's index
   * @param value the operand
   * @return the element's old value
   */
  public static double add(Buffer buffer, long index, double value) {
    return buffer.at(index).add(value);
  }
}
