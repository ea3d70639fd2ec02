#include "Element/AtomicUpdate.h"

using namespace llvm;

namespace nereid {

AtomicRMWInst::BinOp atomicInstruction(tt::RMWOp kind) {
  using enum AtomicRMWInst::BinOp;
  constexpr std::array instructions = {And, Or,   Xor,  Add,  FAdd,      Max,
                                       Min, UMax, UMin, Xchg, BAD_BINOP, Xchg};
  return instructions.at(static_cast<size_t>(kind) - static_cast<size_t>(tt::RMWOp::And));
}

Value *combineFloats(IRBuilderBase &builder, ElementEmitter &elements, tt::RMWOp kind,
                     mlir::Type type, Value *old, Value *operand) {
  mlir::Type wide = type.isF64() ? type : mlir::Float32Type::get(type.getContext());
  Value *a = elements.convertFloat(old, type, wide);
  Value *b = elements.convertFloat(operand, type, wide);
  Value *combined = kind == tt::RMWOp::FAdd  ? builder.CreateFAdd(a, b)
                    : kind == tt::RMWOp::Max ? builder.CreateMaximum(a, b)
                                             : builder.CreateMinimum(a, b);
  return elements.convertFloat(combined, wide, type);
}

} // namespace nereid
