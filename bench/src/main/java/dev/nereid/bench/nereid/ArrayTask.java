package dev.nereid.bench.nereid;

import dev.nereid.Buffer;
import dev.nereid.Device;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * An algorithm over whole arrays, with its data. A result is a primitive array, or an {@code
 * Object[]} of them.
 *
 * @param inJava the JDK's parallel way to the result. It is the peer on {@code cpu}, and the
 *     reference everywhere
 */
record ArrayTask(Supplier<Object> inJava, OnDevice onDevice) {
  interface OnDevice {
    /** The buffers that {@code upload} makes of arrays are closed afterwards. */
    Call prepare(Device device, Function<Object, Buffer> upload);
  }

  /**
   * What is timed, and how to fetch what it left on the device.
   *
   * @param launch may be run any number of times
   */
  record Call(Runnable launch, Supplier<Object> result) {}
}
