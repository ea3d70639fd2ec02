package dev.nereid.examples.models;

import static dev.nereid.Triton.programId;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Grid;
import dev.nereid.junit.OnDevices;
import java.util.Random;

class WeightMatrixTest {
  @CodeReflection
  static void unpack(WeightMatrix matrix, DeviceArray out) {
    out.tiled(4, 64)
        .store(matrix.load(4 * programId(0), 4, programId(1), 64), programId(0), programId(1));
  }

  /** Only the weight opposite a group's largest can be a whole step away, as there is no 8. */
  @OnDevices({"cuda", "cpu"})
  void halfBytesRoundToTheNearestStepOfTheirGroup(Device device) {
    int rows = 5;
    int columns = 99;
    var random = new Random(1);
    float[] weights = new float[rows * columns];
    for (int i = columns; i < weights.length; i++) {
      weights[i] = random.nextFloat(-1, 1) * (1 << i % columns / WeightMatrix.GROUP * 3);
    }
    try (var memory = new Allocations(device)) {
      var matrix = WeightMatrix.allocate(memory, WeightType.INT4, rows, columns);
      matrix.fill(device, memory.upload(weights, rows, columns));
      DeviceArray out = memory.zeros(float.class, rows, columns);
      device.launch(Grid.of(2, 2), () -> unpack(matrix, out));
      float[] got = new float[weights.length];
      out.copyTo(got);
      for (int i = 0; i < got.length; i++) {
        int first = i % columns / WeightMatrix.GROUP * WeightMatrix.GROUP;
        double step = 0;
        for (int j = first; j < Math.min(first + WeightMatrix.GROUP, columns); j++) {
          step = Math.max(step, Math.abs(weights[i / columns * columns + j]) / 8);
        }
        assertEquals(weights[i], got[i], step * (Math.abs(weights[i]) > 7.4 * step ? 1.04 : 0.51));
      }
    }
  }
}
