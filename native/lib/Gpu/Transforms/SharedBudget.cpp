#include "Gpu/Transforms/SharedBudget.h"

#include "Analysis/Loops.h"
#include "Analysis/Views.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Schedule/SharedTiles.h"

using namespace mlir;

namespace nereid::gpu {

/// For the `mbarrier`s of the producer's rings.
constexpr unsigned barrierBytes = 1024;

SharedBudget::SharedBudget(const Schedule &schedule)
    : schedule(&schedule), spans(std::make_shared<Spans>(spansOf(schedule.function))),
      taken(spans->size(), schedule.roles ? barrierBytes : 0) {
  schedule.function->walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op).Case<sched::AllocOp, sched::RingOp>([&](auto buffer) {
      Operation *end = op->getBlock()->getTerminator();
      for (Operation *user : op->getUsers())
        end = isa<sched::FreeOp>(user) ? user : end;
      add(op, end, uint64_t{buffer.getBytes()} * buffer.getSlots());
    });
  });
}

void SharedBudget::add(Operation *first, Operation *last, uint64_t bytes) {
  for (unsigned position : llvm::seq(spans->at(first).first, spans->at(last).second))
    taken[position] += bytes;
}

uint64_t SharedBudget::peak(Operation *first, Operation *last) const {
  return *std::max_element(taken.begin() + spans->at(first).first,
                           taken.begin() + spans->at(last).second);
}

void SharedBudget::addOperands() {
  for (tt::DotOp dot : schedule->products) {
    Product product(dot, schedule->target);
    for (const Matrix *operand : {&product.left, &product.right})
      if (!product.readsInPlace(*operand) &&
          (operand == &product.right || product.unit == Product::Unit::Fma))
        add(dot, dot, uint64_t{elementBytes(operand->tile)} << indexWidth(operand->tile));
  }
}

void SharedBudget::addFetches(unsigned slots) {
  schedule->function->walk([&](sched::FetchOp fetch) {
    uint64_t bytes = bytesOf(placeFor(fetch));
    if (isProducers(fetch))
      return;
    if (scf::ForOp loop = loopAround(fetch); fetch.getAhead())
      add(loop, loop, bytes * slotsFor(loop, slots));
    else
      add(fetch, usersInBlock(fetch).second, bytes);
  });
}

uint64_t fairShare(const Schedule &schedule) {
  return schedule.target.sharedBytes / residentPrograms(schedule);
}

bool fillsProcessor(const Schedule &schedule, const SharedBudget &budget) {
  return schedule.warps >= twoGroupsWarps || 2 * budget.peak() > schedule.target.sharedBytes;
}

uint64_t spareSharedBytes(const Schedule &schedule) {
  constexpr unsigned leastScratchBytes = 2048;
  SharedBudget budget(schedule);
  uint64_t withScratch = budget.peak() + leastScratchBytes;
  budget.addOperands();
  uint64_t all = schedule.target.sharedBytes;
  return all - std::min(std::max(budget.peak(), withScratch), all);
}

scf::ForOp loopAround(Operation *op) {
  do
    op = op->getParentOp();
  while (isa<scf::IfOp>(op));
  return dyn_cast<scf::ForOp>(op);
}

unsigned slotsFor(scf::ForOp loop, unsigned slots) {
  return std::clamp<uint64_t>(constantTrips(loop).value_or(slots), 1, slots);
}

std::pair<Operation *, Operation *> usersInBlock(Value tile) {
  auto users = llvm::map_to_vector(usersThroughViews(tile), [&](Operation *user) {
    return tile.getParentBlock()->findAncestorOpInBlock(*user);
  });
  if (users.empty())
    return {tile.getDefiningOp(), tile.getDefiningOp()};
  auto [first, last] =
      std::ranges::minmax(users, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return {first, last};
}

} // namespace nereid::gpu
