// An NVIDIA card's exponential takes one instruction if it may flush a denormal result to zero, and
// four if not. This marks those whose users cannot tell, or flush it themselves.

#include "Analysis/Views.h"
#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Slice.h"

using namespace mlir;

namespace nereid::gpu {
namespace {

/// NaN unless it is a constant.
double constantOf(Value value) {
  APFloat constant(0.0);
  return matchPattern(resolveViews(value).source, m_ConstantFloat(&constant))
             ? constant.convertToDouble()
             : NAN;
}

/// x < -126 ? 0 : exp2(x)
bool flushes(Operation *user, Operation *power) {
  auto select = dyn_cast<arith::SelectOp>(user);
  auto test = select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  return test && isa<math::Exp2Op>(power) && test.getPredicate() == arith::CmpFPredicate::OLT &&
         test.getLhs() == power->getOperand(0) && constantOf(test.getRhs()) == -126 &&
         matchPattern(resolveViews(select.getTrueValue()).source, m_PosZeroFloat());
}

bool losesDenormals(Operation *user) {
  if (isa<arith::TruncFOp>(user))
    return getElementTypeOrSelf(user->getResult(0)).isF16();
  return isa<arith::AddFOp, arith::SubFOp>(user) &&
         llvm::any_of(user->getOperands(),
                      [](Value term) { return std::abs(constantOf(term)) >= 0x1p-100; });
}

} // namespace

void flushExponentials(const Schedule &schedule) {
  if (schedule.target.isAmd())
    return;
  schedule.function->walk([&](Operation *op) {
    if (!isa<math::ExpOp, math::Exp2Op>(op))
      return;
    Value tile = op->getResult(0);
    if (!isTile(tile) || !getElementTypeOrSelf(tile).isF32() ||
        !llvm::all_of(op->getUsers(),
                      [&](Operation *user) { return flushes(user, op) || losesDenormals(user); }))
      return;
    attribute::mark(op, attribute::flushes);
    for (Operation *user : llvm::to_vector(op->getUsers()))
      if (flushes(user, op))
        user->replaceAllUsesWith(op);
  });
  eraseDeadOperations(schedule.function);
}

} // namespace nereid::gpu
