package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;
import static dev.nereid.junit.KernelAssertions.assertClose;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** Atomic updates in every type, whether the chip has them or not. */
class AtomicTest {
  private static final int PROGRAMS = 3;

  @CodeReflection
  static void alone(Ptr cells, Ptr operands, Ptr out) {
    Tensor i = arange(0, 64);
    Tensor y = load(operands.add(i));
    Tensor mask = i.ne(5);
    Sink sink = Sink.of(out);
    sink.put(atomicXchg(cells.add(i), y, mask));
    sink.put(atomicMin(cells.add(i.add(64)), y, mask, MemoryOrder.RELAXED, MemoryScope.PROGRAM));
    sink.put(atomicMax(cells.add(i.add(128)), y, mask, MemoryOrder.ACQUIRE, MemoryScope.SYSTEM));
    if (Sink.isFloating(y)) {
      sink.put(atomicAdd(cells.add(i.add(192)), y, mask, MemoryOrder.RELEASE, MemoryScope.DEVICE));
    } else {
      sink.put(atomicAnd(cells.add(i.add(192)), y, mask));
      sink.put(atomicOr(cells.add(i.add(256)), y, mask));
      sink.put(atomicXor(cells.add(i.add(320)), y, mask));
      if (y.elementType() != boolean.class) {
        sink.put(atomicAdd(cells.add(i.add(384)), y, mask));
      }
    }
    sink.put(atomicCas(cells.add(i.add(448)), y, load(operands.add(i.xor(1)))));
  }

  @InEveryType
  void updatesReturnTheOldValues(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers y = Numbers.edges(type, 64, 1);
    long[] edges = type.edges();
    Numbers before = Numbers.ofBits(type, 512, i -> edges[(i % 64 < 32 ? i : i * 7 + 1) % 32]);
    Numbers cells = Numbers.ofBits(type, 512, before::bits);
    List<BinaryOperator<Number>> updates = new ArrayList<>(List.of((_, b) -> b));
    if (type.isFloating()) {
      updates.add((a, b) -> type.cast(Math.min(a.doubleValue(), b.doubleValue())));
      updates.add((a, b) -> type.cast(Math.max(a.doubleValue(), b.doubleValue())));
      updates.add((a, b) -> type.cast(a.doubleValue() + b.doubleValue()));
    } else {
      updates.add((a, b) -> Math.min(a.longValue(), b.longValue()));
      updates.add((a, b) -> Math.max(a.longValue(), b.longValue()));
      updates.add((a, b) -> a.longValue() & b.longValue());
      updates.add((a, b) -> a.longValue() | b.longValue());
      updates.add((a, b) -> a.longValue() ^ b.longValue());
      if (type != Type.BOOLEAN) {
        updates.add((a, b) -> type.cast(a.longValue() + b.longValue()));
      }
    }
    try (Results results = new Results(512)) {
      device.launch(
          Kernel.of(AtomicTest.class, "alone"), Grid.of(1), cells.view(), y.view(), results.out);
      for (int u = 0; u < updates.size(); u++) {
        int first = 64 * u;
        results.expect("update " + u, 64, i -> i == 5 ? type.cast(0) : before.get(first + i));
        for (int i = 0; i < 64; i++) {
          Number old = before.get(first + i);
          Number right = i == 5 ? old : updates.get(u).apply(old, y.get(i));
          assertEquals(
              right, cells.get(first + i), "update " + u + " of " + old + " by " + y.get(i));
        }
      }
      results.expect("compare and swap", 64, i -> before.get(448 + i));
      for (int i = 0; i < 64; i++) {
        long old = before.bits(448 + i);
        assertEquals(old == y.bits(i) ? y.bits(i ^ 1) : old, cells.bits(448 + i), "swap " + i);
      }
    }
  }

  @CodeReflection
  static void inRows(Ptr cells, Ptr operands, Ptr olds, int n) {
    Tensor i = arange(0, 1024);
    Tensor mask = i.lt(n);
    Tensor y = load(operands.add(i));
    atomicAdd(cells.add(i), y, mask, MemoryOrder.RELAXED, MemoryScope.DEVICE);
    store(olds.add(i), atomicAdd(cells.add(i.add(1024)), y, mask));
    atomicMax(cells.add(i.add(2048)), y, mask, MemoryOrder.RELAXED, MemoryScope.DEVICE);
    atomicMin(cells.add(i.add(3072)), y, mask, MemoryOrder.RELAXED, MemoryScope.DEVICE);
  }

  /** Rows go in vectors where the chip has them, which must change no zero, denormal or NaN. */
  @OnDevices(types = {Float16.class, BFloat16.class, float.class, double.class})
  void wholeRowsAreExact(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    long[] edges = type.edges();
    Numbers plain = Numbers.of(type, 1024, i -> i % 13 + 1);
    long sign = Numbers.of(type, 1, _ -> -0.0).bits(0);
    for (boolean isPlain : new boolean[] {true, false}) {
      Numbers y = isPlain ? plain : Numbers.ofBits(type, 1024, i -> edges[i % 32]);
      // NaNs of both signs are among these.
      Numbers before =
          Numbers.ofBits(type, 4096, i -> edges[i / 32 % 32] ^ (i % 2 == 0 ? 0 : sign));
      Numbers cells = Numbers.ofBits(type, 4096, before::bits);
      Numbers olds = Numbers.of(type, 1024, _ -> 1);
      int n = 1021;
      Kernel kernel = Kernel.of(AtomicTest.class, "inRows");
      device.launch(kernel, Grid.of(1), cells.view(), y.view(), olds.view(), n);
      for (int i = 0; i < 4096; i++) {
        double a = before.real(i);
        double b = y.real(i % 1024);
        double right = i < 2048 ? a + b : i < 3072 ? Math.max(a, b) : Math.min(a, b);
        assertEquals(type.cast(i % 1024 < n ? right : a), cells.get(i), i + ": " + a + ", " + b);
      }
      for (int i = 0; i < 1024; i++) {
        assertEquals(i < n ? before.get(1024 + i) : type.cast(0), olds.get(i), "old " + i);
      }
    }
  }

  @CodeReflection
  static void contended(Ptr sums, Ptr greatest, Ptr values) {
    Tensor i = arange(0, 64);
    Tensor x = load(values.offset(programId(0) * 64).add(i));
    atomicAdd(sums.add(i.mod(31)), x);
    atomicMax(greatest.add(i.mod(3)), x.add(programId(0)).to(x.elementType()));
  }

  @OnDevices(
      warps = {1, 4, 8},
      types = {
        byte.class,
        short.class,
        int.class,
        long.class,
        Float8E4M3.class,
        Float8E5M2.class,
        Float16.class,
        BFloat16.class,
        float.class,
        double.class
      })
  void noUpdateIsLostOrRepeated(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers values = Numbers.small(type, PROGRAMS * 64, 1, 4);
    Numbers sums = Numbers.of(type, 31, _ -> 0);
    Numbers greatest = Numbers.of(type, 3, _ -> -5);
    Kernel kernel = Kernel.of(AtomicTest.class, "contended");
    device.launch(kernel, Grid.of(PROGRAMS), sums.view(), greatest.view(), values.view());
    double[] expected = new double[31];
    for (int i = 0; i < values.length; i++) {
      expected[i % 64 % 31] += values.real(i);
    }
    assertClose(expected, IntStream.range(0, 31).mapToDouble(sums::real).toArray(), 0, 0);
    for (int i = 0; i < 3; i++) {
      assertEquals(PROGRAMS, greatest.real(i));
    }
  }

  /** Decoupled look-back: a flag holds a program's own sum, and later the sum up to it. */
  @CodeReflection
  static void lookBack(Ptr tickets, Ptr flags, Ptr x) {
    int own = atomicAdd(tickets, 1).intValue();
    Tensor cells = x.offset(own * 256).add(arange(0, 256));
    Tensor tile = load(cells);
    int total = sum(tile, 0).intValue();
    atomicXchg(flags.offset(own), total * 4 + 1);
    int before = 0;
    int other = own - 1;
    while (other >= 0) {
      int flag = 0;
      while (flag == 0) {
        flag =
            atomicAdd(flags.offset(other), 0, true, MemoryOrder.ACQUIRE, MemoryScope.DEVICE)
                .intValue();
      }
      before += flag >> 2;
      other = (flag & 2) == 0 ? other - 1 : -1;
    }
    atomicXchg(flags.offset(own), (before + total) * 4 + 2);
    store(cells, cumsum(tile, 0).add(before));
  }

  @Everywhere
  void everyThreadGetsWhatASpinLoopFound(TestDevice device) {
    int[] x = IntStream.range(0, 24 * 256).map(i -> i % 7 - 2).toArray();
    int[] expected = x.clone();
    Arrays.parallelPrefix(expected, Integer::sum);
    device.launch(Kernel.of(AtomicTest.class, "lookBack"), Grid.of(24), new int[1], new int[24], x);
    assertArrayEquals(expected, x);
  }

  @CodeReflection
  static void underLock(Ptr lock, Ptr tickets, Ptr totals, Ptr order) {
    int ticket = atomicAdd(tickets, 1).intValue();
    store(order.offset(ticket), programId(0));
    boolean locked = false;
    while (!locked) {
      locked = atomicCas(lock, 0, 1).intValue() == 0;
    }
    Tensor cells = totals.add(arange(0, 256));
    store(cells, load(cells).add(programId(0)));
    atomicXchg(lock, 0);
  }

  @Everywhere
  void scalarAtomicsHappenOnceAndOrderWholeTiles(TestDevice device) {
    int[] totals = new int[256];
    int[] order = new int[40];
    Kernel kernel = Kernel.of(AtomicTest.class, "underLock");
    device.launch(kernel, Grid.of(40), new int[1], new int[1], totals, order);
    assertArrayEquals(IntStream.range(0, 256).map(_ -> 40 * 39 / 2).toArray(), totals);
    assertArrayEquals(IntStream.range(0, 40).toArray(), Arrays.stream(order).sorted().toArray());
  }
}
