#pragma once

#include "Dialect/Sched.h"
#include "Layout/Layout.h"
#include "Targets/Target.h"

namespace nereid::gpu {

/// A matrix within a tile: what each of its three coordinates adds to the tile's index. A
/// coordinate beyond the tile's size wraps around, so an instruction that is larger than the tile
/// just computes some elements more than once.
struct Matrix {
  mlir::Value tile;
  LinearMap batch;
  LinearMap first;
  LinearMap second;
  /// The sizes without padding.
  unsigned liveBatch = 1;
  unsigned liveFirst = 1;
  unsigned liveSecond = 1;

  unsigned firstSize() const { return 1U << first.size(); }
  unsigned secondSize() const { return 1U << second.size(); }
  uint32_t index(Coordinate position) const {
    return first(position.first) ^ second(position.second);
  }
  llvm::SmallVector<uint32_t> indices(llvm::ArrayRef<Coordinate> positions) const;
  /// If so, the index stays in the padding whatever bits a thread adds to it.
  bool isPadding(uint32_t index) const;
};

/// A place in shared memory as `wgmma` describes it.
struct Panels {
  /// The matrix's first coordinate is the contiguous one, rather than its depth.
  bool transposed = false;
  unsigned bytes = 0;

  /// Absent if `wgmma` cannot read an operand whose elements lie at `address`.
  static std::optional<Panels> of(const Matrix &operand, const LinearMap &address);
};

/// A thread reads this much of the depth at once for multiply-adds, which makes a wide access.
constexpr unsigned fmaDepth = 4;

/// Of one `wgmma`.
constexpr unsigned maxInstructionColumns = 256;

/// How one `dot` is computed.
struct Product {
  enum class Unit : uint8_t { Fma, Warp, WarpGroup };

  /// As the dot's attributes say. With none, it has no layout yet, and takes no tensor core.
  Product(tt::DotOp dot, const Target &target);
  static Unit unitOf(tt::DotOp dot);
  /// Writes the unit, the orientation and the layout onto the dot.
  void record() const;

  /// Swaps the operands, and the sides of the result.
  void transpose();
  /// Whether the unit can take an operand from where it lies, in shared memory.
  bool readsInPlace(const Matrix &operand) const;
  /// Whether it can run while the threads go on.
  bool canRunAsync() const;
  /// Whether it can run on into another trip, as it needs nothing in their registers but sums.
  bool canOutlastTrip() const { return canRunAsync() && readsInPlace(left); }
  /// Takes an index in the result to the index in `operand` of the first element that it needs.
  LinearMap toOperand(const Matrix &operand) const;
  /// The layout in which a thread needs an operand.
  LinearMap operandThreads(const Matrix &operand) const;
  /// The part of the depth that multiply-adds cover without a loop.
  unsigned fmaStep() const;
  /// Columns that one `wgmma` computes, unless padding cuts it short.
  unsigned instructionColumns() const;
  /// Not zero if its sums are less precise than float32's: each part of this depth then starts from
  /// zero, and is added afterwards.
  unsigned promotedDepth() const;

  tt::DotOp dot;
  Unit unit;
  bool isTransposed = false;
  WarpProduct instruction;
  /// By (row, depth), (column, depth) and (row, column). Where the transposed product suits the
  /// unit better, the dot's second operand is `left` and `result` runs along its columns first.
  Matrix left;
  Matrix right;
  Matrix result;
  /// Of the result.
  LinearMap threads;
  unsigned laneBits = 0;
};

/// The load that `tile` is a widened copy of, through casts that nothing else uses; or null.
mem::LoadOp widenedLoad(mlir::Value tile);

} // namespace nereid::gpu
