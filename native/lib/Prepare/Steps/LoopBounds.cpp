// Java reads the bound of `for (k = start[i]; k < start[i + 1]; k++)` again for each trip. Where
// the loop writes nothing, an element reads it once.

#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {

static bool onlyReads(scf::WhileOp loop) {
  WalkResult walk = loop.walk([](mem::AccessOpInterface access) {
    auto load = dyn_cast<mem::LoadOp>(*access);
    return load && !load.getIsVolatile() ? WalkResult::advance() : WalkResult::interrupt();
  });
  return !walk.wasInterrupted();
}

LogicalResult hoistLoopBounds(tt::FuncOp kernel) {
  kernel.walk([](scf::WhileOp loop) {
    if (!loop->getParentOfType<tt::MapElementwiseOp>() || !onlyReads(loop))
      return;
    // The first trip always comes. A load stays behind anything that could fail before it.
    for (Operation &op : llvm::make_early_inc_range(loop.getBeforeBody()->without_terminator())) {
      bool isInvariant = llvm::all_of(
          op.getOperands(), [&](Value operand) { return loop.isDefinedOutsideOfLoop(operand); });
      if (isInvariant && isa<mem::LoadOp>(op))
        op.moveBefore(loop);
      else if (op.getNumRegions() != 0 || !isMemoryEffectFree(&op))
        return;
    }
  });
  return success();
}

} // namespace nereid
