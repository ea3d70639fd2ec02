#include "Runtime/Device.h"

#include "Runtime/Queue.h"
#include "Service/Failure.h"

namespace nereid::runtime {

Buffer::~Buffer() { device.pool.keep(piece); }

uint64_t Buffer::addressOf(uint64_t offset, uint64_t bytes) const {
  if (offset > size || bytes > size - offset)
    fail(Failure::Argument, bytes, " bytes at ", offset, " are out of bounds for a buffer of ",
         size, " bytes");
  return piece.address + offset;
}

std::shared_ptr<Buffer> Device::allocate(uint64_t size, bool zeroed) {
  Pool::Piece piece;
  bool isFresh = false;
  if (size <= backend->memoryBytes) {
    piece = pool.reuse(size);
    // Queues may hold destroyed buffers for work that has finished by now.
    if (!piece.address) {
      for (const std::shared_ptr<Queue> &queue : liveQueues())
        queue->releaseFinished();
      piece = pool.reuse(size);
    }
    if ((isFresh = !piece.address))
      piece = pool.allocate(size);
    if (!piece.address) {
      for (const std::shared_ptr<Queue> &queue : liveQueues())
        queue->releaseAll();
      piece = pool.allocate(size);
    }
  }
  if (!piece.address)
    fail(Failure::OutOfMemory, backend->name, " is out of memory: ", size,
         " bytes are not free, of ", backend->memoryBytes,
         " in all; close buffers that are no longer needed, or work in smaller parts");
  auto buffer = std::make_shared<Buffer>(*this, piece, size);
  if (zeroed && size > 0)
    backend->zero(piece.address, size, isFresh);
  return buffer;
}

std::shared_ptr<Buffer> Device::tryAllocate(uint64_t size) {
  Pool::Piece piece = pool.reuse(size);
  if (!piece.address && size <= backend->memoryBytes)
    piece = pool.allocate(size);
  return piece.address ? std::make_shared<Buffer>(*this, piece, size) : nullptr;
}

std::shared_ptr<Buffer> Device::allocateCounter() {
  std::shared_ptr<Buffer> counter = tryAllocate(launch_block::counterBytes);
  if (!counter)
    fail(Failure::OutOfMemory, backend->name,
         " has no memory left for a launch; close buffers that are no longer needed");
  backend->zero(counter->piece.address, counter->size, /*isFresh=*/false);
  return counter;
}

std::shared_ptr<Buffer> Device::wrap(uint64_t address, uint64_t size) {
  if (size > UINT64_MAX - address || (size > 0 && !backend->reaches(address, size)))
    fail(Failure::Argument, "the ", size, " bytes at address ", address, " are not memory that ",
         backend->name, " can use");
  Pool::Piece piece{address, size, /*isBorrowed=*/true};
  if (!pool.borrow(piece))
    fail(Failure::Argument, "the ", size, " bytes at address ", address,
         " overlap a buffer's memory; take a slice of that buffer instead");
  return std::make_shared<Buffer>(*this, piece, size);
}

uint64_t Device::freeBytes() {
  for (const std::shared_ptr<Queue> &queue : liveQueues())
    queue->releaseFinished();
  return backend->freeBytes() + pool.bytesKept();
}

std::shared_ptr<Queue> Device::openQueue(std::optional<void *> callersStream) {
  auto queue = std::make_shared<Queue>(*this, backend->openStream(callersStream));
  queue->progress->queue = queue;
  std::lock_guard lock(mutex);
  std::erase_if(queues, [](const std::weak_ptr<Queue> &known) { return known.expired(); });
  queues.push_back(queue);
  return queue;
}

void Device::trim() {
  for (const std::shared_ptr<Queue> &queue : liveQueues())
    queue->releaseFinished();
  pool.trim();
}

void Device::trimWithoutWaiting() {
  bool isIdle = true;
  for (const std::shared_ptr<Queue> &queue : liveQueues())
    isIdle &= queue->releaseFinished();
  // A GPU frees nothing until all its kernels have ended.
  if (isIdle || backend->kind != Backend::Kind::Cuda)
    pool.trim();
}

std::vector<std::shared_ptr<Queue>> Device::liveQueues() {
  std::vector<std::shared_ptr<Queue>> live;
  std::lock_guard lock(mutex);
  for (const std::weak_ptr<Queue> &known : queues)
    if (std::shared_ptr<Queue> queue = known.lock())
      live.push_back(std::move(queue));
  return live;
}

} // namespace nereid::runtime
