#include "Gpu/Schedule/Conversions.h"

#include "Analysis/Loops.h"
#include "Analysis/Views.h"
#include "Dialect/Extensions.h"
#include "Gpu/Schedule/Product.h"

using namespace mlir;

namespace nereid::gpu {

/// The argument or result that a loop or a branch passes the operand on to; or null.
static Value receiverOf(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return loop.getTiedLoopRegionIterArg(&use);
  if (auto loop = dyn_cast<scf::WhileOp>(user))
    return loop.getBeforeArguments()[number];
  if (auto condition = dyn_cast<scf::ConditionOp>(user))
    return condition.getParentOp().getAfterArguments()[number - 1];
  if (!isa<scf::YieldOp>(user))
    return nullptr;
  if (auto loop = dyn_cast<LoopLikeOpInterface>(user->getParentOp()))
    return loop.getRegionIterArgs()[number];
  return user->getParentOp()->getResult(number);
}

static std::optional<LinearMap> layoutWanted(const Product &product, OpOperand &use) {
  tt::DotOp dot = product.dot;
  if (&use == &dot.getCMutable())
    return product.threads;
  bool isLeft = (&use == &dot.getAMutable()) != product.isTransposed;
  if (product.unit == Product::Unit::WarpGroup && !isLeft)
    return std::nullopt;
  return product.operandThreads(isLeft ? product.left : product.right);
}

std::optional<LinearMap> layoutWanted(const Schedule &schedule, OpOperand &use) {
  Operation *user = use.getOwner();
  if (!isTile(use.get()) ||
      isa<sched::ConvertOp, sched::WaitProductsOp, sched::CopyOp, sched::LookupOp>(user))
    return std::nullopt;
  if (auto dot = dyn_cast<tt::DotOp>(user))
    return layoutWanted(Product(dot, schedule.target), use);
  if (worksInLayout(user))
    return schedule.threadsOf(user);
  if (Value receiver = receiverOf(use))
    return schedule.layoutOf(receiver).threads;
  if (auto map = dyn_cast<tt::MapElementwiseOp>(user))
    return layoutOfElements(schedule, map).threads;
  if (isa<tt::HistogramOp>(user) || (isa<tt::GatherOp>(user) && use.getOperandNumber() == 0))
    return schedule.naturalLayout(user->getOperand(0)).threads;
  if (user->getNumResults() == 0)
    return schedule.naturalLayout(use.get()).threads;
  Value result = user->getResult(0);
  if (isTile(result) && !schedule.isHeld(result))
    return std::nullopt;
  LinearMap threads = schedule.layoutOf(result).threads;
  return isa<tt::JoinOp>(user) ? LinearMap::squeeze(indexBits(result) & ~1U).after(threads)
                               : threads;
}

std::optional<LinearMap> layoutMade(const Schedule &schedule, OpResult result) {
  Operation *op = result.getOwner();
  if (isa<LoopLikeOpInterface>(op))
    return schedule.layoutOf(passedInto(result).front()).threads;
  if (auto map = dyn_cast<tt::MapElementwiseOp>(op))
    return layoutOfElements(schedule, map).threads;
  if (isa<tt::InlineAsmOp>(op))
    return schedule.layoutOf(op->getResult(0)).threads;
  if (isa<mem::AccessOpInterface, sched::FinishLoadOp, tt::ScanOp>(op))
    return schedule.threadsOf(op);
  return std::nullopt;
}

Layout layoutOfElements(const Schedule &schedule, tt::MapElementwiseOp map) {
  return Layout::blocked(bitsOf(indexBits(map.getOperand(0))), 0, schedule.threadBits());
}

bool needsExchange(const Schedule &schedule, Value tile, const LinearMap &from,
                   const LinearMap &to) {
  if (needsNoExchange(from, to))
    return false;
  uint32_t alike = schedule.coalescing().constantBits(tile);
  return !needsNoExchange(Layout{from}.without(alike).threads, Layout{to}.without(alike).threads);
}

bool isAtHand(const Schedule &schedule, Value value, const LinearMap &threads) {
  View view = resolveViews(value);
  return !schedule.isHeld(view.source) ||
         !needsExchange(schedule, view.source, schedule.layoutOf(view.source).threads,
                        view.map.after(threads));
}

Value viewAgain(OpBuilder &builder, Value tile, Value source) {
  std::optional<View> view = viewOf(tile);
  if (!view)
    return source;
  Value inner = viewAgain(builder, view->source, source);
  Operation *copy = builder.clone(*tile.getDefiningOp());
  copy->setOperand(0, inner);
  return copy->getResult(cast<OpResult>(tile).getResultNumber());
}

} // namespace nereid::gpu
