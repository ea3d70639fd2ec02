#pragma once

#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// The shared memory through which an operation's threads hand each other values.
struct ScratchNeed {
  /// The bytes of each thing that it puts there, one after another.
  llvm::SmallVector<uint64_t, 2> pieces;
  /// It can move each in several rounds, through less.
  bool isDivisible = true;
  /// It is sure to wait for all the threads, and not only for a warp's.
  bool meets = false;
};

ScratchNeed scratchFor(const Schedule &schedule, mlir::Operation *op);

/// A spin loop has a slot for each result that is used, and one for whether the launch is to stop.
constexpr unsigned spinSlotBytes = 8;
/// A counting sort's counts: a row for each warp, and then a total for each warp.
constexpr unsigned countBytes = 4;
inline uint64_t bytesOfCounts(unsigned warps, unsigned digitWidth) {
  return uint64_t{countBytes} * warps * ((1U << digitWidth) + 1);
}

/// Whether the first thread's result stands for all, where each might get another.
bool isTakenFromFirstThread(mlir::OpResult result);

} // namespace nereid::gpu
