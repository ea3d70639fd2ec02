package dev.nereid.examples.llama;

import dev.nereid.examples.models.Json;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** What transformers computed in float32, as {@code record_llama.py} saved it. */
record Recording(int stride, double perplexity, List<Run> runs) {
  static final Path RESOURCES =
      Path.of(System.getProperty("nereid.root"), "examples/llama/src/test/resources");
  static final Path TINY_MODEL = RESOURCES.resolve("tiny");

  record Run(
      String text,
      int[] prompt,
      int[] tokens,
      String reply,
      double[] firstLogits,
      double[] lastLogits) {}

  static Recording of(String name) {
    return Json.read(RESOURCES.resolve(name + ".json"), Recording.class);
  }

  /** Returns the logits that a run keeps. */
  double[] kept(float[] logits) {
    return IntStream.iterate(0, i -> i < logits.length, i -> i + stride)
        .mapToDouble(i -> logits[i])
        .toArray();
  }
}
