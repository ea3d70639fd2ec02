package dev.nereid.suite;

import static dev.nereid.Triton.*;
import static dev.nereid.Triton.CompareKind.*;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Constant;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Float8E5M2;
import dev.nereid.Grid;
import dev.nereid.Kernel;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import dev.nereid.junit.OnDevices;
import dev.nereid.junit.TestDevice;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Random;

/** Explicit conversions between all types, and those of stores. */
class ConversionTest {
  private static final int COUNT = 1024;
  private static final int BLOCK = 256;

  @CodeReflection
  private static Class<?>[] types() {
    return new Class<?>[] {
      boolean.class,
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
    };
  }

  @CodeReflection
  static void convert(Ptr a, Ptr out, @Constant Class<?> twin) {
    Tensor x = Sink.tile(a.offset(programId(0) * BLOCK), BLOCK);
    Sink sink = Sink.of(out);
    for (Class<?> type : types()) {
      sink.put(conv(type, x));
    }
    if (x.elementType() != boolean.class) {
      sink.put(bitcast(twin, x));
      if (!Sink.isFloating(x)) {
        for (Class<?> type : types()) {
          sink.put(convUnsigned(type, x));
        }
      }
    }
  }

  @InEveryType
  void conversionsAreJavasCasts(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Type twin =
        Arrays.stream(Type.values())
            .filter(t -> t != Type.BOOLEAN && t.bytes == type.bytes)
            .filter(t -> t.isFloating() != type.isFloating())
            .findFirst()
            .orElseThrow();
    Numbers x = samples(type);
    try (Results results = new Results(23 * COUNT).of(x)) {
      Kernel kernel = Kernel.of(ConversionTest.class, "convert");
      device.launch(kernel, Grid.of(COUNT / BLOCK), x.view(), results.out, twin.javaClass);
      for (Type to : Type.values()) {
        results.expect("to " + to, COUNT, i -> to == type ? x.get(i) : to.cast(x.get(i)));
      }
      if (type != Type.BOOLEAN) {
        results.expect("bitcast", COUNT, i -> twin.decode(x.bits(i)));
      }
      if (type != Type.BOOLEAN && !type.isFloating()) {
        for (Type to : Type.values()) {
          results.expect(
              "unsigned to " + to,
              COUNT,
              i -> to.cast(new BigInteger(Long.toUnsignedString(type.unsigned(x.bits(i))))));
        }
      }
    }
  }

  /** The edge values, each byte, and values on and beside the ties of the narrower floats. */
  private static Numbers samples(Type type) {
    long[] edges = type.edges();
    var random = new Random(1);
    return Numbers.ofBits(
        type,
        COUNT,
        i -> {
          if (i < edges.length || type == Type.BOOLEAN) {
            return edges[i % edges.length];
          } else if (type.bytes == 1) {
            return i;
          } else if (!type.isFloating() || i % 4 == 0) {
            return random.nextLong() >> random.nextInt(64);
          }
          int kept = new int[] {2, 3, 7, 10, 23}[random.nextInt(5)];
          double tie = 1 + Math.scalb(random.nextInt(1 << kept) + 0.5, -kept);
          double value = Math.scalb(random.nextBoolean() ? tie : -tie, random.nextInt(-26, 17));
          return type.encode(value) + random.nextInt(-1, 2);
        });
  }

  @CodeReflection
  static void toBrains(Ptr a, Ptr out) {
    Tensor x = Sink.tile(a, BLOCK);
    Sink sink = Sink.of(out);
    sink.put(x.to(BFloat16.class));
    sink.put(x.toUnsigned(BFloat16.class));
    sink.put(x.to(int.class).to(double.class).to(BFloat16.class));
    sink.put(conv(BFloat16.class, (1 << 24) + (1 << 16) + 1));
  }

  @OnDevices(types = {int.class, long.class})
  void integersRoundOnceToBrainFloats(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    var random = new Random(2);
    // On and beside ties, which a float would round onto the tie.
    Numbers x =
        Numbers.ofBits(
            type,
            BLOCK,
            i -> {
              long tie = (257L + 2 * random.nextInt(128)) << random.nextInt(8 * type.bytes - 8);
              return (i % 2 == 0 ? tie : -tie) + random.nextInt(-1, 2);
            });
    try (Results results = new Results(3 * BLOCK + 1).of(x)) {
      device.launch(Kernel.of(ConversionTest.class, "toBrains"), Grid.of(1), x.view(), results.out);
      Type brain = Type.BFLOAT16;
      results.expect("signed", BLOCK, i -> brain.cast(x.get(i)));
      results.expect(
          "unsigned",
          BLOCK,
          i -> brain.cast(new BigInteger(Long.toUnsignedString(type.unsigned(x.bits(i))))));
      results.expect("through double", BLOCK, i -> brain.cast((double) (int) x.integer(i)));
      results.expect("constant", 1, _ -> 0x1p24 + 0x1p17);
    }
  }

  @CodeReflection
  static void copy(Ptr from, Ptr to) {
    store(to.add(arange(0, 32)), Sink.tile(from, 32));
  }

  @OnDevices(types = {Float16.class, BFloat16.class})
  void storesRoundFloatsToSixteenBits(TestDevice device, Class<?> element) {
    Type type = Type.of(element);
    Numbers floats = Numbers.edges(Type.FLOAT, 32, 1);
    Numbers small = Numbers.of(type, 32, _ -> 9);
    device.launch(Kernel.of(ConversionTest.class, "copy"), Grid.of(1), floats.view(), small.view());
    for (int i = 0; i < 32; i++) {
      assertEquals(type.cast(floats.get(i)), small.get(i));
    }
  }

  @OnDevices
  void otherStoresConvertOnlyWithoutLoss(TestDevice device) {
    Kernel copy = Kernel.of(ConversionTest.class, "copy");
    for (Type[] pair :
        new Type[][] {
          {Type.E4M3, Type.FLOAT},
          {Type.FLOAT16, Type.DOUBLE},
          {Type.INT, Type.DOUBLE},
          {Type.BYTE, Type.LONG}
        }) {
      Numbers narrow = Numbers.edges(pair[0], 32, 1);
      Numbers wide = Numbers.of(pair[1], 32, _ -> 9);
      device.launch(copy, Grid.of(1), narrow.view(), wide.view());
      for (int i = 0; i < 32; i++) {
        assertEquals(narrow.real(i), wide.real(i));
      }
      Faults.assertRefused(
          () -> device.launch(copy, Grid.of(1), wide.view(), narrow.view()),
          "ConversionTest.java:",
          "conv");
    }
    Faults.assertRefused(() -> device.launch(copy, Grid.of(1), new int[32], new float[32]), "conv");
  }
}
