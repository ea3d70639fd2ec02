package dev.nereid.suite;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.Groups.Statistic;
import dev.nereid.NereidException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** What the algorithms do when the device has no room for their scratch memory. */
class ShortageTest {
  /** Nothing touches these buffers, so they take only addresses. The caller must keep them. */
  private static List<Buffer> useUp(Device device) {
    var ballast = new ArrayList<Buffer>();
    for (long bytes = 1L << 32; bytes >= 1 << 21; ) {
      try {
        ballast.add(device.allocate(byte.class, bytes));
      } catch (NereidException full) {
        bytes /= 2;
      }
    }
    return ballast;
  }

  @Test
  void theErrorIsClearAndNothingChanges() {
    int[] original = new Random(1).ints(1 << 21).toArray();
    try (Device device = Device.open("cpu")) {
      var algorithms = device.algorithms();
      Buffer[] columns = {
        device.upload(original), device.upload(original), device.upload(original)
      };
      List<Buffer> ballast = useUp(device);
      for (Executable call :
          List.<Executable>of(
              () -> algorithms.sort(columns[0]),
              () -> algorithms.sort(columns[0], columns[1]),
              () -> algorithms.argsort(columns[0], columns[1]),
              () -> algorithms.topK(columns[0], columns[1], columns[2]),
              () -> algorithms.groupBy(columns[0], columns[1], Statistic.SUM),
              () -> algorithms.histogram(original, columns[1]))) {
        String message = assertThrows(NereidException.class, call).getMessage();
        assertTrue(message.contains("more bytes on the device"), message);
        for (Buffer column : columns) {
          int[] found = new int[original.length];
          column.copyTo(found);
          assertArrayEquals(original, found);
        }
      }
      ballast.getFirst().close();
      algorithms.sort(columns[0]);
      assertTrue(columns[0].getInt(0) < columns[0].getInt(original.length - 1));
    }
  }
}
