#include "Gpu/Transforms/InstructionCounts.h"

#include "Analysis/Views.h"

using namespace mlir;

namespace nereid::gpu {

unsigned instructionsFor(Operation *op) {
  unsigned count =
      llvm::TypeSwitch<Operation *, unsigned>(op)
          .Case<math::SinOp, math::CosOp, math::TanOp, math::PowFOp, arith::RemFOp>(
              [](auto) { return 48; })
          .Case<math::LogOp, math::Log2Op, math::Log1pOp, math::ErfOp, math::TanhOp>(
              [](auto) { return 24; })
          .Case([](tt::ExternElementwiseOp call) {
            return llvm::is_contained({"__nv_expf", "__nv_exp10f"}, call.getSymbol()) ? 5 : 24;
          })
          .Case<arith::DivFOp, tt::PreciseDivFOp, math::SqrtOp, tt::PreciseSqrtOp, arith::DivSIOp,
                arith::RemSIOp, arith::DivUIOp, arith::RemUIOp>([](auto) { return 8; })
          .Case<math::ExpOp, math::Exp2Op, math::RsqrtOp>([](auto) { return 5; })
          .Default([](Operation *) { return 1; });
  return elementBytes(op->getResult(0)) == 8 ? 2 * count : count;
}

} // namespace nereid::gpu
