package dev.nereid.examples.models;

import dev.nereid.DeviceArray;
import dev.nereid.safetensors.Safetensors;
import dev.nereid.safetensors.StoredArray;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Loads the weights in a model's folder, and checks each against the shape that is expected. */
public final class Checkpoint implements AutoCloseable {
  /** The file that the shapes come from. */
  public static final String CONFIG = "config.json";

  private final Safetensors file;
  private final String prefix;
  private final Allocations memory;

  /** A model that was saved with its output layer has a prefix on its other names. */
  public Checkpoint(Path folder, String prefix, Allocations memory) {
    this.file = Safetensors.open(folder);
    this.prefix = prefix;
    this.memory = memory;
  }

  public boolean has(String name) {
    return file.names().contains(name) || file.names().contains(prefix + name);
  }

  /** Loads an array as {@code float}s. */
  public DeviceArray floats(String name, int... shape) {
    int rows = shape.length == 1 ? 1 : shape[0];
    int columns = shape[shape.length - 1];
    try (DeviceArray saved = upload(name, shape)) {
      var matrix = WeightMatrix.allocate(memory, WeightType.FLOAT32, rows, columns);
      matrix.fill(memory.device(), saved.reshape(rows, columns));
      return matrix.values().reshape(shape);
    }
  }

  /** Uploads an array of floats in its saved type. The caller closes it. */
  public DeviceArray upload(String name, int... shape) {
    if (!has(name)) {
      throw mismatch("it has no tensor " + name);
    }
    StoredArray array = file.get(file.names().contains(name) ? name : prefix + name);
    if (!Arrays.equals(array.shape(), shape)) {
      throw mismatch(
          "%s is %s, not %s"
              .formatted(name, Arrays.toString(array.shape()), Arrays.toString(shape)));
    } else if (!List.of("F32", "F16", "BF16").contains(array.dtype())) {
      throw new ModelException(
          array.file(), name + " is " + array.dtype() + ", not F32, F16 or BF16");
    }
    return array.upload(memory.device());
  }

  public ModelException mismatch(String how) {
    return new ModelException(file + ": does not match " + CONFIG + ": " + how);
  }

  @Override
  public void close() {
    file.close();
  }
}
