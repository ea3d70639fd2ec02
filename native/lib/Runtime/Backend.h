#pragma once

// What a kind of device supplies. Callers have checked every range and argument. Everything throws
// `Failure`, and is thread-safe unless it says otherwise.

#include "Artefact/LaunchBlock.h"
#include "Service/Assembler.h"

#include <array>
#include <memory>
#include <span>

namespace nereid::runtime {

using Grid = std::array<uint32_t, 3>;

/// Not to be copied or moved, and destroyed through a base pointer.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned &) = delete;
  virtual ~Pinned() = default;
};

/// An artefact that a device has loaded.
struct Program : Pinned {
  std::optional<service::ThreadUsage> usage;
  /// How many blocks the device runs at once.
  uint32_t residentBlocks = 1;
  uint32_t processors = 1;
  /// Of the cache that all processors share.
  uint64_t cacheBytes = 0;
};

/// A launch block of the greatest size.
struct alignas(64) Block {
  uint64_t &value(unsigned argument) { return slots[launch_block::valueSlot(argument)]; }
  uint64_t &length(unsigned argument) { return slots[launch_block::lengthSlot(argument)]; }
  uint64_t value(unsigned argument) const { return slots[launch_block::valueSlot(argument)]; }
  uint64_t length(unsigned argument) const { return slots[launch_block::lengthSlot(argument)]; }

  uint64_t slots[launch_block::mostBytes / sizeof(uint64_t)];
};

/// One launch of one program.
struct Step {
  Block block;
  const Program *program;
  Grid blocks;
};

/// A point in a stream.
struct Marker : Pinned {
  virtual bool isReached() const = 0;
  virtual void wait() const = 0;
  /// Both are timed, and have been reached.
  virtual int64_t nanosecondsSince(const Marker &start) const = 0;
};

/// Steps that a stream can launch as one.
struct Replay : Pinned {
  virtual void launch() = 0;
};

/// Work in order. One thread at a time uses it. Memory must last until `wait` has returned.
struct Stream : Pinned {
  virtual void launch(const Step &step) = 0;
  /// Null where that would gain nothing over launching them in order.
  virtual std::unique_ptr<Replay> combine(std::span<const Step> steps) { return nullptr; }
  virtual void write(uint64_t address, const void *source, size_t size) = 0;
  virtual void read(void *destination, uint64_t address, size_t size) = 0;
  virtual void copy(uint64_t destination, uint64_t source, uint64_t size) = 0;
  virtual std::unique_ptr<Marker> mark(bool timed) = 0;
  virtual void holdUntil(const Marker &marker) = 0;
  virtual void wait() = 0;
  /// The driver's own, if there is one.
  virtual void *handle() const { return nullptr; }

  /// They start zeroed. The host and the device each have their own address for them.
  launch_block::Signals *signals = nullptr;
  uint64_t signalsAddress = 0;
};

/// A tensor map of the shape that TileSource.h describes.
struct TileMap {
  uint64_t address;
  /// The contiguous side comes first.
  std::array<uint64_t, 2> sizes;
  uint64_t pitchBytes;
  std::array<uint32_t, 2> box;
  uint32_t elementBytes;
  uint32_t swizzleBytes;
};

struct Backend : Pinned {
  enum class Kind : uint8_t { Cuda, Cpu, Simulator };

  /// Aligned to 256 bytes, or zero if there is too little memory.
  virtual uint64_t allocate(uint64_t size) = 0;
  virtual void release(uint64_t address, uint64_t size) noexcept = 0;
  virtual uint64_t freeBytes() const = 0;
  /// False where it can tell that kernels could not use some of these bytes. There is at least one.
  virtual bool reaches(uint64_t address, uint64_t size) const = 0;
  /// Has finished when it returns. Fresh memory comes straight from `allocate`.
  virtual void zero(uint64_t address, uint64_t size, bool isFresh) = 0;
  /// Null if there is too little memory.
  virtual void *allocateOnHost(size_t size) = 0;
  virtual void releaseOnHost(void *memory) noexcept = 0;

  /// A new stream, or one that wraps the caller's.
  virtual std::unique_ptr<Stream> openStream(std::optional<void *> callers) = 0;
  /// The artefact outlives the program.
  virtual std::unique_ptr<Program> load(const Artefact &artefact) = 0;
  /// False if the device will not have such a map.
  virtual bool encode(const TileMap &map, void *encoded) = 0;
  virtual bool runs(const std::string &target) const = 0;

  Kind kind = Kind::Cpu;
  std::string name;
  std::string description;
  /// The best one.
  std::string target;
  /// Zero means the target's usual limit.
  unsigned sharedBytesLimit = 0;
  uint64_t memoryBytes = 0;
  unsigned processors = 1;
  bool splitsPrograms = false;
};

} // namespace nereid::runtime
