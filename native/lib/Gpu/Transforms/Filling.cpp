#include "Gpu/Transforms/Filling.h"

#include "Analysis/Views.h"
#include "Gpu/Transforms/Lookahead.h"
#include "Gpu/Transforms/Producer.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// The part of a loop of the producer that some values need.
Slice sliceFor(scf::ForOp loop, ValueRange values) {
  Slice slice(loop, [](Operation *) { return true; });
  slice.add(values);
  return slice;
}

bool canTabulate(scf::ForOp loop, const Slice &slice) {
  WalkResult walk = loop.getBody()->walk([](Operation *op) {
    return isa<LoopLikeOpInterface, tt::AssertOp>(op) ? WalkResult::interrupt()
                                                      : WalkResult::advance();
  });
  return !walk.wasInterrupted() && slice.canSkipAhead(loop);
}

bool onlyFeedsEngine(scf::ForOp loop, ArrayRef<Batch> inBody) {
  return llvm::none_of(inBody, std::mem_fn(&Batch::gathers)) &&
         llvm::all_of(*loop.getBody(), [](Operation &op) {
           return isa<sched::FetchOp>(op) || op.getNumRegions() == 0;
         });
}

void locate(TileBuilder &b, const Batch &batch, const IRMapping &mapping,
            SmallVectorImpl<Value> &positions) {
  for (sched::FetchOp fetch : batch.byEngine())
    llvm::append_range(positions, b.create<sched::LocateOp>(mapping.lookupOrDefault(fetch.getBox()),
                                                            fetch.getMap())
                                      .getResults());
}

/// `positions` has each tile's column and row.
Value anyIsUnmapped(TileBuilder &b, ArrayRef<Value> positions) {
  Value anyColumn = b.zero(b.getI32Type());
  for (size_t column = 0; column < positions.size(); column += 2)
    anyColumn = b.createOrFold<arith::OrIOp>(positions[column], anyColumn);
  return b.compare(arith::CmpIPredicate::slt, anyColumn, 0);
}

/// Each branch costs a lone warp dozens of cycles, and a small tile is used up in a few hundred.
/// So the trips that neither renew the table nor fall back on threads get a loop of their own.
void foresee(Value mappedLanes, Value lane) {
  Operation *renewal = mappedLanes.getDefiningOp();
  attribute::mark(renewal, attribute::exceptional);
  TileBuilder b(renewal->getBlock()->getTerminator());
  // No bit follows the last lane's.
  Value later = b.create<arith::ShRUIOp>(mappedLanes, lane);
  b.create<sched::ForeseeOp>(
      b.compare(arith::CmpIPredicate::ne, b.apply<arith::AndIOp>(later, 2), 0));
}

/// The first warp has waited for the slot, and is to publish it.
void gather(TileBuilder &b, const Schedule &schedule, Value ring, Value slot,
            ArrayRef<std::pair<sched::FetchOp, Value>> tiles) {
  if (tiles.empty())
    return;
  b.create<mem::BarrierOp>();
  for (auto [fetch, place] : tiles)
    gatherInProducer(b, schedule, fetch, place);
  b.create<sched::ExpectCopiesOp>(ring, slot);
  b.create<mem::BarrierOp>();
}

void createCopy(TileBuilder &b, sched::FetchOp fetch, Value place, IRMapping &mapping) {
  auto now = [&](Value value) { return mapping.lookupOrDefault(value); };
  bool isVerbatim = fetch.getConversion().empty() && fetch.getSharedAxis() == fetch.getAxis();
  b.setLoc(fetch.getLoc());
  auto copy = b.create<sched::CopyOp>(
      now(fetch.getArgument()), now(fetch.getOffset()), now(fetch.getMask()), place,
      fetch.getBoxed() && isVerbatim ? now(fetch.getBox()) : nullptr, fetch.getElement(),
      fetch.getAxis(), isVerbatim ? fetch.getBytes() : accessBytes(fetch), fetch.getAmong());
  attribute::inherit(fetch, copy);
  fetch.getConversion().cloneInto(&copy.getConversion(), mapping);
  auto map = fetch.getMap().getDefiningOp<sched::TensorMapOp>();
  attribute::setText(copy, attribute::standsInFor,
                     !map.getRepack()      ? "TMA"
                     : map.getTransposes() ? "TMA, from a transposed copy"
                     : map.getConverts()   ? "TMA, from a widened copy"
                                           : "TMA, from a copy with aligned rows");
}

/// Gives the branch in which threads move what the engine cannot.
scf::IfOp fill(TileBuilder &b, const Schedule &schedule, const Batch &batch, sched::RingOp ring,
               ArrayRef<Value> positions, const std::optional<Lookahead> &lookahead) {
  Value slot = b.create<sched::AcquireOp>(ring);
  SmallVector<Value> places, maps, columns, rows;
  SmallVector<std::pair<sched::FetchOp, Value>> gathers;
  for (auto [tile, offset] : llvm::zip_equal(batch.fetches, batch.offsets)) {
    sched::FetchOp fetch = tile;
    Value place = b.create<sched::PlaceOp>(placeFor(fetch), ring, slot, offset);
    if (fetch.getGathered()) {
      gathers.emplace_back(fetch, place);
      continue;
    }
    columns.push_back(positions[2 * places.size()]);
    rows.push_back(positions[2 * places.size() + 1]);
    places.push_back(place);
    maps.push_back(fetch.getMap());
  }
  gather(b, schedule, ring, slot, gathers);
  auto branchIfUnmapped = [&](ArrayRef<Value> some) {
    auto branch = b.create<scf::IfOp>(anyIsUnmapped(b, some), true);
    attribute::mark(branch, attribute::unlikely);
    return std::pair(TileBuilder(branch.thenYield()), TileBuilder(branch.elseYield()));
  };
  auto [mixed, byEngine] = branchIfUnmapped(positions);
  byEngine.create<sched::LoadBoxesOp>(ring, slot, places, maps, columns, rows, ValueRange(), true);

  // The producer's other warps are there for this rare case.
  b = mixed;
  IRMapping mapping;
  if (lookahead) {
    Trip trip = lookahead->current(b);
    mapping = lookahead->run(b, trip);
  }
  b.create<mem::BarrierOp>();
  for (auto [number, tile] : llvm::enumerate(batch.byEngine())) {
    auto [byThreads, alone] = branchIfUnmapped(positions.slice(2 * number, 2));
    createCopy(byThreads, tile, places[number], mapping);
    alone.create<sched::LoadBoxesOp>(ring, slot, places[number], maps[number], columns[number],
                                     rows[number], ValueRange(), false);
  }
  b.create<sched::CommitCopiesOp>();
  b.create<sched::WaitCopiesOp>(0);
  b.create<sched::FenceOp>();
  if (!ring->hasAttr(attribute::allPublish))
    b.create<mem::BarrierOp>();
  return cast<scf::IfOp>(b.create<sched::PublishOp>(ring, slot)->getParentOp());
}

} // namespace

// Working out where a tile lies takes a lone warp longer than the tensor cores take to use the
// tile. So where it can, each lane of the producer does that for another trip.
void fillSlots(const Schedule &schedule, ArrayRef<Batch> batches, ArrayRef<sched::RingOp> rings) {
  Block *block = batches.front().fetches.front()->getBlock();
  auto loop = dyn_cast<scf::ForOp>(block->getParentOp());
  SmallVector<Value> needed;
  for (const Batch &batch : batches)
    for (sched::FetchOp fetch : batch.byEngine())
      llvm::append_range(needed, fetch->getOperands());
  std::optional<Lookahead> lookahead;
  if (loop && canTabulate(loop, sliceFor(loop, needed)))
    lookahead.emplace(loop, sliceFor(loop, needed));

  bool foresees = lookahead && onlyFeedsEngine(loop, batches);
  SmallVector<Value> table;
  Value lane;
  if (lookahead) {
    TileBuilder b(&block->front());
    std::tie(table, lane) = lookahead->tabulate(b, 1, [&](const IRMapping &mapping) {
      SmallVector<Value> positions;
      for (const Batch &batch : batches)
        locate(b, batch, mapping, positions);
      if (foresees)
        positions.push_back(
            b.create<sched::BallotOp>(b.apply<arith::XOrIOp>(anyIsUnmapped(b, positions), 1)));
      return positions;
    });
  }
  const auto *entry = table.begin();
  for (const Batch &batch : batches) {
    TileBuilder b(batch.fetches.back());
    SmallVector<Value> positions;
    if (!lookahead)
      locate(b, batch, IRMapping(), positions);
    while (positions.size() < 2 * batch.byEngine().size())
      positions.push_back(b.create<sched::ReadLaneOp>(*entry++, lane));
    scf::IfOp fallback = fill(b, schedule, batch, rings[batch.ring], positions, lookahead);
    if (foresees)
      attribute::mark(fallback, attribute::exceptional);
  }
  if (foresees)
    foresee(table.back(), lane);
}

} // namespace nereid::gpu
