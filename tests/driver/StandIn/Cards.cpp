#include "Machine.h"

#include <algorithm>
#include <cstdio>
#include <sstream>

namespace stand_in {
namespace {

thread_local std::vector<CUcontext> contextStack;

std::string setting(const char *name, const char *otherwise) {
  const char *text = std::getenv(name);
  return text ? text : otherwise;
}

CUctx_st &card(CUdevice ordinal) {
  require(machine().isStarted, "cuInit comes first");
  return machine().cards.at(ordinal);
}

} // namespace

Machine &machine() {
  static auto *only = new Machine;
  return *only;
}

int driverVersion() { return std::stoi(setting("STAND_IN_VERSION", "12090")); }

int sharedBytesLimit(int capability) {
  static const std::map<int, int> kibibytes = {{0, 48},   {70, 96}, {75, 64},  {80, 163}, {86, 99},
                                               {87, 163}, {89, 99}, {90, 227}, {120, 99}};
  return std::prev(kibibytes.upper_bound(capability))->second << 10;
}

void require(bool holds, const char *rule) {
  if (!holds) {
    std::fprintf(stderr, "the driver was misused: %s\n", rule);
    std::abort();
  }
}

CUcontext current() {
  require(!contextStack.empty(), "the call needs a current context");
  return contextStack.back();
}

void whenLoading(std::function<void()> compiler) {
  std::lock_guard lock(machine().mutex);
  machine().compiler = std::move(compiler);
}

void whenRun(std::function<int(const Launch &)> kernel) {
  std::lock_guard lock(machine().mutex);
  machine().kernel = std::move(kernel);
}

Counts counts() {
  std::lock_guard lock(machine().mutex);
  return machine().counts;
}

} // namespace stand_in

using namespace stand_in;

CUresult cuInit(unsigned flags) {
  std::lock_guard lock(machine().mutex);
  if (int result = std::stoi(setting("STAND_IN_START", "0")))
    return static_cast<CUresult>(result);
  std::istringstream capabilities(machine().isStarted ? "" : setting("STAND_IN_CARDS", "90"));
  for (std::string capability; std::getline(capabilities, capability, ',');)
    machine().cards.push_back({.capability = std::stoi(capability)});
  machine().isStarted = !machine().cards.empty();
  return machine().isStarted ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) {
  *version = driverVersion();
  return CUDA_SUCCESS;
}

/// As NVIDIA's does for a code that it does not know.
CUresult cuGetErrorName(CUresult, const char **name) {
  *name = nullptr;
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult, const char **meaning) {
  *meaning = "the stand-in says no";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  *count = machine().cards.size();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  std::snprintf(name, size, "Stand-in %d", card(device).capability);
  return CUDA_SUCCESS;
}

/// Each byte of a card's UUID is 0xa0 plus its ordinal.
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  std::ranges::fill(uuid->bytes, static_cast<char>(0xa0 + device));
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) {
  *bytes = std::stoull(setting("STAND_IN_MEMORY_MIB", "256")) << 20;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  int capability = card(device).capability;
  const std::map<CUdevice_attribute, int> known = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, processors},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 40 << 20},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, sharedBytesLimit(capability)}};
  *value = known.at(attribute);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  *context = &card(device);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  *context = contextStack.empty() ? nullptr : contextStack.back();
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  contextStack.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  *context = current();
  contextStack.pop_back();
  return CUDA_SUCCESS;
}
