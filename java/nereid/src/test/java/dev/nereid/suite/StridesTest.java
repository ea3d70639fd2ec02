package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.stream.IntStream;

/** Offsets of 64 bits, which a thread reaches from its first one by adding strides. */
class StridesTest {
  private static final Kernel PICK = Kernel.of(StridesTest.class, "pick");
  private static final int SIDE = 32;

  /** The product of a row and a column has no stride that suits both. */
  @CodeReflection
  static void pick(Ptr x, Ptr starts, Ptr out, long down, long left) {
    Tensor row = arange(0, SIDE).to(long.class).expand(1);
    Tensor column = arange(0, SIDE).to(long.class).expand(0);
    Tensor start = load(starts.add(column));
    Tensor place = row.mul(SIDE).add(column);
    store(out.add(place), load(x.add(start.add(row.mul(down)).sub(column.mul(left)))));
    store(out.offset(SIDE * SIDE).add(place), load(x.add(row.mul(column).mul(Math.abs(left)))));
  }

  @OnDevices(warps = {1, 4})
  void stridesMayHaveEitherSign(TestDevice device) {
    int[] x = IntStream.range(0, 8000).toArray();
    long[] starts = IntStream.range(0, SIDE).mapToLong(c -> 4000 + c * c % 7).toArray();
    for (long[] strides : new long[][] {{97, 3}, {-97, -3}, {0, 5}, {2, -7}}) {
      int[] wanted = new int[2 * SIDE * SIDE];
      for (int at = 0; at < SIDE * SIDE; at++) {
        int row = at / SIDE;
        int column = at % SIDE;
        wanted[at] = (int) (starts[column] + row * strides[0] - column * strides[1]);
        wanted[SIDE * SIDE + at] = (int) (row * column * Math.abs(strides[1]));
      }
      int[] out = new int[wanted.length];
      device.launch(PICK, Grid.of(1), x, starts, out, strides[0], strides[1]);
      assertArrayEquals(wanted, out);
    }
  }

  @OnDevices(warps = {1, 4})
  void theLastStrideIsCheckedToo(TestDevice device) {
    int[] x = new int[31 * 97];
    int[] out = new int[2 * SIDE * SIDE];
    assertFault(() -> device.launch(PICK, Grid.of(1), x, new long[SIDE], out, 97L, 0L), "3007");
  }
}
