// The assembler saves registers by putting a load off until its data is needed. In a loop, every
// trip then waits for memory several times over, so the loads of loops are pinned where they stand.
//
// A trip with a reduction ends at a barrier, which keeps it from overlapping the next. Its loads
// are prefetched into the cache, which takes no registers and is right whatever is stored
// meanwhile.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"

using namespace mlir;

namespace nereid::gpu {

/// Whether any trip can work out where the load of a later one lies.
static bool isForeseeable(const Plan &plan, scf::ForOp loop, mem::LoadOp load) {
  Slice address(loop, [&](Operation *op) {
    return isArithmetic(op) &&
           llvm::none_of(op->getResults(), [&](Value result) { return plan.isHeld(result); });
  });
  return address.add({load.getArgument(), load.getOffset(), load.getMask()}) &&
         address.canSkipAhead(loop) && llvm::none_of(loop.getRegionIterArgs(), [&](Value carried) {
           return address.contains(carried) && isTile(carried);
         });
}

/// Loads that take many registers together tempt the assembler to use the first before it starts
/// the last.
static void markBursts(const Plan &plan, Block &block) {
  constexpr unsigned manyRegisters = 32;
  unsigned registers = 0;
  Operation *last = nullptr;
  for (Operation &op : block) {
    if (auto load = dyn_cast<mem::LoadOp>(op); op.hasAttr(attribute::pinned)) {
      registers += registersLoaded(plan, load);
      last = &op;
    } else if (!load && (!isArithmetic(&op) || op.hasTrait<OpTrait::IsTerminator>())) {
      if (std::exchange(registers, 0) >= manyRegisters)
        last->setAttr(attribute::endsBurst, UnitAttr::get(op.getContext()));
    }
  }
}

void scheduleLoads(const Plan &plan) {
  if (!plan.products.empty() || plan.target.isAmd())
    return;
  UnitAttr mark = UnitAttr::get(plan.function->getContext());
  plan.function->walk([&](mem::LoadOp load) {
    if (load.getIsVolatile())
      return;
    if (isTile(load) && load->getParentOfType<LoopLikeOpInterface>())
      load->setAttr(attribute::pinned, mark);
    auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
    if (loop && (!loop.getOps<tt::ReduceOp>().empty() || !loop.getOps<tt::ScanOp>().empty()) &&
        !plan.skewed.contains(load) && !loop.isDefinedOutsideOfLoop(load.getOffset()) &&
        isForeseeable(plan, loop, load))
      load->setAttr(attribute::prefetched, mark);
  });
  plan.function->walk([&](Block *block) { markBursts(plan, *block); });
}

} // namespace nereid::gpu
