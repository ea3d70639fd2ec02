#include "Gpu/Plan/Slice.h"

using namespace mlir;

namespace nereid::gpu {

bool programsAreEquallyLong(tt::FuncOp function) {
  Slice bounds(function, [](Operation *op) { return !isa<tt::GetProgramIdOp>(op); });
  return !function
              .walk([&](LoopLikeOpInterface loop) {
                auto counted = dyn_cast<scf::ForOp>(*loop);
                return counted && bounds.add({counted.getLowerBound(), counted.getUpperBound(),
                                              counted.getStep()})
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              })
              .wasInterrupted();
}

bool Slice::add(ValueRange needed) {
  llvm::append_range(pending, needed);
  return drain();
}

bool Slice::reach(Operation *op) {
  operations.insert(op);
  return enter(op->getParentOp()) && drain();
}

bool Slice::canSkipAhead(scf::ForOp loop) const {
  return llvm::all_of(loop.getRegionIterArgs(), [&](BlockArgument carried) {
    return !contains(carried) || constantIncrement(loop, carried);
  });
}

bool Slice::drain() {
  while (!pending.empty())
    if (!follow(pending.pop_back_val()))
      return false;
  return true;
}

bool Slice::enter(Operation *op) {
  for (; op != scope && operations.insert(op).second; op = op->getParentOp()) {
    if (!admits(op))
      return false;
    if (auto loop = dyn_cast<scf::ForOp>(op))
      pending.append({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      pending.push_back(loop.getConditionOp().getCondition());
    else
      llvm::append_range(pending, op->getOperands());
  }
  return true;
}

bool Slice::follow(Value value) {
  Operation *owner = ownerOf(value);
  if (!scope->isAncestor(owner) || !values.insert(value).second)
    return true;
  llvm::append_range(pending, passedInto(value));
  return enter(owner);
}

} // namespace nereid::gpu
