package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.IntBinaryOperator;
import java.util.function.IntFunction;
import java.util.function.LongUnaryOperator;
import java.util.function.UnaryOperator;

/** Java as people write it gives in a kernel what it gives when the JVM calls it. */
class JavaTest {
  private static final int[] VALUES = {
    0, 1, -1, 2, 3, 7, -13, 64, 200, 70_001, Integer.MAX_VALUE, Integer.MIN_VALUE
  };
  private static final int COMPUTED = Integer.parseInt("17");
  private static final List<Integer> PRIMES = List.of(2, 3, 5);
  private static final List<int[]> LAYERS = List.of(new int[] {1}, new int[] {2});
  private static final Point ORIGIN = new Point(4, -5);

  enum Part {
    JUMPS,
    SWITCHES,
    OPERATORS,
    JDK,
    BITS,
    OBJECTS,
    CONSTANTS
  }

  @CodeReflection
  static long[] results(Part part, int a, int b) {
    return switch (part) {
      case JUMPS -> new long[] {labels(a & 15, b & 7), collatz(a & 63), search(a, b), lazy(a, b)};
      case SWITCHES -> new long[] {fallsThrough(a), sparse(a, b), inALoop(a, b)};
      case OPERATORS -> operators(a, b);
      case JDK -> jdk(a, b);
      case BITS -> bits(a, b);
      case OBJECTS -> objects(a, b);
      case CONSTANTS -> constants(a);
    };
  }

  @CodeReflection
  static void kernel(Ptr values, Ptr out, @Constant Part part) {
    int a = load(values.offset(programId(0))).intValue();
    int b = load(values.offset(programId(1))).intValue();
    long[] results = results(part, a, b);
    int next = (programId(0) * numPrograms(1) + programId(1)) * results.length;
    for (long result : results) {
      store(out.offset(next++), result);
    }
  }

  @OnDevices
  void scalarCodeAgreesWithTheJvm(TestDevice device) {
    for (Part part : Part.values()) {
      int count = results(part, 0, 0).length;
      long[] out = new long[VALUES.length * VALUES.length * count];
      Grid grid = Grid.of(VALUES.length, VALUES.length);
      device.launch(Kernel.of(JavaTest.class, "kernel").withWarps(1), grid, VALUES, out, part);
      int next = 0;
      for (int a : VALUES) {
        for (int b : VALUES) {
          long[] found = Arrays.copyOfRange(out, next, next += count);
          assertArrayEquals(results(part, a, b), found, part + " of " + a + " and " + b);
        }
      }
    }
  }

  @CodeReflection
  static long labels(int rows, int columns) {
    long total = 0;
    rows:
    for (long i = 1L << 40; i < (1L << 40) + rows; i++) {
      block:
      {
        for (int j = columns; j >= 0; j--) {
          if (j == 5) {
            continue rows;
          } else if (i % 7 == j) {
            break block;
          } else if (total > 500) {
            break rows;
          }
          total += j * 3;
        }
        total++;
      }
      total ^= 5;
    }
    return total;
  }

  @CodeReflection
  static int collatz(int start) {
    int steps = 0;
    do {
      start = start % 2 == 0 ? start / 2 : 3 * start + 1;
      steps++;
    } while (start > 1);
    return steps;
  }

  @CodeReflection
  static int search(int a, int b) {
    for (int bit = 0; ; bit++) {
      if (bit == 32) {
        return -1;
      } else if ((a >> bit & 1) != 0 && (b >> bit & 1) != 0) {
        return bit;
      }
    }
  }

  /** The divisions would fail the launch if they ran. */
  @CodeReflection
  static int lazy(int a, int b) {
    int calls = 0;
    boolean first = b != 0 && a / b > calls++;
    boolean second = a == 0 || b % a == calls++;
    return calls * 4 + (first ? 2 : 0) + (first ^ second ? 1 : 0);
  }

  @SuppressWarnings("fallthrough")
  @CodeReflection
  static int fallsThrough(int key) {
    int total = 0;
    switch (key) {
      case 0:
        total += 1;
      // fall through
      case 1:
        total += 2;
        break;
      case 3:
        return 40;
      case 2:
        total += 8;
      // fall through
      default:
        total += 16;
    }
    return total;
  }

  @CodeReflection
  static long sparse(int key, int b) {
    return 5L
        * switch (key) {
          case Integer.MIN_VALUE, 70_001 -> b;
          case -13 -> {
            int twice = 2 * b;
            yield twice > 0 ? twice : -1;
          }
          default -> 9;
        };
  }

  @CodeReflection
  static int inALoop(int a, int b) {
    int total = 0;
    for (char c = 'a'; c < 'a' + (b & 7); c++) {
      switch ((a + c) & 3) {
        case 0 -> {
          continue;
        }
        case 1 -> total += c;
        default -> total--;
      }
      total *= 3;
    }
    return total;
  }

  @CodeReflection
  static long[] operators(int a, int b) {
    byte narrow = (byte) a;
    narrow >>>= 1;
    short[] shorts = {(short) a, (short) b};
    long wide = a;
    float ratio = (float) a / b;
    return new long[] {
      narrow,
      shorts[0]++ + --shorts[1] + shorts[0],
      (char) a,
      a << b,
      a >>> b,
      wide << b,
      wide++ * ++wide >> 3L,
      b == 0 ? 0 : a / b + a % b,
      ~a & -b,
      (int) ratio,
      (long) (ratio * 1e12),
      (byte) (a * 1.5),
      (ratio < 1 ? 1 : 0) + (!(ratio >= 1) ? 2 : 0) + (ratio != ratio ? 4 : 0),
      Float.floatToIntBits(-(a % 2.5f))
    };
  }

  @CodeReflection
  static long[] jdk(int a, int b) {
    int divisor = b == 0 ? 5 : b;
    long wide = (long) a << 29 ^ b;
    float ratio = (float) a / b;
    return new long[] {
      Math.floorDiv(a, divisor),
      Math.floorMod(wide, divisor),
      Math.ceilDiv(a, divisor),
      Math.abs(a) + Math.min(a, b) + Math.max(wide, 3),
      Math.clamp(wide, -5, 900),
      Math.round(ratio),
      Math.round(a / 2.0),
      Float.floatToIntBits(Math.signum(ratio)),
      Double.doubleToLongBits(Math.sqrt(a)),
      Math.unsignedMultiplyHigh(wide, b),
      Integer.divideUnsigned(a, divisor),
      Integer.compareUnsigned(a, b),
      Long.rotateLeft(wide, b),
      Integer.bitCount(a) + 64 * Long.numberOfLeadingZeros(wide),
      Integer.numberOfTrailingZeros(a) + Integer.highestOneBit(b),
      Float.isNaN(ratio) ? 1 : Float.isFinite(ratio) ? 2 : 3,
      Float.floatToFloat16(a / 3f),
      Float.floatToIntBits(Float.float16ToFloat((short) a)),
      Math.multiplyFull(a, b) + Math.multiplyHigh(wide, -wide),
      Integer.lowestOneBit(a) + Long.lowestOneBit(wide)
    };
  }

  @CodeReflection
  static long[] bits(int a, int b) {
    int divisor = b == 0 ? 5 : b;
    long wide = (long) a << 29 ^ b;
    float ratio = (float) a / b;
    double precise = (double) a / b;
    return new long[] {
      Math.ceilMod(a, divisor),
      Math.ceilMod(wide, divisor),
      Math.getExponent(ratio) + 4096 * Math.getExponent(precise),
      Float.floatToIntBits(Math.scalb(ratio, b)),
      Double.doubleToLongBits(Math.scalb(precise, b)),
      Float.floatToIntBits(Math.ulp(ratio)),
      Double.doubleToLongBits(Math.ulp(precise)),
      Float.floatToIntBits(Math.nextUp(ratio)),
      Double.doubleToLongBits(Math.nextUp(precise)),
      Float.floatToIntBits(Math.nextDown(ratio)),
      Double.doubleToLongBits(Math.nextDown(precise)),
      Float.floatToIntBits(Math.nextAfter(ratio, precise)),
      Double.doubleToLongBits(Math.nextAfter(precise, ratio)),
      Double.doubleToLongBits(Math.IEEEremainder(a, b)),
      Float.compare(ratio, 0f) + 4 * Double.compare(precise, ratio),
      Byte.toUnsignedLong((byte) a) + Short.toUnsignedLong((short) b),
      Short.reverseBytes((short) a),
      Integer.reverseBytes(a),
      Long.reverseBytes(wide),
      Integer.reverse(a),
      Long.reverse(wide),
      Integer.compress(a, b),
      Long.compress(wide, b),
      Integer.expand(a, b),
      Long.expand(a, wide)
    };
  }

  sealed interface Figure {
    @CodeReflection
    default int twice() {
      return 2 * area();
    }

    int area();
  }

  record Point(int x, int y) implements Figure {
    Point {
      x = Math.abs(x);
    }

    @CodeReflection
    @Override
    public int area() {
      return 0;
    }
  }

  record Box(Point corner, int side) implements Figure {
    @CodeReflection
    @Override
    public int area() {
      return side * side;
    }
  }

  record Both<A, B>(A first, B second) {}

  @CodeReflection
  static <T> T repeat(int times, T start, UnaryOperator<T> step) {
    T value = start;
    for (int i = 0; i < times; i++) {
      value = step.apply(value);
    }
    return value;
  }

  @CodeReflection
  static int describe(Figure figure) {
    return switch (figure) {
      case Box(Point(int x, _), int side) when x > side -> x;
      case Box box -> box.twice();
      case Point point -> point.y;
    };
  }

  @CodeReflection
  static int total(Integer... boxes) {
    int total = 0;
    for (int each : boxes) {
      total += each;
    }
    return total;
  }

  @CodeReflection
  static long[] objects(int a, int b) {
    Point chosen = a > b ? new Point(a, b) : ORIGIN;
    BiFunction<Integer, Integer, Point> make = Point::new;
    IntBinaryOperator larger = Math::max;
    IntFunction<LongUnaryOperator> adder = first -> second -> first + second;
    var fibonacci =
        repeat(b & 15, new Both<>(0L, 1L), f -> new Both<>(f.second, f.first + f.second));
    int[][] table = {{a, 1}, {2, b}};
    table[1][0] += table[0][0];
    Arrays.fill(table[0], b);
    return new long[] {
      chosen.x + chosen.y(),
      describe(new Box(make.apply(a, b), b)),
      describe(chosen),
      larger.applyAsInt(a, b),
      adder.apply(a).applyAsLong(b),
      fibonacci.first,
      repeat(a & 3, b, x -> repeat(2, x, y -> y * 3)),
      total(a, b, 7),
      table[1][0] + table[0][0] * table[0][1]
    };
  }

  enum Scale {
    HALF(1) {
      @CodeReflection
      @Override
      int apply(int x) {
        return x >> amount;
      }
    },
    TRIPLE(3);

    final int amount;

    Scale(int amount) {
      this.amount = amount;
    }

    @CodeReflection
    int apply(int x) {
      return x * amount;
    }
  }

  @CodeReflection
  static int named(String name, Class<?> type, int x) {
    return switch (name) {
      case "negate" -> -x;
      case "widen" -> type == Float16.class ? x : 2 * x;
      default -> name.length();
    };
  }

  @CodeReflection
  static long[] constants(int a) {
    int scaled = 0;
    for (Scale scale : Scale.values()) {
      scaled += scale.apply(a) + scale.ordinal();
    }
    int primes = 0;
    for (int prime : PRIMES) {
      primes += a % prime;
    }
    return new long[] {
      scaled,
      primes + PRIMES.get(1),
      a * COMPUTED,
      named("negate", int.class, a) + named("wi" + "den".trim(), float.class, a),
      named(Scale.TRIPLE.name(), int.class, a),
      Scale.valueOf("TRIPLE").apply(a)
    };
  }

  record Extremes(Tensor least, Tensor greatest) {
    @CodeReflection
    Extremes with(Tensor tile) {
      return new Extremes(least.minimum(tile), greatest.maximum(tile));
    }
  }

  @CodeReflection
  static void spread(Ptr rows, Ptr out, int count) {
    Tensor i = arange(0, 4);
    var extremes = new Extremes(load(rows.add(i)), load(rows.add(i)));
    Ptr row = rows;
    while (--count > 0) {
      row = row.offset(4);
      Tensor tile = load(row.add(i));
      if (sum(tile).eq(0).booleanValue()) {
        break;
      }
      extremes = extremes.with(tile);
    }
    store(out.add(i), extremes.greatest.sub(extremes.least));
  }

  @OnDevices
  void aRecordCarriesSeveralTilesThroughALoopAndItsExits(TestDevice device) {
    int[] rows = {1, 2, 3, 4, 4, 0, 3, 9, 5, -5, 0, 0, 99, 99, 99, 99};
    int[] out = new int[4];
    device.launch(Kernel.of(JavaTest.class, "spread"), Grid.of(1), rows, out, 4);
    assertArrayEquals(new int[] {3, 2, 0, 5}, out);
  }

  @CodeReflection
  static void firstWeight(Ptr out) {
    store(out, LAYERS.get(0)[0]);
  }

  @OnDevices("cpu")
  void aListDoesNotMakeItsArraysConstant(TestDevice device) {
    Faults.assertRefused(
        () -> device.launch(Kernel.of(JavaTest.class, "firstWeight"), Grid.of(1), new int[1]),
        "JavaTest.LAYERS",
        "an array's elements can change");
  }
}
