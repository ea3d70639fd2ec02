#include "Analysis/Address/Steps.h"

#include "Analysis/Formulas.h"
#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Dialect/Sched.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Matchers.h>
#include <mlir/IR/TypeUtilities.h>

#include <bit>

using namespace mlir;

namespace nereid {
namespace {

/// Nothing gains from knowing of more, and the bound makes loops settle quickly.
constexpr unsigned maxZeros = 16;

unsigned zerosOf(int64_t value) {
  return std::min<unsigned>(std::countr_zero(static_cast<uint64_t>(value)), maxZeros);
}

Steps uniform(unsigned width, unsigned zeros) {
  Steps result{.zeros = std::min(zeros, maxZeros)};
  result.steps.assign(width, 0);
  return result;
}

/// Knows only that `constant` bits change nothing.
Steps opaque(unsigned width, uint32_t constant, unsigned zeros) {
  Steps result = uniform(width, zeros);
  for (unsigned bit = 0; bit < width; ++bit)
    if ((constant >> bit & 1) == 0)
      result.steps[bit].reset();
  return result;
}

/// Merges the steps of two tiles bit by bit, where `merge` gives a step or nothing.
template <typename Merge>
Steps combine(const Steps &a, const Steps &b, Merge merge) {
  Steps result;
  uint32_t kept = 0;
  for (unsigned bit = 0; bit < a.steps.size(); ++bit) {
    std::optional<int64_t> left = a.steps[bit];
    std::optional<int64_t> right = b.steps[bit];
    result.steps.push_back(left && right ? merge(*left, *right) : std::nullopt);
    kept |= result.steps.back() ? 1U << bit : 0;
  }
  result.zeros = std::min(a.zerosWithout(kept), b.zerosWithout(kept));
  return result;
}

Steps sum(const Steps &a, const Steps &b) {
  return combine(a, b, [](uint64_t x, uint64_t y) { return std::optional<int64_t>(x + y); });
}

Steps either(const Steps &a, const Steps &b) {
  return combine(a, b,
                 [](int64_t x, int64_t y) { return x == y ? std::optional(x) : std::nullopt; });
}

Steps scaled(Steps tile, int64_t factor) {
  for (std::optional<int64_t> &step : tile.steps)
    if (step)
      step = static_cast<int64_t>(static_cast<uint64_t>(*step) * factor);
  tile.zeros = std::min(tile.zeros + zerosOf(factor), maxZeros);
  return tile;
}

/// A value's low `width` bits, where they are zeros but for those that index bits set, one each.
/// Nothing carries into or out of such a field, so it can be cut at any place.
struct Field {
  uint32_t indexBits = 0;
  unsigned width = 0;
};

/// The widest one, up to `limit`.
Field fieldOf(const Steps &tile, unsigned limit) {
  for (unsigned width = std::min(limit, maxZeros); width > 0; --width) {
    uint32_t bits = 0;
    uint64_t filled = 0;
    for (auto [bit, known] : llvm::enumerate(tile.steps)) {
      uint64_t step = known.value_or(0);
      if (std::has_single_bit(step) && step >> width == 0 && (step & filled) == 0) {
        bits |= 1U << bit;
        filled |= step;
      }
    }
    if (tile.zerosWithout(bits) >= width)
      return {bits, width};
  }
  return {};
}

/// Forgets the steps of all other bits.
Steps keeping(Steps tile, uint32_t bits) {
  tile.zeros = tile.zerosWithout(bits);
  for (unsigned bit = 0; bit < tile.steps.size(); ++bit)
    if ((bits >> bit & 1) == 0)
      tile.steps[bit].reset();
  return tile;
}

/// Keeps the steps that cause no carry, and so are the same at any width.
Steps withoutCarries(const Steps &tile, unsigned width) {
  return keeping(tile, fieldOf(tile, width - 1).indexBits | tile.constantBits());
}

Steps shiftedRight(const Steps &tile, unsigned count, unsigned width) {
  Steps result = withoutCarries(tile, width);
  for (std::optional<int64_t> &step : result.steps)
    if (step)
      *step >>= count;
  result.zeros -= std::min(result.zeros, count);
  return result;
}

Steps masked(const Steps &tile, uint64_t mask, unsigned width) {
  Field field = fieldOf(tile, width - 1);
  Steps result = withoutCarries(tile, width);
  for (auto [step, whole] : llvm::zip_equal(result.steps, tile.steps)) {
    if (step)
      *step &= static_cast<int64_t>(mask);
    else if (mask >> (whole ? std::max(zerosOf(*whole), field.width) : field.width) == 0)
      step = 0;
  }
  result.zeros = std::max(result.zeros, zerosOf(static_cast<int64_t>(mask)));
  return result;
}

/// The bits that keep `value` between two neighbouring multiples of `bound`. They change neither
/// `value < bound` nor an unsigned `value / bound`.
uint32_t constantUnder(const Steps &value, const Steps &bound, unsigned width) {
  return (fieldOf(value, std::min(width - 1, bound.zerosWithout(0))).indexBits |
          value.constantBits()) &
         bound.constantBits();
}

/// Of operands that are not negative. `constant` is the divisor if it is one.
Steps divided(const Steps &x, const Steps &divisor, std::optional<int64_t> constant,
              bool isRemainder, unsigned width) {
  if (constant && *constant > 0 && llvm::isPowerOf2_64(*constant))
    return isRemainder ? masked(x, *constant - 1, width)
                       : shiftedRight(x, llvm::Log2_64(*constant), width);
  uint32_t inside = constantUnder(x, divisor, width);
  if (!isRemainder)
    return opaque(x.steps.size(), inside, 0);
  Steps result = keeping(x, inside);
  result.zeros = std::min(result.zeros, divisor.zerosWithout(0));
  return result;
}

/// What a division does to most neighbours.
Steps likelyDivided(Steps x, std::optional<int64_t> divisor, bool isRemainder) {
  for (std::optional<int64_t> &step : x.steps) {
    if (step && divisor > 0)
      step = isRemainder ? *step % *divisor : *step / *divisor;
    else if (step && !isRemainder)
      step = 0;
  }
  x.zeros = isRemainder ? x.zeros : 0;
  return x;
}

/// Most elements of a clamped tile are those of the side that moves.
Steps likelyEither(const Steps &a, const Steps &b) {
  return combine(a, b, [](int64_t x, int64_t y) { return std::optional(x != 0 ? x : y); });
}

Steps throughView(const Steps &source, const View &view) {
  Steps result{.zeros = source.zerosWithout(~view.offset)};
  for (uint32_t column : view.map.columns())
    result.steps.push_back(column == 0 ? 0 : source.steps[std::countr_zero(column)]);
  return result;
}

std::optional<int64_t> constantOf(Value value) {
  APInt constant;
  if (matchPattern(resolveViews(value).source, m_ConstantInt(&constant)))
    return constant.getSExtValue();
  return std::nullopt;
}

} // namespace

unsigned Steps::zerosWithout(uint32_t bits) const {
  unsigned least = zeros;
  for (unsigned bit = 0; bit < steps.size(); ++bit)
    if ((bits >> bit & 1) == 0)
      least = std::min(least, zerosOf(steps[bit].value_or(0)));
  return least;
}

uint32_t Steps::constantBits() const {
  uint32_t bits = 0;
  for (unsigned bit = 0; bit < steps.size(); ++bit)
    bits |= steps[bit] == 0 ? 1U << bit : 0;
  return bits;
}

SmallVector<uint32_t> Steps::alignedRun() const {
  SmallVector<uint32_t> run;
  for (;;) {
    const auto *next = llvm::find(steps, int64_t{1} << run.size());
    if (next == steps.end())
      return run;
    uint32_t bit = 1U << (next - steps.begin());
    if (zerosWithout(LinearMap(run).reach() | bit) <= run.size())
      return run;
    run.push_back(bit);
  }
}

unsigned argumentDivisor(tt::FuncOp function, unsigned index) {
  auto divisor = function.getArgAttrOfType<IntegerAttr>(index, "tt.divisibility");
  return divisor ? divisor.getInt() : 1;
}

StepAnalysis::StepAnalysis(tt::FuncOp function, Mode mode) : mode(mode) {
  for (BlockArgument argument : function.getArguments())
    known[argument] = uniform(0, zerosOf(argumentDivisor(function, argument.getArgNumber())));
  visit(function.getBody().front());
}

Steps StepAnalysis::of(Value value) const {
  auto found = known.find(value);
  return found != known.end() ? found->second : opaque(indexWidth(value), 0, 0);
}

void StepAnalysis::visit(Block &block) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      known[loop.getInductionVar()] = either(of(loop.getLowerBound()), of(loop.getStep()));
      visitLoop(loop, loop.getInitArgs(), loop.getRegionIterArgs(), loop.getYieldedValues(),
                [&] { visit(*loop.getBody()); });
      for (auto [result, carried] : llvm::zip(loop.getResults(), loop.getRegionIterArgs()))
        known[result] = of(carried);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      visitLoop(loop, loop.getInits(), loop.getBeforeArguments(), loop.getYieldedValues(), [&] {
        visit(*loop.getBeforeBody());
        for (auto [passed, argument, result] : llvm::zip(
                 loop.getConditionOp().getArgs(), loop.getAfterArguments(), loop.getResults())) {
          known[argument] = of(passed);
          known[result] = of(passed);
        }
        visit(*loop.getAfterBody());
      });
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      visit(*branch.thenBlock());
      if (branch.elseBlock() != nullptr)
        visit(*branch.elseBlock());
      for (OpResult result : branch.getResults())
        known[result] = either(of(branch.thenYield().getOperand(result.getResultNumber())),
                               of(branch.elseYield().getOperand(result.getResultNumber())));
    } else if (isa<sched::RolesOp>(op)) {
      for (Region &role : op.getRegions())
        visit(role.front());
    } else {
      for (Value result : op.getResults())
        known[result] = derive(result);
    }
  }
}

void StepAnalysis::visitLoop(Operation *loop, ValueRange initial, ValueRange carried,
                             ValueRange yielded, function_ref<void()> visitBody) {
  // An inner loop resumes from what it knew, or nesting would cost exponential time.
  for (auto [argument, value] : llvm::zip(carried, initial))
    known[argument] = known.contains(argument) ? either(of(argument), of(value)) : of(value);
  for (bool changed = true; changed;) {
    visitBody();
    changed = false;
    for (auto [argument, value] : llvm::zip(carried, yielded)) {
      Steps merged = either(of(argument), of(value));
      changed |= merged != of(argument);
      known[argument] = merged;
    }
  }
}

Steps StepAnalysis::derive(Value result) const {
  Operation *op = result.getDefiningOp();
  unsigned width = indexWidth(result);
  if (std::optional<View> view = viewOf(result))
    return throughView(of(view->source), *view);
  if (isa<arith::ConstantOp>(op))
    return uniform(width, zerosOf(constantOf(result).value_or(1)));
  if (auto range = dyn_cast<tt::MakeRangeOp>(op)) {
    Steps counting{.zeros = zerosOf(range.getStart())};
    for (unsigned bit = 0; bit < width; ++bit)
      counting.steps.emplace_back(int64_t{1} << bit);
    return counting;
  }
  // Lanes with one address share one load.
  if (auto load = dyn_cast<mem::LoadOp>(op); load && !load.getIsVolatile()) {
    uint32_t constant = ~0U;
    for (Value operand : op->getOperands())
      constant &= of(operand).constantBits();
    return opaque(width, constant, 0);
  }
  if (auto convert = dyn_cast<sched::ConvertOp>(op))
    return of(convert.getSource());
  if (auto load = dyn_cast<sched::FinishLoadOp>(op))
    return opaque(width, load.getRepeats(), 0);
  if (!isPointwise(op) || isa<tt::JoinOp>(op))
    return opaque(width, 0, 0);
  Steps steps = deriveInteger(op);
  if (op->hasAttr(proven::multiple))
    steps.zeros = std::max(steps.zeros, zerosOf(proven::multipleOf));
  return steps;
}

Steps StepAnalysis::deriveInteger(Operation *op) const {
  unsigned width = indexWidth(op->getResult(0));
  SmallVector<Steps, 3> in;
  uint32_t constant = ~0U;
  for (Value operand : op->getOperands()) {
    in.push_back(isTile(operand) ? of(operand) : uniform(width, of(operand).zeros));
    constant &= in.back().constantBits();
  }
  bool isLikely = mode == Mode::Likely;
  auto operandWidth = [&] {
    return getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth();
  };
  return llvm::TypeSwitch<Operation *, Steps>(op)
      .Case([&](arith::AddIOp) { return sum(in[0], in[1]); })
      .Case([&](arith::SubIOp) { return sum(in[0], scaled(in[1], -1)); })
      .Case([&](arith::MulIOp) {
        for (unsigned side : {0, 1})
          if (std::optional<int64_t> factor = constantOf(op->getOperand(side)))
            return scaled(in[1 - side], *factor);
        return opaque(width, constant, in[0].zerosWithout(0) + in[1].zerosWithout(0));
      })
      .Case([&](arith::ShLIOp shift) {
        std::optional<int64_t> by = constantOf(shift.getRhs());
        return by && *by >= 0 && *by < 32 ? scaled(in[0], int64_t{1} << *by)
                                          : opaque(width, constant, in[0].zerosWithout(0));
      })
      .Case<arith::ShRSIOp, arith::ShRUIOp>([&](auto shift) {
        std::optional<int64_t> by = constantOf(shift.getRhs());
        if (!by || *by < 0 || *by >= 32)
          return opaque(width, constant, 0);
        return isLikely ? likelyDivided(in[0], int64_t{1} << *by, false)
                        : shiftedRight(in[0], *by, operandWidth());
      })
      .Case([&](arith::AndIOp) {
        for (unsigned side : {0, 1})
          if (std::optional<int64_t> mask = constantOf(op->getOperand(side)))
            return masked(in[1 - side], *mask, operandWidth());
        return opaque(width, constant, std::max(in[0].zerosWithout(0), in[1].zerosWithout(0)));
      })
      .Case<arith::ExtSIOp, arith::ExtUIOp>([&](auto) {
        // A later fold may have given the marked operation a narrower operand.
        if (!isLikely && !(op->hasAttr(proven::noWrap) && operandWidth() == 32))
          return withoutCarries(in[0], operandWidth());
        for (std::optional<int64_t> &step : in[0].steps)
          if (step)
            step = llvm::SignExtend64(*step, operandWidth());
        return in[0];
      })
      .Case([&](arith::TruncIOp) { return in[0]; })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>([&](auto) {
        bool isRemainder = isa<arith::RemSIOp, arith::RemUIOp>(op);
        std::optional<int64_t> divisor = constantOf(op->getOperand(1));
        unsigned zeros = std::min(in[0].zerosWithout(0), in[1].zerosWithout(0));
        bool isExact = divisor > 0 && *divisor == int64_t{1} << zeros;
        if (isLikely && (width != 0 || isRemainder))
          return likelyDivided(in[0], divisor, isRemainder);
        if (isExact || isa<arith::DivUIOp, arith::RemUIOp>(op) || op->hasAttr(proven::natural))
          return divided(in[0], in[1], divisor, isRemainder, operandWidth());
        // A negative run does not stay a run, so only the alignment is sure.
        return opaque(width, constant, isRemainder ? zeros : 0);
      })
      .Case<arith::MinSIOp, arith::MaxSIOp>([&](auto) {
        Steps sure =
            opaque(width, constant, std::min(in[0].zerosWithout(0), in[1].zerosWithout(0)));
        return isLikely ? likelyEither(in[0], in[1]) : sure;
      })
      .Case([&](arith::SelectOp) {
        return isLikely ? likelyEither(in[1], in[2])
                        : keeping(either(in[1], in[2]), in[0].constantBits());
      })
      .Case([&](arith::CmpIOp compare) {
        using enum arith::CmpIPredicate;
        if (llvm::is_contained({slt, ult, sge, uge}, compare.getPredicate()))
          constant |= constantUnder(in[0], in[1], operandWidth());
        if (llvm::is_contained({sgt, ugt, sle, ule}, compare.getPredicate()))
          constant |= constantUnder(in[1], in[0], operandWidth());
        return opaque(width, constant, 0);
      })
      .Default([&](Operation *) { return opaque(width, constant, 0); });
}

} // namespace nereid
