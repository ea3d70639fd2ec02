#include "Layout/SharedMemory.h"

#include "Layout/SharedLayout.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace nereid {

/// Up to this much more memory is a fair price for saving a barrier.
constexpr uint64_t spareBytes = 1024;

SharedMemory::Range SharedMemory::firstFit(uint64_t bytes, llvm::ArrayRef<Range> avoided) const {
  uint64_t alignment = std::clamp<uint64_t>(llvm::PowerOf2Ceil(bytes), chunkBytes, panelAlignment);
  Range range{room.begin, room.begin + bytes};
  for (;;) {
    const auto *obstacle =
        llvm::find_if(avoided, [&](Range other) { return other.overlaps(range); });
    if (obstacle == avoided.end())
      return range;
    if (obstacle->end == UINT64_MAX)
      return *obstacle;
    range.begin = llvm::alignTo(obstacle->end, alignment);
    range.end = range.begin + bytes;
  }
}

SharedMemory::Range SharedMemory::take(uint64_t bytes) {
  Range range = firstFit(bytes, live);
  Range clean = firstFit(bytes, llvm::to_vector(llvm::concat<Range>(live, dirty)));
  if (clean.end <= std::min(room.end, std::max(highest, range.end + spareBytes)))
    range = clean;
  live.push_back(range);
  highest = std::max(highest, range.end);
  return range;
}

void SharedMemory::release(Range range) {
  llvm::erase(live, range);
  dirty.push_back(range);
}

bool SharedMemory::isDirty(Range range) const {
  return llvm::any_of(dirty, [&](Range other) { return other.overlaps(range); });
}

} // namespace nereid
