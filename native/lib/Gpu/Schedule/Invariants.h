#pragma once

// What must hold of a kernel's operations from some pass on, beyond what MLIR verifies.

#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// Gives what is wrong with the operation, or nothing.
using Invariant = llvm::StringRef (*)(const Schedule &, mlir::Operation *);

llvm::StringRef hasUnit(const Schedule &schedule, mlir::Operation *op);
llvm::StringRef keepsToItsRole(const Schedule &schedule, mlir::Operation *op);
llvm::StringRef isScheduled(const Schedule &schedule, mlir::Operation *op);
llvm::StringRef hasLayouts(const Schedule &schedule, mlir::Operation *op);
llvm::StringRef hasWidth(const Schedule &schedule, mlir::Operation *op);
llvm::StringRef hasOperandsInReach(const Schedule &schedule, mlir::Operation *op);
llvm::StringRef isAwaited(const Schedule &schedule, mlir::Operation *op);
llvm::StringRef needsNoConversion(const Schedule &schedule, mlir::Operation *op);
llvm::StringRef hasItsMemory(const Schedule &schedule, mlir::Operation *op);

} // namespace nereid::gpu
