#include "Devices/Cuda/Cuda.h"

#include "Artefact/HandOver.h"
#include "Artefact/Overlap.h"
#include "Devices/Cuda/Context.h"
#include "Devices/Cuda/DriverCompiler.h"
#include "Devices/TargetChoice.h"
#include "Service/Failure.h"

#include <llvm/ADT/StringExtras.h>

#include <cstring>

namespace nereid::devices {
namespace {

class CudaBackend final : public runtime::Backend {
public:
  CudaBackend(const Driver &driver, unsigned ordinal) : context{.driver = driver} {
    kind = Kind::Cuda;
    name = concat("cuda:", ordinal);
    driver.check(driver.cuDeviceGet(&card, ordinal), "find the card");
    char model[256] = {};
    driver.check(driver.cuDeviceGetName(model, sizeof model - 1, card), "read the card's name");
    capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                 attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    target = bestTarget(capability, driver.version);
    if (target.empty())
      fail(Failure::Device, name, " (", model, ") has compute capability ", capability / 10, ".",
           capability % 10, ", and Nereid needs 6.1; name another card or cpu in NEREID_DEVICE");
    processors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    splitsPrograms = capabilityOf(target) >= launch_block::firstSplittingCapability;
    sharedBytesLimit = std::max(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                                attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    size_t total = 0;
    driver.check(driver.cuDeviceTotalMem(&total, card), "read the card's memory size");
    memoryBytes = total;
    description = concat(model, ", ", processors, " SMs, ", total >> 20, " MiB");
    driver.check(driver.cuDevicePrimaryCtxRetain(&context.handle, card), "open the card");
    context.check(context->cuStreamCreate(&zeroingStream, CU_STREAM_NON_BLOCKING), "open the card");
  }

  uint64_t allocate(uint64_t size) override {
    CUdeviceptr address = 0;
    CUresult result = context->cuMemAlloc(&address, size);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
      return 0;
    context.check(result, "allocate memory on the card");
    return address;
  }

  void release(uint64_t address, uint64_t size) noexcept override { context->cuMemFree(address); }

  uint64_t freeBytes() const override {
    size_t free = 0;
    size_t total = 0;
    context.check(context->cuMemGetInfo(&free, &total), "read the card's free memory");
    return free;
  }

  /// Only the ends are tested, since an allocator may have joined several mappings.
  bool reaches(uint64_t address, uint64_t size) const override {
    auto isMapped = [this](CUdeviceptr byte) {
      CUdeviceptr onCard = 0;
      CUresult result =
          context->cuPointerGetAttribute(&onCard, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, byte);
      return result == CUDA_SUCCESS && onCard == byte;
    };
    return isMapped(address) && isMapped(address + size - 1);
  }

  void zero(uint64_t address, uint64_t size, bool isFresh) override {
    context.check(context->cuMemsetD8Async(address, 0, size, zeroingStream), "zero a buffer");
    context.check(context->cuStreamSynchronize(zeroingStream), "zero a buffer");
  }

  void *allocateOnHost(size_t size) override {
    void *memory = nullptr;
    CUresult result = context->cuMemHostAlloc(&memory, size, CU_MEMHOSTALLOC_PORTABLE);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
      return nullptr;
    context.check(result, "allocate page-locked memory");
    return memory;
  }

  void releaseOnHost(void *memory) noexcept override { context->cuMemFreeHost(memory); }

  std::unique_ptr<runtime::Stream> openStream(std::optional<void *> callers) override {
    return openCudaStream(context, callers);
  }

  std::unique_ptr<runtime::Program> load(const Artefact &artefact) override {
    auto program = std::make_unique<CudaProgram>(context);
    program->threads = artefact.threads;
    program->sharedBytes = artefact.sharedBytes;
    program->mayBeginEarly =
        capabilityOf(artefact.target) >= launch_block::firstOverlappingCapability;
    std::string log(logBytes, '\0');
    program->module = loadPtx(artefact, log);
    CUfunction &function = program->function;
    context.check(context->cuModuleGetFunction(&function, program->module, artefact.entry.c_str()),
                  "find a kernel in its module");
    program->usage = {attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
                      attribute(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
                      service::remarksIn(log.c_str())};
    int blocks = 0;
    if (attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + artefact.sharedBytes <=
        sharedBytesLimit) {
      context.check(context->cuFuncSetAttribute(function,
                                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                artefact.sharedBytes),
                    "give a kernel its shared memory");
      context.check(context->cuOccupancyMaxActiveBlocksPerMultiprocessor(
                        &blocks, function, artefact.threads, artefact.sharedBytes),
                    "work out a kernel's occupancy");
    }
    if (blocks == 0)
      fail(Failure::Compile, "kernel ", artefact.signature.name, " does not fit on ", name,
           ": it needs ", artefact.threads, " threads of ", program->usage->registers,
           " registers, and ", artefact.sharedBytes,
           " bytes of shared memory; use fewer warps or smaller tiles");
    program->residentBlocks =
        artefact.clusterBlocks > 1 ? blocksInClusters(function, artefact) : blocks * processors;
    program->processors = processors;
    program->cacheBytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    return program;
  }

  bool encode(const runtime::TileMap &map, void *encoded) override {
    // A copy moves bits, so only the elements' size matters.
    CUtensorMapDataType type = map.elementBytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                               : map.elementBytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                               : map.elementBytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                                                       : CU_TENSOR_MAP_DATA_TYPE_UINT64;
    CUtensorMapSwizzle swizzle = map.swizzleBytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
                                 : map.swizzleBytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                 : map.swizzleBytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                                                          : CU_TENSOR_MAP_SWIZZLE_NONE;
    const cuuint32_t unitSteps[] = {1, 1};
    CUresult result = context->cuTensorMapEncodeTiled(
        static_cast<CUtensorMap *>(encoded), type, map.sizes.size(),
        reinterpret_cast<void *>(map.address), map.sizes.data(), &map.pitchBytes, map.box.data(),
        unitSteps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    // A refusal costs only speed.
    if (result == CUDA_ERROR_INVALID_VALUE)
      return false;
    context.check(result, "describe an argument to the copy engine");
    return true;
  }

  bool runs(const std::string &wanted) const override { return cardRuns(capability, wanted); }

private:
  static constexpr size_t logBytes = 4096;

  unsigned attribute(CUdevice_attribute which) const {
    int value = 0;
    context.check(context.driver.cuDeviceGetAttribute(&value, which, card),
                  "read the card's properties");
    return value;
  }

  unsigned attribute(CUfunction function, CUfunction_attribute which) const {
    int value = 0;
    context.check(context->cuFuncGetAttribute(&value, which, function),
                  "read a kernel's properties");
    return value;
  }

  /// A cluster's blocks have to be near each other, so some processors may stay empty. The kernel
  /// itself says how many a cluster has.
  unsigned blocksInClusters(CUfunction function, const Artefact &artefact) const {
    CUlaunchConfig one{.gridDimX = artefact.clusterBlocks,
                       .gridDimY = 1,
                       .gridDimZ = 1,
                       .blockDimX = artefact.threads,
                       .blockDimY = 1,
                       .blockDimZ = 1,
                       .sharedMemBytes = static_cast<unsigned>(artefact.sharedBytes)};
    int clusters = 0;
    context.check(context->cuOccupancyMaxActiveClusters(&clusters, function, &one),
                  "work out a kernel's occupancy");
    if (clusters == 0)
      fail(Failure::Compile, "no cluster of kernel ", artefact.signature.name, " fits on ", name);
    return clusters * artefact.clusterBlocks;
  }

  /// The driver compiles the PTX as a whole program, and keeps the cubin in a cache of its own. Its
  /// linker would hand the cubin over, but makes relocatable code, which is slower.
  CUmodule loadPtx(const Artefact &artefact, std::string &log) const {
    std::string ptx = ptxForDriver(artefact.code, context.driver.version);
    std::string errors(logBytes, '\0');
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                              CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                              CU_JIT_GENERATE_LINE_INFO};
    void *values[] = {errors.data(), reinterpret_cast<void *>(errors.size() - 1), log.data(),
                      reinterpret_cast<void *>(log.size() - 1), reinterpret_cast<void *>(1)};
    CUmodule module = nullptr;
    CUresult result = CUDA_SUCCESS;
    runDriverCompiler([&] {
      result =
          context->cuModuleLoadDataEx(&module, ptx.c_str(), std::size(options), options, values);
    });
    if (result == CUDA_ERROR_INVALID_PTX)
      fail(Failure::Compile, "the NVIDIA driver cannot compile kernel ", artefact.signature.name,
           ": ", errors.c_str());
    context.check(result, "load a kernel");
    return module;
  }

  Context context;
  CUdevice card = 0;
  CUstream zeroingStream = nullptr;
  unsigned capability = 0;
};

} // namespace

unsigned countCudaCards() { return loadDriver().cards; }

unsigned findCudaCard(std::string_view identity) {
  const Driver &driver = loadDriver();
  std::string wanted(identity.substr(identity.find('-')));
  std::erase(wanted, '-');
  for (unsigned ordinal = 0; ordinal < driver.cards; ++ordinal) {
    CUdevice card = 0;
    CUuuid uuid = {};
    driver.check(driver.cuDeviceGet(&card, ordinal), "find the card");
    driver.check(driver.cuDeviceGetUuid_v2(&uuid, card), "read the card's UUID");
    if (wanted == llvm::toHex(llvm::StringRef(uuid.bytes, sizeof uuid.bytes), /*LowerCase=*/true))
      return ordinal;
  }
  fail(Failure::Device, "cannot open cuda:", identity, ": ",
       driver.cards == 0 ? driver.absence : "CUDA shows this process no card with that UUID");
}

std::unique_ptr<runtime::Backend> openCuda(unsigned ordinal) {
  const Driver &driver = loadDriver();
  if (ordinal >= driver.cards)
    fail(Failure::Device, "cannot open cuda:", ordinal, ": ",
         driver.cards == 0 ? driver.absence : concat("the last card is cuda:", driver.cards - 1));
  return std::make_unique<CudaBackend>(driver, ordinal);
}

} // namespace nereid::devices
