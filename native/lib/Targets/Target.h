#pragma once

#include "Layout/LinearMap.h"

#include <llvm/ADT/StringRef.h>
#include <mlir/IR/Types.h>

#include <optional>

namespace nereid {

/// A position in a matrix, or what one bit adds to it.
struct Coordinate {
  uint32_t first = 0;
  uint32_t second = 0;
};

/// How a warp holds one matrix of an instruction: what each bit of the lane, and each bit of an
/// element's place among the instruction's operands, adds to its position.
struct Fragment {
  llvm::SmallVector<Coordinate, 6> lanes;
  llvm::SmallVector<Coordinate, 4> registers;
};

/// A matrix product that one warp does on its registers.
struct WarpProduct {
  std::string mnemonic;
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned depth = 0;
  /// By (row, depth).
  Fragment left;
  /// By (column, depth).
  Fragment right;
  /// By (row, column).
  Fragment result;
};

/// What a GPU has and what it allows. How it does things is in `Machine`.
struct Target {
  /// Absent for a name that is no GPU target.
  static std::optional<Target> named(llvm::StringRef name);
  /// All that `named` takes, for a message.
  static std::string names();

  /// For operands of type `element`, if there is one.
  std::optional<WarpProduct> warpProduct(mlir::Type element) const;

  /// The most that one atomic addition of such floats covers; 0 if there is none.
  unsigned floatAddBytes(mlir::Type element) const;
  /// An atomic update of anything narrower works on the word around it.
  unsigned leastAtomicBytes() const { return isAmd() ? 1 : 4; }

  static constexpr unsigned registersInProcessor = 65536;

  bool isAmd() const { return capability == 0; }
  unsigned warpSize() const { return 1U << laneBits; }
  /// `cp.async`.
  bool hasAsyncCopy() const { return capability >= 80; }
  /// `ldmatrix` and `stmatrix`.
  bool hasMatrixLoad() const { return capability >= 75; }
  bool hasMatrixStore() const { return capability >= 90; }
  /// TMA and `mbarrier`.
  bool hasCopyEngine() const { return capability >= 90; }
  /// Other targets may take the instruction too, but are slow at it.
  bool hasMulticast() const { return hasWarpGroups; }
  /// Whether its float32 matrix instruction is IEEE, rather than TF32.
  bool multipliesFloatsExactly() const { return isAmd(); }

  std::string name;
  /// NVIDIA's compute capability, times ten; 0 for AMD.
  unsigned capability = 0;
  unsigned laneBits = 5;
  unsigned sharedBytes = 0;
  /// `wgmma`, and `setmaxnreg`, with which warp groups trade registers.
  bool hasWarpGroups = false;
};

/// The fragments of `mma.sync` for elements of `bytes` bytes, with 8 or 16 rows. In each of one or
/// two steps along the depth, four lanes have a register each. `wgmma` shares the largest.
WarpProduct tensorCoreFragments(unsigned bytes, unsigned rows = 16, unsigned steps = 2);

/// How PTX names an operand type of `wgmma`; empty if it is none.
llvm::StringRef tensorCoreType(mlir::Type element);

} // namespace nereid
