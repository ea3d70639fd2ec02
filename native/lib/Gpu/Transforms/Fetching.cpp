#include "Gpu/Transforms/Fetching.h"

#include "Analysis/Views.h"
#include "Gpu/Schedule/SharedTiles.h"

using namespace mlir;

namespace nereid::gpu {

Slice aheadSlice(const Schedule &schedule, scf::ForOp loop) {
  return {loop, [&schedule](Operation *op) {
            if (isa<mem::LoadOp>(op))
              return schedule.aliasing.readsConstantMemory(op);
            return isa<scf::IfOp>(op) || (isArithmetic(op) && !isa<tt::DotOp>(op));
          }};
}

LinearMap copyLayout(sched::FetchOp fetch, unsigned threadBits) {
  SmallVector<uint32_t> order = bitsAlong(shapeOf(fetch), fetch.getAxis());
  unsigned chunkBits = llvm::Log2_32(fetch.getBytes() / accessBytes(fetch));
  return Layout::blocked(ArrayRef(order).drop_front(chunkBits), 0, threadBits).threads;
}

sched::StartCopyOp createStartCopy(TileBuilder &b, sched::FetchOp fetch, Value place, Value guard,
                                   const LinearMap &threads) {
  auto copy = b.create<sched::StartCopyOp>(
      fetch.getArgument(), fetch.getOffset(), fetch.getMask(), place, guard,
      fetch.getBoxed() ? fetch.getBox() : nullptr, fetch.getElement(), fetch.getAxis(),
      fetch.getBytes(), fetch.getAmong());
  attribute::inherit(fetch, copy);
  attribute::setMap(copy, attribute::threads, threads);
  return copy;
}

static void moveViewsBefore(Value tile, Operation *position) {
  for (Operation *view : tile.getUsers()) {
    if (view->getBlock() != position->getBlock() || !view->isBeforeInBlock(position))
      continue;
    view->moveBefore(position);
    for (Value result : view->getResults())
      moveViewsBefore(result, position);
  }
}

void replaceByRead(sched::FetchOp fetch, Value buffer, Value slot, unsigned offset,
                   Operation *position) {
  TileBuilder b(position);
  b.setLoc(fetch.getLoc());
  Value tile = b.create<sched::ReadOp>(
      b.create<sched::PlaceOp>(placeFor(fetch), buffer, slot, offset).getResult());
  moveViewsBefore(fetch, position);
  replaceOperation(fetch, tile);
}

} // namespace nereid::gpu
