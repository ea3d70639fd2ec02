#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// What one instruction moves: its place in the argument, and how many of its bytes count.
struct Chunk {
  llvm::Value *address;
  llvm::Value *bytes;
};

/// A `sched.box` while the kernel runs. "Along" is its contiguous axis in memory.
struct BoxValues {
  BoxValues(const Context &context, mlir::Value box);

  /// Whether `chunks` of this size are right. Only an asynchronous copy may stop within one.
  llvm::Value *movesInChunks(unsigned bytes, bool mayStopWithin) const;
  /// The chunks that start at `firsts`, in the sense of `Values::at`.
  llvm::SmallVector<Chunk> chunks(const Team &team, const LinearMap &threads,
                                  llvm::ArrayRef<uint32_t> firsts, unsigned bytes) const;

  const Context &context;
  mutable sched::BoxOp op;
  llvm::ArrayRef<int64_t> shape;
  unsigned elementBytes;
  /// Whether the box stands for the access, and all of it is in bounds.
  llvm::Value *isSound;
  llvm::Value *isEmpty;
  /// In elements, as i64.
  llvm::Value *base;
  llvm::Value *strideAlong;
  llvm::Value *strideAcross;
  /// As i32.
  llvm::Value *extentAlong;
  llvm::Value *extentAcross;
};

/// The elements that the box's argument holds, and whether its footprint lies within them.
llvm::Value *lengthOf(const Context &context, sched::BoxOp box);
llvm::Value *isInBounds(const Context &context, sched::BoxOp box);

/// Whether an integer is a multiple of a power of two.
llvm::Value *isMultiple(Code &code, llvm::Value *number, uint64_t of);

} // namespace nereid::gpu
