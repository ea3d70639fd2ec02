package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.Buffer;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.TiledView;
import dev.nereid.View;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;

/** Loads and stores: masks, order within a program, and what happens to host memory. */
class MemoryTest {
  private static final long LARGE = 2_147_500_000L;

  @CodeReflection
  static void masked(Ptr from, Ptr to, int n, @Constant int block) {
    Tensor i = arange(0, block).add(programId(0) * block);
    Tensor inside = i.lt(n);
    int all = numPrograms(0) * block;
    store(to.add(i), load(from.add(i), inside, Hint.EVICT_FIRST), Hint.CACHE_STREAMING);
    store(
        to.offset(all).add(i),
        load(from.add(i), inside, 1, Hint.EVICT_LAST, Hint.CACHE_ALL),
        Hint.WRITE_BACK);
    Tensor odd = i.and(1).eq(1).and(inside);
    store(
        to.offset(2 * all).add(i), load(from.add(i), odd, Hint.CACHE_GLOBAL), odd, Hint.EVICT_LAST);
    Tensor first = load(from, n > 0, Hint.VOLATILE);
    store(to.offset(3 * all), first, programId(0) == 0, Hint.WRITE_THROUGH);
  }

  @InEveryType
  void maskedLanesTouchNothing(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    for (int n : new int[] {0, 1, 777}) {
      Numbers from = Numbers.shuffledEdges(type, n, n);
      Numbers to = Numbers.of(type, 3 * 1024 + 1, _ -> 3);
      device.launch(
          Kernel.of(MemoryTest.class, "masked"), Grid.of(2), from.view(), to.view(), n, 512);
      for (int i = 0; i < 1024; i++) {
        assertEquals(i < n ? from.bits(i) : 0, to.bits(i), "padded with zero: " + i + " of " + n);
        assertEquals(i < n ? from.get(i) : type.cast(1), to.get(1024 + i), "padded with one: " + i);
        assertEquals(
            i < n && i % 2 == 1 ? from.get(i) : type.cast(3), to.get(2048 + i), "kept: " + i);
      }
      assertEquals(n > 0 ? from.bits(0) : 0, to.bits(3072), "scalar");
    }
  }

  @CodeReflection
  static void shuffleInPlace(Ptr x, Ptr alias, int rounds) {
    Tensor i = arange(0, 512);
    for (int round = 0; round < rounds; round++) {
      store(alias.add(i), load(x.add(sub(511, i))).add(i));
      store(x.add(i.mul(5).and(511)), load(alias.add(i)).mul(3));
      store(x.offset(round), load(alias.offset(511 - round)));
      store(alias.add(arange(0, 4)), load(x.add(arange(1, 5))).add(1));
    }
  }

  @Everywhere
  void accessesTakeEffectInSourceOrder(TestDevice device) {
    int[] x = new Random(1).ints(512).toArray();
    int[] expected = x.clone();
    for (int round = 0; round < 3; round++) {
      int[] before = expected.clone();
      for (int i = 0; i < 512; i++) {
        expected[i * 5 & 511] = (before[511 - i] + i) * 3;
      }
      expected[round] = expected[511 - round];
      for (int i = 0; i < 4; i++) {
        expected[i] = expected[i + 1] + 1;
      }
    }
    device.launch(Kernel.of(MemoryTest.class, "shuffleInPlace"), Grid.of(1), x, x, 3);
    assertArrayEquals(expected, x);
  }

  @CodeReflection
  static void increment(Ptr from, Ptr to, int tiles) {
    for (int tile = 0; tile < tiles; tile++) {
      Tensor i = arange(0, 256).add(tile * 256);
      store(to.add(i), load(from.add(i)).add(1));
    }
  }

  @Everywhere
  void argumentsMayOverlapInAnyOrderOfLaunches(TestDevice device) {
    Kernel kernel = Kernel.of(MemoryTest.class, "increment");
    for (int shift : new int[] {1024, 256, 4, 1, 0, -3, 1024}) {
      int[] x = new Random(shift).ints(2100).toArray();
      int[] expected = x.clone();
      for (int first = 8; first < 1032; first += 256) {
        int[] loaded = Arrays.stream(expected, first, first + 256).map(v -> v + 1).toArray();
        System.arraycopy(loaded, 0, expected, first + shift, 256);
      }
      try (Buffer buffer = device.device().upload(x)) {
        View host = View.of(x, int.class);
        device.launch(kernel, Grid.of(1), host.slice(8, 1024), host.slice(8 + shift, 1024), 4);
        assertArrayEquals(expected, x, "host memory shifted by " + shift);
        device.launch(kernel, Grid.of(1), buffer.slice(8, 1024), buffer.slice(8 + shift, 1024), 4);
        buffer.copyTo(x);
        assertArrayEquals(expected, x, "a buffer shifted by " + shift);
      }
    }
  }

  @OnDevices
  void readOnlyAndUnalignedSegmentsAreInputs(TestDevice device) {
    int[] values = new Random(1).ints(256).toArray();
    int[] out = new int[256];
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment odd = arena.allocate(1025).asSlice(1).copyFrom(MemorySegment.ofArray(values));
      View input = View.of(odd.asReadOnly(), int.class);
      device.launch(Kernel.of(MemoryTest.class, "increment"), Grid.of(1), input, out, 1);
    }
    assertArrayEquals(Arrays.stream(values).map(v -> v + 1).toArray(), out);
  }

  @CodeReflection
  static void indirect(Ptr a, Ptr b, Ptr picks, Ptr out, boolean swap) {
    Tensor i = arange(0, 128);
    Tensor pick = load(picks.add(i));
    Tensor either = where(pick.and(1).eq(0), a.add(pick), b.add(pick));
    store(out.add(pick), load(either, i.ne(7), i));
    Ptr chosen = swap ? b : a;
    store(out.offset(128).add(i), load(chosen.offset(127).sub(i)));
  }

  @Everywhere
  void pointersMayDependOnData(TestDevice device) {
    int[] a = new Random(1).ints(128).toArray();
    int[] b = new Random(2).ints(128).toArray();
    int[] picks = IntStream.range(0, 128).map(i -> i * 37 % 128).toArray();
    for (boolean swap : new boolean[] {false, true}) {
      int[] out = new int[256];
      device.launch(Kernel.of(MemoryTest.class, "indirect"), Grid.of(1), a, b, picks, out, swap);
      for (int i = 0; i < 128; i++) {
        assertEquals(i == 7 ? 7 : (picks[i] % 2 == 0 ? a : b)[picks[i]], out[picks[i]]);
        assertEquals((swap ? b : a)[127 - i], out[128 + i]);
      }
    }
  }

  @CodeReflection
  static void race(Ptr cells) {
    Tensor i = arange(0, 256);
    store(cells.add(i.and(3)), i.add(programId(0) * 256).to(long.class).mul(0x1_0000_0001L));
  }

  @Everywhere
  void oneOfTheStoresToAnAddressWins(TestDevice device) {
    long[] cells = {-1, -1, -1, -1};
    device.launch(Kernel.of(MemoryTest.class, "race"), Grid.of(8), cells);
    for (int i = 0; i < cells.length; i++) {
      int winner = (int) cells[i];
      assertEquals(i, winner & ~(8 * 256 - 4), "the lane that won");
      assertEquals(winner * 0x1_0000_0001L, cells[i]);
    }
  }

  @CodeReflection
  static void stamp(Ptr x, long n, int firstTile) {
    Tensor i = arange(0, 8192).to(long.class).add((firstTile + programId(0)) * 8192L);
    store(x.add(i), load(x.add(i), i.lt(n)).add(i.mod(101)).to(byte.class), i.lt(n));
  }

  @CodeReflection
  static void negateRows(Ptr x, int rows, int columns, int firstTile) {
    TiledView view = x.shaped(rows, columns).tiled(8, 1024);
    int tile = firstTile + programId(0);
    view.store(view.load(tile, 0).mul(-1).to(byte.class), tile, 0);
  }

  /** Both kernels, from element {@code first} to the end. */
  private static void stampAndNegate(TestDevice device, Object x, long first) {
    int tile = (int) (first / 8192);
    Grid tiles = Grid.covering(LARGE - tile * 8192L, 8192);
    device.launch(Kernel.of(MemoryTest.class, "stamp"), tiles, x, LARGE, tile);
    int band = (int) (first / 8000);
    int rows = (int) (LARGE / 1000);
    Grid bands = Grid.covering(rows - band * 8, 8);
    device.launch(Kernel.of(MemoryTest.class, "negateRows"), bands, x, rows, 1000, band);
  }

  private static void assertStamped(byte[] window, long first) {
    for (int i = 0; i < window.length; i++) {
      assertEquals(-((first + i) % 101), window[i], "element " + (first + i));
    }
  }

  @OnDevices("cuda")
  void offsetsReachPastTwoToTheThirtyOne(TestDevice device) {
    try (Buffer x = device.device().allocate(byte.class, LARGE)) {
      stampAndNegate(device, x, 0);
      byte[] window = new byte[4096];
      for (long first : new long[] {0, (1L << 31) - 2048, LARGE - 4096}) {
        x.slice(first, 4096).copyTo(window);
        assertStamped(window, first);
      }
    }
  }

  /** Only the end of a sparse file is touched, so this needs neither memory nor disk. */
  @OnDevices({"cpu", "interpreter"})
  void offsetsReachTheEndOfALargeFile(TestDevice device, @TempDir Path folder) throws IOException {
    try (FileChannel file = FileChannel.open(folder.resolve("sparse"), CREATE, READ, WRITE);
        Arena arena = Arena.ofConfined()) {
      MemorySegment x = file.map(FileChannel.MapMode.READ_WRITE, 0, LARGE, arena);
      long first = (1L << 31) - 10_000;
      stampAndNegate(device, View.of(x, byte.class), first);
      assertStamped(x.asSlice(first).toArray(ValueLayout.JAVA_BYTE), first);
    }
  }
}
