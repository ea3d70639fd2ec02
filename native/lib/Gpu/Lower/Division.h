#pragma once

#include "Gpu/Lower/Launch.h"

namespace nereid::gpu {

/// One element of a division or a remainder that is marked `proven::natural`.
llvm::Value *divideNaturals(Code &code, Launch &launch, mlir::Operation *op, llvm::Value *dividend,
                            llvm::Value *divisor);

} // namespace nereid::gpu
