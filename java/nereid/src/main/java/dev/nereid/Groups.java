package dev.nereid;

import java.util.Map;

/**
 * The result of {@link Algorithms#groupBy}: buffers on the device, with one element for each group.
 * Closing it closes them.
 */
public final class Groups implements AutoCloseable {
  /** What can be computed from the values of each group. */
  public enum Statistic {
    /** The number of rows, as a {@code long}. */
    COUNT,
    /**
     * The sum. That of integers is a {@code long}, which wraps around as Java's does. That of
     * floats or doubles is a {@code double}, which does not depend on the device or on the rows'
     * order.
     */
    SUM,
    /** The least value, as {@code Math.min} gives it, in the values' type. */
    MIN,
    /** The greatest value, as {@code Math.max} gives it, in the values' type. */
    MAX
  }

  private final Buffer keys;
  private final Map<Statistic, Buffer> statistics;

  Groups(Buffer keys, Map<Statistic, Buffer> statistics) {
    this.keys = keys;
    this.statistics = statistics;
  }

  /**
   * Counts the groups.
   *
   * @return the length of each buffer
   */
  public long size() {
    return keys.length();
  }

  /**
   * Returns each group's key.
   *
   * @return the distinct keys, in ascending order
   */
  public Buffer keys() {
    return keys;
  }

  /**
   * Returns one statistic of each group.
   *
   * @param statistic one that {@code groupBy} was asked for
   * @return a buffer in the order of {@link #keys}
   * @throws IllegalArgumentException if it was not asked for
   */
  public Buffer get(Statistic statistic) {
    if (!statistics.containsKey(statistic)) {
      throw new IllegalArgumentException(
          "groupBy was asked for " + statistics.keySet() + ", and not for " + statistic);
    }
    return statistics.get(statistic);
  }

  /** Frees the buffers. */
  @Override
  public void close() {
    keys.close();
    statistics.values().forEach(Buffer::close);
  }
}
