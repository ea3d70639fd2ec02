package dev.nereid.examples.gpt2;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.examples.models.Checkpoint;
import dev.nereid.examples.models.Recording;
import dev.nereid.examples.models.Recording.Run;
import dev.nereid.examples.models.Tokeniser;
import dev.nereid.safetensors.Safetensors;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The command, on a copy of the tiny model. */
class GenerateTest {
  private static final Path TINY_MODEL = Recording.resource("gpt2", "tiny");
  private static final Run RUN = Recording.of("gpt2", "tiny").runs().getFirst();

  private record Outcome(int status, String out, String err) {}

  @TempDir Path model;

  @BeforeEach
  void copyModel() throws IOException {
    for (String name : List.of(Checkpoint.CONFIG, Tokeniser.FILE, Safetensors.FILE)) {
      Files.copy(TINY_MODEL.resolve(name), model.resolve(name));
    }
  }

  @Test
  void filesSavedOnWindowsGiveTheSameText() throws IOException {
    edit(Checkpoint.CONFIG, text -> "\u00ef\u00bb\u00bf" + text.replace("\n", "\r\n"));
    assertContinues(run("--model=" + model, RUN.text()));
  }

  @Test
  void theEndOfTheTextEndsIt() throws IOException {
    int end = RUN.tokens()[5];
    long before = Arrays.stream(RUN.tokens()).takeWhile(token -> token != end).count();
    edit(
        Checkpoint.CONFIG, text -> text.replace("\"eos_token_id\": 0", "\"eos_token_id\": " + end));
    assertTrue(run("--model=" + model, RUN.text()).err.startsWith(before + " tokens"));
  }

  @Test
  void aHeadMayHaveAnyWidth() throws IOException {
    edit(Checkpoint.CONFIG, text -> text.replace("\"n_head\": 3", "\"n_head\": 4"));
    Outcome compiled = run("--model=" + model, RUN.text());
    assertEquals(0, compiled.status, compiled.err);
    assertEquals(runOn("interpreter", "--model=" + model, RUN.text()).out, compiled.out);
  }

  @Test
  void aPromptMayBeEmptyOrFillTheContextButNoMore() {
    assertEquals(0, run("--model=" + model, "").status);
    assertEquals(0, run("--model=" + model, "~".repeat(144)).status);
    assertFails(run("--model=" + model, "~".repeat(145)), "too long", "145 tokens", "150");
  }

  @ParameterizedTest
  @ValueSource(strings = {Checkpoint.CONFIG, Tokeniser.FILE, Safetensors.FILE})
  void aTruncatedOrMissingFileIsNamed(String name) throws IOException {
    String fault = name.endsWith(".json") ? "JSON" : "truncated";
    for (long length : new long[] {Files.size(model.resolve(name)) - 3, 100, 0}) {
      edit(name, text -> text.substring(0, (int) length));
      assertFails(run("--model=" + model), name, fault);
    }
    Files.delete(model.resolve(name));
    assertFails(run("--model=" + model), name, "no such file");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          config.json | "n_layer": 2 | "n_layer": 3 | no tensor h.2.ln_1.weight
          config.json | "n_layer": 2 | "n_layer": 1 | more than 1 layers
          config.json | "n_layer": 2 | "n_layer": "two" | bad JSON
          config.json | "n_layer" | "layers" | n_layer is absent
          config.json | "n_inner": 80 | "n_inner": null | c_fc.weight is [48, 80], not [48, 192]
          config.json | "n_head": 3 | "n_head": 5 | 48 / 5, not a whole number
          config.json | "vocab_size": 301 | "vocab_size": 50257 | wte.weight is [301, 48], not [50257, 48]
          config.json | "gpt2" | "llama" | model_type is llama
          config.json | gelu_new | relu | activation_function is relu
          tokenizer.json | "vocab" | "words" | bad JSON
          model.safetensors | "F16" | "I16" | is I16, not F32, F16 or BF16
          model.safetensors | "F16" | "F32" | do not match F32
          model.safetensors | data_offsets | data_offsetz | is damaged
          """)
  void aMismatchIsNamed(String name, String from, String to, String message) throws IOException {
    edit(name, text -> text.replace(from, to));
    assertFails(run("--model=" + model, RUN.text()), model.toString(), message);
  }

  @Test
  void aPointerFileIsNotTakenForWeights() throws IOException {
    edit(Safetensors.FILE, _ -> "version https://git-lfs.github.com/spec/v1\n");
    assertFails(run("--model=" + model, RUN.text()), "Git LFS");
  }

  private void edit(String name, UnaryOperator<String> change) throws IOException {
    Path file = model.resolve(name);
    Files.writeString(file, change.apply(Files.readString(file, ISO_8859_1)), ISO_8859_1);
  }

  private static Outcome run(String... words) {
    return runOn("cpu", words);
  }

  private static Outcome runOn(String device, String... words) {
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    String[] all =
        Stream.concat(Stream.of("--device=" + device, "--tokens=6"), Stream.of(words))
            .toArray(String[]::new);
    int status = new Generate().execute(new PrintStream(out), new PrintStream(err), all);
    return new Outcome(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  private static void assertContinues(Outcome outcome) {
    assertEquals(RUN.text() + RUN.continuation() + "\n", outcome.out, outcome.err);
  }

  private static void assertFails(Outcome outcome, String... parts) {
    assertEquals(1, outcome.status, outcome.err);
    for (String part : parts) {
      assertTrue(outcome.err.contains(part), outcome.err);
    }
  }
}
