package dev.nereid.suite;

import static dev.nereid.suite.Faults.assertFault;
import static dev.nereid.suite.Faults.assertRefused;
import static dev.nereid.suite.ForEachTest.assertSame;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Device;
import dev.nereid.junit.OnDevices;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Objects;
import java.util.Random;

/** Bodies of {@code forEach} that call methods which the JDK or javac supplies. */
class ForEachJdkTest {
  @OnDevices
  void powersThatJavaGivesExactlyAreExact(Device device) {
    assertSame(device, i -> (long) Math.pow(i % 20 - 9, i / 20));
    assertSame(device, i -> (long) Math.pow(10, i % 19));
    assertSame(device, i -> Double.doubleToLongBits(Math.pow(-2, 11 * i - 1100)));
    assertSame(device, i -> Double.doubleToLongBits(Math.pow(i * 0.37, 1)));
    assertSame(device, i -> (long) Math.pow(i * i, 0.5));
    assertEquals(1093, device.range(7).map(i -> (int) Math.pow(3, i)).sum());
  }

  @OnDevices
  void sortsCopiesAndComparesArrays(Device device) {
    double[] x = new Random(1).doubles(300).toArray();
    x[5] = Double.NaN;
    x[6] = -0.0;
    assertSame(
        device,
        i -> {
          double[] window = new double[40];
          System.arraycopy(x, i, window, i % 3, i % 38);
          Arrays.sort(window);
          System.arraycopy(window, 3, window, i % 7, i % 30);
          char[] letters = {(char) (i * 997), 'a', 0xffff};
          Arrays.sort(letters, i % 2, 3);
          boolean[] flags = {Arrays.equals(new long[] {i % 2, 4}, new long[] {1, 4})};
          return Objects.hash(Arrays.hashCode(window), letters[1], Arrays.hashCode(flags));
        });
    int[][] rows = {{3, -1, 2}, {}, {9, 8}};
    device.forEach(3, r -> Arrays.sort(rows[r]));
    assertArrayEquals(new int[][] {{-1, 2, 3}, {}, {8, 9}}, rows);
    assertFault(() -> device.forEach(3, r -> Arrays.sort(rows[r], 0, 1)), "element 1");
    assertFault(
        () ->
            device.forEach(
                3, r -> System.arraycopy(new int[4], 0, rows[r], 0, 1 - r / 2 * 2 - r % 2)),
        "element 2");
    assertRefused(() -> device.forEach(2, _ -> Arrays.sort(x)), "a race");
  }

  record Cell(int row, float weight) {}

  record Move(Cell from, Cell to, boolean isLast) {}

  @OnDevices
  void comparesAndHashesRecords(Device device) {
    var wanted = new Move(new Cell(1, 0), null, true);
    assertSame(
        device,
        i -> {
          var move = new Move(new Cell(i % 2, 0), i % 3 == 0 ? null : new Cell(i, -0f), i % 5 > 0);
          return 2L * move.hashCode() + (Objects.equals(move, wanted) ? 1 : 0);
        });
  }

  /** With a NaN, it does not equal itself. */
  record Reading(float value) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Reading that && value == that.value;
    }

    @Override
    public int hashCode() {
      return Float.hashCode(value + 0f);
    }
  }

  record Entry(Reading reading, int time) {}

  @OnDevices
  void aRecordsComponentEqualsItself(Device device) {
    var captured = new Entry(new Reading(Float.NaN), 0);
    var twin = new Entry(captured.reading(), 0);
    assertSame(
        device,
        i -> {
          var reading = new Reading(i % 2 == 0 ? Float.NaN : i);
          var entry = new Entry(reading, i);
          return (entry.equals(entry) ? 1 : 0)
              + (entry.equals(new Entry(reading, i + i % 3)) ? 2 : 0)
              + (entry.equals(new Entry(new Reading(reading.value()), i)) ? 4 : 0)
              + (captured.equals(twin) ? 8 : 0)
              + (captured.equals(entry) ? 16 : 0);
        });
  }

  private static boolean survives(float first, int turns) {
    var start = new Reading(first);
    Reading last = start;
    for (int k = 0; k < turns; k++) {
      last = new Reading(first + k);
    }
    return new Entry(last, 0).equals(new Entry(start, 0));
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void failsWhereOnlyALostIdentityCouldTell(Device device) {
    assertSame(device, i -> survives(i, i % 3) ? 1 : 0);
    boolean[] y = new boolean[2];
    assertFault(() -> device.forEach(2, i -> y[i] = survives(Float.NaN, i)), "equal itself");
  }

  /** Has the methods that an IDE writes. */
  static final class Key {
    final int value;

    Key(int value) {
      this.value = value;
    }

    @Override
    public boolean equals(Object other) {
      return this == other || other instanceof Key key && value == key.value;
    }

    @Override
    public int hashCode() {
      return Objects.hash(value);
    }
  }

  @OnDevices
  void comparesReferencesWhereItKnowsTheObjects(Device device) {
    int[] x = new int[1];
    for (int[] y : new int[][] {x, new int[1]}) {
      assertSame(
          device,
          i -> {
            var key = new Key(i % 2);
            return key.hashCode() + (key.equals(new Key(1)) ? 100 : 0) + (x == y ? 1000 : 0);
          });
    }
    assertRefused(
        () ->
            device.forEach(
                1,
                i -> {
                  var first = new Key(0);
                  Key last = first;
                  for (int k = 0; k < i; k++) {
                    last = new Key(0);
                  }
                  x[i] = last.equals(first) ? 1 : 0;
                }),
        "no identity");
  }

  @OnDevices
  void comparesEnumsAndClassifiesCharacters(Device device) {
    assertSame(
        device,
        i -> {
          RoundingMode mode = i % 3 == 0 ? RoundingMode.UP : RoundingMode.FLOOR;
          char letter = (char) (i * (i % 4 + 1));
          return switch (mode) {
            case UP -> Character.isDigit(letter) ? 1 : Character.toUpperCase(letter);
            case RoundingMode other when i > 50 -> other.compareTo(RoundingMode.HALF_UP);
            default -> Character.isLetter(letter) == mode.equals(RoundingMode.FLOOR) ? 2 : 3;
          };
        });
  }
}
