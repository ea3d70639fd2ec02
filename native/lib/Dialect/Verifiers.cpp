// What the types in TableGen cannot say about each `tt` operation.

#include "Dialect/Extensions.h"

using namespace mlir;

namespace nereid::tt {
namespace {

using Shape = SmallVector<int64_t>;

LogicalResult expectType(Operation *op, StringRef what, Type actual, Type expected) {
  if (actual == expected)
    return success();
  return op->emitOpError() << "needs " << what << " of type " << expected << ", not " << actual;
}

/// A result without axes may be a scalar or a tile of rank 0.
LogicalResult expectShape(Operation *op, Value result, ArrayRef<int64_t> shape) {
  if (shapeOf(result.getType()) == shape)
    return success();
  Type element = getElementTypeOrSelf(result);
  return expectType(op, "a result", result.getType(),
                    shape.empty() ? element : RankedTensorType::get(shape, element));
}

LogicalResult expectAxis(Operation *op, uint32_t axis, int64_t rank) {
  if (axis < rank)
    return success();
  return op->emitOpError() << "has axis " << static_cast<int32_t>(axis) << ", but the rank is "
                           << rank;
}

LogicalResult expectOnePerAxis(Operation *op, StringRef what, size_t count, Type block) {
  if (count == shapeOf(block).size())
    return success();
  return op->emitOpError() << "has " << count << ' ' << what << " for a block of " << block;
}

template <typename Terminator, typename Op>
LogicalResult verifyCombining(Op op, bool dropsAxis) {
  if (op.getSrcs().empty() || op.getSrcs().size() != op->getNumResults())
    return op.emitOpError("needs at least one source, and one result for each");
  Shape shape(shapeOf(op.getSrcs()[0].getType()));
  if (failed(expectAxis(op, op.getAxis(), std::ssize(shape))))
    return failure();
  if (dropsAxis)
    shape.erase(shape.begin() + op.getAxis());

  SmallVector<Type> elements;
  for (auto [source, result] : llvm::zip(op.getSrcs(), op->getResults())) {
    elements.push_back(getElementTypeOrSelf(source));
    if (failed(expectShape(op, result, shape)) ||
        failed(expectType(op, "a result", result.getType(),
                          withElement(result.getType(), elements.back()))))
      return failure();
  }
  Block &body = op.getCombineOp().front();
  if (!llvm::equal(body.getArgumentTypes(), llvm::concat<Type>(elements, elements)))
    return op.emitOpError() << "needs a region that takes (" << elements << ") twice";
  auto terminator = dyn_cast<Terminator>(body.back());
  if (!terminator || !llvm::equal(terminator.getOperandTypes(), elements))
    return op.emitOpError() << "needs a region that ends in " << Terminator::getOperationName()
                            << " of (" << elements << ")";
  return success();
}

LogicalResult verifyAccess(Operation *op, Value address, Value data, Value mask,
                           ArrayRef<int32_t> checkedAxes = {}) {
  Type expected = loadedTypeOf(address.getType());
  if (failed(expectType(op, "data", data.getType(), expected)))
    return failure();
  if (!isBlockPointer(address.getType())) {
    if (!checkedAxes.empty())
      return op->emitOpError("takes a boundaryCheck only with a block pointer");
    return mask ? expectType(op, "a mask", mask.getType(), maskTypeFor(expected)) : success();
  }
  if (mask)
    return op->emitOpError("takes no mask with a block pointer");
  return success(llvm::all_of(checkedAxes, [&](int32_t axis) {
    return succeeded(expectAxis(op, axis, std::ssize(shapeOf(expected))));
  }));
}

LogicalResult verifyOrder(Operation *op, MemSemantic order, MemSemantic strongest) {
  if (order == MemSemantic::Relaxed || order == strongest)
    return success();
  return op->emitOpError() << "is relaxed or " << stringifyEnum(strongest) << ", not "
                           << stringifyEnum(order);
}

LogicalResult verifyPadding(Operation *op, std::optional<Padding> padding, Type data) {
  if (padding == Padding::NaN && !isFloat(getElementTypeOrSelf(data)))
    return op->emitOpError("cannot pad integers with NaN");
  return success();
}

/// The data may leave out axes of size 1 that the block has.
LogicalResult verifyBlockAccess(Operation *op, DescriptorType descriptor, size_t indices,
                                RankedTensorType data) {
  RankedTensorType block = descriptor.getTileType();
  if (data.getNumElements() != block.getNumElements() ||
      data.getElementType() != block.getElementType())
    return expectType(op, "data", data, block);
  return expectOnePerAxis(op, "indices", indices, block);
}

LogicalResult verifyRowAccess(Operation *op, DescriptorType descriptor, RankedTensorType rows,
                              Type data) {
  RankedTensorType block = descriptor.getTileType();
  if (block.getRank() != 2 || block.getDimSize(0) != 1 || rows.getRank() != 1)
    return op->emitOpError("needs blocks of one row, and a list of rows");
  return expectType(op, "data", data, block.clone({rows.getDimSize(0), block.getDimSize(1)}));
}

bool accumulates(Type input, Type sum) {
  if (input.isInteger())
    return input.isInteger(64) ? sum.isInteger(64) : !input.isInteger(1) && sum.isInteger(32);
  if (input.isF64())
    return sum.isF64();
  return sum.isF32() || (sum.isF16() && !input.isF32() && !input.isBF16());
}

bool holds(Type element, ScaledFormat format) {
  if (format == ScaledFormat::BF16)
    return element.isBF16() || element.isInteger(16);
  if (format == ScaledFormat::F16)
    return element.isF16() || element.isInteger(16);
  return element.isInteger(8) || (format == ScaledFormat::E4M3 && isa<Float8E4M3FNType>(element)) ||
         (format == ScaledFormat::E5M2 && isa<Float8E5M2Type>(element));
}

} // namespace

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FuncOp>(*this, getCalleeAttr());
  if (!callee)
    return emitOpError() << "calls " << getCalleeAttr() << ", which the text does not define";
  return expectType(*this, "a callee", callee.getFunctionType(),
                    FunctionType::get(getContext(), getOperandTypes(), getResultTypes()));
}

LogicalResult ReturnOp::verify() {
  ArrayRef<Type> expected = getParentOp().getResultTypes();
  if (!llvm::equal(getOperandTypes(), expected))
    return emitOpError() << "must return (" << expected << ")";
  return success();
}

LogicalResult PrintOp::verify() {
  if (!getIsSigned().empty() && getIsSigned().size() != getArgs().size())
    return emitOpError("needs one isSigned entry for each operand");
  return success();
}

LogicalResult MakeRangeOp::verify() {
  int64_t size = int64_t{getEnd()} - getStart();
  if (getType().getShape() != ArrayRef(size))
    return emitOpError() << "from " << getStart() << " to " << getEnd() << " cannot give "
                         << getType();
  return success();
}

LogicalResult UnsplatOp::verify() {
  if (getSrc().getType().getNumElements() != 1)
    return emitOpError() << "needs a tile of one element, not " << getSrc().getType();
  return success();
}

LogicalResult ExpandDimsOp::verify() {
  Shape shape(getSrc().getType().getShape());
  if (failed(expectAxis(*this, getAxis(), std::ssize(shape) + 1)))
    return failure();
  shape.insert(shape.begin() + getAxis(), 1);
  return expectShape(*this, getResult(), shape);
}

LogicalResult BroadcastOp::verify() {
  ArrayRef<int64_t> from = getSrc().getType().getShape();
  ArrayRef<int64_t> to = getType().getShape();
  auto stretches = [](int64_t before, int64_t after) { return before == after || before == 1; };
  if (!std::ranges::equal(from, to, stretches))
    return emitOpError() << "cannot stretch " << getSrc().getType() << " to " << getType()
                         << ": only axes of size 1 grow, and the rank stays";
  return success();
}

LogicalResult ReshapeOp::verify() {
  if (getSrc().getType().getNumElements() != getType().getNumElements())
    return emitOpError() << "cannot turn " << getSrc().getType() << " into " << getType()
                         << ": the numbers of elements differ";
  return success();
}

LogicalResult TransOp::verify() {
  ArrayRef<int64_t> from = getSrc().getType().getShape();
  SmallVector<int32_t> sorted(getOrder());
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int32_t>(static_cast<int32_t>(from.size()))))
    return emitOpError() << "needs an order that names each of the " << from.size() << " axes once";
  return expectShape(*this, getResult(),
                     llvm::map_to_vector(getOrder(), [&](int32_t axis) { return from[axis]; }));
}

LogicalResult JoinOp::verify() {
  Shape shape(shapeOf(getLhs().getType()));
  shape.push_back(2);
  return expectShape(*this, getResult(), shape);
}

LogicalResult CatOp::verify() {
  Shape shape(shapeOf(getLhs().getType()));
  if (failed(expectAxis(*this, 0, std::ssize(shape))))
    return failure();
  shape[0] *= 2;
  return expectShape(*this, getResult(), shape);
}

LogicalResult SplitOp::verify() {
  ArrayRef<int64_t> shape = getSrc().getType().getShape();
  if (shape.empty() || shape.back() != 2)
    return emitOpError() << "needs a last axis of size 2, not " << getSrc().getType();
  return expectShape(*this, getOutLHS(), shape.drop_back());
}

LogicalResult GatherOp::verify() {
  Shape shape(getSrc().getType().getShape());
  if (failed(expectAxis(*this, getAxis(), std::ssize(shape))))
    return failure();
  if (getType().getRank() == std::ssize(shape))
    shape[getAxis()] = getType().getDimSize(getAxis());
  return expectShape(*this, getResult(), shape);
}

LogicalResult HistogramOp::verify() {
  if (getSrc().getType().getRank() != 1 || getType().getRank() != 1)
    return emitOpError("needs a source and a result of rank 1");
  return success();
}

LogicalResult CountingSortOp::verify() {
  if (getDigits().getType().getRank() != 1)
    return emitOpError("needs tiles of rank 1");
  if (!llvm::equal(getSrcs().getTypes(), getResultTypes()))
    return emitOpError("needs one result of the same type for each source");
  return success();
}

LogicalResult DotOp::verify() {
  RankedTensorType a = getA().getType();
  RankedTensorType b = getB().getType();
  int64_t rank = a.getRank();
  if ((rank != 2 && rank != 3) || b.getRank() != rank ||
      a.getShape().drop_back(2) != b.getShape().drop_back(2) ||
      a.getDimSize(rank - 1) != b.getDimSize(rank - 2))
    return emitOpError() << "cannot multiply " << a << " by " << b;
  auto isFp8 = [](Type type) { return isFloat(type) && type.getIntOrFloatBitWidth() == 8; };
  Type input = a.getElementType();
  if (input != b.getElementType() && !(isFp8(input) && isFp8(b.getElementType())))
    return emitOpError() << "needs one element type, not " << input << " and "
                         << b.getElementType();
  if (!accumulates(input, getType().getElementType()))
    return emitOpError() << "cannot accumulate " << input << " in " << getType().getElementType();
  Shape shape(a.getShape());
  shape.back() = b.getShape().back();
  return expectShape(*this, getD(), shape);
}

std::array<DotScaledOp::Factor, 2> DotScaledOp::getFactors() {
  unsigned last = getType().getRank() - 1;
  return {{{getA(), getAScale(), getAElemType(), last, getLhsKPack() ? last : last - 1},
           {getB(), getBScale(), getBElemType(), last - 1, getRhsKPack() ? last - 1 : last}}};
}

LogicalResult DotScaledOp::verify() {
  int64_t rank = getType().getRank();
  if ((rank != 2 && rank != 3) || getA().getType().getRank() != rank ||
      getB().getType().getRank() != rank)
    return emitOpError("needs matrices, or batches of them");
  std::optional<int64_t> depth;
  for (const Factor &factor : getFactors()) {
    Type element = getElementTypeOrSelf(factor.data);
    if (!holds(element, factor.format))
      return emitOpError() << "cannot read " << element << " as " << stringifyEnum(factor.format);
    Shape shape(shapeOf(factor.data.getType()));
    shape[factor.packedAxis] *= factor.format == ScaledFormat::E2M1 ? 2 : 1;
    depth = depth.value_or(shape[factor.depthAxis]);
    Shape expected(getType().getShape());
    expected[factor.depthAxis] = *depth;
    if (shape != expected)
      return emitOpError() << "cannot multiply " << getA().getType() << " by " << getB().getType()
                           << " into " << getType();
    if (!factor.scale)
      continue;
    ArrayRef<int64_t> scales = shapeOf(factor.scale.getType());
    element = getElementTypeOrSelf(factor.scale);
    expected.erase(expected.begin() + factor.depthAxis);
    if (std::ssize(scales) != rank || scales.drop_back() != ArrayRef(expected) ||
        *depth % scales.back() != 0 || !holds(element, ScaledFormat::E4M3))
      return emitOpError() << "cannot scale " << factor.data.getType() << " by "
                           << factor.scale.getType();
  }
  return success();
}

LogicalResult MapElementwiseOp::verifyRegions() {
  uint32_t pack = getPack();
  if (!llvm::isPowerOf2_32(pack) || pack > getScalarOp().getNumArguments() ||
      cast<RankedTensorType>(getOperand(0).getType()).getNumElements() % pack != 0)
    return emitOpError("needs a pack that is a power of two, that its region holds, and that "
                       "divides its tiles");
  auto packed = [&](TypeRange tiles) {
    SmallVector<Type> scalars;
    for (Type tile : tiles)
      scalars.append(pack, getElementTypeOrSelf(tile));
    return scalars;
  };
  if (!llvm::equal(getScalarOp().getArgumentTypes(), packed(getOperandTypes())))
    return emitOpError() << "needs a region that takes (" << packed(getOperandTypes()) << ")";
  for (Block &block : getScalarOp())
    if (Operation &last = block.back();
        !isa<BranchOpInterface>(last) &&
        !(isa<MapReturnOp>(last) && llvm::equal(last.getOperandTypes(), packed(getResultTypes()))))
      return emitOpError() << "needs a region that returns (" << packed(getResultTypes()) << ")";
  return success();
}

LogicalResult ReduceOp::verifyRegions() { return verifyCombining<ReduceReturnOp>(*this, true); }

LogicalResult ScanOp::verifyRegions() { return verifyCombining<ScanReturnOp>(*this, false); }

LogicalResult BitcastOp::verify() {
  auto bits = [](Value value) {
    Type element = getElementTypeOrSelf(value);
    return isa<PointerType>(element) ? 0 : element.getIntOrFloatBitWidth();
  };
  if (bits(getSrc()) != bits(getResult()))
    return emitOpError() << "needs two pointers or two numbers of one width, not "
                         << getSrc().getType() << " and " << getType();
  return success();
}

LogicalResult AddPtrOp::verify() {
  Type offset = getOffset().getType();
  return expectType(*this, "an offset", offset,
                    withElement(getType(), getElementTypeOrSelf(offset)));
}

LogicalResult LoadOp::verify() {
  if (getOther() && !getMask())
    return emitOpError("takes a default only with a mask");
  if (getOther() && failed(expectType(*this, "a default", getOther().getType(), getType())))
    return failure();
  if (failed(verifyPadding(*this, getPadding(), getType())))
    return failure();
  return verifyAccess(*this, getPtr(), getResult(), getMask(), getBoundaryCheck());
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getPtr(), getValue(), getMask(), getBoundaryCheck());
}

LogicalResult AtomicRMWOp::verify() {
  Type element = getElementTypeOrSelf(getVal());
  RMWOp kind = getAtomicRmwOp();
  bool takesBoth = kind >= RMWOp::Exchange || kind == RMWOp::Max || kind == RMWOp::Min;
  if (kind == RMWOp::Store && !getResult().use_empty())
    return emitOpError("gives no value when it only stores");
  if (!takesBoth && isFloat(element) != (kind == RMWOp::FAdd))
    return emitOpError() << "has no '" << stringifyEnum(kind) << "' of " << element;
  return verifyAccess(*this, getPtr(), getVal(), getMask());
}

LogicalResult AtomicCASOp::verify() { return verifyAccess(*this, getPtr(), getVal(), {}); }

LogicalResult MaskedAtomicCASOp::verify() {
  return verifyAccess(*this, getPtr(), getVal(), getMask());
}

LogicalResult AtomicLoadOp::verify() {
  if (failed(verifyOrder(*this, getSem(), MemSemantic::Acquire)))
    return failure();
  return verifyAccess(*this, getPtr(), getResult(), getMask());
}

LogicalResult AtomicStoreOp::verify() { return verifyOrder(*this, getSem(), MemSemantic::Release); }

LogicalResult AtomicPollOp::verify() {
  if (failed(verifyOrder(*this, getSem(), MemSemantic::Acquire)) ||
      failed(expectType(*this, "a result", getType(), maskTypeFor(getPtr().getType()))))
    return failure();
  return verifyAccess(*this, getPtr(), getExpected(), {});
}

LogicalResult MakeTensorPtrOp::verify() {
  if (getNumOperands() % 3 != 1 || getShape().empty())
    return emitOpError("needs a size, a stride and an offset for each axis");
  return expectOnePerAxis(*this, "sizes", getShape().size(), getType().getPointeeType());
}

LogicalResult AdvanceOp::verify() {
  return expectOnePerAxis(*this, "offsets", getOffsets().size(), getType().getPointeeType());
}

LogicalResult MakeTensorDescOp::verify() {
  RankedTensorType block = getType().getTileType();
  if (getNumOperands() % 2 != 1)
    return emitOpError("needs a size and a stride for each axis");
  if (failed(verifyPadding(*this, getPadding(), block)) ||
      failed(expectOnePerAxis(*this, "sizes", getShape().size(), block)))
    return failure();
  return expectType(*this, "a base", getBase().getType(), PointerType::get(block.getElementType()));
}

LogicalResult DescriptorLoadOp::verify() {
  return verifyBlockAccess(*this, getDesc().getType(), getIndices().size(), getType());
}

LogicalResult DescriptorStoreOp::verify() {
  return verifyBlockAccess(*this, getDesc().getType(), getIndices().size(), getSrc().getType());
}

LogicalResult DescriptorReduceOp::verify() {
  if (getKind() >= DescriptorReduceKind::And && isFloat(getElementTypeOrSelf(getSrc())))
    return emitOpError() << "has no '" << stringifyEnum(getKind()) << "' of floats";
  return verifyBlockAccess(*this, getDesc().getType(), getIndices().size(), getSrc().getType());
}

LogicalResult DescriptorGatherOp::verify() {
  return verifyRowAccess(*this, getDesc().getType(), getXOffsets().getType(), getType());
}

LogicalResult DescriptorScatterOp::verify() {
  return verifyRowAccess(*this, getDesc().getType(), getXOffsets().getType(), getSrc().getType());
}

} // namespace nereid::tt
