#include "Prepare/Padding/Lanes.h"

using namespace mlir;

namespace nereid::padding {

Value coordinates(TileBuilder &b, ArrayRef<int64_t> shape, unsigned axis) {
  return b.along(b.range(shape[axis]), axis, shape);
}

Value liveAlong(TileBuilder &b, ArrayRef<int64_t> live, unsigned axis) {
  Shape shape = padded(live);
  return b.along(b.compare(arith::CmpIPredicate::slt, b.range(shape[axis]), live[axis]), axis,
                 shape);
}

Value liveLanes(TileBuilder &b, ArrayRef<int64_t> live) {
  Value all = b.integer(RankedTensorType::get(padded(live), b.getI1Type()), 1);
  for (unsigned axis = 0; axis < live.size(); ++axis)
    if (isNeeded(live[axis]))
      all = b.createOrFold<arith::AndIOp>(liveAlong(b, live, axis), all);
  return all;
}

} // namespace nereid::padding
