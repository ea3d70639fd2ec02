package dev.nereid.examples.llama;

import static dev.nereid.junit.KernelAssertions.assertClose;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Device;
import dev.nereid.examples.models.Hub;
import dev.nereid.examples.models.Recording;
import dev.nereid.examples.models.Recording.Run;
import dev.nereid.examples.models.Tokeniser;
import dev.nereid.examples.models.WeightType;
import dev.nereid.junit.OnDevices;
import dev.nereid.kernels.Sampling;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Compares the model with transformers. */
class LlamaTest {
  private static final Path TINY_MODEL = Recording.resource("llama", "tiny");
  private static final Recording TINY = Recording.of("llama", "tiny");

  @OnDevices({"cuda", "cpu"})
  void aTinyModelAgreesAloneAndInABatch(Device device) throws IOException {
    assertAgrees(device, TINY_MODEL, TINY, 1e-4);
  }

  /** The tiny model's layers are exact in int4, and nearly so in int8. */
  @OnDevices({"cuda", "cpu"})
  void narrowWeightsStayClose(Device device) {
    for (WeightType type : List.of(WeightType.BFLOAT16, WeightType.INT8, WeightType.INT4)) {
      assertStaysClose(device, type);
    }
  }

  @OnDevices("sim:sm_90a")
  void halfBytesStayCloseOnTensorCores(Device device) {
    assertStaysClose(device, WeightType.INT4);
  }

  private static void assertStaysClose(Device device, WeightType type) {
    Run run = TINY.runs().getLast();
    // The last step is made from the cache, whatever the token before it would have been.
    int[] prompt =
        IntStream.concat(IntStream.of(run.prompt()), IntStream.of(run.tokens()).limit(4)).toArray();
    try (var llama = new Llama(device, TINY_MODEL, type);
        var batch = new Batch(llama, List.of(prompt), 2, Sampling.GREEDY)) {
      assertArrayEquals(Arrays.copyOfRange(run.tokens(), 4, 6), generate(batch, 1)[0], type.name());
      assertClose(run.lastLogits(), batch.logits(0), 0.05, 0);
    }
  }

  private static Path realModel() {
    Path cache = Path.of(System.getProperty("nereid.root"), "build/models");
    return new Hub(URI.create("https://huggingface.co"), cache, System.getenv(), System.err)
        .fetch("HuggingFaceTB/SmolLM2-135M-Instruct");
  }

  @Tag("slow")
  @OnDevices({"cuda", "cpu"})
  void theRealModelAgrees(Device device) throws IOException {
    assertAgrees(device, realModel(), Recording.of("llama", "smollm2"), 1e-3);
  }

  /** The manual gives these figures. */
  @Tag("slow")
  @OnDevices({"cuda", "cpu"})
  void narrowWeightsCostWhatTheManualSays(Device device) throws IOException {
    var stated = Map.of(WeightType.BFLOAT16, 39.5, WeightType.INT8, 39.6, WeightType.INT4, 46.8);
    for (var each : stated.entrySet()) {
      try (var llama = new Llama(device, realModel(), each.getKey())) {
        assertEquals(each.getValue(), perplexity(llama, realModel()), 0.2, each.getKey().name());
      }
    }
  }

  private static double perplexity(Llama llama, Path folder) throws IOException {
    int[] prose;
    try (var tokeniser = new Tokeniser(folder)) {
      prose = tokeniser.encode(Files.readString(Recording.resource("llama", "prose.txt")), true);
    }
    prose = Arrays.copyOf(prose, Math.min(prose.length, llama.config.context() - 1));
    try (var batch = new Batch(llama, List.of(prose), 1, Sampling.GREEDY)) {
      return batch.perplexity();
    }
  }

  private static void assertAgrees(
      Device device, Path folder, Recording recording, double tolerance) throws IOException {
    List<Run> all = recording.runs();
    try (var tokeniser = new Tokeniser(folder)) {
      for (Run run : all) {
        String text = ChatTemplate.read(folder).orElseThrow().render(null, run.text());
        assertArrayEquals(run.prompt(), tokeniser.encode(text, false), text);
      }
    }
    try (var llama = new Llama(device, folder, WeightType.FLOAT32)) {
      for (List<Run> runs : List.of(all, all.subList(0, 1))) {
        List<int[]> prompts = runs.stream().map(Run::prompt).toList();
        try (var first = new Batch(llama, prompts, 1, Sampling.GREEDY);
            var whole =
                new Batch(llama, prompts, all.getFirst().tokens().length, Sampling.GREEDY)) {
          generate(first, runs.size());
          int[][] tokens = generate(whole, runs.size());
          for (int i = 0; i < runs.size(); i++) {
            assertClose(runs.get(i).firstLogits(), recording.kept(first.logits(i)), tolerance, 0);
            assertArrayEquals(runs.get(i).tokens(), tokens[i], runs.get(i).text());
            assertClose(runs.get(i).lastLogits(), recording.kept(whole.logits(i)), tolerance, 0);
          }
        }
      }
      assertEquals(1, perplexity(llama, folder) / recording.perplexity(), 1e-4);
    }
  }

  private static int[][] generate(Batch batch, int size) {
    List<IntStream.Builder> tokens =
        IntStream.range(0, size).mapToObj(_ -> IntStream.builder()).toList();
    batch.generate((sequence, token) -> tokens.get(sequence).add(token));
    return tokens.stream().map(each -> each.build().toArray()).toArray(int[][]::new);
  }
}
