package dev.nereid.kernels;

import static dev.nereid.junit.KernelAssertions.assertClose;
import static dev.nereid.kernels.Numbers.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Graph;
import dev.nereid.junit.OnDevices;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

class TrainingTest {
  private static final int WORDS = 37;
  private static final int WIDTH = 24;
  private static final int INNER = 40;
  private static final int TOKENS = 30;
  private static final int COUNTED = TOKENS - TOKENS / 5;
  private static final float EPSILON = 1e-5f;
  private static final MatmulOptions PLAIN = MatmulOptions.NONE;

  /** The weights, or their gradients. The table is also the output layer. */
  private record Block(
      DeviceArray table,
      DeviceArray rmsGain,
      DeviceArray expand,
      DeviceArray contract,
      DeviceArray gain,
      DeviceArray bias) {
    static Block of(Numbers numbers) {
      return new Block(
          start(numbers, 0, WORDS, WIDTH),
          start(numbers, 1, WIDTH),
          start(numbers, 2, 2 * INNER, WIDTH),
          start(numbers, 3, WIDTH, INNER),
          start(numbers, 4, WIDTH),
          start(numbers, 5, WIDTH));
    }

    private static DeviceArray start(Numbers numbers, int index, int... shape) {
      double[] values = new double[IntStream.of(shape).reduce(1, (a, b) -> a * b)];
      Arrays.setAll(values, i -> 0.3 * Math.sin(0.37 * i * i + index) + (index % 3 == 1 ? 1 : 0));
      return numbers.floats(values, shape);
    }

    List<DeviceArray> all() {
      return List.of(table, rmsGain, expand, contract, gain, bias);
    }
  }

  /** {@code record_losses.py} has the same block. */
  @OnDevices({"cuda", "cpu"})
  void aBlockFollowsPyTorchForTwentySteps(Device device) throws IOException {
    double[] recorded;
    try (var in = TrainingTest.class.getResourceAsStream("losses.txt")) {
      recorded =
          new String(in.readAllBytes(), UTF_8)
              .lines()
              .skip(1)
              .mapToDouble(Double::parseDouble)
              .toArray();
    }
    var numbers = new Numbers(device);
    Block weights = Block.of(numbers);
    Block gradients = Block.of(numbers);
    DeviceArray tokens = numbers.ints(new int[TOKENS]);
    DeviceArray labels = numbers.ints(new int[TOKENS]);
    DeviceArray losses = numbers.result(TOKENS);
    double[] means = new double[20];
    try (Graph pass =
            device.capture(() -> pass(device, weights, gradients, tokens, labels, losses));
        var optimiser =
            new AdamW(
                device, weights.all(), gradients.all(), new AdamW.Settings(0.9, 0.95, 1e-6, 0.1))) {
      for (int step = 0; step < means.length; step++) {
        int shift = step;
        int[] words = IntStream.range(0, TOKENS).map(i -> (i * i + shift) % WORDS).toArray();
        tokens.copyFrom(words);
        labels.copyFrom(
            IntStream.range(0, TOKENS)
                .map(i -> i % 5 == 0 ? -100 : (3 * words[i] + 1) % WORDS)
                .toArray());
        pass.launch();
        optimiser.step(0.03f - 0.001f * step);
        for (float loss : read(losses)) {
          means[step] += loss / COUNTED;
        }
      }
    }
    assertClose(recorded, means, 2e-5, 0);
  }

  private static void pass(
      Device device, Block w, Block d, DeviceArray tokens, DeviceArray labels, DeviceArray losses) {
    Kernels kernels = Kernels.on(device);
    ModelKernels model = ModelKernels.on(device);
    Gradients backward = Gradients.on(device);
    DeviceArray all = device.allocateArray(float.class, 7, TOKENS, WIDTH);
    DeviceArray embedded = all.select(0, 0);
    DeviceArray first = all.select(0, 1);
    DeviceArray sum = all.select(0, 2);
    DeviceArray second = all.select(0, 3);
    DeviceArray last = all.select(0, 4);
    DeviceArray dSum = all.select(0, 5);
    DeviceArray dFirst = all.select(0, 6);
    DeviceArray wide = device.allocateArray(float.class, TOKENS, 2 * INNER);
    DeviceArray gate = wide.slice(1, 0, INNER);
    DeviceArray up = wide.slice(1, INNER, INNER);
    DeviceArray gated = device.allocateArray(float.class, TOKENS, INNER);
    DeviceArray logits = device.allocateArray(float.class, TOKENS, WORDS);

    kernels.embedding(w.table, tokens, embedded);
    kernels.rmsNorm(embedded, w.rmsGain, first, EPSILON);
    kernels.linear(first, w.expand, wide, PLAIN);
    model.swiGlu(gate, up, gated);
    device.copy(embedded, sum);
    kernels.linear(gated, w.contract, sum, PLAIN.accumulating());
    kernels.layerNorm(sum, w.gain, w.bias, second, EPSILON);
    model.activate(Activation.GELU, second, last);
    kernels.linear(last, w.table, logits, PLAIN);

    backward.crossEntropy(logits, labels, -100, 1f / COUNTED, losses, logits);
    kernels.matmul(logits.transposed(), last, d.table);
    kernels.matmul(logits, w.table, dSum);
    backward.activation(Activation.GELU, second, dSum, dSum);
    backward.layerNorm(sum, w.gain, dSum, dSum, d.gain, d.bias, EPSILON);
    kernels.matmul(dSum.transposed(), gated, d.contract);
    kernels.matmul(dSum, w.contract, gated);
    backward.swiGlu(gate, up, gated, gate, up);
    kernels.matmul(wide.transposed(), first, d.expand);
    kernels.matmul(wide, w.expand, dFirst);
    backward.rmsNorm(embedded, w.rmsGain, dFirst, dFirst, d.rmsGain, EPSILON);
    backward.embedding(tokens, dFirst, d.table);
    backward.embedding(tokens, dSum, d.table);
  }

  @OnDevices({"cuda", "cpu"})
  void adamWFollowsAGradientThatShrinksSuddenly(Device device) {
    var numbers = new Numbers(device);
    for (double[] run : new double[][] {{0, 0, 1, 1e-4}, {0, 0.9, 1, 1e-9}, {0.9, 0.99, 2e19, 1}}) {
      DeviceArray weight = device.allocateArray(float.class, 1);
      DeviceArray gradient = numbers.result(1);
      var settings = new AdamW.Settings(run[0], run[1], 1e-8, 0);
      double mean = 0;
      double square = 0;
      try (var optimiser = new AdamW(device, List.of(weight), List.of(gradient), settings)) {
        for (int step = 1; step <= 2; step++) {
          double g = run[1 + step];
          weight.fill(0f);
          gradient.fill((float) g);
          optimiser.step(1);
          mean = run[0] * mean + (1 - run[0]) * g;
          square = run[1] * square + (1 - run[1]) * g * g;
          double spread = Math.sqrt(square / (1 - Math.pow(run[1], step))) + 1e-8;
          double expected = -mean / (1 - Math.pow(run[0], step)) / spread;
          assertEquals(expected, weight.getFloat(0), 2e-6 * Math.abs(expected));
        }
      }
    }
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void adamWTakesManyArraysOfMixedTypesInAGraph(Device device) {
    var numbers = new Numbers(device);
    List<double[]> expected = new ArrayList<>();
    List<DeviceArray> weights = new ArrayList<>();
    List<DeviceArray> gradients = new ArrayList<>();
    for (int i = 0; i < 19; i++) {
      int n = i * 150;
      double[] w = numbers.next(n);
      double[] g = numbers.next(n);
      weights.add(numbers.floats(w, n));
      gradients.add(numbers.of(i == 7 ? BFloat16.class : float.class, g, n));
      // The corrected means of a constant gradient are that gradient and its square.
      for (int step = 0; step < 3; step++) {
        Arrays.setAll(w, j -> w[j] * (1 - 0.125 * 0.01) - 0.125 * g[j] / (Math.abs(g[j]) + 1e-8));
      }
      expected.add(w);
    }
    try (var optimiser = new AdamW(device, weights, gradients, AdamW.Settings.DEFAULT);
        Graph step = device.capture(() -> optimiser.step(0.125f))) {
      IntStream.range(0, 3).forEach(_ -> step.launch());
      assertEquals(3, optimiser.state().get("steps").getLong(0));
    }
    IntStream.range(0, 19)
        .forEach(i -> assertClose(expected.get(i), read(weights.get(i)), 2e-6, 0));
  }
}
