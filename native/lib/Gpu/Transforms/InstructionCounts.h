#pragma once

#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// About how many instructions an operation with a result takes for one element.
unsigned instructionsFor(mlir::Operation *op);

} // namespace nereid::gpu
