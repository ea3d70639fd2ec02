package dev.nereid.bench.nereid;

import dev.nereid.BFloat16;
import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Graph;
import dev.nereid.RandomStream;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Request;
import dev.nereid.examples.models.Allocations;
import dev.nereid.kernels.Activation;
import dev.nereid.kernels.AdamW;
import dev.nereid.kernels.Gradients;
import dev.nereid.kernels.ModelKernels;
import dev.nereid.kernels.PagedCache;
import dev.nereid.kernels.RotaryFrequencies;
import dev.nereid.kernels.Sampling;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Times the kernels between a model's products. A sample of the result is checked against cpu. */
final class ModelParts implements AutoCloseable {
  private static final int SAMPLE = 100_003;
  private static final int HEAD_WIDTH = 64;
  private static final int PAGE = 16;
  private static final float EPSILON = 1e-5f;

  private record Part(Runnable call, DeviceArray result) {}

  private final Device device;
  private final Allocations memory;
  private final ModelKernels forward;
  private final Gradients backward;
  private final int rows;
  private final int n;
  private AdamW optimiser;
  private long seed;

  private ModelParts(Device device, Problem problem) {
    this.device = device;
    memory = new Allocations(device);
    forward = ModelKernels.on(device);
    backward = Gradients.on(device);
    rows = problem.size("rows");
    n = problem.size("N");
  }

  static Reply measure(Device device, Device cpu, Request request, Stopwatch stopwatch) {
    Problem problem = request.problem();
    try (var own = new ModelParts(device, problem);
        var reference = new ModelParts(cpu, problem)) {
      Part part = own.part(problem.task());
      double error =
          Check.relativeError(own.sample(part), reference.sample(reference.part(problem.task())));
      // The checks of the operands would otherwise let the host fall behind the card.
      try (Graph graph = device.capture(part.call)) {
        return Reply.measured(
            problem,
            Stopwatch.rounds(request, () -> stopwatch.typicalMillis(graph::launch)),
            error);
      }
    }
  }

  private Part part(String task) {
    return switch (task) {
      case "part-rotary" -> rotary();
      case "part-append" -> append();
      case "part-sample" -> sampling();
      case "part-adamw" -> adamW();
      default ->
          overRows(task, random(BFloat16.class, rows, n), memory.zeros(BFloat16.class, rows, n));
    };
  }

  private Part overRows(String task, DeviceArray x, DeviceArray y) {
    if (task.equals("part-cross-entropy")) {
      DeviceArray labels = ints(rows, i -> i * 7 % n);
      DeviceArray losses = memory.zeros(float.class, rows);
      return new Part(() -> backward.crossEntropy(x, labels, -100, 1f / rows, losses, y), y);
    } else if (task.equals("part-embedding-back")) {
      DeviceArray indices = ints(rows, i -> i * 7 % Math.ceilDiv(rows, 2));
      DeviceArray table = memory.zeros(float.class, rows, n);
      return new Part(() -> backward.embedding(indices, x, table), table);
    }
    DeviceArray other = random(BFloat16.class, rows, n);
    DeviceArray gain = random(BFloat16.class, n);
    DeviceArray dGain = memory.zeros(BFloat16.class, n);
    DeviceArray dBias = memory.zeros(BFloat16.class, n);
    return new Part(
        switch (task) {
          case "part-swiglu" -> () -> forward.swiGlu(x, other, y);
          case "part-add-norm" -> () -> forward.addRmsNorm(x, other, gain, y, EPSILON);
          case "part-gelu-back" -> () -> backward.activation(Activation.GELU, x, other, y);
          case "part-rms-back" -> () -> backward.rmsNorm(x, gain, other, y, dGain, EPSILON);
          case "part-layer-back" ->
              () -> backward.layerNorm(x, gain, other, y, dGain, dBias, EPSILON);
          case "part-swiglu-back" -> {
            DeviceArray dy = random(BFloat16.class, rows, n);
            DeviceArray dUp = memory.zeros(BFloat16.class, rows, n);
            yield () -> backward.swiGlu(x, other, dy, y, dUp);
          }
          default -> throw new IllegalArgumentException("there is no task " + task);
        },
        y);
  }

  private Part rotary() {
    DeviceArray x = random(BFloat16.class, rows, n / HEAD_WIDTH, HEAD_WIDTH);
    DeviceArray positions = ints(rows, i -> i);
    DeviceArray frequencies = memory.upload(RotaryFrequencies.of(HEAD_WIDTH, 5e5), HEAD_WIDTH / 2);
    return new Part(() -> forward.rotary(x, positions, frequencies), x);
  }

  private Part append() {
    int pages = Math.ceilDiv(rows, PAGE);
    DeviceArray fresh = random(BFloat16.class, 2, rows, n / HEAD_WIDTH, HEAD_WIDTH);
    DeviceArray both = memory.zeros(BFloat16.class, 2, pages, PAGE, n / HEAD_WIDTH, HEAD_WIDTH);
    var cache =
        new PagedCache(
            both.select(0, 0),
            both.select(0, 1),
            ints(pages, i -> pages - 1 - i).reshape(1, pages));
    DeviceArray sequences = ints(rows, _ -> 0);
    DeviceArray positions = ints(rows, i -> i);
    return new Part(
        () ->
            forward.appendToCache(
                fresh.select(0, 0), fresh.select(0, 1), sequences, positions, cache),
        both);
  }

  private Part sampling() {
    DeviceArray logits = random(float.class, rows, n);
    DeviceArray counters = ints(rows, i -> i);
    DeviceArray tokens = memory.zeros(int.class, rows);
    return new Part(
        () -> forward.sample(logits, new Sampling(0.8f, 50, 0.9f, 1), counters, tokens), tokens);
  }

  private Part adamW() {
    DeviceArray weights = random(float.class, rows, n);
    optimiser =
        new AdamW(
            device, rowsOf(weights), rowsOf(random(float.class, rows, n)), AdamW.Settings.DEFAULT);
    return new Part(() -> optimiser.step(0.5f), weights);
  }

  private List<DeviceArray> rowsOf(DeviceArray table) {
    return IntStream.range(0, rows).mapToObj(i -> table.select(0, i)).toList();
  }

  private DeviceArray ints(int count, IntUnaryOperator value) {
    return memory.upload(IntStream.range(0, count).map(value).toArray(), count);
  }

  private DeviceArray random(Class<?> element, int... shape) {
    DeviceArray array = memory.zeros(element, shape);
    Buffer all = array.buffer();
    long own = seed++;
    device.forEachLong(
        all.length(), i -> all.setFloat(i, (float) new RandomStream(own, i).nextGaussian()));
    return array;
  }

  /** Runs a part once, and returns evenly spaced elements of its result. */
  private float[] sample(Part part) {
    part.call.run();
    Buffer all = part.result.buffer();
    long length = all.length();
    int count = (int) Math.min(length, SAMPLE);
    float[] values = new float[count];
    if (all.element() == int.class) {
      device.forEach(count, i -> values[i] = all.getInt(i * length / count));
    } else {
      device.forEach(count, i -> values[i] = all.getFloat(i * length / count));
    }
    return values;
  }

  @Override
  public void close() {
    if (optimiser != null) {
      optimiser.close();
    }
    memory.close();
  }
}
