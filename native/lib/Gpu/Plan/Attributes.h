#pragma once

// The decisions that the passes write onto a kernel's operations.

#include "Layout/LinearMap.h"

#include <mlir/IR/Operation.h>

#include <optional>

namespace nereid::gpu::attribute {

/// On a load: it starts where it stands, and the assembler may not put it off.
constexpr llvm::StringLiteral pinned = "gpu.pinned";
/// On the last of many pinned loads: all have started before anything after it does.
constexpr llvm::StringLiteral endsBurst = "gpu.ends_burst";
/// On a load in a loop: earlier trips ask the cache for its data.
constexpr llvm::StringLiteral prefetched = "gpu.prefetched";
/// On the function: the arguments that a program reads in one loop and again in a later one.
constexpr llvm::StringLiteral rereads = "gpu.rereads";

/// `Layout::threads` of a tile that lives in registers. The operation that defines the tile has one
/// entry in `gpu.layouts` for each of its results and of its regions' arguments.
std::optional<LinearMap> layout(mlir::Value tile);
void setLayout(mlir::Value tile, const LinearMap &threads);

/// The layout in which an access, a reduction or a scan works, as `gpu.threads`.
std::optional<LinearMap> threads(mlir::Operation *op);
void setThreads(mlir::Operation *op, const LinearMap &threads);

mlir::Attribute of(mlir::MLIRContext *context, const LinearMap &map);

} // namespace nereid::gpu::attribute
