#pragma once

// Keeps the padding out of the functions of reductions, scans and maps. Each operation's tiles are
// padded already, and `live` is the shape that its operands had.

#include "Dialect/Dialects.h"

namespace nereid::padding {

void mendCombining(mlir::Operation *op, unsigned axis, llvm::ArrayRef<int64_t> live);
void mendMap(tt::MapElementwiseOp map, llvm::ArrayRef<int64_t> live);

} // namespace nereid::padding
