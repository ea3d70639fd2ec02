#include "Analysis/Loops.h"
#include "Prepare/Claims/Claims.h"
#include "Prepare/Prepare.h"

#include <llvm/ADT/SetVector.h>

using namespace mlir;

namespace nereid {
namespace {

ScalarType scalarTypeOf(Type type) {
  using enum ScalarType;
  if (type.isInteger()) {
    unsigned width = type.getIntOrFloatBitWidth();
    return width == 1 ? I1 : std::array{I8, I16, I32, I64}.at(llvm::Log2_32(width / 8));
  }
  return llvm::TypeSwitch<Type, ScalarType>(type)
      .Case([](Float8E4M3FNType) { return F8E4M3; })
      .Case([](Float8E5M2Type) { return F8E5M2; })
      .Case([](Float16Type) { return F16; })
      .Case([](BFloat16Type) { return BF16; })
      .Case([](Float32Type) { return F32; })
      .Default([](Type) { return F64; });
}

Parameter declaredParameter(tt::FuncOp kernel, BlockArgument argument) {
  Parameter parameter;
  if (auto named = dyn_cast<NameLoc>(argument.getLoc()))
    parameter.name = named.getName().str();
  auto pointer = dyn_cast<tt::PointerType>(argument.getType());
  parameter.isPointer = pointer != nullptr;
  parameter.type = scalarTypeOf(pointer ? pointer.getPointeeType() : argument.getType());
  auto hint = kernel.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(), "tt.divisibility");
  if (hint && !hint.getValue().isZero() && (pointer || argument.getType().isInteger()))
    parameter.hinted.divisor =
        1U << std::min(hint.getValue().countr_zero(), llvm::Log2_32(widestAccess));
  return parameter;
}

/// Adds every integer that the values are computed from, short of what memory gives.
void addInputs(llvm::SetVector<Value> &values) {
  for (size_t i = 0; i < values.size(); ++i) {
    Value value = values[i];
    Operation *op = value.getDefiningOp();
    if (!getElementTypeOrSelf(value).isInteger())
      continue;
    if (SmallVector<Value, 2> sources = passedInto(value); !sources.empty())
      values.insert_range(sources);
    else if (auto loop = scf::getForInductionVarOwner(value))
      values.insert_range(std::array{loop.getLowerBound(), loop.getStep()});
    else if (op != nullptr && !isa<mem::AccessOpInterface>(op))
      values.insert_range(op->getOperands());
  }
}

/// In an element of a map, it is the loads of a loop's neighbouring trips that merge.
bool mayBeWidened(mem::AccessOpInterface access) {
  auto loop = access->getParentOfType<scf::ForOp>();
  return isa<RankedTensorType>(access.getOffset().getType()) ||
         (isa<mem::LoadOp>(access) && loop && loop->getParentOfType<tt::MapElementwiseOp>());
}

bool passesOn(Operation *op) {
  return isa_and_present<tt::SplatOp, arith::ExtSIOp, arith::ExtUIOp>(op);
}

} // namespace

Signature signatureOf(tt::FuncOp kernel) {
  Signature signature{.name = kernel.getName().str(), .claims = claimsOf(kernel)};
  for (BlockArgument argument : kernel.getArguments())
    signature.parameters.push_back(declaredParameter(kernel, argument));

  // A pointer made from an integer may lead into any parameter whose address the kernel takes.
  SmallVector<int> exposed;
  kernel.walk(
      [&](mem::AddressOp op) { exposed.append(mem::possibleArguments(op.getArgument(), {})); });
  if (tt::hasUnsafeAssembly(kernel))
    for (int index : exposed)
      signature.parameters[index].mayRead = signature.parameters[index].mayWrite = true;
  llvm::SetVector<Value> addressing;
  SmallVector<Value> masks;
  kernel.walk([&](mem::AccessOpInterface access) {
    SmallVector<int> reached = access.getPossibleArguments();
    if (llvm::is_contained(reached, mem::madeFromInteger))
      reached.append(exposed);
    llvm::erase(reached, mem::madeFromInteger);
    for (int index : reached) {
      Parameter &parameter = signature.parameters[index];
      parameter.mayRead |= !isa<mem::StoreOp>(access);
      parameter.mayWrite |= mem::mayWrite(access);
      if (mayBeWidened(access))
        parameter.useful.divisor = widestAccess;
    }
    if (isa<RankedTensorType>(access.getOffset().getType())) {
      addressing.insert(access.getOffset());
      masks.push_back(access.getMask());
    }
  });

  auto factsOf = [&](Value value) -> ArgumentFacts * {
    auto argument = dyn_cast<BlockArgument>(value);
    bool isParameter = argument && argument.getOwner()->getParentOp() == kernel &&
                       value.getType().isInteger() && !value.getType().isInteger(1);
    return isParameter ? &signature.parameters[argument.getArgNumber()].useful : nullptr;
  };
  // A stride is what an offset's tile is multiplied by.
  addInputs(addressing);
  for (Value value : addressing) {
    auto product = value.getDefiningOp<arith::MulIOp>();
    if (!product || !isa<RankedTensorType>(product.getType()))
      continue;
    for (Value factor : product->getOperands()) {
      while (passesOn(factor.getDefiningOp()))
        factor = factor.getDefiningOp()->getOperand(0);
      if (ArgumentFacts *facts = factsOf(factor))
        facts->isOne = true;
    }
  }
  addressing.insert_range(masks);
  addInputs(addressing);
  for (Value value : addressing)
    if (ArgumentFacts *facts = factsOf(value))
      facts->divisor = widestAccess;
  return signature;
}

Variant hintedVariant(const Signature &signature) {
  Variant variant;
  for (const Claim &claim : signature.claims.claims)
    variant.proven.push_back(claim.isExpected ? 1 : 0);
  for (const Parameter &parameter : signature.parameters)
    variant.arguments.push_back(parameter.hinted);
  return variant;
}

} // namespace nereid
