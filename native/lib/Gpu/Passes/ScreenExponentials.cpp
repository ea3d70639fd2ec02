// The card's exponential takes one instruction if it may flush a denormal result, and four if not.
// Between products, as in attention, that is much of the work. So a thread first screens all its
// arguments, at one instruction each, and takes the long way only if one is very negative.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"

using namespace mlir;

namespace nereid::gpu {

void screenExponentials(const Schedule &schedule) {
  // Fewer do not repay a branch.
  constexpr unsigned fewestInThread = 16;
  if (schedule.products.empty() || schedule.target.isAmd())
    return;
  schedule.function->walk([&](Operation *op) {
    if (!isa<math::ExpOp, math::Exp2Op>(op))
      return;
    Value tile = op->getResult(0);
    if (getElementTypeOrSelf(tile).isF32() && schedule.isHeld(tile) &&
        schedule.layoutOf(tile).registerCount() >= fewestInThread)
      attribute::mark(op, attribute::screened);
  });
}

} // namespace nereid::gpu
