#pragma once

#include "Analysis/Address/Affine.h"
#include "Dialect/Dialects.h"

namespace nereid {

/// An access as a rectangle in memory, described by scalars of the kernel. One test of these stands
/// for the masks and bounds checks of all its lanes, and a copy engine can move it.
///
/// Where `holds` is true, the element at some coordinates is masked off if one of them is under its
/// first or reaches its extent, and lies at `base + sum(strides[d] * coordinate[d])` if not.
/// Elements beyond `demanded` are the exception: they cannot affect anything that is stored.
struct Box {
  mlir::Value holds;
  mlir::Value base;
  llvm::SmallVector<mlir::Value, 2> strides;
  llvm::SmallVector<mlir::Value, 2> firsts;
  llvm::SmallVector<mlir::Value, 2> extents;
  llvm::SmallVector<mlir::Value, 2> demanded;
  /// Encloses the offset of every lane that the mask lets through, demanded or not.
  Span footprint;

  llvm::SmallVector<mlir::Value> scalars() const;
};

/// Who moves a box.
enum class Mover : uint8_t {
  /// Starts at the tile's corner, so the firsts are 0. It may leave out what is not demanded.
  CopyEngine,
  /// Starts anywhere, and moves all that the mask lets through.
  Loops,
};

/// Inserts the scalars of the access's box before it. There is none if its offsets are not affine
/// or its mask is no conjunction of comparisons.
std::optional<Box> describeBox(mem::AccessOpInterface access, Mover mover = Mover::CopyEngine);

} // namespace nereid
