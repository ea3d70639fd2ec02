#include "Analysis/Views.h"
#include "Gpu/Emit/Carried.h"
#include "Gpu/Emit/Lanes.h"
#include "Gpu/Emit/Operations.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

constexpr unsigned tripsAhead = 2;
/// A grid with more threads has enough loads under way, and prefetches would only crowd the cache.
constexpr uint64_t mostThreads = 96 * 1024;

Value *hasFewThreads(const Context &context) {
  Code &code = context.code;
  Value *programs = code.getInt64(1);
  for (unsigned axis : {0, 1, 2})
    programs =
        code.CreateMul(programs, code.CreateZExt(context.launch.gridSize(axis), code.getInt64Ty()));
  return code.CreateICmpULE(programs, code.getInt64(mostThreads / context.team->size()));
}

void prefetch(const Context &context, mem::LoadOp load) {
  const Plan &plan = context.plan;
  Layout layout{plan.threadsOf(load), indexBits(load)};
  LinearMap vector(plan.coalescing->vector(load, layout.threads));
  SmallVector<uint32_t> firsts =
      layout.without(vector.reach() | plan.coalescing->sharedBits(load)).offsets();
  Lanes lanes(context, load, layout.threads, firsts, 1);
  Registers wanted = context.values->at(load.getMask(), layout.threads, firsts);
  for (auto [address, isInside, isWanted] : zip_equal(lanes.addresses, lanes.inBounds, wanted))
    ptx::prefetch(context.code, address, context.code.both(isInside, isWanted));
}

} // namespace

void emitPrefetches(const Context &context, mlir::scf::ForOp loop) {
  auto loads = filter_to_vector(loop.getOps<mem::LoadOp>(), [](mem::LoadOp load) {
    return load->hasAttr(attribute::prefetched);
  });
  if (loads.empty() || context.slice != nullptr)
    return;
  Slice addresses(loop, [](mlir::Operation *) { return true; });
  for (mem::LoadOp load : loads)
    addresses.add({load.getArgument(), load.getOffset(), load.getMask()});
  Code &code = context.code;
  Values values = context.innerValues(*context.team);
  Context ahead = context.with(values);
  ahead.slice = &addresses;
  ahead.stripMined = nullptr;
  Value *counter = values.scalar(loop.getInductionVar());
  // The loads of a whole group of trips have been started already.
  const auto *preload = context.plan.preloads.find(loop);
  unsigned trips =
      tripsAhead + (preload != context.plan.preloads.end() ? preload->second.trips - 1 : 0);
  code.branch(hasFewThreads(context), [&] {
    Value *comes = code.getTrue();
    for (unsigned trip = 0; trip < trips; ++trip)
      comes = code.both(
          comes,
          hasNextTrip(ahead, loop,
                      code.CreateAdd(counter, code.times(values.scalar(loop.getStep()), trip))));
    code.branch(comes, [&] {
      skipAhead(ahead, loop, counter, loop.getRegionIterArgs(), loop.getRegionIterArgs(),
                code.getInt32(trips));
      emitBlock(ahead, *loop.getBody());
      for (mem::LoadOp load : loads)
        prefetch(ahead, load);
    });
  });
}

} // namespace nereid::gpu
