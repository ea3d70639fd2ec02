package dev.nereid.bench.nereid;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Kernel;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Values;
import dev.nereid.kernels.internal.Launch;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Tiling;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;

/** A problem's operands on a device. Its inputs are filled when a result is first checked. */
abstract class Workload implements AutoCloseable {
  final Problem problem;
  final Device device;
  private final List<Operand> operands = new ArrayList<>();
  private final List<Runnable> fills = new ArrayList<>();
  private Operand output;
  private Check check;

  Workload(Device device, Problem problem) {
    this.device = device;
    this.problem = problem;
  }

  static Workload of(Device device, Problem problem) {
    return switch (problem.task()) {
      case "matmul" -> new ProductWorkloads.Matmul(device, problem);
      case "linear" -> new ProductWorkloads.Linear(device, problem);
      case "attention" -> new AttentionWorkloads.Forward(device, problem);
      case "attention-backward" -> new AttentionWorkloads.Backward(device, problem);
      case "paged" -> new AttentionWorkloads.Paged(device, problem);
      case "int4" -> new ProductWorkloads.Int4(device, problem);
      case "experts" -> new ProductWorkloads.Experts(device, problem);
      case "convolution" -> new ProductWorkloads.Convolution3x3(device, problem);
      case "add" -> new RowWorkloads.Add(device, problem);
      case "softmax" -> new RowWorkloads.Softmax(device, problem);
      case "log-softmax" -> new RowWorkloads.LogSoftmax(device, problem);
      case "layer-norm" -> new RowWorkloads.Norm(device, problem, true);
      case "rms-norm" -> new RowWorkloads.Norm(device, problem, false);
      case "cross-entropy" -> new RowWorkloads.CrossEntropy(device, problem);
      case "dropout" -> new RowWorkloads.Dropout(device, problem);
      case "embedding" -> new RowWorkloads.Embedding(device, problem);
      default -> throw new IllegalArgumentException("unknown task " + problem.task());
    };
  }

  /** The kernel as a user would write it. */
  Launch plain(Values settings) {
    throw new IllegalArgumentException(problem.task() + " has no plain kernel");
  }

  /** What the method of nereid-kernels launches. */
  List<Launch> ready(Planning planning) {
    throw new IllegalArgumentException(problem.task() + " has no ready-made kernel");
  }

  abstract Check reference();

  final List<Launch> launches(Values settings) {
    if (!settings.is("kernel", "ready")) {
      Launch launch = plain(settings);
      Kernel kernel = launch.kernel().withWarps(settings.number("warps", 4));
      kernel = settings.has("stages") ? kernel.withStages(settings.number("stages")) : kernel;
      return List.of(withOptions(launch.with(kernel), settings));
    }
    return ready(new Planning(device, usual -> retile(usual, settings))).stream()
        .map(launch -> withOptions(launch, settings))
        .toList();
  }

  private static Tiling retile(Tiling usual, Values settings) {
    return new Tiling(
        settings.number("BM", usual.rows()),
        settings.number("BN", settings.number("BLOCK", usual.columns())),
        settings.number("BK", usual.depth()),
        settings.number("SPLIT", usual.splits()),
        settings.number("warps", usual.warps()),
        settings.number("stages", usual.stages()));
  }

  private static Launch withOptions(Launch launch, Values settings) {
    Kernel kernel = launch.kernel();
    kernel = settings.has("target") ? kernel.withTarget(settings.text("target")) : kernel;
    return launch.with(settings.is("checked", "0") ? kernel.unchecked() : kernel);
  }

  /** Poisons the output, makes one call, and returns the relative error. */
  final double errorOf(Runnable call) {
    if (check == null) {
      fills.parallelStream().forEach(Runnable::run);
      check = reference();
    }
    output.poison();
    call.run();
    output.download();
    return check.error();
  }

  /** The same for a loop over arrays, which gets copies of the operands in their order. */
  final double errorOf(JavaLoop loop) {
    return errorOf(
        () -> {
          for (int i = 0; i < operands.size(); i++) {
            operands.get(i).buffer.copyTo(loop.arrays()[i]);
          }
          loop.run();
          output.buffer.copyFrom(loop.arrays()[operands.indexOf(output)]);
        });
  }

  final Operand input(Type type, int rows, int columns) {
    return input(type, rows, columns, false);
  }

  final Operand input(Type type, int rows, int columns, boolean columnMajor) {
    return filled(
        operand(type, rows, columns, columnMajor),
        type == Type.I8 ? random -> random.nextInt(-128, 128) : SplittableRandom::nextGaussian);
  }

  final Operand indices(int count, int bound) {
    return filled(operand(Type.I32, 1, count, false), random -> random.nextInt(bound));
  }

  final Operand bits(int rows, int columns) {
    return filled(operand(Type.I32, rows, columns, false), SplittableRandom::nextInt);
  }

  final DeviceArray given(int... values) {
    Operand operand = operand(Type.I32, 1, values.length, false);
    operand.buffer.copyFrom(values);
    return operand.array(values.length);
  }

  final Operand output(Type type, int rows, int columns) {
    output = operand(type, rows, columns, false);
    return output;
  }

  final Operand operand(Type type, int rows, int columns, boolean columnMajor) {
    operands.add(new Operand(device, type, rows, columns, columnMajor));
    return operands.getLast();
  }

  private Operand filled(Operand operand, ToDoubleFunction<SplittableRandom> distribution) {
    int seed = operands.size();
    fills.add(() -> operand.fill(seed, distribution));
    return operand;
  }

  @Override
  public final void close() {
    operands.forEach(Operand::close);
  }
}
