package dev.nereid.kernels;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Queue;
import dev.nereid.kernels.internal.Activations;
import dev.nereid.kernels.internal.Attentions;
import dev.nereid.kernels.internal.Norms;
import dev.nereid.kernels.internal.Planner;
import dev.nereid.kernels.internal.Rotations;
import dev.nereid.kernels.internal.TokenGradients;

/**
 * Backward passes. Each method takes the inputs of a forward kernel and {@code dy}, the gradient of
 * the loss by that kernel's result. It computes the gradients by the inputs, such as {@code dx}.
 *
 * <p>A gradient has the shape of what it belongs to. Floats, refusals and threads are as for {@link
 * Kernels}, and a graph can record each call.
 */
public final class Gradients {
  private final Device device;
  private final Queue queue;
  private final Planner planner;

  private Gradients(Device device, Queue queue) {
    this.device = device;
    this.queue = queue;
    this.planner = new Planner(device, queue);
  }

  /** {@return the kernels on a device's own queue} */
  public static Gradients on(Device device) {
    return on(device, device == null ? null : device.queue());
  }

  /** {@return the kernels on another queue of a device} */
  public static Gradients on(Device device, Queue queue) {
    return new Gradients(device, queue);
  }

  /**
   * The backward pass of {@link ModelKernels#activate}. {@code dx} may be {@code x} or {@code dy}.
   */
  public void activation(Activation activation, DeviceArray x, DeviceArray dy, DeviceArray dx) {
    Activations.gradient(queue, activation, x, dy, dx);
  }

  /** The backward pass of {@link ModelKernels#swiGlu}. Each result may be one of the inputs. */
  public void swiGlu(
      DeviceArray gate, DeviceArray up, DeviceArray dy, DeviceArray dGate, DeviceArray dUp) {
    Activations.swiGluGradient(queue, gate, up, dy, dGate, dUp);
  }

  /**
   * The backward pass of {@link Kernels#rmsNorm}, for rows of up to 16,384. {@code dx} may be
   * {@code x} or {@code dy}. After {@link ModelKernels#addRmsNorm}, pass the sum as {@code x}.
   */
  public void rmsNorm(
      DeviceArray x,
      DeviceArray gain,
      DeviceArray dy,
      DeviceArray dx,
      DeviceArray dGain,
      float epsilon) {
    new Norms.Gradient(x, gain, dy, dx, dGain, null, epsilon, false).launch(device, queue);
  }

  /**
   * The backward pass of {@link Kernels#layerNorm}, for rows of up to 16,384. {@code dx} may be
   * {@code x} or {@code dy}.
   */
  public void layerNorm(
      DeviceArray x,
      DeviceArray gain,
      DeviceArray dy,
      DeviceArray dx,
      DeviceArray dGain,
      DeviceArray dBias,
      float epsilon) {
    new Norms.Gradient(x, gain, dy, dx, dGain, dBias, epsilon, true).launch(device, queue);
  }

  /**
   * The backward pass of {@link Kernels#attention(DeviceArray, DeviceArray, DeviceArray,
   * DeviceArray, AttentionOptions)}. The same operands give the same bits. This instance keeps the
   * scratch memory, a few floats for each query of each head, so keep it for the next call.
   *
   * @param out the forward pass's result
   * @param dOut of the type of {@code q}
   * @param options those of the forward pass, which must have kept its log-sum-exp
   */
  public void attention(
      DeviceArray q,
      DeviceArray k,
      DeviceArray v,
      DeviceArray out,
      DeviceArray dOut,
      DeviceArray dq,
      DeviceArray dk,
      DeviceArray dv,
      AttentionOptions options) {
    Matrix keys = Attentions.headsOf("attention", "k", k, q);
    Matrix values = Attentions.headsOf("attention", "v", v, q);
    planner.run(
        planning ->
            new Attentions(planning, "attention", Matrix.of(q), keys, values, options)
                .backward(
                    Matrix.of(out), Matrix.of(dOut), Matrix.of(dq), Matrix.of(dk), Matrix.of(dv)));
  }

  /** The backward pass of {@link ModelKernels#rotary}, which turns {@code dy} into {@code dx}. */
  public void rotary(DeviceArray dy, DeviceArray positions, DeviceArray frequencies) {
    Rotations.rotate(queue, "dy", dy, positions, frequencies, -1);
  }

  /**
   * The backward pass of {@link Kernels#embedding}. It <em>adds</em> each row of {@code dy} onto a
   * row of {@code dTable}. Rows with one index are added in any order, so the last bits may vary.
   *
   * @param indices an int or a long for each row. One that is no row of the table fails the launch
   * @param dy floats
   * @param dTable of type {@code float}
   */
  public void embedding(DeviceArray indices, DeviceArray dy, DeviceArray dTable) {
    TokenGradients.embedding(queue, indices, dy, dTable);
  }

  /**
   * Computes each row's cross-entropy, and the gradient of {@code scale} times their sum.
   *
   * @param logits floats
   * @param labels an int or a long for each row. One that is neither a column nor ignored fails the
   *     launch
   * @param ignored the label of the rows whose loss and gradient are 0; commonly -100
   * @param scale for the mean loss, 1 over the number of rows that are not ignored
   * @param losses gets a float for each row, not scaled
   * @param dLogits floats; it may be {@code logits}
   */
  public void crossEntropy(
      DeviceArray logits,
      DeviceArray labels,
      long ignored,
      float scale,
      DeviceArray losses,
      DeviceArray dLogits) {
    TokenGradients.crossEntropy(queue, logits, labels, ignored, scale, losses, dLogits);
  }
}
