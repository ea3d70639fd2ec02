#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

constexpr int64_t maxElementsInThread = 512;
constexpr unsigned maxThreads = 1024;
/// Some milliseconds, beside which the microseconds of a poll are lost.
constexpr uint32_t cyclesBetweenPolls = 1 << 23;
constexpr uint32_t simulatedCyclesBetweenPolls = 1 << 15;

/// cat(a, b) is join(a, b) with the new axis moved to the front.
void expandCat(tt::CatOp cat) {
  OpBuilder builder(cat);
  Type element = getElementTypeOrSelf(cat.getResult());
  SmallVector<int64_t> shape(shapeOf(cat.getLhs()));
  SmallVector<int32_t> order = {static_cast<int32_t>(shape.size())};
  llvm::append_range(order, llvm::seq<int32_t>(shape.size()));
  shape.push_back(2);
  Value pairs = builder.create<tt::JoinOp>(cat.getLoc(), RankedTensorType::get(shape, element),
                                           cat.getLhs(), cat.getRhs());
  std::rotate(shape.begin(), shape.end() - 1, shape.end());
  Value stacked = builder.create<tt::TransOp>(cat.getLoc(), RankedTensorType::get(shape, element),
                                              pairs, order);
  cat.replaceAllUsesWith(
      builder.create<tt::ReshapeOp>(cat.getLoc(), cat.getType(), stacked).getResult());
  cat.erase();
}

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
      return WalkResult::interrupt();
    }
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

void indexStaged(Plan &plan, const Batch &batch) {
  for (const Staged &load : batch.tiles) {
    plan.staged[load.tile] = &load;
    plan.copied.insert(load.op());
    plan.copied.insert_range(load.conversions());
  }
}

} // namespace

std::unique_ptr<Plan> planKernel(tt::FuncOp function, const Request &request) {
  std::optional<Target> target = Target::named(request.target);
  if (!target) {
    emitError(function.getLoc()) << "unknown target '" << request.target << "'; the targets are "
                                 << Target::names();
    return nullptr;
  }
  if (!llvm::has_single_bit(request.warps) || request.warps > maxThreads / target->warpSize()) {
    emitError(function.getLoc()) << "warps must be a power of two from 1 to "
                                 << maxThreads / target->warpSize() << " on " << target->name
                                 << ", not " << request.warps;
    return nullptr;
  }
  if (request.sharedBytesLimit != 0)
    target->sharedBytes = request.sharedBytesLimit;
  if (failed(checkTileSizes(function, *target, request.warps)))
    return nullptr;
  function.walk(expandCat);
  legaliseDots(function, *target, request.warps);

  auto plan = std::make_unique<Plan>(function, *target,
                                     chooseWarps(function, *target, request.warps), request.checked,
                                     Formulas(function), Aliasing(function, *request.variant));
  function.walk([&](tt::DotOp dot) {
    plan->products.insert({dot, Product::choose(dot, *target, request.warps)});
  });

  findSlabStores(*plan);
  planPipelines(*plan, planProducer(*plan, findStaged(*plan)));
  for (const Pipeline &pipeline : llvm::make_second_range(plan->pipelines))
    indexStaged(*plan, pipeline.batch);
  if (plan->producer)
    for (const Delivery &delivery : plan->producer->deliveries)
      indexStaged(*plan, delivery.batch);
  chooseDepths(*plan, request.stages);
  findSkewed(*plan);
  assignLayouts(*plan);
  if (failed(verifyLayouts(*plan)))
    return nullptr;
  planPreloads(*plan);
  scheduleLoads(*plan);
  cacheRereads(*plan);
  keepProductsInFlight(*plan);
  insertBarriers(*plan);
  plan->polling.emplace(function, plan->warps * target->warpSize(),
                        request.simulated ? simulatedCyclesBetweenPolls : cyclesBetweenPolls);
  return plan;
}

} // namespace nereid::gpu
