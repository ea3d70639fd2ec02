#include "Runtime/Pool.h"

#include <bit>

namespace nereid::runtime {
namespace {

/// Rounds up by at most an eighth and at most 2 MiB, so that near sizes share pieces.
uint64_t sizeClass(uint64_t size) {
  uint64_t step = std::min<uint64_t>(std::max<uint64_t>(std::bit_floor(size) / 8, 512), 2 << 20);
  return (std::max<uint64_t>(size, 1) + step - 1) / step * step;
}

} // namespace

Pool::Piece Pool::reuse(uint64_t size) {
  std::lock_guard lock(mutex);
  auto [oldest, end] = bySize.equal_range(sizeClass(size));
  if (oldest == end)
    return {};
  auto newest = std::prev(end);
  Piece piece = *newest->second;
  byAge.erase(newest->second);
  bySize.erase(newest);
  keptBytes -= piece.size;
  return piece;
}

Pool::Piece Pool::allocate(uint64_t size) {
  size = sizeClass(size);
  uint64_t address = backend.allocate(size);
  if (!address) {
    trim();
    address = backend.allocate(size);
  }
  std::lock_guard lock(mutex);
  if (address)
    known[address] = size;
  return {address, size};
}

bool Pool::borrow(Piece piece) {
  if (piece.size == 0)
    return true;
  std::lock_guard lock(mutex);
  auto next = known.lower_bound(piece.address + piece.size);
  if (next != known.begin() && std::prev(next)->first + std::prev(next)->second > piece.address)
    return false;
  known[piece.address] = piece.size;
  return true;
}

uint64_t Pool::bytesKept() {
  std::lock_guard lock(mutex);
  return keptBytes;
}

void Pool::keep(Piece piece) {
  if (piece.isBorrowed) {
    std::lock_guard lock(mutex);
    if (piece.size > 0)
      known.erase(piece.address);
    return;
  }
  {
    std::lock_guard lock(mutex);
    bySize.emplace(piece.size, byAge.insert(byAge.end(), piece));
    keptBytes += piece.size;
  }
  shrinkTo(backend.memoryBytes / 4);
}

void Pool::shrinkTo(uint64_t allowed) {
  std::list<Piece> dropped;
  {
    std::lock_guard lock(mutex);
    while (keptBytes > allowed) {
      keptBytes -= byAge.front().size;
      known.erase(byAge.front().address);
      bySize.erase(bySize.lower_bound(byAge.front().size));
      dropped.splice(dropped.end(), byAge, byAge.begin());
    }
  }
  // Freeing waits for a GPU, so it happens outside the lock.
  for (Piece piece : dropped)
    backend.release(piece.address, piece.size);
}

} // namespace nereid::runtime
