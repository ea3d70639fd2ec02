package dev.nereid.kernels.internal;

import static dev.nereid.Triton.programId;
import static dev.nereid.Triton.where;
import static dev.nereid.Triton.zerosLike;
import static dev.nereid.kernels.internal.Operands.FLOATS;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.kernels.Activation;
import java.util.List;

/** Activations and SwiGLU, forwards and backwards. */
public final class Activations {
  private static final int TILE = 1024;

  /** Past this, every slope is 0 or 1. */
  private static final float FLAT = 200;

  /** The tile of each array that one program takes. A row has {@code across} of them. */
  record Part(@Constant int rows, @Constant int columns, int across) {
    static Part of(DeviceArray x) {
      int columns = Math.min(Tiling.covering(x.size(1), 16), TILE);
      return new Part(TILE / columns, columns, Math.ceilDiv(x.size(1), columns));
    }

    Grid grid(ArrayOperands check, DeviceArray x) {
      return Grid.of(check.count((long) Math.ceilDiv(x.size(0), rows) * across, "tiles"));
    }

    @CodeReflection
    Tensor load(DeviceArray x) {
      return x.tiled(rows, columns)
          .load(programId(0) / across, programId(0) % across)
          .to(float.class);
    }

    @CodeReflection
    void store(DeviceArray y, Tensor values) {
      y.tiled(rows, columns).store(values, programId(0) / across, programId(0) % across);
    }
  }

  private Activations() {}

  public static void activate(Queue queue, Activation activation, DeviceArray x, DeviceArray y) {
    var check = new ArrayOperands("activate");
    check.require(activation != null, "activation is null");
    int[] shape = check.shapeOf("x", x);
    DeviceArray from = check.rows(check.input("x", x, FLOATS, shape));
    DeviceArray to = check.rows(check.outputOver(List.of("x"), "y", y, FLOATS, shape));
    Part part = Part.of(from);
    queue.launch(part.grid(check, from), () -> values(from, to, activation, part));
  }

  @CodeReflection
  static void values(DeviceArray x, DeviceArray y, @Constant Activation KIND, Part part) {
    part.store(y, ProductKernels.activate(part.load(x), KIND));
  }

  public static void gradient(
      Queue queue, Activation activation, DeviceArray x, DeviceArray dy, DeviceArray dx) {
    var check = new ArrayOperands("activation");
    check.require(activation != null, "activation is null");
    int[] shape = check.shapeOf("x", x);
    DeviceArray at = check.rows(check.input("x", x, FLOATS, shape));
    DeviceArray from = check.rows(check.input("dy", dy, FLOATS, shape));
    DeviceArray to = check.rows(check.outputOver(List.of("x", "dy"), "dx", dx, FLOATS, shape));
    Part part = Part.of(at);
    queue.launch(part.grid(check, at), () -> slopes(at, from, to, activation, part));
  }

  @CodeReflection
  static void slopes(
      DeviceArray x, DeviceArray dy, DeviceArray dx, @Constant Activation KIND, Part part) {
    Tensor at = part.load(x);
    Tensor product = part.load(dy).mul(slope(at, KIND));
    // Where ReLU is off, even an infinite dy has no part in the result.
    part.store(dx, KIND == Activation.RELU ? where(at.le(0f), 0f, product) : product);
  }

  @CodeReflection
  private static Tensor slope(Tensor at, Activation activation) {
    Tensor x = at.maximum(-FLAT).minimum(FLAT);
    return switch (activation) {
      case NONE -> zerosLike(x).add(1f);
      case RELU -> where(x.le(0f), 0f, x.signum());
      case GELU -> {
        Tensor density = x.mul(x).mul(-0.5f).exp().mul((float) Math.sqrt(0.5 / Math.PI));
        yield x.mul((float) Math.sqrt(0.5)).erf().add(1f).mul(0.5f).add(x.mul(density));
      }
      case GELU_TANH -> {
        Tensor cubic = x.mul(x).mul(0.044715f);
        Tensor linear = x.mul((float) Math.sqrt(8 / Math.PI));
        yield gatedSlope(linear.mul(cubic.add(1f)), linear.mul(cubic.mul(3f).add(1f)));
      }
      case SILU -> gatedSlope(x, x);
    };
  }

  /** The slope of {@code x * sigmoid(u)}, given u, and x times the slope of u. */
  @CodeReflection
  private static Tensor gatedSlope(Tensor u, Tensor rate) {
    Tensor gate = u.sigmoid();
    return gate.mul(rate.mul(gate.neg().add(1f)).add(1f));
  }

  public static void swiGlu(Queue queue, DeviceArray gate, DeviceArray up, DeviceArray y) {
    var check = new ArrayOperands("swiGlu");
    int[] shape = check.shapeOf("gate", gate);
    DeviceArray gates = check.rows(check.input("gate", gate, FLOATS, shape));
    DeviceArray ups = check.rows(check.input("up", up, FLOATS, shape));
    DeviceArray to = check.rows(check.outputOver(List.of("gate", "up"), "y", y, FLOATS, shape));
    Part part = Part.of(gates);
    queue.launch(part.grid(check, gates), () -> gated(gates, ups, to, part));
  }

  @CodeReflection
  static void gated(DeviceArray gate, DeviceArray up, DeviceArray y, Part part) {
    part.store(y, ProductKernels.activate(part.load(gate), Activation.SILU).mul(part.load(up)));
  }

  public static void swiGluGradient(
      Queue queue,
      DeviceArray gate,
      DeviceArray up,
      DeviceArray dy,
      DeviceArray dGate,
      DeviceArray dUp) {
    var check = new ArrayOperands("swiGlu");
    int[] shape = check.shapeOf("gate", gate);
    List<String> inputs = List.of("gate", "up", "dy");
    DeviceArray gates = check.rows(check.input("gate", gate, FLOATS, shape));
    DeviceArray ups = check.rows(check.input("up", up, FLOATS, shape));
    DeviceArray from = check.rows(check.input("dy", dy, FLOATS, shape));
    DeviceArray toGates = check.rows(check.outputOver(inputs, "dGate", dGate, FLOATS, shape));
    DeviceArray toUps = check.rows(check.outputOver(inputs, "dUp", dUp, FLOATS, shape));
    Part part = Part.of(gates);
    queue.launch(
        part.grid(check, gates), () -> gatedSlopes(gates, ups, from, toGates, toUps, part));
  }

  @CodeReflection
  static void gatedSlopes(
      DeviceArray gate,
      DeviceArray up,
      DeviceArray dy,
      DeviceArray dGate,
      DeviceArray dUp,
      Part part) {
    Tensor x = part.load(gate);
    Tensor given = part.load(dy);
    part.store(dGate, given.mul(part.load(up)).mul(slope(x, Activation.SILU)));
    part.store(dUp, given.mul(ProductKernels.activate(x, Activation.SILU)));
  }
}
