// Holds every fact that the analyses claim of random kernels against all lanes of a launch.

#include "Analysis/Address/Box.h"
#include "Analysis/Address/Drift.h"
#include "Analysis/Address/Steps.h"
#include "Analysis/Loops.h"
#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Launch.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

using namespace mlir;

namespace nereid::testing {
namespace {

class RandomDraft : public Draft {
public:
  explicit RandomDraft(unsigned seed) : random(seed) {
    tiles = {row, column, program, a, b, c};
    inTile = apply("addi", apply("muli", row, constant(8)), column);
    tiles.push_back(apply("addi", apply("muli", program, constant(32)), inTile));
    statements(2);
  }

  Launch launch() { return {1 + below(4), 0, {number(), number(), number()}}; }

  uint32_t below(size_t end) { return random() % end; }

private:
  template <typename T>
  T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  int32_t number() {
    if (below(12) == 0)
      return oneOf({INT32_MAX, INT32_MIN, INT32_MAX - 31, 1 << 30, -(1 << 30), 1 << 16});
    return below(3) == 0 ? static_cast<int32_t>(below(90)) - 10
                         : oneOf({1, 2, 4, 8, 12, 16, 32, 48, 64, -16});
  }

  /// Mostly a recent one, so that expressions grow deep.
  Tile tile() { return tiles[below(2) == 0 ? below(tiles.size()) : tiles.size() - 1 - below(3)]; }
  Tile operand() {
    return below(2) == 0 ? constant(number()) : below(2) == 0 ? oneOf({a, b, c}) : tile();
  }

  Tile condition() {
    Tile left = tile();
    const char *predicate =
        oneOf({"slt", "slt", "slt", "sge", "sle", "sgt", "ult", "uge", "eq", "ne"});
    Tile first = compare(predicate, left, operand());
    if (below(3) != 0)
      return first;
    Tile second = condition();
    return logic(oneOf({"andi", "andi", "ori", "xori"}), first, second);
  }

  Tile expression() {
    Tile left = tile();
    Tile right = operand();
    switch (below(19)) {
    case 0:
      return select(condition(), left, right);
    case 1:
      return resize(left, oneOf({8U, 16U, 64U}), random() % 2 == 0);
    case 2:
      return applyWide(oneOf({"addi", "muli", "divsi", "remsi"}), left, right);
    case 3:
      right = constant(below(5));
      return apply(oneOf({"shli", "shrsi", "shrui"}), left, right);
    case 4:
      return apply(oneOf({"andi", "andi", "ori", "xori", "divui", "remui", "minui", "maxui"}), left,
                   right);
    case 5:
      return below(3) == 0 ? load(left) : apply(oneOf({"minsi", "maxsi"}), left, right);
    case 6:
      return magnitude(left);
    case 7: {
      float shift = oneOf({0.0F, 0.5F, -1.0F, 0.1F});
      float factor = oneOf({0.5F, 2.0F, -1.5F, 1e-30F, 3e38F, 1.0F / (1 + below(12)), 1.0F});
      return rescale(left, shift, factor, oneOf({"", "floor", "clamp"}));
    }
    default:
      return apply(oneOf({"addi", "addi", "addi", "subi", "muli", "muli", "divsi", "remsi"}), left,
                   right);
    }
  }

  void statements(unsigned depth) {
    for (unsigned left = 1 + below(5); left > 0; --left)
      tiles.push_back(expression());
    Tile offset = tile();
    if (below(8) == 0)
      offset = apply("addi", inTile, apply("muli", moving, constant(oneOf({8, 16, 32, 96}))));
    store(offset, below(4) == 0 ? always : condition());
    if (below(4) == 0)
      check(condition());
    if (depth == 0 || below(2) == 0)
      return;
    std::string from = below(2) == 0 ? "%pid" : scalar(static_cast<int64_t>(below(5)) - 2);
    std::string to = below(2) == 0 ? "%pid" : scalar(below(9));
    std::string step = scalar(1 + below(4));
    Tile first = tile();
    auto [counter, carried] = beginLoop(from, to, step, first, operand());
    tiles.insert(tiles.end(), {counter, carried});
    moving = below(2) == 0 ? counter : carried;
    statements(depth - 1);
    endLoop();
  }

  std::mt19937 random;
  std::vector<Tile> tiles;
  Tile inTile;
  /// Of the innermost loop.
  Tile moving = program;
};

/// The offsets that a launch stores to, with a negative number for each assertion that fails.
std::vector<int64_t> effectsOf(tt::FuncOp function, const Launch &launch) {
  std::vector<int64_t> effects;
  BruteForce::run(function, launch, [&](Operation *op, const BruteForce &values) {
    if (isa<tt::AssertOp>(op) &&
        !llvm::all_of(values[op->getOperand(0)], std::mem_fn(&APInt::isOne)))
      effects.push_back(INT64_MIN);
    if (auto store = dyn_cast<mem::StoreOp>(op))
      for (auto [offset, mask] :
           llvm::zip_equal(values[store.getOffset()], values[store.getMask()]))
        if (mask.isOne())
          effects.push_back(offset.getSExtValue());
  });
  return effects;
}

class Examiner {
public:
  Examiner(tt::FuncOp function, const Launch &launch, Mover mover,
           std::map<StringRef, unsigned> &seen)
      : launch(launch), seen(seen) {
    function.walk([&](mem::StoreOp store) { boxes[store] = describeBox(store, mover); });
    StepAnalysis analysis(function, StepAnalysis::Mode::Proven);
    BruteForce::run(function, launch, [&](Operation *op, const BruteForce &values) {
      auto loop = dyn_cast<scf::ForOp>(op);
      for (Value value : loop ? ValueRange(loop.getBody()->getArguments()) : op->getResults())
        examineSteps(analysis.of(value), values[value]);
      examineMarks(op, values);
      examineDrift(op, analysis, values);
      if (std::optional<Box> box = boxes.lookup(op); box && values[box->holds].front().isOne())
        examineBox(*box, cast<mem::StoreOp>(op), values);
    });
  }

private:
  static void examineSteps(const Steps &claimed, const BruteForce::Lanes &lanes) {
    uint32_t known = 0;
    for (auto [bit, step] : llvm::enumerate(claimed.steps)) {
      known |= step ? 1U << bit : 0;
      for (unsigned lane = 0; step && lane < lanes.size(); ++lane)
        if ((lane >> bit & 1) == 0)
          ASSERT_TRUE(lanes[lane] + *step == lanes[lane | 1U << bit]) << "step of bit " << bit;
    }
    for (unsigned lane = 0; lane < lanes.size(); ++lane)
      if ((lane & known) == 0 && !lanes[lane].isZero())
        ASSERT_GE(lanes[lane].countr_zero(), claimed.zeros);
  }

  void examineDrift(Operation *op, const StepAnalysis &analysis, const BruteForce &values) {
    // A program's outermost loop runs once, and its id is asked for before that.
    if (isa<tt::GetProgramIdOp>(op))
      owners.clear();
    auto store = dyn_cast<mem::StoreOp>(op);
    Operation *top = op->getParentOfType<tt::FuncOp>().getBody().findAncestorOpInRegion(*op);
    if (!store || top == op || !lanesStayApart(store.getOffset(), top, analysis))
      return;
    ++seen["apart"];
    for (auto [lane, offset] : llvm::enumerate(values[store.getOffset()]))
      ASSERT_EQ(owners.try_emplace({op, offset.getSExtValue()}, lane).first->second, lane);
  }

  void examineMarks(Operation *op, const BruteForce &values) {
    auto has = [&](StringRef mark) { return op->hasAttr(mark) && ++seen[mark] != 0; };
    auto expectWithin = [&](Value value, int64_t least, int64_t greatest) {
      for (const APInt &lane : values[value])
        ASSERT_TRUE(lane.sge(least) && lane.sle(greatest)) << op->getName().getStringRef().str();
    };
    if (auto access = dyn_cast<mem::AccessOpInterface>(op); has(proven::inBounds))
      for (auto [offset, mask] :
           llvm::zip_equal(values[access.getOffset()], values[access.getMask()]))
        ASSERT_TRUE(mask.isZero() || offset.ult(launch.length)) << offset.getSExtValue();
    if (has(proven::natural)) {
      int64_t greatest = has(proven::narrow) ? INT32_MAX : INT64_MAX;
      expectWithin(op->getOperand(0), 0, greatest);
      expectWithin(op->getOperand(1), 1, greatest);
    }
    if (has(proven::noWrap)) {
      int64_t first = values[op->getOperand(0)].front().getSExtValue();
      expectWithin(op->getOperand(0), first - INT32_MAX, first + INT32_MAX);
    }
  }

  void examineBox(const Box &box, mem::StoreOp store, const BruteForce &values) {
    ++seen["box"];
    auto number = [&](Value scalar) { return values[scalar].front().getSExtValue(); };
    for (auto [lane, offset, mask] :
         llvm::enumerate(values[store.getOffset()], values[store.getMask()])) {
      bool isInside = true;
      int64_t expected = number(box.base);
      for (auto [axis, coordinate] : llvm::enumerate(std::array<int64_t, 2>{
               static_cast<int64_t>(lane / 8), static_cast<int64_t>(lane % 8)})) {
        isInside &=
            coordinate >= number(box.firsts[axis]) && coordinate < number(box.extents[axis]);
        expected += coordinate * number(box.strides[axis]);
      }
      ASSERT_EQ(mask.isOne(), isInside) << "lane " << lane;
      ASSERT_TRUE(!isInside ||
                  (offset.getSExtValue() == expected && expected >= number(box.footprint.first) &&
                   expected <= number(box.footprint.last)))
          << "lane " << lane;
    }
  }

  const Launch &launch;
  std::map<StringRef, unsigned> &seen;
  llvm::DenseMap<Operation *, std::optional<Box>> boxes;
  /// The lane of a store that first had an offset.
  std::map<std::pair<Operation *, int64_t>, size_t> owners;
};

TEST(Trial, EveryClaimedFactHoldsInEveryLane) {
  const char *trials = std::getenv("NEREID_TRIALS");
  unsigned seeds = trials != nullptr && StringRef(trials) == "full" ? 20000 : 1500;
  std::map<StringRef, unsigned> seen;
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    RandomDraft draft(seed);
    Launch launch = draft.launch();
    SCOPED_TRACE(llvm::formatv("seed {0}, {1} programs, scalars {2}\n{3}", seed, launch.programs,
                               llvm::make_range(launch.scalars.begin(), launch.scalars.end()),
                               draft.text())
                     .str());
    Kernel kernel(draft);
    std::vector<int64_t> effects = effectsOf(kernel.function, launch);
    // The argument ends right at an element that is stored, or one short of it.
    if (!effects.empty())
      launch.length =
          std::max<int64_t>(draft.below(2) == 0 ? *llvm::max_element(effects) : effects.back(), 0) +
          draft.below(2);
    kernel.specialiseFor(launch);
    EXPECT_EQ(effectsOf(kernel.function, launch), effects);
    Examiner(kernel.function, launch, seed % 2 == 0 ? Mover::Loops : Mover::CopyEngine, seen);
  }
  for (StringRef fact : {StringRef("box"), StringRef(proven::inBounds), StringRef(proven::natural),
                         StringRef(proven::narrow), StringRef(proven::noWrap)})
    EXPECT_GT(seen[fact], seeds / 4) << fact.str();
  EXPECT_GT(seen["apart"], seeds / 50);
}

} // namespace
} // namespace nereid::testing
