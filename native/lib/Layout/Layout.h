#pragma once

#include "Layout/LinearMap.h"

namespace nereid {

/// Which thread holds which elements of a tile.
///
/// Each bit of the thread number, lanes first and then warps, sets one bit of the element's index,
/// or none: threads that differ only in such a bit hold copies. The index bits left over number a
/// thread's registers. So thread t holds element `threads(t) + offset` for every offset within
/// `registerBits()`, and two layouts with equal `threads` need no conversion.
struct Layout {
  /// Its non-zero columns are distinct single bits within `indexBits`.
  LinearMap threads;
  /// The index bits that exist: the size less one, or fewer in the midst of a reduction.
  uint32_t indexBits = 0;

  /// Gives the first `vectorBits` of `order` to registers and the next ones to threads. `order`
  /// lists every index bit, those that move the least far in memory first.
  static Layout blocked(llvm::ArrayRef<uint32_t> order, unsigned vectorBits, unsigned threadBits);

  /// For a tile whose elements do not depend on `bits`: each distinct one once.
  Layout without(uint32_t bits) const;

  uint32_t registerBits() const { return indexBits & ~threads.reach(); }
  unsigned registerCount() const;
  /// The offset of each register, in ascending order.
  llvm::SmallVector<uint32_t> offsets() const;
  /// The position of `offset` in `offsets()`.
  unsigned registerOf(uint32_t offset) const;

  bool operator==(const Layout &) const = default;
};

/// Whether every thread has already what it needs for the new layout.
bool needsNoExchange(const LinearMap &from, const LinearMap &to);

/// Whether no warp needs another's elements for it, where only the index bits `moved` vary.
bool staysInWarps(const LinearMap &from, const LinearMap &to, uint32_t moved, unsigned laneBits);

/// Every number whose set bits lie within `mask`, in ascending order.
llvm::SmallVector<uint32_t> subsetsOf(uint32_t mask);

} // namespace nereid
