#pragma once

// Ways to place a tile in shared memory, as maps from an element's index to its byte offset.

#include "Layout/Layout.h"

namespace nereid {

/// Shared memory serves 128 bytes at once, and a thread moves at most 16.
constexpr unsigned bankRowBytes = 128;
constexpr unsigned chunkBytes = 16;
constexpr unsigned mbarrierBytes = 8;
/// Swizzles repeat at this distance, and count from such a boundary.
constexpr unsigned panelAlignment = 1024;

/// The form that `ldmatrix` reads without conflicts, and the one that `wgmma` and TMA know.
///
/// `along` lists the index bits of the contiguous dimension, lowest first, and `across` the others.
/// The tile is cut into panels `panelBytes` wide (16 to 128, or the whole width if that is less).
/// Within a panel, the 16-byte chunks of every 128 bytes are permuted differently, over 8 rows.
///
/// A tensor core takes 8-byte elements in 32 bytes of each of four rows. Their chunks therefore
/// move in pairs first, which TMA cannot do.
LinearMap panelLayout(const LinearMap &along, const LinearMap &across, unsigned elementBytes,
                      unsigned panelBytes);

/// Closes the gaps that a tile's padding leaves at the end of each panel, which no linear map can.
struct Packing {
  /// Where the byte at `offset` in the `panelLayout` ends up.
  unsigned operator()(unsigned offset) const {
    return span == 0 ? offset : offset / span * stride + offset % span;
  }

  /// The bytes of a panel, with its padding and without. Zero if the tile is not packed.
  unsigned span = 0;
  unsigned stride = 0;
  /// Those that are kept.
  unsigned panels = 0;
};

/// A place for the elements within `indexBits` on their way from one layout to another, with wide
/// accesses and few bank conflicts on both sides. It has no gaps.
LinearMap exchangeLayout(const Layout &from, const Layout &to, uint32_t indexBits,
                         unsigned elementBytes);

} // namespace nereid
