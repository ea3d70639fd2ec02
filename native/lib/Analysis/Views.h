#pragma once

// Operations that only renumber a tile's elements, as maps between row-major indices.

#include "Layout/LinearMap.h"

#include <mlir/IR/Value.h>

#include <optional>

namespace nereid {

bool isTile(mlir::Value value);
/// Empty for a scalar.
llvm::ArrayRef<int64_t> shapeOf(mlir::Value value);
/// The number of bits in an element's index; 0 for a scalar.
unsigned indexWidth(mlir::Value value);
/// Those bits as a mask.
uint32_t indexBits(mlir::Value value);
/// Takes a coordinate along `axis` to its part of the index.
LinearMap axisMap(llvm::ArrayRef<int64_t> shape, unsigned axis);
inline LinearMap axisMap(mlir::Value value, unsigned axis) { return axisMap(shapeOf(value), axis); }
/// Bytes that an element takes in memory.
unsigned elementBytes(mlir::Value value);

/// Element i of some tile is element `map(i) + offset` of `source`.
struct View {
  mlir::Value source;
  LinearMap map;
  uint32_t offset = 0;

  /// Whether it shows each element of the source exactly once.
  bool isBijective() const { return map.ignored() == 0 && map.reach() == indexBits(source); }
};

/// The view that `value` is of an operand, if its operation only renumbers.
std::optional<View> viewOf(mlir::Value value);
/// Looks through any number of views, none included.
View resolveViews(mlir::Value value);
/// The operations, other than views, that use the tile or a view of it.
llvm::SmallVector<mlir::Operation *> usersThroughViews(mlir::Value tile);

} // namespace nereid
