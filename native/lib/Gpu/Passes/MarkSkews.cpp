// Marks the accesses to narrow elements whose rows may start anywhere. A warp can move the aligned
// words around its segment of such a row, and shift the bytes into place in its registers.
// `assignLayouts` keeps the marks where the layout suits that.

#include "Analysis/Loops.h"
#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Slice.h"
#include "Gpu/Transforms/Transfer.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace mlir;

namespace nereid::gpu {

/// Threads that move this much at once fill the bus as they are.
constexpr unsigned wideEnoughBytes = 4;
/// Finding the ends of a row pays only in a long loop, or for 2^this elements in a thread.
constexpr unsigned fewestSkewedBits = 5;

/// The segment that holds a row's end goes the slow way, so a row must have many others.
constexpr int64_t shortestRow = 4096;
constexpr unsigned fewRegisters = 64;

static bool canSkew(const Schedule &schedule, mem::AccessOpInterface access) {
  auto load = dyn_cast<mem::LoadOp>(*access);
  Value tile = access.getOffset();
  if ((load ? load.getIsVolatile() : !isa<mem::StoreOp>(access)) || !access.getKnownArgument() ||
      !isTile(tile) || accessBytes(access) >= wideEnoughBytes)
    return false;
  unsigned vectorBits = Skew(accessBytes(access), schedule.target).vector.size();
  return shapeOf(tile).back() >> (vectorBits + schedule.target.laneBits) != 0 &&
         indexWidth(tile) >= vectorBits + schedule.threadBits() &&
         accessBytes(access) << schedule.coalescing().vector(access).size() < wideEnoughBytes;
}

/// Whether a long loop runs along the rows, so that the mask cuts few of its tiles.
static bool hasLongRows(mem::AccessOpInterface access, Value extent) {
  auto loop = access->getParentOfType<LoopLikeOpInterface>();
  if (!loop || isShortLoop(loop))
    return false;
  llvm::SetVector<Value> sources;
  sources.insert(extent);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = ownerOf(sources[next]);
    if (!loop->isAncestor(op))
      continue;
    if (op->getNumRegions() != 0)
      return true;
    sources.insert_range(op->getOperands());
  }
  return getConstantIntValue(extent) == shapeOf(access.getOffset()).back();
}

void markSkews(const Schedule &schedule) {
  if (!schedule.products.empty() || schedule.target.isAmd())
    return;
  schedule.function->walk([&](mem::AccessOpInterface access) {
    if (!canSkew(schedule, access))
      return;
    std::optional<Box> box = Transfer(schedule, access).box;
    Value tile = access.getOffset();
    // A short loop finds its segments anew each trip, which takes registers that many warps lack.
    bool hasRoom =
        schedule.registerLimit() > fewRegisters || !access->getParentOfType<LoopLikeOpInterface>();
    bool isLarge = hasRoom && indexWidth(tile) >= fewestSkewedBits + schedule.threadBits() &&
                   shapeOf(tile).back() >= shortestRow;
    if (box && isOneInteger(box->strides.back()) &&
        (isLarge || hasLongRows(access, box->extents.back())))
      attribute::mark(access, attribute::skewed);
  });
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
