#pragma once

// Pieces of assembly formats. Each parser takes every spelling from Triton 2.1 on, and each printer
// gives that of Triton 3.6.

#include "Dialect/Dialects.h"

namespace nereid {

/// `A -> B`, once `(A) -> B` or `(A, A) -> B`.
mlir::ParseResult parseArrow(mlir::OpAsmParser &parser, mlir::Type &from, mlir::Type &to);
void printArrow(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::Type from, mlir::Type to);

/// `x`, once `{axis = 0 : i32}`.
mlir::ParseResult parseGridAxis(mlir::OpAsmParser &parser, tt::GridAxisAttr &axis);
void printGridAxis(mlir::OpAsmPrinter &printer, mlir::Operation *op, tt::GridAxisAttr axis);

/// `"message"`, once followed by `, "file", "function", line`.
mlir::ParseResult parseAssertMessage(mlir::OpAsmParser &parser, mlir::StringAttr &message);
void printAssertMessage(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::StringAttr message);

/// `all`, or a list such as `local|global_read`. Nereid's barrier always orders all memory.
mlir::ParseResult parseMemorySpaces(mlir::OpAsmParser &parser, mlir::NamedAttrList &attributes);
void printMemorySpaces(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                       mlir::DictionaryAttr attributes);

} // namespace nereid
