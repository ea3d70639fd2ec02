#include "Cpu/Rectangle.h"

#include "Analysis/Address/Box.h"
#include "Cpu/Arrangement.h"

#include <llvm/ADT/ScopeExit.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

using namespace llvm;

namespace nereid::cpu {
namespace {

std::optional<unsigned> unitAxisOf(const Program &program, mlir::Value tile, const Box &box) {
  unsigned inner = innerAxis(tile);
  std::optional<int64_t> innerStride = mlir::getConstantIntValue(box.strides[inner]);
  for (unsigned axis = 0; axis < inner && innerStride != 1; ++axis)
    if (mlir::isOneInteger(box.strides[axis]) && canCopyAcross(tile, axis, inner))
      return axis;
  // With one vector there is nothing to gain, and a vector must not span rows.
  unsigned laneBits = program.laneBitsFor(tile);
  if (indexBits(tile) == laneBits || axisBits(tile, inner).count < laneBits ||
      innerStride.value_or(1) != 1)
    return std::nullopt;
  return inner;
}

} // namespace

std::optional<Rectangle> describeRectangle(Program &program, mem::AccessOpInterface access) {
  // The box's own operations are written here and then go, for nothing else knows of them.
  mlir::Operation *before = access->getPrevNode();
  auto eraseBox = make_scope_exit([&] {
    while (access->getPrevNode() != before)
      access->getPrevNode()->erase();
  });
  std::optional<Box> box = describeBox(access, Mover::Loops);
  std::optional<unsigned> unitAxis =
      box ? unitAxisOf(program, access.getOffset(), *box) : std::nullopt;
  if (!unitAxis)
    return std::nullopt;

  DenseMap<mlir::Value, Value *> own;
  auto get = [&](mlir::Value scalar) {
    return own.lookup_or(scalar, program.scalars.lookup(scalar));
  };
  mlir::Operation *first = before != nullptr ? before->getNextNode() : &access->getBlock()->front();
  for (mlir::Operation *op = first; op != access; op = op->getNextNode()) {
    Value *result = program.elements.emit(op, map_to_vector(op->getOperands(), get));
    own[op->getResult(0)] = result;
  }

  IRBuilder<> &builder = program.builder;
  Rectangle rectangle{.base = get(box->base),
                      .strides = Values(map_range(box->strides, get)),
                      .unitAxis = *unitAxis,
                      .isEmpty = builder.getFalse(),
                      .isWhole = builder.getTrue(),
                      .least = get(box->footprint.first),
                      .greatest = get(box->footprint.last)};
  Value *unitStride = std::exchange(rectangle.strides[*unitAxis], builder.getInt64(1));
  rectangle.holds =
      builder.CreateAnd(get(box->holds), builder.CreateICmpEQ(unitStride, builder.getInt64(1)));
  for (auto [start, extent, size] :
       zip_equal(box->firsts, box->extents, tt::shapeOf(access.getOffset().getType()))) {
    Span span = rectangle.spans.emplace_back(Span{get(start), get(extent)});
    rectangle.isEmpty =
        builder.CreateOr(rectangle.isEmpty, builder.CreateICmpSGE(span.first, span.end));
    rectangle.isWhole = builder.CreateAnd({rectangle.isWhole, builder.CreateIsNull(span.first),
                                           builder.CreateICmpEQ(span.end, builder.getInt64(size))});
  }
  return rectangle;
}

} // namespace nereid::cpu
