package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Random;
import java.util.function.DoubleBinaryOperator;

/** The float operations that have one right answer, on every pair of edge values. */
class FloatTest {
  private static final int BLOCK = 128;
  private static final int PAIRS = 32 * 32;

  @CodeReflection
  static void arithmetic(Ptr a, Ptr b, Ptr out) {
    Tensor x = Sink.tile(a.offset(programId(0) * BLOCK), BLOCK);
    Tensor y = Sink.tile(b.offset(programId(0) * BLOCK), BLOCK);
    Sink sink = Sink.of(out);
    Tensor[] results = {
      add(x, y),
      sub(x, y),
      mul(x, y),
      div(x, y),
      mod(x, y),
      minimum(x, y),
      maximum(x, y),
      clamp(x, -1, 2.5f),
      fma(x, y, x),
      sqrt(x),
      floor(x),
      ceil(x),
      rint(x),
      neg(x),
      abs(x),
      signum(x),
      copySign(x, y.isNaN().where(1, y)),
      round(x),
      x.eq(y),
      x.ne(y),
      x.lt(y),
      x.le(y),
      x.gt(y),
      x.ge(y),
      isNaN(x),
      isInfinite(x),
      isFinite(x),
      where(x.lt(1), x, y),
      scalb(x, y.mul(5).to(int.class)),
      ieeeRemainder(x, y)
    };
    for (Tensor result : results) {
      sink.put(result);
    }
    if (x.elementType() == float.class || x.elementType() == double.class) {
      sink.put(getExponent(x));
      sink.put(ulp(x));
      sink.put(nextUp(x));
      sink.put(nextDown(x));
      sink.put(nextAfter(x, y));
    }
  }

  @InFloatTypes
  void arithmeticIsCorrectlyRounded(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers x = Numbers.edges(type, PAIRS, 32);
    Numbers y = Numbers.edges(type, PAIRS, 1);
    try (Results results = new Results(35 * PAIRS).of(x, y)) {
      Kernel kernel = Kernel.of(FloatTest.class, "arithmetic");
      device.launch(kernel, Grid.of(PAIRS / BLOCK), x.view(), y.view(), results.out);
      Pairs pairs = new Pairs(results, x, y);
      boolean isDouble = type == Type.DOUBLE;
      pairs.expect("add", (a, b) -> a + b);
      pairs.expect("sub", (a, b) -> a - b);
      pairs.expect("mul", (a, b) -> a * b);
      pairs.expect("div", (a, b) -> a / b);
      pairs.expect("mod", (a, b) -> a % b);
      pairs.expect("minimum", Math::min);
      pairs.expect("maximum", Math::max);
      pairs.expect("clamp", (a, _) -> Math.clamp(a, -1, 2.5));
      pairs.expect(
          "fma",
          (a, b) -> isDouble ? Math.fma(a, b, a) : Math.fma((float) a, (float) b, (float) a));
      pairs.expect("sqrt", (a, _) -> Math.sqrt(a));
      pairs.expect("floor", (a, _) -> Math.floor(a));
      pairs.expect("ceil", (a, _) -> Math.ceil(a));
      pairs.expect("rint", (a, _) -> Math.rint(a));
      results.expect("neg", PAIRS, i -> -x.real(i));
      results.expect("abs", PAIRS, i -> Math.abs(x.real(i)));
      pairs.expect("signum", (a, _) -> Math.signum(a));
      results.expect("copySign", PAIRS, i -> StrictMath.copySign(x.real(i), y.real(i)));
      results.expect(
          "round", PAIRS, i -> isDouble ? Math.round(x.real(i)) : Math.round((float) x.real(i)));
      results.expect("eq", PAIRS, i -> x.real(i) == y.real(i));
      results.expect("ne", PAIRS, i -> x.real(i) != y.real(i));
      results.expect("lt", PAIRS, i -> x.real(i) < y.real(i));
      results.expect("le", PAIRS, i -> x.real(i) <= y.real(i));
      results.expect("gt", PAIRS, i -> x.real(i) > y.real(i));
      results.expect("ge", PAIRS, i -> x.real(i) >= y.real(i));
      results.expect("isNaN", PAIRS, i -> Double.isNaN(x.real(i)));
      results.expect("isInfinite", PAIRS, i -> Double.isInfinite(x.real(i)));
      results.expect("isFinite", PAIRS, i -> Double.isFinite(x.real(i)));
      results.expect("where", PAIRS, i -> x.real(i) < 1 ? x.get(i) : y.get(i));
      pairs.expect(
          "scalb", (a, b) -> Math.scalb(a, (int) (type == Type.DOUBLE ? 5 * b : (float) (5 * b))));
      pairs.expect("ieeeRemainder", Math::IEEEremainder);
      if (type.bytes >= Float.BYTES) {
        results.expect(
            "getExponent",
            PAIRS,
            i -> isDouble ? Math.getExponent(x.real(i)) : Math.getExponent((float) x.real(i)));
        pairs.expect("ulp", (a, _) -> isDouble ? Math.ulp(a) : Math.ulp((float) a));
        pairs.expect("nextUp", (a, _) -> isDouble ? Math.nextUp(a) : Math.nextUp((float) a));
        pairs.expect("nextDown", (a, _) -> isDouble ? Math.nextDown(a) : Math.nextDown((float) a));
        pairs.expect(
            "nextAfter", (a, b) -> isDouble ? Math.nextAfter(a, b) : Math.nextAfter((float) a, b));
      }
    }
  }

  @CodeReflection
  static void scalarQuotients(Ptr a, Ptr b, Ptr out) {
    int i = programId(0);
    store(out.offset(i), div(load(a.offset(i)), load(b.offset(i))));
  }

  @Everywhere
  void quotientsOfScalarsAreCorrectlyRounded(TestDevice device) {
    Numbers x = Numbers.edges(Type.FLOAT, PAIRS, 32);
    Numbers y = Numbers.edges(Type.FLOAT, PAIRS, 1);
    var random = new Random(1);
    float[] a = new float[3 * PAIRS];
    float[] b = new float[a.length];
    float[] expected = new float[a.length];
    for (int i = 0; i < a.length; i++) {
      a[i] = i < PAIRS ? (float) x.real(i) : Float.intBitsToFloat(random.nextInt());
      b[i] = i < PAIRS ? (float) y.real(i) : Float.intBitsToFloat(random.nextInt());
      // These often fall halfway between two denormals.
      if (i >= 2 * PAIRS) {
        a[i] = random.nextInt(1000) * Float.MIN_VALUE;
        b[i] = random.nextInt(1, 16);
      }
      expected[i] = a[i] / b[i];
    }
    float[] out = new float[a.length];
    device.launch(Kernel.of(FloatTest.class, "scalarQuotients"), Grid.of(a.length), a, b, out);
    assertArrayEquals(expected, out);
  }

  private record Pairs(Results results, Numbers x, Numbers y) {
    void expect(String name, DoubleBinaryOperator operation) {
      results.expect(
          name, x.length, i -> x.type.cast(operation.applyAsDouble(x.real(i), y.real(i))));
    }
  }

  @CodeReflection
  static void identities(Ptr a, Ptr out) {
    Tensor x = Sink.tile(a, 32);
    Sink sink = Sink.of(out);
    Tensor[] results = {
      add(x, 0f),
      sub(0f, x),
      mul(x, 0f),
      sub(x, x),
      div(x, x),
      div(x, 3f),
      maximum(x, 0f),
      minimum(x, Float.POSITIVE_INFINITY),
      x.to(Float16.class).to(float.class),
      x.to(int.class).to(float.class),
      x.add(1e8f).sub(1e8f)
    };
    for (Tensor result : results) {
      sink.put(result);
    }
  }

  @Everywhere
  void noIdentityOfTheRealsIsAssumed(TestDevice device) {
    Numbers x = Numbers.edges(Type.FLOAT, 32, 1);
    try (Results results = new Results(32 * 16).of(x)) {
      device.launch(Kernel.of(FloatTest.class, "identities"), Grid.of(1), x.view(), results.out);
      Pairs pairs = new Pairs(results, x, x);
      pairs.expect("x + 0", (a, _) -> a + 0);
      pairs.expect("0 - x", (a, _) -> 0 - a);
      pairs.expect("x * 0", (a, _) -> a * 0);
      pairs.expect("x - x", (a, b) -> a - b);
      pairs.expect("x / x", (a, b) -> a / b);
      pairs.expect("x / 3", (a, _) -> a / 3);
      pairs.expect("max(x, 0)", (a, _) -> Math.max(a, 0));
      pairs.expect("min(x, infinity)", (a, _) -> a);
      pairs.expect("through Float16", (a, _) -> Float16.valueOf((float) a).floatValue());
      pairs.expect("through int", (a, _) -> (int) a);
      pairs.expect("x + 1e8 - 1e8", (a, _) -> (float) a + 1e8f - 1e8f);
    }
  }

  /** Java's kernels widen 8-bit floats themselves, so only a text computes in them. */
  @OnCompilers
  void eightBitArithmeticSaturatesConstantsButNoChangeOfSign(TestDevice device) {
    String[] results = {
      "arith.addf %largest, %largest :",
      "arith.mulf %infinity, %one :",
      "arith.sitofp %million : tensor<4xi32> to",
      "arith.negf %infinity :",
      "math.absf %infinity :",
      "math.copysign %infinity, %one :",
      "math.copysign %one, %infinity :"
    };
    var text =
        new StringBuilder(
            """
            !tile = tensor<4xf8E5M2>
            !places = tensor<4x!tt.ptr<f32>>
            tt.func public @k(%out: !tt.ptr<f32>, %bits: i8) {
              %largest = arith.constant dense<57344.0> : !tile
              %one = arith.constant dense<1.0> : !tile
              %million = arith.constant dense<1000000> : tensor<4xi32>
              %scalar = arith.bitcast %bits : i8 to f8E5M2
              %infinity = tt.splat %scalar : f8E5M2 -> !tile
              %range = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
              %four = arith.constant dense<4> : tensor<4xi32>
              %start = tt.splat %out : !tt.ptr<f32> -> !places
              %at0 = tt.addptr %start, %range : !places, tensor<4xi32>
            """);
    for (int i = 0; i < results.length; i++) {
      text.append(
          """
          %result# = RESULT !tile
          %wide# = arith.extf %result# : !tile to tensor<4xf32>
          tt.store %at#, %wide# : !places
          %atNEXT = tt.addptr %at#, %four : !places, tensor<4xi32>
          """
              .replace("RESULT", results[i])
              .replace("#", String.valueOf(i))
              .replace("NEXT", String.valueOf(i + 1)));
    }
    float[] out = new float[4 * results.length];
    byte negativeInfinity = (byte) 0xFC;
    device.launch(Kernel.ofIr(text + "tt.return }"), Grid.of(1), out, negativeInfinity);
    float infinity = Float.POSITIVE_INFINITY;
    float[] expected = {57344, -57344, 57344, infinity, infinity, infinity, -1};
    for (int i = 0; i < out.length; i++) {
      assertEquals(expected[i / 4], out[i], results[i / 4]);
    }
  }

  @CodeReflection
  static void unfused(Ptr a, Ptr b, Ptr out, @Constant int size) {
    Tensor x = Sink.tile(a, size);
    Tensor y = Sink.tile(b, size);
    Tensor half = x.to(Float16.class).to(float.class);
    Tensor product = half.mul(y.to(Float16.class)).to(Float16.class);
    float u = load(a).floatValue();
    float v = load(b).floatValue();
    Sink sink = Sink.of(out);
    sink.put(product.sub(half).to(Float16.class));
    sink.put(x.to(double.class).mul(y).reshape(1, size).to(float.class).sub(x));
    sink.put(x.mul(y).to(double.class).sub(x).to(float.class));
    sink.put(sub(u * v, x));
    sink.put(full(float.class, u * v - u));
    sink.put(full(float.class, mul(u, v).floatValue() - u));
    sink.put(full(double.class, (double) u / 3 * v - u));
  }

  @OnDevices
  void neitherJavasOperatorsNorConversionsAreFused(TestDevice device) {
    var random = new Random(1);
    for (int size : new int[] {32, 512}) {
      float[] x = new float[size];
      float[] y = new float[size];
      for (int i = 0; i < size; i++) {
        x[i] = 1 + random.nextFloat();
        y[i] = 1 + random.nextFloat() / 16;
      }
      try (Results results = new Results(4 * size + 3)) {
        device.launch(Kernel.of(FloatTest.class, "unfused"), Grid.of(1), x, y, results.out, size);
        results.expect("Float16", size, i -> half(half(half(x[i]) * half(y[i])) - half(x[i])));
        results.expect("a product narrowed", size, i -> x[i] * y[i] - x[i]);
        results.expect("a product widened", size, i -> x[i] * y[i] - x[i]);
        results.expect("Java's product", size, i -> x[0] * y[0] - x[i]);
        results.expect("Java's floats", 1, _ -> x[0] * y[0] - x[0]);
        results.expect("Java's difference", 1, _ -> x[0] * y[0] - x[0]);
        results.expect("Java's doubles", 1, _ -> (double) x[0] / 3 * y[0] - x[0]);
      }
    }
  }

  private static float half(float value) {
    return Float.float16ToFloat(Float.floatToFloat16(value));
  }
}
