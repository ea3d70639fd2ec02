#include "Dialect/TileBuilder.h"
#include "Prepare/Steps/Steps.h"

using namespace mlir;

namespace nereid {
namespace {

bool isScalar(Value value) { return !isa<RankedTensorType>(value.getType()); }

/// Mends an operation whose tiles of rank 0 have just become scalars.
void mendAfterUnwrapping(Operation *op) {
  TileBuilder b(op);
  auto tileOf = [&](ArrayRef<int64_t> shape) {
    return RankedTensorType::get(shape, getElementTypeOrSelf(op->getResult(0)));
  };
  auto only = [&](Value tile) -> Value {
    return b.create<tt::UnsplatOp>(getElementTypeOrSelf(tile), tile);
  };
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (auto splat = dyn_cast<SplatElementsAttr>(constant.getValue()); splat && isScalar(constant))
      constant.setValueAttr(cast<TypedAttr>(splat.getSplatValue<Attribute>()));
  } else if (isa<tt::SplatOp, tt::UnsplatOp, tt::ExpandDimsOp, tt::BroadcastOp, tt::ReshapeOp,
                 tt::TransOp>(op)) {
    Value source = op->getOperand(0);
    if (isScalar(source))
      replaceOperation(op, b.spread(source, op->getResult(0).getType()));
    else if (isScalar(op->getResult(0)))
      replaceOperation(op, only(source));
  } else if (isa<tt::JoinOp>(op) && isScalar(op->getOperand(0))) {
    Value isFirst = b.compare(arith::CmpIPredicate::eq, b.range(2), 0);
    Value first = b.spread(op->getOperand(0), isFirst.getType());
    replaceOperation(op, b.select(isFirst, first, b.spread(op->getOperand(1), isFirst.getType())));
  } else if (isa<tt::SplitOp>(op) && isScalar(op->getResult(0))) {
    auto halves = b.create<tt::SplitOp>(tileOf({1}), tileOf({1}),
                                        b.create<tt::ReshapeOp>(tileOf({1, 2}), op->getOperand(0)));
    replaceOperation(op, {only(halves.getOutLHS()), only(halves.getOutRHS())});
  }
}

} // namespace

LogicalResult unwrapRankZero(tt::FuncOp kernel) {
  auto unwrap = [](ValueRange values) {
    for (Value value : values)
      if (tt::shapeOf(value.getType()).empty())
        value.setType(getElementTypeOrSelf(value));
  };
  kernel.walk([&](Block *block) {
    unwrap(block->getArguments());
    for (Operation &op : *block)
      unwrap(op.getResults());
  });
  kernel.walk(mendAfterUnwrapping);
  return success();
}

} // namespace nereid
