#include "Gpu/Transforms/Producer.h"

#include "Analysis/Views.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Gpu/Transforms/Fetching.h"

using namespace mlir;

namespace nereid::gpu {

static bool runsInProducer(const Schedule &schedule, const Formulas &formulas, Operation *op) {
  if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
    return true;
  if (op->getNumResults() != 0 && isTile(op->getResult(0)))
    return formulas.contains(op->getResult(0));
  return schedule.aliasing.readsConstantMemory(op) ||
         (isMemoryEffectFree(op) && llvm::none_of(op->getOperands(), isTile));
}

std::optional<Slice> producerSlice(const Schedule &schedule, Operation *scope) {
  auto formulas = std::make_shared<Formulas>(schedule.function, [&](Operation *op) {
    auto load = dyn_cast<mem::LoadOp>(op);
    return load && load.getKnownArgument() && schedule.aliasing.readsConstantMemory(load);
  });
  Slice slice(scope, [&schedule, formulas](Operation *op) {
    return runsInProducer(schedule, *formulas, op);
  });
  WalkResult walk = scope->walk([&](tt::AssertOp check) {
    return isTile(check.getCondition()) || check->getParentOfType<tt::MapElementwiseOp>() ||
                   (slice.reach(check) && slice.add(check.getCondition()))
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return walk.wasInterrupted() ? std::nullopt : std::optional(slice);
}

unsigned producerWarps(const Schedule &schedule) {
  return schedule.target.hasWarpGroups && schedule.warps >= twoGroupsWarps ? 4 : 1;
}

void gatherInProducer(TileBuilder &b, const Schedule &schedule, sched::FetchOp fetch, Value place) {
  b.setLoc(fetch.getLoc());
  LinearMap threads =
      copyLayout(fetch, schedule.target.laneBits + llvm::Log2_32(producerWarps(schedule)));
  // Every layout has the bits of the consumers' threads.
  while (threads.size() < schedule.threadBits())
    threads.append(0);
  b.create<sched::FinishCopyOp>(
      createStartCopy(b, fetch, place, b.integer(b.getI1Type(), 1), threads));

  // LLVM would not take the loads of indices out of the loop.
  Operation *loop = fetch->getParentOfType<LoopLikeOpInterface>();
  uint32_t inChunk = axisMap(fetch, fetch.getAxis())(fetch.getBytes() / accessBytes(fetch) - 1);
  llvm::SetVector<Value> parts;
  parts.insert_range(std::array<Value, 2>{fetch.getOffset(), fetch.getMask()});
  for (size_t next = 0; next < parts.size(); ++next) {
    Operation *op = parts[next].getDefiningOp();
    if (!isTile(parts[next]) || op == nullptr)
      continue;
    if (!loop->isAncestor(op))
      attribute::setMap(TileBuilder(loop).create<sched::EvaluateOp>(parts[next], inChunk),
                        attribute::threads, threads);
    else if (isPointwise(op) && !isa<tt::JoinOp>(op))
      parts.insert_range(op->getOperands());
  }
}

void lookUpTiles(Region &producer) {
  producer.walk([](mem::LoadOp load) {
    if (!isTile(load))
      return;
    auto lookup = TileBuilder(load).create<sched::LookupOp>(
        load.getArgument(), load.getOffset(), load.getMask(), load.getOther(), load.getAmong());
    attribute::inherit(load, lookup);
    replaceOperation(load, lookup.getResult());
  });
}

} // namespace nereid::gpu
