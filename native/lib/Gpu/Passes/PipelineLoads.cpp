// Starts a loop's loads into registers before the trip that needs them. There are three cases:
//
// - A trip with a product is long. It starts the small loads of the next trip, such as scales.
// - Short trips go in groups, which start all their loads before they work on the first.
// - A trip with a reduction ends at a barrier, which keeps it from overlapping the next. It also
//   asks the cache for later data, which takes no registers and is right whatever is stored.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/InstructionCounts.h"
#include "Gpu/Transforms/Lookahead.h"
#include "Gpu/Transforms/Occupancy.h"
#include "Gpu/Transforms/SplitLoad.h"
#include "Gpu/Transforms/TripGroups.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// What a thread has under way for later trips, in registers.
constexpr unsigned registersAhead = 16;
constexpr unsigned mostGroupedTrips = 4;
/// Each trip of a group is a copy of the loop's body, and a long body hides the wait by itself.
constexpr unsigned maxBodyInstructions = 256;
constexpr unsigned prefetchDistance = 2;
/// A grid with more threads has enough loads under way, and prefetches would only crowd the cache.
constexpr int64_t mostPrefetchingThreads = 96 * 1024;

/// The loads right in a loop's body that could run for another trip.
SmallVector<Operation *> movableLoads(const Schedule &schedule, scf::ForOp loop,
                                      function_ref<bool(Operation *)> isWanted, Slice &slice) {
  SmallVector<Operation *> loads;
  for (Operation &op : *loop.getBody())
    if (isa<mem::LoadOp, sched::StartLoadOp>(op) && schedule.aliasing.readsConstantMemory(&op) &&
        isWanted(&op))
      if (Slice larger = slice; larger.add(op.getOperands())) {
        slice = std::move(larger);
        loads.push_back(&op);
      }
  return loads;
}

/// Gives the halves that start the loads, and the slice that runs them.
std::pair<SmallVector<sched::StartLoadOp>, Slice> splitAll(scf::ForOp loop,
                                                           ArrayRef<Operation *> loads) {
  auto starts = llvm::map_to_vector(loads, [](Operation *op) {
    auto load = dyn_cast<mem::LoadOp>(op);
    return load ? splitLoad(load) : cast<sched::StartLoadOp>(op);
  });
  Slice slice(loop, [](Operation *) { return true; });
  for (sched::StartLoadOp start : starts)
    slice.tryToInclude(start);
  return {starts, slice};
}

/// What a thread can spend on loads for the next trip.
unsigned spareRegisters(const Schedule &schedule) {
  constexpr unsigned forScalars = 4;
  unsigned limit = std::min(Target::registersInProcessor >> schedule.threadBits(), mostRegisters);
  return std::clamp(limit - std::min(estimateRegisters(schedule), limit), forScalars,
                    registersAhead);
}

void startOneTripEarly(const Schedule &schedule, scf::ForOp loop, unsigned spare) {
  if (constantTrips(loop).value_or(2) < 2)
    return;
  unsigned registers = 0;
  Slice addresses(loop, [](Operation *op) { return isArithmetic(op) && !isa<tt::DotOp>(op); });
  auto fits = [&](Operation *load) {
    unsigned more = registersLoaded(schedule, cast<mem::AccessOpInterface>(load));
    return registers + more <= spare && (registers += more) != 0;
  };
  auto [starts, slice] = splitAll(loop, movableLoads(schedule, loop, fits, addresses));
  if (starts.empty())
    return;
  auto tokensIn = [&](const IRMapping &mapping) {
    return llvm::map_to_vector(starts, [&](Value token) { return mapping.lookup(token); });
  };
  Block *body = loop.getBody();
  Lookahead lookahead(loop, slice);
  TileBuilder before(loop);
  Trip upcoming = lookahead.first(before);
  SmallVector<Value> tokens = carry(body, tokensIn(lookahead.run(before, upcoming)));
  TileBuilder b(starts.back());
  passOn(tokens, tokensIn(lookahead.runAhead(b, 1, upcoming).first));
  for (auto [start, token] : llvm::zip_equal(starts, tokens))
    replaceOperation(start, token);
}

bool isShortAndFlat(const Schedule &schedule, scf::ForOp loop) {
  unsigned instructions = 0;
  WalkResult walk = loop.getBody()->walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (schedule.isHeld(result))
        instructions += instructionsFor(op) * schedule.layoutOf(result).registerCount();
    return isa<LoopLikeOpInterface>(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return !walk.wasInterrupted() && instructions <= maxBodyInstructions;
}

/// The loads that a group of trips starts together, and how many trips it has.
std::pair<SmallVector<Operation *>, unsigned> chooseGroup(const Schedule &schedule,
                                                          scf::ForOp loop) {
  if (!isShortAndFlat(schedule, loop))
    return {{}, 1};
  Slice addresses(loop, [&](Operation *op) {
    if (isa<mem::LoadOp>(op))
      return schedule.aliasing.readsConstantMemory(op) && !isTile(op->getResult(0));
    return isArithmetic(op);
  });
  auto loadsTile = [](Operation *load) { return isTile(load->getOperand(0)); };
  SmallVector<Operation *> loads = movableLoads(schedule, loop, loadsTile, addresses);
  unsigned registers = 0;
  for (Operation *load : loads)
    registers += registersLoaded(schedule, cast<mem::AccessOpInterface>(load));
  return {loads, registers == 0 ? 1
                                : std::clamp(llvm::bit_floor(registersAhead / registers), 1U,
                                             mostGroupedTrips)};
}

bool combinesAcrossWarps(const Schedule &schedule, Operation &op) {
  auto crosses = [&](auto it) {
    LinearMap threads = schedule.threadsOf(it);
    return (LinearMap(threads.columns().drop_front(schedule.target.laneBits)).reach() &
            axisMap(it.getSrcs().front(), it.getAxis()).reach()) != 0;
  };
  return llvm::TypeSwitch<Operation *, bool>(&op).Case<tt::ReduceOp, tt::ScanOp>(crosses).Default(
      [](Operation *) { return false; });
}

void prefetch(const Schedule &schedule, scf::ForOp loop, unsigned distance) {
  // Warps that do not wait for one another fill each other's gaps, unless a program has few.
  constexpr unsigned enoughWarps = 8;
  auto endsOverlap = [&](Operation &op) {
    return schedule.warps < enoughWarps ? isa<tt::ReduceOp, tt::ScanOp>(op)
                                        : combinesAcrossWarps(schedule, op);
  };
  if (schedule.target.isAmd() || llvm::none_of(*loop.getBody(), endsOverlap))
    return;
  Slice slice(loop, [&](Operation *op) {
    return isArithmetic(op) &&
           llvm::none_of(op->getResults(), [&](Value result) { return schedule.isHeld(result); });
  });
  SmallVector<mem::LoadOp> loads;
  for (mem::LoadOp load : loop.getOps<mem::LoadOp>()) {
    Slice larger = slice;
    if (load.getIsVolatile() || loop.isDefinedOutsideOfLoop(load.getOffset()) ||
        !larger.add({load.getArgument(), load.getOffset(), load.getMask()}) ||
        !larger.canSkipAhead(loop))
      continue;
    slice = std::move(larger);
    loads.push_back(load);
  }
  if (loads.empty())
    return;

  TileBuilder b(loop);
  Value programs = b.integer(b.getI64Type(), 1);
  for (tt::GridAxis axis : {tt::GridAxis::X, tt::GridAxis::Y, tt::GridAxis::Z})
    programs = b.createOrFold<arith::MulIOp>(
        b.resize(b.create<tt::GetNumProgramsOp>(b.getI32Type(), axis), 64, false), programs);
  Value isSmall = b.compare(arith::CmpIPredicate::ule, programs,
                            mostPrefetchingThreads >> schedule.threadBits());
  b.setInsertionPointToStart(loop.getBody());
  b.setInsertionPoint(b.create<scf::IfOp>(isSmall, false).thenYield());
  Lookahead lookahead(loop, slice);
  Trip trip = lookahead.after(b, lookahead.current(b), distance);
  b.setInsertionPoint(b.create<scf::IfOp>(trip.exists, false).thenYield());
  IRMapping mapping = lookahead.run(b, trip);
  for (mem::LoadOp load : loads)
    attribute::inherit(load,
                       b.create<sched::PrefetchOp>(mapping.lookupOrDefault(load.getArgument()),
                                                   mapping.lookupOrDefault(load.getOffset()),
                                                   mapping.lookupOrDefault(load.getMask()),
                                                   load.getElementType(), load.getAmong()));
}

/// A pin takes three instructions, so loads that start one after another have one behind the last.
void sharePins(Block &block) {
  Operation *previous = nullptr;
  for (Operation &op : block) {
    if (isArithmetic(&op))
      continue;
    bool isPinned = op.hasAttr(attribute::pinned);
    if (previous != nullptr && isPinned)
      attribute::mark(previous, attribute::sharesPin);
    previous = isPinned ? &op : nullptr;
  }
}

} // namespace

void pipelineLoads(const Schedule &schedule) {
  // A loop's body stays the same while the loop around it is replaced.
  SmallVector<Block *> bodies;
  schedule.function->walk([&](scf::ForOp loop) { bodies.push_back(loop.getBody()); });
  unsigned spare = schedule.products.empty() ? 0 : spareRegisters(schedule);
  for (Block *body : bodies) {
    auto loop = cast<scf::ForOp>(body->getParentOp());
    if (!schedule.products.empty()) {
      if (llvm::any_of(schedule.products, [&](tt::DotOp dot) { return loop->isAncestor(dot); }))
        startOneTripEarly(schedule, loop, spare);
      continue;
    }
    auto [loads, trips] = chooseGroup(schedule, loop);
    // The loads of a whole group have been started already.
    prefetch(schedule, loop, prefetchDistance + trips - 1);
    if (trips > 1) {
      auto [starts, slice] = splitAll(loop, loads);
      groupTrips(schedule, Lookahead(loop, slice), starts, trips);
    }
  }
  if (!bodies.empty())
    eraseDeadOperations(schedule.function);
  schedule.function->walk([](Block *block) { sharePins(*block); });
}

} // namespace nereid::gpu
