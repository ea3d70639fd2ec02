// Lowering changes a tile's layout where it is used, at the price of two barriers. If a loop with a
// product uses a tile from before it, that is done once, in front of the loop.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Product.h"

#include <map>

using namespace mlir;

namespace nereid::gpu {
namespace {

/// The converted tile stays in a thread's registers throughout the loop.
constexpr unsigned mostConvertedRegisters = 64;

/// The layout in which an operation takes an operand, if it takes it from registers.
std::optional<LinearMap> layoutWanted(const Schedule &schedule, OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto dot = dyn_cast<tt::DotOp>(user)) {
    Product product(dot, schedule.target);
    if (&use == &dot.getCMutable())
      return product.threads;
    bool isLeft = (&use == &dot.getAMutable()) != product.isTransposed;
    if (product.unit == Product::Unit::Warp || (product.unit == Product::Unit::WarpGroup && isLeft))
      return product.operandThreads(isLeft ? product.left : product.right);
  } else if (worksInLayout(user)) {
    return schedule.threadsOf(user);
  } else if (isPointwise(user) && !isa<tt::JoinOp>(user) && schedule.isHeld(user->getResult(0))) {
    return schedule.layoutOf(user->getResult(0)).threads;
  }
  return std::nullopt;
}

/// Copies the views that lead to `tile`, as views of `source`.
Value viewAgain(OpBuilder &builder, Value tile, Value source) {
  std::optional<View> view = viewOf(tile);
  if (!view)
    return source;
  Value inner = viewAgain(builder, view->source, source);
  Operation *copy = builder.clone(*tile.getDefiningOp());
  copy->setOperand(0, inner);
  return copy->getResult(cast<OpResult>(tile).getResultNumber());
}

} // namespace

void hoistConversions(const Schedule &schedule) {
  if (schedule.products.empty())
    return;
  const Coalescing &coalescing = schedule.coalescing();
  std::map<std::tuple<void *, Operation *, LinearMap>, Value> converted;
  schedule.function->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands()) {
      View view = resolveViews(use.get());
      Operation *loop = nullptr;
      for (Operation *outer = op; outer->getBlock() != view.source.getParentBlock();) {
        outer = outer->getParentOp();
        loop = isa<LoopLikeOpInterface>(outer) ? outer : loop;
      }
      std::optional<LinearMap> wanted;
      if (loop == nullptr || !schedule.isHeld(view.source) ||
          !(wanted = layoutWanted(schedule, use)))
        continue;
      Layout layout{view.map.after(*wanted), indexBits(view.source)};
      uint32_t repeats = coalescing.constantBits(view.source);
      if (layout.without(repeats).registerCount() > mostConvertedRegisters ||
          needsNoExchange(schedule.layoutOf(view.source).without(repeats).threads,
                          layout.without(repeats).threads))
        continue;
      OpBuilder builder(loop);
      Value &tile = converted[{view.source.getAsOpaquePointer(), loop, layout.threads}];
      if (!tile) {
        tile = builder.create<sched::ConvertOp>(op->getLoc(), view.source);
        attribute::setLayout(tile, layout.threads);
      }
      use.set(viewAgain(builder, use.get(), tile));
    }
  });
}

} // namespace nereid::gpu
