#pragma once

// What brings a kernel with no `dot` near the speed of its memory.

#include "Analysis/Address/Box.h"
#include "Gpu/Plan/Slice.h"

namespace nereid::gpu {

/// An access to narrow elements whose rows may start anywhere. A warp moves the aligned
/// words around its stretch of a row, and shifts the bytes into place in its registers.
struct Skewed {
  Box box;
  /// The index bits within one thread's 16 bytes, and those that its warp's lanes count through.
  LinearMap vector;
  LinearMap lanes;
};

/// A loop that starts the loads of several trips before it works on the first.
struct Preload {
  llvm::SmallVector<mem::LoadOp, 2> loads;
  Slice lookahead;
  /// A power of two.
  unsigned trips = 1;
  /// The skewed accesses whose boxes can be found for any trip without the ones before, and how.
  llvm::SmallVector<mem::AccessOpInterface, 2> surveyed;
  Slice survey;
};

} // namespace nereid::gpu
