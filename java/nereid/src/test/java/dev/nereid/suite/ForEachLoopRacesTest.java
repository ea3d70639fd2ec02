package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.Body;
import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import java.util.stream.IntStream;

/** Races that the first turn of a body's loop does not show. */
class ForEachLoopRacesTest {
  @OnDevices
  void refusesAReadInALaterTurn(Device device) {
    int[] x = new int[100];
    Body sumsTheRest =
        i -> {
          int sum = 0;
          for (int k = i; k < x.length; k++) {
            sum += x[k];
          }
          x[i] = sum;
        };
    assertRefused(() -> device.forEach(100, sumsTheRest), "element 0 reads [1] of x");
    Body climbs =
        i -> {
          for (int k = i; k > 0; k /= 2) {
            x[i] += x[k];
          }
        };
    assertRefused(() -> device.forEach(100, climbs), "element 2 reads [1] of x");
  }

  @OnDevices
  void refusesAnUpdateInALaterTurn(Device device) {
    float[] x = new float[50];
    float[] y = new float[100];
    Body spreads =
        i -> {
          for (int k = 0; k < 3; k++) {
            y[i + k] += x[i];
          }
        };
    assertRefused(() -> device.forEach(50, spreads), "both update [1] of y", "Atomics.add");
    Body skipsTheFirst =
        i -> {
          for (int k = 0; k < 9; k++) {
            if (k > 0 && x[i] > 0) {
              y[k] += x[i];
            }
          }
        };
    assertRefused(() -> device.forEach(50, skipsTheFirst), "both update [1] of y");
  }

  private static Body fillsRows(int[] y, int pitch, int last) {
    return i -> {
      for (int k = 0; k <= last; k++) {
        y[i * pitch + k] = i;
      }
    };
  }

  private static Body countsBackwards(int[] y, int pitch, int width) {
    return i -> {
      for (int k = width; k > 0; k--) {
        y[i * pitch + width - k]++;
      }
    };
  }

  private static Body fillsBlocks(int[] y, int pitch, int height) {
    return i -> {
      for (int r = 0; r < height; r++) {
        for (int c = 0; c < pitch; c += 2) {
          y[(i * 10 + r) * pitch + c] = i + 1;
        }
      }
    };
  }

  @OnDevices
  void refusesALoopThatGoesOneTurnTooFar(Device device) {
    int[] y = new int[400];
    device.forEach(4, fillsRows(y, 100, 99));
    assertArrayEquals(IntStream.range(0, 400).map(k -> k / 100).toArray(), y);
    assertRefused(() -> device.forEach(3, fillsRows(y, 100, 100)), "both write [100] of y");
    device.forEach(4, countsBackwards(y, 100, 100));
    assertArrayEquals(IntStream.range(0, 400).map(k -> k / 100 + 1).toArray(), y);
    assertRefused(() -> device.forEach(3, countsBackwards(y, 100, 101)), "both update [100]");
    int[] z = new int[400];
    device.forEach(4, fillsBlocks(z, 10, 10));
    assertArrayEquals(IntStream.range(0, 400).map(k -> k % 2 > 0 ? 0 : k / 100 + 1).toArray(), z);
    assertRefused(() -> device.forEach(3, fillsBlocks(z, 10, 11)), "both write [100] of y");
  }

  private static Body strides(int[] y, int step) {
    return i -> {
      for (int k = i; k < y.length; k += step) {
        y[k]++;
      }
    };
  }

  @OnDevices
  void refusesAStrideThatIsShorterThanTheRange(Device device) {
    int[] y = new int[1000];
    device.forEach(64, strides(y, 64));
    assertRefused(() -> device.forEach(64, strides(y, 50)), "both update [50] of y");
    assertArrayEquals(IntStream.range(0, 1000).map(_ -> 1).toArray(), y);
  }

  @OnDevices
  void readsTheDataAgainAtEachLaunch(Device device) {
    int[] starts = {0, 10};
    int[] y = new int[20];
    Body addsARun =
        i -> {
          for (int k = 0; k < 10; k++) {
            y[starts[i] + k] += i + 1;
          }
        };
    device.forEach(2, addsARun);
    device.forEach(2, addsARun);
    starts[1] = 9;
    assertRefused(() -> device.forEach(2, addsARun), "elements 0 and 1 both update [9] of y");
    assertArrayEquals(IntStream.range(0, 20).map(k -> k < 10 ? 2 : 4).toArray(), y);
  }

  private static Body paintsPairs(float[] y, float own, float next) {
    return i -> {
      for (int k = 0; k < 2; k++) {
        y[i + k] = k == 0 ? own : next;
      }
    };
  }

  @OnDevices
  void acceptsStoresThatMeetOnlyWhileTheyAgree(Device device) {
    int[] x = {1, 2, 3, 4, 5};
    int[] y = new int[5];
    device.forEach(
        3,
        i -> {
          for (int k = 0; k < 3; k++) {
            y[i + k] = x[i + k];
          }
        });
    assertArrayEquals(x, y);
    float[] z = new float[3];
    device.forEach(2, paintsPairs(z, 2, 2));
    assertRefused(() -> device.forEach(2, paintsPairs(z, 1, 2)), "both write [1] of y");
    assertArrayEquals(new float[] {2, 2, 2}, z);
  }

  @OnDevices
  void doesNotGuessAtTurnsThatMayNotCome(Device device) {
    int[] lengths = {2, 1, 2};
    int[] y = new int[6];
    device.forEach(
        3,
        i -> {
          for (int k = 0; k < lengths[i]; k++) {
            y[2 * i + k] += 1;
          }
        });
    assertArrayEquals(new int[] {1, 1, 1, 0, 1, 1}, y);
    device.forEach(
        2,
        i -> {
          boolean isMine = i == 0;
          for (int k = 0; k < y.length; k++) {
            if (isMine) {
              y[k] += 10 * (i + 1);
            }
            isMine = !isMine;
          }
        });
    assertArrayEquals(new int[] {11, 21, 11, 20, 11, 21}, y);
    device.forEach(
        2,
        i -> {
          for (int k = 0; k < 5; k++) {
            if (Math.sqrt(k) < 1.2) {
              y[2 * i + k] -= 10;
            }
          }
        });
    assertArrayEquals(new int[] {1, 11, 1, 10, 11, 21}, y);
  }
}
