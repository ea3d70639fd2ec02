#include "Cpu/Divergence.h"

#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace nereid::cpu {

Divergence::Divergence(tt::MapElementwiseOp map) {
  mark(map.getScalarOp().getArguments(), true);
  for (size_t known = 0; known != varying.size();) {
    known = varying.size();
    map.getScalarOp().walk([&](Operation *op) { visit(op); });
  }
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
