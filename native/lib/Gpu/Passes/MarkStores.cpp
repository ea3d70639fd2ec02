// Marks the stores of a kernel with products that may go through shared memory in slabs.
// `assignLayouts` keeps the marks where a product's own layout reaches the store.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Slice.h"
#include "Gpu/Transforms/TensorMaps.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// The copy engine writes later than the program thinks, so nothing that follows may look there.
bool isLastToTouch(const Schedule &schedule, mem::AccessOpInterface store) {
  Operation *loop = store;
  while (auto outer = loop->getParentOfType<LoopLikeOpInterface>())
    loop = outer;
  bool hasPassed = false;
  return !tt::hasUnsafeAssembly(schedule.function) &&
         !schedule.function
              ->walk([&](mem::AccessOpInterface other) {
                bool follows = hasPassed || loop->isAncestor(other);
                hasPassed |= other == store;
                return follows && other != store && schedule.aliasing.mayAlias(store, other) &&
                               (loop != store || !insideMutuallyExclusiveRegions(store, other))
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

} // namespace

void markStores(const Schedule &schedule) {
  if (schedule.products.empty())
    return;
  std::vector<Transfer> stores;
  schedule.function->walk([&](mem::StoreOp store) {
    if (shapeOf(store.getValue()).size() == 2 && store.getKnownArgument())
      stores.emplace_back(schedule, store);
  });
  bool hasProducer = !tt::FuncOp(schedule.function).getOps<sched::TensorMapOp>().empty();
  for (Transfer &store : stores) {
    store.measure(schedule.coalescing());
    bool byEngine = hasProducer && store.boxBytes == chunkBytes && whyNoTensorMap(store).empty() &&
                    isLastToTouch(schedule, store.access);
    // Threads gain from slabs only where they could not store wide vectors from their registers.
    unsigned vectorBytes = accessBytes(store.access)
                           << schedule.coalescing().vector(store.access).size();
    if (!store.box || (!byEngine && vectorBytes == chunkBytes))
      continue;
    attribute::setNumber(store.access, attribute::slabAxis, store.memoryAxis);
    attribute::setNumber(store.access, attribute::slabChunk, store.boxBytes);
    if (byEngine)
      attribute::mark(store.access, attribute::slabsByEngine);
  }
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
