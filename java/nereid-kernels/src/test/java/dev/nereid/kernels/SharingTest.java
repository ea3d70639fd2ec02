package dev.nereid.kernels;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Graph;
import dev.nereid.LaunchException;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import dev.nereid.kernels.internal.Planning;
import dev.nereid.kernels.internal.Products;
import dev.nereid.kernels.internal.Rows;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Operands that share memory, and calls that share a {@link Kernels}. */
class SharingTest {
  @OnDevices({"cuda", "cpu"})
  void aGraphLeavesDirectCallsTheirScratchMemory(Device device) throws InterruptedException {
    int n = 16;
    int k = 8192;
    Matrix b = Matrix.of(filled(device, k * n, 1), k, n);
    Matrix ones = Matrix.vector(filled(device, k, 1));
    Matrix twos = Matrix.vector(filled(device, k, 2));
    Buffer mine = filled(device, n, 0);
    Buffer theirs = filled(device, n, 0);
    var planning = new Planning(device, UnaryOperator.identity());
    Assumptions.assumeTrue(
        Products.matmul(planning, ones, b, Matrix.vector(mine), MatmulOptions.NONE).size() == 2,
        "one core does not split a product");
    Kernels kernels = Kernels.on(device);
    Graph graph = device.capture(() -> kernels.matmul(twos, b, Matrix.vector(theirs)));
    var done = new AtomicBoolean();
    Thread replays =
        Thread.ofPlatform()
            .start(
                () -> {
                  do {
                    graph.launch();
                    device.synchronize();
                  } while (!done.get());
                });
    float[] result = new float[n];
    try {
      for (int call = 0; call < 1000; call++) {
        kernels.matmul(ones, b, Matrix.vector(mine));
        mine.copyTo(result);
        assertEquals(k, result[0]);
      }
    } finally {
      done.set(true);
      replays.join();
    }
    theirs.copyTo(result);
    assertEquals(2 * k, result[0]);
  }

  private static Buffer filled(Device device, int length, float value) {
    float[] values = new float[length];
    Arrays.fill(values, value);
    return device.upload(values);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_80"})
  void blocksOfOneTableMayInterleave(Device device) {
    float[] table = {1, 2, 0, 0, 3, 4, 0, 0};
    Buffer all = device.upload(table);
    Matrix left = Matrix.strided(all, 1, 2, 2, 0, 4, 1);
    Kernels.on(device).matmul(left, left, Matrix.strided(all.slice(2, 6), 1, 2, 2, 0, 4, 1));
    all.copyTo(table);
    assertArrayEquals(new float[] {1, 2, 7, 10, 3, 4, 15, 22}, table);
  }

  @OnDevices("interpreter")
  void eachResultIsHeldAgainstEachOtherOperand(Device device) {
    Kernels kernels = Kernels.on(device);
    Buffer all = device.allocate(float.class, 8);
    Matrix x = Matrix.of(all.slice(0, 4), 2, 2);
    Matrix shifted = Matrix.of(all.slice(3, 4), 2, 2);
    Matrix row = Matrix.vector(all.slice(2, 2));
    Matrix other = Matrix.of(new float[4], 2, 2);
    Matrix free = Matrix.vector(new float[2]);
    MatmulOptions none = MatmulOptions.NONE;
    refuses("c", "a", () -> kernels.matmul(shifted, other, x));
    refuses("c", "b", () -> kernels.matmul(other, x.transposed(), x));
    refuses("c", "bias", () -> kernels.matmul(other, other, x, none.withBias(row)));
    refuses("y", "weights", () -> kernels.linear(other, shifted, x, none));
    refuses("y", "columnScales", () -> kernels.linear(other, other, x, none.withColumnScales(row)));
    refuses("out", "v", () -> kernels.attention(other, other, shifted, x));
    refuses("y", "x", () -> kernels.softmax(x, x.transposed()));
    refuses("y", "x", () -> kernels.dropout(x, shifted, 0, 0));
    refuses("y", "gain", () -> kernels.rmsNorm(other, row, x, 0));
    refuses("y", "bias", () -> kernels.layerNorm(other, free, row, x, 0));
    refuses("maxima", "x", () -> kernels.logSoftmax(x, other, row, free));
    refuses("sums", "y", () -> kernels.logSoftmax(other, x, free, row));
    refuses("sums", "maxima", () -> kernels.logSoftmax(x, other, free, free));
    refuses("losses", "logits", () -> kernels.crossEntropy(x, Matrix.vector(new int[2]), row));
    refuses("y", "table", () -> kernels.embedding(shifted, Matrix.vector(new int[2]), x));
    Matrix words = Matrix.vector(View.of(other.data(), int.class).slice(2, 2));
    refuses("y", "indices", () -> kernels.embedding(x, words, other));
  }

  private static void refuses(String result, String other, Executable call) {
    String message = assertThrows(LaunchException.class, call).getMessage();
    assertTrue(message.contains(": " + result + " shares memory with " + other), message);
  }

  @Test
  void overlapIsWhatCountingBytesFinds() {
    var random = new SplittableRandom(11);
    int[] outcomes = new int[2];
    try (Device device = Device.open("interpreter")) {
      var planning = new Planning(device, UnaryOperator.identity());
      for (int trial = 0; trial < 20_000; trial++) {
        byte[] bytes = new byte[1024];
        int rows = random.nextInt(1, 5);
        int columns = random.nextInt(1, 5);
        Placed x = Placed.of(random, bytes, rows, columns, random.nextInt(12), random.nextInt(12));
        int step = random.nextInt(1, 4);
        int gap = random.nextInt(6);
        Placed y =
            random.nextBoolean()
                ? Placed.of(random, bytes, rows, columns, columns * step + gap, step)
                : Placed.of(random, bytes, rows, columns, step, rows * step + gap);
        boolean safe =
            !x.bytes().intersects(y.bytes())
                || x.width == y.width && Arrays.equals(x.starts, y.starts);
        boolean accepted = true;
        try {
          Rows.softmax(planning, x.matrix, y.matrix);
        } catch (LaunchException _) {
          accepted = false;
        }
        assertEquals(safe, accepted, "trial " + trial);
        outcomes[safe ? 1 : 0]++;
      }
    }
    assertTrue(outcomes[0] > 2000 && outcomes[1] > 2000, Arrays.toString(outcomes));
  }

  /** A matrix at any byte of an array, with the start of each element. */
  private record Placed(Matrix matrix, int width, int[] starts) {
    static Placed of(
        SplittableRandom random, byte[] memory, int rows, int columns, int row, int column) {
      int width = random.nextBoolean() ? 2 : 4;
      int start = random.nextInt(24);
      View view =
          View.of(
              MemorySegment.ofArray(memory).asSlice(start, 512),
              width == 2 ? Float16.class : float.class);
      int[] starts =
          IntStream.range(0, rows * columns)
              .map(i -> start + width * (i / columns * row + i % columns * column))
              .toArray();
      return new Placed(Matrix.strided(view, 1, rows, columns, 0, row, column), width, starts);
    }

    BitSet bytes() {
      var bytes = new BitSet();
      Arrays.stream(starts).forEach(start -> bytes.set(start, start + width));
      return bytes;
    }
  }
}
