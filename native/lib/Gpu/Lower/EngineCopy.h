#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// Where a tile starts in the tensor maps that `TileSource` describes. Both are i32.
struct MapPosition {
  /// For one thread: the map that the tile lies in, and the coordinates of a place in the tile.
  llvm::Value *tensorMap(const Context &context, mlir::Value map) const;
  Registers coordinates(Code &code, llvm::Value *left, llvm::Value *top) const;

  /// Negative if the copy engine cannot move the tile. `mapSideLimit` is added for the narrow map.
  llvm::Value *column;
  llvm::Value *row;
};

/// The position of a `sched.tensor_map` among the kernel's.
unsigned numberOfMap(mlir::Value map);

} // namespace nereid::gpu
