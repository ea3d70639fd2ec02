// Picks the loads that go to shared memory rather than to registers, and who moves each: the copy
// engine or the threads. Such a load becomes a `sched.fetch`. It takes no registers while it is
// under way, so later passes can start it long before its tile is needed.

#include "Analysis/Views.h"
#include "Dialect/Padding.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/Product.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Gpu/Transforms/Fetching.h"
#include "Gpu/Transforms/Narrowness.h"
#include "Gpu/Transforms/Occupancy.h"
#include "Gpu/Transforms/Producer.h"
#include "Gpu/Transforms/SharedBudget.h"
#include "Gpu/Transforms/TensorMaps.h"
#include "Layout/SharedLayout.h"

#include <deque>

using namespace mlir;

namespace nereid::gpu {
namespace {

/// With its producer, a larger program would pass the limit on threads.
constexpr unsigned maxConsumerWarps = 16;
/// A processor's multiplications in a cycle of `wgmma`, times the bytes of an element.
constexpr unsigned bytesMultipliedInCycle = 4096;
/// About what a load from the cache takes.
constexpr unsigned memoryCycles = 512;
/// A producer cannot fill a slot in so few.
constexpr unsigned producerCycles = 128;
constexpr unsigned feedsNoProduct = UINT_MAX;

struct Candidate {
  mem::LoadOp load() const { return cast<mem::LoadOp>(*transfer.access); }
  bool isInLoop() const { return load()->getParentOfType<LoopLikeOpInterface>() != nullptr; }

  Transfer transfer;
  /// The operations with several operands between it and a product.
  unsigned distance = 0;
  bool runsAhead = false;
  Value map;
  bool isGathered = false;
  /// Why the copy engine does not move it.
  std::string reason;
};

/// For each tile that an operand of a product is computed from.
llvm::DenseMap<Value, unsigned> distancesToProducts(const Schedule &schedule) {
  llvm::DenseMap<Value, unsigned> distances;
  std::deque<std::pair<Value, unsigned>> pending;
  for (tt::DotOp dot : schedule.products)
    pending.insert(pending.end(), {{dot.getA(), 0}, {dot.getB(), 0}});
  while (!pending.empty()) {
    auto [tile, distance] = pending.front();
    pending.pop_front();
    Operation *op = tile.getDefiningOp();
    if (!isTile(tile) || !distances.try_emplace(tile, distance).second || op == nullptr)
      continue;
    if (!isPointwise(op) && !viewOf(tile))
      continue;
    for (Value operand : op->getOperands())
      if (op->getNumOperands() == 1 && !isa<tt::BroadcastOp>(op))
        pending.emplace_front(operand, distance);
      else
        pending.emplace_back(operand, distance + 1);
  }
  return distances;
}

bool padsWithZeros(mem::LoadOp load) {
  Value other = resolveViews(load.getOther()).source;
  return matchPattern(other, m_Zero()) || matchPattern(other, m_PosZeroFloat()) ||
         matchPattern(load.getMask(), m_One());
}

StringRef whyNotFetched(const Schedule &schedule, mem::LoadOp load) {
  if (!schedule.aliasing.readsConstantMemory(load) || !load.getKnownArgument())
    return "the kernel may write what it reads here, so it is not fetched ahead";
  return usersInBlock(load).second == load->getBlock()->getTerminator()
             ? "the tile is carried out of its loop or branch"
             : "";
}

/// Whether a loop would read the tile from shared memory again and again, and not only with
/// `wgmma`.
bool isBetterInRegisters(const Schedule &schedule, const Candidate &candidate) {
  Operation *loop = candidate.load()->getParentOfType<LoopLikeOpInterface>();
  return llvm::any_of(usersThroughViews(candidate.load()), [&](Operation *user) {
    auto dot = dyn_cast<tt::DotOp>(user);
    return user->getParentOfType<LoopLikeOpInterface>() != loop &&
           !(dot && Product::unitOf(dot) == Product::Unit::WarpGroup);
  });
}

class CopySelector {
public:
  explicit CopySelector(const Schedule &schedule) : schedule(schedule) {}

  void run() {
    findCandidates();
    keepThoseThatFit();
    if (schedule.target.hasCopyEngine())
      offerToEngine();
    llvm::erase_if(candidates, [&](const Candidate &candidate) {
      return !candidate.map && !candidate.isGathered && !suitsThreads(candidate);
    });
    for (Candidate &candidate : candidates)
      if (candidate.reason.empty() && !candidate.map && bytesAtOnce(candidate) < chunkBytes)
        candidate.reason = whyNarrow(schedule, candidate.load());
    for (Candidate &candidate : candidates)
      createFetch(candidate);
    for (Candidate &candidate : candidates)
      replaceLoad(candidate);
  }

private:
  static void decline(const Candidate &candidate, StringRef reason) {
    if (candidate.distance != feedsNoProduct)
      attribute::setText(candidate.load(), attribute::reason, reason);
  }

  void findCandidates() {
    llvm::DenseMap<Value, unsigned> distances = distancesToProducts(schedule);
    llvm::SetVector<Value> addresses = addressTiles(schedule.function);
    llvm::DenseSet<Operation *> withProducts;
    for (tt::DotOp dot : schedule.products)
      withProducts.insert(scopeOf(dot));
    schedule.function->walk([&](mem::LoadOp load) {
      auto found = distances.find(load);
      unsigned distance = found != distances.end() ? found->second : feedsNoProduct;
      // A vector takes so few registers that `pipelineLoads` can start it early.
      bool isMatrix = llvm::count_if(shapeOf(load), [](int64_t size) { return size > 1; }) > 1;
      if (!isMatrix || addresses.contains(load) ||
          (distance != 0 && !withProducts.contains(scopeOf(load))))
        return;
      if (StringRef reason = whyNotFetched(schedule, load); reason.empty())
        candidates.push_back({.transfer = Transfer(schedule, load), .distance = distance});
      else if (distance != feedsNoProduct)
        attribute::setText(load, attribute::reason, reason);
    });
    // Only now, so that it knows the scalars of the boxes.
    const Coalescing &coalescing = schedule.coalescing();
    for (Candidate &candidate : candidates) {
      candidate.transfer.measure(coalescing);
      if (scf::ForOp loop = loopAround(candidate.load()))
        candidate.runsAhead = canRunAhead(candidate, loop);
    }
    llvm::erase_if(candidates, [&](const Candidate &candidate) {
      return candidate.distance != 0 && (coalescing.sharedBits(candidate.load()) != 0 ||
                                         bytesAtOnce(candidate) < minAsyncCopyBytes);
    });
  }

  static Operation *scopeOf(Operation *op) { return op->getParentOfType<LoopLikeOpInterface>(); }

  bool canRunAhead(const Candidate &candidate, scf::ForOp loop) const {
    Slice slice = aheadSlice(schedule, loop);
    if (!joins(slice, candidate))
      return false;
    // A tile that another's address needs cannot wait in shared memory.
    return llvm::none_of(candidates, [&](const Candidate &other) {
      return &other != &candidate && slice.contains(other.load().getOperation());
    });
  }

  static bool joins(Slice &slice, const Candidate &candidate) {
    mem::LoadOp load = candidate.load();
    const std::optional<Box> &box = candidate.transfer.box;
    return slice.reach(load) && slice.add({load.getOffset(), load.getMask()}) &&
           (!box || slice.add(box->scalars()));
  }

  /// If the copy engine moves it.
  bool canBePacked(const Candidate &candidate) const {
    return padsWithZeros(candidate.load()) && whyNoTensorMap(candidate.transfer).empty() &&
           needsNoRoomForPadding(schedule, candidate.transfer);
  }

  /// A product's own operands always go there. Other tiles do while there is room, nearest first.
  void keepThoseThatFit() {
    SharedBudget budget(schedule);
    unsigned asked = attribute::number(schedule.function, attribute::stages);
    uint64_t all = schedule.target.sharedBytes -
                   std::min(schedule.target.sharedBytes, comfortableScratchBytes);
    uint64_t share = std::min(all, fairShare(schedule));
    bool isFrugal = schedule.function->hasAttr(attribute::frugal);
    auto ranked = llvm::to_vector(llvm::make_pointer_range(candidates));
    llvm::stable_sort(ranked, [](const Candidate *a, const Candidate *b) {
      return std::pair(a->distance, !a->isInLoop()) < std::pair(b->distance, !b->isInLoop());
    });
    llvm::DenseSet<Operation *> dropped;
    for (const Candidate *candidate : ranked) {
      Operation *first = candidate->load();
      Operation *last = usersInBlock(candidate->load()).second;
      sched::PlaceType place = candidate->transfer.place();
      uint64_t bytes =
          bytesOf(canBePacked(*candidate) ? packed(place, padding::liveShape(first)) : place);
      if (candidate->runsAhead) {
        first = last = loopAround(first);
        bytes *= slotsFor(cast<scf::ForOp>(first), asked != 0 ? asked : 2);
      }
      bool isNeeded = candidate->distance == 0 && candidate->isInLoop();
      uint64_t room = candidate->distance == feedsNoProduct ? share : all;
      if (isNeeded || (!isFrugal && budget.peak(first, last) + bytes <= room)) {
        budget.add(first, last, bytes);
        continue;
      }
      decline(*candidate, "shared memory has no room to fetch it ahead");
      dropped.insert(candidate->load());
    }
    llvm::erase_if(candidates,
                   [&](const Candidate &candidate) { return dropped.contains(candidate.load()); });
  }

  bool leavesRegistersForProducer() const {
    return std::min(estimateRegisters(schedule), mostRegisters) <=
           registersAtStart(schedule.threads() + schedule.target.warpSize());
  }

  StringRef whyNoProducer(const std::optional<Slice> &slice) const {
    if (schedule.target.hasWarpGroups && !schedule.usesWarpGroups)
      return "TMA is used only to feed wgmma";
    if (!schedule.target.hasWarpGroups && !leavesRegistersForProducer())
      return "TMA needs one more warp, and the tiles leave it no registers";
    if (schedule.warps > maxConsumerWarps)
      return "TMA is used with at most 16 warps";
    return slice ? "" : "a scalar assertion depends on the values of a tile";
  }

  /// A producer's warp group takes the registers of a second program. That program is worth more
  /// where it can fill the gaps between short products.
  bool gainsFromSecondProgram() const {
    if (!schedule.usesWarpGroups || schedule.warps < twoGroupsWarps)
      return false;
    uint64_t fetchedBytes = 0;
    for (const Candidate &candidate : candidates)
      if (candidate.isInLoop())
        fetchedBytes += bytesOf(candidate.transfer.place());
    if (residentPrograms(schedule, fetchedBytes / 4 >> schedule.threadBits()) < 2)
      return false;
    llvm::DenseMap<Operation *, uint64_t> cycles;
    for (tt::DotOp dot : schedule.products)
      cycles[scopeOf(dot)] += (uint64_t{elementBytes(dot.getA())} << indexWidth(dot.getA())) *
                              shapeOf(dot).back() / bytesMultipliedInCycle;
    llvm::DenseSet<Operation *> byEngine;
    for (const Candidate &candidate : candidates)
      if (candidate.reason.empty())
        byEngine.insert(candidate.load());
    WalkResult walk = schedule.function->walk([&](Operation *op) {
      Operation *loop = scopeOf(op);
      return loop != nullptr && cycles.contains(loop) && !byEngine.contains(op) &&
                     leavesGap(op, cycles[loop])
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    return walk.wasInterrupted();
  }

  /// Whether the tensor cores wait for an operation, in a loop that keeps them busy for `cycles`.
  bool leavesGap(Operation *op, uint64_t cycles) const {
    if (cycles >= memoryCycles)
      return false;
    if (auto access = dyn_cast<mem::AccessOpInterface>(op))
      return isTile(access.getOffset());
    bool computes = isPointwise(op) && schedule.isHeld(op->getResult(0));
    // Work between two products can run under the second, if there is a producer.
    auto isBeside = [&](tt::DotOp dot) { return scopeOf(dot) == scopeOf(op); };
    return (computes || (isa<tt::DotOp>(op) && cycles <= producerCycles)) &&
           llvm::count_if(schedule.products, isBeside) == 1;
  }

  void offerToEngine() {
    std::optional<Slice> slice = producerSlice(schedule, schedule.function);
    for (Candidate &candidate : candidates) {
      StringRef general = whyNoProducer(slice);
      candidate.reason = general.empty() ? whyNoMapForLoad(schedule, candidate.transfer) : general;
      if (!candidate.reason.empty())
        continue;
      if (Slice larger = *slice; !joins(larger, candidate))
        candidate.reason = "its addresses or its loop depend on the values of a tile";
    }
    // Producer warps pay only where a loop keeps them busy.
    auto isEligible = [](const Candidate &candidate) { return candidate.reason.empty(); };
    if (llvm::none_of(llvm::make_filter_range(candidates, isEligible),
                      [](const Candidate &candidate) { return candidate.isInLoop(); }))
      return;
    bool prefersCompany = gainsFromSecondProgram();
    for (Candidate &candidate : llvm::make_filter_range(candidates, isEligible)) {
      if (prefersCompany) {
        candidate.reason = "TMA's warps would keep a second program off the processor";
        continue;
      }
      // Its ring would last as long as the kernel.
      if (candidate.distance != 0 && !candidate.isInLoop())
        continue;
      // The padding is put in before any conversion.
      candidate.map = addMapForLoad(schedule, candidate.transfer, padsWithZeros(candidate.load()));
      if (!candidate.map)
        candidate.reason = "the launch has no room for another tensor map";
    }
    for (Candidate &candidate : candidates)
      candidate.isGathered = !candidate.map && suitsProducer(candidate, slice);
  }

  /// A whole warp group has time for an operand beside those of the engine. That spares the
  /// consumers a barrier in each trip.
  bool suitsProducer(const Candidate &candidate, std::optional<Slice> slice) const {
    auto isBeside = [&](const Candidate &other) {
      return other.map && other.load()->getBlock() == candidate.load()->getBlock();
    };
    return producerWarps(schedule) > 1 && candidate.distance == 0 && candidate.isInLoop() &&
           bytesAtOnce(candidate) == chunkBytes && llvm::any_of(candidates, isBeside) &&
           joins(*slice, candidate);
  }

  bool suitsThreads(const Candidate &candidate) const {
    bool isWide = bytesAtOnce(candidate) >= minAsyncCopyBytes;
    if (candidate.runsAhead && (isWide || candidate.transfer.box))
      return true;
    if (candidate.isInLoop())
      decline(candidate,
              candidate.runsAhead ? "its addresses are neither affine nor provably aligned"
              : loopAround(candidate.load()) ? "its addresses depend on what earlier trips compute"
                                             : "only loads in a counted loop are fetched ahead");
    return isWide && schedule.target.hasAsyncCopy() && !isBetterInRegisters(schedule, candidate);
  }

  static unsigned bytesAtOnce(const Candidate &candidate) {
    return std::max(candidate.transfer.boxBytes, candidate.transfer.laneBytes);
  }

  void createFetch(const Candidate &candidate) {
    const Transfer &transfer = candidate.transfer;
    mem::LoadOp load = candidate.load();
    // One test of a box stands for the checks of all its lanes, but takes a slow path along. For
    // the producer, lanes have the gain that they also serve where the box does not hold.
    bool boxed = transfer.boxBytes > transfer.laneBytes ||
                 (transfer.boxBytes == transfer.laneBytes && !candidate.map &&
                  !candidate.isGathered && schedule.checks(load));
    Value box = boxed || candidate.map ? transfer.createBox(schedule) : nullptr;
    TileBuilder b(load);
    auto fetch = b.create<sched::FetchOp>(
        transfer.tile.getType(), load.getArgument(), load.getOffset(), load.getMask(), box,
        candidate.map, transfer.sharedAxis, boxed, candidate.runsAhead, candidate.isGathered,
        load.getElementType(), transfer.memoryAxis, bytesAtOnce(candidate), load.getAmong());
    attribute::inherit(load, fetch);
    attribute::setText(fetch, attribute::reason, candidate.reason);
    if (candidate.map && canBePacked(candidate))
      attribute::mark(fetch, attribute::packed);
    if (transfer.tile == load)
      return;
    Value element =
        b.createBlock(&fetch.getConversion())->addArgument(load.getElementType(), load.getLoc());
    for (Operation *conversion : transfer.conversions()) {
      Operation *copy = b.clone(*conversion);
      copy->setOperand(0, element);
      element = copy->getResult(0);
      element.setType(getElementTypeOrSelf(element));
    }
    b.create<sched::YieldOp>(element);
  }

  static void replaceLoad(Candidate &candidate) {
    mem::LoadOp load = candidate.load();
    Value tile = load->getPrevNode()->getResult(0);
    if (!padsWithZeros(load))
      tile = TileBuilder(load).create<arith::SelectOp>(load.getMask(), tile, load.getOther());
    candidate.transfer.tile.replaceAllUsesWith(tile);
  }

  const Schedule &schedule;
  std::vector<Candidate> candidates;
};

} // namespace

void selectCopies(const Schedule &schedule) {
  if (schedule.products.empty())
    return;
  CopySelector(schedule).run();
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
