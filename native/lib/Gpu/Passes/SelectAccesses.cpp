// Settles the instructions of each access, now that it has its layout: how wide they are, and
// whether it goes skewed or in slabs.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Schedule/SharedTiles.h"
#include "Gpu/Transforms/Narrowness.h"
#include "Gpu/Transforms/SharedBudget.h"
#include "Gpu/Transforms/Slice.h"
#include "Gpu/Transforms/SplitLoad.h"
#include "Gpu/Transforms/TensorMaps.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// The most bytes that an instruction could move for the access.
unsigned widestFor(const Schedule &schedule, mem::AccessOpInterface access) {
  if (isa<mem::LoadOp, mem::StoreOp>(access))
    return chunkBytes;
  auto atomic = dyn_cast<mem::AtomicRMWOp>(*access);
  return atomic && atomic.getKind() == tt::RMWOp::FAdd
             ? schedule.target.floatAddBytes(access.getElementType())
             : 0;
}

void chooseWidth(const Schedule &schedule, mem::AccessOpInterface access) {
  const Coalescing &coalescing = schedule.coalescing();
  Layout layout{schedule.threadsOf(access), indexBits(access.getOffset())};
  if (access->hasAttr(attribute::skewed)) {
    attribute::setMap(access, attribute::vector, Skew(accessBytes(access), schedule.target).vector);
    return;
  }
  LinearMap vector(coalescing.vector(access, layout.threads));
  uint32_t repeats = coalescing.sharedBits(access);
  attribute::setMap(access, attribute::vector, vector);
  if (repeats != 0)
    attribute::setNumber(access, attribute::repeats, repeats);
  if (access->hasAttr(attribute::reason) || access->hasAttr(attribute::slabsByEngine) ||
      accessBytes(access) << vector.size() >= widestFor(schedule, access) ||
      (layout.registerBits() & ~vector.reach() & ~repeats) == 0)
    return;
  attribute::setText(access, attribute::reason,
                     coalescing.vector(access).size() > vector.size()
                         ? "a wider access would need a change of layout"
                         : whyNarrow(schedule, access));
}

/// A comparison of 64 bits takes two instructions and a predicate, which a gather has too few of.
bool isBetterCheckedTogether(const Schedule &schedule, mem::AccessOpInterface access) {
  constexpr unsigned fewestElements = 4;
  Layout layout{schedule.threadsOf(access), indexBits(access.getOffset())};
  // A branch would keep the assembler from overlapping products.
  return isa<mem::LoadOp, mem::StoreOp>(access) && schedule.checks(access) &&
         schedule.products.empty() && access.getKnownArgument() &&
         schedule.coalescing().run(access).empty() &&
         !resolveViews(access.getOffset()).source.getDefiningOp<arith::ExtSIOp>() &&
         layout.without(schedule.coalescing().sharedBits(access)).registerCount() >= fewestElements;
}

/// Threads that disagreed about a scalar, or a tile that is polled, could go different ways.
bool mayDisagree(const Schedule &schedule, mem::LoadOp load) {
  return (indexWidth(load) == 0 && !schedule.aliasing.readsConstantMemory(load)) ||
         (load.getIsVolatile() && schedule.threadsOf(load).ignored() != 0);
}

void makeSkewed(const Schedule &schedule, const Transfer &transfer) {
  Value box = transfer.createBox(schedule);
  if (auto load = dyn_cast<mem::LoadOp>(*transfer.access)) {
    splitLoad(load, box);
    return;
  }
  auto store = cast<mem::StoreOp>(*transfer.access);
  attribute::inherit(store, TileBuilder(store).create<sched::SkewedStoreOp>(
                                store.getArgument(), store.getOffset(), store.getMask(),
                                store.getValue(), box, ValueRange(), store.getCache(),
                                store.getEvict(), false, store.getAmong()));
  store.erase();
}

void storeInSlabs(const Schedule &schedule, Transfer transfer, uint64_t &spareBytes) {
  auto store = cast<mem::StoreOp>(*transfer.access);
  transfer.memoryAxis = transfer.sharedAxis = attribute::number(store, attribute::slabAxis);
  Slab slab(store, store.getValue(), transfer.memoryAxis);
  uint64_t room = spareBytes / (uint64_t{slab.bytes} * schedule.warps);
  if (room == 0)
    return;
  Value map =
      store->hasAttr(attribute::slabsByEngine) ? addMapForStore(schedule, transfer) : nullptr;
  // The more slabs the engine has at once, the sooner the warp can go on to its next program.
  Layout layout{schedule.threadsOf(store), indexBits(store.getValue())};
  unsigned slabs = !map ? 1
                        : std::min<unsigned>(llvm::bit_floor(room),
                                             layout.without(slab.indexBits()).registerCount());
  unsigned bytes = slab.bytes * slabs * schedule.warps;
  spareBytes -= bytes;

  // The engine reads the slabs after the store is over, so they last as long as the kernel.
  Value buffer = TileBuilder(&schedule.function->getRegion(0).front().front())
                     .create<sched::AllocOp>(1, bytes);
  Value box = transfer.createBox(schedule);
  TileBuilder b(store);
  sched::LocateOp at = map ? b.create<sched::LocateOp>(box, map, true) : nullptr;
  attribute::inherit(
      store, b.create<sched::SlabStoreOp>(store.getArgument(), store.getOffset(), store.getMask(),
                                          store.getValue(), box, buffer, map,
                                          at ? at.getColumn() : Value(), at ? at.getRow() : Value(),
                                          attribute::number(store, attribute::slabChunk), slabs,
                                          store.getCache(), store.getEvict(), store.getAmong()));
  store.erase();
}

} // namespace

void selectAccesses(const Schedule &schedule) {
  std::vector<Transfer> special;
  schedule.function->walk([&](mem::AccessOpInterface access) {
    if (!isa<mem::MemDialect>(access->getDialect()))
      return;
    chooseWidth(schedule, access);
    if (isBetterCheckedTogether(schedule, access))
      attribute::mark(access, attribute::checkedTogether);
    if (auto load = dyn_cast<mem::LoadOp>(*access); load && mayDisagree(schedule, load))
      attribute::mark(load, attribute::readByOne);
    if (access->hasAttr(attribute::skewed) || access->hasAttr(attribute::slabAxis))
      special.emplace_back(schedule, access);
  });
  if (special.empty())
    return;
  uint64_t spareBytes = spareSharedBytes(schedule);
  // Backwards, as a store's tile may be that of a load before it.
  for (const Transfer &transfer : llvm::reverse(special)) {
    if (transfer.access->hasAttr(attribute::skewed))
      makeSkewed(schedule, transfer);
    else
      storeInSlabs(schedule, transfer, spareBytes);
  }
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
