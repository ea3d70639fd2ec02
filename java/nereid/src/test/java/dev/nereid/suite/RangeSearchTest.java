package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.Device;
import dev.nereid.IntPipeline;
import dev.nereid.LongPipeline;
import dev.nereid.Queue;
import dev.nereid.junit.OnDevices;
import java.util.Arrays;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** {@code findFirst} and the matches stop where a sequential stream would. */
class RangeSearchTest {
  @OnDevices({"cuda", "cpu", "interpreter"})
  void aRangeThatNoDeviceCouldFinish(Device device) {
    LongPipeline endless = device.rangeLong(1L << 52);
    LongPipeline.Predicate isLarge = i -> i * i > 1_000_000_000_000L;
    assertEquals(OptionalLong.of(1_000_001), endless.filter(isLarge).findFirst());
    assertTrue(endless.anyMatch(isLarge));
    assertFalse(endless.noneMatch(isLarge));
    assertFalse(endless.allMatch(i -> i < 77_777));
    assertTrue(endless.anyMatch(i -> 100 / (5000 - i) > 99));
  }

  @OnDevices({"cuda", "cpu"})
  void theFirstOfManyWinsWhereverItLies(Device device) {
    int n = 40_000_003;
    for (int first : new int[] {0, 1023, 1024, 8191, 8192, 20_000_001, n - 1, n}) {
      assertEquals(
          first < n ? OptionalDouble.of(-first) : OptionalDouble.empty(),
          device.range(n).filter(i -> i >= first).mapToDouble(i -> -i).findFirst());
    }
  }

  @OnDevices
  void onlyAFailureBeforeTheResultCounts(Device device) {
    int[] x = new int[3000];
    IntPipeline tooFar = device.range(5000).map(i -> x[i]);
    assertFault(tooFar.filter(RangeSearchTest::isSeven)::findFirst, "element 3000");
    x[2999] = 7;
    assertEquals(OptionalInt.of(7), tooFar.filter(RangeSearchTest::isSeven).findFirst());
  }

  private static boolean isSeven(int value) {
    return value == 7;
  }

  @OnDevices({"cuda", "cpu"})
  void anEarlierLaunchsFaultIsNotLost(Device device) {
    Buffer three = device.allocate(int.class, 3);
    Queue queue = device.queue();
    assertFault(
        () -> {
          queue.forEach(4, i -> three.setInt(i, 1));
          queue.range(9).anyMatch(i -> i == 0);
        },
        "element 3");
  }

  @OnDevices({"cuda", "cpu", "interpreter"})
  void stepsThatWriteRunForEveryElement(Device device) {
    int[] visits = new int[100_000];
    assertTrue(device.range(visits.length).anyMatch(i -> ++visits[i] > 0));
    assertTrue(Arrays.stream(visits).allMatch(count -> count == 1));
  }
}
