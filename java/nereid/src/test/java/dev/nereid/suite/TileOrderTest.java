package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.suite.Faults.assertFault;
import static dev.nereid.suite.Keys.order;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.CompileException;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;

/** The stable orders of a tile: {@code argsort}, {@code argtopk} and {@code countingSort}. */
class TileOrderTest {
  @CodeReflection
  static void indices(Ptr a, Ptr out) {
    Tensor x = Sink.tile(a, 4, 16);
    Sink sink = Sink.of(out);
    sink.put(x.argsort());
    sink.put(x.argsort(0, true));
    sink.put(x.argtopk(4));
  }

  @OnDevices(types = {byte.class, int.class, long.class, float.class, double.class})
  void equalElementsKeepTheirOrder(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers a = Numbers.shuffledEdges(type, 64, 1);
    Comparator<Number> less =
        type.isFloating()
            ? Comparator.comparingDouble(Number::doubleValue)
            : Comparator.comparingLong(Number::longValue);
    try (Results results = new Results(256)) {
      device.launch(Kernel.of(TileOrderTest.class, "indices"), Grid.of(1), a.view(), results.out);
      results.expect(
          "rows",
          64,
          i -> order(16, Comparator.comparing(c -> a.get(i / 16 * 16 + c), less))[i % 16]);
      results.expect(
          "columns, descending",
          64,
          i ->
              order(4, Comparator.comparing(r -> a.get(r * 16 + i % 16), less.reversed()))[i / 16]);
      results.expect(
          "top",
          16,
          i -> order(16, Comparator.comparing(c -> a.get(i / 4 * 16 + c), less.reversed()))[i % 4]);
    }
  }

  @CodeReflection
  static void byDigit(Ptr digits, Ptr order, Ptr odd, @Constant int size, @Constant int bins) {
    Tensor i = arange(0, size);
    Tensor digit = load(digits.add(i));
    Tensor[] sorted = countingSort(digit, bins, i.to(long.class), digit.and(1).ne(0));
    store(order.add(i), sorted[0].to(int.class));
    store(odd.add(i), sorted[1]);
  }

  @Everywhere
  void countingSortIsStable(TestDevice device) {
    Kernel kernel = Kernel.of(TileOrderTest.class, "byDigit");
    var random = new Random(1);
    for (int[] shape : new int[][] {{1, 1}, {8, 4}, {128, 1024}, {512, 64}}) {
      int size = shape[0];
      int bins = shape[1];
      for (int least : new int[] {0, Math.max(bins - 3, 0), bins - 1}) {
        int[] digits = random.ints(size, least, bins).toArray();
        int[] order = new int[size];
        boolean[] odd = new boolean[size];
        device.launch(kernel, Grid.of(1), digits, order, odd, size, bins);
        assertArrayEquals(order(size, Comparator.comparing(i -> digits[i])), order);
        assertTrue(IntStream.range(0, size).allMatch(i -> odd[i] == (digits[order[i]] % 2 == 1)));
      }
    }
  }

  @OnDevices
  void aDigitOutsideItsBinsFails(TestDevice device) {
    Kernel kernel = Kernel.of(TileOrderTest.class, "byDigit");
    int[] digits = {0, 1, 2, 3, 4, 0, 0, 0};
    assertFault(
        () -> device.launch(kernel, Grid.of(1), digits, new int[8], new boolean[8], 8, 4),
        "outside its 4 bins");
    CompileException refusal =
        assertThrows(
            CompileException.class,
            () -> device.launch(kernel, Grid.of(1), digits, new int[8], new boolean[8], 8, 1025));
    assertTrue(refusal.getMessage().contains("from 1 to 1024"));
  }
}
