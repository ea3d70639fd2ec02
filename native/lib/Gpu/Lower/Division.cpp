#include "Gpu/Lower/Division.h"

#include "Analysis/Proven.h"

using namespace llvm;

namespace nereid::gpu {

Value *divideNaturals(Code &code, Launch &launch, mlir::Operation *op, Value *dividend,
                      Value *divisor) {
  Type *type = dividend->getType();
  if (op->hasAttr(proven::narrow)) {
    dividend = code.CreateTrunc(dividend, code.getInt32Ty());
    divisor = code.CreateTrunc(divisor, code.getInt32Ty());
  }
  bool isRemainder = isa<mlir::arith::RemSIOp, mlir::arith::RemUIOp>(op);
  auto slot = op->getAttrOfType<mlir::IntegerAttr>(proven::reciprocal);
  if (!slot)
    return code.CreateZExt(
        code.CreateBinOp(isRemainder ? Instruction::URem : Instruction::UDiv, dividend, divisor),
        type);
  auto [multiplier, shift] = launch.reciprocal(slot.getInt());
  auto wide = [&](Value *word) { return code.CreateZExt(word, code.getInt64Ty()); };
  Value *quotient = code.CreateTrunc(
      code.CreateLShr(code.CreateMul(wide(dividend), wide(multiplier)), wide(shift)),
      code.getInt32Ty());
  return code.CreateZExt(
      isRemainder ? code.CreateSub(dividend, code.CreateMul(quotient, divisor)) : quotient, type);
}

} // namespace nereid::gpu
