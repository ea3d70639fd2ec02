// Where threads work between two products of a trip, the tensor cores stand idle. So the trip's
// last product is put off until the next trip has started its first, and runs under that work.
//
//     for                                %p, %sum = the first trip, without its last product
//       %s = tt.dot %q, %k               for each later trip
//       %p = work(%s)                      %s = tt.dot %q, %k
//       %sum = tt.dot %p, %v, f(%sum)      %next = tt.dot %p, %earlier_v, %sum
//                                          %p, %sum = work(%s), f(%next)
//                                        tt.dot %p, %last_v, %sum
//
// Two warp groups fall into turns by themselves. A barrier that enforced those was slower.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Transforms/Lookahead.h"
#include "Gpu/Transforms/SharedBudget.h"

#include <mlir/Analysis/SliceAnalysis.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

sched::PlaceOp placeOf(Value source) {
  auto read = source.getDefiningOp<sched::ReadOp>();
  return read ? read.getPlace().getDefiningOp<sched::PlaceOp>() : nullptr;
}

/// A product that can wait for the next trip, and what it needs by then.
struct Deferred {
  /// The one that it is to follow then.
  tt::DotOp first;
  tt::DotOp dot;
  /// The loop's argument that holds its sum.
  BlockArgument sum;
  /// What the trip does to that sum first, in order.
  SmallVector<Operation *> updates;
  /// Its operands that are in registers, and the slots of the others.
  llvm::SetVector<Value> state;
  SmallVector<sched::ReleaseOp, 2> releases;
};

bool findSum(scf::ForOp loop, Deferred &last) {
  if (!last.dot->hasOneUse() || *last.dot->user_begin() != loop.getBody()->getTerminator())
    return false;
  last.sum = loop.getRegionIterArg(last.dot->use_begin()->getOperandNumber());
  for (Value sum = last.sum; sum.hasOneUse(); sum = last.updates.back()->getResult(0)) {
    if (attribute::layout(sum) != attribute::layout(last.dot))
      return false;
    if (sum == last.dot.getC())
      return true;
    Operation *user = *sum.user_begin();
    if (!isPointwise(user) || user->getBlock() != loop.getBody())
      return false;
    last.updates.push_back(user);
  }
  return false;
}

bool findState(const Schedule &schedule, scf::ForOp loop, Deferred &last) {
  for (Value operand : {last.dot.getA(), last.dot.getB()}) {
    Value source = resolveViews(operand).source;
    sched::PlaceOp place = placeOf(source);
    if (loop.isDefinedOutsideOfLoop(source))
      continue;
    if (!place) {
      if (!schedule.isHeld(source))
        return false;
      last.state.insert(source);
      continue;
    }
    auto ring = place.getBuffer().getDefiningOp<sched::RingOp>();
    if (!ring || loop.isDefinedOutsideOfLoop(place.getSlot()))
      return false;
    // The producer needs a whole trip to fill a slot, and two trips may hold one each at once.
    bool isEarly = place.getSlot().getDefiningOp()->isBeforeInBlock(last.first);
    if (ring.getSlots() < (isEarly ? 3 : 2))
      return false;
    last.state.insert(place.getSlot());
  }
  for (sched::ReleaseOp release : loop.getOps<sched::ReleaseOp>())
    if (last.state.contains(release.getSlot()))
      last.releases.push_back(release);
  return true;
}

bool dependsOn(Operation *later, Operation *earlier) {
  llvm::SetVector<Operation *> slice;
  getForwardSlice(earlier, &slice);
  return slice.contains(later);
}

std::optional<Deferred> findDeferred(const Schedule &schedule, scf::ForOp loop) {
  auto dots = llvm::to_vector(loop.getOps<tt::DotOp>());
  WalkResult nested = loop.getBody()->walk([&](Operation *op) {
    bool interferes = isa<tt::DotOp, sched::ReceiveOp>(op) && op->getParentOp() != loop;
    return interferes || isa<LoopLikeOpInterface>(op) ? WalkResult::interrupt()
                                                      : WalkResult::advance();
  });
  if (dots.size() < 2 || nested.wasInterrupted() || !dependsOn(dots.back(), dots.front()))
    return std::nullopt;
  for (tt::DotOp dot : {dots.front(), dots.back()})
    if (!Product(dot, schedule.target).canRunAsync())
      return std::nullopt;
  Deferred last{.first = dots.front(), .dot = dots.back()};
  if (!findSum(loop, last) || !findState(schedule, loop, last) ||
      (!last.updates.empty() && last.updates.front()->isBeforeInBlock(dots.front())))
    return std::nullopt;
  return last;
}

/// Moves an operation down to `position`, if nothing on the way needs it, and it reads no shared
/// memory, which might be gone by then.
bool sink(Operation *op, Operation *position) {
  auto isShared = [](Value operand) { return placeOf(resolveViews(operand).source); };
  if (!op->hasOneUse() || llvm::any_of(op->getOperands(), isShared) ||
      op->getBlock() != position->getBlock() || op->user_begin()->getBlock() != op->getBlock() ||
      op->user_begin()->isBeforeInBlock(position))
    return false;
  op->moveBefore(position);
  return true;
}

/// What waits for the product, or takes over its registers, comes after all other work.
void sinkToEnd(const Deferred &last) {
  Operation *end = last.dot;
  end->moveBefore(end->getBlock()->getTerminator());
  for (sched::ReleaseOp release : last.releases)
    release->moveAfter(end);
  for (Value tile : last.state)
    if (Operation *maker = tile.getDefiningOp();
        isa_and_present<arith::TruncFOp, tt::FpToFpOp>(maker) && sink(maker, end))
      end = maker;
  for (Operation *update : llvm::reverse(last.updates))
    if (sink(update, end))
      end = update;
}

class Overlapper {
public:
  explicit Overlapper(Deferred found)
      : last(std::move(found)), loop(cast<scf::ForOp>(last.dot->getParentOp())) {}

  void run() {
    TileBuilder b(loop);
    Value runs = b.create<arith::CmpIOp>(arith::CmpIPredicate::slt, loop.getLowerBound(),
                                         loop.getUpperBound());
    scf::IfOp whole = choose(b, runs, loop.getRegionIterArgs(), loop.getInitArgs());
    SmallVector<Value> carried = trip(b, loop.getLowerBound(), loop.getInitArgs());
    SmallVector<Value> models(loop.getRegionIterArgs());
    llvm::append_range(models, last.state);

    auto later =
        b.create<scf::ForOp>(loop.getLowerBound(), loop.getUpperBound(), loop.getStep(), carried);
    attribute::inherit(loop, later);
    attribute::copyLayouts(models, later.getRegionIterArgs());
    attribute::copyLayouts(models, later.getResults());
    // The first trip is skipped and not left out, as the producer has to poll in the same trips.
    b.setInsertionPointToStart(later.getBody());
    Value isLater = b.create<arith::CmpIOp>(arith::CmpIPredicate::ne, later.getInductionVar(),
                                            loop.getLowerBound());
    scf::IfOp steady = choose(b, isLater, models, later.getRegionIterArgs());
    b.create<scf::YieldOp>(trip(b, later.getInductionVar(), later.getRegionIterArgs()));
    b.setInsertionPointToEnd(later.getBody());
    b.create<scf::YieldOp>(steady.getResults());

    b.setInsertionPointAfter(later);
    SmallVector<Value> results(later.getResults().take_front(loop.getNumResults()));
    results[last.sum.getArgNumber() - 1] = finish(b, later.getResults());
    b.create<scf::YieldOp>(results);
    replaceOperation(loop, whole.getResults());
  }

private:
  /// A branch whose results are like `models`. The builder is left in its first block.
  static scf::IfOp choose(TileBuilder &b, Value condition, ValueRange models,
                          ValueRange otherwise) {
    auto branch = b.create<scf::IfOp>(models.getTypes(), condition, true, true);
    attribute::copyLayouts(models, branch.getResults());
    b.setInsertionPointToEnd(branch.elseBlock());
    b.create<scf::YieldOp>(otherwise);
    b.setInsertionPointToEnd(branch.thenBlock());
    return branch;
  }

  /// Copies the body. Any trip but the first is given the state of the one before as well.
  SmallVector<Value> trip(TileBuilder &b, Value counter, ValueRange carried) {
    bool isFirst = carried.size() == loop.getNumResults();
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), counter);
    mapping.map(loop.getRegionIterArgs(), carried.take_front(loop.getNumResults()));
    for (Operation &op : loop.getBody()->without_terminator()) {
      if (&op == last.dot || llvm::is_contained(last.releases, &op))
        continue;
      if (&op == last.first && !isFirst)
        startPair(b, mapping, carried);
      else
        b.clone(op, mapping);
    }
    mapping.map(last.dot.getResult(), mapping.lookup(last.dot.getC()));
    SmallVector<Value> next(loop.getYieldedValues());
    llvm::append_range(next, last.state);
    for (Value &value : next)
      value = mapping.lookupOrDefault(value);
    return next;
  }

  void startPair(TileBuilder &b, IRMapping &mapping, ValueRange carried) {
    attribute::mark(b.clone(*last.first, mapping), attribute::async);
    mapping.map(last.sum, finish(b, carried));
    attribute::mark(mapping.lookup(last.sum).getDefiningOp(), attribute::async);
  }

  /// The product that an earlier trip has left.
  Value finish(TileBuilder &b, ValueRange carried) {
    IRMapping mapping;
    mapping.map(last.state, carried.take_back(last.state.size()));
    mapping.map(last.dot.getC(), carried[last.sum.getArgNumber() - 1]);
    for (Value operand : {last.dot.getA(), last.dot.getB()})
      recompute(b, operand, mapping);
    Value sum = b.clone(*last.dot, mapping)->getResult(0);
    for (sched::ReleaseOp release : last.releases)
      b.create<sched::ReleaseOp>(release.getRing(), mapping.lookup(release.getSlot()),
                                 b.integer(b.getI1Type(), 1), release.getFenced());
    return sum;
  }

  /// Copies the views, reads and places that lead from the state to an operand.
  void recompute(TileBuilder &b, Value value, IRMapping &mapping) {
    if (mapping.contains(value) || loop.isDefinedOutsideOfLoop(value))
      return;
    for (Value operand : value.getDefiningOp()->getOperands())
      recompute(b, operand, mapping);
    b.clone(*value.getDefiningOp(), mapping);
  }

  Deferred last;
  scf::ForOp loop;
};

} // namespace

void overlapProducts(const Schedule &schedule) {
  if (!schedule.roles || !schedule.usesWarpGroups ||
      !fillsProcessor(schedule, SharedBudget(schedule)))
    return;
  std::vector<Deferred> found;
  sched::RolesOp(schedule.roles).getConsumer().walk([&](scf::ForOp loop) {
    if (std::optional<Deferred> last = findDeferred(schedule, loop))
      found.push_back(*last);
  });
  llvm::for_each(found, sinkToEnd);
  unsigned registers = estimateRegisters(schedule);
  auto fits = [&](tt::DotOp dot) {
    return canLendOperand(schedule, Product(dot, schedule.target), registers);
  };
  for (const Deferred &last : found)
    if (fits(last.first) && fits(last.dot))
      Overlapper(last).run();
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
