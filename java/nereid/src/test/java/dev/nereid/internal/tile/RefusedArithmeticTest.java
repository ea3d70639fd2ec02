package dev.nereid.internal.tile;

import static dev.nereid.Triton.*;

import dev.nereid.BFloat16;
import dev.nereid.CodeReflection;
import dev.nereid.Float16;
import dev.nereid.Float8E4M3;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** What would give a number that nobody meant, or a slow product. */
class RefusedArithmeticTest {
  @CodeReflection
  static Tensor tile(Class<?> type, Ptr x) {
    return load(x.add(arange(0, 16))).reshape(4, 4).to(type);
  }

  @CodeReflection
  static Tensor storedAndReturned(Ptr x, Tensor value) {
    store(x, value.sum());
    return value;
  }

  @TestFactory
  Stream<DynamicTest> eachIsRefusedWithItsPlaceAndARemedy() {
    return Refused.Tests.in(RefusedArithmeticTest.class);
  }

  @Refused(
      value = {"the result of add is dropped", "acc = acc.add(x)"},
      line = 1)
  @CodeReflection
  static void dropped(Ptr x, int n) {
    Tensor sum = tile(float.class, x);
    sum.add(n);
  }

  @Refused({"the result of offset is dropped"})
  @CodeReflection
  static void droppedPointer(Ptr x, int n) {
    x.offset(n);
  }

  @Refused({"the result of padded is dropped"})
  @CodeReflection
  static void droppedView(Ptr x, int n) {
    x.shaped(n).tiled(4).padded(1f);
  }

  @Refused(
      value = {"the result of tile is dropped"},
      line = 2)
  @CodeReflection
  static void droppedFromAHelper(Ptr x, int n) {
    atomicAdd(x, 1f);
    storedAndReturned(x, zeros(float.class, 4));
    tile(float.class, x);
  }

  @Refused(
      value = {"promotion made this", "and(0xFF)"},
      line = 2)
  @CodeReflection
  static void unsignedPromoted(Ptr x, int n) {
    Tensor fine = divUnsigned(tile(byte.class, x).and(0xFF), tile(byte.class, x).abs().max());
    fine = divUnsigned(tile(byte.class, x).shr(1).to(int.class), fine);
    store(x, divUnsigned(tile(byte.class, x).shr(1).trans(), fine).sum().to(float.class));
  }

  @Refused(
      value = {"from a short", "and(0xFF)"},
      line = 1)
  @CodeReflection
  static void unsignedAfterABranch(Ptr x, int n) {
    Tensor sum = tile(short.class, x).add(1);
    store(x, (n > 0 ? sum.mul(2) : sum).toUnsigned(float.class).sum());
  }

  @Refused({"the memory holds float", "to(float.class)"})
  @CodeReflection
  static void narrowingStore(Ptr x, int n) {
    store(x, load(x).mul(0.1));
  }

  @Refused(
      value = {"Float16 cannot hold the float 70000.0"},
      line = 1)
  @CodeReflection
  static void fullOverflows(Ptr x, int n) {
    Tensor fine = full(Float16.class, 0.1, 4);
    store(x, full(Float16.class, 70_000f, 4).add(fine).sum());
  }

  @Refused({"Float8E4M3 cannot hold the float -Infinity"})
  @CodeReflection
  static void fullSaturates(Ptr x, int n) {
    store(x, full(Float8E4M3.class, Float.NEGATIVE_INFINITY));
  }

  @Refused({"byte cannot hold the int 255", "conv(byte.class"})
  @CodeReflection
  static void fullWraps(Ptr x, int n) {
    store(x, full(byte.class, 0xFF));
  }

  @Refused({"float cannot hold the double"})
  @CodeReflection
  static void paddingOverflows(Ptr x, int n) {
    store(x, x.shaped(n).tiled(4).padded(-Double.MAX_VALUE).load(0).max());
  }

  @Refused(
      value = {"would leave the tensor cores", "to(Float16.class) or to(float.class)"},
      line = 1)
  @CodeReflection
  static void floatWithSmallFloat(Ptr x, int n) {
    Tensor fine = dot(tile(byte.class, x), tile(Float16.class, x));
    store(x, dot(fine, tile(Float16.class, x)).sum());
  }

  @Refused({"would leave the tensor cores"})
  @CodeReflection
  static void twoSmallFloats(Ptr x, int n) {
    store(x, dot(tile(BFloat16.class, x), tile(Float16.class, x)).sum());
  }

  @Refused(
      value = {"only promotion made", "to(Float16.class) or to(float.class)"},
      line = 2)
  @CodeReflection
  static void promotedFactor(Ptr x, int n) {
    Tensor scaled = tile(Float16.class, x).mul(0.5f).sigmoid();
    Tensor fine = dot(scaled.to(float.class), tile(float.class, x));
    store(x, dot(scaled.trans(), fine).sum());
  }
}
