package dev.nereid.kernels;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import dev.nereid.Queue;
import dev.nereid.kernels.internal.Attentions;
import dev.nereid.kernels.internal.Convolutions;
import dev.nereid.kernels.internal.Int4Products;
import dev.nereid.kernels.internal.Planner;
import dev.nereid.kernels.internal.Products;
import dev.nereid.kernels.internal.Rows;

/**
 * The ready-made kernels on one queue. Each method checks its operands, takes any size, and picks
 * its tiles for the device.
 *
 * {@snippet :
 * Kernels kernels = Kernels.on(device);
 * kernels.matmul(Matrix.of(a, m, k), Matrix.of(b, n, k).transposed(), Matrix.of(c, m, n));
 * }
 *
 * <p>Each method also takes {@link DeviceArray}s, which it reads as {@link Matrix#of(DeviceArray)}
 * does. A {@link Matrix} serves for host memory, and for any mix of operands.
 *
 * <p>As with {@link Queue#launch}, a call with host memory returns when its results are there, and
 * one with buffers only may return at once. Operands that do not suit a method give a {@link
 * LaunchException} that names them, and nothing is changed.
 *
 * <p><em>Floats</em> below are {@code float}, {@code Float16} or {@code BFloat16}, in any mix
 * unless a method says otherwise; the arithmetic is in {@code float}. The methods over rows may
 * work in place, with each element of {@code y} on the same one of {@code x}. A result that
 * overlaps another operand in any other way is refused.
 *
 * <p>An instance is thread-safe, as are the graphs captured from it. It holds a few megabytes of
 * scratch memory on the device, so keep it rather than make one for each call.
 */
public final class Kernels {
  private final Planner planner;

  private Kernels(Device device, Queue queue) {
    planner = new Planner(device, queue);
  }

  /**
   * Returns the kernels on a device's own queue.
   *
   * @param device the device
   * @return the kernels
   */
  public static Kernels on(Device device) {
    return on(device, device == null ? null : device.queue());
  }

  /**
   * Returns the kernels on another queue.
   *
   * @param device the device
   * @param queue a queue of that device
   * @return the kernels
   */
  public static Kernels on(Device device, Queue queue) {
    return new Kernels(device, queue);
  }

  /**
   * Computes {@code c = a x b}, as {@link #matmul(Matrix, Matrix, Matrix, MatmulOptions)} does.
   *
   * @param a {@code M x K}
   * @param b {@code K x N}
   * @param c {@code M x N}
   */
  public void matmul(Matrix a, Matrix b, Matrix c) {
    matmul(a, b, c, MatmulOptions.NONE);
  }

  /** As {@link #matmul(Matrix, Matrix, Matrix)}, for arrays. */
  public void matmul(DeviceArray a, DeviceArray b, DeviceArray c) {
    matmul(Matrix.of(a), Matrix.of(b), Matrix.of(c));
  }

  /**
   * Multiplies matrices, or each pair of two batches. An operand with one matrix serves the whole
   * batch.
   *
   * @param a {@code M x K} floats, fp8 or doubles
   * @param b {@code K x N} of the type of {@code a}; with floats, also bytes or fp8
   * @param c {@code M x N} floats; with doubles, doubles
   * @param options scales, bias, activation and precision
   */
  public void matmul(Matrix a, Matrix b, Matrix c, MatmulOptions options) {
    planner.run(planning -> Products.matmul(planning, a, b, c, options));
  }

  /** As {@link #matmul(Matrix, Matrix, Matrix, MatmulOptions)}, for arrays. */
  public void matmul(DeviceArray a, DeviceArray b, DeviceArray c, MatmulOptions options) {
    matmul(Matrix.of(a), Matrix.of(b), Matrix.of(c), options);
  }

  /**
   * Computes {@code c += a x b} exactly, wrapping around as Java's {@code int} does.
   *
   * @param a {@code M x K} bytes
   * @param b {@code K x N} bytes
   * @param c {@code M x N} ints
   */
  public void addInt8Product(Matrix a, Matrix b, Matrix c) {
    planner.run(planning -> Products.addInt8Product(planning, a, b, c));
  }

  /** As {@link #addInt8Product(Matrix, Matrix, Matrix)}, for arrays. */
  public void addInt8Product(DeviceArray a, DeviceArray b, DeviceArray c) {
    addInt8Product(Matrix.of(a), Matrix.of(b), Matrix.of(c));
  }

  /**
   * Computes a linear layer, whose weights have one row for each output.
   *
   * @param x {@code M x K} floats, fp8 or doubles
   * @param weights {@code N x K} of the type of {@code x}; with floats, also bytes or fp8
   * @param y {@code M x N} floats; with doubles, doubles
   * @param options the weights' scale, the bias, and the rest
   */
  public void linear(Matrix x, Matrix weights, Matrix y, MatmulOptions options) {
    planner.run(planning -> Products.linear(planning, x, weights, y, options));
  }

  /** As {@link #linear(Matrix, Matrix, Matrix, MatmulOptions)}, for arrays. */
  public void linear(DeviceArray x, DeviceArray weights, DeviceArray y, MatmulOptions options) {
    linear(Matrix.of(x), Matrix.of(weights), Matrix.of(y), options);
  }

  /**
   * Computes a linear layer with int4 weights.
   *
   * @param x {@code M x K} floats of the type of the weights' scales
   * @param weights {@code N x K}, as from {@link #quantise}
   * @param y {@code M x N} floats
   * @param options the bias, and the rest
   */
  public void linear(DeviceArray x, Int4Weights weights, DeviceArray y, MatmulOptions options) {
    planner.run(
        planning -> Int4Products.linear(planning, Matrix.of(x), weights, Matrix.of(y), options));
  }

  /**
   * Rounds weights to four bits. In each group, the weight farthest from zero becomes -8.
   *
   * @param floats {@code N x K} floats
   * @param weights gets them
   */
  public void quantise(DeviceArray floats, Int4Weights weights) {
    planner.run(_ -> Int4Products.quantise(floats, weights));
  }

  /**
   * Computes a linear layer with other weights for each group of rows, as a mixture of experts
   * does. Group {@code g} has the rows from {@code starts[g]} up to {@code starts[g + 1]}. The
   * results of rows outside all groups are left alone.
   *
   * @param x {@code M x K} floats or fp8
   * @param weights {@code groups x N x K} of the type of {@code x}; with floats, also bytes or fp8
   * @param starts a vector of {@code groups + 1} ints, which is read on the device. The launch
   *     fails if they descend or pass the rows
   * @param y {@code M x N} floats
   * @param options the same for all groups
   */
  public void groupedLinear(
      Matrix x, Matrix weights, Matrix starts, Matrix y, MatmulOptions options) {
    planner.run(planning -> Products.groupedLinear(planning, x, weights, starts, y, options));
  }

  /** As {@link #groupedLinear(Matrix, Matrix, Matrix, Matrix, MatmulOptions)}, for arrays. */
  public void groupedLinear(
      DeviceArray x,
      DeviceArray weights,
      DeviceArray starts,
      DeviceArray y,
      MatmulOptions options) {
    groupedLinear(Matrix.of(x), Matrix.of(weights), Matrix.of(starts), Matrix.of(y), options);
  }

  /**
   * Computes a 2-D convolution with the channels last. As in PyTorch, the filters are not flipped.
   *
   * @param x {@code images x height x width x C} floats, with evenly spaced pixels
   * @param filters {@code N x rows x columns x C} of the same type
   * @param y {@code images x height x width x N} floats, as high and wide as the filters have
   *     places
   * @param convolution the strides, padding and dilation
   * @param options as for a product with a column for each filter
   */
  public void convolve(
      DeviceArray x,
      DeviceArray filters,
      DeviceArray y,
      Convolution convolution,
      MatmulOptions options) {
    planner.run(planning -> Convolutions.convolve(planning, x, filters, y, convolution, options));
  }

  /**
   * Computes the softmax of each row.
   *
   * @param x floats
   * @param y floats of the same shape
   */
  public void softmax(Matrix x, Matrix y) {
    planner.run(planning -> Rows.softmax(planning, x, y));
  }

  /** As {@link #softmax(Matrix, Matrix)}, for arrays. */
  public void softmax(DeviceArray x, DeviceArray y) {
    softmax(Matrix.of(x), Matrix.of(y));
  }

  /**
   * Computes the logarithm of each row's softmax, and keeps what a backward pass needs.
   *
   * @param x floats
   * @param y floats of the same shape
   * @param maxima a vector of floats that gets each row's maximum
   * @param sums a vector of floats that gets each row's sum of {@code exp(x - maximum)}
   */
  public void logSoftmax(Matrix x, Matrix y, Matrix maxima, Matrix sums) {
    planner.run(planning -> Rows.logSoftmax(planning, x, y, maxima, sums));
  }

  /** As {@link #logSoftmax(Matrix, Matrix, Matrix, Matrix)}, for arrays. */
  public void logSoftmax(DeviceArray x, DeviceArray y, DeviceArray maxima, DeviceArray sums) {
    logSoftmax(Matrix.of(x), Matrix.of(y), Matrix.of(maxima), Matrix.of(sums));
  }

  /**
   * Computes {@code (x - mean) / sqrt(variance + epsilon) * gain + bias} for each row.
   *
   * @param x floats
   * @param gain a vector of floats, one for each column
   * @param bias another such vector
   * @param y floats of the shape of {@code x}
   * @param epsilon not negative; commonly {@code 1e-5f}
   */
  public void layerNorm(Matrix x, Matrix gain, Matrix bias, Matrix y, float epsilon) {
    planner.run(planning -> Rows.layerNorm(planning, x, gain, bias, y, epsilon));
  }

  /** As {@link #layerNorm(Matrix, Matrix, Matrix, Matrix, float)}, for arrays. */
  public void layerNorm(
      DeviceArray x, DeviceArray gain, DeviceArray bias, DeviceArray y, float epsilon) {
    layerNorm(Matrix.of(x), Matrix.of(gain), Matrix.of(bias), Matrix.of(y), epsilon);
  }

  /**
   * Computes {@code x / sqrt(mean(x * x) + epsilon) * gain} for each row.
   *
   * @param x floats
   * @param gain a vector of floats, one for each column
   * @param y floats of the shape of {@code x}
   * @param epsilon not negative
   */
  public void rmsNorm(Matrix x, Matrix gain, Matrix y, float epsilon) {
    planner.run(planning -> Rows.rmsNorm(planning, x, gain, y, epsilon));
  }

  /** As {@link #rmsNorm(Matrix, Matrix, Matrix, float)}, for arrays. */
  public void rmsNorm(DeviceArray x, DeviceArray gain, DeviceArray y, float epsilon) {
    rmsNorm(Matrix.of(x), Matrix.of(gain), Matrix.of(y), epsilon);
  }

  /**
   * Computes {@code -logSoftmax(row)[label]} for each row. A label that is no column fails the
   * launch.
   *
   * @param logits floats
   * @param labels a vector of ints or longs, one for each row
   * @param losses a vector of floats, one for each row
   */
  public void crossEntropy(Matrix logits, Matrix labels, Matrix losses) {
    planner.run(planning -> Rows.crossEntropy(planning, logits, labels, losses));
  }

  /** As {@link #crossEntropy(Matrix, Matrix, Matrix)}, for arrays. */
  public void crossEntropy(DeviceArray logits, DeviceArray labels, DeviceArray losses) {
    crossEntropy(Matrix.of(logits), Matrix.of(labels), Matrix.of(losses));
  }

  /**
   * Zeroes elements at random, and divides the others by {@code 1 - probability}. A seed and a
   * shape choose the same elements on every device.
   *
   * @param x floats
   * @param y floats of the same shape
   * @param probability the chance of each element to be zeroed, from 0 to 1
   * @param seed any number
   */
  public void dropout(Matrix x, Matrix y, float probability, long seed) {
    planner.run(planning -> Rows.dropout(planning, x, y, probability, seed));
  }

  /** As {@link #dropout(Matrix, Matrix, float, long)}, for arrays. */
  public void dropout(DeviceArray x, DeviceArray y, float probability, long seed) {
    dropout(Matrix.of(x), Matrix.of(y), probability, seed);
  }

  /**
   * Copies one row of a table for each index. An index that is no row fails the launch.
   *
   * @param table floats
   * @param indices a vector of ints or longs
   * @param y floats, with a row for each index and the table's columns
   */
  public void embedding(Matrix table, Matrix indices, Matrix y) {
    planner.run(planning -> Rows.embedding(planning, table, indices, y));
  }

  /** As {@link #embedding(Matrix, Matrix, Matrix)}, for arrays. */
  public void embedding(DeviceArray table, DeviceArray indices, DeviceArray y) {
    embedding(Matrix.of(table), Matrix.of(indices), Matrix.of(y));
  }

  /**
   * Computes {@code softmax(q x transposed(k) / sqrt(D)) x v} for each head, without storing the
   * scores. Each matrix of a batch is a head. If {@code k} and {@code v} have fewer heads than
   * {@code q}, each serves a run of neighbouring ones.
   *
   * @param q {@code heads x queries x D} floats, with {@code D} up to 256
   * @param k {@code heads x keys x D} of the same type
   * @param v the type and shape of {@code k}
   * @param out floats of the shape of {@code q}
   */
  public void attention(Matrix q, Matrix k, Matrix v, Matrix out) {
    attention(q, k, v, out, AttentionOptions.NONE);
  }

  /**
   * As {@link #attention(Matrix, Matrix, Matrix, Matrix)}, with a causal mask, a sliding window,
   * sequences of unequal lengths or the log-sum-exp.
   */
  public void attention(Matrix q, Matrix k, Matrix v, Matrix out, AttentionOptions options) {
    planner.run(planning -> new Attentions(planning, "attention", q, k, v, options).forward(out));
  }

  /** As {@link #attention(Matrix, Matrix, Matrix, Matrix, AttentionOptions)}, for arrays. */
  public void attention(
      DeviceArray q, DeviceArray k, DeviceArray v, DeviceArray out, AttentionOptions options) {
    attention(
        Matrix.of(q),
        Attentions.headsOf("attention", "k", k, q),
        Attentions.headsOf("attention", "v", v, q),
        Matrix.of(out),
        options);
  }

  /** As {@link #attention(Matrix, Matrix, Matrix, Matrix)}, for arrays. */
  public void attention(DeviceArray q, DeviceArray k, DeviceArray v, DeviceArray out) {
    attention(q, k, v, out, AttentionOptions.NONE);
  }

  /**
   * Computes attention in which no query sees a later key. The last query stands at the last key,
   * so there may be more keys than queries, as with a key-value cache.
   *
   * @param q {@code heads x queries x D} floats, with {@code D} up to 256
   * @param k {@code heads x keys x D} of the same type
   * @param v the type and shape of {@code k}
   * @param out floats of the shape of {@code q}
   */
  public void causalAttention(Matrix q, Matrix k, Matrix v, Matrix out) {
    planner.run(
        planning ->
            new Attentions(planning, "causalAttention", q, k, v, AttentionOptions.CAUSAL)
                .forward(out));
  }

  /** As {@link #causalAttention(Matrix, Matrix, Matrix, Matrix)}, for arrays. */
  public void causalAttention(DeviceArray q, DeviceArray k, DeviceArray v, DeviceArray out) {
    causalAttention(
        Matrix.of(q),
        Attentions.headsOf("causalAttention", "k", k, q),
        Attentions.headsOf("causalAttention", "v", v, q),
        Matrix.of(out));
  }
}
