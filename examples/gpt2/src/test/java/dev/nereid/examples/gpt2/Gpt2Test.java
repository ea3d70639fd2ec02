package dev.nereid.examples.gpt2;

import static dev.nereid.junit.KernelAssertions.assertClose;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.examples.models.Hub;
import dev.nereid.examples.models.Recording;
import dev.nereid.examples.models.Recording.Run;
import dev.nereid.examples.models.TextStream;
import dev.nereid.examples.models.Tokeniser;
import dev.nereid.examples.models.WeightType;
import dev.nereid.junit.OnDevices;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Compares the model with transformers. */
class Gpt2Test {
  private static final Path TINY_MODEL = Recording.resource("gpt2", "tiny");
  private static final Recording TINY = Recording.of("gpt2", "tiny");

  @OnDevices({"cuda", "cpu", "interpreter"})
  void aTinyModelAgreesPastOneTileOfKeys(Device device) {
    assertTrue(TINY.runs().getLast().prompt().length > 128);
    assertAgrees(device, TINY_MODEL, TINY, 1e-4);
  }

  /** The tiny model's matrices are exact in every type, so only the cache rounds. */
  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void narrowWeightsStayClose(Device device) {
    Run run = TINY.runs().getFirst();
    for (WeightType type : new WeightType[] {WeightType.BFLOAT16, WeightType.INT8}) {
      try (var gpt2 = new Gpt2(device, TINY_MODEL, type)) {
        assertArrayEquals(Arrays.copyOf(run.tokens(), 2), generate(gpt2, run.prompt(), 2));
        generate(gpt2, run.prompt(), 1);
        assertClose(run.firstLogits(), gpt2.logits(), 0.05, 0);
      }
    }
  }

  @OnDevices
  void theFirstOfTheLikeliestTokensIsChosen(Device device) {
    var random = new Random(1);
    float[] logits = new float[20_001];
    for (int i = 0; i < logits.length; i++) {
      logits[i] = -2 - random.nextFloat();
    }
    for (int winner : new int[] {20_000, 8197, 5}) {
      logits[winner] = -1;
      int[] tokens = new int[4];
      int[] position = {1};
      device.launch(
          Kernel.of(Layers.class, "choose").withWarps(16),
          Grid.of(1),
          logits,
          tokens,
          position,
          2,
          logits.length);
      assertArrayEquals(new int[] {0, 0, 0, winner}, tokens);
      assertEquals(3, position[0]);
    }
  }

  @Tag("slow")
  @OnDevices({"cuda", "cpu"})
  void theRealModelAgrees(Device device) {
    Path cache = Path.of(System.getProperty("nereid.root"), "build/models");
    Path folder =
        new Hub(URI.create("https://huggingface.co"), cache, System.getenv(), System.err)
            .fetch("openai-community/gpt2");
    assertAgrees(device, folder, Recording.of("gpt2", "gpt2"), 1e-3);
  }

  private static void assertAgrees(
      Device device, Path folder, Recording recording, double tolerance) {
    try (var tokeniser = new Tokeniser(folder);
        var gpt2 = new Gpt2(device, folder, WeightType.FLOAT32)) {
      for (Run run : recording.runs()) {
        assertArrayEquals(run.prompt(), tokeniser.encode(run.text(), false), run.text());
        generate(gpt2, run.prompt(), 1);
        assertClose(run.firstLogits(), recording.kept(gpt2.logits()), tolerance, 0);
        assertArrayEquals(
            run.tokens(), generate(gpt2, run.prompt(), run.tokens().length), run.text());
        assertClose(run.lastLogits(), recording.kept(gpt2.logits()), tolerance, 0);
        var text = new ByteArrayOutputStream();
        try (var stream = new TextStream(tokeniser, new PrintStream(text), run.prompt())) {
          Arrays.stream(run.tokens()).forEach(stream);
        }
        assertEquals(run.continuation() + "\n", text.toString(UTF_8));
      }
    }
  }

  private static int[] generate(Gpt2 gpt2, int[] prompt, int count) {
    IntStream.Builder tokens = IntStream.builder();
    gpt2.generate(prompt, count, tokens);
    return tokens.build().toArray();
  }
}
