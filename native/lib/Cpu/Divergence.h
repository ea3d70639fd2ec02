#pragma once

#include "Dialect/Dialects.h"

#include <llvm/ADT/DenseSet.h>

namespace nereid::cpu {

/// Finds the values in a map's region that can differ between elements that run together. The
/// others are uniform: one scalar serves all the lanes that reach them.
class Divergence {
public:
  explicit Divergence(tt::MapElementwiseOp map);

  bool varies(mlir::Value value) const { return varying.contains(value); }
  bool anyVaries(mlir::ValueRange values) const;

private:
  void visit(mlir::Operation *op);
  void mark(mlir::ValueRange values, bool condition);
  void forward(mlir::ValueRange from, mlir::ValueRange to);

  llvm::DenseSet<mlir::Value> varying;
};

} // namespace nereid::cpu
