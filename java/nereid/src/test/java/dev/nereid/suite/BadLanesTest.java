package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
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
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A lane with no meaning fails the launch when it is used, and not when it is discarded. */
class BadLanesTest {
  /** The ways from a quotient to memory. Each stores 24 / d in the lanes below n, or adds it up. */
  enum Way {
    MASK,
    WHERE,
    SHAPES,
    ADDRESS,
    IN_A_MASK,
    BRANCH,
    COUNTED_LOOP,
    OPEN_LOOP,
    OUT_OF_A_LOOP,
    NESTED_LOOPS,
    ATOMIC,
    SCALARS,
    UNSIGNED
  }

  @CodeReflection
  static void divide(Ptr divisors, Ptr out, int n, int two, @Constant Way way) {
    Tensor i = arange(0, 8);
    Tensor live = i.lt(n);
    Tensor d = load(divisors.add(i));
    Tensor q = div(24, d);
    Tensor sum = zeros(int.class, 8);
    switch (way) {
      case MASK -> store(out.add(i), q.to(float.class).mul(2f).to(int.class).shr(1), live);
      case WHERE -> store(out.add(i), where(live, q, 0).expand(1).sum(1));
      case SHAPES -> {
        Tensor turned = split(join(i, q).reshape(2, 4, 2).permute(1, 0, 2))[1];
        store(out.add(i), turned.flip(0).trans().flip(1).ravel(), live);
      }
      case ADDRESS -> store(out.add(i.add(q).sub(q)), where(live, 24, 0).div(d.maximum(1)), live);
      case IN_A_MASK -> store(out.add(i), div(24, d.maximum(1)), q.gt(0).and(live));
      case BRANCH -> store(out.add(i), two == 2 ? q.add(0) : i, live);
      case COUNTED_LOOP -> {
        for (int k = 0; k < two; k++) {
          sum = sum.add(mod(k, d)).sub(mod(k, d)).add(q);
        }
        store(out.add(i), sum.div(2), live);
      }
      case OPEN_LOOP -> {
        for (int k = 1; k <= two; k *= 2) {
          sum = sum.add(q);
        }
        store(out.add(i), sum.div(2), live);
      }
      case OUT_OF_A_LOOP -> {
        for (int k = 1; ; k *= 2) {
          Tensor last = div(12 * k, d);
          if (k >= two) {
            store(out.add(i), last, live);
            break;
          }
        }
      }
      case NESTED_LOOPS -> {
        Tensor older = sum;
        for (int k = 0; k < two; k++) {
          for (int j = 0; j < two; j++) {
            older = sum;
            sum = j == 0 ? q : i;
          }
        }
        store(out.add(i), older, live);
      }
      case ATOMIC -> atomicAdd(out.add(i), q, live);
      case SCALARS -> {
        for (int k = 0; k < 8; k++) {
          store(out.offset(k), where(k < n, div(24, load(divisors.offset(k))), 0).intValue());
        }
      }
      case UNSIGNED -> store(out.add(i), divUnsigned(24, d).add(floorMod(0, d)), live);
    }
  }

  @OnDevices
  void onlyLiveLanesFailOnZero(TestDevice device) {
    Kernel kernel = Kernel.of(BadLanesTest.class, "divide");
    int[] divisors = {1, 2, 3, 4, 6, 0, 8, 0};
    for (Way way : Way.values()) {
      int[] out = new int[8];
      device.launch(kernel, Grid.of(1), divisors, out, 5, 2, way);
      assertArrayEquals(new int[] {24, 12, 8, 6, 4, 0, 0, 0}, out, way.name());
      Faults.assertFault(
          () -> device.launch(kernel, Grid.of(1), divisors, out, 6, 2, way),
          "BadLanesTest.java:",
          "division by zero");
    }
  }

  /** The uses that nothing discards. */
  enum Use {
    SUM,
    SCAN,
    NUMBER,
    CONDITION,
    TILE_FUNCTION,
    JAVA_FUNCTION
  }

  @CodeReflection
  static void use(Ptr divisors, Ptr out, int n, @Constant Use use) {
    Tensor i = arange(0, 8);
    Tensor d = load(divisors.add(i), i.lt(n));
    Tensor q = div(24, d.to(long.class)).to(int.class);
    Tensor ones = where(i.lt(n), d, 1).minimum(1);
    switch (use) {
      case SUM -> store(out, sum(q));
      case SCAN -> store(out, max(cumsum(q, 0)));
      case NUMBER -> store(out, div(108, min(ones).add(min(ones))).intValue());
      case CONDITION -> store(out, sum(where(q.gt(0), 54, 0)).div(5));
      case TILE_FUNCTION -> store(out, reduce(ones, 0, (a, b) -> a.div(b).mul(b.div(a))).mul(54));
      case JAVA_FUNCTION -> store(out, reduce(ones, 0, BadLanesTest::quotients).mul(54));
    }
  }

  @CodeReflection
  private static Tensor quotients(Tensor a, Tensor b) {
    int x = a.intValue();
    int y = b.intValue();
    return full(int.class, x > y ? x / y : y / x);
  }

  @OnDevices
  void paddingGivesZeroAndAnyOtherZeroFails(TestDevice device) {
    Kernel kernel = Kernel.of(BadLanesTest.class, "use");
    int[] divisors = {1, 2, 3, 4, 6, 0, 8, 0};
    for (Use use : Use.values()) {
      int[] out = new int[1];
      device.launch(kernel, Grid.of(1), divisors, out, 5, use);
      assertEquals(54, out[0], use.name());
      Faults.assertFault(
          () -> device.launch(kernel, Grid.of(1), divisors, out, 6, use), "division by zero");
    }
  }

  @CodeReflection
  static void wrapAround(Ptr x, Ptr out, int m, int first, int n) {
    Tensor i = arange(0, 8);
    Tensor pointers = x.add(i.mod(m));
    Tensor sum = zeros(int.class, 8);
    for (int k = 0; k < 3; k++) {
      sum = sum.add(load(pointers, i.add(8 * k).ge(first).and(i.lt(n))));
      pointers = pointers.add(1);
    }
    store(out.add(i), sum.add(where(m != 0, div(m, m), 0)));
    store(out.add(i), i.div(m), i.lt(first - 99));
  }

  @OnDevices
  void oneDivisorForAllLanesFailsOnlyIfOneIsLive(TestDevice device) {
    Kernel kernel = Kernel.of(BadLanesTest.class, "wrapAround");
    int[] x = {1, 10, 100, 1000};
    int[] out = new int[8];
    device.launch(kernel, Grid.of(1), x, out, 2, 0, 3);
    assertArrayEquals(new int[] {112, 1111, 112, 1, 1, 1, 1, 1}, out);
    device.launch(kernel, Grid.of(1), x, out, 0, 24, 8);
    assertArrayEquals(new int[8], out);
    Faults.assertFault(() -> device.launch(kernel, Grid.of(1), x, out, 0, 23, 8), "by zero");
    Faults.assertFault(() -> device.launch(kernel, Grid.of(1), x, out, 0, 100, 8), "by zero");
  }

  @Test
  void thatDivisorIsCheckedBeforeTheLoop() {
    try (Device device = Device.open("cpu")) {
      Kernel kernel = Kernel.of(BadLanesTest.class, "wrapAround");
      String text = device.emit(kernel, Kernel.Stage.TTIR, new int[4], new int[8], 2, 0, 3);
      int loop = text.indexOf("iter_args");
      assertTrue(text.substring(0, loop).contains("tt.assert"), text);
      assertFalse(
          text.substring(loop, text.indexOf("scf.yield", loop)).contains("tt.assert"), text);
    }
  }

  @CodeReflection
  static void pick(Ptr indices, Ptr out, int n, @Constant boolean counts) {
    Tensor i = arange(0, 4);
    Tensor index = load(indices.add(i));
    if (counts) {
      store(out.add(i), histogram(index, 4, i.lt(n)));
    } else {
      store(out.add(i), gather(i.add(10), index, 0).add(1), i.lt(n));
    }
  }

  @OnDevices
  void liveIndicesMustBeInside(TestDevice device) {
    Kernel kernel = Kernel.of(BadLanesTest.class, "pick");
    for (long outside : new long[] {-1, 4, 1L << 32}) {
      long[] indices = {3, 0, 3, outside};
      int[] out = new int[4];
      device.launch(kernel, Grid.of(1), indices, out, 3, false);
      assertArrayEquals(new int[] {14, 11, 14, 0}, out);
      Faults.assertFault(
          () -> device.launch(kernel, Grid.of(1), indices, out, 4, false), "gather is outside");
      device.launch(kernel, Grid.of(1), indices, out, 3, true);
      assertArrayEquals(new int[] {1, 0, 0, 2}, out);
      Faults.assertFault(
          () -> device.launch(kernel, Grid.of(1), indices, out, 4, true), "outside its 4 bins");
    }
  }

  @CodeReflection
  static void clamped(Ptr out, float low, float high, @Constant boolean onTiles) {
    store(out, onTiles ? clamp(arange(1, 3), low, high).min() : Math.clamp(1, low, high));
  }

  @OnDevices
  void clampRefusesWhatJavaDoes(TestDevice device) {
    Kernel kernel = Kernel.of(BadLanesTest.class, "clamped");
    float[] out = new float[1];
    for (boolean onTiles : new boolean[] {false, true}) {
      for (float[] fine : new float[][] {{-0f, 0f}, {3, 3}, {-2, 7}}) {
        device.launch(kernel, Grid.of(1), out, fine[0], fine[1], onTiles);
        assertEquals(Math.clamp(1, fine[0], fine[1]), out[0]);
      }
      for (float[] bad : new float[][] {{0f, -0f}, {3, 2}, {Float.NaN, 2}, {0, Float.NaN}}) {
        Faults.assertFault(
            () -> device.launch(kernel, Grid.of(1), out, bad[0], bad[1], onTiles),
            "BadLanesTest.java:");
      }
    }
  }

  @CodeReflection
  static void fill(Ptr like, Ptr out, double value) {
    Tensor i = arange(0, 2);
    store(out, full(like.elementType(), value, 2).to(double.class).max());
    store(out.offset(1), load(like.add(i), i.lt(0), value).to(double.class).max());
    store(out.offset(2), like.shaped(0).tiled(2).padded(value).load(0).to(double.class).max());
  }

  @OnDevices(types = {byte.class, long.class, Float8E4M3.class, Float8E5M2.class, Float16.class})
  void aFillingMustFitAtRunTime(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    double infinity = Double.POSITIVE_INFINITY;
    double[][] fineAndNot =
        switch (type) {
          case BYTE -> new double[][] {{-128, 127}, {128, 0.5, Double.NaN, -infinity}};
          case LONG -> new double[][] {{-0x1p63, 3}, {0x1p63, 1e-9}};
          case E4M3 -> new double[][] {{464, 0.3, Double.NaN}, {464.1, infinity}};
          case E5M2 -> new double[][] {{61_439, -infinity}, {-61_440}};
          default -> new double[][] {{65_519.9, infinity, 1e-30}, {65_520}};
        };
    Kernel kernel = Kernel.of(BadLanesTest.class, "fill");
    var like = Numbers.of(type, 2, _ -> 0).view();
    double[] out = new double[3];
    for (double value : fineAndNot[0]) {
      device.launch(kernel, Grid.of(1), like, out, value);
      double held = Double.isInfinite(value) ? value : type.cast(value).doubleValue();
      assertArrayEquals(new double[] {held, held, held}, out);
    }
    for (double value : fineAndNot[1]) {
      Faults.assertFault(() -> device.launch(kernel, Grid.of(1), like, out, value), "cannot hold");
    }
  }

  @CodeReflection
  static void copyRow(Ptr x, Ptr starts, Ptr out, @Constant int factor) {
    int start = multipleOf(load(starts).intValue(), factor);
    store(out.add(arange(0, 1024)), load(x.offset(start).add(arange(0, 1024))));
  }

  @OnDevices
  void multipleOfIsChecked(TestDevice device) {
    Kernel kernel = Kernel.of(BadLanesTest.class, "copyRow");
    int[] x = IntStream.range(0, 1100).toArray();
    int[] out = new int[1024];
    for (int factor : new int[] {8, 12}) {
      device.launch(kernel, Grid.of(1), x, new int[] {24}, out, factor);
      assertArrayEquals(Arrays.copyOfRange(x, 24, 1048), out);
      Faults.assertFault(
          () -> device.launch(kernel, Grid.of(1), x, new int[] {28}, out, factor),
          "not a multiple of " + factor);
    }
  }

  @Test
  void multipleOfWidensAccesses() {
    Kernel kernel = Kernel.of(BadLanesTest.class, "copyRow");
    try (Device device = Device.open("sim:sm_80")) {
      for (int factor : new int[] {1, 4}) {
        String ptx =
            device.emit(kernel, Kernel.Stage.ASM, new int[4096], new int[1], new int[1024], factor);
        assertEquals(factor == 4, ptx.matches("(?s).*ld\\.global\\S*\\.v4.*"), ptx);
      }
    }
  }
}
