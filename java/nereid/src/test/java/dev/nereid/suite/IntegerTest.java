package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.math.BigInteger;
import java.util.function.LongBinaryOperator;

/** Integers and booleans behave as in Java, on every pair of edge values. */
class IntegerTest {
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
      where(y.ne(0), div(x, y), 0),
      where(y.ne(0), mod(x, y), 0),
      where(y.ne(0), floorDiv(x, y), 0),
      where(y.ne(0), floorMod(x, y), 0),
      where(y.ne(0), ceilDiv(x, y), 0),
      where(y.ne(0), ceilMod(x, y), 0),
      minimum(x, y),
      maximum(x, y),
      and(x, y),
      or(x, y),
      xor(x, y),
      shl(x, y),
      shr(x, y),
      ushr(x, y),
      neg(x),
      abs(x),
      not(x),
      signum(x),
      clamp(x, -7, 100),
      where(y.ne(0), divUnsigned(x, y), 0),
      where(y.ne(0), modUnsigned(x, y), 0),
      umulhi(x, y),
      multiplyHigh(x, y),
      x.eq(y),
      x.ne(y),
      x.lt(y),
      x.le(y),
      x.gt(y),
      x.ge(y),
      compareUnsigned(x, y, LessThan),
      compareUnsigned(x, y, GreaterThanOrEqual),
      compareUnsigned(x, y, LessThanOrEqual),
      compareUnsigned(x, y, GreaterThan),
      where(x.gt(3), x, y)
    };
    for (Tensor result : results) {
      sink.put(result);
    }
  }

  @InIntegerTypes
  void arithmeticIsJavas(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers x = Numbers.edges(type, PAIRS, 32);
    Numbers y = Numbers.edges(type, PAIRS, 1);
    try (Results results = new Results(40 * PAIRS).of(x, y)) {
      Kernel kernel = Kernel.of(IntegerTest.class, "arithmetic");
      device.launch(kernel, Grid.of(PAIRS / BLOCK), x.view(), y.view(), results.out);
      Pairs promoted = new Pairs(results, x, y, type.accumulator());
      boolean isLong = type == Type.LONG;
      promoted.expect("add", (a, b) -> a + b);
      promoted.expect("sub", (a, b) -> a - b);
      promoted.expect("mul", (a, b) -> a * b);
      promoted.expect("div", (a, b) -> b == 0 ? 0 : a / b);
      promoted.expect("mod", (a, b) -> b == 0 ? 0 : a % b);
      promoted.expect("floorDiv", (a, b) -> b == 0 ? 0 : Math.floorDiv(a, b));
      promoted.expect("floorMod", (a, b) -> b == 0 ? 0 : Math.floorMod(a, b));
      promoted.expect("ceilDiv", (a, b) -> b == 0 ? 0 : Math.ceilDiv(a, b));
      promoted.expect("ceilMod", (a, b) -> b == 0 ? 0 : Math.ceilMod(a, b));
      promoted.expect("minimum", Math::min);
      promoted.expect("maximum", Math::max);
      promoted.expect("and", (a, b) -> a & b);
      promoted.expect("or", (a, b) -> a | b);
      promoted.expect("xor", (a, b) -> a ^ b);
      promoted.expect("shl", (a, b) -> isLong ? a << b : (int) a << b);
      promoted.expect("shr", (a, b) -> isLong ? a >> b : (int) a >> b);
      promoted.expect("ushr", (a, b) -> isLong ? a >>> b : (int) a >>> b);
      promoted.expect("neg", (a, _) -> -a);
      promoted.expect("abs", (a, _) -> Math.abs(a));
      promoted.expect("not", (a, _) -> ~a);
      promoted.expect("signum", (a, _) -> Long.signum(a));
      promoted.expect("clamp", (a, _) -> Math.clamp(a, -7, 100));
      promoted.expect(
          "divUnsigned",
          (a, b) -> b == 0 ? 0 : Long.divideUnsigned(type.unsigned(a), type.unsigned(b)));
      promoted.expect(
          "modUnsigned",
          (a, b) -> b == 0 ? 0 : Long.remainderUnsigned(type.unsigned(a), type.unsigned(b)));
      promoted.expect(
          "umulhi",
          (a, b) -> big(type, a).multiply(big(type, b)).shiftRight(isLong ? 64 : 32).longValue());
      promoted.expect("multiplyHigh", (a, b) -> isLong ? Math.multiplyHigh(a, b) : a * b >> 32);
      Pairs own = new Pairs(results, x, y, type);
      own.expect("eq", (a, b) -> a == b ? 1 : 0);
      own.expect("ne", (a, b) -> a != b ? 1 : 0);
      own.expect("lt", (a, b) -> a < b ? 1 : 0);
      own.expect("le", (a, b) -> a <= b ? 1 : 0);
      own.expect("gt", (a, b) -> a > b ? 1 : 0);
      own.expect("ge", (a, b) -> a >= b ? 1 : 0);
      own.expect("unsigned <", (a, b) -> big(type, a).compareTo(big(type, b)) < 0 ? 1 : 0);
      own.expect("unsigned >=", (a, b) -> big(type, a).compareTo(big(type, b)) >= 0 ? 1 : 0);
      own.expect("unsigned <=", (a, b) -> big(type, a).compareTo(big(type, b)) <= 0 ? 1 : 0);
      own.expect("unsigned >", (a, b) -> big(type, a).compareTo(big(type, b)) > 0 ? 1 : 0);
      own.expect("where", (a, b) -> a > 3 ? a : b);
    }
  }

  private static BigInteger big(Type type, long bits) {
    return new BigInteger(Long.toUnsignedString(type.unsigned(bits)));
  }

  private record Pairs(Results results, Numbers x, Numbers y, Type result) {
    void expect(String name, LongBinaryOperator operation) {
      results.expect(
          name, x.length, i -> result.cast(operation.applyAsLong(x.integer(i), y.integer(i))));
    }
  }

  @CodeReflection
  static void byConstants(Ptr a, Ptr out) {
    Tensor x = Sink.tile(a, 32);
    Sink sink = Sink.of(out);
    for (int k : new int[] {0, 1, -1, 8, -8, 33}) {
      sink.put(where(k != 0, div(x, k), 0));
      sink.put(where(k != 0, mod(x, k), 0));
      sink.put(shl(x, k));
      sink.put(ushr(x, k));
      sink.put(where(x.ne(0), div(k, x), 0));
    }
    sink.put(cdiv(x, 5));
    sink.put(abs(x).to(a.elementType()));
  }

  @InIntegerTypes
  void constantOperandsFoldToTheSameMeaning(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers x = Numbers.edges(type, 32, 1);
    try (Results results = new Results(32 * 32).of(x)) {
      device.launch(Kernel.of(IntegerTest.class, "byConstants"), Grid.of(1), x.view(), results.out);
      Pairs own = new Pairs(results, x, x, type.accumulator());
      for (int k : new int[] {0, 1, -1, 8, -8, 33}) {
        own.expect("x / " + k, (a, _) -> k == 0 ? 0 : a / k);
        own.expect("x % " + k, (a, _) -> k == 0 ? 0 : a % k);
        own.expect("x << " + k, (a, _) -> type == Type.LONG ? a << k : (int) a << k);
        own.expect("x >>> " + k, (a, _) -> type == Type.LONG ? a >>> k : (int) a >>> k);
        own.expect(k + " / x", (a, _) -> a == 0 ? 0 : k / a);
      }
      own.expect("cdiv", (a, _) -> Math.ceilDiv(a, 5));
      new Pairs(results, x, x, type).expect("narrowed abs", (a, _) -> Math.abs(a));
    }
  }

  @CodeReflection
  static void logic(Ptr a, Ptr b, boolean yes, Ptr out) {
    Tensor x = Sink.tile(a, 4);
    Tensor y = Sink.tile(b, 4);
    Sink sink = Sink.of(out);
    Tensor[] results = {
      and(x, y),
      or(x, y),
      xor(x, y),
      not(x),
      minimum(x, y),
      maximum(x, y),
      x.eq(y),
      x.lt(y),
      add(x, y),
      neg(x),
      mul(x, 2.5f),
      and(x, yes),
      where(x, y, false),
      where(yes, x, y)
    };
    for (Tensor result : results) {
      sink.put(result);
    }
  }

  @Everywhere
  void booleansCombineAndCountAsZeroOrOne(TestDevice device) {
    boolean[] x = {false, false, true, true};
    boolean[] y = {false, true, false, true};
    try (Results results = new Results(64)) {
      device.launch(Kernel.of(IntegerTest.class, "logic"), Grid.of(1), x, y, true, results.out);
      results.expect("and", 4, i -> x[i] & y[i]);
      results.expect("or", 4, i -> x[i] | y[i]);
      results.expect("xor", 4, i -> x[i] ^ y[i]);
      results.expect("not", 4, i -> !x[i]);
      results.expect("minimum", 4, i -> x[i] & y[i]);
      results.expect("maximum", 4, i -> x[i] | y[i]);
      results.expect("eq", 4, i -> x[i] == y[i]);
      results.expect("lt", 4, i -> !x[i] & y[i]);
      results.expect("add", 4, Integer::bitCount);
      results.expect("neg", 4, i -> x[i] ? -1 : 0);
      results.expect("mul", 4, i -> x[i] ? 2.5 : 0.0);
      results.expect("and with a scalar", 4, i -> x[i]);
      results.expect("where", 4, i -> x[i] & y[i]);
      results.expect("where by a scalar", 4, i -> x[i]);
    }
  }

  @CodeReflection
  static void scalarDivision(Ptr out, int a, int b) {
    store(out, a / b);
    store(out.offset(1), a % b);
  }

  @OnDevices
  void scalarDivisionWrapsAndFailsOnZero(TestDevice device) {
    Kernel kernel = Kernel.of(IntegerTest.class, "scalarDivision");
    int[] out = new int[2];
    Faults.assertFault(
        () -> device.launch(kernel, Grid.of(1), out, 7, 0), "IntegerTest.java:", "by zero");
    device.launch(kernel, Grid.of(1), out, Integer.MIN_VALUE, -1);
    assertArrayEquals(new int[] {Integer.MIN_VALUE, 0}, out);
  }

  @CodeReflection
  static void guardedDivision(Ptr out, int n, int a, int b) {
    for (int i = 0; i < n; i++) {
      if (b != 0 && b != -1) {
        store(out.offset(i), a / b + a % b);
      }
    }
  }

  @OnDevices
  void aGuardedDivisionInALoopIsNotMade(TestDevice device) {
    Kernel kernel = Kernel.of(IntegerTest.class, "guardedDivision");
    int[] out = {7, 7, 7};
    device.launch(kernel, Grid.of(1), out, 3, 5, 0);
    device.launch(kernel, Grid.of(1), out, 3, Integer.MIN_VALUE, -1);
    device.launch(kernel, Grid.of(1), out, 2, 14, 3);
    assertArrayEquals(new int[] {6, 6, 7}, out);
  }

  @CodeReflection
  static void roundUp(Ptr a, Ptr b, Ptr out) {
    long x = load(a.offset(programId(0))).longValue();
    long y = load(b.offset(programId(0))).longValue();
    Sink sink = Sink.of(out);
    if (a.elementType() == int.class) {
      sink.put(full(long.class, cdiv((int) x, (int) y)));
      sink.put(full(long.class, b.shaped((int) x).tiled(1024).tiles(0)));
    } else {
      sink.put(full(long.class, cdiv(x, y)));
      sink.put(full(long.class, cdiv(x, 1024)));
    }
  }

  @OnDevices(types = {int.class, long.class})
  void cdivDoesNotOverflow(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers x = Numbers.edges(type, PAIRS, 32);
    Numbers edges = Numbers.edges(type, PAIRS, 1);
    Numbers y = Numbers.of(type, PAIRS, i -> edges.integer(i) == 0 ? 5 : edges.integer(i));
    try (Results results = new Results(2 * PAIRS).of(x, y)) {
      Kernel kernel = Kernel.of(IntegerTest.class, "roundUp").withWarps(1);
      device.launch(kernel, Grid.of(PAIRS), x.view(), y.view(), results.out);
      new Pairs(results, x, y, type).expect("cdiv", Math::ceilDiv);
      new Pairs(results, x, y, type).expect("by a constant", (a, _) -> Math.ceilDiv(a, 1024));
    }
  }
}
