#include "Devices/Cuda/Driver.h"

#include "Devices/TargetChoice.h"
#include "Service/Failure.h"

#include <dlfcn.h>

namespace nereid::devices {
namespace {

constexpr int firstDriverWithEdgeKinds = 12030;

const char *remedyFor(CUresult result) {
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return "; the card is out of memory, so close buffers or stop other programs that use it";
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
    return "; a kernel's fault has cost this process its CUDA context, with all its buffers. "
           "Restart the process, and run the kernel without unchecked() to find the access";
  case CUDA_ERROR_LAUNCH_TIMEOUT:
    return "; the display's watchdog stopped a kernel, which has cost this process its CUDA "
           "context. Restart the process, and use shorter kernels or a card with no display";
  case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    return "; other code in this process reset the card. Restart the process";
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
  case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
    return "; libcuda and the kernel module differ in version, as after an upgrade. Reboot, or "
           "reinstall the NVIDIA driver";
  case CUDA_ERROR_DEVICE_UNAVAILABLE:
    return "; another process has the card to itself, or its compute mode forbids use";
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    return "; install the NVIDIA driver's libnvidia-ptxjitcompiler";
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    return "; update the NVIDIA driver";
  default:
    return "; nvidia-smi shows the card's state, and NEREID_DEVICE=cpu does without it";
  }
}

Driver openDriver() {
  Driver driver;
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    driver.absence = concat("the NVIDIA driver is not installed (", dlerror(),
                            "); install it, or use the cpu device");
    return driver;
  }
  const char *missing = nullptr;
#define NEREID_QUOTE(symbol) #symbol
#define NEREID_FIND(function)                                                                      \
  driver.function =                                                                                \
      reinterpret_cast<decltype(driver.function)>(dlsym(library, NEREID_QUOTE(function)));         \
  missing = driver.function ? missing : NEREID_QUOTE(function);
  NEREID_DRIVER_FUNCTIONS(NEREID_FIND)
#undef NEREID_FIND
#undef NEREID_QUOTE
  if (!driver.cuInit || !driver.cuDriverGetVersion || !driver.cuGetErrorName ||
      !driver.cuGetErrorString)
    fail(Failure::Device, "libcuda.so.1 is not NVIDIA's driver; reinstall the driver");

  CUresult started = driver.cuInit(0);
  int cards = 0;
  if (started != CUDA_ERROR_NO_DEVICE && started != CUDA_ERROR_STUB_LIBRARY) {
    driver.check(started, "start the NVIDIA driver");
    driver.check(driver.cuDriverGetVersion(&driver.version), "read the driver's version");
    if (driver.version < oldestDriver)
      fail(Failure::Device, "the NVIDIA driver is too old: it has CUDA ", driver.version / 1000,
           ".", driver.version % 1000 / 10,
           ", and Nereid needs 12.0; install driver 525 or later, or set NEREID_DEVICE=cpu");
    if (missing)
      fail(Failure::Device, "libcuda.so.1 lacks ", missing, "; reinstall the NVIDIA driver");
    if (driver.version >= firstDriverWithEdgeKinds)
      driver.addGraphEdges = reinterpret_cast<decltype(driver.addGraphEdges)>(
          dlsym(library, "cuGraphAddDependencies_v2"));
    driver.check(driver.cuDeviceGetCount(&cards), "count the cards");
  }
  driver.cards = cards;
  driver.absence = started == CUDA_ERROR_STUB_LIBRARY
                       ? "libcuda.so.1 is the CUDA toolkit's stub; install the NVIDIA driver, and "
                         "take the stub off LD_LIBRARY_PATH"
                       : "the NVIDIA driver sees no card; check CUDA_VISIBLE_DEVICES and "
                         "nvidia-smi, or use the cpu device";
  return driver;
}

} // namespace

void Driver::refuse(CUresult result, const char *doing) const {
  const char *name = nullptr, *meaning = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &meaning);
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? Failure::OutOfMemory : Failure::Device, "cannot ",
       doing, ": ", meaning ? meaning : "unknown error", " (", name ? name : std::to_string(result),
       ")", remedyFor(result));
}

const Driver &loadDriver() {
  [[clang::no_destroy]] static const Driver driver = openDriver();
  return driver;
}

} // namespace nereid::devices
