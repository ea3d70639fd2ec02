#pragma once

#include "StandIn.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <deque>
#include <map>
#include <memory>
#include <mutex>

/// A card, and its primary context.
struct CUctx_st {
  int capability;
  uint64_t usedBytes = 0;
  CUresult lost = CUDA_SUCCESS;
};

struct CUstream_st : std::enable_shared_from_this<CUstream_st> {
  void add(std::function<void()> work) { pending.push_back(std::move(work)); }
  uint64_t end() const { return finished + pending.size(); }
  void finish(uint64_t until);

  CUcontext context = nullptr;
  std::deque<std::function<void()>> pending;
  uint64_t finished = 0;
};

namespace stand_in {

struct Machine {
  std::mutex mutex;
  bool isStarted = false;
  bool refusesTensorMaps = false;
  int blocksOnProcessor = 1;
  std::deque<CUctx_st> cards;
  std::map<CUstream, std::shared_ptr<CUstream_st>> streams;
  /// From each allocation's address to its size.
  std::map<uint64_t, uint64_t> deviceMemory, pageLocked;
  std::function<int(const Launch &)> kernel;
  std::function<void()> compiler;
  Counts counts{};
};

Machine &machine();
int driverVersion();
int sharedBytesLimit(int capability);

/// Aborts unless the rule holds.
void require(bool holds, const char *rule);

/// The calling thread's context, which it must have.
CUcontext current();
CUstream_st &streamOf(CUstream stream);
void finishAllStreams();

/// Runs a call's body under the machine's lock. Once a context is lost, every call in it fails.
template <typename Body>
CUresult inContext(Body body) {
  std::lock_guard lock(machine().mutex);
  CUresult result = current()->lost;
  if (result != CUDA_SUCCESS)
    return result;
  if constexpr (std::is_void_v<decltype(body())>)
    body();
  else
    result = body();
  return result == CUDA_SUCCESS ? current()->lost : result;
}

} // namespace stand_in
