#pragma once

#include "Analysis/Address/Steps.h"
#include "Layout/Layout.h"
#include "Targets/Target.h"

#include <llvm/ADT/DenseSet.h>

namespace nereid::gpu {

/// The least that memory moves.
constexpr unsigned sectorBytes = 32;

/// Which of a kernel's arguments can change under it.
class Aliasing {
public:
  explicit Aliasing(tt::FuncOp function);

  /// Whether it is a load from memory that nothing writes while the kernel runs.
  bool readsConstantMemory(mlir::Operation *op) const;
  bool mayAlias(mem::AccessOpInterface a, mem::AccessOpInterface b) const;

private:
  llvm::SmallDenseSet<int> written;
  /// The arguments that may share memory with one another.
  llvm::SmallDenseSet<int> overlapping;
};

/// How the lanes of each access lie in memory.
class Coalescing {
public:
  Coalescing(tt::FuncOp function, const Target &target);

  /// The index bits that one instruction can cover, in memory order.
  llvm::SmallVector<uint32_t> vector(mem::AccessOpInterface access) const;
  /// Those of them that `threads` leaves to registers.
  llvm::SmallVector<uint32_t> vector(mem::AccessOpInterface access, const LinearMap &threads) const;
  /// Whether the mask lets all or none of the elements through that differ only in `bits`.
  bool isMaskedAsOne(mem::AccessOpInterface access, llvm::ArrayRef<uint32_t> bits) const;
  /// What setting an index bit adds to a value, where that is proven.
  Steps steps(mlir::Value value) const { return proven.of(value); }
  /// The same for most lanes. It serves to estimate costs.
  Steps likelySteps(mlir::Value value) const { return likely.of(value); }
  /// The index bits that a tile's values provably do not depend on.
  uint32_t constantBits(mlir::Value tile) const { return proven.of(tile).constantBits(); }
  /// The index bits along which the lanes of a load share one read.
  uint32_t sharedBits(mem::AccessOpInterface access) const {
    return llvm::isa<mem::LoadOp>(access) ? constantBits(access->getResult(0)) : 0;
  }
  /// Whether a warp with this layout uses whole sectors of memory.
  bool suits(mem::AccessOpInterface access, const LinearMap &threads, unsigned laneBits) const;
  /// Every index bit, those that move the least far first.
  llvm::SmallVector<uint32_t> order(mem::AccessOpInterface access) const;
  /// The index bits that count through neighbouring elements, aligned or not.
  llvm::SmallVector<uint32_t> run(mem::AccessOpInterface access) const;
  /// Whether no two lanes have one address, nor two different lanes in different trips of `loop`,
  /// which may be null.
  bool isOneToOne(mem::AccessOpInterface access, mlir::Operation *loop) const;

  /// In bytes, of every argument that the access can touch.
  unsigned argumentAlignment(mem::AccessOpInterface access) const;
  /// A power of two, at most 16, that divides a scalar.
  unsigned divisor(mlir::Value scalar) const;
  /// The same unless a `%` wraps around, which the program has to test.
  unsigned likelyDivisor(mlir::Value scalar) const;

private:
  tt::FuncOp function;
  const Target &target;
  StepAnalysis proven;
  StepAnalysis likely;
};

/// Whether no two trips of `loop`, which may be null, give the access a common offset.
bool tripsAreApart(mem::AccessOpInterface access, mlir::Operation *loop);

/// Of one element in memory.
unsigned accessBytes(mem::AccessOpInterface access);

/// The lowest index bits of a skewed access lie within a thread's 16 bytes, and its warp's lanes
/// count through the next. Together they make a segment of a row, which a warp moves at once.
struct Skew {
  Skew(unsigned elementBytes, const Target &target);

  /// Whether threads with this layout move whole segments.
  bool suits(const LinearMap &threads) const;

  LinearMap vector;
  LinearMap lanes;
};

} // namespace nereid::gpu
