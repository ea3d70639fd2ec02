package dev.nereid.examples.models;

import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/** Hugging Face's own tokeniser, through the bindings of the Deep Java Library. */
public final class Tokeniser implements AutoCloseable {
  public static final String FILE = "tokenizer.json";

  static {
    // The library would report its use to its makers, and fetch a CUDA build of itself.
    System.setProperty("ai.djl.offline", "true");
    System.setProperty("OPT_OUT_TRACKING", "true");
    System.setProperty("RUST_FLAVOR", "cpu");
  }

  private final HuggingFaceTokenizer tokenizer;

  public Tokeniser(Path folder) {
    Path file = folder.resolve(FILE);
    try {
      var json = new ByteArrayInputStream(Files.readAllBytes(file));
      tokenizer =
          HuggingFaceTokenizer.newInstance(json, Map.of("truncation", "false", "padding", "false"));
    } catch (IOException e) {
      throw new ModelException(file, e);
    } catch (RuntimeException e) {
      throw new ModelException(file, "bad JSON for a tokeniser: " + e.getMessage());
    }
  }

  /**
   * Cuts a text into tokens.
   *
   * @param marked whether to add the model's own marks, such as one for the start of a text
   */
  public int[] encode(String text, boolean marked) {
    return Arrays.stream(tokenizer.encode(text, marked, false).getIds())
        .mapToInt(Math::toIntExact)
        .toArray();
  }

  /** Leaves the marks out. */
  public String decode(int... tokens) {
    return tokenizer.decode(Arrays.stream(tokens).asLongStream().toArray(), true);
  }

  @Override
  public void close() {
    tokenizer.close();
  }
}
