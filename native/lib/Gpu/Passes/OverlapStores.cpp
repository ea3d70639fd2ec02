// While a program stores its result, the tensor cores stand idle. So a persistent block keeps the
// tile in registers, and stores it under the products of its next program.
//
//     for                              for
//       %sum = tt.dot ...                %sum = tt.dot ...
//     %box = sched.box ...               sched.resume
//     sched.slab_store %c in %box      sched.defer %c {
//                                        %box = sched.box ...
//                                        sched.slab_store %c in %box
//                                      }

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/SharedBudget.h"
#include "Gpu/Transforms/Slice.h"

#include <mlir/Analysis/SliceAnalysis.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

/// The store by the copy engine that a program ends with, or null.
sched::SlabStoreOp finalStore(Block &program) {
  for (Operation &op : llvm::reverse(program.without_terminator()))
    if (!isArithmetic(&op) && !isa<sched::FreeOp>(op)) {
      auto store = dyn_cast<sched::SlabStoreOp>(op);
      return store && store.getMap() ? store : nullptr;
    }
  return nullptr;
}

/// Where a loop waits for the products of its trip before, so that a whole trip's are running.
sched::WaitProductsOp firstShadow(Block &program) {
  sched::WaitProductsOp found;
  program.walk([&](sched::WaitProductsOp wait) {
    if (!found && wait.getProducts().empty() && wait.getPending() != 0)
      found = wait;
  });
  return found;
}

/// What the store needs besides its tile, if all of that follows from the program's position.
std::optional<SetVector<Operation *>> addressOf(const Schedule &schedule, sched::SlabStoreOp store,
                                                Value tile) {
  BackwardSliceOptions options([&](Operation *op) {
    return op != tile.getDefiningOp() && op->getBlock() == store->getBlock();
  });
  options.omitBlockArguments = options.inclusive = true;
  SetVector<Operation *> slice;
  if (failed(getBackwardSlice(store, &slice, options)))
    return std::nullopt;
  for (Operation *op : slice) {
    // The assembler serialises products around a call, which a long division is.
    bool mayCall = isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op) &&
                   elementBytes(op->getResult(0)) == 8;
    bool needsMore = llvm::any_of(op->getOperands(), [&](Value operand) {
      return operand != tile &&
             (schedule.isHeld(operand) || operand.getDefiningOp() == tile.getDefiningOp());
    });
    if ((op != store && !isArithmetic(op)) || mayCall || needsMore)
      return std::nullopt;
  }
  return slice;
}

} // namespace

void overlapStores(const Schedule &schedule) {
  tt::FuncOp function = schedule.function;
  bool ordersStores =
      function.walk([](sched::WaitStoresOp) { return WalkResult::interrupt(); }).wasInterrupted();
  if (!schedule.roles || !function->hasAttr(attribute::persistent) || schedule.drawnPrograms ||
      ordersStores || !fillsProcessor(schedule, SharedBudget(schedule)))
    return;
  Block &program = sched::RolesOp(schedule.roles).getConsumer().front();
  sched::SlabStoreOp store = finalStore(program);
  sched::WaitProductsOp shadow = firstShadow(program);
  if (!store || !shadow)
    return;
  Value tile = resolveViews(store.getValue()).source;
  if (!schedule.isHeld(tile) ||
      !hasRoomFor(schedule, tile, schedule.layoutOf(tile).threads, estimateRegisters(schedule)))
    return;
  std::optional<SetVector<Operation *>> slice = addressOf(schedule, store, tile);
  if (!slice)
    return;

  TileBuilder(shadow).create<sched::ResumeOp>();
  TileBuilder b(store);
  b.createBlock(&b.create<sched::DeferOp>(tile).getStore());
  IRMapping mapping;
  for (Operation *op : *slice)
    b.clone(*op, mapping);
  b.create<sched::YieldOp>(ValueRange());
  store.erase();
  eraseDeadOperations(function);
}

} // namespace nereid::gpu
