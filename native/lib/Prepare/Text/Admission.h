#pragma once

// What is refused before any stage relies on it, each with a diagnostic.

#include "Dialect/Dialects.h"

namespace nereid {

/// Refuses text that MLIR's parser could not read in bounded time and stack.
mlir::LogicalResult admitText(llvm::StringRef text, mlir::StringAttr fileName);

/// Refuses operations, types and locations that Nereid lacks. The module need not be valid.
mlir::LogicalResult admitModule(mlir::ModuleOp module);

/// Replaces what other versions of Triton spell differently from 3.6.
mlir::LogicalResult upgradeSpellings(mlir::ModuleOp module);

} // namespace nereid
