package dev.nereid;

import java.util.function.UnaryOperator;

/**
 * One element of a {@link Buffer} or a {@link DeviceArray}, with the updates that {@link Atomics}
 * has for Java's arrays. Each returns the value that it replaced, and its operand must have the
 * element's own type. Outside a body of {@code forEach}, an update is two slow copies.
 *
 * {@snippet :
 * device.forEach(n, i -> counts.at(row[i], column[i]).add(1));
 * }
 */
public final class Cell {
  private final Buffer buffer;
  private final long index;

  Cell(Buffer buffer, long index) {
    this.buffer = buffer;
    this.index = index;
  }

  /** Adds to the element. */
  public int add(int value) {
    return updateInt(old -> old + value);
  }

  /** Adds to the element. */
  public long add(long value) {
    return updateLong(old -> old + value);
  }

  /** Adds to the element. */
  public float add(float value) {
    return updateFloat(old -> old + value);
  }

  /** Adds to the element. */
  public double add(double value) {
    return updateDouble(old -> old + value);
  }

  /** Keeps the lesser of the element and a value. */
  public int min(int value) {
    return updateInt(old -> Math.min(old, value));
  }

  /** Keeps the lesser of the element and a value. */
  public long min(long value) {
    return updateLong(old -> Math.min(old, value));
  }

  /** Keeps the lesser of the element and a value. */
  public float min(float value) {
    return updateFloat(old -> Math.min(old, value));
  }

  /** Keeps the lesser of the element and a value. */
  public double min(double value) {
    return updateDouble(old -> Math.min(old, value));
  }

  /** Keeps the greater of the element and a value. */
  public int max(int value) {
    return updateInt(old -> Math.max(old, value));
  }

  /** Keeps the greater of the element and a value. */
  public long max(long value) {
    return updateLong(old -> Math.max(old, value));
  }

  /** Keeps the greater of the element and a value. */
  public float max(float value) {
    return updateFloat(old -> Math.max(old, value));
  }

  /** Keeps the greater of the element and a value. */
  public double max(double value) {
    return updateDouble(old -> Math.max(old, value));
  }

  /** Clears the bits that a value lacks. */
  public int and(int value) {
    return updateInt(old -> old & value);
  }

  /** Clears the bits that a value lacks. */
  public long and(long value) {
    return updateLong(old -> old & value);
  }

  /** Sets the bits that a value has. */
  public int or(int value) {
    return updateInt(old -> old | value);
  }

  /** Sets the bits that a value has. */
  public long or(long value) {
    return updateLong(old -> old | value);
  }

  /** Flips the bits that a value has. */
  public int xor(int value) {
    return updateInt(old -> old ^ value);
  }

  /** Flips the bits that a value has. */
  public long xor(long value) {
    return updateLong(old -> old ^ value);
  }

  /** Replaces the element. */
  public int exchange(int value) {
    return updateInt(_ -> value);
  }

  /** Replaces the element. */
  public long exchange(long value) {
    return updateLong(_ -> value);
  }

  /** Replaces the element if it holds an expected value. */
  public int compareAndExchange(int expected, int value) {
    return updateInt(old -> old == expected ? value : old);
  }

  /** Replaces the element if it holds an expected value. */
  public long compareAndExchange(long expected, long value) {
    return updateLong(old -> old == expected ? value : old);
  }

  private int updateInt(UnaryOperator<Integer> change) {
    synchronized (Cell.class) {
      int old = buffer.getInt(index);
      buffer.setInt(index, change.apply(old));
      return old;
    }
  }

  private long updateLong(UnaryOperator<Long> change) {
    synchronized (Cell.class) {
      long old = buffer.getLong(index);
      buffer.setLong(index, change.apply(old));
      return old;
    }
  }

  private float updateFloat(UnaryOperator<Float> change) {
    if (buffer.element() != float.class) {
      throw new LaunchException("an atomic update with a float needs floats, but has " + buffer);
    }
    synchronized (Cell.class) {
      float old = buffer.getFloat(index);
      buffer.setFloat(index, change.apply(old));
      return old;
    }
  }

  private double updateDouble(UnaryOperator<Double> change) {
    synchronized (Cell.class) {
      double old = buffer.getDouble(index);
      buffer.setDouble(index, change.apply(old));
      return old;
    }
  }
}
