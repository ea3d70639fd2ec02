#include "Gpu/Transforms/Occupancy.h"

#include "Analysis/Loops.h"
#include "Analysis/Views.h"

#include <numeric>

using namespace mlir;

namespace nereid::gpu {

/// For addresses, counters and the fragments of operands.
constexpr unsigned registersBesideTiles = 64;
/// More warps on a processor hide no more of their waiting.
constexpr unsigned enoughWarps = 16;

Spans spansOf(tt::FuncOp function) {
  Spans spans;
  unsigned count = 0;
  function->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].first = count++;
    if (stage.isAfterAllRegions())
      spans[op].second = count;
  });
  return spans;
}

/// What the tiles take at each position.
static std::vector<int64_t> liveRegisters(const Schedule &schedule, const Spans &spans) {
  std::vector<int64_t> changes(spans.size() + 1);
  for (auto [op, span] : spans) {
    for (Value tile : valuesDefinedBy(op)) {
      if (!schedule.isHeld(tile))
        continue;
      unsigned birth = isa<OpResult>(tile) ? span.second - 1 : span.first;
      unsigned death = birth;
      for (Operation *user : usersThroughViews(tile)) {
        Operation *holder = tile.getParentBlock()->findAncestorOpInBlock(*user);
        death = std::max(death, holder == user ? spans.at(user).first : spans.at(holder).second);
      }
      auto registers = llvm::divideCeil(uint64_t{elementBytes(tile)} << indexWidth(tile),
                                        uint64_t{4} << schedule.threadBits());
      changes[birth] += static_cast<int64_t>(registers);
      changes[death] -= static_cast<int64_t>(registers);
    }
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

unsigned estimateRegisters(const Schedule &schedule) {
  return *llvm::max_element(liveRegisters(schedule, spansOf(schedule.function))) +
         registersBesideTiles;
}

unsigned registersAtProducts(const Schedule &schedule) {
  Spans spans = spansOf(schedule.function);
  std::vector<int64_t> live = liveRegisters(schedule, spans);
  int64_t most = 0;
  for (tt::DotOp dot : schedule.products) {
    Product product(dot, schedule.target);
    int64_t part = product.promotedDepth() != 0 ? product.instructionColumns() / 2 : 0;
    most = std::max({most, live[spans.at(dot).first - 1] + part, live[spans.at(dot).first] + part});
  }
  return most + registersBesideTiles;
}

unsigned registersInTiles(const Schedule &schedule) {
  return estimateRegisters(schedule) - registersBesideTiles;
}

bool hasRoomFor(const Schedule &schedule, Value tile, const LinearMap &threads, unsigned estimate) {
  unsigned registers = Layout{threads, indexBits(tile)}.registerCount() * elementBytes(tile) / 4;
  // The estimate has allowed for some fragments already.
  return estimate - registersBesideTiles / 2 + registers <= schedule.registerLimit();
}

bool canLendOperand(const Schedule &schedule, const Product &product, unsigned estimate) {
  return product.readsInPlace(product.left) ||
         hasRoomFor(schedule, product.left.tile, product.operandThreads(product.left), estimate);
}

unsigned residentPrograms(const Schedule &schedule, unsigned spared) {
  // For these, `limit-registers` has the assembler make do with a little less.
  if (!schedule.products.empty() && schedule.warps >= twoGroupsWarps)
    spared += registersBesideTiles / 4;
  unsigned estimate = estimateRegisters(schedule);
  unsigned registers = std::min(estimate - std::min(spared, estimate / 2), mostRegisters);
  return std::max(std::min(Target::registersInProcessor / (registers << schedule.threadBits()),
                           enoughWarps / schedule.warps),
                  1U);
}

} // namespace nereid::gpu
