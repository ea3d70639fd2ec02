#include "Gpu/Transforms/Transfer.h"

#include "Analysis/Views.h"
#include "Dialect/TileBuilder.h"
#include "Layout/SharedLayout.h"

using namespace mlir;

namespace nereid::gpu {

/// Whether only a loaded value keeps a scalar from being provably aligned. It mostly is.
static bool isAlignedButForLoads(const Coalescing &coalescing, Value scalar, unsigned depth = 0) {
  Operation *op = scalar.getDefiningOp();
  if (coalescing.likelyDivisor(scalar) == chunkBytes || isa_and_present<mem::LoadOp>(op))
    return true;
  if (depth == 8 || !isa_and_present<arith::AddIOp, arith::MulIOp, arith::ExtSIOp>(op))
    return false;
  auto isAligned = [&](Value operand) {
    return isAlignedButForLoads(coalescing, operand, depth + 1);
  };
  return isa<arith::MulIOp>(op) ? llvm::any_of(op->getOperands(), isAligned)
                                : llvm::all_of(op->getOperands(), isAligned);
}

Transfer::Transfer(const Schedule &schedule, mem::AccessOpInterface access)
    : access(access), tile(isa<mem::LoadOp>(access) ? access->getResult(0)
                                                    : cast<mem::StoreOp>(*access).getValue()),
      memoryAxis(shapeOf(tile).size() - 1) {
  if (shapeOf(tile).size() <= 2 && schedule.formulas().contains(access.getOffset()) &&
      schedule.formulas().contains(access.getMask()))
    box = describeBox(access);
}

void Transfer::measure(const Coalescing &coalescing) {
  unsigned element = accessBytes(access);
  unsigned rank = shapeOf(tile).size();
  SmallVector<uint32_t> vector = coalescing.vector(access);
  if (rank != 2)
    box.reset();
  auto isContiguous = [&](unsigned axis) {
    return box ? matchPattern(box->strides[axis], m_One()) && shapeOf(tile)[axis] > 1
               : !vector.empty() && vector.front() == axisMap(tile, axis)[0];
  };
  for (unsigned axis = 0; axis < rank; ++axis)
    memoryAxis = isContiguous(axis) ? axis : memoryAxis;
  sharedAxis = memoryAxis;

  LinearMap along = axisMap(tile, memoryAxis);
  laneBytes = element;
  for (auto [position, bit] : llvm::enumerate(vector)) {
    if (bit != along[position] || !coalescing.isMaskedAsOne(access, bit))
      break;
    laneBytes *= 2;
  }
  if (!box)
    return;
  // The program tests both.
  auto divisorOf = [&](Value scalar) {
    return isAlignedButForLoads(coalescing, scalar) ? chunkBytes : coalescing.likelyDivisor(scalar);
  };
  boxBytes = !isContiguous(memoryAxis)
                 ? element
                 : std::min({coalescing.argumentAlignment(access), element << along.size(),
                             divisorOf(box->strides[1 - memoryAxis]) * element,
                             divisorOf(box->base) * element});
}

sched::PlaceType Transfer::place() const {
  return sched::PlaceType::get(tile.getContext(), cast<RankedTensorType>(tile.getType()),
                               sharedAxis, {});
}

SmallVector<Operation *> Transfer::conversions() const {
  SmallVector<Operation *> chain;
  if (!isa<mem::LoadOp>(*access))
    return chain;
  for (Operation *step = tile.getDefiningOp(); step != access;
       step = step->getOperand(0).getDefiningOp())
    chain.insert(chain.begin(), step);
  return chain;
}

Value Transfer::createBox(const Schedule &schedule) const {
  mem::AccessOpInterface op = access;
  auto type = sched::BoxType::get(op.getContext(),
                                  RankedTensorType::get(shapeOf(tile), op.getElementType()));
  return TileBuilder(op).create<sched::BoxOp>(
      type, box->holds, box->base, box->footprint.first, box->footprint.last, box->strides,
      box->extents, box->demanded, *op.getKnownArgument(), memoryAxis, schedule.checks(op));
}

} // namespace nereid::gpu
