package dev.nereid.bench.nereid;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Request;
import java.lang.reflect.Array;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;

/** Checks a loop's contenders against the JVM's results for a sample, and times them. */
final class LoopWorkload {
  private static final int WALL_CALLS = 7;

  /** A stream's units of warm-up. The others get one, as the JIT has only their launch. */
  private static final int STREAM_WARM_UP = 5;

  final Problem problem;
  private final Loop loop;
  private final int length;
  private final Object before;

  /** Differs from {@link #before} where the sample wrote. */
  private final Object sampled;

  LoopWorkload(Problem problem) {
    this.problem = problem;
    loop = Loops.of(problem);
    length = Array.getLength(loop.output());
    before = copyOfOutput();
    loop.overArrays().accept(new Loop.Sampled(loop.sample()));
    sampled = copyOfOutput();
  }

  Reply measure(Request request, Device device, Stopwatch stopwatch) {
    System.arraycopy(before, 0, loop.output(), 0, length);
    return switch (request.who()) {
      case JavaWorker.STREAM -> overArrays(request, new Loop.InStream(), STREAM_WARM_UP);
      case JavaWorker.ON_ARRAYS -> overArrays(request, new Loop.OnDevice(device), 1);
      default -> overBuffers(request, device, stopwatch);
    };
  }

  private Reply overArrays(Request request, Loop.Runner runner, int warmUp) {
    Runnable call = () -> loop.overArrays().accept(runner);
    call.run();
    return timed(request, call, warmUp, () -> Stopwatch.medianWallMillis(call, WALL_CALLS));
  }

  private Reply overBuffers(Request request, Device device, Stopwatch stopwatch) {
    Map<Object, Buffer> buffers = new IdentityHashMap<>();
    try {
      Runnable launch =
          loop.overBuffers().on(device, array -> buffers.computeIfAbsent(array, device::upload));
      Runnable call =
          () -> {
            launch.run();
            device.synchronize();
          };
      call.run();
      buffers.get(loop.output()).copyTo(loop.output());
      DoubleSupplier round =
          device.isGpu()
              ? () -> stopwatch.typicalMillis(launch)
              : () -> Stopwatch.medianWallMillis(call, WALL_CALLS);
      return timed(request, call, 1, round);
    } finally {
      buffers.values().forEach(Buffer::close);
    }
  }

  /** The output must hold the result of exactly one call, since some loops add to it. */
  private Reply timed(Request request, Runnable call, int warmUp, DoubleSupplier round) {
    double error = error();
    List<Double> millis = Stopwatch.rounds(request, call, warmUp * request.warmUpMillis(), round);
    return Reply.measured(problem, millis, error);
  }

  private double error() {
    double distance = 0;
    double size = 0;
    for (int i = 0; i < length; i++) {
      double got = get(loop.output(), i);
      double want = get(sampled, i);
      if (Double.isNaN(got)) {
        return Double.NaN;
      }
      if (Double.compare(want, get(before, i)) != 0) {
        distance += (got - want) * (got - want);
        size += want * want;
      }
    }
    return Math.sqrt(distance / size);
  }

  private static double get(Object array, int index) {
    return switch (array) {
      case float[] floats -> floats[index];
      case double[] doubles -> doubles[index];
      case int[] ints -> ints[index];
      default -> ((byte[]) array)[index];
    };
  }

  private Object copyOfOutput() {
    Object copy = Array.newInstance(loop.output().getClass().componentType(), length);
    System.arraycopy(loop.output(), 0, copy, 0, length);
    return copy;
  }
}
