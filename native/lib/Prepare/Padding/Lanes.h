#pragma once

// Tiles that tell the live lanes of a padded tile from its padding.

#include "Dialect/Padding.h"
#include "Dialect/TileBuilder.h"

namespace nereid::padding {

/// Each lane's coordinate along `axis`.
mlir::Value coordinates(TileBuilder &b, llvm::ArrayRef<int64_t> shape, unsigned axis);
/// Of the padded shape: true where the coordinate along `axis` is live.
mlir::Value liveAlong(TileBuilder &b, llvm::ArrayRef<int64_t> live, unsigned axis);
/// True where every coordinate is. As a conjunction of comparisons, it keeps an access a box.
mlir::Value liveLanes(TileBuilder &b, llvm::ArrayRef<int64_t> live);

} // namespace nereid::padding
