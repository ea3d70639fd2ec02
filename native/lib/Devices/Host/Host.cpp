#include "Devices/Host/Host.h"

#include "Artefact/HandOver.h"
#include "Devices/Host/LinkedObject.h"
#include "Devices/Host/Quota.h"
#include "Devices/Host/Workers.h"
#include "Devices/TargetChoice.h"
#include "Service/Failure.h"
#include "Simulator/Simulator.h"
#include "Simulator/TensorMap.h"

#include <llvm/TargetParser/Host.h>

#include <atomic>
#include <chrono>
#include <sys/mman.h>
#include <unistd.h>

namespace nereid::devices {
namespace {

constexpr uint64_t hugePageBytes = 2 << 20;
constexpr uint64_t bufferAlignment = 256;
/// Work that takes less is done sooner than other threads wake.
constexpr int64_t shareableNanoseconds = 30'000;
/// Few, so that the blocks of a persistent kernel each take several programs.
constexpr uint32_t simulatedResidentBlocks = 3;

int64_t nanosecondsNow() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

void *asPointer(uint64_t address) { return reinterpret_cast<void *>(address); }

/// Whether the launch is cancelled, or one of its programs has given up after a fault.
bool isToStop(const runtime::Block &block) {
  auto &signals =
      *static_cast<launch_block::Signals *>(asPointer(block.slots[launch_block::faultSlot]));
  auto tag = static_cast<uint32_t>(block.slots[launch_block::tagSlot]);
  std::atomic_ref stopped(signals.stopped);
  if (std::atomic_ref(signals.cancelled) != 0)
    stopped = tag;
  return stopped == tag;
}

/// Calls `run(x, y, z)` for the blocks from `first` up to `end`, x fastest.
template <typename Run>
void forBlocks(const Artefact &artefact, const runtime::Step &step, uint64_t first, uint64_t end,
               Run run) {
  const runtime::Grid &grid = step.blocks;
  uint32_t x = first % grid[0], y = first / grid[0] % grid[1], z = first / grid[0] / grid[1];
  // A counter is left at zero only once all blocks have ended.
  for (; first < end && (artefact.usesCounter() || !isToStop(step.block)); ++first) {
    run(x, y, z);
    if (++x == grid[0]) {
      x = 0;
      if (++y == grid[1]) {
        y = 0;
        ++z;
      }
    }
  }
}

/// Where the calling thread keeps a program's tiles, which would overflow a stack.
void *workspace(uint64_t size) {
  struct alignas(64) Line {
    char bytes[64];
  };
  thread_local std::vector<Line> lines;
  if (lines.size() * sizeof(Line) <= size)
    lines = std::vector<Line>(size / sizeof(Line) + 1);
  return lines.data();
}

struct HostProgram final : runtime::Program {
  explicit HostProgram(const Artefact &artefact) : artefact(artefact), object(artefact) {
    residentBlocks = simulatedResidentBlocks * artefact.clusterBlocks;
  }

  void runBlocks(const runtime::Step &step, uint64_t first, uint64_t end) const {
    if (artefact.simulated)
      return forBlocks(artefact, step, first, end, [&](uint32_t x, uint32_t y, uint32_t z) {
        if (x % artefact.clusterBlocks != 0)
          return;
        if (llvm::Error error =
                sim::runCluster(object.entry, artefact, step.block.slots, {x, y, z}))
          fail(Failure::Fault, llvm::toString(std::move(error)));
      });
    auto entry = reinterpret_cast<launch_block::CpuEntry>(object.entry);
    void *tiles = workspace(artefact.sharedBytes);
    forBlocks(artefact, step, first, end,
              [&](uint32_t x, uint32_t y, uint32_t z) { entry(step.block.slots, tiles, x, y, z); });
  }

  void run(const runtime::Step &step) const {
    uint64_t count = uint64_t{step.blocks[0]} * step.blocks[1] * step.blocks[2];
    int64_t start = nanosecondsNow();
    uint64_t done = 0;
    // A kernel that was quick last time starts alone, and calls for help if it is not this time.
    if (wasQuick)
      for (uint64_t more = 1; done < count && nanosecondsNow() - start < shareableNanoseconds;
           done += more, more = std::min(2 * more, count - done))
        runBlocks(step, done, done + more);
    if (done < count)
      shareOut(count - done,
               [&](uint64_t first, uint64_t end) { runBlocks(step, done + first, done + end); });
    wasQuick = nanosecondsNow() - start < shareableNanoseconds;
  }

  const Artefact &artefact;
  const LinkedObject object;
  mutable std::atomic<bool> wasQuick = false;
};

struct HostMarker final : runtime::Marker {
  bool isReached() const override { return true; }
  void wait() const override {}
  int64_t nanosecondsSince(const Marker &start) const override {
    return time - static_cast<const HostMarker &>(start).time;
  }

  const int64_t time = nanosecondsNow();
};

struct HostStream final : runtime::Stream {
  HostStream() {
    signals = &own;
    signalsAddress = reinterpret_cast<uint64_t>(signals);
  }

  void launch(const runtime::Step &step) override {
    static_cast<const HostProgram &>(*step.program).run(step);
  }
  void write(uint64_t address, const void *source, size_t size) override {
    std::memmove(asPointer(address), source, size);
  }
  void read(void *destination, uint64_t address, size_t size) override {
    std::memmove(destination, asPointer(address), size);
  }
  void copy(uint64_t destination, uint64_t source, uint64_t size) override {
    write(destination, asPointer(source), size);
  }
  std::unique_ptr<runtime::Marker> mark(bool timed) override {
    return std::make_unique<HostMarker>();
  }
  void holdUntil(const runtime::Marker &marker) override {}
  void wait() override {}

  launch_block::Signals own{};
};

struct HostBackend final : runtime::Backend {
  HostBackend() {
    memoryBytes = std::min<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                                     readQuota().memoryBytes);
  }

  uint64_t allocate(uint64_t size) override {
    // Linux promises more than it has, and then kills the process that uses it.
    if (allocatedBytes + size > memoryBytes)
      return 0;
    void *memory = size < hugePageBytes ? std::aligned_alloc(bufferAlignment, size) : map(size);
    if (memory)
      allocatedBytes += size;
    return reinterpret_cast<uint64_t>(memory);
  }

  static void *map(uint64_t size) {
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      return nullptr;
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
  }

  void release(uint64_t address, uint64_t size) noexcept override {
    allocatedBytes -= size;
    if (size < hugePageBytes)
      std::free(asPointer(address));
    else
      munmap(asPointer(address), size);
  }

  uint64_t freeBytes() const override {
    return memoryBytes - std::min(allocatedBytes.load(), memoryBytes);
  }

  bool reaches(uint64_t address, uint64_t size) const override {
    uint64_t withinPage = address % sysconf(_SC_PAGESIZE);
    // It does nothing but fail where a page is not mapped.
    return msync(asPointer(address - withinPage), withinPage + size, MS_ASYNC) == 0;
  }

  void zero(uint64_t address, uint64_t size, bool isFresh) override {
    if (!isFresh || size < hugePageBytes)
      std::memset(asPointer(address), 0, size);
  }

  void *allocateOnHost(size_t size) override {
    void *memory = nullptr;
    return size <= memoryBytes && posix_memalign(&memory, bufferAlignment, size) == 0 ? memory
                                                                                      : nullptr;
  }

  void releaseOnHost(void *memory) noexcept override { std::free(memory); }

  std::unique_ptr<runtime::Stream> openStream(std::optional<void *> callers) override {
    if (callers)
      fail(Failure::Argument, name, " cannot work in a CUDA stream");
    return std::make_unique<HostStream>();
  }

  std::unique_ptr<runtime::Program> load(const Artefact &artefact) override {
    return std::make_unique<HostProgram>(artefact);
  }

  bool encode(const runtime::TileMap &map, void *encoded) override {
    sim::TensorMap simulated{.address = map.address,
                             .elementBytes = map.elementBytes,
                             .rank = static_cast<uint32_t>(map.sizes.size()),
                             .swizzleBytes = map.swizzleBytes};
    llvm::copy(map.sizes, simulated.sizes.begin());
    simulated.strides[0] = map.pitchBytes;
    // The card accepts rows that overlap, but `cuda.h` does not.
    if (map.pitchBytes < map.sizes[0] * map.elementBytes)
      fail(Failure::Device, "invalid tensor map: a stride must span the dimension before it");
    llvm::copy(map.box, simulated.box.begin());
    if (llvm::Error error = sim::encodeTensorMap(simulated, encoded))
      fail(Failure::Device, llvm::toString(std::move(error)));
    return true;
  }

  bool runs(const std::string &wanted) const override {
    return wanted == target || cardRuns(capabilityOf(target), wanted);
  }

  std::atomic<uint64_t> allocatedBytes = 0;
};

} // namespace

std::unique_ptr<runtime::Backend> openCpu() {
  auto backend = std::make_unique<HostBackend>();
  backend->name = backend->target = "cpu";
  backend->processors = hostThreads();
  backend->description = concat(llvm::sys::getHostCPUName().str(), ", ", hostThreads(),
                                hostThreads() == 1 ? " thread" : " threads");
  return backend;
}

std::unique_ptr<runtime::Backend> openSimulator(const std::string &target) {
  auto backend = std::make_unique<HostBackend>();
  backend->kind = runtime::Backend::Kind::Simulator;
  backend->name = "sim:" + target;
  backend->target = target;
  backend->processors = simulatedResidentBlocks;
  backend->splitsPrograms = capabilityOf(target) >= launch_block::firstSplittingCapability;
  backend->description = concat("the code for ", target, ", simulated on the CPU");
  return backend;
}

} // namespace nereid::devices
