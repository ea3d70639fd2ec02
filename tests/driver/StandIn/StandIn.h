#pragma once

// A libcuda.so.1 with no card behind it. It keeps the rules of NVIDIA's documentation, does queued
// work as late as they allow, and aborts on a call that breaks one. It cannot run PTX: a launch
// only calls `whenRun`.
//
// `cuInit` reads the machine from the environment:
//   STAND_IN_CARDS       compute capabilities, such as "90,61"; by default one card of 90
//   STAND_IN_VERSION     of the driver; by default 12090
//   STAND_IN_MEMORY_MIB  of each card; by default 256
//   STAND_IN_START       the CUresult of cuInit

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace stand_in {

struct Launch {
  std::string entry;
  std::string target;
  std::array<unsigned, 3> blocks;
  /// A copy of the kernel's one parameter.
  std::vector<uint64_t> slots;
};

/// What `cuTensorMapEncodeTiled` writes.
struct TensorMap {
  uint64_t address;
  uint64_t rowBytes;
};

/// What is alive now, and what has happened so far.
struct Counts {
  int64_t deviceBytes, pageLockedBytes, modules, streams, events, graphs;
  int64_t allocations, graphLaunches, earlyLaunches, bytesToCard, bytesFromCard;
};

constexpr unsigned processors = 4;
constexpr unsigned registers = 40;

/// Stands in for each kernel. A result other than zero is a CUresult that ends the card's context.
void whenRun(std::function<int(const Launch &)> kernel);
/// Stands in for the driver's compiler.
void whenLoading(std::function<void()> compiler);
/// Makes `cuTensorMapEncodeTiled` fail, as it may for strides that overlap.
void refuseTensorMaps(bool refuses);
/// How many blocks of the kernels that are loaded from now on fit on a processor.
void fitBlocks(int blocks);
Counts counts();
/// The host cannot use a card's addresses as they are. Null if nothing is allocated there.
void *onHost(uint64_t address, uint64_t size);

} // namespace stand_in

#pragma GCC visibility pop
