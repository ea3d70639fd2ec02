// Where programs do not divide among the blocks, some processors stand idle in the last wave. If a
// program is one loop with no effects, followed by its stores, two blocks can split it: one runs
// the first trips and hands the loop's tiles over. The trips keep their order, so no result
// changes.
//
//                                         %first, %end = sched.own_trips
//                                         %start = sched.take_over %zeros
//     %c = for 0 to %n iter_args(%zeros)  %c = for %first to %end iter_args(%start)
//                                         sched.hand_over %c
//     store %c                            store %c

#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Artefact/HandOver.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/SharedBudget.h"
#include "Gpu/Transforms/Slice.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// Whether the value only serves the trips at hand, so that it can start anew at any trip.
bool startsAnew(scf::ForOp loop, BlockArgument carried) {
  Operation *next = loop.getTiedLoopYieldedValue(carried)->get().getDefiningOp();
  if (next != nullptr && (isa<sched::ReceiveOp>(next) || next->hasAttr(attribute::renewsTable)))
    return true;
  return llvm::any_of(loop.getOps<scf::IfOp>(), [&](scf::IfOp branch) {
    return branch->hasAttr(attribute::renewsTable) &&
           branch.getCondition().getDefiningOp()->getOperand(0) == carried;
  });
}

Value beforeWait(Value tile) {
  auto wait = tile.getDefiningOp<sched::WaitProductsOp>();
  return wait ? wait.getProducts()[cast<OpResult>(tile).getResultNumber()] : tile;
}

/// Whether nothing outside the block could tell that it ran once more. A late head may run after
/// the program's stores, and could fail on what those have written.
bool canRepeat(const Schedule &schedule, Operation *op) {
  return isa<sched::PrefetchOp>(op) || schedule.aliasing.readsConstantMemory(op) ||
         !isa<mem::AccessOpInterface, tt::PrintOp, tt::InlineAsmOp, mem::ClockOp>(op);
}

/// Whether nothing that follows the loop in its block could fail on the sums of a head.
bool onlyWindsUp(scf::ForOp loop) {
  auto later = llvm::make_range(++loop->getIterator(), loop->getBlock()->end());
  return llvm::all_of(later, [](Operation &op) {
    return isMemoryEffectFree(&op) || isa<sched::WaitProductsOp, sched::ReleaseOp>(op);
  });
}

/// The one loop of a role that passes through the rings.
class RoleLoop {
public:
  static std::optional<RoleLoop> find(const Schedule &schedule, Block &role) {
    SmallVector<Operation *> joint;
    role.walk([&](Operation *op) {
      if (op->hasAttr(attribute::joint))
        joint.push_back(op);
    });
    auto loop = joint.size() == 1 ? dyn_cast<scf::ForOp>(joint.front()) : nullptr;
    if (!loop || !loop.getStep().getType().isInteger(32))
      return std::nullopt;
    RoleLoop found(schedule, role, loop);
    return found.standsAtTop() && found.onlyComputes() && found.findCount() && found.findTiles()
               ? std::optional(found)
               : std::nullopt;
  }

  uint64_t tileBytes() const {
    uint64_t bytes = 0;
    for (BlockArgument tile : tiles)
      bytes += uint64_t{elementBytes(tile)} << indexWidth(tile);
    return bytes;
  }

  void split(unsigned leastGain) {
    TileBuilder b(top);
    auto own = b.create<sched::OwnTripsOp>(leastGain);
    Value trips = countTrips(own);

    auto advanced = [&](Value start, Value increment, Value count) {
      Value wide = b.resize(count, increment.getType().getIntOrFloatBitWidth(), false);
      return b.createOrFold<arith::AddIOp>(start, b.createOrFold<arith::MulIOp>(increment, wide));
    };
    // One step past the last trip may overflow.
    Value lower = loop.getLowerBound(), upper = loop.getUpperBound(), step = loop.getStep();
    loop.setLowerBound(advanced(lower, step, own.getFirst()));
    loop.setUpperBound(
        b.select(b.create<arith::CmpIOp>(arith::CmpIPredicate::eq, own.getEnd(), trips), upper,
                 advanced(lower, step, own.getEnd())));
    // The assembler serialises the products unless this is the only test that skips them.
    if (top != loop)
      top->setOperand(0, b.create<arith::CmpIOp>(arith::CmpIPredicate::slt, loop.getLowerBound(),
                                                 loop.getUpperBound()));
    b.setInsertionPoint(loop);
    for (auto [carried, start] :
         llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgsMutable()))
      if (Value increment = isTile(carried) ? nullptr : constantIncrement(loop, carried))
        start.set(advanced(start.get(), increment, own.getFirst()));
    passTiles();
  }

private:
  RoleLoop(const Schedule &schedule, Block &role, scf::ForOp loop)
      : schedule(schedule), role(role), loop(loop), top(role.findAncestorOpInBlock(*loop)),
        count(schedule.function, [&](Operation *op) {
          return !isa<tt::GetProgramIdOp, sched::PartnerIdOp>(op) &&
                 (isa<sched::RolesOp>(op) || isArithmetic(op));
        }) {}

  /// It may be under a branch that skips it if it has no trips, and otherwise gives its results.
  bool standsAtTop() {
    if (top == loop)
      return true;
    auto branch = dyn_cast<scf::IfOp>(loop->getParentOp());
    auto test = top == branch ? branch.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
    return test && test.getPredicate() == arith::CmpIPredicate::slt &&
           test.getLhs() == loop.getLowerBound() && test.getRhs() == loop.getUpperBound() &&
           loop->getBlock() == branch.thenBlock() && onlyWindsUp(loop) &&
           llvm::equal(llvm::map_range(branch.thenYield().getOperands(), beforeWait),
                       loop.getResults().take_front(branch.getNumResults()));
  }

  /// Up to the loop's end, and with no slot or copy in flight where the loop is cut.
  bool onlyComputes() {
    WalkResult walk = role.walk([&](Operation *op) {
      bool follows = top->isBeforeInBlock(role.findAncestorOpInBlock(*op));
      bool takesSlot = isa<sched::AcquireOp, sched::ReceiveOp>(op);
      bool copiesAhead = isa<sched::StartCopyOp>(op) && !isProducer();
      return (takesSlot && !loop->isAncestor(op)) || copiesAhead ||
                     (!follows && !canRepeat(schedule, op))
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    return !walk.wasInterrupted();
  }

  bool isProducer() const { return role.getParent()->getRegionNumber() == 0; }

  bool findCount() {
    return count.add({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
  }

  bool findTiles() {
    for (BlockArgument carried : loop.getRegionIterArgs()) {
      if (!isTile(carried)) {
        if (!constantIncrement(loop, carried) && !startsAnew(loop, carried))
          return false;
        continue;
      }
      // A thread moves its part in whole vectors, and hands it on as it holds it.
      if (isProducer() || carried.getArgNumber() > top->getNumResults())
        return false;
      Layout layout = schedule.layoutOf(carried);
      if (layout.registerCount() * elementBytes(carried) % launch_block::handOverVectorBytes != 0 ||
          attribute::layout(resultFor(carried)) != layout.threads)
        return false;
      tiles.push_back(carried);
    }
    return true;
  }

  Value resultFor(BlockArgument carried) const {
    return top->getResult(carried.getArgNumber() - 1);
  }

  /// Fills the region, and gives the same number before the loop.
  Value countTrips(sched::OwnTripsOp own) {
    auto tripsFrom = [&](TileBuilder &b, const IRMapping &mapping) {
      Value lower = mapping.lookupOrDefault(loop.getLowerBound());
      Value upper = mapping.lookupOrDefault(loop.getUpperBound());
      Value step = mapping.lookupOrDefault(loop.getStep());
      Value later = b.createOrFold<arith::DivUIOp>(
          b.apply<arith::SubIOp>(b.createOrFold<arith::SubIOp>(upper, lower), 1),
          b.apply<arith::MaxUIOp>(step, 1));
      Value runs = b.createOrFold<arith::AndIOp>(
          b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, lower, upper),
          b.compare(arith::CmpIPredicate::sgt, step, 0));
      return b.select(runs, b.apply<arith::AddIOp>(later, 1), b.zero(step.getType()));
    };
    TileBuilder b(own);
    Value trips = tripsFrom(b, IRMapping());
    b.createBlock(&own.getCount());
    IRMapping mapping;
    count.clone(b, role, mapping);
    b.create<sched::YieldOp>(tripsFrom(b, mapping));
    return trips;
  }

  void passTiles() {
    SmallVector<Value> starts, results;
    for (BlockArgument tile : tiles) {
      starts.push_back(loop.getTiedLoopInit(tile)->get());
      results.push_back(resultFor(tile));
    }
    TileBuilder(top->getNextNode()).create<sched::HandOverOp>(results);
    if (tiles.empty())
      return;
    auto taken = TileBuilder(loop).create<sched::TakeOverOp>(ValueRange(starts).getTypes(), starts);
    attribute::copyLayouts(results, taken.getResults());
    for (auto [tile, start] : llvm::zip_equal(tiles, taken.getResults()))
      loop.getTiedLoopInit(tile)->set(start);
  }

  const Schedule &schedule;
  Block &role;
  scf::ForOp loop;
  /// The loop, or the branch around it.
  Operation *top;
  /// What its bounds follow from.
  Slice count;
  SmallVector<BlockArgument> tiles;
};

} // namespace

void splitPrograms(const Schedule &schedule) {
  tt::FuncOp function = schedule.function;
  unsigned maps = llvm::range_size(function.getOps<sched::TensorMapOp>());
  if (!function->hasAttr(proven::unevenWaves) || !schedule.roles ||
      !function->hasAttr(attribute::persistent) || schedule.drawnPrograms ||
      launch_block::handOverOffset(function.getNumArguments(), maps) >= launch_block::mostBytes)
    return;
  // Programs that share a processor speed up by themselves as it empties.
  if (!fillsProcessor(schedule, SharedBudget(schedule)))
    return;
  sched::RolesOp roles = schedule.roles;
  std::optional<RoleLoop> producer = RoleLoop::find(schedule, roles.getProducer().front());
  std::optional<RoleLoop> consumer = RoleLoop::find(schedule, roles.getConsumer().front());
  if (!producer || !consumer || consumer->tileBytes() == 0)
    return;

  // The tiles go out and in at about the rate of a trip's own, and the rings then fill anew.
  uint64_t tripBytes = 0;
  for (sched::RingOp ring : function.getOps<sched::RingOp>())
    tripBytes += ring.getBytes();
  unsigned leastGain = llvm::divideCeil(2 * consumer->tileBytes(), tripBytes) + stagesOf(function);
  producer->split(leastGain);
  consumer->split(leastGain);
}

} // namespace nereid::gpu
