package dev.nereid.examples.llama;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.examples.models.Recording;
import dev.nereid.examples.models.Recording.Run;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command, on a copy of the tiny model. */
class ChatTest {
  private static final Path TINY_MODEL = Recording.resource("llama", "tiny");
  private static final List<Run> RUNS = Recording.of("llama", "tiny").runs();

  private record Outcome(int status, String out, String err) {}

  @TempDir Path model;

  @BeforeEach
  void copyModel() throws IOException {
    for (String name : TINY_MODEL.toFile().list()) {
      Files.copy(TINY_MODEL.resolve(name), model.resolve(name));
    }
  }

  @Test
  void repliesToEachPromptInTurn() {
    Outcome outcome = run(RUNS.get(0).text(), "--also", RUNS.get(1).text());
    assertEquals(
        RUNS.get(0).continuation() + "\n\n" + RUNS.get(1).continuation() + "\n",
        outcome.out,
        outcome.err);
  }

  @Test
  void eachReplyStopsAtItsOwnEnd() throws IOException {
    int end = RUNS.get(0).tokens()[2];
    Files.writeString(
        model.resolve("generation_config.json"), "{\"eos_token_id\": [1, " + end + "]}");
    long count =
        RUNS.stream()
            .limit(2)
            .flatMapToInt(run -> IntStream.of(run.tokens()).takeWhile(t -> t != end))
            .count();
    assertTrue(count > 4 && count < 12);
    assertTrue(
        run(RUNS.get(0).text(), "--also", RUNS.get(1).text()).err.startsWith(count + " tokens"));
  }

  @Test
  void theSeedDecidesWhatIsDrawn() {
    assertEquals(run("--temperature=1").out, run("--temperature=1").out);
    assertNotEquals(run("--temperature=1").out, run("--temperature=1", "--seed=1").out);
  }

  @Test
  void theTemplateMayBeAmongTheTokenisersSettings() throws IOException {
    String text = "<s>[Be brief.]\n\nuser:\n{{ 1 }}</s>  reply:\n";
    assertEquals(text, ChatTemplate.read(model).orElseThrow().render(" Be brief.", "{{ 1 }}"));
    Files.delete(model.resolve("chat_template.jinja"));
    assertEquals(0, run("~").status);
    assertEquals(2, run("--system=x").status);
    edit(
        "tokenizer_config.json",
        "\"<s>\"",
        "{\"content\": \"<t>\"}, \"chat_template\": \"{{bos_token + messages[0].content}}\"");
    assertEquals("<t>hi", ChatTemplate.read(model).orElseThrow().render(null, "hi"));
  }

  /** The answers are Jinja's. */
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          {% if not add_generation_prompt is defined %}a{% else %}b{% endif %} ; b
          {%- if not absent is defined -%} a {%- endif -%} ; a
          {{ 'a' if not messages is none and not 'z' in 'abc' else 'b' }} ; a
          {{ 'a' if not messages[0:]|length > 3 or absent else 'b' -}} ; a
          {{ 'a' if (not not messages is defined) and 'z' not in 'abc' else 'b' }} ; a
          {% set d = {'k': not absent == 1} %}{{ 'a' if d.k and d is not none else 'b' }} ; a
          {# it's {{ not #}not {{ 'not }' + "it's not" }} not ; not not }it's not not
          """)
  void aTemplatesNotNegatesTheWholeTest(String source, String text) {
    assertEquals(text, new ChatTemplate(model, source, Map.of()).render(null, "?"));
  }

  @Test
  void aPromptMayFillTheContextButNoMore() {
    assertEquals(0, run("--raw", "~".repeat(194)).status);
    assertTrue(run("--raw", "~".repeat(195)).err.contains("195 tokens and 6 new ones"));
    assertTrue(run("--raw", "").err.contains("the prompt is empty"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          config.json | "num_hidden_layers": 2 | "num_hidden_layers": 1 | more than 1 layers
          config.json | "head_dim": 12 | "head_dim": 8 | q_proj.weight is [72, 42], not [48, 42]
          config.json | "num_key_value_heads": 2 | "num_key_value_heads": 4 | does not divide
          config.json | "mlp_bias": false | "mlp_bias": true | mlp_bias is true
          config.json | llama3 | yarn | rope_type is yarn
          config.json | "llama" | "qwen2" | model_type is qwen2
          chat_template.jinja | != | == | chat template fails
          """)
  void whatIsNotSupportedIsNamed(String name, String from, String to, String message)
      throws IOException {
    edit(name, from, to);
    Outcome outcome = run("?");
    assertEquals(1, outcome.status, outcome.err);
    assertTrue(
        outcome.err.contains(model.toString()) && outcome.err.contains(message), outcome.err);
  }

  private void edit(String name, String from, String to) throws IOException {
    Files.writeString(model.resolve(name), Files.readString(model.resolve(name)).replace(from, to));
  }

  private Outcome run(String... words) {
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    Stream<String> usual =
        Stream.of("--model=" + model, "--device=cpu", "--tokens=6", "--weights=float32");
    int status =
        new Chat()
            .execute(
                new PrintStream(out),
                new PrintStream(err),
                Stream.concat(usual, Stream.of(words)).toArray(String[]::new));
    return new Outcome(status, out.toString(UTF_8), err.toString(UTF_8));
  }
}
