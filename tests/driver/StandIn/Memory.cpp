#include "Machine.h"

#include <cstring>
#include <new>
#include <sanitizer/lsan_interface.h>

namespace stand_in {
namespace {

/// Puts a card's addresses where the host faults on them.
constexpr uint64_t cardBit = uint64_t{1} << 48;
constexpr std::align_val_t alignment{256};
/// What new memory holds, since a card's is not zeroed.
constexpr int leavings = 0xCD;

bool contains(const std::map<uint64_t, uint64_t> &ranges, uint64_t address, uint64_t size) {
  auto next = ranges.upper_bound(address);
  return next != ranges.begin() &&
         address + size <= std::prev(next)->first + std::prev(next)->second;
}

bool isPageLocked(const void *memory, uint64_t size) {
  return contains(machine().pageLocked, reinterpret_cast<uint64_t>(memory), size);
}

void *allocate(size_t size) {
  require(size > 0, "an allocation has a size");
  void *memory = operator new(size, alignment);
#if __has_feature(address_sanitizer)
  // The leak checker cannot follow a card's addresses. Tests count these allocations instead.
  __lsan_ignore_object(memory);
#endif
  return std::memset(memory, leavings, size);
}

void *allocated(CUdeviceptr address, uint64_t size) {
  void *memory = onHost(address, size);
  require(memory, "a copy stays inside one live allocation");
  return memory;
}

} // namespace

void *onHost(uint64_t address, uint64_t size) {
  return contains(machine().deviceMemory, address, size)
             ? reinterpret_cast<void *>(address ^ cardBit)
             : nullptr;
}

} // namespace stand_in

using namespace stand_in;

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  return inContext([&] {
    size_t total = 0;
    cuDeviceTotalMem(&total, 0);
    if (size > total - current()->usedBytes)
      return CUDA_ERROR_OUT_OF_MEMORY;
    *address = reinterpret_cast<uint64_t>(allocate(size)) ^ cardBit;
    machine().deviceMemory[*address] = size;
    current()->usedBytes += size;
    machine().counts.deviceBytes += size;
    ++machine().counts.allocations;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return inContext([&] {
    finishAllStreams();
    auto allocation = machine().deviceMemory.extract(address);
    require(!allocation.empty(), "only live memory is freed");
    current()->usedBytes -= allocation.mapped();
    machine().counts.deviceBytes -= allocation.mapped();
    operator delete(reinterpret_cast<void *>(address ^ cardBit), alignment);
  });
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  return inContext([&] {
    cuDeviceTotalMem(total, 0);
    *free = *total - current()->usedBytes;
  });
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address) {
  return inContext([&] {
    require(attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER, "only the device pointer is asked");
    if (!onHost(address, 1))
      return CUDA_ERROR_INVALID_VALUE;
    *static_cast<CUdeviceptr *>(data) = address;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemHostAlloc(void **memory, size_t size, unsigned) {
  return inContext([&] {
    if (size > size_t{1} << 30)
      return CUDA_ERROR_OUT_OF_MEMORY;
    *memory = allocate(size);
    machine().pageLocked[reinterpret_cast<uint64_t>(*memory)] = size;
    machine().counts.pageLockedBytes += size;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFreeHost(void *memory) {
  return inContext([&] {
    auto allocation = machine().pageLocked.extract(reinterpret_cast<uint64_t>(memory));
    require(!allocation.empty(), "only live page-locked memory is freed");
    machine().counts.pageLockedBytes -= allocation.mapped();
    operator delete(memory, alignment);
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *memory, unsigned flags) {
  return inContext([&] {
    require(isPageLocked(memory, 1) && flags == 0, "only page-locked memory is mapped");
    *address = reinterpret_cast<uint64_t>(memory);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t size, CUstream stream) {
  return inContext(
      [&] { streamOf(stream).add([=] { std::memset(allocated(address, size), value, size); }); });
}

/// Pageable memory is read before the call returns, and page-locked memory when its turn comes.
CUresult cuMemcpyHtoDAsync(CUdeviceptr address, const void *source, size_t size, CUstream stream) {
  return inContext([&] {
    machine().counts.bytesToCard += size;
    bool isLate = isPageLocked(source, size);
    std::string staged(static_cast<const char *>(source), isLate ? 0 : size);
    streamOf(stream).add([=, staged = std::move(staged)] {
      require(!isLate || isPageLocked(source, size), "a copy's source outlives it");
      std::memcpy(allocated(address, size), isLate ? source : staged.data(), size);
    });
  });
}

CUresult cuMemcpyDtoHAsync(void *destination, CUdeviceptr address, size_t size, CUstream stream) {
  return inContext([&] {
    machine().counts.bytesFromCard += size;
    streamOf(stream).add([=] { std::memcpy(destination, allocated(address, size), size); });
    if (!isPageLocked(destination, size))
      stream->finish(stream->end());
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return inContext([&] {
    require(to + size <= from || from + size <= to, "the ranges of a copy do not overlap");
    streamOf(stream).add([=] { std::memcpy(allocated(to, size), allocated(from, size), size); });
  });
}
