#pragma once

#include "Dialect/Dialects.h"

#include <llvm/ADT/DenseSet.h>

namespace nereid::cpu {

/// Finds the values in a map's region that can differ between elements that run together. The
/// others are uniform: one scalar serves all the lanes that reach them.
class Divergence {
public:
  /// With one lane, nothing differs but what is always held as a vector.
  Divergence(tt::MapElementwiseOp map, bool hasOneLane);

  bool varies(mlir::Value value) const { return varying.contains(value); }
  bool anyVaries(mlir::ValueRange values) const;
  /// Whether each lane has one more than the lane before it, unless that wraps.
  bool counts(mlir::Value value) const { return counting.contains(value); }

private:
  void visit(mlir::Operation *op);
  void mark(mlir::ValueRange values, bool condition);
  void forward(mlir::ValueRange from, mlir::ValueRange to);

  llvm::DenseSet<mlir::Value> varying;
  llvm::DenseSet<mlir::Value> counting;
};

/// The offset of an access, in 32 bits if the kernel has it so.
mlir::Value narrowOffset(mem::AccessOpInterface access);

} // namespace nereid::cpu
