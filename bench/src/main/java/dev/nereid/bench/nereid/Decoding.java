package dev.nereid.bench.nereid;

import com.google.gson.GsonBuilder;
import dev.nereid.Device;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.bench.protocol.Reply;
import dev.nereid.bench.protocol.Request;
import dev.nereid.examples.gpt2.Gpt2;
import dev.nereid.examples.models.WeightType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Times GPT-2 from a prompt to its last token. The result is checked against float32 on the CPU,
 * and is left beside the model in the run's scratch folder, where the peer checks it again.
 */
final class Decoding {
  private Decoding() {}

  static Reply measure(Device device, Device cpu, Request request, Path folder) throws IOException {
    Problem problem = request.problem();
    Path transcript = folder.resolve("nereid.json");
    Files.deleteIfExists(transcript);
    RandomGpt2.write(problem, folder.resolve("config.json"), folder.resolve("model.safetensors"));
    int[] prompt = IntStream.range(0, problem.size("prompt")).toArray();
    int count = problem.size("tokens");
    var type = WeightType.valueOf(problem.sizes().text("weights").toUpperCase(Locale.ROOT));

    IntStream.Builder sequence = IntStream.builder();
    Arrays.stream(prompt).forEach(sequence);
    float[] logits;
    List<Double> millis;
    try (var gpt2 = new Gpt2(device, folder, type)) {
      gpt2.generate(prompt, count, sequence);
      logits = gpt2.logits();
      Runnable call = () -> gpt2.generate(prompt, count, _ -> {});
      millis =
          Stopwatch.rounds(request, () -> Stopwatch.medianWallMillis(call, device.isGpu() ? 3 : 1));
    }
    int[] tokens = sequence.build().toArray();
    Files.writeString(
        transcript,
        new GsonBuilder()
            .serializeSpecialFloatingPointValues()
            .create()
            .toJson(Map.of("tokens", tokens, "logits", logits)));
    try (var reference = new Gpt2(cpu, folder, WeightType.FLOAT32)) {
      reference.generate(Arrays.copyOf(tokens, tokens.length - 1), 1, _ -> {});
      return Reply.measured(problem, millis, relativeError(logits, reference.logits()));
    }
  }

  private static double relativeError(float[] got, float[] want) {
    double distance = 0;
    double size = 0;
    for (int i = 0; i < want.length; i++) {
      distance += Math.pow(got[i] - want[i], 2);
      size += Math.pow(want[i], 2);
    }
    return Math.sqrt(distance / size);
  }
}
