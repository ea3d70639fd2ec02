#pragma once

#include "Gpu/Transforms/Slice.h"

namespace nereid::gpu {

/// One trip of a counted loop, which need not be the one that is running.
struct Trip {
  /// False if the loop ends before it.
  mlir::Value exists;
  mlir::Value counter;
  /// Those of the loop's carried values that the slice needs.
  llvm::SmallVector<mlir::Value> carried;

  llvm::SmallVector<mlir::Value> values() const;
  static Trip of(mlir::ValueRange values);
};

/// Runs a slice of a counted loop for other trips than the current one. Every pass that works ahead
/// of a loop does so through this class.
class Lookahead {
public:
  /// The slice's scope is the loop.
  Lookahead(mlir::scf::ForOp loop, Slice slice);

  /// `carry` replaces the operation, but keeps its body.
  mlir::scf::ForOp loop() const { return mlir::cast<mlir::scf::ForOp>(body->getParentOp()); }

  /// Before the loop.
  Trip first(TileBuilder &b) const;
  /// In its body.
  Trip current(TileBuilder &b) const;
  /// Both need a slice that can skip ahead. The second takes an i32.
  Trip after(TileBuilder &b, const Trip &trip, unsigned count) const;
  Trip after(TileBuilder &b, const Trip &trip, mlir::Value count) const;

  /// Copies the slice for a trip, and moves `trip` on to the next.
  mlir::IRMapping run(TileBuilder &b, Trip &trip) const;
  /// In the body, copies it for the trip `distance` after the current one. That is `upcoming` when
  /// the loop begins. Also gives whether the trip exists.
  std::pair<mlir::IRMapping, mlir::Value> runAhead(TileBuilder &b, unsigned distance,
                                                   const Trip &upcoming) const;

  /// In the body, has each lane of a warp compute some scalars for another trip, once in 32 trips.
  /// The current trip stands for `trips` of them, a power of two. Gives the scalars, and the lane
  /// that has the current trip's.
  using Compute = llvm::function_ref<llvm::SmallVector<mlir::Value>(const mlir::IRMapping &)>;
  std::pair<llvm::SmallVector<mlir::Value>, mlir::Value> tabulate(TileBuilder &b, unsigned trips,
                                                                  Compute compute) const;

  /// The loop's bounds as they were when this object was made.
  const mlir::Value upperBound;
  const mlir::Value step;

private:
  mlir::Block *body;
  Slice slice;
  llvm::SmallVector<mlir::Value> needed;
};

/// Replaces a loop or a branch by one with the same blocks, and with more operands and results.
mlir::Operation *widen(mlir::Operation *control, mlir::ValueRange operands,
                       mlir::TypeRange results);
/// Has the loop around `body` carry more values. They stay as they are unless `passOn` is called.
mlir::ValueRange carry(mlir::Block *body, mlir::ValueRange initial);
/// Gives carried values what they are in the next trip.
void passOn(mlir::ValueRange carried, mlir::ValueRange next);

/// Whether a loop goes on for `count` trips after the one with this counter.
mlir::Value goesOn(TileBuilder &b, mlir::Value counter, mlir::Value upperBound, mlir::Value step,
                   unsigned count);

} // namespace nereid::gpu
