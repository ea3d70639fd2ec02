// What the analyses must find. TrialTest.cpp shows that they find nothing false.

#include "Analysis/Address/Steps.h"
#include "Analysis/Proven.h"
#include "Launch.h"
#include "Prover/Prover.h"

#include <gtest/gtest.h>

namespace nereid::testing {
namespace {

class Address : public ::testing::Test, protected Draft {
protected:
  Tile add(const Tile &x, const Tile &y) { return apply("addi", x, y); }
  Tile times(const Tile &x, int64_t factor) { return apply("muli", x, constant(factor)); }
  /// Counts through the grid, 32 elements to a program.
  Tile flat() { return add(times(program, 32), add(times(row, 8), column)); }

  template <typename Question>
  auto ask(const Launch &launch, Question question) {
    Kernel kernel(*this);
    kernel.specialiseFor(launch);
    mem::StoreOp last;
    kernel.function.walk([&](mem::StoreOp op) { last = op; });
    return question(kernel.function, last);
  }

  /// The store is proven in bounds for this length, and not for one element less.
  void expectTight(Launch launch) {
    auto isProven = [](tt::FuncOp, mem::StoreOp op) { return op->hasAttr(proven::inBounds); };
    EXPECT_TRUE(ask(launch, isProven));
    --launch.length;
    EXPECT_FALSE(ask(launch, isProven));
  }

  Steps steps(const Launch &launch) {
    return ask(launch, [](tt::FuncOp function, mem::StoreOp op) {
      return StepAnalysis(function, StepAnalysis::Mode::Proven).of(op.getOffset());
    });
  }
};

TEST_F(Address, AMaskBoundsARaggedEnd) {
  Tile i = flat();
  store(times(i, 3), compare("slt", i, a));
  expectTight({4, 3 * 99 + 1, {100}});
}

TEST_F(Address, MasksBoundRowsAndColumnsWithAnyPitch) {
  Tile y = add(times(program, 4), row);
  store(add(apply("muli", y, c), column),
        logic("andi", compare("slt", y, a), compare("slt", column, b)));
  expectTight({3, 9 * 1000 + 5, {10, 5, 1000}});
}

TEST_F(Address, AMaskFromBelowBoundsAStencil) {
  Tile i = flat();
  store(add(i, constant(-1)), compare("sgt", apply("remsi", i, constant(56)), constant(0)));
  expectTight({7, 7 * 32 - 1, {}});
}

TEST_F(Address, ACarriedOffsetFollowsTheCounter) {
  auto [counter, offset] = beginLoop(scalar(0), "%a", scalar(1), column, constant(8));
  store(offset, compare("slt", column, apply("subi", b, times(counter, 8))));
  endLoop();
  expectTight({1, 21, {3, 21}});
}

TEST_F(Address, AClampBoundsWhatWasLoaded) {
  store(apply("minsi", apply("maxsi", load(column), constant(0)), a), always);
  expectTight({1, 78, {77}});
}

TEST_F(Address, AMinimumWrittenAsProductsIsOne) {
  Tile i = flat();
  auto where = [&](const Tile &condition, const Tile &x) {
    return select(condition, x, constant(0));
  };
  store(add(where(compare("slt", i, a), i), where(compare("sle", a, i), a)), always);
  expectTight({4, 51, {50}});
}

TEST_F(Address, AReflectionStaysInItsRow) {
  Tile beyond = add(magnitude(add(flat(), constant(-1))), constant(-59));
  store(apply("subi", constant(59), magnitude(beyond)), always);
  expectTight({2, 60, {}});
}

TEST_F(Address, AnIndexWorkedOutInFloatsIsBounded) {
  store(rescale(flat(), 0.5F, 0.3F, "clamp"), always);
  expectTight({4, 38, {}});
}

TEST_F(Address, MasksOnARowAndAColumnBoundTheirFlatIndex) {
  Tile i = flat();
  Tile down = apply("andi", load(column), constant(1));
  Tile right = apply("andi", load(row), constant(1));
  Tile y = add(apply("divsi", i, constant(12)), down);
  Tile x = add(apply("remsi", i, constant(12)), right);
  store(add(add(add(i, constant(-13)), right), times(down, 12)),
        logic("andi", compare("sge", y, constant(1)), compare("sge", x, constant(1))));
  expectTight({3, 96, {}});
}

TEST_F(Address, AnIndexThatWrapsIsNotProven) {
  Tile i = add(flat(), a);
  store(i, compare("slt", i, b));
  EXPECT_FALSE(ask({2, uint64_t{1} << 31, {INT32_MAX - 40, 10}},
                   [](tt::FuncOp, mem::StoreOp op) { return op->hasAttr(proven::inBounds); }));
}

TEST_F(Address, RunsSurviveFlattenedIndexing) {
  Tile i = add(flat(), c);
  store(add(apply("remsi", i, a), apply("muli", apply("divsi", i, a), b)), always);
  EXPECT_EQ(steps({4, 0, {24, 48, 0}}).alignedRun().size(), 3U);
  EXPECT_EQ(steps({4, 0, {12, 48, 0}}).alignedRun().size(), 2U);
  // From -16, the remainders by 16 are 0, -15, -14, -13.
  EXPECT_EQ(steps({4, 0, {16, 48, -16}}).alignedRun().size(), 0U);
}

TEST_F(Address, AShortThatWrapsKeepsNoSteps) {
  Tile narrow = resize(add(flat(), b), 16, /*isSigned=*/true);
  store(apply("muli", narrow, a), always);
  EXPECT_FALSE(steps({1, 0, {1, INT16_MAX}}).steps.front());
}

TEST_F(Address, AQuotientIsConstantOverRuns) {
  store(apply("divsi", flat(), constant(3136)), always);
  EXPECT_EQ(steps({1000, 0, {}}).constantBits(), 31U);
}

TEST_F(Address, HalfARowLengthKeepsItsAlignment) {
  store(add(apply("muli", row, apply("divsi", a, constant(2))), column), always);
  EXPECT_EQ(steps({1, 0, {64}}).zerosWithout(7), 4U);
  EXPECT_EQ(steps({1, 0, {48}}).zerosWithout(7), 3U);
  EXPECT_EQ(steps({1, 0, {49}}).zerosWithout(7), 0U);
}

TEST(Reciprocal, DividesExactly) {
  for (uint32_t divisor : {1, 2, 3, 7, 641, 4096, 65537, (1 << 30) + 1, INT32_MAX - 1, INT32_MAX}) {
    uint64_t word = prover::reciprocalOf(divisor);
    uint32_t last = INT32_MAX / divisor * divisor;
    for (uint64_t x : {0U, 1U, divisor - 1, divisor, last - 1, last, uint32_t{INT32_MAX}})
      EXPECT_EQ(x * static_cast<uint32_t>(word) >> (word >> 32), x / divisor)
          << x << " / " << divisor;
  }
}

} // namespace
} // namespace nereid::testing
