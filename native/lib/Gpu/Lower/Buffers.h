#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// The kernel's buffers in shared memory. Each slot of a ring has two `mbarrier`s: one that says it
/// is full, and one that says every consumer warp is done with it.
class Buffers {
public:
  void allocate(const Context &context, mlir::Value buffer, unsigned slots, unsigned slotBytes);
  void free(const Context &context, mlir::Value buffer) const;
  llvm::Value *start(const Context &context, mlir::Value buffer) const;
  llvm::Value *address(const Context &context, sched::PlaceOp place) const;

  /// With all threads of the program, once the rings are allocated.
  void setUpRings(const Context &context);
  /// Each gives the slot.
  llvm::Value *acquire(const Context &context, mlir::Value ring);
  llvm::Value *receive(const Context &context, mlir::Value ring);
  void publish(const Context &context, sched::PublishOp publish) const;
  void release(const Context &context, sched::ReleaseOp release) const;

  enum class Barrier : uint8_t { Full, Empty };
  llvm::Value *barrier(const Context &context, mlir::Value ring, llvm::Value *slot,
                       Barrier which) const;

private:
  struct Buffer {
    SharedMemory::Range range;
    unsigned slots = 0;
    unsigned slotBytes = 0;
    uint64_t barriers = 0;
    /// Of a ring: the next slot, and the parity of the number of laps.
    Variables cursor;
  };

  /// Moves the cursor on, and gives what it was.
  Registers advance(Code &code, mlir::Value ring);

  llvm::DenseMap<mlir::Value, Buffer> buffers;
};

} // namespace nereid::gpu
