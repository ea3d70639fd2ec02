package dev.nereid.bench.nereid;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Request;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Objects;
import java.util.function.DoubleSupplier;

/** Checks an algorithm's whole result against the JDK's, and times either of them. */
final class ArrayWorkload {
  private static final int WALL_CALLS = 7;

  /** The units of warm-up for the JDK's code. */
  private static final int STREAM_WARM_UP = 5;

  /** Enough for the JIT to compile the way to a launch, or the host would fall behind the card. */
  private static final int WARM_UP_MILLIS = 300;

  private ArrayWorkload() {}

  private static ArrayTask taskOf(Problem problem) {
    return problem.task().startsWith("sort-") ? SortTasks.of(problem) : Pipelines.of(problem);
  }

  static Reply measure(Request request, Device device, Stopwatch stopwatch) {
    ArrayTask task = taskOf(request.problem());
    if (request.who().equals(JavaWorker.STREAM)) {
      Runnable call = task.inJava()::get;
      int warmUp = STREAM_WARM_UP * request.warmUpMillis();
      return timed(request, call, warmUp, () -> Stopwatch.medianWallMillis(call, WALL_CALLS), 0);
    }
    var buffers = new ArrayList<Buffer>();
    try {
      ArrayTask.Call prepared =
          task.onDevice()
              .prepare(
                  device,
                  array -> {
                    buffers.add(device.upload(array));
                    return buffers.getLast();
                  });
      Runnable call =
          () -> {
            prepared.launch().run();
            device.synchronize();
          };
      call.run();
      double error = error(prepared.result().get(), task.inJava().get());
      int warmUp = Math.min(WARM_UP_MILLIS, 3 * request.warmUpMillis());
      DoubleSupplier round =
          device.isGpu()
              ? () -> stopwatch.typicalMillis(prepared.launch())
              : () -> Stopwatch.medianWallMillis(call, WALL_CALLS);
      return timed(request, call, warmUp, round, error);
    } finally {
      buffers.forEach(Buffer::close);
    }
  }

  private static Reply timed(
      Request request, Runnable call, int warmUpMillis, DoubleSupplier round, double error) {
    return Reply.measured(
        request.problem(), Stopwatch.rounds(request, call, warmUpMillis, round), error);
  }

  /** Integers must be equal. Floats are compared by their norms, and may be held to doubles. */
  private static double error(Object got, Object want) {
    if (Array.getLength(got) != Array.getLength(want)) {
      return 1;
    } else if (got instanceof Object[] parts) {
      double worst = 0;
      for (int i = 0; i < parts.length; i++) {
        worst = Math.max(worst, error(parts[i], ((Object[]) want)[i]));
      }
      return worst;
    } else if (Objects.deepEquals(got, want)) {
      return 0;
    } else if (!(got instanceof float[] || got instanceof double[])) {
      return 1;
    }
    double distance = 0;
    double size = 0;
    for (int i = 0; i < Array.getLength(got); i++) {
      distance += Math.pow(Array.getDouble(got, i) - Array.getDouble(want, i), 2);
      size += Math.pow(Array.getDouble(want, i), 2);
    }
    return Math.sqrt(distance / size);
  }
}
