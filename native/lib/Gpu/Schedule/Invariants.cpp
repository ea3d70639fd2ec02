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
  if (auto fetch = dyn_cast<sched::FetchOp>(op); fetch && isProducers(fetch))
    return "is for a producer, but none has taken it";
  sched::RolesOp roles = schedule.roles;
  auto runsIn = [&](unsigned role) {
    return roles && roles->getRegion(role).isAncestor(op->getParentRegion());
  };
  if (isa<sched::AcquireOp, sched::AwaitPartnerOp, sched::LoadBoxesOp, sched::ExpectCopiesOp,
          sched::PublishOp>(op) &&
      !runsIn(0))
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
  bool needsNone = isPointwise(op) ||
                   isa<arith::ConstantOp, tt::MakeRangeOp, sched::ReadOp, sched::LookupOp>(op);
  for (Value tile : valuesDefinedBy(op))
    if (schedule.isHeld(tile) ? !isLayoutOf(attribute::layout(tile), tile)
                              : isTile(tile) && !needsNone && !viewOf(tile))
      return "defines a tile with no valid layout";
  return worksInLayout(op) && !isLayoutOf(attribute::map(op, attribute::threads), op->getOperand(0))
             ? "has no valid layout to work in"
             : "";
}

StringRef hasWidth(const Schedule &, Operation *op) {
  return isa<mem::AccessOpInterface>(op) &&
                 !isa<sched::StartCopyOp, sched::CopyOp, sched::LookupOp>(op) &&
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

/// Follows a running product through branches and round loops.
static bool isAwaitedOrContinued(Value product, llvm::DenseSet<Value> &seen) {
  auto handsOn = [&](Value next) { return isAwaitedOrContinued(next, seen); };
  return !seen.insert(product).second || llvm::all_of(product.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    Operation *parent = user->getParentOp();
    unsigned position = use.getOperandNumber();
    if (auto dot = dyn_cast<tt::DotOp>(user))
      return user->hasAttr(attribute::chained) && &use == &dot.getCMutable();
    if (!isa<scf::YieldOp, scf::ConditionOp>(user))
      return isa<sched::WaitProductsOp>(user);
    if (auto loop = dyn_cast<scf::WhileOp>(parent))
      return isa<scf::YieldOp>(user) ? handsOn(loop.getBeforeArguments()[position])
                                     : handsOn(loop.getAfterArguments()[position - 1]) &&
                                           handsOn(loop.getResult(position - 1));
    auto loop = dyn_cast<scf::ForOp>(parent);
    return handsOn(parent->getResult(position)) &&
           (!loop || handsOn(loop.getRegionIterArg(position)));
  });
}

StringRef isAwaited(const Schedule &, Operation *op) {
  llvm::DenseSet<Value> seen;
  return op->hasAttr(attribute::async) && !isAwaitedOrContinued(op->getResult(0), seen)
             ? "is used before it is waited for"
             : "";
}

} // namespace nereid::gpu
