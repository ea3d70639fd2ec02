#pragma once

#include "Gpu/Threads/Team.h"
#include "Layout/Layout.h"

namespace nereid::gpu {

/// What one thread holds of a tile.
struct Held {
  Layout layout;
  Registers registers;

  llvm::Value *at(uint32_t offset) const { return registers[layout.registerOf(offset)]; }
  /// Drops or repeats registers, for a layout that differs only in bits that change no element.
  Held as(const Layout &other) const;
};

/// The same tile in a layout for which each thread has its elements already.
Held dropCopies(Team &team, Held tile, const LinearMap &threads);

/// The same tile in any layout.
Held exchange(Team &team, const Held &tile, const LinearMap &threads);

/// The same, where only the first of the threads that hold copies has the right elements.
Held exchangeFromOwners(Team &team, const Held &tile, const LinearMap &threads);

} // namespace nereid::gpu
