#pragma once

// Loads that feed a `dot` go to shared memory, several trips of their loop before they are needed.

#include "Analysis/Address/Box.h"
#include "Gpu/Plan/Accesses.h"
#include "Gpu/Plan/Slice.h"

namespace nereid::gpu {

constexpr unsigned minAsyncCopyBytes = 4;

/// An access whose tile lies in shared memory, as panels.
struct Staged {
  mem::AccessOpInterface access;
  /// What shared memory holds: the access's own tile, or a conversion of it.
  mlir::Value tile;
  /// Without one, each thread works out its own addresses.
  std::optional<Box> box;
  /// The contiguous axis in the argument, and in shared memory.
  unsigned memoryAxis = 1;
  unsigned sharedAxis = 1;
  /// What a thread can copy at once.
  unsigned copyBytes = 0;
  /// In `Plan::tileSources`, if the copy engine moves it.
  std::optional<unsigned> source;
  /// Why it does not, for the report.
  std::string reason;
  /// From the start of its slot.
  unsigned offset = 0;

  mlir::Operation *op() const { return access; }
  /// Of the elements in `copyBytes`.
  unsigned chunkBits() const;
  unsigned bytes() const;
  unsigned panelBytes() const;
  /// From an element's index to its byte in the tile.
  LinearMap address() const;
  /// The conversions from the load to `tile`, in order.
  llvm::SmallVector<mlir::Operation *> conversions() const;
};

/// Says how threads can copy a tile that has a box.
void describeBoxCopy(Staged &staged, const Coalescing &coalescing);

/// A store of a product's result. Each warp passes its own part through shared memory, in slabs of
/// 16 rows, to the copy engine or to a loop that needs no check for each element.
struct SlabStore {
  Staged tile;
  /// The index bits within a slab.
  LinearMap along;
  LinearMap across;
  /// Zero until it is known to suit the tile's layout.
  unsigned slabsAtOnce = 0;

  unsigned slabBytes() const;
};

/// Tiles that arrive together, in one slot of a ring.
struct Batch {
  llvm::SmallVector<Staged, 2> tiles;
  unsigned bytes = 0;

  void add(Staged staged);
};

/// A loop whose threads copy their own tiles ahead.
struct Pipeline {
  Batch batch;
  Slice lookahead;
  unsigned depth = 1;
};

/// A batch that the producer warps fetch.
struct Delivery {
  Batch batch;
  unsigned ring = 0;
  /// Both are in the block of the loads. The slot is taken at one and given back after the other.
  mlir::Operation *arrival = nullptr;
  mlir::Operation *lastUser = nullptr;
};

struct Ring {
  unsigned slotBytes = 0;
  unsigned depth = 1;
};

/// Extra warps that do nothing but feed the copy engine.
struct Producer {
  Slice slice;
  unsigned warps = 1;
  std::vector<Delivery> deliveries;
  llvm::SmallVector<Ring> rings;
  /// The kernel loops over programs, so that one's loads overlap the last one's stores.
  bool persistent = false;
  /// The loops in which it can work out any trip without the ones before.
  llvm::SmallPtrSet<mlir::Operation *, 2> sweeps;
};

} // namespace nereid::gpu
