// A program that reads an argument in two loops finds it in the cache the second time, unless other
// programs have pushed it out. This pass names such arguments. The host then estimates from their
// lengths and the card's cache how many programs may run at once; see `Runtime/Steps.cpp`.

#include "Analysis/Loops.h"
#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Slice.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

Operation *outermost(Operation *op) {
  return op->getParentOfType<tt::FuncOp>().getBody().findAncestorOpInRegion(*op);
}

/// Lets the cache drop it first, unless the kernel has its own hint.
template <typename Access>
void markStreaming(Access access) {
  if (access.getCache() == tt::CacheModifier::None &&
      access.getEvict() == tt::EvictionPolicy::Normal)
    access.setCache(tt::CacheModifier::CS);
}

} // namespace

void cacheRereads(const Schedule &schedule) {
  if (!schedule.products.empty() || !programsAreEquallyLong(schedule.function))
    return;
  llvm::SmallMapVector<unsigned, SmallVector<mem::LoadOp>, 4> reads;
  schedule.function->walk([&](mem::LoadOp load) {
    if (isTile(load) && load.getKnownArgument() && isa<scf::ForOp>(outermost(load)))
      reads[*load.getKnownArgument()].push_back(load);
  });
  SmallVector<int32_t> reread;
  for (const auto &[argument, loads] : reads) {
    Operation *lastLoop = outermost(loads.back());
    if (outermost(loads.front()) == lastLoop || isShortLoop(lastLoop))
      continue;
    reread.push_back(static_cast<int32_t>(argument));
    markStreaming(loads.back());
    lastLoop->walk(markStreaming<mem::StoreOp>);
  }
  if (reread.empty())
    return;
  schedule.function->setAttr(attribute::rereads,
                             DenseI32ArrayAttr::get(schedule.function->getContext(), reread));
  attribute::mark(schedule.function, attribute::persistent);
}

} // namespace nereid::gpu
