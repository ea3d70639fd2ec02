#pragma once

#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// The way from the end of a block, round a loop, and back to the block's start. The block is a
/// loop's body, or a side of a branch in a counted loop's body.
class Round {
public:
  static std::optional<Round> of(mlir::Block &block);

  mlir::Operation *loop() const;

  /// If `last` comes round as `first`, in one layout and with no other use on the way: the result
  /// of the loop that it ends as. Otherwise null.
  mlir::OpResult resultOf(mlir::Value first, mlir::Value last) const;

  /// Gives the block what `value` was when the block last ran, or `initial`. It ends as the loop's
  /// last result.
  mlir::Value carry(mlir::Value initial, mlir::Value value);

private:
  explicit Round(mlir::Block &block) : block(&block) {}

  mlir::Block *block;
};

} // namespace nereid::gpu
