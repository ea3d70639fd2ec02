#pragma once

// Where the tiles that pass through shared memory lie there.

#include "Dialect/Sched.h"
#include "Layout/SharedLayout.h"

#include <optional>

namespace nereid::gpu {

/// The least that `cp.async` moves.
constexpr unsigned minAsyncCopyBytes = 4;
/// The most that one copy of the engine moves.
constexpr int64_t maxBoxRows = 256;

/// Every index bit of a tile, those of `axis` first.
llvm::SmallVector<uint32_t> bitsAlong(llvm::ArrayRef<int64_t> shape, unsigned axis);

unsigned bytesOf(sched::PlaceType place);
/// The width of its panels.
unsigned panelBytesOf(sched::PlaceType place);
/// From an element's index to its byte.
LinearMap addressMap(sched::PlaceType place);
/// What then becomes of that byte's offset.
Packing packingOf(sched::PlaceType place);
/// The place with room only for the live part of a matrix, in boxes of the copy engine.
sched::PlaceType packed(sched::PlaceType place, llvm::ArrayRef<int64_t> live);

sched::PlaceType placeFor(sched::FetchOp fetch);
/// The `addressMap` of a tile that is fetched or read. Absent for any other.
std::optional<LinearMap> sharedAddressOf(mlir::Value tile);

/// Tiles that lie one after the other in a slot.
struct Slot {
  /// Gives the tile's offset.
  unsigned add(sched::PlaceType place);
  /// With the padding that keeps the next slot aligned.
  unsigned bytes() const;

  unsigned end = 0;
  unsigned alignment = 1;
};

/// A warp passes its part of a product's result through shared memory in slabs of 16 rows, to the
/// copy engine or to a loop that needs no check for each element.
struct Slab {
  /// Of the `tile` that `store` writes. Its rows run along `axis`.
  Slab(mlir::Operation *store, mlir::Value tile, unsigned axis);

  uint32_t indexBits() const { return along.reach() | across.reach(); }

  LinearMap along;
  LinearMap across;
  unsigned bytes;
};

} // namespace nereid::gpu
