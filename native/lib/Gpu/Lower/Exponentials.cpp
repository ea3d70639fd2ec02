#include "Gpu/Lower/Exponentials.h"

#include "Targets/Instructions.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <mlir/Dialect/Math/IR/Math.h>

#include <numbers>

using namespace llvm;

namespace nereid::gpu {

Registers screenedExponentials(Code &code, mlir::Operation *op, Registers arguments) {
  constexpr int leastNormalExponent = -126;
  Type *type = code.getFloatTy();
  if (isa<mlir::math::ExpOp>(op))
    for (Value *&argument : arguments)
      argument = code.CreateFMul(argument, ConstantFP::get(type, std::numbers::log2e));
  Registers least = arguments;
  for (size_t half = least.size() / 2; half != 0; half /= 2)
    for (size_t place = 0; place < half; ++place)
      least[place] = code.CreateMinNum(least[place], least[place + half]);

  Variables powers(code);
  auto raise = [&](Intrinsic::ID instruction, const Registers &exponents) {
    powers.set(map_to_vector(exponents, [&](Value *argument) -> Value * {
      return code.CreateIntrinsic(instruction, {argument});
    }));
  };
  code.branch(
      code.CreateFCmpOLT(least.front(), ConstantFP::get(type, leastNormalExponent)),
      // Without the pin, LLVM would compute both and select.
      [&] { raise(Intrinsic::nvvm_ex2_approx_f, ptx::pin(code, arguments)); },
      [&] { raise(Intrinsic::nvvm_ex2_approx_ftz_f, arguments); }, Code::Odds::Rare);
  return powers.get();
}

} // namespace nereid::gpu
