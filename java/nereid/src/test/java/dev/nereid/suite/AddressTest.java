package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Device;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.LaunchException;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.util.Random;
import org.junit.jupiter.api.Tag;

/**
 * Addresses and masks of the kinds that the compiler reasons about, with arguments on both sides of
 * each thing that it would like to prove. The interpreter says what is right, faults included.
 */
class AddressTest {
  enum Pattern {
    STRIDED,
    WRAPPED,
    DIVIDED,
    DIVIDED_BY_CONSTANTS,
    CLAMPED,
    OVERFLOWING,
    NARROWED,
    ADVANCING
  }

  @CodeReflection
  static void gatherRows(
      Ptr x, Ptr out, int start, int stride, int size, int bound, @Constant Pattern pattern) {
    Tensor row = arange(0, 4).expand(1).add(programId(0) * 4);
    Tensor column = arange(0, 64).expand(0).add(start);
    Tensor offset =
        switch (pattern) {
          case STRIDED, ADVANCING -> row.mul(size).add(column.mul(stride));
          case WRAPPED -> row.mul(stride).add(column.mod(size));
          case DIVIDED -> column.div(size).mul(stride).add(row.mod(size));
          case DIVIDED_BY_CONSTANTS -> column.div(8).mul(stride).add(column.mod(8)).add(row);
          case CLAMPED -> minimum(column, size).add(maximum(row.sub(2), 0).mul(stride));
          case OVERFLOWING -> column.add(Integer.MAX_VALUE - 40).add(row.mul(stride)).shr(21);
          case NARROWED -> column.add(row.mul(size)).to(byte.class).to(long.class);
        };
    Tensor pointers = x.offset(2048).add(offset);
    Tensor sum = load(pointers, column.lt(bound).and(row.ge(start / 16)), -1);
    if (pattern == Pattern.ADVANCING) {
      for (int step = 0; step < size % 7; step++) {
        pointers = pointers.add(stride * 64);
        sum = sum.add(load(pointers, column.add(step * 16).le(bound)));
      }
    }
    store(out.add(row.mul(64).add(arange(0, 64))), sum, column.gt(-bound).or(row.eq(1)));
  }

  @OnDevices(
      value = {"cpu", "sim", "cuda"},
      warps = {1, 4, 8})
  void devicesAgreeWithTheInterpreter(TestDevice device) {
    compare(device, 1, 12);
  }

  @Tag("slow")
  @OnDevices(
      value = {"cpu", "sim", "cuda"},
      warps = {1, 4, 8})
  void devicesAgreeWithTheInterpreterAtLength(TestDevice device) {
    compare(device, 2, 300);
  }

  private static void compare(TestDevice device, long seed, int trials) {
    var random = new Random(seed);
    int[] x = random.ints(4096).toArray();
    Kernel kernel = Kernel.of(AddressTest.class, "gatherRows");
    try (Device interpreter = Device.open("interpreter")) {
      for (Pattern pattern : Pattern.values()) {
        for (int trial = 0; trial < trials; trial++) {
          // Few arguments are unaligned in a quick run, because each new mix is a compilation.
          boolean aligned = trials < 100 && trial % 2 == 0;
          int start =
              aligned ? pick(random, 0, 16, -16, -64, 2048) : pick(random, 3, -5, 20, -61, 1985);
          int stride = aligned ? 1 : pick(random, -1, 2, 3, -9, 100, 1 << 30 | 1);
          int size =
              aligned ? pick(random, 16, 48, 64, 256, -64) : pick(random, 5, 24, -3, 67, 300);
          int bound =
              aligned ? pick(random, 0, 32, 64, 4096) : pick(random, -1, 7, 50, Integer.MAX_VALUE);
          if (trials >= 100 && random.nextBoolean()) {
            start &= -16;
            stride = pick(random, 0, 1, 16, 64);
          }
          Object[] arguments = {x, null, start, stride, size, bound, pattern};
          assertArrayEquals(
              outcome(interpreter, kernel, arguments),
              outcome(device.device(), device.configure(kernel), arguments),
              "%s, start %d, stride %d, size %d, bound %d"
                  .formatted(pattern, start, stride, size, bound));
        }
      }
    }
  }

  private static int pick(Random random, int... choices) {
    return choices[random.nextInt(choices.length)];
  }

  /** Returns the output, or null for an access out of bounds. */
  private static int[] outcome(Device device, Kernel kernel, Object[] arguments) {
    int[] out = new int[2 * 4 * 64];
    arguments[1] = out;
    try {
      device.launch(kernel, Grid.of(2), arguments);
      return out;
    } catch (LaunchException e) {
      assertTrue(e.getMessage().contains("out of bounds"), e::getMessage);
      return null;
    }
  }

  @OnCompilers
  void anIntegerKeepsItsLowBitsAsAPointer(TestDevice device) {
    Kernel kernel =
        Kernel.ofIr(
            """
            tt.func public @k(%x: !tt.ptr<i64>, %a: i64, %b: i64, %trips: i32) {
              %zero = arith.constant 0 : i32
              %one = arith.constant 1 : i32
              %p = tt.int_to_ptr %a : i64 -> !tt.ptr<i32>
              %q = tt.int_to_ptr %b : i64 -> !tt.ptr<i32>
              %first = arith.cmpi sgt, %trips, %zero : i32
              %r = arith.select %first, %p, %q : !tt.ptr<i32>
              %s = scf.for %i = %zero to %trips step %one iter_args(%t = %r) -> !tt.ptr<i32> : i32 {
                %next = tt.addptr %t, %one : !tt.ptr<i32>, i32
                scf.yield %next : !tt.ptr<i32>
              }
              %wide = tt.bitcast %s : !tt.ptr<i32> -> !tt.ptr<i64>
              %narrow = tt.bitcast %wide : !tt.ptr<i64> -> !tt.ptr<i16>
              %moved = tt.addptr %narrow, %one : !tt.ptr<i16>, i32
              %n = tt.ptr_to_int %moved : !tt.ptr<i16> -> i64
              tt.store %x, %n : !tt.ptr<i64>
              tt.return
            }
            """);
    long[] x = new long[1];
    for (long address : new long[] {1000, 1003, 1006, -5}) {
      device.launch(kernel, Grid.of(1), x, address, 7L, 3);
      assertArrayEquals(new long[] {address + 3 * 4 + 2}, x);
      device.launch(kernel, Grid.of(1), x, 7L, address, 0);
      assertArrayEquals(new long[] {address + 2}, x);
    }
  }
}
