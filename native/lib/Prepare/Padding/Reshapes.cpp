#include "Prepare/Padding/Reshapes.h"

#include "Element/ElementEmitter.h"
#include "Prepare/Padding/Lanes.h"

#include <mlir/Dialect/Utils/IndexingUtils.h>

using namespace mlir;

namespace nereid::padding {
namespace {

/// Of a tile that is worked out again, with each use of a value counted.
constexpr int mostOperations = 128;

/// The fewest axes that have their padding in the same places.
Shape merged(ArrayRef<int64_t> shape) {
  Shape axes;
  for (int64_t size : shape) {
    if (!axes.empty() && !isNeeded(size))
      axes.back() *= size;
    else if (size > 1)
      axes.push_back(size);
  }
  return axes;
}

/// In `shape`, each lane's row-major index among the elements of `live`.
Value positions(TileBuilder &b, ArrayRef<int64_t> shape, ArrayRef<int64_t> live) {
  Value sum = b.zero(RankedTensorType::get(shape, b.getI32Type()));
  for (auto [axis, stride] : llvm::enumerate(computeStrides(live)))
    sum = b.createOrFold<arith::AddIOp>(b.apply<arith::MulIOp>(coordinates(b, shape, axis), stride),
                                        sum);
  return sum;
}

/// Splits row-major indices in `shape` into coordinates, and adds those up with other strides.
Value restrided(TileBuilder &b, Value index, ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  Value sum = b.zero(index.getType());
  for (auto [axis, own] : llvm::enumerate(computeStrides(shape))) {
    Value coordinate = b.apply<arith::DivUIOp>(index, own);
    if (axis > 0)
      coordinate = b.apply<arith::RemUIOp>(coordinate, shape[axis]);
    sum = b.createOrFold<arith::AddIOp>(b.apply<arith::MulIOp>(coordinate, strides[axis]), sum);
  }
  return sum;
}

bool followsFromPositions(Value tile, int &budget) {
  Operation *op = tile.getDefiningOp();
  if (op == nullptr || --budget < 0)
    return false;
  if (isa<arith::ConstantOp, tt::SplatOp, tt::MakeRangeOp>(op))
    return true;
  bool isView = isa<tt::ReshapeOp, tt::ExpandDimsOp, tt::BroadcastOp, tt::TransOp>(op);
  return (isView || ElementEmitter::isElementwise(op)) &&
         llvm::all_of(op->getOperands(),
                      [&](Value operand) { return followsFromPositions(operand, budget); });
}

/// The elements of such a tile at the row-major indices in `index`.
Value elementsAt(TileBuilder &b, Value tile, Value index) {
  Operation *op = tile.getDefiningOp();
  Type type = tt::withElement(index.getType(), getElementTypeOrSelf(tile));
  auto ofSource = [&](ArrayRef<int64_t> strides) {
    return elementsAt(b, op->getOperand(0),
                      restrided(b, index, tt::shapeOf(tile.getType()), strides));
  };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ConstantOp constant) {
        return b.filled(type,
                        cast<SplatElementsAttr>(constant.getValue()).getSplatValue<TypedAttr>());
      })
      .Case([&](tt::SplatOp splat) { return b.spread(splat.getSrc(), type); })
      .Case([&](tt::MakeRangeOp range) { return b.apply<arith::AddIOp>(index, range.getStart()); })
      .Case<tt::ReshapeOp, tt::ExpandDimsOp>(
          [&](auto view) { return elementsAt(b, view.getSrc(), index); })
      .Case([&](tt::BroadcastOp broadcast) {
        ArrayRef<int64_t> from = broadcast.getSrc().getType().getShape();
        SmallVector<int64_t> strides = computeStrides(from);
        for (auto [stride, size] : llvm::zip_equal(strides, from))
          stride = size == 1 ? 0 : stride;
        return ofSource(strides);
      })
      .Case([&](tt::TransOp trans) {
        SmallVector<int64_t> strides = computeStrides(trans.getSrc().getType().getShape());
        return ofSource(
            llvm::map_to_vector(trans.getOrder(), [&](int32_t axis) { return strides[axis]; }));
      })
      .Default([&](Operation *) {
        auto operands = llvm::map_to_vector(
            op->getOperands(), [&](Value operand) { return elementsAt(b, operand, index); });
        Operation *copy = b.clone(*op);
        copy->setOperands(operands);
        copy->getResult(0).setType(type);
        return copy->getResult(0);
      });
}

} // namespace

void recomputeInNewShape(tt::ReshapeOp reshape) {
  ArrayRef<int64_t> to = reshape.getType().getShape();
  int budget = mostOperations;
  if (merged(reshape.getSrc().getType().getShape()) == merged(to) ||
      !followsFromPositions(reshape.getSrc(), budget))
    return;
  TileBuilder b(reshape);
  replaceOperation(reshape, elementsAt(b, reshape.getSrc(), positions(b, to, to)));
}

void mendReshape(tt::ReshapeOp reshape, ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  Shape source = merged(from);
  Shape target = merged(to);
  if (source == target)
    return;
  TileBuilder b(reshape);
  Value index =
      restrided(b, positions(b, padded(target), target), source, computeStrides(padded(source)));
  int64_t count = reshape.getType().getNumElements();
  Value row = b.create<tt::GatherOp>(
      reshape.getType().clone({count}),
      b.reshape(reshape.getSrc(), reshape.getSrc().getType().getNumElements()),
      b.reshape(index, count), 0);
  replaceOperation(reshape, b.reshape(row, reshape.getType().getShape()));
}

} // namespace nereid::padding
