// LLVM fuses a multiplication with an addition only within a basic block, and a wait for a tile or
// a product ends one. So a tile that is scaled, and later added to, is scaled just before that.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"

using namespace mlir;

namespace nereid::gpu {

void sinkMultiplications(const Schedule &schedule) {
  if (schedule.products.empty())
    return;
  // With a second such factor, waiting would take more registers.
  auto takesRegisters = [&](Value factor) {
    View view = resolveViews(factor);
    return schedule.isHeld(view.source) && view.isBijective();
  };
  SmallVector<arith::MulFOp> products;
  schedule.function->walk([&](arith::MulFOp product) { products.push_back(product); });
  for (arith::MulFOp product : products) {
    // A tile in shared memory may be gone by then.
    if (!product->hasOneUse() || !schedule.isHeld(product) ||
        llvm::all_of(product->getOperands(), takesRegisters) ||
        llvm::any_of(product->getOperands(), [](Value factor) {
          return resolveViews(factor).source.getDefiningOp<sched::ReadOp>();
        }))
      continue;
    Operation *sum = *product->user_begin();
    if (isa<arith::AddFOp, arith::SubFOp>(sum) && sum->getBlock() == product->getBlock())
      product->moveBefore(sum);
  }
}

} // namespace nereid::gpu
