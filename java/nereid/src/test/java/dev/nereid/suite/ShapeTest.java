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
import java.util.Random;
import java.util.stream.IntStream;

/** The operations that create tiles and move their elements. */
class ShapeTest {
  @CodeReflection
  static void moves(Ptr a, Ptr picks, Ptr out) {
    Tensor x = Sink.tile(a, 8, 32);
    Tensor y = Sink.tile(a.offset(256), 8, 32);
    Tensor[] halves = split(x.reshape(8, 16, 2));
    Sink sink = Sink.of(out);
    Tensor[] results = {
      trans(x),
      x.reshape(4, 2, 32).permute(2, 0, 1),
      join(x, y),
      halves[0],
      halves[1],
      interleave(x, y),
      cat(x, y),
      cat(x, y, 1),
      flip(x),
      flip(x, 0),
      gather(x, Sink.tile(picks, 8, 4).and(31), 1),
      gather(x, Sink.tile(picks, 16, 32).and(7), 0),
      Sink.tile(a, 8).expand(1).broadcastTo(8, 32),
      load(a.offset(5)).broadcastTo(2, 4),
      zerosLike(halves[0]),
      full(x.elementType(), 1, 4)
    };
    for (Tensor result : results) {
      sink.put(result);
    }
  }

  @InEveryType
  void elementsMoveUnchanged(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers a = Numbers.shuffledEdges(type, 512, 1);
    int[] picks = new Random(2).ints(512, -40, 40).toArray();
    try (Results results = new Results(8192)) {
      device.launch(Kernel.of(ShapeTest.class, "moves"), Grid.of(1), a.view(), picks, results.out);
      results.expect("trans", 256, i -> a.get(i % 8 * 32 + i / 8));
      results.expect("permute", 256, i -> a.get(i % 8 * 32 + i / 8));
      results.expect("join", 512, i -> a.get(i / 2 + i % 2 * 256));
      results.expect("split, first", 128, i -> a.get(2 * i));
      results.expect("split, second", 128, i -> a.get(2 * i + 1));
      results.expect("interleave", 512, i -> a.get(i / 2 + i % 2 * 256));
      results.expect("cat", 512, a::get);
      results.expect("cat along 1", 512, i -> a.get(i / 64 * 32 + i % 32 + i / 32 % 2 * 256));
      results.expect("flip", 256, i -> a.get(i ^ 31));
      results.expect("flip along 0", 256, i -> a.get(i ^ 7 * 32));
      results.expect("gather along 1", 32, i -> a.get(i / 4 * 32 + (picks[i] & 31)));
      results.expect("gather along 0", 512, i -> a.get((picks[i] & 7) * 32 + i % 32));
      results.expect("broadcast column", 256, i -> a.get(i / 32));
      results.expect("broadcast scalar", 8, _ -> a.get(5));
      results.expect("zerosLike", 128, _ -> type.cast(0));
      results.expect("full", 4, _ -> type.cast(1));
    }
  }

  @CodeReflection
  static void ranks(Ptr a, Ptr out) {
    Tensor x = Sink.tile(a, 2, 4, 8, 16);
    Tensor one = load(a.offset(7));
    Sink sink = Sink.of(out);
    Tensor[] results = {
      x.permute(3, 1, 0, 2),
      x.trans(),
      x.trans().ravel(),
      x.flip(1),
      x.add(Sink.tile(a, 4, 1, 16)),
      Sink.tile(a, 2, 1, 1, 1).mul(Sink.tile(a, 8, 1)),
      one.reshape(1, 1),
      one.expand(0).reshape(),
      join(one, 3),
      split(Sink.tile(a, 2))[1],
      interleave(Sink.tile(a, 2, 4), Sink.tile(a.offset(8), 2, 4)),
      arange(-3, 5),
      arange(9, 10),
      Sink.tile(a, 1, 64).trans(),
      load(a.add(Sink.offsets(16, 8)).trans()),
      broadcast(arange(0, 4), joinShape(expandDims(arange(0, 2), 1).type(), arange(0, 4).type())),
      arange(0, nextPowerOf2(5)).add(nextPowerOf2(one.intValue() + 10))
    };
    for (Tensor result : results) {
      sink.put(result);
    }
  }

  @Everywhere
  void ranksFromZeroToFour(TestDevice device) {
    int[] a = IntStream.range(0, 1024).toArray();
    try (Results results = new Results(8192)) {
      device.launch(Kernel.of(ShapeTest.class, "ranks"), Grid.of(1), a, results.out);
      results.expect(
          "permute", 1024, i -> i / 64 + i / 16 % 4 * 128 + i / 8 % 2 * 512 + i % 8 * 16);
      results.expect("trans", 1024, i -> i / 128 * 128 + i % 8 * 16 + i / 8 % 16);
      results.expect("ravel", 1024, i -> i / 128 * 128 + i % 8 * 16 + i / 8 % 16);
      results.expect("flip", 1024, i -> i ^ 3 * 128);
      results.expect("broadcast to rank 4", 1024, i -> i + i / 128 % 4 * 16 + i % 16);
      results.expect("broadcast both", 16, i -> i / 8 * (i % 8));
      results.expect("reshape from rank 0", 1, _ -> 7);
      results.expect("reshape to rank 0", 1, _ -> 7);
      results.expect("join scalars", 2, i -> i == 0 ? 7 : 3);
      results.expect("split to scalars", 1, _ -> 1);
      results.expect("interleave", 16, i -> i / 2 + i % 2 * 8);
      results.expect("arange", 8, i -> i - 3);
      results.expect("arange of one", 1, _ -> 9);
      results.expect("trans of one row", 64, i -> i);
      results.expect("trans of pointers", 128, i -> i % 16 * 8 + i / 16);
      results.expect("broadcast to a joined shape", 8, i -> i % 4);
      results.expect("nextPowerOf2", 8, i -> i + 32);
    }
  }

  @CodeReflection
  static void coordinates(Ptr out) {
    int program = (programId(2) * numPrograms(1) + programId(1)) * numPrograms(0) + programId(0);
    int[] place = swizzle2d(programId(1), programId(0), numPrograms(1), numPrograms(0), 2);
    store(
        out.offset(program), numPrograms(2) * 1000 + programId(2) * 100 + place[0] * 10 + place[1]);
  }

  @OnDevices
  void gridsHaveThreeAxesAndMayBeEmpty(TestDevice device) {
    Kernel kernel = Kernel.of(ShapeTest.class, "coordinates");
    int[] out = new int[4 * 3 * 2];
    device.launch(kernel, Grid.of(4, 0, 2), out);
    assertArrayEquals(new int[out.length], out);
    device.launch(kernel, Grid.of(4, 3, 2), out);
    int[] grouped = {0, 10, 1, 11, 2, 12, 3, 13, 20, 21, 22, 23};
    assertArrayEquals(
        IntStream.range(0, 24).map(i -> 2000 + i / 12 * 100 + grouped[i % 12]).toArray(), out);
  }
}
