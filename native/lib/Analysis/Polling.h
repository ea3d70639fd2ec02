#pragma once

// Which loops must ask the host whether their launch is to stop, and how often. Asking is slow on a
// GPU, so a program asks only each time that it has spent a budget of estimated cycles.

#include "Dialect/Dialects.h"

namespace nereid {

class Polling {
public:
  /// `lanes` is how many elements of a tile are computed at once. `budget` is in cycles.
  Polling(tt::FuncOp function, unsigned lanes, uint32_t budget);

  /// False for a loop whose bounds are known to keep it short.
  bool polls(mlir::Operation *loop) const { return tripCycles.contains(loop); }
  /// Of one trip of a loop that polls, without the loops in it that poll. From 1 to the budget.
  uint32_t cyclesOf(mlir::Operation *loop) const { return tripCycles.at(loop); }

  const uint32_t budget;

private:
  uint64_t measure(mlir::Operation *op);

  unsigned lanes;
  llvm::DenseMap<mlir::Operation *, uint32_t> tripCycles;
};

} // namespace nereid
