package dev.nereid.kernels.internal;

import static dev.nereid.Triton.programId;
import static dev.nereid.kernels.internal.ArrayOperands.ANY;
import static dev.nereid.kernels.internal.Operands.FLOATS;
import static dev.nereid.kernels.internal.Operands.INDICES;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.Queue;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import java.util.List;

/** The rotary embedding. Its gradient is the same rotation backwards. */
public final class Rotations {
  private static final int WIDEST_HEAD = 1024;
  private static final int TILE = 2048;

  private Rotations() {}

  public static void rotate(
      Queue queue,
      String name,
      DeviceArray x,
      DeviceArray positions,
      DeviceArray frequencies,
      float sign) {
    var check = new ArrayOperands("rotary");
    int tokens = check.shapeOf(name, x)[0];
    check.input("positions", positions, INDICES, tokens);
    int half = check.input("frequencies", frequencies, List.of(float.class), ANY).size(0);
    check.output(name, x, FLOATS, tokens, ANY, 2 * half);
    check.require(
        2 * half <= WIDEST_HEAD,
        "%s is %s, but a head may be at most %d wide",
        name,
        x,
        WIDEST_HEAD);
    int columns = Tiling.covering(half, 1);
    int heads = Math.min(Tiling.covering(x.size(1), 1), TILE / columns);
    queue.launch(
        Grid.of(tokens, Math.ceilDiv(x.size(1), heads)),
        () -> turn(x, positions, frequencies, sign, half, heads, columns));
  }

  /** Some heads of one token, which share the sines and the cosines. */
  @CodeReflection
  static void turn(
      DeviceArray x,
      DeviceArray positions,
      DeviceArray frequencies,
      float sign,
      @Constant int HALF,
      @Constant int BH,
      @Constant int BD) {
    DeviceArray token = x.select(0, programId(0));
    TiledView firsts = from(token, 0, HALF).tiled(BH, BD);
    TiledView seconds = from(token, HALF, HALF).tiled(BH, BD);
    Tensor position = positions.select(0, programId(0)).pointer().load().to(float.class);
    Tensor frequency = frequencies.tiled(BD).load(0);
    // The heads are on their way while the angles are worked out.
    Tensor a = firsts.load(programId(1), 0);
    Tensor b = seconds.load(programId(1), 0);
    Tensor angle = frequency.mul(position);
    Tensor cos = angle.cos();
    Tensor sin = angle.sin().mul(sign);
    firsts.store(a.mul(cos).sub(b.mul(sin)), programId(1), 0);
    seconds.store(b.mul(cos).add(a.mul(sin)), programId(1), 0);
  }

  @CodeReflection
  private static TiledView from(DeviceArray heads, int column, int columns) {
    return heads
        .pointer()
        .offset(column * heads.stride(1))
        .shaped(heads.size(0), columns)
        .strided(heads.stride(0), heads.stride(1));
  }
}
