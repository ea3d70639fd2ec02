#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// Makes a team's loops end once their launch has faulted or been cancelled.
///
/// The team counts down the schedule's budget of cycles, and then polls the queue's `Signals`. All
/// the program's threads meet at a poll, so a producer has started no copy that its consumers have
/// not received, and all can end together. A loop that only some threads run is left instead, and
/// the program ends at the next poll of them all.
///
/// The innermost counted loops are strip-mined, at the cost of one `and` in a trip and no register:
///
///     do
///       do {
///         trip()
///         left = upper - 1 - counter
///         counter += step
///       } while ((left & mask) >= step)
///     while (left >= step && !poll())
class Polls {
public:
  Polls(const Schedule &schedule, Code &code);

  /// Of a loop that polls.
  static unsigned tripsInBudget(const Context &context, mlir::Operation *loop);
  /// A power of two, or 0 if the loop is not strip-mined.
  static unsigned tripsInStrip(const Context &context, mlir::scf::ForOp loop);
  /// Counts all the trips of a strip-mined loop, for the loops around it.
  void beforeStrips(const Context &context, mlir::scf::ForOp loop);
  /// Whether the strip has another trip after the one in which the counter is `counter`.
  static llvm::Value *staysInStrip(const Context &context, mlir::scf::ForOp loop,
                                   llvm::Value *counter);
  /// Whether the loop has such a trip, with nothing to count or ask before it.
  static llvm::Value *goesOnUnasked(const Context &context, mlir::scf::ForOp loop,
                                    llvm::Value *counter);
  /// With all the program's threads: whether it is to stop.
  static llvm::Value *askTogether(const Context &context, mlir::Operation *loop);
  static void exitIf(const Context &context, llvm::Value *stops);
  void exitIfPending(const Context &context);

  /// For a loop that is not strip-mined. Gives `goesOn`, or false if the loop is to be left.
  /// `trips`, an i32, lets one call stand for several.
  llvm::Value *afterTrip(const Context &context, mlir::Operation *loop, llvm::Value *goesOn,
                         llvm::Value *trips = nullptr);
  /// The same, but a program that is to stop only leaves the loop, and sets `stops`.
  llvm::Value *leaveIfStopped(const Context &context, mlir::Operation *loop, llvm::Value *goesOn,
                              Variables &stops);
  /// The steps of `afterTrip`. `spend` gives `isSpent`, which is false after any poll.
  llvm::Value *spend(const Context &context, mlir::Operation *loop, llvm::Value *trips = nullptr);
  llvm::Value *isSpent(const Context &context, mlir::Operation *loop) const;
  llvm::Value *pollIfSpent(const Context &context, mlir::Operation *loop, llvm::Value *goesOn);

  /// Whether the last loop was left to stop the program, which first waits for its products.
  llvm::Value *pendingStop = nullptr;

private:
  /// The cycles until the next poll, for each set of threads that can run a loop.
  std::array<Variables, 3> cyclesLeft;
};

} // namespace nereid::gpu
