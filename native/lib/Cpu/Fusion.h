#pragma once

#include "Dialect/Dialects.h"

#include <llvm/ADT/DenseSet.h>

namespace nereid::cpu {

/// Decides which tiles are stored in the workspace, and for how long. The others are fused: each
/// loop that needs their elements computes them as it goes. A tile is fused if it is cheap, or if
/// one loop is all that needs it.
class Fusion {
public:
  explicit Fusion(tt::FuncOp kernel);

  bool isFused(mlir::Operation *op) const { return fused.contains(op); }
  /// The values of the operation's own block that nothing reads after it.
  llvm::ArrayRef<mlir::Value> deadAfter(mlir::Operation *op) const;

  /// Whether one scan or reduction is all that reads an operation's result, and no other loop or
  /// access comes between them.
  bool isFoldedAtOnce(mlir::Operation *op) const;

private:
  /// The one loop that computes a fused operation, or null if there are several.
  struct Consumer {
    const void *loop = nullptr;
    unsigned depth = 0;
  };

  bool canFuse(mlir::Operation *op) const;
  bool readsNoBuffer(mlir::Value value) const;
  void priceOperation(mlir::Operation *op);
  void planBlock(mlir::Block &block);
  Consumer consumerOf(mlir::Operation *op) const;
  mlir::Operation *lastReaderOf(mlir::Operation *op, mlir::ValueRange values) const;

  /// Of computing one element of a cheap operation, with all that it needs.
  llvm::DenseMap<mlir::Operation *, unsigned> costs;
  /// The cheap operations that need only scalars and coordinates.
  llvm::DenseSet<mlir::Operation *> selfContained;
  llvm::DenseMap<mlir::Operation *, Consumer> fused;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> lastReaders;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value, 2>> dead;
};

} // namespace nereid::cpu
