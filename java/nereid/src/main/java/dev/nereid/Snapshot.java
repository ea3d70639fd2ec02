package dev.nereid;

import dev.nereid.internal.runtime.Backend;
import dev.nereid.internal.runtime.Capture;
import dev.nereid.internal.runtime.HostMemory;

/**
 * An array's elements at one point of a queue, from {@link Queue#read}. It takes as much device
 * memory as the array until it is closed. A snapshot is thread-safe.
 *
 * {@snippet :
 * try (Snapshot frame = queue.read(image)) {
 *   drawNext(queue, image);
 *   frame.copyTo(pixels);
 * }
 * }
 */
public final class Snapshot implements AutoCloseable {
  private final DeviceArray copy;
  private final Backend.Stream stream;
  private final Event taken;

  Snapshot(DeviceArray copy, Backend.Stream stream, Event taken) {
    this.copy = copy;
    this.stream = stream;
    this.taken = taken;
  }

  /**
   * Copies the elements out in row-major order. It waits for the work that came before the
   * snapshot, and not for later launches.
   *
   * @param destination host memory, as {@link Buffer#copyTo} takes it
   * @throws LaunchException if a fault may have spoilt the elements
   */
  public void copyTo(Object destination) {
    Capture.forbid("copy a snapshot");
    HostMemory host = copy.buffer().host(destination);
    copy.buffer().memory.checkUsable(copy.buffer().memory.session(), "the snapshot");
    taken.synchronize();
    stream.poll();
    copy.buffer().memory.fetch(host);
  }

  /** Frees the copy. A second call does nothing. */
  @Override
  public void close() {
    copy.close();
    taken.close();
  }

  @Override
  public String toString() {
    return "a snapshot of " + copy;
  }
}
