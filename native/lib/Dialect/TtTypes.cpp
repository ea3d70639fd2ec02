#include "Dialect/Dialects.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

#include "Dialect/TtEnums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "Dialect/TtTypes.cpp.inc"

using namespace mlir;

namespace nereid::tt {

void TtDialect::addOwnTypes() { addTypes<PointerType, DescriptorType>(); }

bool isInteger(Type type) {
  return type.isSignlessInteger() &&
         llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth());
}

bool isFloat(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type, Float16Type, BFloat16Type, Float32Type, Float64Type>(
      type);
}

bool isElementPointer(Type type) { return isa<PointerType>(type) && !isBlockPointer(type); }

bool isBlockPointer(Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  return pointer && isa<RankedTensorType>(pointer.getPointeeType());
}

bool hasTileShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding())
    return false;
  // The count of elements must not overflow; the real limit on it is far lower, and checked later.
  unsigned bits = 0;
  for (int64_t size : tensor.getShape()) {
    if (size <= 0)
      return false;
    bits += llvm::Log2_64_Ceil(size);
  }
  return bits < 62;
}

ArrayRef<int64_t> shapeOf(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? tile.getShape() : ArrayRef<int64_t>();
}

Type withElement(Type like, Type element) {
  auto tile = dyn_cast<RankedTensorType>(like);
  return tile ? tile.clone(element) : element;
}

Type maskTypeFor(Type like) { return withElement(like, IntegerType::get(like.getContext(), 1)); }

Type loadedTypeOf(Type address) {
  // A parser asks before any verifier has refused the type.
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(address));
  return pointer ? withElement(address, pointer.getPointeeType()) : address;
}

Type baseTypeOf(Type blockPointer) {
  return PointerType::get(getElementTypeOrSelf(cast<PointerType>(blockPointer).getPointeeType()));
}

LogicalResult PointerType::verify(function_ref<InFlightDiagnostic()> emitError, Type pointee) {
  Type element = hasTileShape(pointee) ? getElementTypeOrSelf(pointee) : pointee;
  if (!tt::isInteger(element) && !tt::isFloat(element))
    return emitError() << "Nereid has no pointer to " << pointee;
  return success();
}

/// Generic, global and constant pointers all reach global memory. Triton 3.9 has names for them.
static ParseResult parseAddressSpace(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  std::string space;
  if (failed(parser.parseOptionalString(&space))) {
    int number = 0;
    if (parser.parseInteger(number))
      return failure();
    space = std::to_string(number);
  }
  if (!llvm::is_contained({"0", "1", "4", "generic", "global", "constant"}, space))
    return parser.emitError(start) << "Nereid has no pointer into address space " << space;
  return success();
}

Type PointerType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  Type pointee;
  if (parser.parseLess() || parser.parseType(pointee) ||
      (succeeded(parser.parseOptionalComma()) && parseAddressSpace(parser)) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<PointerType>(start, parser.getContext(), pointee);
}

void PointerType::print(AsmPrinter &printer) const { printer << '<' << getPointeeType() << '>'; }

static Type withoutSign(Type type) {
  return type.isInteger() ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
                          : type;
}

LogicalResult DescriptorType::verify(function_ref<InFlightDiagnostic()> emitError,
                                     RankedTensorType block) {
  Type element = withoutSign(block.getElementType());
  if (!hasTileShape(block) || block.getRank() == 0 ||
      !(tt::isInteger(element) || tt::isFloat(element)))
    return emitError() << "Nereid has no descriptor with blocks of " << block;
  return success();
}

/// `<tensor<8x8xf32>>`, or `<8x8xf32>` from Triton 3.8 on.
Type DescriptorType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type type;
  if (parser.parseLess() || parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(type) || parser.parseGreater())
    return {};
  auto block = shape.empty() ? dyn_cast<RankedTensorType>(type) : nullptr;
  if (!block && type.isIntOrFloat())
    block = RankedTensorType::get(shape, type);
  if (!block) {
    parser.emitError(start) << "Nereid has no descriptor with blocks of " << type;
    return {};
  }
  return parser.getChecked<DescriptorType>(start, parser.getContext(), block);
}

void DescriptorType::print(AsmPrinter &printer) const { printer << '<' << getBlockType() << '>'; }

RankedTensorType DescriptorType::getTileType() const {
  return getBlockType().clone(withoutSign(getBlockType().getElementType()));
}

} // namespace nereid::tt
