#pragma once

#include "Analysis/Loops.h"
#include "Dialect/TileBuilder.h"

#include <llvm/ADT/SetVector.h>
#include <mlir/IR/IRMapping.h>

namespace nereid::gpu {

/// The part of a loop or a kernel that some values depend on. It runs ahead of the rest, to start
/// copies early.
class Slice {
public:
  /// What is defined outside `scope` is taken as given. `admits` says which operations may run.
  Slice(mlir::Operation *scope, std::function<bool(mlir::Operation *)> admits)
      : scope(scope), admits(std::move(admits)) {}

  /// Each is false, and leaves the slice unusable, if it needs an operation that is not admitted.
  bool add(mlir::ValueRange needed);
  /// Adds `op` without its operands, and whatever decides how often it runs.
  bool reach(mlir::Operation *op);
  /// Adds `op` and its operands, or leaves the slice as it was.
  bool tryToInclude(mlir::Operation *op);

  bool contains(mlir::Operation *op) const { return operations.contains(op); }
  bool contains(mlir::Value value) const { return values.contains(value); }
  /// What it takes as given.
  llvm::ArrayRef<mlir::Value> inputs() const { return given.getArrayRef(); }

  /// Whether it can run for any trip of the loop without the trips before.
  bool canSkipAhead(mlir::scf::ForOp loop) const;

  /// Copies its part of a block, without the terminator. The copy loads only where `guard` holds.
  void clone(TileBuilder &b, mlir::Block &block, mlir::IRMapping &mapping,
             mlir::Value guard = {}) const;

private:
  void cloneControl(TileBuilder &b, mlir::Operation *op, mlir::IRMapping &mapping,
                    mlir::Value guard) const;
  bool drain();
  bool enter(mlir::Operation *op);
  bool follow(mlir::Value value);

  mlir::Operation *scope;
  std::function<bool(mlir::Operation *)> admits;
  llvm::DenseSet<mlir::Operation *> operations;
  llvm::DenseSet<mlir::Value> values;
  llvm::SetVector<mlir::Value> given;
  llvm::SmallVector<mlir::Value> pending;
};

/// An empty slice of the kernel, which admits only what is the same for all its programs.
Slice uniformSlice(tt::FuncOp function);

/// If so, persistent blocks can take the programs in turn.
bool programsAreEquallyLong(tt::FuncOp function);

/// Erases what a transformation has left unused.
void eraseDeadOperations(tt::FuncOp function);

} // namespace nereid::gpu
