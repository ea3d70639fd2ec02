#pragma once

#include "Analysis/Address/Box.h"
#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// How the tile of an access could move between global and shared memory.
struct Transfer {
  /// Inserts the scalars of the access's box, if it has one.
  Transfer(const Schedule &schedule, mem::AccessOpInterface access);

  /// Works out how threads can move it. `coalescing` must know the scalars of the box.
  void measure(const Coalescing &coalescing);

  sched::PlaceType place() const;
  /// The conversions from a load to `tile`, in order.
  llvm::SmallVector<mlir::Operation *> conversions() const;
  /// Before the access.
  mlir::Value createBox(const Schedule &schedule) const;

  mem::AccessOpInterface access;
  /// What shared memory holds: the access's own tile, or a conversion of it.
  mlir::Value tile;
  std::optional<Box> box;
  /// The contiguous axis in the argument, and in shared memory.
  unsigned memoryAxis = 0;
  unsigned sharedAxis = 0;
  /// What a thread can move at once if it goes by the box, and if it works out its own addresses.
  unsigned boxBytes = 0;
  unsigned laneBytes = 0;
};

} // namespace nereid::gpu
