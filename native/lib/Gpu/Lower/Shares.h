#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// How blocks share out the programs of the last wave, with those of the whole wave before it.
///
/// Each block gets an equal stretch of these programs' trips, which is between one and two programs
/// long. It goes through the stretch backwards. So it first runs the head of a program that the
/// next block ends, and last the tail of one that the block before it has begun:
///
///     program   |    0    |    1    |    2    |    3    |
///     block     |     0      |      1      |     2      |
///
/// A head is thus ready before it is needed, if all blocks run at once. Nothing promises that they
/// do, so a block that has waited too long for a head runs those trips itself. Paired blocks go
/// through all this together.
class Shares {
public:
  Shares(const Context &context, sched::OwnTripsOp own);

  // Programs are numbered along x, and then y and z.
  llvm::Value *firstProgram(const Context &context) const;
  /// Finds the block's part of a program. If there is splitting, `follows` gets the block's next
  /// program, and whether there is none.
  void begin(const Context &context, llvm::Value *program,
             llvm::function_ref<void(llvm::Value *, llvm::Value *)> follows);
  /// Runs the program, or that part.
  void run(const Context &context, Code::Body program);

  void defineTrips(const Context &context, sched::OwnTripsOp own);
  void takeOver(const Context &context, sched::TakeOverOp take) const;
  void handOver(const Context &context, sched::HandOverOp hand) const;
  /// With the consumers, however their block ends. The last block clears the flags.
  void finish(const Context &context) const;

private:
  llvm::Value *trips = nullptr;
  /// If not, blocks take whole programs in turn, as usual.
  llvm::Value *splits = nullptr;

  // Of the current program.
  llvm::Value *firstTrip = nullptr;
  llvm::Value *endTrip = nullptr;
  llvm::Value *takesOver = nullptr;
  llvm::Value *handsOver = nullptr;
  llvm::BasicBlock *end = nullptr;
};

/// What each block may hand over; zero if the kernel splits no program.
uint64_t handOverBytes(const Schedule &schedule);

} // namespace nereid::gpu
