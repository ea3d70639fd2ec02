#include "Analysis/Polling.h"

#include "Analysis/Loops.h"
#include "Analysis/Proven.h"
#include "Analysis/Views.h"

using namespace mlir;

namespace nereid {
namespace {

constexpr uint64_t accessCycles = 512;
/// The multiplications that one lane's share of the tensor cores does in a cycle.
constexpr uint64_t productsInCycle = 16;
/// How many budgets a loop with few trips may take at worst. It mostly has far fewer than it may.
constexpr uint64_t leeway = 4;

} // namespace

Polling::Polling(tt::FuncOp function, unsigned lanes, uint32_t budget)
    : budget(budget), lanes(lanes) {
  measure(function);
}

uint64_t Polling::measure(Operation *op) {
  uint64_t inside = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      inside += measure(&inner);
  if (isa<LoopLikeOpInterface>(op)) {
    bool holdsPolls = op->walk([&](Operation *inner) {
                          return polls(inner) ? WalkResult::interrupt() : WalkResult::advance();
                        }).wasInterrupted();
    std::optional<uint64_t> trips = constantTrips(op);
    if (trips && !holdsPolls && *trips <= budget / inside)
      return *trips * inside;
    if (op->hasAttr(proven::fewTrips) && !holdsPolls &&
        inside <= leeway * budget / proven::mostTrips)
      return budget;
    tripCycles[op] = std::min<uint64_t>(inside, budget);
    return 1;
  }
  if (auto dot = dyn_cast<tt::DotOp>(op))
    return llvm::divideCeil(shapeOf(dot.getA()).back() << indexWidth(dot), lanes * productsInCycle);

  unsigned width = 0;
  for (Value value : op->getOperands())
    width = std::max(width, indexWidth(value));
  uint64_t elements = llvm::divideCeil(uint64_t{1} << width, lanes);
  return elements * std::max<uint64_t>(inside, 1) +
         (isa<mem::AccessOpInterface, tt::PrintOp>(op) ? accessCycles : 0);
}

} // namespace nereid
