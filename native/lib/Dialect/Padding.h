#pragma once

// `prepare` pads each axis of a tile at its end, to a power of two. The lanes that the text asked
// for are *live*, and the others may hold anything. Accesses, products and prints keep a record of
// their live shapes, so that a back end can leave the rest out.

#include "Dialect/Dialects.h"

namespace nereid::padding {

using Shape = llvm::SmallVector<int64_t, 4>;

Shape padded(llvm::ArrayRef<int64_t> shape);
bool isNeeded(llvm::ArrayRef<int64_t> shape);

/// The live shapes of the first operands. The record outlasts changes to axes of size 1.
void record(mlir::Operation *op, llvm::ArrayRef<llvm::ArrayRef<int64_t>> shapes);
/// Says that every lane matters.
void dropRecord(mlir::Operation *op);
/// With no record, the operand's whole shape.
Shape liveShape(mlir::Operation *op, unsigned operand = 0);

/// For the end of a message about a kernel's sizes: what it should say if tiles are padded.
llvm::StringRef remarkOn(mlir::Operation *kernel);

/// Every matrix instruction's depth divides this. The operands of a `dot` whose live depth is no
/// multiple of it are padded with zeros, so that an instruction may reach past that depth.
int64_t depthUnit(mlir::Type element);

} // namespace nereid::padding
