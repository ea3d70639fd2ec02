package dev.nereid.examples.gpt2;

import dev.nereid.Buffer;
import dev.nereid.DeviceArray;
import dev.nereid.examples.models.Allocations;
import dev.nereid.examples.models.Checkpoint;
import dev.nereid.examples.models.WeightMatrix;
import dev.nereid.examples.models.WeightType;
import java.util.ArrayList;
import java.util.List;

/** A model's parameters on a device. Every matrix has a row for each output. */
final class Weights {
  /** The scales are those of a matrix of bytes. */
  record Linear(Buffer matrix, Buffer scales, Buffer bias, int inputs, int outputs) {}

  record Norm(Buffer gain, Buffer shift) {}

  record Layer(
      Norm beforeAttention,
      Linear queries,
      Linear merge,
      Norm beforeExpansion,
      Linear expand,
      Linear contract) {}

  /** Stands in for what a kernel does not read. */
  final Buffer none;

  /** The embeddings, which are also the output layer. */
  final Linear words;

  final Buffer places;
  final List<Layer> layers = new ArrayList<>();
  final Norm last;

  private final Checkpoint file;
  private final WeightType type;
  private final int width;
  private final Allocations memory;

  Weights(Config config, Checkpoint file, WeightType type, Allocations memory) {
    this.file = file;
    this.type = type;
    this.memory = memory;
    width = config.width();
    if (file.has("h." + config.layers() + ".ln_1.weight")) {
      throw file.mismatch("it has more than " + config.layers() + " layers");
    }
    none = memory.zeros(float.class, 0).buffer();
    try (DeviceArray saved = file.upload("wte.weight", config.words(), width)) {
      words = packed(saved, none);
    }
    places = file.floats("wpe.weight", config.context(), width).buffer();
    for (int i = 0; i < config.layers(); i++) {
      String layer = "h." + i + ".";
      layers.add(
          new Layer(
              norm(layer + "ln_1"),
              linear(layer + "attn.c_attn", width, 3 * width),
              linear(layer + "attn.c_proj", width, width),
              norm(layer + "ln_2"),
              linear(layer + "mlp.c_fc", width, config.inner()),
              linear(layer + "mlp.c_proj", config.inner(), width)));
    }
    last = norm("ln_f");
  }

  private Norm norm(String name) {
    return new Norm(vector(name + ".weight", width), vector(name + ".bias", width));
  }

  private Linear linear(String name, int inputs, int outputs) {
    try (DeviceArray saved = file.upload(name + ".weight", inputs, outputs)) {
      return packed(saved.transposed(), vector(name + ".bias", outputs));
    }
  }

  private Linear packed(DeviceArray rows, Buffer bias) {
    var matrix = WeightMatrix.allocate(memory, type, rows.size(0), rows.size(1));
    matrix.fill(memory.device(), rows);
    return new Linear(
        matrix.values().buffer(), matrix.scales().buffer(), bias, rows.size(1), rows.size(0));
  }

  private Buffer vector(String name, int length) {
    return file.floats(name, length).buffer();
  }
}
