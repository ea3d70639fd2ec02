// Schedules the fetches that threads make, so that a tile is on its way long before it is used.
//
// A loop gets a ring of slots. Each trip waits for its own slot, and starts to fill that of a later
// trip; the first are filled before the loop, and before any product ahead of it. Any other fetch
// gets a buffer of its own, and starts as early in its block as shared memory allows.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Gpu/Transforms/Fetching.h"
#include "Gpu/Transforms/Lookahead.h"
#include "Gpu/Transforms/SharedBudget.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

using namespace mlir;

namespace nereid::gpu {
namespace {

using Fetches = SmallVector<sched::FetchOp>;

/// About what a processor takes in during one round trip to memory.
constexpr unsigned latencyBytes = 96 * 1024;
/// That trip, when memory is busy.
constexpr unsigned latencyCycles = 1024;
/// A processor's multiplications in a cycle of `mma.sync`, times the bytes of an element.
constexpr unsigned bytesMultipliedByWarps = 2048;
constexpr unsigned doublesMultipliedInCycle = 64;
/// With fewer on a processor, a deeper ring gains less than the programs that it keeps out.
constexpr unsigned busyWarps = 8;
/// A ring that lags needs this many slots to have two trips under way.
constexpr unsigned fewestLaggingSlots = 4;

bool feedsWarpGroup(sched::FetchOp fetch) {
  return llvm::any_of(usersThroughViews(fetch), [](Operation *user) {
    auto dot = dyn_cast<tt::DotOp>(user);
    return dot && Product::unitOf(dot) == Product::Unit::WarpGroup;
  });
}

/// Whether a product of the loop could go on reading one of these tiles into the next trip.
bool gainsFromLag(const Schedule &schedule, scf::ForOp loop, const Fetches &fetches) {
  return llvm::any_of(loop.getOps<tt::DotOp>(), [&](tt::DotOp dot) {
    Product product(dot, schedule.target);
    auto isFetched = [&](Value tile) {
      return llvm::is_contained(fetches, resolveViews(tile).source.getDefiningOp());
    };
    return product.canOutlastTrip() && dot->hasOneUse() && isa<scf::YieldOp>(*dot->user_begin()) &&
           (isFetched(dot.getA()) || isFetched(dot.getB()));
  });
}

/// A trip's reads of shared memory cannot pass its copies, so the tensor cores wait while it works
/// out their addresses. A long trip can afford to start them later, behind the product given here.
Operation *productToCopyUnder(const Schedule &schedule, Block &trip) {
  auto dots = trip.getOps<tt::DotOp>();
  uint64_t cycles = 0;
  for (tt::DotOp dot : dots) {
    unsigned bytes = elementBytes(dot.getA());
    if (Product::unitOf(dot) == Product::Unit::Warp)
      cycles += (shapeOf(dot).back() << indexWidth(dot.getA())) /
                (bytes == 8 ? doublesMultipliedInCycle : bytesMultipliedByWarps / bytes);
  }
  return schedule.target.hasAsyncCopy() && cycles > latencyCycles ? *dots.begin() : nullptr;
}

class CopyPipeliner {
public:
  explicit CopyPipeliner(const Schedule &schedule) : schedule(schedule), budget(schedule) {
    schedule.function->walk([&](sched::FetchOp fetch) {
      if (fetch.getAhead())
        loops[loopAround(fetch).getBody()].push_back(fetch);
      else
        blocks[fetch->getBlock()].push_back(fetch);
    });
  }

  void run() {
    unsigned slots = chooseSlots();
    budget.addFetches(slots);
    budget.addOperands();
    for (auto &[block, fetches] : blocks)
      for (sched::FetchOp fetch : fetches)
        starts[fetch] = earliestStart(fetch);
    for (auto &[body, fetches] : loops)
      starts[body->getParentOp()] = productBefore(body->getParentOp(), fetches, slots);
    for (auto &[block, fetches] : blocks)
      scheduleInBlock(fetches);
    for (auto &[body, fetches] : loops)
      pipeline(cast<scf::ForOp>(body->getParentOp()), fetches, slots);
  }

private:
  unsigned chooseSlots() const {
    if (unsigned asked = attribute::number(schedule.function, attribute::stages))
      return asked;
    auto peakWith = [&](unsigned slots, uint64_t scratch) {
      SharedBudget trial = budget;
      trial.addFetches(slots);
      uint64_t withScratch = trial.peak() + scratch;
      trial.addOperands();
      return std::max(trial.peak(), withScratch);
    };
    uint64_t all = schedule.target.sharedBytes;
    uint64_t stage = peakWith(2, 0) - peakWith(1, 0);
    unsigned slots = !schedule.target.hasAsyncCopy() ? 2 : 4 * stage <= latencyBytes ? 4 : 3;
    for (const auto &[body, fetches] : loops) {
      if (gainsFromLag(schedule, cast<scf::ForOp>(body->getParentOp()), fetches)) {
        ++slots;
        break;
      }
    }
    while (slots > 3 && peakWith(slots, 0) > share)
      --slots;
    if (slots == 3 && peakWith(slots, 0) > std::max(share, all * schedule.warps / busyWarps))
      --slots;
    while (slots > 1 && peakWith(slots, slots > 2 ? comfortableScratchBytes : 0) > all)
      --slots;
    return slots;
  }

  /// Starts the copy of a fetch, in its place. Gives the token.
  Value startCopy(sched::FetchOp fetch, Value buffer, Value slot, unsigned offset,
                  Value guard) const {
    TileBuilder b(fetch);
    return createStartCopy(b, fetch,
                           b.create<sched::PlaceOp>(placeFor(fetch), buffer, slot, offset), guard,
                           copyLayout(fetch, schedule.threadBits()));
  }

  void commit(TileBuilder &b) const {
    if (schedule.target.hasAsyncCopy())
      b.create<sched::CommitCopiesOp>();
  }

  void wait(TileBuilder &b, unsigned pending, bool forWarpGroups) const {
    if (schedule.target.hasAsyncCopy())
      b.create<sched::WaitCopiesOp>(pending);
    if (forWarpGroups)
      b.create<sched::FenceOp>();
    b.create<mem::BarrierOp>();
  }

  bool isMovable(Operation *op) const {
    return (isArithmetic(op) && !isa<tt::DotOp>(op)) ||
           (isa<mem::LoadOp>(op) && schedule.aliasing.readsConstantMemory(op));
  }

  /// The earliest product under which a loop's first copies can run, or null. A wait for another
  /// fetch would wait for them too.
  Operation *productBefore(Operation *loop, const Fetches &fetches, unsigned slots) const {
    Slot contents;
    for (sched::FetchOp fetch : fetches)
      contents.add(placeFor(fetch));
    uint64_t bytes = uint64_t{contents.bytes()} * slotsFor(cast<scf::ForOp>(loop), slots);
    Operation *product = nullptr;
    for (Operation *op = loop->getPrevNode();
         op != nullptr && !schedule.function->hasAttr(attribute::frugal) &&
         (isArithmetic(op) || isMovable(op)) && budget.peak(op, op) + bytes <= share;
         op = op->getPrevNode()) {
      if (isa<tt::DotOp>(op))
        product = op;
      if (llvm::any_of(op->getOperands(), [](Value operand) {
            return resolveViews(operand).source.getDefiningOp<sched::FetchOp>();
          }))
        break;
    }
    return product;
  }

  /// The operation before which a fetch can start. It takes its addresses along.
  Operation *earliestStart(sched::FetchOp fetch) {
    uint64_t room =
        std::min<uint64_t>(share, schedule.target.sharedBytes - comfortableScratchBytes);
    if (schedule.function->hasAttr(attribute::frugal))
      room = 0;
    uint64_t bytes = bytesOf(placeFor(fetch));
    llvm::DenseSet<Operation *> needed;
    auto need = [&](Operation *user) {
      for (Value operand : user->getOperands())
        needed.insert(operand.getDefiningOp());
    };
    need(fetch);
    Operation *start = fetch;
    for (Operation *op = fetch->getPrevNode(); op != nullptr; op = op->getPrevNode()) {
      // An assertion may be what keeps the access in bounds. Copies keep their order.
      if ((needed.contains(op) && !isMovable(op)) ||
          op->walk([](tt::AssertOp) { return WalkResult::interrupt(); }).wasInterrupted() ||
          budget.peak(op, op) + bytes > room)
        break;
      if (needed.contains(op))
        need(op);
      start = op;
      if (op == latestStart)
        break;
    }
    if (start != fetch)
      budget.add(start, fetch->getPrevNode(), bytes);
    return latestStart = start;
  }

  /// An operation and all that it needs from `position` on, in order.
  static SmallVector<Operation *> withSources(Operation *op, Operation *position) {
    llvm::SetVector<Operation *> found;
    found.insert(op);
    for (size_t next = 0; next < found.size(); ++next)
      found[next]->walk([&](Operation *user) {
        for (Value operand : user->getOperands())
          if (Operation *source = operand.getDefiningOp();
              source != nullptr && source->getBlock() == position->getBlock() &&
              !source->isBeforeInBlock(position))
            found.insert(source);
      });
    auto inOrder = found.takeVector();
    llvm::sort(inOrder, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
    return inOrder;
  }

  void startUnder(Operation *product, Operation *prologue, Operation *ring) const {
    SmallVector<Operation *> moved = withSources(prologue, product);
    if (llvm::all_of(moved,
                     [&](Operation *op) { return op == prologue || op == ring || isMovable(op); }))
      for (Operation *op : moved)
        op->moveBefore(product);
  }

  void scheduleInBlock(const Fetches &fetches) {
    // The buffers mark the starts, as the operations there may move.
    SmallVector<sched::AllocOp> buffers;
    for (sched::FetchOp fetch : fetches) {
      TileBuilder b(starts.at(fetch));
      b.setLoc(fetch.getLoc());
      Slot slot;
      slot.add(placeFor(fetch));
      buffers.push_back(b.create<sched::AllocOp>(1, slot.bytes()));
    }
    SmallVector<Operation *> commits;
    for (auto [fetch, buffer] : llvm::zip_equal(fetches, buffers)) {
      TileBuilder b(fetch);
      Value token =
          startCopy(fetch, buffer, b.zero(b.getI32Type()), 0, b.integer(b.getI1Type(), 1));
      auto finish = b.create<sched::FinishCopyOp>(token);
      b.setInsertionPointAfter(buffer);
      commits.push_back(b.create<sched::CommitCopiesOp>());
      for (Operation *op : withSources(finish, commits.back()))
        op->moveBefore(commits.back());
    }

    auto byFirstUse = llvm::to_vector(llvm::seq(fetches.size()));
    auto firstUser = [&](size_t number) {
      return usersInBlock(sched::FetchOp(fetches[number])).first;
    };
    llvm::stable_sort(byFirstUse, [&](size_t a, size_t b) {
      return firstUser(a)->isBeforeInBlock(firstUser(b));
    });
    bool feedsGroups = llvm::any_of(fetches, feedsWarpGroup);
    size_t arrived = 0;
    for (const size_t &number : byFirstUse) {
      sched::FetchOp fetch = fetches[number];
      auto [first, last] = usersInBlock(fetch);
      TileBuilder b(first);
      if (number >= arrived) {
        // One wait serves the tiles that are first used together.
        size_t started = llvm::count_if(
            commits, [&, first](Operation *commit) { return commit->isBeforeInBlock(first); });
        for (const size_t *other = &number; other != byFirstUse.end() && *other < started &&
                                            isUsedAlongWith(firstUser(*other), first);
             ++other)
          arrived = std::max(arrived, *other + 1);
        wait(b, started - arrived, feedsGroups);
      }
      TileBuilder(last->getNextNode()).create<sched::FreeOp>(buffers[number]);
      replaceByRead(fetch, buffers[number], b.zero(b.getI32Type()), 0, first);
    }
  }

  /// Whether only arithmetic lies between the two, so that a wait in between would hide little.
  static bool isUsedAlongWith(Operation *later, Operation *first) {
    for (Operation *op = first; op != later; op = op->getNextNode())
      if (isa<tt::DotOp, LoopLikeOpInterface>(op))
        return false;
    return true;
  }

  void pipeline(scf::ForOp loop, const Fetches &fetches, unsigned most) {
    Block *body = loop.getBody();
    unsigned slots = slotsFor(loop, most);
    bool holdsAllTrips = constantTrips(loop) && *constantTrips(loop) <= slots;
    bool lags =
        !holdsAllTrips && slots >= fewestLaggingSlots && gainsFromLag(schedule, loop, fetches);
    unsigned distance = holdsAllTrips ? slots : slots - (lags ? 2 : 1);

    Slice slice = aheadSlice(schedule, loop);
    Slot contents;
    SmallVector<unsigned> offsets;
    for (sched::FetchOp fetch : fetches) {
      slice.tryToInclude(fetch);
      offsets.push_back(contents.add(placeFor(fetch)));
    }
    Lookahead lookahead(loop, slice);
    TileBuilder before(loop);
    Value ring = before.create<sched::AllocOp>(slots, contents.bytes(), lags);
    TileBuilder(loop->getNextNode()).create<sched::FreeOp>(ring);
    // Turns the copied fetches into copies, which `b` finishes unless they are under a branch.
    auto fill = [&](TileBuilder &b, const IRMapping &mapping, Value slot, Value exists) {
      for (auto [original, offset] : llvm::zip_equal(fetches, offsets)) {
        auto fetch = cast<sched::FetchOp>(mapping.lookup(sched::FetchOp(original).getOperation()));
        Value token = startCopy(fetch, ring, slot, offset, exists);
        OpBuilder finish = fetch->getBlock() == b.getBlock() ? OpBuilder(b) : OpBuilder(fetch);
        finish.create<sched::FinishCopyOp>(fetch.getLoc(), token);
        fetch.erase();
      }
      commit(b);
    };
    auto number = [&](TileBuilder &b, unsigned value) { return b.integer(b.getI32Type(), value); };

    Trip upcoming = lookahead.first(before);
    if (distance != 0) {
      auto prologue = before.create<scf::ForOp>(number(before, 0), number(before, distance),
                                                number(before, 1), upcoming.values());
      attribute::mark(prologue, attribute::rolled);
      OpBuilder::atBlockEnd(prologue.getBody())
          .create<scf::YieldOp>(loop.getLoc(), prologue.getRegionIterArgs());
      TileBuilder b(prologue.getBody()->getTerminator());
      Trip trip = Trip::of(prologue.getRegionIterArgs());
      fill(b, lookahead.run(b, trip), prologue.getInductionVar(), prologue.getRegionIterArg(0));
      passOn(prologue.getRegionIterArgs(), trip.values());
      upcoming = Trip::of(prologue.getResults());
      if (Operation *product = starts.at(loop))
        startUnder(product, prologue, ring.getDefiningOp());
    }

    SmallVector<Value> cursors = carry(body, {number(before, 0), number(before, distance % slots)});
    TileBuilder top(&body->front());
    TileBuilder end(body->getTerminator());
    bool feedsGroups = llvm::any_of(fetches, feedsWarpGroup);
    if (distance == 0) {
      top.create<mem::BarrierOp>();
      Trip trip = lookahead.current(top);
      Value always = trip.exists;
      fill(top, lookahead.run(top, trip), cursors[0], always);
      wait(top, 0, feedsGroups);
    } else {
      // The same barrier says that everyone is done with the slot that is filled next.
      wait(top, distance - 1, feedsGroups);
      if (holdsAllTrips) {
        commit(end);
      } else {
        if (Operation *product = distance > 1 ? productToCopyUnder(schedule, *body) : nullptr)
          top.setInsertionPointAfter(product);
        auto [mapping, exists] = lookahead.runAhead(top, distance, upcoming);
        // An asynchronous copy leaves only its slow way to finish. That branch costs the fewest
        // registers here, and at the trip's end it would hold the commit back.
        fill(schedule.target.hasAsyncCopy() && !feedsGroups ? top : end, mapping, cursors[1],
             exists);
      }
    }
    for (Value cursor : cursors) {
      Value next = end.apply<arith::AddIOp>(cursor, 1);
      passOn(cursor,
             end.select(end.compare(arith::CmpIPredicate::eq, next, slots), number(end, 0), next));
    }
    for (auto [fetch, offset] : llvm::zip_equal(fetches, offsets))
      replaceByRead(fetch, ring, cursors[0], offset, fetch);
  }

  const Schedule &schedule;
  SharedBudget budget;
  const uint64_t share = fairShare(schedule);
  /// By the loop's body, and by the fetches' own block.
  llvm::MapVector<Block *, Fetches> loops;
  llvm::MapVector<Block *, Fetches> blocks;
  /// By the fetch, or by the loop.
  llvm::DenseMap<Operation *, Operation *> starts;
  Operation *latestStart = nullptr;
};

} // namespace

void pipelineCopies(const Schedule &schedule) {
  if (schedule.products.empty())
    return;
  CopyPipeliner(schedule).run();
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
