#pragma once

#include "Runtime/Progress.h"

#include <span>
#include <thread>
#include <vector>

namespace nereid::runtime {

struct Buffer;

/// Bytes of a buffer.
struct Range {
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
  Range hull(Range other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }

  uint64_t begin = 0;
  uint64_t end = 0;
};

/// What a launch or a copy may do to a buffer.
struct Access {
  const Buffer *buffer;
  Range range;
  bool reads = false;
  bool writes = false;
};

/// Work of one queue that bears on a buffer.
struct Use {
  enum class Kind : uint8_t {
    Reads,
    Writes,
    /// It wrote data from which another queue made this.
    Feeds
  };

  bool isOver() const {
    return kind == Kind::Reads ? progress->hasFinished(work) : progress->isSound(work);
  }

  std::shared_ptr<Progress> progress;
  uint64_t work = 0;
  Range range;
  Kind kind = Kind::Reads;
};

/// The work that a buffer's copies must wait for, or whose fault they must throw. It keeps one use
/// of each kind for each queue, which covers the earlier ones. Thread-safe.
class Uses {
public:
  /// Notes the accesses of one launch or copy. Returns the uses of other queues that it reads from.
  static std::vector<Use> note(std::span<const Access> accesses,
                               const std::shared_ptr<Progress> &progress, uint64_t work);

  /// Those that are not over, of all queues but `own`, which may be null.
  std::vector<Use> overlapping(Range range, const Progress *own) const;

private:
  void add(const std::shared_ptr<Progress> &progress, uint64_t work, Range range, Use::Kind kind);

  /// Every launch takes it for each buffer, and for a few instructions only.
  class SpinLock {
  public:
    void lock() {
      while (isTaken.test_and_set(std::memory_order_acquire))
        std::this_thread::yield();
    }
    void unlock() { isTaken.clear(std::memory_order_release); }

  private:
    std::atomic_flag isTaken;
  };

  mutable SpinLock mutex;
  std::vector<Use> uses;
};

} // namespace nereid::runtime
