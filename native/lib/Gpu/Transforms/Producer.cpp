#include "Gpu/Transforms/Producer.h"

#include "Analysis/Views.h"

using namespace mlir;

namespace nereid::gpu {

static bool runsInProducer(const Schedule &schedule, Operation *op) {
  if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
    return true;
  if (op->getNumResults() != 0 && isTile(op->getResult(0)))
    return schedule.formulas().contains(op->getResult(0));
  return schedule.aliasing.readsConstantMemory(op) ||
         (isMemoryEffectFree(op) && llvm::none_of(op->getOperands(), isTile));
}

std::optional<Slice> producerSlice(const Schedule &schedule, Operation *scope) {
  Slice slice(scope, [&schedule](Operation *op) { return runsInProducer(schedule, op); });
  WalkResult walk = scope->walk([&](tt::AssertOp check) {
    return isTile(check.getCondition()) || check->getParentOfType<tt::MapElementwiseOp>() ||
                   (slice.reach(check) && slice.add(check.getCondition()))
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return walk.wasInterrupted() ? std::nullopt : std::optional(slice);
}

} // namespace nereid::gpu
