#include "Cpu/Cursor.h"

#include "Cpu/Prefetch.h"
#include "Element/Term.h"

using namespace llvm;

namespace nereid::cpu {

namespace arith = mlir::arith;
using term::Term;

static bool isVector(const Value *value) { return value->getType()->isVectorTy(); }

static Constant *constantVector(Type *element, ArrayRef<int> values) {
  return ConstantVector::get(
      map_to_vector(values, [&](int value) { return ConstantInt::get(element, value); }));
}

/// x86's own maximum and minimum give their second operand on a tie or a NaN. The two orders,
/// merged bit by bit, keep a NaN and order the zeros in half the instructions that LLVM would use.
static Value *extremum(Term a, Term b, bool isMaximum) {
  auto either = [&](Term x, Term y) { return select(isMaximum ? x > y : x < y, x, y).bits(); };
  Term merged = either(a, b) | either(b, a);
  if (isMaximum)
    merged = merged ^ ((either(a, b) ^ either(b, a)) & a.like(-0.0).bits());
  return merged.as(a.type()->getScalarType()).value();
}

Value *Cursor::spread(Value *value) {
  return laneBits == 0 || isVector(value) ? value
                                          : builder.CreateVectorSplat(1U << laneBits, value);
}

Value *Cursor::firstIndex(const IndexMap &map) {
  // Bits that move by the same distance move together. Those of the lanes are clear in the counter.
  std::map<int, uint64_t> masks;
  uint64_t fixed = 0;
  for (auto [bit, source] : enumerate(map)) {
    if (source == alwaysSet)
      fixed |= uint64_t{1} << bit;
    else if (source >= static_cast<int>(laneBits))
      masks[static_cast<int>(bit) - source] |= uint64_t{1} << source;
  }
  Value *index = builder.getInt64(fixed);
  for (auto [distance, mask] : masks) {
    Value *bits = builder.CreateAnd(counter, mask);
    if (distance != 0)
      bits = distance > 0 ? builder.CreateShl(bits, distance) : builder.CreateLShr(bits, -distance);
    index = index == builder.getInt64(0) ? bits : builder.CreateOr(bits, index);
  }
  return index;
}

SmallVector<int> Cursor::laneSteps(const IndexMap &map) const {
  SmallVector<int> steps(1U << laneBits);
  for (auto [lane, step] : enumerate(steps))
    for (auto [bit, source] : enumerate(map))
      if (source >= 0 && (lane >> source & 1) != 0)
        step |= 1 << bit;
  return steps;
}

Value *Cursor::indices(const IndexMap &map) {
  Value *first = builder.CreateTrunc(firstIndex(map), builder.getInt32Ty());
  SmallVector<int> steps = laneSteps(map);
  return steps.back() == 0
             ? first
             : builder.CreateAdd(spread(first), constantVector(first->getType(), steps));
}

Value *Cursor::firstAddress(const Buffer &buffer, mlir::Value tile, const IndexMap &map,
                            Type *type) {
  if (buffer.strides.empty())
    return builder.CreateGEP(type, buffer.data, firstIndex(map));
  Value *address = buffer.data;
  for (auto [axis, stride] : enumerate(buffer.strides))
    if (BitRange bits = axisBits(tile, axis); bits.count > 0)
      address =
          builder.CreateGEP(type, address, builder.CreateMul(firstIndex(bits.of(map)), stride));
  return address;
}

Value *Cursor::load(const Buffer &buffer, mlir::Value like, const IndexMap &map) {
  Type *type = program.storedType(like);
  Value *address = firstAddress(buffer, like, map, type);
  Value *offsets =
      constantVector(builder.getInt64Ty(), laneSteps(buffer.strides.empty() ? map : IndexMap()));
  for (auto [axis, stride] : enumerate(buffer.strides))
    if (SmallVector<int> steps = laneSteps(axisBits(like, axis).of(map)); steps.back() != 0)
      offsets = builder.CreateAdd(builder.CreateMul(builder.CreateVectorSplat(steps.size(), stride),
                                                    constantVector(stride->getType(), steps)),
                                  offsets);

  unsigned lanes = 1U << laneBits;
  if (auto *known = dyn_cast<Constant>(offsets)) {
    auto steps = map_to_vector(seq(lanes), [&](unsigned lane) {
      return static_cast<int>(
          cast<ConstantInt>(known->getAggregateElement(lane))->getLimitedValue(INT_MAX - 1));
    });
    unsigned span = *max_element(steps) + 1;
    if (span == 1)
      return builder.CreateAlignedLoad(type, address, Align(1));
    if (span <= 2 * lanes) {
      auto *vector = FixedVectorType::get(type, span);
      if (buffer.isStream)
        prefetchAhead(program, address, vector);
      return builder.CreateShuffleVector(builder.CreateAlignedLoad(vector, address, Align(1)),
                                         steps);
    }
  }
  return builder.CreateMaskedGather(FixedVectorType::get(type, lanes),
                                    builder.CreateGEP(type, address, offsets), Align(1));
}

void Cursor::write(const Buffer &buffer, mlir::Value like, const IndexMap &map, Value *lanes) {
  if (lanes->getType()->isIntOrIntVectorTy(1))
    lanes = builder.CreateZExt(lanes, lanes->getType()->getWithNewBitWidth(8));
  Value *address = firstAddress(buffer, like, map, lanes->getType()->getScalarType());
  if (buffer.isStream)
    prefetchAhead(program, address, lanes->getType());
  StoreInst *store = builder.CreateAlignedStore(lanes, address, Align(1));
  if (buffer.bypassesCache) {
    store->setAlignment(Align(bypassAlignment));
    store->setMetadata(
        LLVMContext::MD_nontemporal,
        MDNode::get(builder.getContext(), ConstantAsMetadata::get(builder.getInt32(1))));
  }
}

Value *Cursor::element(mlir::Value value, const IndexMap &map) {
  if (!isa<mlir::RankedTensorType>(value.getType()))
    return program.scalars.lookup(value);
  Value *&result = known[{value.getAsOpaquePointer(), map}];
  if (result != nullptr)
    return result;
  auto stored = program.buffers.find(value);
  if (stored == program.buffers.end())
    return result = compute(value, map);
  result = load(stored->second, value, map);
  if (mlir::getElementTypeOrSelf(value).isInteger(1))
    result = builder.CreateIsNotNull(result);
  return result;
}

Value *Cursor::compute(mlir::Value value, const IndexMap &map) {
  if (std::optional<Position> source = sourceOfView(value, map))
    return element(source->value, source->map);
  mlir::Operation *op = value.getDefiningOp();
  if (auto range = dyn_cast<tt::MakeRangeOp>(op)) {
    Value *index = indices(map);
    return builder.CreateAdd(index, ConstantInt::getSigned(index->getType(), range.getStart()));
  }
  if (auto join = dyn_cast<tt::JoinOp>(op)) {
    IndexMap rest(drop_begin(map));
    if (map.front() < 0)
      return element(map.front() == alwaysSet ? join.getRhs() : join.getLhs(), rest);
    Value *isSecond = builder.CreateIsNotNull(indices({map.front()}));
    Value *first = read(join.getLhs(), rest);
    return builder.CreateSelect(isSecond, read(join.getRhs(), rest), first);
  }
  return apply(op, map_to_vector<4>(op->getOperands(),
                                    [&](mlir::Value operand) { return element(operand, map); }));
}

Value *Cursor::apply(mlir::Operation *op, Values operands) {
  if (none_of(operands, isVector))
    return program.elements.emit(op, operands);
  for (Value *&operand : operands)
    operand = spread(operand);
  Type *type = operands.back()->getType();
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op) && type->isFPOrFPVectorTy())
    return extremum({builder, operands[0]}, {builder, operands[1]}, isa<arith::MaximumFOp>(op));
  if (!isa<arith::DivSIOp, arith::RemSIOp>(op) || isa<Constant>(operands[1]) ||
      type->getScalarSizeInBits() > 32)
    return program.elements.emit(op, operands);

  // There is no vector division of integers, but that of doubles is exact on 32 bits.
  Type *real = type->getWithNewType(builder.getDoubleTy());
  Value *dividend = builder.CreateSIToFP(operands[0], real);
  Value *quotient = builder.CreateFPToSI(
      builder.CreateFDiv(dividend, builder.CreateSIToFP(operands[1], real)), type);
  return isa<arith::DivSIOp>(op)
             ? quotient
             : builder.CreateSub(operands[0], builder.CreateMul(quotient, operands[1]));
}

void forEachVector(Program &program, mlir::Value tile, function_ref<void(Cursor &)> body) {
  unsigned laneBits = program.laneBitsFor(tile);
  program.repeat(uint64_t{1} << indexBits(tile), 1U << laneBits, [&](Value *counter) {
    Cursor cursor(program, counter, laneBits);
    body(cursor);
  });
}

void fill(Program &program, const Buffer &target, mlir::Value tile) {
  if (program.buffers.lookup(tile).data != target.data)
    forEachVector(program, tile,
                  [&](Cursor &cursor) { cursor.write(target, tile, cursor.read(tile)); });
}

} // namespace nereid::cpu
