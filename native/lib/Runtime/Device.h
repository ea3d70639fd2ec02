#pragma once

#include "Runtime/Held.h"
#include "Runtime/Pool.h"
#include "Runtime/Uses.h"

namespace nereid::runtime {

class Device;
class Queue;

/// Device memory, which goes back to the pool when the last holder lets go.
struct Buffer : Held {
  Buffer(Device &device, Pool::Piece piece, uint64_t size)
      : device(device), piece(piece), size(size) {}
  ~Buffer() override;

  /// The address of a range, which has to lie inside the buffer.
  uint64_t addressOf(uint64_t offset, uint64_t bytes) const;

  Device &device;
  const Pool::Piece piece;
  const uint64_t size;
  mutable Uses uses;
};

/// A back end with its memory and queues. There is one for each name, and it is never destroyed.
class Device {
public:
  explicit Device(std::unique_ptr<Backend> owned) : backend(std::move(owned)), pool(*backend) {}

  /// May wait for every queue, so the caller must not be inside one.
  std::shared_ptr<Buffer> allocate(uint64_t size, bool zeroed);
  /// Waits for nothing, and gives null where that finds too little memory.
  std::shared_ptr<Buffer> tryAllocate(uint64_t size);
  /// Eight bytes of zeros. It waits for no queue.
  std::shared_ptr<Buffer> allocateCounter();
  /// The memory stays the caller's.
  std::shared_ptr<Buffer> wrap(uint64_t address, uint64_t size);
  uint64_t freeBytes();
  std::shared_ptr<Queue> openQueue(std::optional<void *> callersStream);
  /// Frees the memory that nothing uses.
  void trim();
  /// The same, unless that would wait for a kernel.
  void trimWithoutWaiting();

  const std::unique_ptr<Backend> backend;
  Pool pool;

private:
  std::vector<std::shared_ptr<Queue>> liveQueues();

  std::mutex mutex;
  std::vector<std::weak_ptr<Queue>> queues;
};

} // namespace nereid::runtime
