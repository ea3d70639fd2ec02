#pragma once

#include "Devices/Cuda/Driver.h"
#include "Runtime/Backend.h"

#include <mutex>

namespace nereid::devices {

/// A card's primary context, which is kept as long as the process lives.
struct Context {
  /// Makes the context current for one call: virtual threads move, and the caller may have its own.
  /// If that fails, so does the call.
  class Current {
  public:
    explicit Current(const Context &context) : driver(context.driver) {
      CUcontext callers = nullptr;
      driver.cuCtxGetCurrent(&callers);
      pushed = callers != context.handle && driver.cuCtxPushCurrent(context.handle) == CUDA_SUCCESS;
    }
    Current(const Current &) = delete;
    ~Current() {
      CUcontext popped;
      if (pushed)
        driver.cuCtxPopCurrent(&popped);
    }

    const Driver *operator->() const { return &driver; }

  private:
    const Driver &driver;
    bool pushed;
  };

  /// The context stays current to the end of the statement.
  Current operator->() const { return Current(*this); }
  void check(CUresult result, const char *doing) const { driver.check(result, doing); }

  const Driver &driver;
  CUcontext handle = nullptr;

  /// Page-locking is slow, so queues share pages of signals.
  std::mutex signalsMutex;
  std::vector<launch_block::Signals *> freeSignals;
};

struct CudaProgram : runtime::Program {
  explicit CudaProgram(const Context &context) : context(context) {}
  ~CudaProgram() override {
    if (module)
      context->cuModuleUnload(module);
  }

  const Context &context;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  unsigned threads = 0;
  unsigned sharedBytes = 0;
  /// Whether it waits by itself for the launch before it; see `Artefact/Overlap.h`.
  bool mayBeginEarly = false;
};

std::unique_ptr<runtime::Stream> openCudaStream(Context &context, std::optional<void *> callers);

} // namespace nereid::devices
