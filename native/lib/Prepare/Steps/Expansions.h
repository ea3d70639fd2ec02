#pragma once

// The longer rewrites of `expandRareOperations`.

#include "Dialect/TileBuilder.h"

namespace nereid {

/// A `tt.dot` of the decoded and scaled factors.
mlir::Value expandScaledDot(TileBuilder &b, tt::DotScaledOp op);

/// A `tt.atomic_rmw` of the kind `load` or `store`.
mlir::Value expandAtomicLoad(TileBuilder &b, tt::AtomicLoadOp op);
void expandAtomicStore(TileBuilder &b, tt::AtomicStoreOp op);
/// A loop of atomic loads.
mlir::Value expandPoll(TileBuilder &b, tt::AtomicPollOp op);

/// Replaces a map by operations on tiles, if it is short and only reads. Says whether it did.
bool expandShortMap(tt::MapElementwiseOp op, bool divisionsFail);
/// Replaces any other map that only computes by a reduction. Its region must have one block.
void expandMap(tt::MapElementwiseOp op);

} // namespace nereid
