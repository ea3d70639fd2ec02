package dev.nereid.bench.nereid;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Graph;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Reply.Status;
import dev.nereid.bench.protocol.Request;
import dev.nereid.examples.VectorAdd;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The host's time for one warm launch: the median of 41 batches of 500 that nobody waits for. */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 800, batchSize = LaunchCost.BATCH)
@Measurement(iterations = 41, batchSize = LaunchCost.BATCH)
public class LaunchCost {
  static final int BATCH = 500;
  private static final int N = 128;
  private static final Kernel ADD = Kernel.of(VectorAdd.class, "vectorAdd");

  @Param("cpu")
  public String deviceName;

  private Device device;
  private Buffer a;
  private Buffer b;
  private Buffer sum;
  private Graph prepared;

  static Reply measure(Device device, Request request) throws IOException {
    String benchmark =
        switch (request.who()) {
          case "Nereid prepared" -> "prepared";
          case "Nereid lambda" -> "lambda";
          case "Nereid forEach" -> "forEach";
          default -> "launch";
        };
    var options =
        new OptionsBuilder()
            .include("LaunchCost." + benchmark + "$")
            .param("deviceName", device.name())
            .forks(0)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    try {
      var batches = new Runner(options).runSingle().getPrimaryResult().getStatistics();
      return new Reply(Status.OK, "", List.of(batches.getPercentile(50) / BATCH), null);
    } catch (RunnerException e) {
      throw new IOException(e);
    }
  }

  @Setup
  public void open() {
    device = Device.open(deviceName);
    a = device.allocate(float.class, N);
    b = device.allocate(float.class, N);
    sum = device.allocate(float.class, N);
    prepared = device.prepare(ADD, Grid.of(1), a, b, sum, N, N);
  }

  @Benchmark
  public void launch() {
    device.launch(ADD, Grid.of(1), a, b, sum, N, N);
  }

  @Benchmark
  public void lambda() {
    device.launch(Grid.of(1), () -> VectorAdd.vectorAdd(Ptr.of(a), Ptr.of(b), Ptr.of(sum), N, N));
  }

  @Benchmark
  public void forEach() {
    Buffer x = a;
    Buffer y = b;
    Buffer out = sum;
    device.forEach(N, i -> out.setFloat(i, x.getFloat(i) + y.getFloat(i)));
  }

  @Benchmark
  public void prepared() {
    prepared.launch();
  }

  @TearDown(Level.Iteration)
  public void drain() {
    device.synchronize();
  }

  @TearDown
  public void close() {
    device.close();
  }
}
