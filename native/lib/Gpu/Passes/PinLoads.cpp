// The assembler saves registers by putting a load off until its data is needed. In a loop, every
// trip then waits for memory several times over, so the loads of loops are pinned where they stand.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/SplitLoad.h"

using namespace mlir;

namespace nereid::gpu {

/// Loads that take many registers together tempt the assembler to use the first before it starts
/// the last.
static void markBursts(const Schedule &schedule, Block &block) {
  constexpr unsigned manyRegisters = 32;
  unsigned registers = 0;
  Operation *last = nullptr;
  for (Operation &op : block) {
    if (op.hasAttr(attribute::pinned)) {
      registers += registersLoaded(schedule, cast<mem::AccessOpInterface>(op));
      last = &op;
    } else if (!sched::isLoad(&op) &&
               (!isArithmetic(&op) || op.hasTrait<OpTrait::IsTerminator>())) {
      if (std::exchange(registers, 0) >= manyRegisters)
        attribute::mark(last, attribute::endsBurst);
    }
  }
}

/// In an element's loop, each check of a loaded index is a branch, which the assembler would move
/// the other indices' loads behind. So the loads before such a check are pinned.
static void pinIndices(Block &trip) {
  llvm::DenseSet<Value> loaded;
  SmallVector<Operation *> underWay;
  for (Operation &op : trip) {
    auto isLoaded = [&](Value value) { return loaded.contains(value); };
    auto load = dyn_cast<mem::LoadOp>(op);
    if (load && isLoaded(load.getOffset())) {
      if (underWay.size() > 2) {
        for (Operation *earlier : underWay)
          attribute::mark(earlier, attribute::pinned);
        attribute::mark(underWay.back(), attribute::endsBurst);
      }
      underWay.clear();
      loaded.clear();
    }
    if (load)
      underWay.push_back(load);
    if (load || llvm::any_of(op.getOperands(), isLoaded))
      loaded.insert_range(op.getResults());
  }
}

void pinLoads(const Schedule &schedule) {
  if (!schedule.products.empty() || schedule.target.isAmd())
    return;
  schedule.function->walk([&](mem::AccessOpInterface access) {
    auto load = dyn_cast<mem::LoadOp>(*access);
    if (sched::isLoad(access) && !(load && load.getIsVolatile()) && isTile(access.getOffset()) &&
        access->getParentOfType<LoopLikeOpInterface>())
      attribute::mark(access, attribute::pinned);
  });
  schedule.function->walk([&](Block *block) { markBursts(schedule, *block); });
  schedule.function->walk([&](scf::ForOp loop) {
    if (loop->getParentOfType<tt::MapElementwiseOp>())
      pinIndices(*loop.getBody());
  });
}

} // namespace nereid::gpu
