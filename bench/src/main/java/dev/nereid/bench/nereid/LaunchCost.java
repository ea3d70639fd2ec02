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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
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

/**
 * The host's time for one warm launch: the median of 41 batches of 500 that nobody waits for. The
 * forms of launch take turns by batch, since a shared host changes its speed from second to second.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 800 * LaunchCost.FORMS, batchSize = LaunchCost.BATCH)
@Measurement(iterations = LaunchCost.BATCHES * LaunchCost.FORMS, batchSize = LaunchCost.BATCH)
public class LaunchCost {
  static final int BATCH = 500;
  static final int BATCHES = 41;
  static final int FORMS = 4;
  private static final List<String> WHO =
      List.of("Nereid", "Nereid lambda", "Nereid forEach", "Nereid prepared");
  private static final Map<String, List<Double>> MEASURED = new HashMap<>();
  private static final int N = 128;
  private static final Kernel ADD = Kernel.of(VectorAdd.class, "vectorAdd");

  @Param("cpu")
  public String deviceName;

  private Device device;
  private Buffer a;
  private Buffer b;
  private Buffer sum;
  private Graph prepared;
  private int form;

  static Reply measure(Device device, Request request) {
    List<Double> batches = MEASURED.computeIfAbsent(device.name(), LaunchCost::timeBatches);
    int form = WHO.indexOf(request.who());
    List<Double> own =
        IntStream.range(0, BATCHES).mapToObj(i -> batches.get(i * FORMS + form)).toList();
    return new Reply(Status.OK, "", List.of(Reply.median(own) / BATCH), null);
  }

  private static List<Double> timeBatches(String deviceName) {
    var options =
        new OptionsBuilder()
            .include("LaunchCost.launch$")
            .param("deviceName", deviceName)
            .forks(0)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    try {
      return new Runner(options)
          .runSingle().getAggregatedResult().getIterationResults().stream()
              .map(batch -> batch.getPrimaryResult().getScore())
              .toList();
    } catch (RunnerException e) {
      throw new IllegalStateException(e);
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
    switch (form) {
      case 0 -> byName();
      case 1 -> lambda();
      case 2 -> forEach();
      default -> prepared.launch();
    }
  }

  private void byName() {
    device.launch(ADD, Grid.of(1), a, b, sum, N, N);
  }

  private void lambda() {
    device.launch(Grid.of(1), () -> VectorAdd.vectorAdd(Ptr.of(a), Ptr.of(b), Ptr.of(sum), N, N));
  }

  private void forEach() {
    Buffer x = a;
    Buffer y = b;
    Buffer out = sum;
    device.forEach(N, i -> out.setFloat(i, x.getFloat(i) + y.getFloat(i)));
  }

  @TearDown(Level.Iteration)
  public void nextForm() {
    device.synchronize();
    form = (form + 1) % FORMS;
  }

  @TearDown
  public void close() {
    device.close();
  }
}
