#include "Gpu/Lower/BoxValues.h"

#include "Analysis/Views.h"

#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace llvm;

namespace nereid::gpu {

BoxValues::BoxValues(const Context &context, mlir::Value box)
    : context(context), op(box.getDefiningOp<sched::BoxOp>()),
      shape(op.getType().getTile().getShape()),
      elementBytes(op.getType().getTile().getElementTypeBitWidth() / 8) {
  Code &code = context.code;
  auto get = [&](mlir::Value scalar) { return context.values->scalar(scalar); };
  unsigned along = op.getAxis();
  base = get(op.getBase());
  strideAlong = get(op.getStrides()[along]);
  strideAcross = get(op.getStrides()[1 - along]);
  extentAlong = code.CreateTrunc(get(op.getExtents()[along]), code.getInt32Ty());
  extentAcross = code.CreateTrunc(get(op.getExtents()[1 - along]), code.getInt32Ty());
  isEmpty = code.either(code.CreateIsNull(extentAlong), code.CreateIsNull(extentAcross));
  isSound =
      code.both(get(op.getHolds()),
                op.getChecked() ? code.either(isEmpty, isInBounds(context, op)) : code.getTrue());
}

Value *BoxValues::movesInChunks(unsigned bytes, bool mayStopWithin) const {
  Code &code = context.code;
  unsigned chunk = bytes / elementBytes;
  return code.both(code.both(isSound, isMultiple(code, code.CreateOr(base, strideAcross), chunk)),
                   isMultiple(code, extentAlong, mayStopWithin ? 1 : chunk));
}

SmallVector<Chunk> BoxValues::chunks(const Team &team, const LinearMap &threads,
                                     ArrayRef<uint32_t> firsts, unsigned bytes) const {
  Code &code = context.code;
  unsigned element = elementBytes;
  LinearMap columnOf = axisMap(shape, op.getAxis()).inverse();
  LinearMap rowOf = axisMap(shape, 1 - op.getAxis()).inverse();
  auto distance = [&](Value *row, Value *column) {
    auto term = [&](Value *count, Value *stride) {
      return code.CreateMul(code.CreateZExt(count, code.getInt64Ty()), stride);
    };
    return code.times(code.CreateAdd(term(row, strideAcross), term(column, strideAlong)), element);
  };
  Value *row = team.apply(rowOf.after(threads));
  Value *column = team.apply(columnOf.after(threads));
  Value *start = code.CreateIntToPtr(context.launch.address(op.getArgument()),
                                     code.getPtrTy(globalAddressSpace));
  start = code.advance(code.advance(start, distance(row, column)), code.times(base, element));
  Value *rowsLeft = code.CreateSub(extentAcross, row);
  Value *columnsLeft = code.CreateSub(extentAlong, column);
  auto reaches = [&](unsigned axis, Value *left, uint32_t place) {
    return mlir::getConstantIntValue(op.getExtents()[axis]) == shape[axis]
               ? code.getTrue()
               : code.CreateICmpSGT(left, code.getInt32(place));
  };
  // A copy that may stop within its chunk takes five more instructions.
  bool areWhole =
      context.schedule.coalescing().divisor(op.getExtents()[op.getAxis()]) * element >= bytes;
  return map_to_vector(firsts, [&](uint32_t first) {
    Value *exists = reaches(1 - op.getAxis(), rowsLeft, rowOf(first));
    Value *size = code.getInt32(bytes);
    if (areWhole)
      exists = code.both(exists, reaches(op.getAxis(), columnsLeft, columnOf(first)));
    else
      size = code.times(
          code.clamp(code.plus(columnsLeft, -int64_t{columnOf(first)}), bytes / element), element);
    return Chunk{
        code.advance(start, distance(code.getInt32(rowOf(first)), code.getInt32(columnOf(first)))),
        code.choose(exists, size, code.getInt32(0))};
  });
}

Value *lengthOf(const Context &context, sched::BoxOp box) {
  return context.code.CreateLShr(context.launch.lengthInBytes(box.getArgument()),
                                 Log2_32(box.getType().getTile().getElementTypeBitWidth() / 8));
}

Value *isInBounds(const Context &context, sched::BoxOp box) {
  Code &code = context.code;
  Value *slack =
      code.CreateSub(code.plus(lengthOf(context, box), -1), context.values->scalar(box.getLast()));
  return code.CreateIsNotNeg(code.CreateOr(context.values->scalar(box.getFirst()), slack));
}

Value *isMultiple(Code &code, Value *number, uint64_t of) {
  return of == 1 ? code.getTrue() : code.CreateIsNull(code.CreateAnd(number, of - 1));
}

} // namespace nereid::gpu
