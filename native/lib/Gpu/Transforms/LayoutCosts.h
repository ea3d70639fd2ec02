#pragma once

#include "Gpu/Schedule/Schedule.h"

#include <set>

namespace nereid::gpu {

constexpr unsigned cacheLineBytes = 128;

/// Whether an access is marked as skewed, and the layout suits that.
bool movesSkewed(const Schedule &schedule, mem::AccessOpInterface access, const LinearMap &threads);

/// Estimates what a warp spends on an operation in a given layout. The unit is the time that it
/// takes to issue an instruction.
class LayoutCosts {
public:
  explicit LayoutCosts(const Schedule &schedule);

  /// Of a pointwise operation's result.
  uint64_t of(mlir::Value tile, const LinearMap &threads) const;
  /// The same, with the pointwise operations that lead up to it.
  uint64_t withSources(mlir::Value tile, const LinearMap &threads) const;
  /// Of an access, a reduction or a scan.
  uint64_t of(mlir::Operation *op, const LinearMap &threads) const;
  /// Tiles, each with a layout.
  using Counted = std::set<std::pair<void *, LinearMap>>;
  /// Of those of the tiles that are formulas, in all the trips of their loops. What they share with
  /// the formulas that are `counted` already is free.
  uint64_t ofFormulas(mlir::ValueRange tiles, const LinearMap &threads, Counted &counted) const;
  uint64_t ofConversion(mlir::Value tile, const LinearMap &from, const LinearMap &to) const;

  /// The layout in which a reduction leaves its results.
  LinearMap reduced(tt::ReduceOp reduce, const LinearMap &threads) const;

  /// A guess, from the loops around it.
  static uint64_t timesRun(mlir::Block *block);

private:
  uint64_t ofAccess(mem::AccessOpInterface access, const LinearMap &threads) const;
  uint64_t ofCombining(mlir::Operation *op, unsigned axis, const LinearMap &threads) const;
  Layout distinct(mlir::Value tile, const LinearMap &threads) const;

  const Schedule &schedule;
  /// For one element.
  llvm::DenseMap<mlir::Value, unsigned> chainCosts;
  /// The tiles from which some tile that is broadcast is computed.
  llvm::DenseSet<mlir::Value> feedingBroadcasts;
};

} // namespace nereid::gpu
