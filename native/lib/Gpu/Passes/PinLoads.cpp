// The assembler saves registers by putting a load off until its data is needed. In a loop, every
// trip then waits for memory several times over, so the loads of loops are pinned where they stand.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/SplitLoad.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {

constexpr unsigned manyRegisters = 32;

/// Calls `visit` for each run of loads that has only arithmetic in between.
static void forEachBurst(Block &block, function_ref<void(ArrayRef<mem::AccessOpInterface>)> visit) {
  SmallVector<mem::AccessOpInterface> burst;
  for (Operation &op : block) {
    auto access = dyn_cast<mem::AccessOpInterface>(op);
    if (sched::isLoad(&op)) {
      if (isTile(access.getOffset()))
        burst.push_back(access);
    } else if (!burst.empty() && (!isArithmetic(&op) || op.hasTrait<OpTrait::IsTerminator>())) {
      visit(std::exchange(burst, {}));
    }
  }
}

/// Outside loops, other programs hide the waits, unless these are many. The assembler even puts
/// loads behind the stores of earlier elements, where no reduction comes between.
static bool isWorthPinning(const Schedule &schedule, ArrayRef<mem::AccessOpInterface> burst,
                           bool combines) {
  unsigned wide = 0;
  unsigned narrow = 0;
  for (mem::AccessOpInterface load : burst) {
    // A plain copy has no arithmetic to put them behind, and a gather's addresses need the room.
    if (llvm::all_of(usersThroughViews(load->getResult(0)), sched::isStore) ||
        schedule.coalescing().run(load).empty())
      continue;
    bool isWide =
        accessBytes(load) << attribute::map(load, attribute::vector)->size() == chunkBytes;
    (isWide ? wide : narrow) += registersLoaded(schedule, load);
  }
  return (wide > manyRegisters || (narrow >= manyRegisters && !combines)) &&
         wide + narrow <= schedule.registerLimit() / 2;
}

/// They would otherwise start only behind the fence. Gives the last load that is then pinned.
static Operation *pinScalarsAfter(const Schedule &schedule, Operation *last) {
  for (Operation *op = last->getNextNode(); op != nullptr; op = op->getNextNode()) {
    if (isa<mem::LoadOp>(op) && schedule.aliasing.readsConstantMemory(op))
      attribute::mark(last = op, attribute::pinned);
    else if (!isArithmetic(op))
      break;
  }
  return last;
}

/// Loads that take many registers together tempt the assembler to use the first before it starts
/// the last, so they end in a fence. So do those of a trip with a reduction, after which any load
/// would wait by itself.
static void pinBursts(const Schedule &schedule, Block &block) {
  Operation *owner = block.getParentOp();
  bool isInLoop = isa<LoopLikeOpInterface>(owner) || owner->getParentOfType<LoopLikeOpInterface>();
  bool combines = llvm::any_of(block, llvm::IsaPred<tt::ReduceOp, tt::ScanOp>);
  forEachBurst(block, [&](ArrayRef<mem::AccessOpInterface> burst) {
    if (!isInLoop && !isWorthPinning(schedule, burst, combines))
      return;
    unsigned registers = 0;
    for (mem::AccessOpInterface load : burst)
      registers += registersLoaded(schedule, load);
    // With no room for them all, they would spill.
    if (registers >= schedule.registerLimit())
      return;
    for (Operation *load : burst)
      attribute::mark(load, attribute::pinned);
    if (registers >= manyRegisters || (combines && burst.size() > 1))
      attribute::mark(isInLoop ? burst.back() : pinScalarsAfter(schedule, burst.back()),
                      attribute::endsBurst);
  });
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

/// An assertion on a loaded scalar is a way out, which the assembler would move the loads of other
/// scalars behind. The program would then wait for them one after the other.
static void pinScalarsBeforeAssertions(Block &body) {
  llvm::DenseSet<Value> loaded;
  llvm::SetVector<Operation *> unused;
  for (Operation &op : body) {
    for (Value operand : op.getOperands())
      unused.remove(operand.getDefiningOp());
    auto isLoaded = [&](Value value) { return loaded.contains(value); };
    bool loadsScalar = isa<mem::LoadOp>(op) && !isTile(op.getResult(0));
    if (loadsScalar)
      unused.insert(&op);
    if (loadsScalar || llvm::any_of(op.getOperands(), isLoaded))
      loaded.insert_range(op.getResults());
    auto check = dyn_cast<tt::AssertOp>(op);
    if (check && !isTile(check.getCondition()) && isLoaded(check.getCondition()))
      for (Operation *load : unused.takeVector())
        attribute::mark(load, attribute::pinned);
  }
}

void pinLoads(const Schedule &schedule) {
  if (schedule.target.isAmd())
    return;
  pinScalarsBeforeAssertions(schedule.function->getRegion(0).front());
  if (!schedule.products.empty())
    return;
  schedule.function->walk([&](Block *block) { pinBursts(schedule, *block); });
  schedule.function->walk([&](scf::ForOp loop) {
    if (loop->getParentOfType<tt::MapElementwiseOp>())
      pinIndices(*loop.getBody());
  });
}

} // namespace nereid::gpu
