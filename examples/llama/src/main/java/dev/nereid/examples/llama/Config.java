package dev.nereid.examples.llama;

import static java.util.Objects.requireNonNullElse;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonPrimitive;
import dev.nereid.examples.models.Checkpoint;
import dev.nereid.examples.models.Json;
import dev.nereid.examples.models.ModelException;
import dev.nereid.kernels.RotaryFrequencies;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A model's sizes.
 *
 * @param keyHeads the heads of keys, each of which serves a group of the queries' heads
 * @param depth the width of a head
 * @param inner the width inside a layer's feed-forward part
 * @param context the most tokens in a sequence
 * @param isTied whether the embeddings are also the output layer
 * @param ends the tokens that end a reply
 */
record Config(
    int layers,
    int width,
    int heads,
    int keyHeads,
    int depth,
    int inner,
    int context,
    int words,
    float epsilon,
    float[] frequencies,
    boolean isTied,
    Set<Integer> ends) {
  private record Saved(
      String modelType,
      int numHiddenLayers,
      int hiddenSize,
      int numAttentionHeads,
      Integer numKeyValueHeads,
      Integer headDim,
      int intermediateSize,
      int maxPositionEmbeddings,
      int vocabSize,
      Float rmsNormEps,
      Double ropeTheta,
      Rope ropeScaling,
      Rope ropeParameters,
      boolean tieWordEmbeddings,
      String hiddenAct,
      boolean attentionBias,
      boolean mlpBias,
      JsonElement eosTokenId) {}

  private record Rope(
      String ropeType,
      String type,
      Double ropeTheta,
      double factor,
      double lowFreqFactor,
      double highFreqFactor,
      int originalMaxPositionEmbeddings) {
    static final Rope PLAIN = new Rope(null, null, null, 0, 0, 0, 0);
  }

  static Config read(Path folder) {
    Path file = folder.resolve(Checkpoint.CONFIG);
    Saved saved = Json.read(file, Saved.class);
    Json.expect(file, "model_type", requireNonNullElse(saved.modelType, "absent"), "llama");
    Json.expect(file, "hidden_act", saved.hiddenAct, "silu");
    Json.expect(file, "attention_bias", saved.attentionBias, false);
    Json.expect(file, "mlp_bias", saved.mlpBias, false);
    int width = Json.positive(file, "hidden_size", saved.hiddenSize);
    int heads = Json.positive(file, "num_attention_heads", saved.numAttentionHeads);
    int keyHeads =
        Json.positive(
            file, "num_key_value_heads", requireNonNullElse(saved.numKeyValueHeads, heads));
    int depth = Json.positive(file, "head_dim", requireNonNullElse(saved.headDim, width / heads));
    if (heads % keyHeads != 0) {
      throw new ModelException(file, "num_key_value_heads does not divide num_attention_heads");
    }
    Set<Integer> ends = endsIn(file, saved);
    Path generation = folder.resolve("generation_config.json");
    if (Files.exists(generation)) {
      ends.addAll(endsIn(generation, Json.read(generation, Saved.class)));
    }
    return new Config(
        Json.positive(file, "num_hidden_layers", saved.numHiddenLayers),
        width,
        heads,
        keyHeads,
        depth,
        Json.positive(file, "intermediate_size", saved.intermediateSize),
        Json.positive(file, "max_position_embeddings", saved.maxPositionEmbeddings),
        Json.positive(file, "vocab_size", saved.vocabSize),
        requireNonNullElse(saved.rmsNormEps, 1e-6f),
        frequencies(file, saved, depth),
        saved.tieWordEmbeddings,
        ends);
  }

  /** Transformers has moved and renamed these settings over the years. */
  private static float[] frequencies(Path file, Saved saved, int depth) {
    Rope rope =
        requireNonNullElse(saved.ropeScaling, requireNonNullElse(saved.ropeParameters, Rope.PLAIN));
    float[] plain =
        RotaryFrequencies.of(
            depth, requireNonNullElse(rope.ropeTheta, requireNonNullElse(saved.ropeTheta, 1e4)));
    String type = requireNonNullElse(rope.ropeType, requireNonNullElse(rope.type, "default"));
    return switch (type) {
      case "default" -> plain;
      case "llama3" ->
          RotaryFrequencies.scaledAsLlama3(
              plain,
              rope.factor,
              rope.lowFreqFactor,
              rope.highFreqFactor,
              rope.originalMaxPositionEmbeddings);
      default ->
          throw new ModelException(
              file, "rope_type is " + type + ", but must be default or llama3");
    };
  }

  private static Set<Integer> endsIn(Path file, Saved saved) {
    var ends = new HashSet<Integer>();
    if (saved.eosTokenId != null && !saved.eosTokenId.isJsonNull()) {
      for (JsonElement end :
          saved.eosTokenId instanceof JsonArray all ? all : List.of(saved.eosTokenId)) {
        if (!(end instanceof JsonPrimitive token && token.isNumber())) {
          throw new ModelException(file, "eos_token_id has " + end + ", which is no number");
        }
        ends.add(token.getAsInt());
      }
    }
    return ends;
  }

  /** Refuses a prompt that the model cannot take, or cannot add so many tokens to. */
  void check(int[] prompt, int more) {
    if (prompt.length == 0) {
      throw new ModelException("the prompt is empty");
    } else if (more > context - prompt.length) {
      throw new ModelException(
          "the prompt is too long: its %d tokens and %d new ones exceed the model's context of %d"
              .formatted(prompt.length, more, context));
    }
    for (int token : prompt) {
      if (token < 0 || token >= words) {
        throw new ModelException(
            "the prompt has token %d, but the model has %d words".formatted(token, words));
      }
    }
  }
}
