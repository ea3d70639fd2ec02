#pragma once

// The IR of the compiler: `tt` as Triton prints it, `mem` for accesses without pointers, and MLIR's
// own `arith`, `math` and `scf`.

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/TypeUtilities.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

#include "Dialect/TtDialect.h.inc"
#include "Dialect/TtEnums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "Dialect/TtTypes.h.inc"

namespace nereid::tt {

/// i1, i8, i16, i32 or i64.
bool isInteger(mlir::Type type);
/// f8E4M3FN, f8E5M2, f16, bf16, f32 or f64.
bool isFloat(mlir::Type type);
bool isElementPointer(mlir::Type type);
bool isBlockPointer(mlir::Type type);
/// Whether this is a tensor without an encoding whose sizes are static and positive.
bool hasTileShape(mlir::Type type);

/// A tile's shape; a scalar's is empty.
llvm::ArrayRef<int64_t> shapeOf(mlir::Type type);
/// A tile of `element` with the shape of `like`, or `element` itself if `like` is a scalar.
mlir::Type withElement(mlir::Type like, mlir::Type element);
mlir::Type maskTypeFor(mlir::Type like);
/// What a load gives through a pointer, a tile of pointers or a block pointer.
mlir::Type loadedTypeOf(mlir::Type address);
/// The pointer to the elements of a block pointer.
mlir::Type baseTypeOf(mlir::Type blockPointer);

} // namespace nereid::tt

#define GET_OP_CLASSES
#include "Dialect/TtOps.h.inc"

namespace nereid::tt {

/// Whether `scope` holds assembly that may access any memory whose address it is given.
bool hasUnsafeAssembly(mlir::Operation *scope);

} // namespace nereid::tt

namespace nereid::mem {

/// The `argument` of a pointer that was made from an integer. Its base is address 0.
constexpr int madeFromInteger = -1;

llvm::SmallVector<int> possibleArguments(mlir::Value argument, llvm::ArrayRef<int32_t> among);

/// False for a load, atomic or not.
bool mayWrite(mlir::Operation *access);

} // namespace nereid::mem

#include "Dialect/MemDialect.h.inc"
#include "Dialect/MemInterfaces.h.inc"
#define GET_OP_CLASSES
#include "Dialect/MemOps.h.inc"

namespace nereid {

/// Adds every dialect that kernel text may use.
void registerDialects(mlir::DialectRegistry &registry);

} // namespace nereid
