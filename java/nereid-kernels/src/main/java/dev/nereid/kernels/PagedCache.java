package dev.nereid.kernels;

import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import java.util.Arrays;

/**
 * One layer's keys and values for several sequences, in pages that the caller hands out. Position
 * {@code p} of sequence {@code s} is slot {@code p % slots} of page {@code table[s][p / slots]}.
 *
 * @param keys {@code pages x slots x heads x D} floats, with {@code D} up to 256
 * @param values of the same type and shape
 * @param table {@code sequences x any} ints. Entries past a sequence's end are never read
 */
public record PagedCache(DeviceArray keys, DeviceArray values, DeviceArray table) {
  /** Refuses arrays of other shapes. */
  public PagedCache {
    if (keys == null
        || values == null
        || keys.rank() != 4
        || keys.length() == 0
        || keys.element() != values.element()
        || !Arrays.equals(keys.shape(), values.shape())) {
      throw new LaunchException(
          "a cache's keys and values must be alike, and pages x slots x heads x D with none of"
              + " these 0, but they are %s and %s".formatted(keys, values));
    }
  }
}
