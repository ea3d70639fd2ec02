package dev.nereid.kernels;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.nereid.Device;
import dev.nereid.NereidException;
import dev.nereid.View;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class RefusalsTest {
  @AutoClose private final Device device = Device.open("interpreter");
  private final Kernels kernels = Kernels.on(device);

  @Test
  void aMatrixMustFitItsData() {
    refuses("float[2 x 3] does not fit data of 7 elements", () -> Matrix.of(new float[7], 2, 3));
    refuses(
        "float[2 x 1 x 1] does not fit data of 7 elements",
        () -> Matrix.strided(new float[7], 2, 1, 1, Long.MAX_VALUE, 1, 1));
    refuses(
        "float[-1 x -1] with strides 1, -1 and 1 has a negative size or stride",
        () -> Matrix.of(new float[1], -1, -1));
    refuses(
        "a matrix's data must be a primitive array, a View or a Buffer, not java.lang.String",
        () -> Matrix.vector("text"));
  }

  @Test
  void nullsAndOverlongVectorsAreRefused() {
    refuses("the device is null", () -> Kernels.on(null, device.queue()));
    refuses("bias is null", () -> MatmulOptions.NONE.withBias((Matrix) null));
    // No element is touched, so no memory need stand behind the segment.
    View vast = View.of(MemorySegment.ofAddress(4096).reinterpret(1L << 31), byte.class);
    refuses("a vector has at most 2^31 - 1 elements, not 2147483648", () -> Matrix.vector(vast));
  }

  @Test
  void productsNameTheOperandThatIsWrong() {
    Matrix a = floats(2, 3);
    Matrix b = floats(3, 4);
    refuses("matmul: b is null", () -> kernels.matmul(a, null, a));
    refuses(
        "matmul: a is float[2 x 3] and b is float[4 x 3], so K differs",
        () -> kernels.matmul(a, b.transposed(), floats(2, 3)));
    refuses(
        "matmul: c is float[4 x 2], but must be 2 x 4", () -> kernels.matmul(a, b, floats(4, 2)));
    refuses(
        "matmul: the strides of c make its elements overlap",
        () -> kernels.matmul(a, b, Matrix.strided(new float[8], 1, 2, 4, 0, 3, 1)));
    float[] both = new float[6];
    refuses(
        "matmul: c shares memory with a; give it memory of its own",
        () -> kernels.matmul(Matrix.of(both, 2, 3), floats(3, 3), Matrix.of(both, 2, 3)));
    refuses(
        "matmul: bias is float[1 x 3], but must be a vector of 4",
        () -> kernels.matmul(a, b, floats(2, 4), MatmulOptions.NONE.withBias(floats(1, 3))));
    refuses(
        "addInt8Product: a is float[2 x 3], but its elements must be byte",
        () -> kernels.addInt8Product(a, b, floats(2, 4)));
  }

  @Test
  void rowKernelsCheckShapesAndNumbers() {
    Matrix x = floats(2, 3);
    refuses(
        "softmax: y is float[3 x 2], but must be 2 x 3", () -> kernels.softmax(x, floats(3, 2)));
    Matrix endless = Matrix.strided(new float[1], 1, 1, Integer.MAX_VALUE, 0, 0, 0);
    refuses(
        "softmax: x is float[1 x 2147483647], but a side may be at most 2^30",
        () -> kernels.softmax(endless, x));
    refuses(
        "dropout: probability is NaN, but must be from 0 to 1",
        () -> kernels.dropout(x, x, Float.NaN, 0));
    refuses(
        "rmsNorm: epsilon is -1.0, but must be 0 or more",
        () -> kernels.rmsNorm(x, floats(1, 3), x, -1));
    refuses(
        "crossEntropy: labels is float[1 x 2], but its elements must be int or long",
        () -> kernels.crossEntropy(x, floats(1, 2), floats(1, 2)));
  }

  @Test
  void attentionNeedsAKeyForEachQuery() {
    refuses(
        "causalAttention: k is float[2 x 8], which leaves a query of float[3 x 8] with no key",
        () -> kernels.causalAttention(floats(3, 8), floats(2, 8), floats(2, 8), floats(3, 8)));
    refuses(
        "attention: q is float[1 x 257], but D may be at most 256",
        () -> kernels.attention(floats(1, 257), floats(1, 257), floats(1, 257), floats(1, 257)));
  }

  private static Matrix floats(int rows, int columns) {
    return Matrix.of(new float[rows * columns], rows, columns);
  }

  private static void refuses(String message, Executable call) {
    assertEquals(message, assertThrows(NereidException.class, call).getMessage());
  }
}
