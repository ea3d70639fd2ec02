#include "Dialect/TileBuilder.h"

using namespace mlir;

namespace nereid {

Value TileBuilder::filled(Type type, TypedAttr element) {
  if (auto tile = dyn_cast<RankedTensorType>(type))
    element = DenseElementsAttr::get(tile, ArrayRef<Attribute>(element));
  return create<arith::ConstantOp>(element);
}

Value TileBuilder::integer(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  return filled(
      type, getIntegerAttr(element, APInt(64, value, true).trunc(element.getIntOrFloatBitWidth())));
}

Value TileBuilder::real(Type type, double value) {
  return filled(type, getFloatAttr(getElementTypeOrSelf(type), value));
}

Value TileBuilder::zero(Type type) { return create<arith::ConstantOp>(getZeroAttr(type)); }

Value TileBuilder::spread(Value scalar, Type like) {
  if (!isa<RankedTensorType>(like) || isa<RankedTensorType>(scalar.getType()))
    return scalar;
  return create<tt::SplatOp>(tt::withElement(like, scalar.getType()), scalar);
}

Value TileBuilder::along(Value row, unsigned axis, ArrayRef<int64_t> shape) {
  Type element = getElementTypeOrSelf(row);
  SmallVector<int64_t> thin = {shape[axis]};
  for (unsigned other = 0; other < shape.size(); ++other) {
    if (other == axis)
      continue;
    thin.insert(thin.begin() + other, 1);
    row = create<tt::ExpandDimsOp>(RankedTensorType::get(thin, element), row, other);
  }
  return create<tt::BroadcastOp>(RankedTensorType::get(shape, element), row);
}

Value TileBuilder::range(int64_t size) {
  return create<tt::MakeRangeOp>(RankedTensorType::get(size, getI32Type()), getI32IntegerAttr(0),
                                 getI32IntegerAttr(static_cast<int32_t>(size)));
}

Value TileBuilder::reshape(Value tile, ArrayRef<int64_t> shape) {
  return create<tt::ReshapeOp>(RankedTensorType::get(shape, getElementTypeOrSelf(tile)), tile);
}

Value TileBuilder::moveLastAxis(Value tile, unsigned axis) {
  SmallVector<int64_t> shape(tt::shapeOf(tile.getType()));
  auto order = llvm::to_vector(llvm::seq(static_cast<int32_t>(shape.size())));
  std::rotate(order.begin() + axis, order.end() - 1, order.end());
  std::rotate(shape.begin() + axis, shape.end() - 1, shape.end());
  return create<tt::TransOp>(RankedTensorType::get(shape, getElementTypeOrSelf(tile)), tile, order);
}

Value TileBuilder::join(Value a, Value b) {
  SmallVector<int64_t> shape(tt::shapeOf(a.getType()));
  shape.push_back(2);
  return create<tt::JoinOp>(RankedTensorType::get(shape, getElementTypeOrSelf(a)), a, b);
}

Value TileBuilder::resize(Value value, unsigned width, bool isSigned) {
  unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  Type type = tt::withElement(value.getType(), getIntegerType(width));
  if (from == width)
    return value;
  if (from > width)
    return createOrFold<arith::TruncIOp>(type, value);
  return isSigned ? createOrFold<arith::ExtSIOp>(type, value)
                  : createOrFold<arith::ExtUIOp>(type, value);
}

Value TileBuilder::compare(arith::CmpIPredicate predicate, Value a, int64_t b) {
  return createOrFold<arith::CmpIOp>(predicate, a, integer(a.getType(), b));
}

Value TileBuilder::select(Value condition, Value a, Value b) {
  return createOrFold<arith::SelectOp>(condition, a, b);
}

Value TileBuilder::multiplyHigh(Value a, Value b, bool isSigned) {
  Value high = create<tt::MulhiUIOp>(a.getType(), a, b);
  if (!isSigned)
    return high;
  auto ifNegative = [&](Value sign, Value value) {
    return select(compare(arith::CmpIPredicate::slt, sign, 0), value, zero(a.getType()));
  };
  high = create<arith::SubIOp>(high, ifNegative(a, b));
  return create<arith::SubIOp>(high, ifNegative(b, a));
}

void replaceOperation(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

} // namespace nereid
