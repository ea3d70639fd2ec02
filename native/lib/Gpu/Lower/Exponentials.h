#pragma once

#include "Gpu/Threads/Code.h"

#include <mlir/IR/Operation.h>

namespace nereid::gpu {

/// A thread's elements of an `exp` or `exp2` with `attribute::screened`.
Registers screenedExponentials(Code &code, mlir::Operation *op, Registers arguments);

} // namespace nereid::gpu
