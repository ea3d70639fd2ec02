#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// What setting the index bit `bit` adds to a thread's element of `tile`, which holds integers of
/// 64 bits. It is the same whichever of the `varying` bits are set. Null if there is no such
/// amount.
///
/// This goes beyond `Steps` by taking factors that are known only when the kernel runs.
llvm::Value *strideOf(const Context &context, mlir::Value tile, const LinearMap &threads,
                      uint32_t bit, uint32_t varying);

} // namespace nereid::gpu
