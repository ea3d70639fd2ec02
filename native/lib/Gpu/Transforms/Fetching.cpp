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
