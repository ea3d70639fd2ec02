package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Matrix products. Small whole operands make every result exact, so any misplaced element shows.
 */
class DotTest {
  @CodeReflection
  private static int[][] shapes() {
    return new int[][] {{16, 8, 16}, {64, 32, 64}, {1, 16, 32}, {2, 1, 4}, {32, 64, 1}};
  }

  @CodeReflection
  static void products(Ptr a, Ptr b, Ptr out) {
    Sink sink = Sink.of(out);
    for (int[] mnk : shapes()) {
      sink.put(dot(Sink.tile(a, mnk[0], mnk[2]), Sink.tile(b, mnk[2], mnk[1])));
    }
    Tensor batch = dot(Sink.tile(a, 2, 16, 32), Sink.tile(b, 2, 32, 16));
    sink.put(dot(Sink.tile(a, 2, 32, 16).trans(), Sink.tile(b, 2, 16, 32).trans(), batch));
  }

  @OnDevices(
      warps = {1, 4, 8},
      types = {
        byte.class,
        Float8E4M3.class,
        Float8E5M2.class,
        Float16.class,
        BFloat16.class,
        float.class,
        double.class
      })
  void anyShapeInEveryType(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    int magnitude = type == Type.BYTE ? 127 : 7;
    Numbers a = Numbers.small(type, 4096, magnitude, 1);
    Numbers b = Numbers.small(type, 4096, magnitude, 2);
    try (Results results = new Results(8192)) {
      device.launch(
          Kernel.of(DotTest.class, "products"), Grid.of(1), a.view(), b.view(), results.out);
      for (int[] mnk : shapes()) {
        int n = mnk[1];
        int k = mnk[2];
        results.expect(
            Arrays.toString(mnk),
            mnk[0] * n,
            i -> type.accumulator().cast(inner(a, i / n * k, 1, b, i % n, n, k)),
            _ -> 0);
      }
      results.expect(
          "batched, transposed and accumulated",
          512,
          i -> {
            int batch = i / 256 * 512;
            int row = i / 16 % 16;
            return type.accumulator()
                .cast(
                    inner(a, batch + row * 32, 1, b, batch + i % 16, 16, 32)
                        + inner(a, batch + row, 16, b, batch + i % 16 * 32, 1, 32));
          },
          _ -> 0);
    }
  }

  @CodeReflection
  static void batches(Ptr a, Ptr b, Ptr out) {
    Sink sink = Sink.of(out);
    sink.put(dot(Sink.tile(a, 2, 64, 32), Sink.tile(b, 2, 32, 16)));
    sink.put(dot(Sink.tile(a, 4, 32, 8).trans(), Sink.tile(b, 4, 64, 32).trans()));
  }

  /** An H100 gives each of these matrices to a group of four warps. */
  @OnDevices(
      warps = {4, 8, 16},
      types = {byte.class, Float16.class})
  void batchesOfLargeMatrices(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Type sum = type.accumulator();
    Numbers a = Numbers.small(type, 8192, 7, 1);
    Numbers b = Numbers.small(type, 8192, 7, 2);
    try (Results results = new Results(4096)) {
      device.launch(
          Kernel.of(DotTest.class, "batches"), Grid.of(1), a.view(), b.view(), results.out);
      results.expect(
          "as they lie",
          2048,
          i -> sum.cast(inner(a, i / 16 * 32, 1, b, i / 1024 * 512 + i % 16, 16, 32)),
          _ -> 0);
      results.expect(
          "transposed",
          2048,
          i ->
              sum.cast(
                  inner(a, i / 512 * 256 + i / 64 % 8, 8, b, i / 512 * 2048 + i % 64 * 32, 1, 32)),
          _ -> 0);
    }
  }

  static double inner(Numbers a, int i, int aStep, Numbers b, int j, int bStep, int count) {
    double sum = 0;
    for (int k = 0; k < count; k++) {
      sum += a.real(i + k * aStep) * b.real(j + k * bStep);
    }
    return sum;
  }

  @CodeReflection
  static void precisions(Ptr a, Ptr b, Ptr out) {
    Tensor x = Sink.tile(a, 64, 32);
    Tensor y = Sink.tile(b, 32, 16);
    Sink sink = Sink.of(out);
    sink.put(dot(x, y));
    sink.put(dot(x, y, Precision.TF32));
    sink.put(dot(x, y, full(float.class, 3, 64, 16), Precision.TF32));
  }

  @Everywhere
  void floatsAreIeeeUnlessTf32IsAskedFor(TestDevice device) {
    var random = new Random(1);
    Numbers a = Numbers.of(Type.FLOAT, 2048, _ -> random.nextDouble(1, 2));
    Numbers b = Numbers.of(Type.FLOAT, 512, _ -> random.nextDouble(1, 2));
    double[] exact = new double[1024];
    Arrays.setAll(exact, i -> inner(a, i / 16 * 32, 1, b, i % 16, 16, 32));
    try (Results results = new Results(3072)) {
      device.launch(
          Kernel.of(DotTest.class, "precisions"), Grid.of(1), a.view(), b.view(), results.out);
      results.expect("IEEE", 1024, i -> exact[i], i -> exact[i] * 32 * 0x1p-24);
      results.expect("TF32", 1024, i -> exact[i], i -> exact[i] * 0x1p-9);
      results.expect("TF32 onto a tile", 1024, i -> exact[i] + 3, i -> exact[i] * 0x1p-9);
    }
  }

  @CodeReflection
  static void square(Ptr a, Ptr b, Ptr out) {
    Sink.of(out).put(dot(Sink.tile(a, 64, 64), Sink.tile(b, 64, 64)));
  }

  @OnDevices(
      types = {Float8E4M3.class, Float8E5M2.class, Float16.class, BFloat16.class, float.class})
  void edgeValuesPassThroughTheIdentity(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    long[] edges = type.edges();
    Numbers a = Numbers.ofBits(type, 4096, i -> i % 65 == 0 ? edges[i / 65 % 32] : 0);
    Numbers b = Numbers.of(type, 4096, i -> i % 65 == 0 ? 1 : 0);
    try (Results results = new Results(4096)) {
      device.launch(
          Kernel.of(DotTest.class, "square"), Grid.of(1), a.view(), b.view(), results.out);
      results.expect("product", 4096, i -> inner(a, i / 64 * 64, 1, b, i % 64, 64, 64), _ -> 0);
    }
  }

  @CodeReflection
  static void chain(Ptr a, Ptr b, Ptr weights, Ptr out) {
    Tensor scores = dot(Sink.tile(a, 64, 32), Sink.tile(b, 32, 32).trans());
    Tensor shifted = scores.sub(max(scores, 1, true)).to(a.elementType());
    Sink sink = Sink.of(out);
    sink.put(dot(shifted, Sink.tile(b, 32, 32)));
    sink.put(sum(scores, 0));
    sink.put(dot(Sink.tile(a, 64, 32), Sink.tile(weights, 32, 32)).trans());
    sink.put(cumsum(scores, 1));
  }

  @OnDevices(
      warps = {1, 4, 8},
      types = {Float16.class, BFloat16.class})
  void productsFeedReductionsAndOtherProducts(TestDevice device, Class<?> element) {
    Numbers a = Numbers.small(Type.of(element), 2048, 2, 1);
    Numbers b = Numbers.small(Type.of(element), 1024, 2, 2);
    Numbers weights = Numbers.small(Type.BYTE, 1024, 127, 3);
    Numbers scores =
        Numbers.of(Type.FLOAT, 2048, i -> inner(a, i / 32 * 32, 1, b, i % 32 * 32, 1, 32));
    Lines rows = new Lines(1, 64, 32);
    Numbers shifted =
        Numbers.of(
            a.type,
            2048,
            i -> scores.real(i) - rows.through(i).mapToDouble(scores::real).max().orElseThrow());
    try (Results results = new Results(8192)) {
      device.launch(
          Kernel.of(DotTest.class, "chain"),
          Grid.of(1),
          a.view(),
          b.view(),
          weights.view(),
          results.out);
      results.expect(
          "second product", 2048, i -> inner(shifted, i / 32 * 32, 1, b, i % 32, 32, 32), _ -> 0);
      results.expect(
          "column sums",
          32,
          i -> new Lines(0, 64, 32).line(i).mapToDouble(scores::real).sum(),
          _ -> 0);
      results.expect(
          "byte weights", 2048, i -> inner(a, i % 64 * 32, 1, weights, i / 64, 32, 32), _ -> 0);
      results.expect(
          "cumsum",
          2048,
          i -> IntStream.rangeClosed(i / 32 * 32, i).mapToDouble(scores::real).sum(),
          _ -> 0);
    }
  }
}
