package dev.nereid.examples.gpt2;

import dev.nereid.examples.models.Checkpoint;
import dev.nereid.examples.models.Json;
import dev.nereid.examples.models.ModelException;
import java.nio.file.Path;
import java.util.Objects;

/**
 * A model's sizes.
 *
 * @param inner the width inside a layer's feed-forward part
 * @param context the most tokens in a sequence
 * @param end the token that ends a text, or -1
 */
record Config(
    int layers, int width, int heads, int inner, int context, int words, float epsilon, int end) {
  private record Saved(
      String modelType,
      int nLayer,
      int nEmbd,
      int nHead,
      Integer nInner,
      int nPositions,
      int vocabSize,
      Float layerNormEpsilon,
      Integer eosTokenId,
      String activationFunction,
      Boolean scaleAttnWeights,
      boolean scaleAttnByInverseLayerIdx,
      Boolean tieWordEmbeddings) {}

  static Config read(Path folder) {
    Path file = folder.resolve(Checkpoint.CONFIG);
    Saved saved = Json.read(file, Saved.class);
    Json.expect(file, "model_type", Objects.requireNonNullElse(saved.modelType, "absent"), "gpt2");
    Json.expect(file, "activation_function", saved.activationFunction, "gelu_new");
    Json.expect(file, "scale_attn_weights", saved.scaleAttnWeights, true);
    Json.expect(file, "scale_attn_by_inverse_layer_idx", saved.scaleAttnByInverseLayerIdx, false);
    Json.expect(file, "tie_word_embeddings", saved.tieWordEmbeddings, true);
    var config =
        new Config(
            Json.positive(file, "n_layer", saved.nLayer),
            Json.positive(file, "n_embd", saved.nEmbd),
            Json.positive(file, "n_head", saved.nHead),
            Json.positive(
                file, "n_inner", Objects.requireNonNullElse(saved.nInner, 4 * saved.nEmbd)),
            Json.positive(file, "n_positions", saved.nPositions),
            Json.positive(file, "vocab_size", saved.vocabSize),
            Objects.requireNonNullElse(saved.layerNormEpsilon, 1e-5f),
            Objects.requireNonNullElse(saved.eosTokenId, -1));
    if (config.width % config.heads != 0) {
      throw new ModelException(
          file,
          "n_embd / n_head is %d / %d, not a whole number".formatted(config.width, config.heads));
    }
    return config;
  }

  /** Refuses a sequence that would outgrow the model's table of positions. */
  void checkRoom(int prompt, int more) {
    if (more > context - prompt) {
      throw new ModelException(
          "the prompt is too long: its %d tokens and %d new ones exceed the model's context of %d"
              .formatted(prompt, more, context));
    }
  }
}
