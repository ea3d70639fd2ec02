#include "Analysis/Loops.h"

#include "Analysis/Proven.h"

#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace nereid {

Operation *ownerOf(Value value) {
  return isa<OpResult>(value) ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
}

SmallVector<Value> valuesDefinedBy(Operation *op) {
  SmallVector<Value> defined(op->getResults());
  for (Region &region : op->getRegions())
    llvm::append_range(defined, region.getArguments());
  return defined;
}

SmallVector<Value, 2> passedInto(Value value) {
  auto result = dyn_cast<OpResult>(value);
  unsigned number = result ? result.getResultNumber() : cast<BlockArgument>(value).getArgNumber();
  if (auto loop = dyn_cast<scf::ForOp>(ownerOf(value))) {
    if (result)
      return {loop.getRegionIterArg(number)};
    if (value != loop.getInductionVar())
      return {loop.getInitArgs()[number - 1], loop.getYieldedValues()[number - 1]};
  } else if (auto loop = dyn_cast<scf::WhileOp>(ownerOf(value))) {
    if (result)
      return {loop.getAfterArguments()[number]};
    if (value.getParentBlock() == loop.getAfterBody())
      return {loop.getConditionOp().getArgs()[number]};
    return {loop.getInits()[number], loop.getYieldedValues()[number]};
  } else if (auto branch = dyn_cast<scf::IfOp>(ownerOf(value))) {
    return {branch.thenYield().getOperand(number), branch.elseYield().getOperand(number)};
  }
  return {};
}

std::optional<uint64_t> constantTrips(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  APInt lower, upper, step;
  if (!loop || !matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) ||
      !matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)) ||
      !matchPattern(loop.getStep(), m_ConstantInt(&step)) || !step.isStrictlyPositive())
    return std::nullopt;
  return lower.slt(upper) ? (upper - lower - 1).udiv(step).getZExtValue() + 1 : 0;
}

uint64_t mostShortTrips(Operation *loop) {
  constexpr uint64_t fewTrips = 4;
  constexpr uint64_t shortRow = 8192;
  uint64_t row = 1;
  loop->walk([&](mem::AccessOpInterface access) {
    if (auto tile = dyn_cast<RankedTensorType>(access.getOffset().getType()))
      row = std::max<uint64_t>(row, tile.getShape().back());
  });
  // Many trips repay it even if each is small.
  return std::clamp(shortRow / row, fewTrips, 8 * fewTrips);
}

bool isShortLoop(Operation *op) {
  return op->hasAttr(proven::isShort) ||
         constantTrips(op).value_or(UINT64_MAX) <= mostShortTrips(op);
}

Value constantIncrement(scf::ForOp loop, BlockArgument carried) {
  auto sum = loop.getTiedLoopYieldedValue(carried)->get().getDefiningOp<arith::AddIOp>();
  for (unsigned side : {0, 1})
    if (sum && sum->getOperand(side) == carried &&
        loop.isDefinedOutsideOfLoop(sum->getOperand(1 - side)))
      return sum->getOperand(1 - side);
  return nullptr;
}

} // namespace nereid
