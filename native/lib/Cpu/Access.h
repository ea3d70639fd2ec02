#pragma once

#include "Cpu/Cursor.h"

namespace nereid::cpu {

/// A load, a store or an atomic, with what each way of emitting it needs.
struct Access {
  Access(Program &program, mem::AccessOpInterface op);

  /// Finds the start and the length of an argument, given as an i32.
  void locate(llvm::Value *argument);

  Program &program;
  mem::AccessOpInterface op;
  /// Null unless it is one.
  mem::LoadOp load;
  mem::StoreOp store;
  /// What is stored, or else the result.
  mlir::Value data;
  llvm::Type *type;
  llvm::Value *start = nullptr;
  /// In elements.
  llvm::Value *length = nullptr;
};

/// Loads into `own`, or stores through it, a vector at a time. It may hold the store's value
/// already.
void accessVectors(const Access &access, const Buffer &own, bool isFilled = false);

/// Takes a scalar load that has neighbours in its block, and defines its result. False for others.
bool loadWithNeighbours(Access &access);

/// Only prefetches for such a load, whose argument is located. `covered` gains its neighbours.
void prefetchNeighbours(Access &access, llvm::DenseSet<mlir::Operation *> &covered);

/// Takes any access, and defines its result.
void accessElements(Access &access);

} // namespace nereid::cpu
