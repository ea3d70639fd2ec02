// The back ends read an argument that the kernel never writes early, and through caches that no
// fence clears. That is wrong once the kernel has waited for a writer outside its own launch: the
// host, another card or another queue. So such loads become volatile.

#include "Prepare/Steps/Steps.h"

#include <llvm/ADT/DenseSet.h>

using namespace mlir;

namespace nereid {

LogicalResult markAcquiredLoads(tt::FuncOp kernel) {
  llvm::SmallDenseSet<int> written;
  kernel.walk([&](mem::AccessOpInterface access) {
    if (mem::mayWrite(access))
      written.insert_range(access.getPossibleArguments());
  });
  auto mayBeUnwritten = [&](mem::AccessOpInterface access) {
    return !llvm::all_of(access.getPossibleArguments(), [&](int n) { return written.contains(n); });
  };
  auto acquiresFromOutside = [&](Operation *op) {
    return llvm::TypeSwitch<Operation *, bool>(op)
        .Case<mem::AtomicRMWOp, mem::AtomicCASOp>([&](auto atomic) {
          return !op->use_empty() &&
                 llvm::is_contained({tt::MemSemantic::Acquire, tt::MemSemantic::AcquireRelease},
                                    atomic.getSem()) &&
                 (atomic.getScope() == tt::MemSyncScope::System || mayBeUnwritten(atomic));
        })
        .Default([](Operation *) { return false; });
  };

  bool hasAcquired = false;
  // A loop counts as a whole, since its first load follows its last atomic.
  for (Operation &outermost : kernel.getBody().front()) {
    outermost.walk([&](Operation *op) { hasAcquired |= acquiresFromOutside(op); });
    outermost.walk([&](mem::LoadOp load) {
      if (hasAcquired && mayBeUnwritten(load))
        load.setIsVolatile(true);
    });
  }
  return success();
}

} // namespace nereid
