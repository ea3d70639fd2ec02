#pragma once

#include "Dialect/Dialects.h"

#include <optional>

namespace nereid {

/// Where the slices of a tile along one axis end up. Row i of a matmul's left operand reaches only
/// row i of the store, so a row that the store masks off may hold anything.
struct Demand {
  /// Each store, with its axis that matches the tile's.
  llvm::SmallVector<std::pair<mem::StoreOp, unsigned>> stores;
  /// Scalars have the same value here as when the tile's elements are stored.
  mlir::Operation *position;
};

/// Absent if slices along `axis` mix, or have any other effect.
std::optional<Demand> demandFor(mlir::Value tile, unsigned axis);

} // namespace nereid
