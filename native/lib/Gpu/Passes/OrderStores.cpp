// No barrier orders the copy engine's writes to global memory with a thread's. This pass waits for
// them where it matters: before a store that may follow another write to the same place, and before
// an atomic, which may tell other programs that a tile is there.

#include "Gpu/Passes/Passes.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;

namespace nereid::gpu {

/// A write of this program, or another program's that an atomic has told of.
static bool mayFollowAWrite(const Schedule &schedule, sched::SlabStoreOp store) {
  WalkResult walk = schedule.function->walk([&](mem::AccessOpInterface other) {
    bool writes =
        sched::isStore(other) ? schedule.aliasing.mayAlias(store, other) : !sched::isLoad(other);
    return writes && other != store && !insideMutuallyExclusiveRegions(store, other)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return walk.wasInterrupted() || store->getParentOfType<LoopLikeOpInterface>();
}

/// One thread may run a map or a `while` for all, but every thread has to wait for its own stores.
static Operation *whereAllThreadsPass(Operation *atomic) {
  Operation *position = atomic;
  for (Operation *op = atomic; op != nullptr; op = op->getParentOp())
    if (isa<tt::MapElementwiseOp, scf::WhileOp>(op) &&
        !op->walk([](sched::SlabStoreOp) { return WalkResult::interrupt(); }).wasInterrupted())
      position = op;
  return position;
}

void orderStores(const Schedule &schedule) {
  if (!schedule.storesByEngine)
    return;
  llvm::SetVector<Operation *> positions;
  schedule.function->walk([&](Operation *op) {
    auto store = dyn_cast<sched::SlabStoreOp>(op);
    if (store && store.getMap() && mayFollowAWrite(schedule, store))
      positions.insert(op);
    if (isa<mem::AtomicRMWOp, mem::AtomicCASOp>(op))
      positions.insert(whereAllThreadsPass(op));
  });
  for (Operation *position : positions) {
    OpBuilder builder(position);
    builder.create<sched::WaitStoresOp>(position->getLoc());
    builder.create<mem::BarrierOp>(position->getLoc());
  }
}

} // namespace nereid::gpu
