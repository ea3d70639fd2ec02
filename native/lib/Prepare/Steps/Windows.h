#pragma once

#include "Dialect/TileBuilder.h"

namespace nereid {

/// The lanes of an access. The mask may be null.
struct Lanes {
  mlir::Value argument;
  mlir::Value offset;
  mlir::Value mask;
};

/// A block pointer or a tensor descriptor, as scalars of the kernel.
struct Window {
  mlir::Value argument;
  mlir::Value offset;
  /// Whether masked-off lanes read NaN rather than zero.
  mlir::Value padsWithNan;
  /// One i64 for each axis. A descriptor's `starts` are zero.
  llvm::SmallVector<mlir::Value> sizes;
  llvm::SmallVector<mlir::Value> strides;
  llvm::SmallVector<mlir::Value> starts;

  static llvm::SmallVector<mlir::Type> typesOf(mlir::MLIRContext *context, size_t rank);
  static Window from(mlir::ValueRange parts);
  llvm::SmallVector<mlir::Value> parts() const;

  /// The block of `shape` at `starts`, masked along the `checked` axes. If there are `rows`, they
  /// are the coordinates along the first axis.
  Lanes lanes(TileBuilder &b, llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int32_t> checked,
              mlir::Value rows = {}) const;
};

} // namespace nereid
