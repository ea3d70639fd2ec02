package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;
import static dev.nereid.junit.KernelAssertions.assertClose;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.Triton;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Reductions, scans, sorting and histograms. */
class ReductionTest {
  private static final Comparator<Number> ORDER =
      (a, b) ->
          a instanceof Long
              ? Long.compare(a.longValue(), b.longValue())
              : Double.compare(a.doubleValue(), b.doubleValue());

  @CodeReflection
  static void folds(Ptr small, Ptr edges, Ptr out) {
    Tensor s = Sink.tile(small, 8, 64);
    Tensor e = Sink.tile(edges, 8, 64);
    Sink sink = Sink.of(out);
    for (int axis : staticRange(0, 2)) {
      sink.put(sum(s, axis));
      sink.put(max(e, axis));
      sink.put(min(e, axis));
      sink.put(argmax(e, axis));
      sink.put(argmin(e, axis));
    }
    sink.put(sum(s));
    sink.put(cumsum(s, 1));
    sink.put(max(s));
    sink.put(argmin(s));
    // Two operands have one sum and one product, whatever the order.
    Tensor pairs = Sink.tile(edges, 64, 2);
    sink.put(sum(pairs, 1));
    sink.put(cumprod(pairs, 1));
    sink.put(reduce(pairs, 1, Triton::minimum));
    sink.put(associativeScan(pairs, 0, (earlier, _) -> earlier, true));
    if (!Sink.isFloating(e)) {
      sink.put(xorSum(e, 1));
      if (e.elementType() != long.class) {
        sink.put(histogram(e, 8, e.ge(0).and(e.lt(8))));
      }
    }
  }

  @InEveryType
  void foldsInEveryType(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers s = Numbers.small(type, 512, 120, 1);
    Numbers edges = Numbers.shuffledEdges(type, 512, 2);
    // NaN would win nearly every row, so only the first two keep theirs.
    Numbers e = Numbers.ofBits(type, 512, i -> i < 128 || !isNan(edges.get(i)) ? edges.bits(i) : 0);
    try (Results results = new Results(2048)) {
      Kernel kernel = Kernel.of(ReductionTest.class, "folds");
      device.launch(kernel, Grid.of(1), s.view(), e.view(), results.out);
      for (int axis = 0; axis < 2; axis++) {
        Lines lines = new Lines(axis, 8, 64);
        int n = lines.count();
        results.expect("sum" + lines, n, i -> total(s, lines.line(i)));
        results.expect("max" + lines, n, i -> type.cast(extreme(e, lines.line(i), 1)));
        results.expect("min" + lines, n, i -> type.cast(extreme(e, lines.line(i), -1)));
        results.expect("argmax" + lines, n, i -> firstExtreme(e, lines, i, 1));
        results.expect("argmin" + lines, n, i -> firstExtreme(e, lines, i, -1));
      }
      results.expect("sum of all", 1, _ -> total(s, IntStream.range(0, 512)));
      results.expect("cumsum", 512, i -> total(s, IntStream.rangeClosed(i / 64 * 64, i)));
      results.expect("max of all", 1, _ -> extreme(s, IntStream.range(0, 512), 1));
      results.expect("argmin of all", 1, _ -> firstExtreme(s, new Lines(0, 512), 0, -1));
      expectOfPairs(results, e);
      if (!type.isFloating()) {
        Lines rows = new Lines(1, 8, 64);
        results.expect(
            "xorSum", 8, i -> rows.line(i).mapToLong(e::integer).reduce(0, (a, b) -> a ^ b));
      }
      if (!type.isFloating() && type != Type.LONG) {
        results.expect(
            "histogram", 8, i -> IntStream.range(0, 512).filter(k -> e.integer(k) == i).count());
      }
    }
  }

  private static void expectOfPairs(Results results, Numbers e) {
    Type wide = e.type.accumulator();
    IntFunction<Number> sum =
        wide.isFloating() ? i -> e.real(i) + e.real(i + 1) : i -> e.integer(i) + e.integer(i + 1);
    IntFunction<Number> product =
        wide.isFloating() ? i -> e.real(i) * e.real(i - 1) : i -> e.integer(i) * e.integer(i - 1);
    results.expect("sum of edges", 64, i -> wide.cast(sum.apply(2 * i)), _ -> 0);
    results.expect("cumprod", 128, i -> wide.cast(i % 2 == 0 ? e.get(i) : product.apply(i)));
    results.expect("reduce", 64, i -> e.type.cast(extreme(e, IntStream.of(2 * i, 2 * i + 1), -1)));
    results.expect("reverse scan", 128, i -> e.get(126 + i % 2));
  }

  private static boolean isNan(Number value) {
    return Double.isNaN(value.doubleValue());
  }

  private static Number total(Numbers x, IntStream line) {
    return x.type.accumulator().cast(line.mapToLong(x::integer).sum());
  }

  private static Number extreme(Numbers x, IntStream line, int direction) {
    return line.mapToObj(x::get)
        .reduce((a, b) -> isNan(a) || !isNan(b) && direction * ORDER.compare(a, b) >= 0 ? a : b)
        .orElseThrow();
  }

  private static int firstExtreme(Numbers x, Lines lines, int n, int direction) {
    Number best = extreme(x, lines.line(n), direction);
    return lines
        .line(n)
        .filter(i -> x.get(i).equals(best))
        .map(lines::position)
        .findFirst()
        .orElseThrow();
  }

  @CodeReflection
  private static int[][] shapes() {
    return new int[][] {{1}, {2}, {1024}, {1, 32}, {128, 2}, {4, 256}, {2, 8, 4}, {4, 2, 16, 8}};
  }

  @CodeReflection
  static void sums(Ptr a, Ptr out) {
    Sink sink = Sink.of(out);
    for (int[] shape : shapes()) {
      Tensor x = Sink.tile(a, shape);
      for (int axis : staticRange(0, shape.length)) {
        sink.put(x.sub(sum(x, axis, true)));
      }
    }
  }

  @Everywhere
  void sumsBroadcastBackAlongEveryAxis(TestDevice device) {
    int[] a = new Random(1).ints(1024).toArray();
    try (Results results = new Results(8192)) {
      device.launch(Kernel.of(ReductionTest.class, "sums"), Grid.of(1), a, results.out);
      for (Lines lines : allLines()) {
        results.expect(
            "sum" + lines, lines.size(), i -> a[i] - lines.through(i).map(k -> a[k]).sum());
      }
    }
  }

  private static List<Lines> allLines() {
    return Arrays.stream(shapes())
        .flatMap(shape -> IntStream.range(0, shape.length).mapToObj(axis -> new Lines(axis, shape)))
        .toList();
  }

  /** Composes {@code x -> f[0] * x + f[1]} with a later such map, which does not commute. */
  @CodeReflection
  private static Tensor[] compose(Tensor[] f, Tensor[] g) {
    return new Tensor[] {f[0].mul(g[0]), f[1].mul(g[0]).add(g[1])};
  }

  @CodeReflection
  static void recurrences(Ptr a, Ptr b, Ptr out) {
    Sink sink = Sink.of(out);
    for (int[] shape : shapes()) {
      Tensor[] maps = {Sink.tile(a, shape), Sink.tile(b, shape)};
      for (int axis : staticRange(0, shape.length)) {
        sink.put(associativeScan(maps, axis, ReductionTest::compose, shape[0] == 4)[1]);
      }
    }
  }

  @Everywhere
  void scansKeepTheirOrderAlongEveryAxis(TestDevice device) {
    int[] a = new Random(1).ints(1024).map(x -> x | 1).toArray();
    int[] b = new Random(2).ints(1024).toArray();
    try (Results results = new Results(8192)) {
      device.launch(Kernel.of(ReductionTest.class, "recurrences"), Grid.of(1), a, b, results.out);
      for (Lines lines : allLines()) {
        boolean reverse = lines.shape()[0] == 4;
        results.expect(
            (reverse ? "reverse scan" : "scan") + lines,
            lines.size(),
            i -> {
              int[] line = lines.through(i).filter(k -> reverse ? k >= i : k <= i).toArray();
              return IntStream.range(0, line.length)
                  .map(k -> line[reverse ? line.length - 1 - k : k])
                  .reduce(0, (x, k) -> a[k] * x + b[k]);
            });
      }
    }
  }

  @CodeReflection
  static void functions(Ptr a, int modulus, Ptr out) {
    Tensor x = Sink.tile(a, 16, 32);
    Sink sink = Sink.of(out);
    sink.put(reduce(x, 1, Triton::or));
    sink.put(reduce(x, 0, (p, q) -> p.add(q).mod(modulus)));
    sink.put(reduce(x, -1, (p, q) -> p.intValue() > q.intValue() ? p : q));
    sink.put(associativeScan(x, 1, Tensor::maximum));
    sink.put(cumprod(x.or(1), 0, true));
    sink.put(xorSum(x));
    sink.put(argmax(x));
    sink.put(min(x));
    sink.put(sum(x.gt(50), 1));
    sink.put(histogram(x, 64, x.ge(0).and(x.lt(64))));
    sink.put(histogram(x.sub(3), 2, x.eq(3)));
    int steps = 0;
    for (int i = 0; i < max(x).intValue(); i += 7) {
      steps += sum(x.eq(i)).intValue() > 4 ? 2 : 1;
    }
    sink.put(full(int.class, steps));
  }

  @Everywhere
  void functionsCombineAndScalarsSteer(TestDevice device) {
    int[] a = new Random(1).ints(512, 0, 100).toArray();
    Lines rows = new Lines(1, 16, 32);
    Lines columns = new Lines(0, 16, 32);
    int greatest = Arrays.stream(a).max().orElseThrow();
    IntUnaryOperator count = value -> (int) Arrays.stream(a).filter(x -> x == value).count();
    try (Results results = new Results(2048)) {
      device.launch(Kernel.of(ReductionTest.class, "functions"), Grid.of(1), a, 101, results.out);
      results.expect("or", 16, i -> rows.line(i).reduce(0, (x, k) -> x | a[k]));
      results.expect("capture", 32, i -> columns.line(i).map(k -> a[k]).sum() % 101);
      results.expect("branch", 16, i -> rows.line(i).reduce(0, (x, k) -> Math.max(x, a[k])));
      results.expect(
          "running max", 512, i -> Arrays.stream(a, i / 32 * 32, i + 1).max().orElseThrow());
      results.expect(
          "cumprod",
          512,
          i -> columns.through(i).filter(k -> k >= i).reduce(1, (x, k) -> x * (a[k] | 1)));
      results.expect("xorSum", 1, _ -> Arrays.stream(a).reduce(0, (x, y) -> x ^ y));
      results.expect("argmax", 1, _ -> Arrays.stream(a).boxed().toList().indexOf(greatest));
      results.expect("min", 1, _ -> Arrays.stream(a).min().orElseThrow());
      results.expect("count", 16, i -> rows.line(i).filter(k -> a[k] > 50).count());
      results.expect("histogram", 64, count::applyAsInt);
      results.expect("masked histogram", 2, i -> i == 0 ? count.applyAsInt(3) : 0);
      results.expect(
          "loop",
          1,
          _ ->
              IntStream.iterate(0, i -> i < greatest, i -> i + 7)
                  .map(i -> count.applyAsInt(i) > 4 ? 2 : 1)
                  .sum());
    }
  }

  @CodeReflection
  static void sorts(Ptr a, Ptr out) {
    Tensor x = Sink.tile(a, 4, 32);
    Sink sink = Sink.of(out);
    sink.put(sort(x));
    sink.put(topk(x, 2, 0));
  }

  @InEveryType
  void sortingIsArraysSort(TestDevice device, Class<?> element) {
    Numbers a = Numbers.shuffledEdges(Type.of(element), 128, 1);
    try (Results results = new Results(256)) {
      device.launch(Kernel.of(ReductionTest.class, "sorts"), Grid.of(1), a.view(), results.out);
      results.expect("sort", 128, i -> sorted(a, new Lines(1, 4, 32).through(i)).get(i % 32));
      results.expect("topk", 64, i -> sorted(a, new Lines(0, 4, 32).through(i)).get(3 - i / 32));
    }
  }

  private static List<Number> sorted(Numbers x, IntStream line) {
    return line.mapToObj(x::get).sorted(ORDER).toList();
  }

  @CodeReflection
  static void longSort(Ptr a) {
    store(a.add(arange(0, 512)), sort(Sink.tile(a, 512), 0, true));
  }

  @Everywhere
  void sortingCrossesWarps(TestDevice device) {
    int[] a = new Random(1).ints(512).toArray();
    int[] descending = Arrays.stream(a).map(x -> ~x).sorted().map(x -> ~x).toArray();
    device.launch(Kernel.of(ReductionTest.class, "longSort"), Grid.of(1), a);
    assertArrayEquals(descending, a);
  }

  @CodeReflection
  static void rowSums(Ptr a, Ptr out) {
    store(out.offset(programId(0)), sum(Sink.tile(a.offset(programId(0) * 2048), 2048)));
  }

  @Everywhere
  void floatSumsAreAccurateAndRepeatBitForBit(TestDevice device) {
    var random = new Random(1);
    Numbers a = Numbers.of(Type.FLOAT, 8 * 2048, _ -> random.nextGaussian());
    float[] first = new float[8];
    float[] second = new float[8];
    device.launch(Kernel.of(ReductionTest.class, "rowSums"), Grid.of(8), a.view(), first);
    device.launch(Kernel.of(ReductionTest.class, "rowSums"), Grid.of(8), a.view(), second);
    double[] exact = new double[8];
    Arrays.setAll(exact, i -> new Lines(1, 8, 2048).line(i).mapToDouble(a::real).sum());
    assertClose(exact, first, 1e-4, 0);
    assertArrayEquals(first, second);
  }
}
