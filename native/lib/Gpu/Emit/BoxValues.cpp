#include "Gpu/Emit/BoxValues.h"

#include "Analysis/Views.h"
#include "Gpu/Emit/Lanes.h"

using namespace llvm;

namespace nereid::gpu {

BoxValues::BoxValues(const Context &context, const Staged &staged)
    : context(context), staged(staged) {
  Code &code = context.code;
  const Box &box = *staged.box;
  auto get = [&](mlir::Value scalar) { return context.values->scalar(scalar); };
  unsigned along = staged.memoryAxis;
  base = get(box.base);
  strideAlong = get(box.strides[along]);
  strideAcross = get(box.strides[1 - along]);
  extentAlong = code.CreateTrunc(get(box.extents[along]), code.getInt32Ty());
  extentAcross = code.CreateTrunc(get(box.extents[1 - along]), code.getInt32Ty());
  restIsUnused = code.CreateICmpSLE(get(box.demanded[along]), get(box.extents[along]));
  isEmpty = code.either(code.CreateIsNull(extentAlong), code.CreateIsNull(extentAcross));

  mem::AccessOpInterface access = staged.access;
  Value *length = lengthOf(context, access, *access.getKnownArgument());
  slack = code.CreateSub(code.plus(length, -1), get(box.footprint.last));
  Value *isInside = code.CreateIsNotNeg(code.CreateOr(get(box.footprint.first), slack));
  isSound = code.both(get(box.holds), context.plan.checks(access) ? code.either(isEmpty, isInside)
                                                                  : code.getTrue());
}

Value *BoxValues::movesInChunks(bool mayStopWithin) const {
  Code &code = context.code;
  unsigned chunk = 1U << staged.chunkBits();
  return code.both(code.both(isSound, isMultiple(code, base, chunk)),
                   isMultiple(code, extentAlong, mayStopWithin ? 1 : chunk));
}

SmallVector<Chunk> BoxValues::chunks(const Team &team, const LinearMap &threads,
                                     ArrayRef<uint32_t> firsts) const {
  Code &code = context.code;
  mem::AccessOpInterface access = staged.access;
  unsigned element = accessBytes(access);
  LinearMap columnOf = axisMap(staged.tile, staged.memoryAxis).inverse();
  LinearMap rowOf = axisMap(staged.tile, 1 - staged.memoryAxis).inverse();
  auto distance = [&](Value *row, Value *column) {
    auto term = [&](Value *count, Value *stride) {
      return code.CreateMul(code.CreateZExt(count, code.getInt64Ty()), stride);
    };
    return code.times(code.CreateAdd(term(row, strideAcross), term(column, strideAlong)), element);
  };
  Value *row = team.apply(rowOf.after(threads));
  Value *column = team.apply(columnOf.after(threads));
  Value *start = code.CreateIntToPtr(context.launch.address(*access.getKnownArgument()),
                                     code.getPtrTy(globalAddressSpace));
  start = code.advance(code.advance(start, distance(row, column)), code.times(base, element));
  Value *rowsLeft = code.CreateSub(extentAcross, row);
  Value *columnsLeft = code.CreateSub(extentAlong, column);
  return map_to_vector(firsts, [&](uint32_t first) {
    Value *count =
        code.clamp(code.plus(columnsLeft, -int64_t{columnOf(first)}), 1 << staged.chunkBits());
    return Chunk{
        code.advance(start, distance(code.getInt32(rowOf(first)), code.getInt32(columnOf(first)))),
        code.choose(code.CreateICmpSGT(rowsLeft, code.getInt32(rowOf(first))),
                    code.times(count, element), code.getInt32(0))};
  });
}

Value *isMultiple(Code &code, Value *number, uint64_t of) {
  return of == 1 ? code.getTrue() : code.CreateIsNull(code.CreateAnd(number, of - 1));
}

} // namespace nereid::gpu
