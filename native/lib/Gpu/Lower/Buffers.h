#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// The kernel's buffers in shared memory. Each slot of a ring has two `mbarrier`s: one that says it
/// is full, and one that says every consumer warp is done with it. Paired blocks may have as many
/// more, which they go round only in the trips that multicast.
class Buffers {
public:
  static llvm::Value *start(const Context &context, mlir::Value buffer);
  static llvm::Value *address(const Context &context, sched::PlaceOp place);

  /// With all threads of the program.
  void startCursors(const Context &context);
  /// Whether the producer works out where its first tiles lie while the rings are being set up.
  bool producerStartsFirst() const { return hasAwaitedRings.has_value(); }
  /// With the consumers alone if the producer starts first, and otherwise with all threads.
  void setUpRings(const Context &context);
  /// The producer waits for `setUpRings`, unless it has done so.
  void awaitRings(const Context &context);
  /// Each gives the slot.
  llvm::Value *acquire(const Context &context, mlir::Value ring);
  llvm::Value *receive(const Context &context, mlir::Value ring);
  void awaitPartner(const Context &context, sched::AwaitPartnerOp wait);
  /// Passes words from the producer's first thread to all threads, through a ring of one slot.
  Registers tellAll(const Context &context, mlir::Value ring, unsigned bytes,
                    llvm::function_ref<Registers()> words);
  static bool allPublish(mlir::Value ring);
  static void publish(const Context &context, sched::PublishOp publish);
  static void release(const Context &context, sched::ReleaseOp release);

  enum class Barrier : uint8_t { Full, Empty };
  static llvm::Value *barrier(const Context &context, mlir::Value ring, llvm::Value *slot,
                              Barrier which);

private:
  /// Moves the cursor on, and gives what it was.
  static Registers advance(Code &code, mlir::Value ring, Variables &cursor);
  static llvm::Value *partnerBarrier(const Context &context, mlir::Value ring, llvm::Value *number);

  /// For each ring: the next slot, and the parity of the number of laps.
  llvm::DenseMap<mlir::Value, Variables> cursors, partnerCursors;
  std::optional<Variables> hasAwaitedRings;
};

} // namespace nereid::gpu
