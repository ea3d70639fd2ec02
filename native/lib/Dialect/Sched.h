#pragma once

// What the GPU passes add to a kernel; see `SchedOps.td`.

#include "Dialect/Dialects.h"

#include "Dialect/SchedDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "Dialect/SchedTypes.h.inc"
#define GET_OP_CLASSES
#include "Dialect/SchedOps.h.inc"

namespace nereid::sched {

/// Whether it is a `mem.load`, or an access that one has become.
inline bool isLoad(mlir::Operation *op) {
  return mlir::isa<mem::LoadOp, StartLoadOp, LookupOp, PrefetchOp, FetchOp, StartCopyOp, CopyOp>(
      op);
}

/// The same for `mem.store`.
inline bool isStore(mlir::Operation *op) {
  return mlir::isa<mem::StoreOp, SkewedStoreOp, SlabStoreOp>(op);
}

} // namespace nereid::sched
