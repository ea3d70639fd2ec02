package dev.nereid.kernels.internal;

import dev.nereid.Device;
import dev.nereid.LaunchException;
import dev.nereid.Queue;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Plans calls and launches them in one queue, so that they can share scratch memory. */
public final class Planner {
  private final Planning direct;

  /** A graph runs as a whole but takes no lock, so graphs share other scratch memory. */
  private final Planning captured;

  private final Queue queue;

  public Planner(Device device, Queue queue) {
    if (device == null || queue == null) {
      throw new LaunchException(device == null ? "the device is null" : "the queue is null");
    }
    this.direct = new Planning(device, UnaryOperator.identity());
    this.captured = new Planning(device, UnaryOperator.identity());
    this.queue = queue;
  }

  /** The lock keeps together the launches that share the scratch memory. */
  public void run(Function<Planning, List<Launch>> plan) {
    Planning planning = queue.isCapturing() ? captured : direct;
    List<Launch> launches = plan.apply(planning);
    synchronized (planning) {
      for (Launch launch : launches) {
        queue.launch(launch.kernel(), launch.grid(), launch.arguments());
      }
    }
  }
}
