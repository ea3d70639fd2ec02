package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;

import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Random;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;

/** Each mathematical function stays within the error bound that docs/language.md gives it. */
class MathTest {
  private static final int BLOCK = 128;
  private static final int COUNT = 2048;

  @CodeReflection
  static void functions(Ptr a, Ptr b, Ptr out) {
    Tensor x = Sink.tile(a.offset(programId(0) * BLOCK), BLOCK);
    Tensor y = Sink.tile(b.offset(programId(0) * BLOCK), BLOCK);
    Sink sink = Sink.of(out);
    Tensor[] results = {
      rsqrt(x), cbrt(x), exp2(x), expm1(x), log(x), log2(x), log10(x), log1p(x), sin(x), cos(x),
      tan(x), asin(x), acos(x), atan(x), sinh(x), cosh(x), tanh(x), erf(x), pow(x, y), atan2(x, y),
      hypot(x, y), toRadians(x), toDegrees(x), exp(x), sigmoid(x)
    };
    for (Tensor result : results) {
      sink.put(result);
    }
  }

  @InFloatTypes
  void errorsAreWithinTheDocumentedBounds(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers x = samples(type, 32);
    Numbers y = samples(type, 1);
    try (Results results = new Results(25 * COUNT).of(x, y)) {
      Kernel kernel = Kernel.of(MathTest.class, "functions");
      device.launch(kernel, Grid.of(COUNT / BLOCK), x.view(), y.view(), results.out);
      Bounds bounds = new Bounds(results, x, y);
      bounds.expect("rsqrt", 2, a -> 1 / Math.sqrt(a));
      bounds.expect("cbrt", 2, Math::cbrt);
      bounds.expect("exp2", 2, a -> Math.pow(2, a));
      bounds.expect("expm1", 2, Math::expm1);
      bounds.expect("log", 2, Math::log);
      bounds.expect("log2", 2, a -> Math.log(a) / Math.log(2));
      bounds.expect("log10", 2, Math::log10);
      bounds.expect("log1p", 2, Math::log1p);
      bounds.expect("sin", 2, Math::sin);
      bounds.expect("cos", 2, Math::cos);
      bounds.expect("tan", 4, Math::tan);
      bounds.expect("asin", 2, Math::asin);
      bounds.expect("acos", 2, Math::acos);
      bounds.expect("atan", 2, Math::atan);
      bounds.expect("sinh", 4, Math::sinh);
      bounds.expect("cosh", 2, Math::cosh);
      bounds.expect("tanh", 2, Math::tanh);
      bounds.expect("erf", 2, MathTest::exactErf);
      bounds.expect("pow", _ -> 4, Math::pow);
      bounds.expect("atan2", _ -> 4, Math::atan2);
      bounds.expect("hypot", _ -> 4, Math::hypot);
      bounds.expect("toRadians", 2, Math::toRadians);
      bounds.expect("toDegrees", 2, Math::toDegrees);
      bounds.expect("exp", a -> 2 + 1.2 * Math.abs(a), (a, _) -> Math.exp(a));
      double least = type == Type.DOUBLE ? Double.MIN_NORMAL : Float.MIN_NORMAL;
      bounds.expect("sigmoid", a -> 4 + 2.4 * Math.abs(a), (a, _) -> 1 / (1 + Math.exp(-a)), least);
    }
  }

  /** Every pair of edge values, then values from 2^-12 to 2^8. */
  private static Numbers samples(Type type, int period) {
    long[] edges = type.edges();
    var random = new Random(period);
    return Numbers.ofBits(
        type,
        COUNT,
        i ->
            i < 1024
                ? edges[i / period % 32]
                : type.encode(
                    Math.scalb(random.nextDouble(-1, 1), random.nextInt(-6, 9) - i % 2 * 6)));
  }

  /** The Maclaurin series in fixed point, with enough bits for its cancellation. */
  private static double exactErf(double x) {
    if (!(Math.abs(x) < 6)) {
      return Math.signum(x);
    }
    int scale = 160;
    BigInteger fixed = BigInteger.valueOf((long) Math.scalb(x, 52 - Math.getExponent(x)));
    BigInteger square = fixed.pow(2).shiftLeft(scale + 2 * (Math.getExponent(x) - 52));
    BigInteger term = BigInteger.ONE.shiftLeft(scale);
    BigInteger sum = term;
    for (int n = 1; term.signum() != 0; n++) {
      term = term.multiply(square).shiftRight(scale).divide(BigInteger.valueOf(-n));
      sum = sum.add(term.divide(BigInteger.valueOf(2 * n + 1)));
    }
    return x * (1.1283791670955126 * Math.scalb(sum.doubleValue(), -scale));
  }

  private record Bounds(Results results, Numbers x, Numbers y) {
    void expect(String name, int ulps, DoubleUnaryOperator exact) {
      expect(name, _ -> ulps, (a, _) -> exact.applyAsDouble(a));
    }

    void expect(String name, DoubleUnaryOperator floatUlps, DoubleBinaryOperator exact) {
      expect(name, floatUlps, exact, 0);
    }

    void expect(
        String name, DoubleUnaryOperator floatUlps, DoubleBinaryOperator exact, double absolute) {
      Type type = x.type;
      double[] right = new double[COUNT];
      Arrays.setAll(right, i -> type.cast(exact.applyAsDouble(x.real(i), y.real(i))).doubleValue());
      results.expect(
          name,
          COUNT,
          i -> right[i],
          i -> {
            double ulps =
                switch (type) {
                  case DOUBLE -> 4;
                  case FLOAT -> floatUlps.applyAsDouble(Math.clamp(x.real(i), -104, 104));
                  default -> 1;
                };
            return Math.max(ulps * type.ulp(right[i]), absolute);
          });
    }
  }

  @CodeReflection
  static void ofIntegers(Ptr a, Ptr out) {
    Tensor x = Sink.tile(a, 32);
    Sink sink = Sink.of(out);
    for (Tensor result : new Tensor[] {sqrt(x), floor(x), round(x), atan(x), hypot(x, 0)}) {
      sink.put(result);
    }
  }

  @OnDevices(types = {byte.class, long.class})
  void integersAreConvertedToDouble(TestDevice device, Class<?> element) {
    Numbers x = Numbers.edges(Type.of(element), 32, 1);
    Numbers real = Numbers.of(Type.DOUBLE, 32, x::get);
    try (Results results = new Results(5 * 32).of(x)) {
      device.launch(Kernel.of(MathTest.class, "ofIntegers"), Grid.of(1), x.view(), results.out);
      results.expect("sqrt", 32, i -> Math.sqrt(real.real(i)));
      results.expect("floor", 32, real::get);
      results.expect("round", 32, i -> Math.round(real.real(i)));
      results.expect("atan", 32, i -> Math.atan(real.real(i)), _ -> 4 * Math.ulp(1.0));
      results.expect("hypot", 32, i -> Math.abs(real.real(i)), i -> 4 * Math.ulp(real.real(i)));
    }
  }

  @CodeReflection
  static void softmaxes(Ptr a, Ptr out) {
    Tensor x = Sink.tile(a, 8, 64);
    Sink sink = Sink.of(out);
    sink.put(softmax(x));
    sink.put(softmax(x, 0));
  }

  @InFloatTypes
  void softmaxIsStableForLargeInputs(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    var random = new Random(3);
    Numbers x = Numbers.of(type, 512, _ -> 200 + 2 * random.nextGaussian());
    try (Results results = new Results(1024)) {
      device.launch(Kernel.of(MathTest.class, "softmaxes"), Grid.of(1), x.view(), results.out);
      for (int axis : new int[] {1, 0}) {
        Lines lines = new Lines(axis, 8, 64);
        double[] right = new double[512];
        Arrays.setAll(
            right,
            i -> 1 / lines.through(i).mapToDouble(k -> Math.exp(x.real(k) - x.real(i))).sum());
        results.expect(
            "axis " + axis,
            512,
            i -> right[i],
            i -> type.ulp(right[i]) + (type == Type.DOUBLE ? 1e-13 : 1e-5) * right[i]);
      }
    }
  }
}
