package dev.nereid.kernels;

import static dev.nereid.kernels.Calls.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.LaunchException;
import dev.nereid.junit.OnDevices;

/** Views of a {@link DeviceArray} as operands. */
class DeviceArraysTest {
  private static float[] floats(DeviceArray array) {
    float[] host = new float[(int) array.length()];
    array.copyTo(host);
    return host;
  }

  @OnDevices({"cuda", "cpu"})
  void multipliesViews(Device device) {
    DeviceArray a = DeviceArray.of(device.upload(new float[] {1, 2, 3, 4, 5, 6}), 2, 3);
    DeviceArray c = device.allocateArray(float.class, 2, 3);
    Kernels.on(device)
        .matmul(a, a.transposed(), c.slice(1, 1, 2), MatmulOptions.NONE.withBias(a.select(1, 0)));
    assertArrayEquals(new float[] {0, 15, 36, 0, 33, 81}, floats(c));
  }

  @OnDevices({"cuda", "cpu"})
  void theLeadingAxesAreTheBatch(Device device) {
    DeviceArray whole = device.allocateArray(float.class, 2, 2, 1, 3);
    DeviceArray x = whole.slice(-1, 1, 2);
    Kernels.on(device).softmax(x, x);
    assertArrayEquals(
        new float[] {0, .5f, .5f, 0, .5f, .5f, 0, .5f, .5f, 0, .5f, .5f}, floats(whole), 1e-6f);
    assertThrows(LaunchException.class, () -> Matrix.of(whole.transposed(0, 1)));
  }

  @OnDevices({"cuda", "cpu"})
  void attentionTakesFourArrays(Device device) {
    DeviceArray zeros = device.allocateArray(float.class, 2, 1, 2, 1);
    DeviceArray values = DeviceArray.of(device.upload(new float[] {2, 4, 10, 20}), 2, 1, 2, 1);
    DeviceArray out = device.allocateArray(float.class, 2, 1, 2, 1);
    Kernels.on(device).causalAttention(zeros, zeros, values, out);
    assertArrayEquals(new float[] {2, 3, 10, 15}, floats(out), 1e-5f);
  }

  @OnDevices("cpu")
  void attentionSharesHeadsButNoOuterAxis(Device device) {
    Kernels kernels = Kernels.on(device);
    DeviceArray q = device.allocateArray(float.class, 2, 2, 1, 1);
    DeviceArray out = device.allocateArray(float.class, 2, 2, 1, 1);
    DeviceArray shared = DeviceArray.of(device.upload(new float[] {1, 2}), 2, 1, 1, 1);
    kernels.attention(q, shared, shared, out);
    assertArrayEquals(new float[] {1, 1, 2, 2}, floats(out));

    DeviceArray prefix = shared.reshape(1, 2, 1, 1);
    String fault = "is float[1 x 2 x 1 x 1] and q is float[2 x 2 x 1 x 1], but their axes before";
    assertFails(device, "k " + fault, () -> kernels.attention(q, prefix, prefix, out));
    assertFails(device, "v " + fault, () -> kernels.causalAttention(q, shared, prefix, out));
    assertFails(
        device,
        "k " + fault,
        () ->
            Gradients.on(device)
                .attention(q, prefix, prefix, q, q, out, out, out, AttentionOptions.NONE));
  }
}
