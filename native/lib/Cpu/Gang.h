#pragma once

#include "Cpu/Access.h"
#include "Cpu/Divergence.h"

namespace nereid::cpu {

/// Neighbouring elements of a map, which run together with one in each lane of a vector. A value
/// that varies is a vector in `Program::scalars`.
///
/// Whatever has an effect runs with at least one lane active. A fault ends the whole program.
struct Gang {
  /// A scalar if the value is uniform.
  llvm::Value *get(mlir::Value value) const { return program.scalars.lookup(value); }
  llvm::Value *vector(mlir::Value value) const { return spread(get(value)); }
  llvm::Value *spread(llvm::Value *value) const;
  /// A flag for each lane.
  llvm::Value *active() const { return builder.CreateIsNeg(mask); }
  /// The mask of the active lanes that have their flag set.
  llvm::Value *maskWhere(llvm::Value *flags) const;
  /// A bit for each flag.
  llvm::Value *bits(llvm::Value *flags) const;
  llvm::Value *any(llvm::Value *flags) const { return builder.CreateIsNotNull(bits(flags)); }
  /// Reports the first active lane whose flag is set, if there is one, and ends the program.
  void failWhere(llvm::Value *flags, mlir::Operation *op, FaultFields fields) const;

  Program &program;
  llvm::IRBuilder<> &builder;
  tt::MapElementwiseOp map;
  Divergence divergence;
  unsigned lanes;
  /// All ones in each active lane's i32. A vector of i1 would be packed at the end of each block.
  llvm::Value *mask = nullptr;
  /// What the first lane has of each value that counts.
  llvm::DenseMap<mlir::Value, llvm::Value *> firsts{};
  /// The start and the length of each access's parameter, if that is known.
  llvm::DenseMap<mlir::Operation *, std::pair<llvm::Value *, llvm::Value *>> extents{};
  /// The loads that a neighbour has prefetched for.
  llvm::DenseSet<mlir::Operation *> prefetched{};
  /// By number. Each holds a vector for each index.
  llvm::DenseMap<unsigned, llvm::Value *> localArrays{};
};

void emitGangAccess(Gang &gang, mem::AccessOpInterface op);
void clearLocalArray(Gang &gang, mem::LocalArrayOp op);
void emitLocalLoad(Gang &gang, mem::LocalLoadOp op);
void emitLocalStore(Gang &gang, mem::LocalStoreOp op);

} // namespace nereid::cpu
