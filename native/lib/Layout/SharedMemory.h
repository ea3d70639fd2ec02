#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>

namespace nereid {

/// Hands out shared memory in program order, and knows which free bytes some thread may still be
/// using. Such bytes are dirty until the next barrier.
class SharedMemory {
public:
  struct Range {
    uint64_t begin = 0;
    uint64_t end = 0;

    bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
    bool operator==(const Range &) const = default;
  };

  explicit SharedMemory(uint64_t limit = 0) : room{0, limit} {}
  /// Hands out a range that has been paid for already, so it has no reason to be sparing.
  explicit SharedMemory(Range room) : room(room), highest(room.end) {}

  /// Never fails: past the limit, `peak` tells how much the kernel would need.
  Range take(uint64_t bytes);
  void release(Range range);
  bool hasRoomFor(uint64_t bytes) const { return firstFit(bytes, live).end <= room.end; }
  uint64_t peak() const { return highest; }

  bool isDirty(Range range) const;
  void clean() { dirty.clear(); }
  /// For where control flow joins, since more than one history leads there.
  void dirtyAll() { dirty.assign({{0, UINT64_MAX}}); }

private:
  Range firstFit(uint64_t bytes, llvm::ArrayRef<Range> avoided) const;

  Range room;
  uint64_t highest = 0;
  llvm::SmallVector<Range> live;
  llvm::SmallVector<Range> dirty;
};

} // namespace nereid
