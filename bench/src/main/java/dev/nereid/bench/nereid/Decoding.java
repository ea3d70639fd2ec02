package dev.nereid.bench.nereid;

import com.google.gson.GsonBuilder;
import dev.nereid.Device;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Request;
import dev.nereid.examples.gpt2.Gpt2;
import dev.nereid.examples.llama.Batch;
import dev.nereid.examples.llama.Llama;
import dev.nereid.examples.models.WeightType;
import dev.nereid.kernels.Sampling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/**
 * Times a language model from its prompts to its last token. The result is checked against Nereid's
 * float32, and is left beside the model in the run's scratch folder, where the peer checks it
 * again.
 */
final class Decoding {
  private static final String TRANSCRIPT = "nereid.json";
  private static final int WARM_UP_MILLIS = 1000;

  private Decoding() {}

  static Reply gpt2(Device device, Device cpu, Request request, Path folder) throws IOException {
    Problem problem = request.problem();
    Files.deleteIfExists(folder.resolve(TRANSCRIPT));
    RandomGpt2.write(problem, folder.resolve("config.json"), folder.resolve("model.safetensors"));
    int[] prompt = prompt(problem, 0);
    int count = problem.size("tokens");

    IntStream.Builder sequence = IntStream.builder();
    Arrays.stream(prompt).forEach(sequence);
    float[] logits;
    List<Double> millis;
    try (var gpt2 = new Gpt2(device, folder, typeOf(request))) {
      gpt2.generate(prompt, count, sequence);
      logits = gpt2.logits();
      millis =
          Stopwatch.rounds(request, round(device, () -> gpt2.generate(prompt, count, _ -> {})));
    }
    int[] tokens = sequence.build().toArray();
    leave(folder, tokens, logits);
    try (var reference = new Gpt2(cpu, folder, WeightType.FLOAT32)) {
      reference.generate(Arrays.copyOf(tokens, tokens.length - 1), 1, _ -> {});
      return Reply.measured(problem, millis, Check.relativeError(logits, reference.logits()));
    }
  }

  /** It checks the last sequence of the batch. */
  static Reply llama(Device device, Request request, Path folder) throws IOException {
    Problem problem = request.problem();
    Files.deleteIfExists(folder.resolve(TRANSCRIPT));
    RandomLlama.write(device, problem, folder);
    List<int[]> prompts =
        IntStream.range(0, problem.size("batch")).mapToObj(i -> prompt(problem, i)).toList();
    int last = prompts.size() - 1;

    IntStream.Builder sequence = IntStream.builder();
    Arrays.stream(prompts.getLast()).forEach(sequence);
    float[] logits;
    List<Double> millis;
    try (var llama = new Llama(device, folder, typeOf(request));
        var batch = new Batch(llama, prompts, problem.size("tokens"), Sampling.GREEDY)) {
      batch.generate(
          (i, token) -> {
            if (i == last) {
              sequence.add(token);
            }
          });
      logits = batch.logits(last);
      DoubleSupplier round = round(device, () -> batch.generate((_, _) -> {}));
      millis =
          device.name().startsWith("cuda")
              ? warmRounds(request, llama, prompts, round)
              : Stopwatch.rounds(request, round);
    }
    int[] tokens = sequence.build().toArray();
    leave(folder, tokens, logits);
    try (var exact = new Llama(device, folder, WeightType.FLOAT32);
        var reference =
            new Batch(
                exact, List.of(Arrays.copyOf(tokens, tokens.length - 1)), 1, Sampling.GREEDY)) {
      reference.generate((_, _) -> {});
      return Reply.measured(problem, millis, Check.relativeError(logits, reference.logits(0)));
    }
  }

  /** Has the JIT compile the code that launches a prompt's kernels, as it would in a server. */
  private static List<Double> warmRounds(
      Request request, Llama llama, List<int[]> prompts, DoubleSupplier round) {
    try (var batch = new Batch(llama, prompts, 1, Sampling.GREEDY)) {
      Runnable prefill = () -> batch.generate((_, _) -> {});
      // Any new kernel is compiled before the turn.
      prefill.run();
      return Stopwatch.rounds(request, prefill, WARM_UP_MILLIS, round);
    }
  }

  private static int[] prompt(Problem problem, int sequence) {
    return IntStream.range(0, problem.size("prompt"))
        .map(i -> (sequence + i) % problem.size("words"))
        .toArray();
  }

  private static WeightType typeOf(Request request) {
    return request.who().equals(JavaWorker.INT4)
        ? WeightType.INT4
        : WeightType.valueOf(request.problem().sizes().text("weights").toUpperCase(Locale.ROOT));
  }

  private static DoubleSupplier round(Device device, Runnable call) {
    return () -> Stopwatch.medianWallMillis(call, device.isGpu() ? 3 : 1);
  }

  private static void leave(Path folder, int[] tokens, float[] logits) throws IOException {
    Files.writeString(
        folder.resolve(TRANSCRIPT),
        new GsonBuilder()
            .serializeSpecialFloatingPointValues()
            .create()
            .toJson(Map.of("tokens", tokens, "logits", logits)));
  }
}
