package dev.nereid.suite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.junit.TestDevice;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** A kernel of {@code tests/triton/kernels.py}, as one release of Triton prints it. */
record Printed(TestDevice device, String release, String text) {
  private static final String RELEASES =
      System.getProperty("nereid.releases", "2.1-raw,2.2,3.0,3.3,3.6-raw,3.6,3.7,3.9");

  /** Spellings are gone before any back end starts, so the CPU alone tries every release. */
  static void forEach(TestDevice device, String name, Consumer<Printed> check) {
    List<Printed> found =
        Arrays.stream(RELEASES.split(","))
            .flatMap(
                release ->
                    Arrays.stream(read(release).split("\n// -----\n"))
                        .filter(
                            text -> text.matches("(?s).*public @" + name + "(_[0-9]\\w*)?\\(.*"))
                        .map(text -> new Printed(device, release, text)))
            .toList();
    assertFalse(found.isEmpty(), name);
    boolean isCpu = device.device().name().equals("cpu");
    for (Printed printed : isCpu ? found : List.of(found.getLast())) {
      assertAll("Triton " + printed.release, () -> check.accept(printed));
    }
  }

  private static String read(String release) {
    try (InputStream stream = Printed.class.getResourceAsStream("triton/" + release + ".ttir")) {
      return new String(stream.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void launch(int programs, Object... arguments) {
    device.launch(Kernel.ofIr(text), Grid.of(programs), arguments);
  }

  static int[] ints(int length, IntUnaryOperator element) {
    return IntStream.range(0, length).map(element).toArray();
  }

  static float[] floats(int length, IntToDoubleFunction element) {
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      values[i] = (float) element.applyAsDouble(i);
    }
    return values;
  }

  /** Seeded whole numbers of at most this magnitude. */
  static int[] someInts(int length, int magnitude) {
    return new Random(length + magnitude)
        .longs(length, -magnitude, magnitude + 1L)
        .mapToInt(v -> (int) v)
        .toArray();
  }

  static float[] someFloats(int length, int magnitude, double unit) {
    int[] whole = someInts(length, magnitude);
    return floats(length, i -> whole[i] * unit);
  }

  static double sum(int count, IntToDoubleFunction term) {
    return IntStream.range(0, count).mapToDouble(term).sum();
  }
}
