package dev.nereid.kernels;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Queue;
import dev.nereid.kernels.internal.Activations;
import dev.nereid.kernels.internal.Norms;
import dev.nereid.kernels.internal.PagedAttention;
import dev.nereid.kernels.internal.Paging;
import dev.nereid.kernels.internal.Planner;
import dev.nereid.kernels.internal.Rotations;
import dev.nereid.kernels.internal.Sampler;

/**
 * The kernels that a language model needs between its products. Floats, refusals and threads are as
 * for {@link Kernels}. A graph can record each call.
 */
public final class ModelKernels {
  private final Planner planner;
  private final Queue queue;

  private ModelKernels(Device device, Queue queue) {
    this.planner = new Planner(device, queue);
    this.queue = queue;
  }

  /** {@return the kernels on a device's own queue} */
  public static ModelKernels on(Device device) {
    return on(device, device == null ? null : device.queue());
  }

  /** {@return the kernels on another queue of a device} */
  public static ModelKernels on(Device device, Queue queue) {
    return new ModelKernels(device, queue);
  }

  /**
   * Applies an activation to each element.
   *
   * @param activation the function
   * @param x floats
   * @param y floats of the same shape; it may be {@code x}
   */
  public void activate(Activation activation, DeviceArray x, DeviceArray y) {
    Activations.activate(queue, activation, x, y);
  }

  /**
   * Computes {@code silu(gate) * up} for each element.
   *
   * @param gate floats
   * @param up floats of the same shape
   * @param y floats of the same shape; it may be either of them
   */
  public void swiGlu(DeviceArray gate, DeviceArray up, DeviceArray y) {
    Activations.swiGlu(queue, gate, up, y);
  }

  /**
   * Adds {@code x} onto {@code residual}, and computes the RMS norm of each row of that.
   *
   * @param x floats, in rows of up to 16,384
   * @param residual floats of the same shape
   * @param gain floats, one for each column
   * @param y floats of the shape of {@code x}; it may be {@code x}
   * @param epsilon not negative
   */
  public void addRmsNorm(
      DeviceArray x, DeviceArray residual, DeviceArray gain, DeviceArray y, float epsilon) {
    Norms.addRmsNorm(queue, x, residual, gain, y, epsilon);
  }

  /**
   * Applies the rotary embedding in place. Elements {@code i} and {@code i + D / 2} of each head
   * are a pair, as in transformers, and turn by {@code position * frequencies[i]}.
   *
   * @param x {@code tokens x heads x D} floats, with {@code D} up to 1,024
   * @param positions an int or a long for each token
   * @param frequencies {@code D / 2} of type {@code float}, such as from {@link RotaryFrequencies}
   */
  public void rotary(DeviceArray x, DeviceArray positions, DeviceArray frequencies) {
    Rotations.rotate(queue, "x", x, positions, frequencies, 1);
  }

  /**
   * Copies tokens' keys and values to their slots, which must differ. A sequence, a position or a
   * page that the cache lacks fails the launch.
   *
   * @param k {@code tokens x heads x D} floats
   * @param v floats of the same shape
   * @param sequences for each token, an int that is a row of the cache's table
   * @param positions for each token, an int that is its place in that sequence
   * @param cache a cache with as many heads
   */
  public void appendToCache(
      DeviceArray k,
      DeviceArray v,
      DeviceArray sequences,
      DeviceArray positions,
      PagedCache cache) {
    Paging.append(queue, k, v, sequences, positions, cache);
  }

  /**
   * Computes each token's attention over its sequence, up to and including its own position. Each
   * token reads the cache for itself, so {@link Kernels#causalAttention} suits a long prompt
   * better. Several programs share a long context, and the same operands give the same bits.
   *
   * @param q {@code tokens x heads x D} of the cache's type. Each head of the cache serves a run of
   *     up to 64 neighbouring ones
   * @param sequences as for {@link #appendToCache}
   * @param positions as for {@link #appendToCache}
   * @param cache holds those tokens already
   * @param out floats of the shape of {@code q}
   */
  public void pagedAttention(
      DeviceArray q,
      DeviceArray sequences,
      DeviceArray positions,
      PagedCache cache,
      DeviceArray out) {
    planner.run(planning -> PagedAttention.plan(planning, q, sequences, positions, cache, out));
  }

  /**
   * Draws a token from each row. A logit of minus infinity is never drawn. A row with a NaN or with
   * no finite maximum fails the launch.
   *
   * @param logits {@code rows x words} floats
   * @param sampling the temperature, the filters and the seed
   * @param counters an int for each row, such as its position. The random number depends only on
   *     the seed, the row and this, so it must change from draw to draw
   * @param tokens gets an int for each row
   */
  public void sample(
      DeviceArray logits, Sampling sampling, DeviceArray counters, DeviceArray tokens) {
    Sampler.sample(queue, logits, sampling, counters, tokens);
  }
}
