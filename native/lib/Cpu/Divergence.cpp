#include "Cpu/Divergence.h"

#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace nereid::cpu {

static bool isUniformTile(Value tile) {
  return isa_and_present<tt::SplatOp, arith::ConstantOp>(tile.getDefiningOp());
}

/// The operand to which `op` adds what `isUniform`, or null.
static Value shiftedBy(Operation *op, function_ref<bool(Value)> isUniform) {
  if (isa_and_present<arith::AddIOp, arith::SubIOp>(op) && isUniform(op->getOperand(1)))
    return op->getOperand(0);
  return isa_and_present<arith::AddIOp>(op) && isUniform(op->getOperand(0)) ? op->getOperand(1)
                                                                            : Value();
}

Value narrowOffset(mem::AccessOpInterface access) {
  auto extension = access.getOffset().getDefiningOp<arith::ExtSIOp>();
  return extension && extension.getIn().getType().isInteger(32) ? extension.getIn()
                                                                : access.getOffset();
}

Divergence::Divergence(tt::MapElementwiseOp map, bool hasOneLane) {
  Region &region = map.getScalarOp();
  for (auto [source, argument] : llvm::zip_equal(map.getSrcs(), region.getArguments())) {
    mark(argument, !hasOneLane && !isUniformTile(source));
    Value start = source;
    while (Value earlier = shiftedBy(start.getDefiningOp(), isUniformTile))
      start = earlier;
    if (varies(argument) && start.getDefiningOp<tt::MakeRangeOp>())
      counting.insert(argument);
  }
  size_t known = 0;
  do {
    known = varying.size();
    region.walk([&](Operation *op) { visit(op); });
  } while (known != varying.size());
  region.walk([&](Operation *op) {
    if (counts(shiftedBy(op, [&](Value value) { return !varies(value); })))
      counting.insert(op->getResult(0));
  });
}

bool Divergence::anyVaries(ValueRange values) const {
  return llvm::any_of(values, [&](Value value) { return varies(value); });
}

void Divergence::mark(ValueRange values, bool condition) {
  if (condition)
    varying.insert_range(values);
}

void Divergence::forward(ValueRange from, ValueRange to) {
  for (auto [source, target] : llvm::zip_equal(from, to))
    mark(target, varies(source));
}

// Lanes that are still in a loop have made equally many trips, so only its results depend on when
// each lane leaves it.
void Divergence::visit(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    mark(op->getResults(), varies(branch.getCondition()));
    for (Region &side : op->getRegions())
      if (!side.empty())
        forward(side.front().getTerminator()->getOperands(), op->getResults());
  } else if (auto counted = dyn_cast<scf::ForOp>(op)) {
    mark(counted.getInductionVar(), anyVaries({counted.getLowerBound(), counted.getStep()}));
    forward(counted.getInitArgs(), counted.getRegionIterArgs());
    forward(counted.getYieldedValues(), counted.getRegionIterArgs());
    forward(counted.getRegionIterArgs(), op->getResults());
    mark(op->getResults(), anyVaries({counted.getInductionVar(), counted.getUpperBound()}));
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    forward(loop.getInits(), loop.getBeforeArguments());
    forward(loop.getYieldedValues(), loop.getBeforeArguments());
    forward(loop.getConditionOp().getArgs(), loop.getAfterArguments());
    forward(loop.getAfterArguments(), op->getResults());
    mark(op->getResults(), varies(loop.getConditionOp().getCondition()));
  } else {
    auto load = dyn_cast<mem::LoadOp>(op);
    bool isOwn = isa<mem::AtomicRMWOp, mem::AtomicCASOp, mem::LocalLoadOp>(op) ||
                 (load && (load.getIsVolatile() || !matchPattern(load.getMask(), m_One())));
    mark(op->getResults(), isOwn || anyVaries(op->getOperands()));
  }
}

} // namespace nereid::cpu
