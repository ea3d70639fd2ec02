package dev.nereid.bench.nereid;

import static dev.nereid.bench.nereid.Stopwatch.meanOfMiddleHalf;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class StopwatchTest {
  @Test
  void alternatingTimesAreAveragedAndOutliersAreNot() {
    assertEquals(9.5, meanOfMiddleHalf(List.of(9.0, 10.0, 9.0, 10.0, 1.0, 10.0, 9.0, 500.0)));
    assertEquals(2, meanOfMiddleHalf(List.of(70.0, 1.0, 2.0)));
    assertEquals(3, meanOfMiddleHalf(List.of(3.0)));
  }
}
