#include "Dialect/Padding.h"

using namespace mlir;

namespace nereid::padding {

constexpr llvm::StringLiteral recordName = "nereid.live";

Shape padded(ArrayRef<int64_t> shape) {
  return llvm::map_to_vector<4>(
      shape, [](int64_t size) { return static_cast<int64_t>(llvm::PowerOf2Ceil(size)); });
}

bool isNeeded(ArrayRef<int64_t> shape) { return !llvm::all_of(shape, llvm::isPowerOf2_64); }

void record(Operation *op, ArrayRef<ArrayRef<int64_t>> shapes) {
  Builder builder(op);
  auto sizes = llvm::map_to_vector(shapes, [&](ArrayRef<int64_t> shape) -> Attribute {
    return builder.getDenseI64ArrayAttr(
        llvm::filter_to_vector(shape, [](int64_t size) { return size > 1; }));
  });
  op->setDiscardableAttr(recordName, builder.getArrayAttr(sizes));
}

void dropRecord(Operation *op) { op->removeDiscardableAttr(recordName); }

Shape liveShape(Operation *op, unsigned operand) {
  Shape shape(tt::shapeOf(op->getOperand(operand).getType()));
  auto recorded = op->getAttrOfType<ArrayAttr>(recordName);
  if (!recorded)
    return shape;
  ArrayRef<int64_t> sizes = cast<DenseI64ArrayAttr>(recorded[operand]).asArrayRef();
  auto longAxes = llvm::make_filter_range(shape, [](int64_t size) { return size > 1; });
  // A pass may have copied the record to an access of another shape.
  if (llvm::equal(padded(sizes), longAxes))
    llvm::copy(sizes, longAxes.begin());
  return shape;
}

StringRef remarkOn(Operation *kernel) {
  WalkResult walk = kernel->walk([](Operation *op) {
    return op->hasAttr(recordName) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return walk.wasInterrupted() ? " (sizes count as rounded up to powers of two)" : "";
}

int64_t depthUnit(Type element) {
  if (element.isF32())
    return 8;
  return element.getIntOrFloatBitWidth() == 8 ? 32 : 16;
}

} // namespace nereid::padding
