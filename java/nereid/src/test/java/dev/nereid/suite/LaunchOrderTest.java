package dev.nereid.suite;

import static dev.nereid.Triton.numPrograms;
import static dev.nereid.Triton.programId;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Device;
import dev.nereid.DeviceArray;
import dev.nereid.Graph;
import dev.nereid.Grid;
import dev.nereid.junit.OnDevices;
import java.util.stream.IntStream;

/** A launch sees all that the earlier ones wrote, although a card may begin it before they end. */
class LaunchOrderTest {
  private static final int TILE = 256;

  /** Each program reads what another wrote, and the first reads the last one's. */
  @CodeReflection
  static void mirror(DeviceArray from, DeviceArray to) {
    int other = numPrograms(0) - 1 - programId(0);
    to.tiled(TILE).store(from.tiled(TILE).load(other).add(1), programId(0));
  }

  private static void mirrorElements(Device device, DeviceArray from, DeviceArray to) {
    int n = from.size(0);
    device.forEach(
        n, i -> to.setInt(i, from.getInt((n / TILE - 1 - i / TILE) * TILE + i % TILE) + 1));
  }

  @OnDevices({"cuda", "sim:sm_90a"})
  void eachLaunchReadsWhatTheLastWrote(Device device) {
    boolean isCard = device.name().startsWith("cuda");
    int trips = isCard ? 100 : 2;
    for (int tiles : isCard ? new int[] {1, 100, 700, 20_000} : new int[] {3}) {
      int[] values = IntStream.range(0, tiles * TILE).toArray();
      try (DeviceArray a = DeviceArray.of(device.upload(values), values.length);
          DeviceArray b = device.allocateArray(int.class, values.length)) {
        Runnable thereAndBack =
            () -> {
              for (int trip = 0; trip < trips; trip++) {
                device.launch(Grid.of(tiles), () -> mirror(a, b));
                mirrorElements(device, b, a);
              }
            };
        try (Graph graph = device.capture(thereAndBack)) {
          graph.launch();
          graph.launch();
          thereAndBack.run();
          graph.launch();
        }
        a.copyTo(values);
        assertArrayEquals(
            IntStream.range(0, values.length).map(i -> i + 8 * trips).toArray(), values);
      }
    }
  }
}
