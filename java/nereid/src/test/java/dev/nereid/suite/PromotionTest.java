package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.View;
import dev.nereid.internal.codemodel.ClassCode;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Tag;

/**
 * Every operator, for each pair of types as tile, scalar and constant, against the same expression
 * on the JVM. Half the results are converted back to their first operand's type, which is where the
 * compiler narrows again.
 */
class PromotionTest {
  private static final int LANES = 32;
  private static final int PROGRAMS = 4;
  private static final int COUNT = LANES * PROGRAMS;
  private static final List<String> OF_NUMBERS =
      List.of("+", "-", "*", "/", "%", "min", "max", "?:", "<", "<=", ">", ">=", "==", "!=");
  private static final List<String> OF_INTEGERS = List.of("&", "|", "^", "<<", ">>", ">>>");

  enum Form {
    TILE,
    SCALAR,
    CONSTANT
  }

  private record Case(Type left, Form leftForm, Type right, Form rightForm) {}

  @CodeReflection
  private static Tensor operand(Ptr from, Form form, long whole, double real) {
    return switch (form) {
      case TILE -> Sink.tile(from.offset(programId(0) * LANES), LANES);
      case SCALAR -> load(from.offset(programId(0)));
      case CONSTANT ->
          Sink.isFloating(from) ? conv(from.elementType(), real) : conv(from.elementType(), whole);
    };
  }

  @CodeReflection
  private static Tensor apply(String operator, Tensor x, Tensor y) {
    boolean isReal = Sink.isFloating(x) || Sink.isFloating(y);
    return switch (operator) {
      case "+" -> x.add(y);
      case "-" -> x.sub(y);
      case "*" -> x.mul(y);
      case "/" -> isReal ? x.div(y) : where(y.ne(0), x.div(y), 0);
      case "%" -> isReal ? x.mod(y) : where(y.ne(0), x.mod(y), 0);
      case "min" -> x.minimum(y);
      case "max" -> x.maximum(y);
      case "?:" -> where(arange(0, LANES).and(1).eq(0), x, y);
      case "<" -> x.lt(y);
      case "<=" -> x.le(y);
      case ">" -> x.gt(y);
      case ">=" -> x.ge(y);
      case "==" -> x.eq(y);
      case "!=" -> x.ne(y);
      case "&" -> x.and(y);
      case "|" -> x.or(y);
      case "^" -> x.xor(y);
      case "<<" -> x.shl(y);
      case ">>" -> x.shr(y);
      default -> x.ushr(y);
    };
  }

  @CodeReflection
  static void operators(
      Ptr a,
      Ptr b,
      Ptr out,
      @Constant Form leftForm,
      @Constant long leftWhole,
      @Constant double leftReal,
      @Constant Form rightForm,
      @Constant long rightWhole,
      @Constant double rightReal,
      @Constant boolean convertsBack) {
    Tensor x = operand(a, leftForm, leftWhole, leftReal);
    Tensor y = operand(b, rightForm, rightWhole, rightReal);
    Sink sink = Sink.of(out);
    int count =
        OF_NUMBERS.size() + (Sink.isFloating(x) || Sink.isFloating(y) ? 0 : OF_INTEGERS.size());
    for (int i : staticRange(0, count)) {
      int beyond = i - OF_NUMBERS.size();
      Tensor result = apply(beyond < 0 ? OF_NUMBERS.get(i) : OF_INTEGERS.get(beyond), x, y);
      sink.put((convertsBack ? result.to(x.elementType()) : result).broadcastTo(LANES));
    }
  }

  @OnDevices
  void sample(TestDevice device) {
    boolean isInterpreter = device.device().name().equals("interpreter");
    run(device, isInterpreter ? Integer.MAX_VALUE : 24);
  }

  @Tag("slow")
  @OnDevices({"cpu", "cuda", "sim"})
  void whole(TestDevice device) {
    run(device, Integer.MAX_VALUE);
  }

  private static void run(TestDevice device, int limit) {
    var cases = new ArrayList<Case>();
    for (Type left : Type.values()) {
      for (Type right : Type.values()) {
        for (int forms = 0; forms < 9; forms++) {
          cases.add(new Case(left, Form.values()[forms / 3], right, Form.values()[forms % 3]));
        }
      }
    }
    long seed = Long.getLong("nereid.trial.seed", device.device().name().hashCode());
    var random = new Random(seed);
    Collections.shuffle(cases, random);
    int count = Math.min(Integer.getInteger("nereid.trial.count", limit), cases.size());
    for (Case each : cases.subList(0, count)) {
      check(device, each, random.nextBoolean(), random.nextLong(), "seed " + seed + ", " + each);
    }
  }

  private static void check(TestDevice device, Case of, boolean back, long seed, String name) {
    Numbers a = Numbers.shuffledEdges(of.left, COUNT, seed);
    Numbers b = Numbers.shuffledEdges(of.right, COUNT, ~seed);
    IntFunction<Number> x = lanes(a, of.leftForm);
    IntFunction<Number> y = lanes(b, of.rightForm);
    var operators = new ArrayList<>(OF_NUMBERS);
    if (!of.left.isFloating() && !of.right.isFloating()) {
      operators.addAll(OF_INTEGERS);
    }
    try (Results results = new Results(operators.size() * COUNT)) {
      device.launch(
          Kernel.of(PromotionTest.class, "operators"),
          Grid.of(PROGRAMS),
          a.view(),
          b.view(),
          results.out,
          of.leftForm,
          a.integer(0),
          a.real(0),
          of.rightForm,
          b.integer(0),
          b.real(0),
          back);
      for (String operator : operators) {
        results.expect(
            name + ", " + operator + (back ? " and back" : ""),
            COUNT,
            i -> {
              Number result = onTheJvm(operator, of, x.apply(i), y.apply(i), i % 2 == 0);
              boolean keepsType = operator.equals("?:") && of.left == of.right;
              return back && !keepsType ? of.left.cast(result) : result;
            });
      }
    }
  }

  private static IntFunction<Number> lanes(Numbers numbers, Form form) {
    return switch (form) {
      case TILE -> numbers::get;
      case SCALAR -> i -> numbers.get(i / LANES);
      case CONSTANT -> _ -> numbers.type.cast(numbers.get(0));
    };
  }

  private static Number onTheJvm(String operator, Case of, Number x, Number y, boolean isEven) {
    var types = List.of(of.left, of.right);
    if (operator.equals("<<") || operator.startsWith(">>")) {
      return of.left == Type.LONG
          ? (Number) longs(operator, x.longValue(), y.longValue(), isEven)
          : (Number) ints(operator, x.intValue(), y.intValue(), isEven);
    } else if (types.contains(Type.DOUBLE)) {
      return doubles(operator, x.doubleValue(), y.doubleValue(), isEven);
    } else if (of.left.isFloating() || of.right.isFloating()) {
      Number result = floats(operator, x.floatValue(), y.floatValue(), isEven);
      boolean rounds = of.left == of.right && result instanceof Float && !operator.equals("?:");
      return rounds ? of.left.cast(result) : result;
    }
    return types.contains(Type.LONG)
        ? (Number) longs(operator, x.longValue(), y.longValue(), isEven)
        : (Number) ints(operator, x.intValue(), y.intValue(), isEven);
  }

  private static int ints(String operator, int x, int y, boolean isEven) {
    return switch (operator) {
      case "<<" -> x << y;
      case ">>" -> x >> y;
      case ">>>" -> x >>> y;
      // These are the low bits of what the longs give.
      default -> (int) longs(operator, x, y, isEven);
    };
  }

  private static long longs(String operator, long x, long y, boolean isEven) {
    return switch (operator) {
      case "+" -> x + y;
      case "-" -> x - y;
      case "*" -> x * y;
      case "/" -> y != 0 ? x / y : 0;
      case "%" -> y != 0 ? x % y : 0;
      case "min" -> Math.min(x, y);
      case "max" -> Math.max(x, y);
      case "?:" -> isEven ? x : y;
      case "&" -> x & y;
      case "|" -> x | y;
      case "^" -> x ^ y;
      case "<<" -> x << y;
      case ">>" -> x >> y;
      case ">>>" -> x >>> y;
      default -> compared(operator, Long.compare(x, y), 0);
    };
  }

  private static Number floats(String operator, float x, float y, boolean isEven) {
    return switch (operator) {
      case "+" -> x + y;
      case "-" -> x - y;
      case "*" -> x * y;
      case "/" -> x / y;
      case "%" -> x % y;
      case "min" -> Math.min(x, y);
      case "max" -> Math.max(x, y);
      case "?:" -> isEven ? x : y;
      default -> compared(operator, x, y);
    };
  }

  private static Number doubles(String operator, double x, double y, boolean isEven) {
    return switch (operator) {
      case "+" -> x + y;
      case "-" -> x - y;
      case "*" -> x * y;
      case "/" -> x / y;
      case "%" -> x % y;
      case "min" -> Math.min(x, y);
      case "max" -> Math.max(x, y);
      case "?:" -> isEven ? x : y;
      default -> compared(operator, x, y);
    };
  }

  private static int compared(String operator, double x, double y) {
    boolean holds =
        switch (operator) {
          case "<" -> x < y;
          case "<=" -> x <= y;
          case ">" -> x > y;
          case ">=" -> x >= y;
          case "==" -> x == y;
          default -> x != y;
        };
    return holds ? 1 : 0;
  }

  @CodeReflection
  static void narrowed(Ptr bytes, Ptr halves, Ptr floats, Ptr out) {
    Tensor b = Sink.tile(bytes, LANES);
    Tensor h = Sink.tile(halves, LANES);
    Tensor f = Sink.tile(floats, LANES);
    Sink sink = Sink.of(out);
    Tensor[] results = {
      b.and(15).sub(8).to(Float16.class),
      b.shr(4).to(BFloat16.class),
      b.mul(3).to(float.class),
      b.mul(3).add(1000).to(byte.class),
      b.and(0xFF),
      divUnsigned(b, 3),
      h.maximum(0f).mul(0.5f).to(Float16.class),
      h.div(3).to(Float16.class),
      h.mul(0.1f).to(Float16.class),
      f.div(3.0).to(float.class),
      f.mul(0.1).to(float.class),
      f.maximum(0.0).sqrt().to(float.class),
      f.gt(0.1),
      f.le(0.1),
      f.lt(1e300),
      f.ge(-1e-300)
    };
    for (Tensor result : results) {
      sink.put(result);
    }
  }

  @Everywhere
  void narrowingAgainChangesNothing(TestDevice device) {
    Numbers b = Numbers.edges(Type.BYTE, LANES, 1);
    Numbers h = Numbers.edges(Type.FLOAT16, LANES, 1);
    Numbers f = Numbers.edges(Type.FLOAT, LANES, 1);
    Type half = Type.FLOAT16;
    try (Results results = new Results(16 * LANES)) {
      Kernel kernel = Kernel.of(PromotionTest.class, "narrowed");
      device.launch(kernel, Grid.of(1), b.view(), h.view(), f.view(), results.out);
      results.expect("low nibble", LANES, i -> (float) ((b.integer(i) & 15) - 8));
      results.expect("high nibble", LANES, i -> (float) (b.integer(i) >> 4));
      results.expect("beyond a byte", LANES, i -> (float) (b.integer(i) * 3));
      results.expect("low bits", LANES, i -> (byte) (b.integer(i) * 3 + 1000));
      results.expect("masked", LANES, i -> b.integer(i) & 0xFF);
      results.expect("unsigned", LANES, i -> (b.integer(i) & 0xFF) / 3);
      results.expect("halved", LANES, i -> half.cast(Math.max(h.real(i), 0) * 0.5));
      results.expect("h / 3", LANES, i -> half.cast((float) h.real(i) / 3));
      results.expect("h * 0.1f", LANES, i -> half.cast((float) h.real(i) * 0.1f));
      results.expect("f / 3.0", LANES, i -> (float) (f.real(i) / 3.0));
      results.expect("f * 0.1", LANES, i -> (float) (f.real(i) * 0.1));
      results.expect("root", LANES, i -> (float) Math.sqrt(Math.max(f.real(i), 0.0)));
      results.expect("f > 0.1", LANES, i -> f.real(i) > 0.1);
      results.expect("f <= 0.1", LANES, i -> f.real(i) <= 0.1);
      results.expect("f < 1e300", LANES, i -> f.real(i) < 1e300);
      results.expect("f >= -1e-300", LANES, i -> f.real(i) >= -1e-300);
    }
  }

  @CodeReflection
  static void widened(Ptr x) {
    Tensor values = Sink.tile(x, LANES);
    Tensor narrow = values.mul(0.1f);
    Tensor asked = values.to(double.class).mul(0.1);
    Tensor wide = values.mul(0.1);
    store(x.add(arange(0, LANES)), wide.add(asked).add(narrow).to(x.elementType()));
  }

  @OnDevices(
      value = {"cpu", "cuda", "sim"},
      types = {float.class, Float8E4M3.class})
  void theReportNamesTheLineThatADoubleScalarWidens(TestDevice device, Class<?> element) {
    Kernel kernel = device.configure(Kernel.of(PromotionTest.class, "widened"));
    View x = Numbers.edges(Type.of(element), LANES, 1).view();
    List<String> lines =
        device
            .device()
            .emit(kernel, Kernel.Stage.REPORT, x)
            .lines()
            .filter(line -> line.contains("double scalar"))
            .toList();
    int first =
        ClassCode.of(PromotionTest.class).method("widened", "(Ldev/nereid/Ptr;)V").firstLine();
    assertEquals(1, lines.size(), lines::toString);
    assertTrue(
        lines.getFirst().startsWith("PromotionTest.java:" + (first + 3) + ":"), lines::toString);
  }
}
