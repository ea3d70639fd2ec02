package dev.nereid.internal.ffi;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.lang.foreign.MemorySegment;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ChangesTest {
  @Test
  void exactlyTheChangedElementsAreWritten() {
    var random = new Random(1);
    for (int trial = 0; trial < 2000; trial++) {
      int width = 1 << random.nextInt(4);
      var original = new byte[width * random.nextInt(700)];
      random.nextBytes(original);
      byte[] result = original.clone();
      var actual = new byte[original.length];
      random.nextBytes(actual);
      byte[] expected = actual.clone();
      double turns = Math.pow(random.nextDouble(), 6);
      boolean changes = random.nextBoolean();
      for (int at = 0; at < original.length; at += width) {
        changes ^= random.nextDouble() < turns;
        if (changes) {
          result[at + random.nextInt(width)] ^= (byte) (1 << random.nextInt(8));
          System.arraycopy(result, at, expected, at, width);
        }
      }
      Changes.copy(
          MemorySegment.ofArray(result),
          MemorySegment.ofArray(original),
          MemorySegment.ofArray(actual),
          width);
      assertArrayEquals(expected, actual, "trial " + trial);
    }
  }
}
