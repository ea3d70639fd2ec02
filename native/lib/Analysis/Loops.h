#pragma once

#include "Dialect/Dialects.h"

namespace nereid {

/// Empty unless the loop is counted, with constant bounds and a positive step.
std::optional<uint64_t> constantTrips(mlir::Operation *op);

/// The most trips that are too few to repay any work that is done to prepare for them.
uint64_t mostShortTrips(mlir::Operation *loop);
bool isShortLoop(mlir::Operation *op);

/// What every trip adds to a carried integer; null unless that is all that happens to it.
mlir::Value constantIncrement(mlir::scf::ForOp loop, mlir::BlockArgument carried);

/// The values that a loop or branch passes into one of its arguments or results.
llvm::SmallVector<mlir::Value, 2> passedInto(mlir::Value value);

/// Its results, and then the arguments of its regions.
llvm::SmallVector<mlir::Value> valuesDefinedBy(mlir::Operation *op);

/// The operation that has the value as a result or as an argument of a region.
mlir::Operation *ownerOf(mlir::Value value);

} // namespace nereid
