#pragma once

#include "Gpu/Threads/Team.h"
#include "Layout/SharedLayout.h"

namespace nereid::gpu {

/// A tile in shared memory. Reads and writes take the widest instructions that its layout allows.
struct SharedTile {
  /// Thread t gets element `threads(t) ^ offset` for each offset. `team` says what t is.
  Registers read(const Team &team, const LinearMap &threads,
                 llvm::ArrayRef<uint32_t> offsets) const;
  /// The reverse, in the threads where `condition` holds. That may depend only on bits of the
  /// thread's number that do not change the address. The offsets cover a whole set of bits.
  void write(const Team &team, const LinearMap &threads, llvm::ArrayRef<uint32_t> offsets,
             llvm::ArrayRef<llvm::Value *> elements, llvm::Value *condition) const;
  /// Writes all of the tile, each element once.
  void write(const Team &team, const Layout &layout,
             llvm::ArrayRef<llvm::Value *> registers) const {
    write(team, layout.threads, layout.offsets(), registers, team.owns(layout.threads));
  }
  /// Where that element is.
  llvm::Value *pointer(const Team &team, const LinearMap &threads, uint32_t offset) const;
  /// Whether there is room for it, as there is for all but the padding of a packed tile.
  llvm::Value *keeps(const Team &team, const LinearMap &threads, uint32_t offset) const;

  llvm::Value *base = nullptr;
  /// From an element's index to its byte.
  LinearMap address;
  llvm::Type *element = nullptr;
  Packing packing = {};
};

Registers loadShared(const Team &team, llvm::Value *pointer, unsigned bytes);
void storeShared(Code &code, llvm::Value *pointer, llvm::ArrayRef<llvm::Value *> words);

} // namespace nereid::gpu
