package dev.nereid.bench.nereid;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.RandomStream;
import dev.nereid.bench.protocol.Problem;
import dev.nereid.examples.models.Allocations;
import dev.nereid.safetensors.Safetensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * Saves a Llama 3 of seeded random bfloat16 weights, as transformers would. It has no end token.
 * The weights are exact in int4 too, so every type can be checked against the same logits.
 */
final class RandomLlama {
  private static final int HEAD_WIDTH = 64;
  private static final int HEADS_PER_KEY = 4;

  private final Allocations memory;
  private final Map<String, DeviceArray> arrays = new HashMap<>();

  private RandomLlama(Allocations memory) {
    this.memory = memory;
  }

  /** Keeps the model that the folder holds, if that has the same sizes. */
  static void write(Device device, Problem problem, Path folder) throws IOException {
    int layers = problem.size("layers");
    int width = problem.size("width");
    int inner = problem.size("inner");
    int heads = problem.size("heads");
    int keyHeads = Math.ceilDiv(heads, HEADS_PER_KEY);
    String config =
        """
        {"model_type": "llama", "num_hidden_layers": %s, "hidden_size": %s,
         "intermediate_size": %s, "num_attention_heads": %s, "num_key_value_heads": %s,
         "head_dim": %s, "vocab_size": %s, "max_position_embeddings": 131072,
         "rms_norm_eps": 1e-5, "tie_word_embeddings": true, "rope_theta": 500000.0,
         "rope_scaling": {"rope_type": "llama3", "factor": 32.0, "low_freq_factor": 1.0,
           "high_freq_factor": 4.0, "original_max_position_embeddings": 8192},
         "bos_token_id": null, "eos_token_id": null}
        """
            .formatted(layers, width, inner, heads, keyHeads, HEAD_WIDTH, problem.size("words"));
    Path file = folder.resolve("config.json");
    if (Files.exists(file) && Files.readString(file).equals(config)) {
      return;
    }
    try (var memory = new Allocations(device)) {
      var model = new RandomLlama(memory);
      model.matrix("embed_tokens", problem.size("words"), width);
      model.gain("norm", width);
      for (int i = 0; i < layers; i++) {
        String layer = "layers." + i + ".";
        model.gain(layer + "input_layernorm", width);
        model.matrix(layer + "self_attn.q_proj", heads * HEAD_WIDTH, width);
        model.matrix(layer + "self_attn.k_proj", keyHeads * HEAD_WIDTH, width);
        model.matrix(layer + "self_attn.v_proj", keyHeads * HEAD_WIDTH, width);
        model.matrix(layer + "self_attn.o_proj", width, heads * HEAD_WIDTH);
        model.gain(layer + "post_attention_layernorm", width);
        model.matrix(layer + "mlp.gate_proj", inner, width);
        model.matrix(layer + "mlp.up_proj", inner, width);
        model.matrix(layer + "mlp.down_proj", width, inner);
      }
      Safetensors.write(folder.resolve(Safetensors.FILE), model.arrays);
    }
    Files.writeString(file, config);
  }

  private DeviceArray add(String name, int... shape) {
    DeviceArray array = memory.zeros(BFloat16.class, shape);
    arrays.put("model." + name + ".weight", array);
    return array;
  }

  private void gain(String name, int width) {
    DeviceArray gain = add(name, width);
    memory.device().forEach(width, i -> gain.setFloat(i, 1));
  }

  /** Each run of 32 has one 8 among whole numbers up to 7. The deviation is near the usual 0.02. */
  private void matrix(String name, int rows, int columns) {
    DeviceArray matrix = add(name, rows, columns);
    long seed = arrays.size();
    memory
        .device()
        .forEach(
            rows,
            columns,
            (row, column) -> {
              double share = new RandomStream(seed, (long) row * columns + column).nextDouble();
              int whole = column % 32 == 0 ? (share < 0.5 ? -8 : 8) : (int) (15 * share) - 7;
              matrix.setFloat(row, column, whole / 256f);
            });
  }
}
