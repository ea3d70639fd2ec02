#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

namespace nereid::runtime {

class Queue;

/// How far a queue has come, in launches and copies counted from 1, and its pending fault. Buffers
/// refer to it, so that a fault outlives its queue. While there is a queue, only the holder of its
/// lock may change it.
class Progress {
public:
  bool hasFinished(uint64_t work) const { return work <= finished; }
  /// Whether it has finished, and every fault up to it has been thrown.
  bool isSound(uint64_t work) const { return work <= sound; }
  bool hasFault() const { return isFaulted; }

  void finish(uint64_t work);
  /// Does nothing while an earlier fault is pending.
  void keepFault(std::string message);
  /// Throws the pending fault, if there is one, and forgets it.
  void throwFault();

  /// Set once, before the queue is used.
  std::weak_ptr<Queue> queue;

private:
  std::mutex mutex;
  std::string fault;
  std::atomic<bool> isFaulted = false;
  std::atomic<uint64_t> finished = 0, sound = 0;
};

} // namespace nereid::runtime
