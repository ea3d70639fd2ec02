#include "Analysis/Views.h"
#include "Gpu/Plan/TileSources.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// With its producer, a larger program would pass the limit on threads.
constexpr unsigned maxConsumerWarps = 16;

bool runsInProducer(const Plan &plan, Operation *op) {
  if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
    return true;
  if (op->getNumResults() != 0 && isTile(op->getResult(0)))
    return plan.formulas.contains(op->getResult(0));
  return plan.aliasing.readsConstantMemory(op) ||
         (isMemoryEffectFree(op) && llvm::none_of(op->getOperands(), isTile));
}

bool joinsProducer(const Plan &plan, Slice &slice, const Staged &load) {
  Slice larger = slice;
  mem::AccessOpInterface access = load.access;
  if (!larger.reach(access) || !larger.add({access.getOffset(), access.getMask()}) ||
      !larger.add(load.box->scalars()))
    return false;
  slice = std::move(larger);
  return true;
}

/// A failed scalar assertion ends the program, so the producer has to see it too.
bool addAssertions(tt::FuncOp function, Slice &slice) {
  return !function
              .walk([&](tt::AssertOp check) {
                return isTile(check.getCondition()) ||
                               check->getParentOfType<tt::MapElementwiseOp>() ||
                               (slice.reach(check) && slice.add(check.getCondition()))
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              })
              .wasInterrupted();
}

/// The operations in the load's own block that use its tile, or hold one that does.
SmallVector<Operation *> usersInBlock(const Staged &load) {
  return llvm::map_to_vector(usersThroughViews(load.tile), [&](Operation *user) {
    return load.op()->getBlock()->findAncestorOpInBlock(*user);
  });
}

/// Whether the delivery can wait until `load` too has been asked for.
bool canWaitFor(const Delivery &delivery, Operation *load) {
  if (delivery.arrival->getBlock() != load->getBlock())
    return false;
  for (Operation *op = delivery.arrival; op != load; op = op->getNextNode())
    if (op->getNumRegions() != 0 || isa<tt::AssertOp>(op))
      return false;
  return llvm::all_of(delivery.batch.tiles, [&](const Staged &earlier) {
    return llvm::all_of(usersInBlock(earlier),
                        [&](Operation *user) { return load->isBeforeInBlock(user); });
  });
}

void deliver(Producer &producer, Staged load) {
  if (producer.deliveries.empty() || !canWaitFor(producer.deliveries.back(), load.op()))
    producer.deliveries.push_back({.lastUser = load.op()});
  Delivery &delivery = producer.deliveries.back();
  delivery.arrival = load.op();
  for (Operation *user : usersInBlock(load))
    if (delivery.lastUser->isBeforeInBlock(user))
      delivery.lastUser = user;
  delivery.batch.add(std::move(load));
}

/// Loops that run one after the other use the same rings.
void assignRings(Producer &producer) {
  for (auto [position, delivery] : llvm::enumerate(producer.deliveries)) {
    Operation *parent = delivery.arrival->getParentOp();
    auto isFree = [&](unsigned ring) {
      return producer.rings[ring].slotBytes == delivery.batch.bytes &&
             llvm::none_of(ArrayRef(producer.deliveries).take_front(position),
                           [&](const Delivery &earlier) {
                             Operation *other = earlier.arrival->getParentOp();
                             return earlier.ring == ring &&
                                    (other->isAncestor(parent) || parent->isAncestor(other));
                           });
    };
    while (delivery.ring < producer.rings.size() && !isFree(delivery.ring))
      ++delivery.ring;
    if (delivery.ring == producer.rings.size())
      producer.rings.push_back({.slotBytes = delivery.batch.bytes});
  }
}

bool canSweep(const Producer &producer, scf::ForOp loop) {
  auto isNested = [&](const Delivery &delivery) {
    return loop->isProperAncestor(delivery.arrival->getParentOp());
  };
  WalkResult walk = loop.getBody()->walk([&](Operation *op) {
    return producer.slice.contains(op) && isa<LoopLikeOpInterface, tt::AssertOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return producer.slice.canSkipAhead(loop) && !walk.wasInterrupted() &&
         llvm::none_of(producer.deliveries, isNested) &&
         loop.getStep().getType().getIntOrFloatBitWidth() >= 32;
}

StringRef whyNoProducer(const Plan &plan, Slice &slice) {
  if (!plan.usesWarpGroups())
    return "TMA is used only to feed wgmma";
  if (plan.warps > maxConsumerWarps)
    return "TMA is used with at most 16 warps";
  return addAssertions(plan.function, slice) ? ""
                                             : "a scalar assertion depends on the values of a tile";
}

} // namespace

std::vector<Staged> planProducer(Plan &plan, std::vector<Staged> loads) {
  if (!plan.target.hasWarpGroups)
    return loads;
  Slice slice(plan.function, [&plan](Operation *op) { return runsInProducer(plan, op); });
  StringRef general = whyNoProducer(plan, slice);
  size_t taken = 0;
  for (Staged &load : loads) {
    load.reason = general.empty() ? whyNoTensorMap(load) : general;
    if (load.reason.empty() && taken == maxTileSources)
      load.reason = "TMA is used for at most 12 loads";
    if (load.reason.empty() && !joinsProducer(plan, slice, load))
      load.reason = "its addresses or its loop depend on the values of a tile";
    taken += load.reason.empty() ? 1 : 0;
  }
  if (llvm::none_of(loads, [](const Staged &load) {
        return load.reason.empty() && load.op()->getParentOfType<LoopLikeOpInterface>();
      }))
    return loads;

  // A warp group can hand its registers to the consumers; a single warp needs none of theirs.
  Producer &producer = plan.producer.emplace(std::move(slice), plan.warps >= 8 ? 4 : 1);
  producer.persistent = programsAreEquallyLong(plan.function);
  std::vector<Staged> others;
  for (Staged &load : loads) {
    if (!load.reason.empty()) {
      others.push_back(std::move(load));
      continue;
    }
    addTileSource(plan, load);
    deliver(producer, std::move(load));
  }
  assignRings(producer);
  for (const Delivery &delivery : producer.deliveries)
    if (auto loop = dyn_cast<scf::ForOp>(delivery.arrival->getParentOp());
        loop && canSweep(producer, loop))
      producer.sweeps.insert(loop);
  return others;
}

} // namespace nereid::gpu
