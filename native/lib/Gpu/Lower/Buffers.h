#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// The kernel's buffers in shared memory. Each slot of a ring has two `mbarrier`s: one that says it
/// is full, and one that says every consumer warp is done with it.
class Buffers {
public:
  static llvm::Value *start(const Context &context, mlir::Value buffer);
  static llvm::Value *address(const Context &context, sched::PlaceOp place);

  /// With all threads of the program.
  void setUpRings(const Context &context);
  /// Each gives the slot.
  llvm::Value *acquire(const Context &context, mlir::Value ring);
  llvm::Value *receive(const Context &context, mlir::Value ring);
  /// Passes words from the producer's first thread to all threads, through a ring of one slot.
  Registers tellAll(const Context &context, mlir::Value ring, unsigned bytes,
                    llvm::function_ref<Registers()> words);
  static void publish(const Context &context, sched::PublishOp publish);
  static void release(const Context &context, sched::ReleaseOp release);

  enum class Barrier : uint8_t { Full, Empty };
  static llvm::Value *barrier(const Context &context, mlir::Value ring, llvm::Value *slot,
                              Barrier which);

private:
  /// Moves the cursor on, and gives what it was.
  Registers advance(Code &code, mlir::Value ring);

  /// For each ring: the next slot, and the parity of the number of laps.
  llvm::DenseMap<mlir::Value, Variables> cursors;
};

} // namespace nereid::gpu
