#pragma once

#include <cuda.h>

#include <string>

/// All of these exist in `oldestDriver`, under the names that cuda.h's macros give them.
#define NEREID_DRIVER_FUNCTIONS(X)                                                                 \
  X(cuCtxGetCurrent)                                                                               \
  X(cuCtxPopCurrent)                                                                               \
  X(cuCtxPushCurrent)                                                                              \
  X(cuDeviceGet)                                                                                   \
  X(cuDeviceGetAttribute)                                                                          \
  X(cuDeviceGetCount)                                                                              \
  X(cuDeviceGetName)                                                                               \
  X(cuDeviceGetUuid_v2)                                                                            \
  X(cuDevicePrimaryCtxRetain)                                                                      \
  X(cuDeviceTotalMem)                                                                              \
  X(cuDriverGetVersion)                                                                            \
  X(cuEventCreate)                                                                                 \
  X(cuEventDestroy)                                                                                \
  X(cuEventElapsedTime)                                                                            \
  X(cuEventQuery)                                                                                  \
  X(cuEventRecord)                                                                                 \
  X(cuEventSynchronize)                                                                            \
  X(cuFuncGetAttribute)                                                                            \
  X(cuFuncSetAttribute)                                                                            \
  X(cuGetErrorName)                                                                                \
  X(cuGetErrorString)                                                                              \
  X(cuGraphAddKernelNode)                                                                          \
  X(cuGraphCreate)                                                                                 \
  X(cuGraphDestroy)                                                                                \
  X(cuGraphExecDestroy)                                                                            \
  X(cuGraphInstantiateWithFlags)                                                                   \
  X(cuGraphLaunch)                                                                                 \
  X(cuInit)                                                                                        \
  X(cuLaunchKernelEx)                                                                              \
  X(cuMemAlloc)                                                                                    \
  X(cuMemFree)                                                                                     \
  X(cuMemFreeHost)                                                                                 \
  X(cuMemGetInfo)                                                                                  \
  X(cuMemHostAlloc)                                                                                \
  X(cuMemHostGetDevicePointer)                                                                     \
  X(cuMemcpyDtoDAsync)                                                                             \
  X(cuMemcpyDtoHAsync)                                                                             \
  X(cuMemcpyHtoDAsync)                                                                             \
  X(cuMemsetD8Async)                                                                               \
  X(cuModuleGetFunction)                                                                           \
  X(cuModuleLoadDataEx)                                                                            \
  X(cuModuleUnload)                                                                                \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                   \
  X(cuOccupancyMaxActiveClusters)                                                                  \
  X(cuPointerGetAttribute)                                                                         \
  X(cuStreamCreate)                                                                                \
  X(cuStreamDestroy)                                                                               \
  X(cuStreamGetCtx)                                                                                \
  X(cuStreamSynchronize)                                                                           \
  X(cuStreamWaitEvent)                                                                             \
  X(cuTensorMapEncodeTiled)

namespace nereid::devices {

/// libcuda.so.1, loaded and initialised.
struct Driver {
#define NEREID_DECLARE(function) decltype(&::function) function = nullptr;
  NEREID_DRIVER_FUNCTIONS(NEREID_DECLARE)
#undef NEREID_DECLARE
  /// Null before CUDA 12.3, whose graphs have only one kind of edge.
  decltype(&::cuGraphAddDependencies_v2) addGraphEdges = nullptr;

  /// Throws the cause and the remedy of anything but success. `doing` completes "cannot ...".
  void check(CUresult result, const char *doing) const {
    if (result != CUDA_SUCCESS)
      refuse(result, doing);
  }
  [[noreturn]] void refuse(CUresult result, const char *doing) const;

  int version = 0;
  unsigned cards = 0;
  /// Why there are no cards.
  std::string absence;
};

/// Throws if there is a card that the driver cannot serve.
const Driver &loadDriver();

} // namespace nereid::devices
