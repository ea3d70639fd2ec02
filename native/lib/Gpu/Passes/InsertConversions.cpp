// Adds a `sched.convert` wherever a tile passes between threads to get another layout. From here
// on, each thread has what every other operation needs of it.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Conversions.h"

#include <map>

using namespace mlir;

namespace nereid::gpu {
namespace {

Value createConversion(OpBuilder &builder, Location place, Value tile, const LinearMap &threads) {
  Value converted = builder.create<sched::ConvertOp>(place, tile);
  attribute::setLayout(converted, threads);
  return converted;
}

void convertResults(const Schedule &schedule) {
  SmallVector<std::pair<OpResult, LinearMap>> misplaced;
  schedule.function->walk([&](Operation *op) {
    for (OpResult result : op->getResults())
      if (schedule.isHeld(result))
        if (std::optional<LinearMap> made = layoutMade(schedule, result);
            made && needsExchange(schedule, result, *made, schedule.layoutOf(result).threads))
          misplaced.emplace_back(result, *made);
  });
  for (auto &[result, made] : misplaced) {
    if (!result.use_empty()) {
      OpBuilder builder(result.getOwner()->getNextNode());
      Value converted =
          createConversion(builder, result.getLoc(), result, schedule.layoutOf(result).threads);
      result.replaceAllUsesExcept(converted, converted.getDefiningOp());
    }
    attribute::setLayout(result, made);
  }
}

void convertOperands(const Schedule &schedule) {
  SmallVector<std::pair<OpOperand *, LinearMap>> misplaced;
  schedule.function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (schedule.isHeld(resolveViews(use.get()).source))
        if (std::optional<LinearMap> wanted = layoutWanted(schedule, use);
            wanted && !isAtHand(schedule, use.get(), *wanted))
          misplaced.emplace_back(&use, *wanted);
  });
  std::map<std::pair<void *, LinearMap>, Value> latest;
  for (auto &[use, wanted] : misplaced) {
    Operation *user = use->getOwner();
    View view = resolveViews(use->get());
    LinearMap threads = view.map.after(wanted);
    OpBuilder builder(user);
    Value &tile = latest[{view.source.getAsOpaquePointer(), threads}];
    if (!tile || tile.getParentBlock()->findAncestorOpInBlock(*user) == nullptr)
      tile = createConversion(builder, user->getLoc(), view.source, threads);
    use->set(viewAgain(builder, use->get(), tile));
  }
}

} // namespace

void insertConversions(const Schedule &schedule) {
  convertResults(schedule);
  // The first knows nothing of the new tiles.
  convertOperands(Schedule(schedule.function));
}

} // namespace nereid::gpu
