#include "Gpu/Schedule/Invariants.h"

#include "Analysis/Loops.h"
#include "Analysis/Views.h"
#include "Gpu/Schedule/Conversions.h"
#include "Gpu/Schedule/Product.h"

using namespace mlir;

namespace nereid::gpu {

StringRef hasUnit(const Schedule &, Operation *op) {
  return isa<tt::DotOp>(op) && !(op->hasAttr(attribute::unit) && op->hasAttr(attribute::threads))
             ? "has no unit or no layout"
             : "";
}

StringRef keepsToItsRole(const Schedule &schedule, Operation *op) {
  if (auto fetch = dyn_cast<sched::FetchOp>(op); fetch && fetch.getMap())
    return "is for the copy engine, but no producer has taken it";
  sched::RolesOp roles = schedule.roles;
  auto runsIn = [&](unsigned role) {
    return roles && roles->getRegion(role).isAncestor(op->getParentRegion());
  };
  if (isa<sched::AcquireOp, sched::LoadBoxesOp, sched::PublishOp>(op) && !runsIn(0))
    return "is the producer's work";
  if (isa<sched::ReceiveOp, sched::ReleaseOp>(op) && !runsIn(1))
    return "is the consumers' work";
  bool needsConsumers =
      isa<tt::DotOp>(op) || (isa<mem::AccessOpInterface>(op) && !sched::isLoad(op));
  return needsConsumers && runsIn(0) ? "cannot run in the producer" : "";
}

StringRef isScheduled(const Schedule &, Operation *op) {
  return isa<sched::FetchOp>(op) ? "has not been scheduled" : "";
}

StringRef hasLayouts(const Schedule &schedule, Operation *op) {
  auto isLayoutOf = [&](const std::optional<LinearMap> &threads, Value tile) {
    return threads && threads->size() == schedule.threadBits() &&
           (threads->reach() & ~indexBits(tile)) == 0 &&
           llvm::popcount(threads->reach()) +
                   llvm::popcount(threads->ignored() & ((1U << threads->size()) - 1)) ==
               static_cast<int>(threads->size());
  };
  bool needsNone = isPointwise(op) || isa<arith::ConstantOp, tt::MakeRangeOp, sched::ReadOp>(op);
  for (Value tile : valuesDefinedBy(op))
    if (schedule.isHeld(tile) ? !isLayoutOf(attribute::layout(tile), tile)
                              : isTile(tile) && !needsNone && !viewOf(tile))
      return "defines a tile with no valid layout";
  return worksInLayout(op) && !isLayoutOf(attribute::map(op, attribute::threads), op->getOperand(0))
             ? "has no valid layout to work in"
             : "";
}

StringRef hasWidth(const Schedule &, Operation *op) {
  return isa<mem::AccessOpInterface>(op) && !isa<sched::StartCopyOp, sched::CopyOp>(op) &&
                 !op->hasAttr(attribute::vector)
             ? "has no width"
             : "";
}

StringRef hasOperandsInReach(const Schedule &schedule, Operation *op) {
  auto dot = dyn_cast<tt::DotOp>(op);
  if (!dot || Product::unitOf(dot) != Product::Unit::WarpGroup)
    return "";
  Product product(dot, schedule.target);
  return product.readsInPlace(product.right) ? "" : "cannot read its right operand where it lies";
}

StringRef needsNoConversion(const Schedule &schedule, Operation *op) {
  for (OpOperand &use : op->getOpOperands())
    if (schedule.isHeld(resolveViews(use.get()).source))
      if (std::optional<LinearMap> wanted = layoutWanted(schedule, use);
          wanted && !isAtHand(schedule, use.get(), *wanted))
        return "needs an operand in another layout";
  return "";
}

StringRef hasItsMemory(const Schedule &, Operation *op) {
  bool isPlaced =
      !isa<sched::AllocOp, sched::RingOp>(op) || attribute::range(op, attribute::extent);
  return isPlaced ? "" : "has no place in shared memory";
}

StringRef isAwaited(const Schedule &, Operation *op) {
  auto waitsOrContinues = [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto dot = dyn_cast<tt::DotOp>(user))
      return user->hasAttr(attribute::chained) && &use == &dot.getCMutable();
    auto loop = dyn_cast<scf::ForOp>(user->getParentOp());
    if (!isa<scf::YieldOp>(user) || !loop)
      return isa<sched::WaitProductsOp>(user);
    return llvm::all_of(loop.getResult(use.getOperandNumber()).getUsers(),
                        llvm::IsaPred<sched::WaitProductsOp>);
  };
  return op->hasAttr(attribute::async) && !llvm::all_of(op->getUses(), waitsOrContinues)
             ? "is used before it is waited for"
             : "";
}

} // namespace nereid::gpu
