package dev.nereid.kernels;

import dev.nereid.BFloat16;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.View;
import java.util.Random;
import java.util.stream.IntStream;

/** Moves test values, which the host holds as doubles, to and from a device. */
record Numbers(Device device, Random random) {
  Numbers(Device device) {
    this(device, new Random(1));
  }

  /** Returns values from -4 to 4 that every float type holds exactly. None is zero. */
  double[] next(int count) {
    return random.ints(count, -64, 64).mapToDouble(i -> (2 * i + 1) / 32.0).toArray();
  }

  DeviceArray floats(double[] values, int... shape) {
    return of(float.class, values, shape);
  }

  DeviceArray of(Class<?> type, double[] values, int... shape) {
    float[] narrow = new float[values.length];
    IntStream.range(0, values.length).forEach(i -> narrow[i] = (float) values[i]);
    return DeviceArray.of(
        device.upload(type == float.class ? narrow : View.of(BFloat16.toBits(narrow), type)),
        shape);
  }

  DeviceArray ints(int... values) {
    return DeviceArray.of(device.upload(values), values.length);
  }

  /** Returns floats that show if they are not overwritten. */
  DeviceArray result(int... shape) {
    DeviceArray array = device.allocateArray(float.class, shape);
    array.fill(Float.NaN);
    return array;
  }

  static float[] read(DeviceArray array) {
    if (array.element() == BFloat16.class) {
      short[] bits = new short[(int) array.length()];
      array.copyTo(View.of(bits, BFloat16.class));
      return BFloat16.toFloats(bits);
    }
    float[] host = new float[(int) array.length()];
    array.copyTo(host);
    return host;
  }
}
