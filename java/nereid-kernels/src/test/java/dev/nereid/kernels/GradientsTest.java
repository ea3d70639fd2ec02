package dev.nereid.kernels;

import static dev.nereid.junit.KernelAssertions.assertClose;
import static dev.nereid.kernels.Numbers.read;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import dev.nereid.SpecialFunctions;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.function.IntToDoubleFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Compares each backward pass with differences of the forward function, in float64. */
class GradientsTest {
  private static final double STEP = 1e-5;

  /** The gradient by {@code x} of the sum of {@code dy} times what {@code forward} gives. */
  private static double[] differences(double[] x, double[] dy, Supplier<double[]> forward) {
    return each(
        x.length,
        i -> {
          double kept = x[i];
          x[i] = kept + STEP;
          double[] above = forward.get();
          x[i] = kept - STEP;
          double[] below = forward.get();
          x[i] = kept;
          return Arrays.stream(each(dy.length, j -> dy[j] * (above[j] - below[j]))).sum()
              / (2 * STEP);
        });
  }

  private static double[] each(int count, IntToDoubleFunction value) {
    double[] values = new double[count];
    Arrays.setAll(values, value);
    return values;
  }

  private static double activate(Activation activation, double x) {
    return switch (activation) {
      case NONE -> x;
      case RELU -> Math.max(x, 0);
      case GELU -> x * SpecialFunctions.normalCdf(x);
      case GELU_TANH ->
          x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x)));
      case SILU -> x / (1 + Math.exp(-x));
    };
  }

  @OnDevices({"cuda", "cpu"})
  void activations(Device device) {
    var numbers = new Numbers(device);
    double[] x = numbers.next(3 * 35);
    double[] dy = numbers.next(x.length);
    for (Activation kind : Activation.values()) {
      Supplier<double[]> forward = () -> each(x.length, i -> activate(kind, x[i]));
      DeviceArray at = numbers.floats(x, 3, 35);
      DeviceArray dx = numbers.floats(dy, 3, 35);
      Gradients.on(device).activation(kind, at, dx, dx);
      assertClose(differences(x, dy, forward), read(dx), 1e-5, 1e-5);
      ModelKernels.on(device).activate(kind, at, at);
      assertClose(forward.get(), read(at), 1e-6, 1e-5);

      at.fill(-3e38f);
      dx.fill(1f);
      Gradients.on(device).activation(kind, at, dx, dx);
      assertClose(each(x.length, _ -> kind == Activation.NONE ? 1 : 0), read(dx), 0, 0);
    }
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void swiGluOverTheHalvesOfOneTable(Device device) {
    var numbers = new Numbers(device);
    int n = 21;
    double[] both = numbers.next(3 * 2 * n);
    double[] dy = numbers.next(3 * n);
    Supplier<double[]> forward =
        () ->
            each(
                dy.length,
                i -> activate(Activation.SILU, both[i + i / n * n]) * both[i + i / n * n + n]);
    DeviceArray table = numbers.of(BFloat16.class, both, 3, 2, n);
    DeviceArray gate = table.select(1, 0);
    DeviceArray up = table.select(1, 1);
    DeviceArray y = numbers.result(3, n);
    ModelKernels.on(device).swiGlu(gate, up, y);
    assertClose(forward.get(), read(y), 1e-6, 1e-5);
    Gradients.on(device).swiGlu(gate, up, numbers.floats(dy, 3, n), gate, up);
    assertClose(differences(both, dy, forward), read(table), 1e-6, 0x1p-8);
  }

  private static double[] norm(
      double[] x, double[] gain, double[] bias, boolean centres, double epsilon) {
    int n = gain.length;
    double[] y = new double[x.length];
    for (int start = 0; start < x.length; start += n) {
      double mean = centres ? Arrays.stream(x, start, start + n).sum() / n : 0;
      double squares = Arrays.stream(x, start, start + n).map(v -> (v - mean) * (v - mean)).sum();
      for (int j = 0; j < n; j++) {
        y[start + j] = (x[start + j] - mean) / Math.sqrt(squares / n + epsilon) * gain[j] + bias[j];
      }
    }
    return y;
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void norms(Device device) {
    var numbers = new Numbers(device);
    int n = 70;
    // Enough that a program takes several tiles, and the last is not full.
    int rows = 16 * device.processors() + 3;
    double[] x = numbers.next(rows * n);
    double[] dy = numbers.next(rows * n);
    double[] gain = numbers.next(n);
    double[] bias = new double[n];
    for (boolean centres : new boolean[] {false, true}) {
      float epsilon = centres ? 0.5f : 0;
      DeviceArray dx = numbers.floats(dy, rows, n);
      DeviceArray dGain = numbers.result(n);
      DeviceArray dBias = numbers.result(n);
      DeviceArray at = numbers.floats(x, rows, n);
      Supplier<double[]> forward = () -> norm(x, gain, bias, centres, epsilon);
      if (centres) {
        Gradients.on(device).layerNorm(at, numbers.floats(gain, n), dx, dx, dGain, dBias, epsilon);
        assertClose(differences(bias, dy, forward), read(dBias), 1e-4, 1e-5);
      } else {
        Gradients.on(device).rmsNorm(at, numbers.floats(gain, n), dx, dx, dGain, epsilon);
      }
      assertClose(differences(gain, dy, forward), read(dGain), 1e-4, 1e-5);
      for (int row : new int[] {0, 9, rows - 1}) {
        double[] own = Arrays.copyOfRange(x, row * n, row * n + n);
        double[] given = Arrays.copyOfRange(dy, row * n, row * n + n);
        assertClose(
            differences(own, given, () -> norm(own, gain, bias, centres, epsilon)),
            read(dx.select(0, row)),
            1e-5,
            1e-5);
      }
    }
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void layerNormIgnoresALevelThatTheRowShares(Device device) {
    var numbers = new Numbers(device);
    int n = 70;
    double[] x = numbers.next(n);
    double[] dy = numbers.next(n);
    double[] gain = numbers.next(n);
    DeviceArray raised = numbers.floats(each(n, i -> x[i] + 100_000), 1, n);
    DeviceArray dx = numbers.floats(dy, 1, n);
    DeviceArray dGain = numbers.result(n);
    Gradients.on(device)
        .layerNorm(raised, numbers.floats(gain, n), dx, dx, dGain, numbers.result(n), 0.5f);
    Supplier<double[]> forward = () -> norm(x, gain, new double[n], true, 0.5);
    assertClose(differences(gain, dy, forward), read(dGain), 1e-5, 1e-5);
    assertClose(differences(x, dy, forward), read(dx), 1e-5, 1e-5);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void reluPassesNothingBackWhereItIsOff(Device device) {
    var numbers = new Numbers(device);
    double huge = Double.POSITIVE_INFINITY;
    DeviceArray x = numbers.floats(new double[] {-1, 0, -huge, 2, huge}, 5);
    DeviceArray dx = numbers.floats(new double[] {huge, -huge, Double.NaN, -huge, 3}, 5);
    Gradients.on(device).activation(Activation.RELU, x, dx, dx);
    assertArrayEquals(new float[] {0, 0, 0, Float.NEGATIVE_INFINITY, 3}, read(dx));
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void rotary(Device device) {
    var numbers = new Numbers(device);
    int[] positions = {0, 7, 131_000};
    float[] frequencies = RotaryFrequencies.of(6, 500_000);
    double[] x = numbers.next(3 * 3 * 6);
    double[] dy = numbers.next(x.length);
    Supplier<double[]> forward =
        () ->
            each(
                x.length,
                i -> {
                  double angle = positions[i / 18] * frequencies[i % 3];
                  return x[i] * Math.cos(angle)
                      + (i % 6 < 3 ? -x[i + 3] : x[i - 3]) * Math.sin(angle);
                });
    DeviceArray table = DeviceArray.of(device.upload(frequencies), 3);
    DeviceArray y = numbers.floats(x, 3, 3, 6);
    ModelKernels.on(device).rotary(y, numbers.ints(positions), table);
    assertClose(forward.get(), read(y), 2e-6, 0);
    DeviceArray dx = numbers.floats(dy, 3, 3, 6);
    Gradients.on(device).rotary(dx, numbers.ints(positions), table);
    assertClose(differences(x, dy, forward), read(dx), 2e-6, 0);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void embeddingAddsRepeatedRows(Device device) {
    var numbers = new Numbers(device);
    int[] indices = {3, 0, 3, 3};
    double[] table = numbers.next(4 * 5);
    double[] dy = numbers.next(4 * 5);
    double[] added =
        differences(table, dy, () -> each(dy.length, i -> table[indices[i / 5] * 5 + i % 5]));
    DeviceArray dTable = numbers.floats(table, 4, 5);
    Gradients gradients = Gradients.on(device);
    gradients.embedding(numbers.ints(indices), numbers.floats(dy, 4, 5), dTable);
    assertClose(each(table.length, i -> table[i] + added[i]), read(dTable), 1e-6, 0);
    gradients.embedding(numbers.ints(0, 1, 2, 4), numbers.floats(dy, 4, 5), dTable);
    assertTrue(
        assertThrows(LaunchException.class, device::synchronize)
            .getMessage()
            .contains("not a row"));
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void crossEntropyInPlaceWithAnIgnoredRow(Device device) {
    var numbers = new Numbers(device);
    int n = 8200;
    int[] labels = {8199, -100, 5};
    double[] logits = numbers.next(3 * n);
    logits[8195] = 9;
    Arrays.fill(logits, n, 2 * n, Double.NaN);
    logits[2 * n] = Double.NEGATIVE_INFINITY;
    IntToDoubleFunction loss =
        i ->
            labels[i] < 0
                ? 0
                : Math.log(Arrays.stream(logits, i * n, i * n + n).map(Math::exp).sum())
                    - logits[i * n + labels[i]];
    DeviceArray x = numbers.floats(logits, 3, n);
    DeviceArray losses = numbers.result(3);
    Gradients.on(device).crossEntropy(x, numbers.ints(labels), -100, 0.5f, losses, x);
    assertClose(each(3, loss), read(losses), 0, 1e-6);
    assertArrayEquals(new float[n], read(x.select(0, 1)));
    float[] got = read(x);
    for (int i :
        IntStream.concat(IntStream.range(8188, n), IntStream.range(2 * n, 2 * n + 8)).toArray()) {
      double[] one = {logits[i]};
      Supplier<double[]> forward =
          () -> {
            logits[i] = one[0];
            return new double[] {loss.applyAsDouble(i / n)};
          };
      assertClose(differences(one, new double[] {0.5}, forward), new float[] {got[i]}, 1e-9, 1e-5);
      logits[i] = one[0];
    }
    Gradients.on(device).crossEntropy(x, numbers.ints(0, -1, 0), -100, 1, losses, x);
    assertTrue(
        assertThrows(LaunchException.class, device::synchronize).getMessage().contains("a label"));
  }
}
