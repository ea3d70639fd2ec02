package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.suite.Faults.assertFault;
import static dev.nereid.suite.Printed.floats;
import static dev.nereid.suite.Printed.ints;
import static dev.nereid.suite.Printed.someInts;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Float16;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * No result can tell that the compiler pads a tile. The random kernels try the operations in
 * combination; these are the values and the effects that they do not reach.
 */
@ExtendWith(OlderCards.class)
class AnySizeTest {
  private static void run(TestDevice device, String name, Object... arguments) {
    device.launch(Kernel.of(AnySizeTest.class, name), Grid.of(1), arguments);
  }

  @CodeReflection
  static void folds(Ptr x, Ptr out) {
    Tensor rows = x.shaped(5, 6).tiled(5, 6).load(0, 0);
    Tensor places = out.add(arange(0, 5));
    store(places, sum(rows, 1));
    store(places.add(5), max(rows, 1));
    store(places.add(10), min(rows, 1));
    store(places.add(15), argmax(rows, 1).to(float.class));
    store(places.add(20), reduce(rows, 1, (a, b) -> where(a.abs().lt(b.abs()), a, b)));
    out.offset(25).shaped(5, 6).tiled(5, 6).store(cumprod(rows, 1, true), 0, 0);
  }

  @OnDevices
  void foldsKeepSignedZerosInfinitiesAndNaN(TestDevice device) {
    float[] each = {-0f, Float.NEGATIVE_INFINITY, Float.POSITIVE_INFINITY, Float.NaN, -2};
    float[] out = new float[55];
    run(device, "folds", floats(30, i -> each[i / 6]), out);
    assertArrayEquals(floats(5, i -> 6 * each[i]), Arrays.copyOf(out, 5));
    assertArrayEquals(floats(10, i -> each[i % 5]), Arrays.copyOfRange(out, 5, 15));
    assertArrayEquals(new float[5], Arrays.copyOfRange(out, 15, 20));
    assertArrayEquals(each, Arrays.copyOfRange(out, 20, 25));
    assertArrayEquals(
        floats(30, i -> Math.pow(each[i / 6], 6 - i % 6)), Arrays.copyOfRange(out, 25, 55));
  }

  @CodeReflection
  static void wholeTile(Ptr x, Ptr out) {
    Tensor tile = x.shaped(72, 176).tiled(72, 176).load(0, 0);
    store(out, argmax(tile));
    store(out.add(1), argmin(tile));
    store(out.add(2), all(tile.gt(0)).to(int.class));
    store(out.add(3), any(tile.lt(1)).to(int.class));
  }

  /** As one row, this tile would not fit in the shared memory of sm_61. */
  @OnDevices(
      value = {"interpreter", "cpu", "cuda", "sim:sm_61"},
      warps = 16)
  void aWholeTileFoldsWhereItLies(TestDevice device) {
    int[] x = ints(72 * 176, i -> i == 5000 || i == 5170 ? 9 : i == 9000 || i == 12671 ? 1 : 2);
    int[] out = new int[4];
    run(device, "wholeTile", x, out);
    assertArrayEquals(new int[] {5000, 9000, 1, 0}, out);
  }

  /** Never ends if either is zero. */
  @CodeReflection
  static Tensor commonDivisor(Tensor first, Tensor second) {
    int a = first.intValue();
    int b = second.intValue();
    while (a != b) {
      int less = Math.min(a, b);
      b = Math.max(a, b) - less;
      a = less;
    }
    return full(int.class, a);
  }

  @CodeReflection
  static void divisors(Ptr x, Ptr out) {
    Tensor rows = x.shaped(3, 5).tiled(3, 5).load(0, 0).add(arange(0, 5).mul(6));
    store(out.add(arange(0, 3)), reduce(rows, 1, AnySizeTest::commonDivisor));
    Tensor running = associativeScan(rows, 1, AnySizeTest::commonDivisor);
    out.offset(3).shaped(3, 5).tiled(3, 5).store(running, 0, 0);
  }

  @OnDevices
  void aFunctionThatLoopsNeverGetsPadding(TestDevice device) {
    int[] out = new int[18];
    run(device, "divisors", ints(15, i -> 12 + i / 5), out);
    assertArrayEquals(new int[] {6, 1, 2, 12, 6, 6, 6, 6, 13, 1, 1, 1, 1, 14, 2, 2, 2, 2}, out);
  }

  private static int inverse(int x) {
    int steps = 0;
    for (int rest = 1000 / x; rest > 0; rest--) {
      steps++;
    }
    return steps;
  }

  @CodeReflection
  static void effects(Ptr x, Ptr out, Ptr counters) {
    Tensor lanes = arange(0, 80);
    Tensor values = load(x.add(lanes));
    deviceAssert(values.gt(0), "not positive");
    Tensor quotients = div(1000, sub(80, lanes)).add(map(AnySizeTest::inverse, values));
    store(out.add(lanes), quotients.add(gather(values, sub(79, lanes), 0)));
    atomicAdd(counters.add(lanes.mul(0)), 1);
    int trips = 0;
    for (Tensor left = lanes; any(left.gt(0)).booleanValue(); left = left.sub(1)) {
      trips++;
    }
    store(counters.add(1), trips);
    store(counters.add(arange(2, 5)), histogram(values.mod(3), 3));
  }

  @OnDevices
  void paddingHasNoEffectAndNeverFails(TestDevice device) {
    int[] x = ints(80, i -> i + 1);
    int[] out = new int[80];
    int[] counters = new int[5];
    run(device, "effects", x, out, counters);
    assertArrayEquals(ints(80, i -> 1000 / (80 - i) + 1000 / x[i] + x[79 - i]), out);
    assertArrayEquals(new int[] {80, 79, 26, 27, 27}, counters);
    assertFault(() -> run(device, "effects", x, new int[79], counters), "out of bounds", "79");
    x[79] = -3;
    assertFault(() -> run(device, "effects", x, out, counters), "not positive");
  }

  @CodeReflection
  static void beyondTheAxis(Ptr out) {
    store(out.add(arange(0, 3)), gather(arange(0, 5), arange(3, 6), 0));
  }

  @OnDevices
  void aGatherCannotReachThePadding(TestDevice device) {
    assertFault(() -> run(device, "beyondTheAxis", new int[3]), "outside its axis of size 5");
  }

  @CodeReflection
  static void order(Ptr x, Ptr out) {
    Tensor lanes = arange(0, 100);
    Tensor values = load(x.add(lanes));
    store(out.add(arange(0, 10)), topk(values, 10));
    store(out.add(lanes).add(10), argsort(values));
    store(out.add(lanes).add(110), countingSort(floorMod(values, 7), 7, lanes)[0]);
  }

  @OnDevices
  void paddingSortsAfterTheGreatestKey(TestDevice device) {
    int[] x = someInts(100, 20);
    x[3] = Integer.MAX_VALUE;
    x[99] = Integer.MAX_VALUE;
    x[50] = Integer.MIN_VALUE;
    int[] out = new int[210];
    run(device, "order", x, out);
    int[] ascending = indicesBy(Comparator.comparing(i -> x[i]));
    assertArrayEquals(ints(10, i -> x[ascending[99 - i]]), Arrays.copyOf(out, 10));
    assertArrayEquals(ascending, Arrays.copyOfRange(out, 10, 110));
    assertArrayEquals(
        indicesBy(Comparator.comparing(i -> Math.floorMod(x[i], 7))),
        Arrays.copyOfRange(out, 110, 210));
  }

  private static int[] indicesBy(Comparator<Integer> order) {
    return IntStream.range(0, 100).boxed().sorted(order).mapToInt(i -> i).toArray();
  }

  @CodeReflection
  static void lastTile(Ptr x, Ptr out, int length) {
    var ones = x.shaped(length).strided(0).tiled(96);
    store(out, sum(ones.load(ones.tiles(0) - 1)));
    store(out.add(1), min(arange(Integer.MAX_VALUE - 5, Integer.MAX_VALUE)));
  }

  @OnDevices
  void aTileMayEndAtTheGreatestInt(TestDevice device) {
    int[] out = new int[2];
    run(device, "lastTile", new int[] {1}, out, Integer.MAX_VALUE);
    assertArrayEquals(new int[] {Integer.MAX_VALUE % 96, Integer.MAX_VALUE - 5}, out);
  }

  @CodeReflection
  static void copy(Ptr from, Ptr to) {
    Tensor cells = arange(0, 24 * 80).reshape(24, 80).add(programId(0) * 24 * 80);
    store(to.add(cells), load(from.add(cells)));
  }

  /** The last program's padding lies beyond both buffers. */
  @OnDevices({"cuda", "sim:sm_80"})
  void accessesStayWideAndNeedNoChecks(Device device) {
    Kernel kernel = Kernel.of(AnySizeTest.class, "copy");
    try (Buffer from = device.allocate(float.class, 3 * 24 * 80);
        Buffer to = device.allocate(float.class, 3 * 24 * 80)) {
      device.launch(kernel, Grid.of(3), from, to);
      device.synchronize();
      String passes = device.emit(kernel, Kernel.Stage.TTGIR, from, to);
      assertEquals(2, passes.lines().filter(line -> line.contains("proven.in_bounds")).count());
      List<String> accesses =
          device
              .emit(kernel, Kernel.Stage.ASM, from, to)
              .lines()
              .filter(line -> line.matches(".*(ld|st)\\.global.*"))
              .toList();
      assertFalse(accesses.isEmpty());
      assertTrue(accesses.stream().allMatch(line -> line.contains(".v4.")), accesses::toString);
    }
  }

  /** Both operands are infinite in their padding. */
  @CodeReflection
  static void reciprocals(Ptr x, Ptr out, @Constant int K) {
    Tensor a = div(1f, x.shaped(72, K).tiled(72, K).load(0, 0)).to(Float16.class);
    Tensor longer = x.shaped(64, 24).tiled(64, 24).load(0, 0);
    Tensor b = gather(longer, arange(0, K).expand(1).broadcastTo(K, 24), 0);
    out.shaped(72, 24).tiled(72, 24).store(dot(a, div(1f, b).to(Float16.class)), 0, 0);
  }

  @OnDevices
  void aProductSumsOnlyItsOwnDepth(TestDevice device) {
    for (int depth : new int[] {3, 40, 48}) {
      float[] out = new float[72 * 24];
      run(device, "reciprocals", floats(72 * 64, _ -> 0.5), out, depth);
      assertArrayEquals(floats(out.length, _ -> 4 * depth), out);
    }
  }

  @OnDevices(
      value = {"cuda", "sim:sm_80", "sim:sm_90a"},
      warps = 8)
  void productsOfUnevenTiles(TestDevice device) {
    Product halves = new Product(Type.FLOAT16, 200, 360, 200).into(Type.FLOAT16);
    halves.tiled(128, 176, 32).check(device, Product.WITH_VIEWS);
    halves.tiled(128, 96, 80).laidOut("nt").check(device, Product.WITH_POINTERS);
    halves.tiled(80, 128, 48).laidOut("tn").check(device, Product.WITH_VIEWS);
    halves.tiled(192, 64, 24).laidOut("nn").check(device, Product.WITH_VIEWS);
  }

  @OnDevices({"cuda", "cpu", "sim:sm_90a"})
  void productsOfOtherTypes(TestDevice device) {
    for (Type type : new Type[] {Type.BYTE, Type.E4M3, Type.FLOAT, Type.DOUBLE}) {
      new Product(type, 70, 90, 200)
          .tiled(64, 40, type == Type.DOUBLE ? 24 : 96)
          .laidOut("nt")
          .as(type == Type.FLOAT ? Product.Form.TF32 : Product.Form.PLAIN)
          .check(device, Product.WITH_VIEWS);
    }
  }

  private static final String TEXT =
      """
      tt.func public @k(%x: !tt.ptr<i32>, %out: !tt.ptr<i32>, %count: !tt.ptr<i32>) {
        %zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %rows = arith.constant 6 : i32
        %columns = arith.constant 5 : i32
        %pitch = arith.constant 5 : i64
        %unit = arith.constant 1 : i64
        %from = tt.make_tensor_descriptor %x, [%rows, %columns], [%pitch, %unit]
            : !tt.ptr<i32>, !tt.tensordesc<tensor<3x5xi32>>
        %to = tt.make_tensor_descriptor %out, [%rows, %columns], [%pitch, %unit]
            : !tt.ptr<i32>, !tt.tensordesc<tensor<6x5xi32>>
        %top = tt.descriptor_load %from[%zero, %zero]
            : !tt.tensordesc<tensor<3x5xi32>> -> tensor<3x5xi32>
        %picks = arith.constant dense<[[4, 5, 7, -1, 0], [0, 1, 2, 3, 4], [6, 6, 6, 6, 2]]>
            : tensor<3x5xi32>
        %sums = arith.addi %top, %picks : tensor<3x5xi32>
        %picked = tt.gather %sums[%picks] {axis = 1 : i32}
            : (tensor<3x5xi32>, tensor<3x5xi32>) -> tensor<3x5xi32>
        %both = tt.cat %top, %picked : tensor<3x5xi32> -> tensor<6x5xi32>
        tt.descriptor_store %to[%zero, %zero], %both
            : !tt.tensordesc<tensor<6x5xi32>>, tensor<6x5xi32>
        %unused = "tt.map_elementwise"(%both) <{pack = 1 : i32}> ({
        ^bb0(%each: i32):
          %old = tt.atomic_rmw add, relaxed, gpu, %count, %one : (!tt.ptr<i32>, i32) -> i32
          tt.map_elementwise.return %each : i32
        }) : (tensor<6x5xi32>) -> tensor<6x5xi32>
        tt.return
      }
      """;

  @OnCompilers
  void textHasAnySizeToo(TestDevice device) {
    int[] x = ints(30, i -> 100 + i);
    int[] out = new int[30];
    int[] count = new int[1];
    device.launch(Kernel.ofIr(TEXT), Grid.of(1), x, out, count);
    assertArrayEquals(Arrays.copyOf(x, 15), Arrays.copyOf(out, 15));
    assertArrayEquals(
        new int[] {104, 0, 0, 0, 104, 105, 107, 109, 111, 113, 0, 0, 0, 0, 118},
        Arrays.copyOfRange(out, 15, 30));
    assertEquals(30, count[0]);
  }
}
