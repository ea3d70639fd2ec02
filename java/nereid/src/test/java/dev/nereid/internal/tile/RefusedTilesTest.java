package dev.nereid.internal.tile;

import static dev.nereid.Triton.*;

import dev.nereid.CodeReflection;
import dev.nereid.Float16;
import dev.nereid.Ptr;
import dev.nereid.Tensor;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Operations on tiles of the wrong type or shape. */
class RefusedTilesTest {

  @CodeReflection
  static Tensor floats(int... shape) {
    return zeros(float.class, shape);
  }

  @CodeReflection
  static Tensor ints(int... shape) {
    return zeros(int.class, shape);
  }

  @CodeReflection
  static Tensor inner(Tensor tile) {
    return tile.add(floats(8));
  }

  @CodeReflection
  static Tensor outer(Tensor tile) {
    return inner(tile);
  }

  @TestFactory
  Stream<DynamicTest> eachIsRefusedWithItsPlaceAndARemedy() {
    return Refused.Tests.in(RefusedTilesTest.class);
  }

  @Refused({
    "add: the shapes of tensor<x4, float> and tensor<x8, float> do not broadcast",
    "in dev.nereid.internal.tile.RefusedTilesTest.inner(",
    "from dev.nereid.internal.tile.RefusedTilesTest.outer("
  })
  @CodeReflection
  static void clashesInAHelper(Ptr x, int n) {
    outer(floats(4));
  }

  @Refused({"[1025, 600] is over the limit", "rounded up to a power of two", "smaller tiles"})
  @CodeReflection
  static void tooLargeOncePadded(Ptr x, int n) {
    zeros(float.class, 1025, 600);
  }

  @Refused("from 4 to 4 is empty")
  @CodeReflection
  static void emptyRange(Ptr x, int n) {
    arange(4, 4);
  }

  @Refused("at least 1, not [-4]")
  @CodeReflection
  static void negativeSize(Ptr x, int n) {
    floats(-4);
  }

  @Refused({"[2048, 1024]", "limit of 1048576", "smaller tiles"})
  @CodeReflection
  static void hugeTile(Ptr x, int n) {
    floats(2048, 1024);
  }

  @Refused({"the end must be a compile-time constant", "@Constant"})
  @CodeReflection
  static void sizeAtRunTime(Ptr x, int n) {
    arange(0, n);
  }

  @Refused({"at most 4 axes", "reshape"})
  @CodeReflection
  static void fiveAxes(Ptr x, int n) {
    floats(2, 2, 2, 2).expand(0);
  }

  @Refused({"java.lang.String is not an element type", "Float16"})
  @CodeReflection
  static void noElementType(Ptr x, int n) {
    zeros(String.class, 4);
  }

  @Refused("expected a tile, a pointer or a number, but got \"one\"")
  @CodeReflection
  static void noOperand(Ptr x, int n) {
    and(floats(4), "one");
  }

  @Refused("axes 0, 1 and 2, not 3")
  @CodeReflection
  static void fourthGridAxis(Ptr x, int n) {
    programId(3);
  }

  @Refused({"sum: ", "axis 1"})
  @CodeReflection
  static void missingAxis(Ptr x, int n) {
    sum(floats(4), 1);
  }

  @Refused("tensor<x8, float> does not broadcast to the shape [4]")
  @CodeReflection
  static void shrinkingBroadcast(Ptr x, int n) {
    floats(8).broadcastTo(4);
  }

  @Refused({"has 8 elements", "[4, 4] has 16"})
  @CodeReflection
  static void unequalReshape(Ptr x, int n) {
    floats(8).reshape(4, 4);
  }

  @Refused("[0, 0] must name each of the 2 axes")
  @CodeReflection
  static void repeatedAxis(Ptr x, int n) {
    floats(2, 4).permute(0, 0);
  }

  @Refused({"two axes", "tensor<x4, float>"})
  @CodeReflection
  static void transposedLine(Ptr x, int n) {
    floats(4).trans();
  }

  @Refused({"must have size 2", "reshape"})
  @CodeReflection
  static void wideSplit(Ptr x, int n) {
    floats(4).split();
  }

  @Refused({"tensor<x4, float>", "tensor<x8, float>"})
  @CodeReflection
  static void unequalCat(Ptr x, int n) {
    cat(floats(4), floats(8));
  }

  @Refused("indices must be integers")
  @CodeReflection
  static void floatIndices(Ptr x, int n) {
    gather(floats(4), floats(4), 0);
  }

  @Refused("on every axis but 0")
  @CodeReflection
  static void misshapenIndices(Ptr x, int n) {
    gather(floats(4, 2), ints(4, 4), 0);
  }

  @Refused({"only a tile of rank 0", "where"})
  @CodeReflection
  static void tileAsNumber(Ptr x, int n) {
    floats(4).floatValue();
  }

  @Refused({"expected integers or booleans", "bitcast"})
  @CodeReflection
  static void bitsOfFloats(Ptr x, int n) {
    floats(4).and(1);
  }

  @Refused("expected booleans or integers")
  @CodeReflection
  static void complementOfFloats(Ptr x, int n) {
    floats(4).not();
  }

  @Refused("only an integer can be read as unsigned")
  @CodeReflection
  static void unsignedFloats(Ptr x, int n) {
    floats(4).toUnsigned(int.class);
  }

  @Refused({"expected integers", "use compare"})
  @CodeReflection
  static void unsignedComparisonOfFloats(Ptr x, int n) {
    compareUnsigned(floats(4), 1, CompareKind.LessThan);
  }

  @Refused({"expected integers", "use conv"})
  @CodeReflection
  static void unsignedDivisionOfMasks(Ptr x, int n) {
    divUnsigned(ints(4).lt(n), ints(4).gt(n));
  }

  @Refused("must be integers")
  @CodeReflection
  static void flooredFloats(Ptr x, int n) {
    floorDiv(floats(4), 2);
  }

  @Refused({"32 bits and long has 64", "conv"})
  @CodeReflection
  static void wideningBitcast(Ptr x, int n) {
    floats(4).bitcast(long.class);
  }

  @Refused({"condition must be booleans", "compare gives"})
  @CodeReflection
  static void numbersAsCondition(Ptr x, int n) {
    where(ints(4), 1, 2);
  }

  @Refused("condition must be booleans")
  @CodeReflection
  static void numbersAsAssertion(Ptr x, int n) {
    deviceAssert(n, "none");
  }

  @Refused("eight at a time")
  @CodeReflection
  static void failedAssertion(Ptr x, int n) {
    staticAssert(floats(4).size() == 8, "eight at a time");
  }

  @Refused("ptr<float> and int have no common type")
  @CodeReflection
  static void pointerOrNumber(Ptr x, int n) {
    where(n > 0, x, 1);
  }

  @Refused({"cannot combine ptr<float> and int", "load reads"})
  @CodeReflection
  static void scaledPointer(Ptr x, int n) {
    x.mul(2);
  }

  @Refused("expected numbers, but got ptr<float>")
  @CodeReflection
  static void pointerAsNumber(Ptr x, int n) {
    exp(x);
  }

  @Refused({"offset takes a scalar", "add takes a tile"})
  @CodeReflection
  static void offsetByATile(Ptr x, int n) {
    x.offset(ints(4));
  }

  @Refused({"must be pointers", "add(ptr, offsets)"})
  @CodeReflection
  static void loadOfNumbers(Ptr x, int n) {
    load(ints(4));
  }

  @Refused("mask must be booleans")
  @CodeReflection
  static void numbersAsMask(Ptr x, int n) {
    load(x.add(ints(4)), ints(4));
  }

  @Refused({"holds float, which cannot hold every int", "conv(float.class, value)"})
  @CodeReflection
  static void lossyStore(Ptr x, int n) {
    store(x, n);
  }

  @Refused("cannot hold the double 0.1")
  @CodeReflection
  static void lossyConstant(Ptr x, int n) {
    store(x, 0.1);
  }

  @Refused("tensor<x4, float> does not broadcast")
  @CodeReflection
  static void tileIntoAScalar(Ptr x, int n) {
    store(x, floats(4));
  }

  @Refused("must hold integers or booleans")
  @CodeReflection
  static void atomicBitsOfFloats(Ptr x, int n) {
    atomicXor(x, 1f);
  }

  @Refused({"cannot multiply tensor<x4, x8, float> by", "[M, K] and [K, N]"})
  @CodeReflection
  static void unequalDepths(Ptr x, int n) {
    dot(floats(4, 8), floats(4, 8));
  }

  @Refused({"bytes or floats", "conv"})
  @CodeReflection
  static void productOfInts(Ptr x, int n) {
    dot(ints(4, 4), ints(4, 4));
  }

  @Refused({"accumulator is tensor<x4, x4, Float16>", "needs tensor<x4, x4, float>"})
  @CodeReflection
  static void narrowAccumulator(Ptr x, int n) {
    dot(floats(4, 4), floats(4, 4), zeros(Float16.class, 4, 4));
  }

  @Refused({"expected integers", "conv"})
  @CodeReflection
  static void histogramOfFloats(Ptr x, int n) {
    histogram(floats(4), 4);
  }

  @Refused("expected integers or booleans")
  @CodeReflection
  static void xorOfFloats(Ptr x, int n) {
    xorSum(floats(4));
  }

  @Refused("k must be from 1 to 8, not 9")
  @CodeReflection
  static void longTop(Ptr x, int n) {
    topk(floats(8), 9);
  }

  @Refused("seed and the offsets must be integers")
  @CodeReflection
  static void floatSeed(Ptr x, int n) {
    rand(1f, ints(4));
  }

  @Refused({"must have one shape", "broadcastTo"})
  @CodeReflection
  static void unequalTilesToReduce(Ptr x, int n) {
    reduce(new Tensor[] {ints(4), ints(8)}, 0, (a, b) -> a);
  }

  @Refused("one value for each of the 2 tiles, not 1")
  @CodeReflection
  static void tooFewCombined(Ptr x, int n) {
    reduce(new Tensor[] {ints(4), ints(4)}, 0, (a, b) -> new Tensor[] {a[0]});
  }

  @Refused({"works on scalars", "tensor<x4, int>"})
  @CodeReflection
  static void tileInACombiner(Ptr x, int n) {
    reduce(ints(4), 0, (a, b) -> a.add(ints(4)));
  }

  @Refused("cannot access memory")
  @CodeReflection
  static void loadInACombiner(Ptr x, int n) {
    reduce(floats(4), 0, (a, b) -> a.add(load(x)));
  }

  @Refused("at least one axis")
  @CodeReflection
  static void viewWithoutAxes(Ptr x, int n) {
    x.shaped();
  }

  @Refused("call tiled")
  @CodeReflection
  static void viewWithoutTiles(Ptr x, int n) {
    x.shaped(n).load(0);
  }

  @Refused("rank 2 takes 2 coordinates, not 1")
  @CodeReflection
  static void tooFewCoordinates(Ptr x, int n) {
    x.shaped(n, n).tiled(4, 4).load(0);
  }

  @Refused({"expected floats", "use add and mul"})
  @CodeReflection
  static void fusedIntegers(Ptr x, int n) {
    fma(ints(4), 2, 3);
  }

  @Refused("the exponent must be an integer")
  @CodeReflection
  static void floatExponent(Ptr x, int n) {
    scalb(floats(4), 2f);
  }

  @Refused({"this takes float or double", "conv"})
  @CodeReflection
  static void narrowUlp(Ptr x, int n) {
    ulp(zeros(Float16.class, 4));
  }

  @Refused({"axis 2 is out of range", "from -1 to 0"})
  @CodeReflection
  static void missingAxisOfAView(Ptr x, int n) {
    x.shaped(n).tiled(4).tiles(2);
  }

  @Refused("there is no axis 1 in")
  @CodeReflection
  static void missingSize(Ptr x, int n) {
    floats(4).size(1);
  }
}
