#include "Dialect/Dialects.h"

#include <mlir/IR/Matchers.h>

#include "Dialect/MemDialect.cpp.inc"
#include "Dialect/MemInterfaces.cpp.inc"
#define GET_OP_CLASSES
#include "Dialect/MemOps.cpp.inc"

using namespace mlir;

namespace nereid::mem {

void MemDialect::initialize() {
  addOperations<LoadOp, StoreOp, AtomicRMWOp, AtomicCASOp, LocalArrayOp, LocalLoadOp, LocalStoreOp,
                BarrierOp, ClockOp, AddressOp>();
}

SmallVector<int> possibleArguments(Value argument, ArrayRef<int32_t> among) {
  APInt constant;
  if (matchPattern(argument, m_ConstantInt(&constant)))
    return {static_cast<int>(constant.getSExtValue())};
  return SmallVector<int>(among);
}

bool mayWrite(Operation *access) {
  auto atomic = dyn_cast<AtomicRMWOp>(access);
  return !isa<LoadOp>(access) && !(atomic && atomic.getKind() == tt::RMWOp::Load);
}

void LoadOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  // Keeps a volatile load from being merged with another, or dropped. In a map, a load that
  // nothing uses must still fail its element.
  if (getIsVolatile() || (*this)->getParentOfType<tt::MapElementwiseOp>())
    effects.emplace_back(MemoryEffects::Write::get());
}

} // namespace nereid::mem
