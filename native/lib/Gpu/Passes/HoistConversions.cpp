// A change of layout costs two barriers. If a loop with a product uses a tile from before it in
// another layout, the change is made once, in front of the loop.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Conversions.h"
#include "Gpu/Schedule/Product.h"

#include <map>

using namespace mlir;

namespace nereid::gpu {
namespace {

/// The converted tile stays in a thread's registers throughout the loop.
constexpr unsigned mostConvertedRegisters = 64;

/// Operands for multiply-adds are better read from shared memory, a few at a time.
bool takesFromRegisters(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto dot = dyn_cast<tt::DotOp>(user))
    return Product::unitOf(dot) != Product::Unit::Fma || &use == &dot.getCMutable();
  return worksInLayout(user) || isPointwise(user);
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
      if (loop == nullptr || !schedule.isHeld(view.source) || !takesFromRegisters(use) ||
          !(wanted = layoutWanted(schedule, use)))
        continue;
      Layout layout{view.map.after(*wanted), indexBits(view.source)};
      uint32_t repeats = coalescing.constantBits(view.source);
      if (layout.without(repeats).registerCount() > mostConvertedRegisters ||
          isAtHand(schedule, use.get(), *wanted))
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
