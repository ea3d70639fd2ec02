#pragma once

#include "Dialect/Dialects.h"

namespace nereid::gpu {

/// Writes the helper kernel of a `Repack`. It is an ordinary kernel, compiled like any other.
struct RepackKernel {
  mlir::Type element;
  /// Operations on tiles, each of which takes the result of the one before.
  llvm::SmallVector<mlir::Operation *> conversions;
  bool transposes = false;
  /// What the variant promises of the argument's address and of its pitch.
  unsigned alignment = 1;
  unsigned pitchDivisor = 1;

  int32_t tileLines() const { return transposes ? 64 : 8; }
  int32_t tileWidth() const { return transposes ? 64 : 256; }
  /// Adds it to the module, unless that has the same kernel already.
  tt::FuncOp addTo(mlir::ModuleOp module) const;
};

} // namespace nereid::gpu
