#pragma once

#include "Cpu/Cursor.h"

namespace nereid::cpu {

/// Does one element's atomic operation at `address`, and gives what was there.
llvm::Value *emitAtomic(Program &program, mlir::Operation *op, Cursor &cursor,
                        llvm::Value *address);

/// Whether this is an atomic load, which kernels also write as an update by zero.
bool onlyLoads(mlir::Operation *op);

} // namespace nereid::cpu
