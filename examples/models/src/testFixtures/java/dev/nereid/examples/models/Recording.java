package dev.nereid.examples.models;

import com.google.gson.annotations.SerializedName;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** What transformers computed in float32, as an example's Python script saved it. */
public record Recording(int stride, double perplexity, List<Run> runs) {
  /** One prompt, and what followed it. */
  public record Run(
      String text,
      int[] prompt,
      int[] tokens,
      @SerializedName(value = "continuation", alternate = "reply") String continuation,
      double[] firstLogits,
      double[] lastLogits) {}

  /** Finds a file or a folder among the resources of an example's tests. */
  public static Path resource(String example, String name) {
    return Path.of(
        System.getProperty("nereid.root"), "examples", example, "src/test/resources", name);
  }

  public static Recording of(String example, String name) {
    return Json.read(resource(example, name + ".json"), Recording.class);
  }

  /** Returns the logits that a run keeps. */
  public double[] kept(float[] logits) {
    return IntStream.iterate(0, i -> i < logits.length, i -> i + stride)
        .mapToDouble(i -> logits[i])
        .toArray();
  }
}
