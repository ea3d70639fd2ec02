package dev.nereid.kernels;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import dev.nereid.Queue;
import dev.nereid.kernels.internal.AdamWUpdate;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The optimiser AdamW over a list of arrays, as PyTorch defines it. It keeps two {@code float}s on
 * the device for each weight. It counts its steps there too, so a graph can replay {@link #step}.
 */
public final class AdamW implements AutoCloseable {
  /**
   * What stays the same from step to step.
   *
   * @param beta1 how much of the gradients' running mean a step keeps, from 0 to below 1
   * @param beta2 the same for their squares
   * @param epsilon what is added to the root of that, more than 0
   * @param weightDecay the share of each weight that a step takes away, for a learning rate of 1
   */
  public record Settings(double beta1, double beta2, double epsilon, double weightDecay) {
    /** PyTorch's defaults. */
    public static final Settings DEFAULT = new Settings(0.9, 0.999, 1e-8, 0.01);

    /** Refuses a value outside its range. */
    public Settings {
      boolean areBetas = beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1;
      if (!(areBetas && (float) epsilon > 0 && weightDecay >= 0 && Double.isFinite(weightDecay))) {
        throw new LaunchException(
            "AdamW: the betas must be from 0 to below 1, epsilon positive and the decay 0 or more,"
                + " but they are %s, %s, %s and %s".formatted(beta1, beta2, epsilon, weightDecay));
      }
    }
  }

  private final Queue queue;
  private final Settings settings;
  private final AdamWUpdate update = new AdamWUpdate();
  private final Map<String, DeviceArray> state = new LinkedHashMap<>();

  /**
   * Starts an optimiser on a device's own queue.
   *
   * @param device the device
   * @param weights row-major arrays of floats, no two of which share memory
   * @param gradients for each of them, a row-major array of floats of its shape
   * @param settings such as {@link Settings#DEFAULT}
   */
  public AdamW(
      Device device, List<DeviceArray> weights, List<DeviceArray> gradients, Settings settings) {
    this(device, device == null ? null : device.queue(), weights, gradients, settings);
  }

  /** As {@link #AdamW(Device, List, List, Settings)}, on another queue. */
  public AdamW(
      Device device,
      Queue queue,
      List<DeviceArray> weights,
      List<DeviceArray> gradients,
      Settings settings) {
    if (device == null || queue == null || settings == null) {
      throw new LaunchException("AdamW: the device, the queue or the settings are null");
    }
    AdamWUpdate.check(weights, gradients);
    this.queue = queue;
    this.settings = settings;
    state.put("steps", device.allocateArray(long.class, 1));
    for (int i = 0; i < weights.size(); i++) {
      DeviceArray means = device.allocateArray(float.class, weights.get(i).shape());
      DeviceArray squares = device.allocateArray(float.class, weights.get(i).shape());
      state.put("means." + i, means);
      state.put("squares." + i, squares);
      update.add(
          weights.get(i).buffer(), gradients.get(i).buffer(), means.buffer(), squares.buffer());
    }
  }

  /**
   * Moves the weights by what the gradients hold now, and leaves the gradients as they are.
   *
   * @param learningRate 0 or more. A graph keeps the one that it was recorded with
   */
  public synchronized void step(float learningRate) {
    if (!(learningRate >= 0 && Float.isFinite(learningRate))) {
      throw new LaunchException(
          "AdamW: the learning rate is " + learningRate + ", but must be finite, and 0 or more");
    }
    update.launch(queue, state.get("steps"), settings, learningRate);
  }

  /** {@return the optimiser's own arrays by name, to save, or to overwrite with saved ones} */
  public Map<String, DeviceArray> state() {
    return Collections.unmodifiableMap(state);
  }

  /** Frees the state. */
  @Override
  public void close() {
    state.values().forEach(DeviceArray::close);
  }
}
