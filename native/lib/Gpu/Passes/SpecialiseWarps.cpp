// Hands the fetches that the copy engine moves, and gathers beside them, to warps of their own.
// These producer warps run a copy of the kernel's control flow and addresses, as far ahead as their
// rings of slots allow.
//
//     %a = sched.fetch ... by %map       producer: %slot = sched.acquire %ring
//     tt.dot %a, ...                               sched.load_boxes %ring[%slot] ...
//                                        consumer: %slot = sched.receive %ring
//                                                  %a = sched.read ...
//                                                  tt.dot %a, ...
//                                                  sched.release %ring[%slot]

#include "Analysis/Proven.h"
#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Gpu/Transforms/Fetching.h"
#include "Gpu/Transforms/Filling.h"
#include "Gpu/Transforms/Producer.h"
#include "Gpu/Transforms/SharedBudget.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

struct Ring {
  unsigned slotBytes = 0;
  /// Its barriers count the threads that gather, so its batches all do or all do not.
  bool gathers = false;
  bool servesLoop = false;
  bool allPublish = false;
  sched::RingOp op;
};

/// Whether the batch can wait until `fetch` too has been asked for.
bool canWaitFor(const Batch &batch, sched::FetchOp fetch) {
  if (batch.fetches.back()->getBlock() != fetch->getBlock())
    return false;
  for (Operation *op = batch.fetches.back(); op != fetch; op = op->getNextNode())
    if ((op->getNumRegions() != 0 && !isa<sched::FetchOp>(op)) || isa<tt::AssertOp>(op))
      return false;
  return llvm::all_of(batch.fetches, [&](sched::FetchOp earlier) {
    return fetch->isBeforeInBlock(usersInBlock(earlier).first);
  });
}

std::vector<Batch> findBatches(tt::FuncOp function) {
  std::vector<Batch> batches;
  function.walk([&](sched::FetchOp fetch) {
    if (!isProducers(fetch))
      return;
    if (batches.empty() || !canWaitFor(batches.back(), fetch))
      batches.push_back({.lastUser = fetch});
    Batch &batch = batches.back();
    batch.fetches.push_back(fetch);
    batch.offsets.push_back(batch.slot.add(placeFor(fetch)));
    if (Operation *last = usersInBlock(fetch).second; batch.lastUser->isBeforeInBlock(last))
      batch.lastUser = last;
  });
  return batches;
}

/// Loops that run one after the other use the same rings.
SmallVector<Ring> assignRings(MutableArrayRef<Batch> batches) {
  SmallVector<Ring> rings;
  for (auto [position, batch] : llvm::enumerate(batches)) {
    auto isFree = [&](unsigned ring) {
      return rings[ring].slotBytes == batch.slot.bytes() &&
             rings[ring].gathers == batch.gathers() &&
             llvm::none_of(batches.take_front(position), [&](const Batch &earlier) {
               return earlier.ring == ring && (earlier.parent()->isAncestor(batch.parent()) ||
                                               batch.parent()->isAncestor(earlier.parent()));
             });
    };
    while (batch.ring < rings.size() && !isFree(batch.ring))
      ++batch.ring;
    if (batch.ring == rings.size())
      rings.push_back({.slotBytes = batch.slot.bytes(), .gathers = batch.gathers()});
    rings[batch.ring].servesLoop |= !!batch.fetches.front()->getParentOfType<LoopLikeOpInterface>();
  }
  return rings;
}

/// False if the tile goes nowhere but from shared memory into `wgmma`.
bool isReadByThreads(Value tile, const Target &target) {
  return llvm::any_of(usersThroughViews(tile), [&](Operation *user) {
    auto dot = dyn_cast<tt::DotOp>(user);
    if (!dot || Product::unitOf(dot) != Product::Unit::WarpGroup)
      return true;
    Product product(dot, target);
    auto needsThreads = [&](const Matrix &operand) {
      return resolveViews(operand.tile).source == tile && !product.readsInPlace(operand);
    };
    return resolveViews(dot.getC()).source == tile || needsThreads(product.left) ||
           needsThreads(product.right);
  });
}

class Specialiser {
public:
  Specialiser(const Schedule &schedule, std::vector<Batch> found)
      : schedule(schedule), function(schedule.function), batches(std::move(found)),
        rings(assignRings(batches)) {}

  void run() {
    unsigned slots = chooseSlots();
    bool takesTurns = programsAreEquallyLong(function);
    // A program that ends can use its rings as scratch memory, but one that goes on cannot.
    bool isPersistent = !function->hasAttr(proven::oneWave) && fits(slots, true) &&
                        (takesTurns || gainsFromDrawing(slots));
    if (isPersistent)
      doubleLoneSlots(slots);
    createRoles(slots);
    if (isPersistent)
      attribute::mark(function, attribute::persistent);
    if (isPersistent && !takesTurns)
      attribute::mark(TileBuilder(roles).create<sched::RingOp>(1, sizeof(uint64_t)),
                      attribute::drawnPrograms);

    Slice slice = producerSlice(schedule, roles).value();
    for (const Batch &batch : batches)
      for (sched::FetchOp fetch : batch.fetches)
        slice.tryToInclude(fetch);
    roles.walk([&](LoopLikeOpInterface loop) {
      if (slice.contains(loop))
        attribute::mark(loop, attribute::joint);
    });
    IRMapping mapping;
    TileBuilder b(roles.getProducer().front().getTerminator());
    slice.clone(b, roles.getConsumer().front(), mapping);

    llvm::MapVector<Block *, SmallVector<Batch>> ofProducer;
    for (Batch copy : batches) {
      for (sched::FetchOp &fetch : copy.fetches)
        fetch = cast<sched::FetchOp>(mapping.lookup(fetch.getOperation()));
      ofProducer[copy.fetches.front()->getBlock()].push_back(copy);
    }
    SmallVector<sched::RingOp> ringOps = llvm::map_to_vector(rings, std::mem_fn(&Ring::op));
    for (const auto &inBlock : llvm::make_second_range(ofProducer))
      fillSlots(schedule, inBlock, ringOps);
    lookUpTiles(roles.getProducer());
    if (!isPersistent)
      freeRings();
    for (const Batch &batch : batches)
      consume(batch);
  }

private:
  bool threadsRead(const Batch &batch) const {
    return llvm::any_of(batch.fetches, [&](sched::FetchOp fetch) {
      return isReadByThreads(fetch, schedule.target);
    });
  }

  SharedBudget budgetFor(unsigned slots) const {
    SharedBudget budget(schedule);
    for (const Ring &ring : rings)
      budget.add(function, function,
                 uint64_t{ring.slotBytes} * (ring.servesLoop ? slots : loneSlots));
    budget.addFetches(slots);
    return budget;
  }

  /// With `comfortably`, there is room for scratch memory too.
  bool fits(unsigned slots, bool comfortably) const {
    constexpr unsigned barrierBytes = 1024;
    SharedBudget budget = budgetFor(slots);
    uint64_t withScratch = budget.peak() + (comfortably ? comfortableScratchBytes : 0);
    budget.addOperands();
    return std::max(budget.peak(), withScratch) + barrierBytes <= schedule.target.sharedBytes;
  }

  /// It hides a program's start, but the loop over programs takes registers.
  bool gainsFromDrawing(unsigned slots) const {
    return fillsProcessor(schedule, budgetFor(slots)) &&
           estimateRegisters(schedule) <= mostRegisters;
  }

  unsigned chooseSlots() const {
    unsigned slots = attribute::number(function, attribute::stages);
    if (slots != 0)
      return slots;
    // With one warp group, another program on the processor is worth more than a fourth slot.
    auto programs = [&](unsigned depth) {
      return schedule.target.sharedBytes / budgetFor(depth).peak();
    };
    slots = schedule.warps >= twoGroupsWarps ? 6 : programs(3) > programs(4) ? 3 : 4;
    // A lone program has only its own slots to hide the memory's latency with.
    if (function->hasAttr(proven::oneWave))
      slots = 8;
    while (slots > 1 && !fits(slots, slots > 2))
      --slots;
    return slots;
  }

  /// A second slot lets the next program's tile come while this one's is in use. It may take the
  /// place of a loop's slots, if those are many.
  void doubleLoneSlots(unsigned &slots) {
    constexpr unsigned deepEnough = 4;
    if (!fillsProcessor(schedule, budgetFor(slots)))
      return;
    loneSlots = 2;
    unsigned fewer = slots;
    while (fewer > deepEnough && !function->hasAttr(attribute::stages) && !fits(fewer, true))
      --fewer;
    if (fits(fewer, true))
      slots = fewer;
    else
      loneSlots = 1;
  }

  void createRoles(unsigned slots) {
    Block &body = function.getBody().front();
    Operation *first = &*llvm::find_if_not(body, llvm::IsaPred<sched::TensorMapOp>);
    TileBuilder b(first);
    b.setLoc(function.getLoc());
    // NVIDIA's sanitizer reports a race if a thread reads what another has published for a third.
    for (const Batch &batch : batches)
      rings[batch.ring].allPublish |= threadsRead(batch);
    for (Ring &ring : rings) {
      ring.op = b.create<sched::RingOp>(ring.servesLoop ? slots : loneSlots, ring.slotBytes);
      if (ring.allPublish)
        attribute::mark(ring.op, attribute::allPublish);
    }
    roles = b.create<sched::RolesOp>(producerWarps(schedule));
    for (Region &role : roles->getRegions()) {
      b.createBlock(&role);
      b.create<sched::YieldOp>(ValueRange());
    }
    Block &consumer = roles.getConsumer().front();
    consumer.getOperations().splice(consumer.begin(), body.getOperations(), first->getIterator(),
                                    body.getTerminator()->getIterator());
  }

  void freeRings() {
    Block &consumer = roles.getConsumer().front();
    for (auto [number, ring] : llvm::enumerate(rings)) {
      Operation *last = nullptr;
      for (const Batch &batch : batches) {
        Operation *user = consumer.findAncestorOpInBlock(*batch.lastUser);
        if (batch.ring == number && (last == nullptr || last->isBeforeInBlock(user)))
          last = user;
      }
      TileBuilder(last->getNextNode()).create<sched::FreeOp>(ring.op);
    }
  }

  void consume(const Batch &batch) const {
    Value ring = sched::RingOp(rings[batch.ring].op);
    Value slot = TileBuilder(batch.fetches.front()).create<sched::ReceiveOp>(ring);
    if (batch.gathers())
      TileBuilder(batch.fetches.front()).create<sched::FenceOp>();
    // The ring's barrier does not keep the engine's next write behind a thread's own reads.
    bool fenced = threadsRead(batch);
    TileBuilder b(batch.lastUser);
    b.setInsertionPointAfter(batch.lastUser);
    b.create<sched::ReleaseOp>(ring, slot, b.integer(b.getI1Type(), 1), fenced);
    for (auto [fetch, offset] : llvm::zip_equal(batch.fetches, batch.offsets))
      replaceByRead(fetch, ring, slot, offset, fetch);
  }

  const Schedule &schedule;
  tt::FuncOp function;
  std::vector<Batch> batches;
  SmallVector<Ring> rings;
  /// Of each ring that serves no loop.
  unsigned loneSlots = 1;
  sched::RolesOp roles;
};

} // namespace

void specialiseWarps(const Schedule &schedule) {
  std::vector<Batch> batches = findBatches(schedule.function);
  if (batches.empty())
    return;
  Specialiser(schedule, std::move(batches)).run();
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
