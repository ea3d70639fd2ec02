#include "Analysis/Views.h"
#include "Gpu/Plan/Plan.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// Threads that move this much at once fill the bus as they are.
constexpr unsigned wideEnoughBytes = 4;
/// Finding the ends of a row pays only in a loop, or for 2^this elements in a thread.
constexpr unsigned fewestSkewedBits = 5;
/// What a thread has under way, at the price of as many registers.
constexpr unsigned preloadedBytes = 64;
constexpr unsigned registerBytes = 4;
constexpr unsigned maxPreloadedTrips = 4;
/// Each preloaded trip is a copy of the loop's body, and a long body hides the wait by itself.
constexpr unsigned maxBodyInstructions = 256;

bool isShortAndFlat(const Plan &plan, scf::ForOp loop) {
  unsigned instructions = 0;
  WalkResult walk = loop.getBody()->walk([&](Operation *op) {
    for (Value result : op->getResults())
      instructions += plan.isHeld(result) ? plan.layoutOf(result).registerCount() : 0;
    return isa<LoopLikeOpInterface>(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return !walk.wasInterrupted() && instructions <= maxBodyInstructions;
}

bool runsEarly(const Plan &plan, Operation *op) {
  if (isa<mem::LoadOp>(op))
    return plan.aliasing.readsConstantMemory(op) && !isTile(op->getResult(0));
  return isArithmetic(op);
}

void planSurvey(const Plan &plan, scf::ForOp loop, Preload &preload) {
  for (const auto &[access, skewed] : plan.skewed) {
    Slice larger = preload.survey;
    if (access->getParentOp() != loop || !larger.add(skewed.box.scalars()) ||
        !larger.canSkipAhead(loop))
      continue;
    preload.survey = std::move(larger);
    preload.surveyed.push_back(cast<mem::AccessOpInterface>(access));
  }
}

Preload preloadOf(const Plan &plan, scf::ForOp loop) {
  Preload preload{.lookahead = Slice(loop, [&plan](Operation *op) { return runsEarly(plan, op); }),
                  .survey = Slice(loop, [](Operation *op) {
                    return isArithmetic(op) && llvm::none_of(op->getResults(), isTile);
                  })};
  unsigned bytes = 0;
  for (mem::LoadOp load : loop.getOps<mem::LoadOp>()) {
    Slice larger = preload.lookahead;
    const auto *skewed = plan.skewed.find(load);
    if (!isTile(load) || !plan.aliasing.readsConstantMemory(load) ||
        !larger.add(load->getOperands()) ||
        (skewed != plan.skewed.end() && !larger.add(skewed->second.box.scalars())))
      continue;
    preload.lookahead = std::move(larger);
    preload.loads.push_back(load);
    bytes += registersLoaded(plan, load) * registerBytes;
  }
  preload.trips =
      bytes == 0 ? 1 : std::min(llvm::bit_floor(preloadedBytes / bytes), maxPreloadedTrips);
  planSurvey(plan, loop, preload);
  return preload;
}

} // namespace

bool isArithmetic(Operation *op) { return op->getNumRegions() == 0 && isMemoryEffectFree(op); }

unsigned registersLoaded(const Plan &plan, mem::LoadOp load) {
  constexpr unsigned addressRegisters = 2;
  const auto *skewed = plan.skewed.find(load);
  size_t vectorBits = skewed != plan.skewed.end()
                          ? skewed->second.vector.size()
                          : plan.coalescing->vector(load, plan.threadsOf(load)).size();
  Layout layout = plan.layoutOf(load).without(plan.coalescing->sharedBits(load));
  return std::max(layout.registerCount() >> vectorBits, 1U) *
         std::max((accessBytes(load) << vectorBits) / registerBytes, addressRegisters);
}

void findSkewed(Plan &plan) {
  if (!plan.products.empty() || plan.target.isAmd())
    return;
  const Coalescing &coalescing = *plan.coalescing;
  plan.function.walk([&](mem::AccessOpInterface access) {
    auto load = dyn_cast<mem::LoadOp>(*access);
    if ((load ? load.getIsVolatile() : !isa<mem::StoreOp>(access)) || !access.getKnownArgument() ||
        accessBytes(access) << coalescing.vector(access).size() >= wideEnoughBytes ||
        !plan.formulas.contains(access.getOffset()) || !plan.formulas.contains(access.getMask()))
      return;
    Value tile = access.getOffset();
    unsigned last = shapeOf(tile).size() - 1;
    unsigned vectorBits = llvm::Log2_32(chunkBytes / accessBytes(access));
    LinearMap along = axisMap(tile, last);
    if (last > 1 || along.size() < vectorBits + plan.target.laneBits ||
        indexWidth(tile) < vectorBits + plan.threadBits())
      return;
    if (indexWidth(tile) < fewestSkewedBits + plan.threadBits() &&
        !access->getParentOfType<LoopLikeOpInterface>())
      return;
    if (std::optional<Box> box = describeBox(access); box && isOneInteger(box->strides[last]))
      plan.skewed[access] = {*box, LinearMap(along.columns().take_front(vectorBits)),
                             LinearMap(along.columns().slice(vectorBits, plan.target.laneBits))};
  });
}

bool movesSkewed(const Plan &plan, Operation *access, const LinearMap &threads) {
  const auto *skewed = plan.skewed.find(access);
  return skewed != plan.skewed.end() && threads.ignored() == 0 &&
         (threads.reach() & skewed->second.vector.reach()) == 0 &&
         threads.columns().take_front(plan.target.laneBits) == skewed->second.lanes.columns();
}

void planPreloads(Plan &plan) {
  if (!plan.products.empty())
    return;
  plan.function.walk([&](scf::ForOp loop) {
    if (!isShortAndFlat(plan, loop))
      return;
    if (Preload preload = preloadOf(plan, loop); preload.trips > 1)
      plan.preloads.insert({loop, std::move(preload)});
  });
}

} // namespace nereid::gpu
