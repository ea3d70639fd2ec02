package dev.nereid.bench.nereid;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Event;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Request;
import dev.nereid.bench.protocol.Turn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Times work on a device as {@code measure.py} does for the peers: events around each call, and on
 * a GPU 256 MiB of zeros written before it, which empty the L2 cache and keep the card busy while
 * the host launches.
 */
final class Stopwatch {
  private static final Kernel CLEAR = Kernel.of(PlainKernels.class, "clear");
  private static final int FLUSH_INTS = 1 << 26;
  private static final int FLUSH_BLOCK = 1024;
  private static final double WARM_UP_MILLIS = 2;
  private static final double REPEAT_MILLIS = 20;

  private final Device device;
  private final Buffer flushed;
  private boolean warm;

  Stopwatch(Device device) {
    this.device = device;
    this.flushed = device.allocate(int.class, device.isGpu() ? FLUSH_INTS : 0);
    if (device.isGpu()) {
      // Loads the kernel now, and not during a turn.
      launchSpacer();
    }
  }

  /** Has the JIT compile the launch path, or the host would fall behind the card. */
  private void warmUp() {
    if (device.isGpu() && !warm) {
      warm = true;
      for (int i = 0; i < 5000; i++) {
        launchSpacer();
        device.record().close();
      }
      device.synchronize();
    }
  }

  private void launchSpacer() {
    device.launch(CLEAR, Grid.of(1), flushed, FLUSH_BLOCK);
  }

  static List<Double> rounds(Request request, DoubleSupplier round) {
    return rounds(request, () -> {}, 0, round);
  }

  /**
   * First repeats {@code warmUp}. That is part of the turn, or being stopped would cut it short.
   */
  static List<Double> rounds(
      Request request, Runnable warmUp, double warmUpMillis, DoubleSupplier round) {
    if (request.rounds() == 0) {
      return List.of();
    }
    return Turn.during(
        () -> {
          double left = warmUpMillis;
          while (left > 0) {
            left -= wallMillis(warmUp);
          }
          var figures = new ArrayList<Double>();
          for (int i = 0; i < request.rounds(); i++) {
            LockSupport.parkNanos(Duration.ofMillis(request.pauseMillis()).toNanos());
            figures.add(round.getAsDouble());
          }
          return figures;
        });
  }

  static double wallMillis(Runnable call) {
    long start = System.nanoTime();
    call.run();
    return (System.nanoTime() - start) / 1e6;
  }

  static double medianWallMillis(Runnable call, int count) {
    return Reply.median(Stream.generate(() -> wallMillis(call)).limit(count).toList());
  }

  double typicalMillis(Runnable call) {
    warmUp();
    call.run();
    device.synchronize();
    int trials = device.isGpu() ? 5 : 1;
    double estimate = wallMillis(() -> sample(call, trials)) / trials;
    for (int i = 0; i < Math.max(1, (int) (WARM_UP_MILLIS / estimate)); i++) {
      call.run();
    }
    return meanOfMiddleHalf(sample(call, Math.max(1, (int) (REPEAT_MILLIS / estimate))));
  }

  /**
   * A card's successive calls can take turns at two times, most of a microsecond apart. A median
   * would not average them.
   */
  static double meanOfMiddleHalf(List<Double> samples) {
    int outer = (samples.size() + 1) / 4;
    return samples.stream()
        .sorted()
        .skip(outer)
        .limit(samples.size() - 2L * outer)
        .collect(Collectors.averagingDouble(millis -> millis));
  }

  private List<Double> sample(Runnable call, int count) {
    var events = new Event[2 * count];
    for (int i = 0; i < count; i++) {
      if (device.isGpu()) {
        // Every other launch of a stream is slower. This gives any call both places equally often.
        if (i % 2 == 1) {
          launchSpacer();
        }
        device.launch(CLEAR, Grid.covering(FLUSH_INTS, FLUSH_BLOCK), flushed, FLUSH_BLOCK);
      }
      events[2 * i] = device.record();
      call.run();
      events[2 * i + 1] = device.record();
    }
    device.synchronize();
    var millis = new ArrayList<Double>();
    for (int i = 0; i < count; i++) {
      try (Event start = events[2 * i];
          Event end = events[2 * i + 1]) {
        millis.add(end.since(start).toNanos() / 1e6);
      }
    }
    return millis;
  }
}
