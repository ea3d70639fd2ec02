#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Dialect/Extensions.h"
#include "Dialect/Padding.h"
#include "Gpu/Passes/Passes.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

constexpr int64_t maxElementsInThread = 512;
constexpr unsigned maxThreads = 1024;
/// Some milliseconds, beside which the microseconds of a poll are lost.
constexpr uint32_t cyclesBetweenPolls = 1 << 23;
constexpr uint32_t simulatedCyclesBetweenPolls = 1 << 15;

LogicalResult checkTileSizes(tt::FuncOp function, const Target &target, unsigned warps) {
  WalkResult walk = function.walk([&](Operation *op) -> WalkResult {
    // Constants have lost their place in the source, so their users speak for them.
    if (op->hasTrait<OpTrait::ConstantLike>())
      return WalkResult::advance();
    SmallVector<Value> tiles(op->getResults());
    llvm::append_range(tiles, op->getOperands());
    for (Value tile : tiles) {
      int64_t elements = ShapedType::getNumElements(shapeOf(tile));
      int64_t needed = llvm::divideCeil(elements, maxElementsInThread * target.warpSize());
      if (needed <= warps)
        continue;
      InFlightDiagnostic error = emitError(op->getLoc())
                                 << "a tile of " << elements << " elements on " << warps
                                 << " warps has more than the limit of " << maxElementsInThread
                                 << " elements a thread; use a smaller tile";
      if (needed * target.warpSize() <= maxThreads)
        error << " or at least " << needed << " warps";
      error << padding::remarkOn(op->getParentOfType<ModuleOp>());
      return WalkResult::interrupt();
    }
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

} // namespace

LogicalResult applyRequest(tt::FuncOp kernel, const Request &request) {
  std::optional<Target> target = Target::named(request.target);
  if (!target)
    return emitError(kernel.getLoc())
           << "unknown target '" << request.target << "'; the targets are " << Target::names();
  if (!llvm::has_single_bit(request.warps) || request.warps > maxThreads / target->warpSize())
    return emitError(kernel.getLoc())
           << "warps must be a power of two from 1 to " << maxThreads / target->warpSize() << " on "
           << target->name << ", not " << request.warps;
  if (failed(checkTileSizes(kernel, *target, request.warps)))
    return failure();

  kernel.getContext()->loadDialect<sched::SchedDialect>();
  kernel->setDiscardableAttrs(
      llvm::filter_to_vector(kernel->getDiscardableAttrs(), [](NamedAttribute mark) {
        return mark.getName() == proven::oneWave || mark.getName() == proven::unevenWaves;
      }));
  attribute::setText(kernel, attribute::target, request.target);
  attribute::setNumber(kernel, attribute::warps, request.warps);
  attribute::setNumber(kernel, attribute::sharedBytes,
                       request.sharedBytesLimit != 0 ? request.sharedBytesLimit
                                                     : target->sharedBytes);
  attribute::setNumber(kernel, attribute::cyclesBetweenPolls,
                       request.simulated ? simulatedCyclesBetweenPolls : cyclesBetweenPolls);
  if (request.stages != 0)
    attribute::setNumber(kernel, attribute::stages, request.stages);
  if (request.checked)
    attribute::mark(kernel, attribute::checked);
  for (auto [argument, facts] : llvm::enumerate(request.variant->arguments))
    if (facts.overlaps)
      kernel.setArgAttr(argument, attribute::overlaps, UnitAttr::get(kernel.getContext()));

  unsigned position = 0;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<mem::AccessOpInterface, tt::DotOp, tt::MapElementwiseOp, scf::WhileOp,
            tt::CountingSortOp>(op))
      attribute::setNumber(op, attribute::origin, ++position);
  });
  return success();
}

} // namespace nereid::gpu
