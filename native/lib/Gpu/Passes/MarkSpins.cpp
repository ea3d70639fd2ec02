// Only the first thread makes an atomic on a scalar, and handing its result to the others takes two
// barriers. So a loop that waits on such atomics, and has only scalars, is left to that thread, and
// the others get its results once.

#include "Analysis/Views.h"
#include "Dialect/Extensions.h"
#include "Gpu/Passes/Passes.h"

using namespace mlir;

namespace nereid::gpu {

static bool onlySpins(scf::WhileOp loop) {
  bool hasAtomic = false;
  WalkResult walk = loop->walk([&](Operation *op) {
    hasAtomic |= isa<mem::AtomicRMWOp, mem::AtomicCASOp>(op);
    bool needsTeam = isa<scf::ForOp, tt::AssertOp, tt::InlineAsmOp>(op) ||
                     llvm::any_of(op->getOperands(), isTile) ||
                     llvm::any_of(op->getResults(), isTile);
    return needsTeam ? WalkResult::interrupt() : WalkResult::advance();
  });
  return hasAtomic && !walk.wasInterrupted();
}

void markSpins(const Schedule &schedule) {
  // A producer may run the loop too.
  if (schedule.roles)
    return;
  schedule.function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto loop = dyn_cast<scf::WhileOp>(op);
    if (loop && onlySpins(loop))
      attribute::mark(loop, attribute::spins);
    return op->hasAttr(attribute::spins) || isa<tt::MapElementwiseOp>(op) ? WalkResult::skip()
                                                                          : WalkResult::advance();
  });
}

} // namespace nereid::gpu
