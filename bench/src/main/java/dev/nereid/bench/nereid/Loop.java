package dev.nereid.bench.nereid;

import dev.nereid.Body;
import dev.nereid.Buffer;
import dev.nereid.Device;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A plain Java loop with its data, written over arrays and over buffers.
 *
 * @param output the array that it writes
 * @param sample how many elements the JVM runs for a reference
 */
record Loop(Object output, int sample, Consumer<Runner> overArrays, OverBuffers overBuffers) {
  interface OverBuffers {
    Runnable on(Device device, Function<Object, Buffer> upload);
  }

  /** A way to run a body for the indices of a range. */
  interface Runner {
    void forEach(int n, Body body);

    void forEach(int rows, int columns, Body.Of2 body);
  }

  record OnDevice(Device device) implements Runner {
    @Override
    public void forEach(int n, Body body) {
      device.forEach(n, body);
    }

    @Override
    public void forEach(int rows, int columns, Body.Of2 body) {
      device.forEach(rows, columns, body);
    }
  }

  record InStream() implements Runner {
    @Override
    public void forEach(int n, Body body) {
      IntStream.range(0, n).parallel().forEach(body::run);
    }

    @Override
    public void forEach(int rows, int columns, Body.Of2 body) {
      forEach(
          rows,
          row -> {
            for (int column = 0; column < columns; column++) {
              body.run(row, column);
            }
          });
    }
  }

  /** Runs about {@code count} elements once each, with the first and the last among them. */
  record Sampled(int count) implements Runner {
    @Override
    public void forEach(int n, Body body) {
      var random = new SplittableRandom(0);
      int gaps = Math.max(1, n / count * 2 - 1);
      for (long i = 0; i < n - 1; i += gaps == 1 ? 1 : 1 + random.nextInt(gaps)) {
        body.run((int) i);
      }
      body.run(n - 1);
    }

    @Override
    public void forEach(int rows, int columns, Body.Of2 body) {
      forEach(rows * columns, i -> body.run(i / columns, i % columns));
    }
  }
}
