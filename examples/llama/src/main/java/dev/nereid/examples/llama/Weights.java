package dev.nereid.examples.llama;

import dev.nereid.DeviceArray;
import dev.nereid.examples.models.Allocations;
import dev.nereid.examples.models.Checkpoint;
import dev.nereid.examples.models.WeightMatrix;
import dev.nereid.examples.models.WeightType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A model's parameters on a device. Matrices that take the same input are stacked into one. */
final class Weights {
  record Layer(
      DeviceArray beforeAttention,
      WeightMatrix queriesKeysValues,
      WeightMatrix merge,
      DeviceArray beforeExpansion,
      WeightMatrix gateAndUp,
      WeightMatrix down) {}

  private record Part(String name, int rows) {}

  final WeightMatrix words;
  final List<Layer> layers = new ArrayList<>();
  final DeviceArray last;
  final WeightMatrix output;

  private final Checkpoint file;
  private final Allocations memory;

  Weights(Config config, Checkpoint file, WeightType type, Allocations memory) {
    this.file = file;
    this.memory = memory;
    if (file.has("layers." + config.layers() + ".input_layernorm.weight")) {
      throw file.mismatch("it has more than " + config.layers() + " layers");
    }
    int width = config.width();
    int queries = config.heads() * config.depth();
    int keys = config.keyHeads() * config.depth();
    // The errors of these two reach the logits directly.
    WeightType ends = type == WeightType.INT4 ? WeightType.INT8 : type;
    words = stack(ends, width, new Part("embed_tokens", config.words()));
    output = config.isTied() ? words : stack(ends, width, new Part("lm_head", config.words()));
    for (int i = 0; i < config.layers(); i++) {
      String layer = "layers." + i + ".";
      layers.add(
          new Layer(
              file.floats(layer + "input_layernorm.weight", width),
              stack(
                  type,
                  width,
                  new Part(layer + "self_attn.q_proj", queries),
                  new Part(layer + "self_attn.k_proj", keys),
                  new Part(layer + "self_attn.v_proj", keys)),
              stack(type, queries, new Part(layer + "self_attn.o_proj", width)),
              file.floats(layer + "post_attention_layernorm.weight", width),
              stack(
                  type,
                  width,
                  new Part(layer + "mlp.gate_proj", config.inner()),
                  new Part(layer + "mlp.up_proj", config.inner())),
              stack(type, config.inner(), new Part(layer + "mlp.down_proj", width))));
    }
    last = file.floats("norm.weight", width);
  }

  private WeightMatrix stack(WeightType type, int columns, Part... parts) {
    var matrix =
        WeightMatrix.allocate(
            memory, type, Arrays.stream(parts).mapToInt(Part::rows).sum(), columns);
    int row = 0;
    for (Part part : parts) {
      try (DeviceArray saved = file.upload(part.name + ".weight", part.rows, columns)) {
        matrix.rows(row, part.rows).fill(memory.device(), saved);
      }
      row += part.rows;
    }
    return matrix;
  }
}
