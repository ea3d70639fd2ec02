#include "Machine.h"

#include <cstdio>
#include <cstring>
#include <span>
#include <utility>

struct CUfunc_st {
  CUcontext context;
  std::string entry, target;
  unsigned parameterBytes = 0, threads = 0, clusterBlocks = 1;
  bool waitsForEarlier = false;
  int allowedSharedBytes = 48 << 10;
};

struct CUmod_st {
  std::shared_ptr<CUfunc_st> function;
};

using Work = std::vector<std::function<void()>>;

struct CUgraph_st {
  Work launches;
  CUfunction last = nullptr;
  size_t edges = 0;
};

struct CUgraphExec_st {
  Work launches;
};

using namespace stand_in;

namespace {

/// The functions that have been handed out. Each dies with its module.
std::map<CUfunction, std::weak_ptr<CUfunc_st>> &functions() {
  static auto *all = new std::map<CUfunction, std::weak_ptr<CUfunc_st>>;
  return *all;
}

template <typename... Fields>
bool scan(const char *ptx, const char *directive, const char *format, Fields... fields) {
  const char *at = std::strstr(ptx, directive);
  return at && std::sscanf(at + std::strlen(directive), format, fields...) == sizeof...(fields);
}

/// From the table of releases in the PTX manual.
int newestPtx(int driver) {
  static const std::map<int, int> first = {{12000, 80}, {12010, 81}, {12020, 82},
                                           {12030, 83}, {12040, 84}, {12050, 85},
                                           {12080, 87}, {12090, 88}, {13000, 90}};
  return std::prev(first.upper_bound(driver))->second;
}

std::function<void()> prepare(CUfunction function, std::array<unsigned, 3> blocks,
                              std::array<unsigned, 3> threads, int sharedBytes, void **parameters) {
  std::weak_ptr<CUfunc_st> loaded = functions()[function];
  require(!loaded.expired() && function->context == current(), "the function is of this context");
  require(blocks[0] - 1 < INT32_MAX && blocks[1] - 1 < 65535 && blocks[2] - 1 < 65535,
          "the grid is neither empty nor too large");
  require(blocks[0] % function->clusterBlocks == 0, "the grid has whole clusters");
  require(threads == std::array{function->threads, 1U, 1U}, "a block has the threads of .reqntid");
  require(sharedBytes <= function->allowedSharedBytes, "a kernel asks for its shared memory");
  const auto *slots = static_cast<const uint64_t *>(parameters[0]);
  size_t slotCount = function->parameterBytes / sizeof *slots;
  Launch launch{function->entry, function->target, blocks, {slots, slots + slotCount}};
  return [=] {
    require(!loaded.expired(), "a module stays loaded while its kernel runs");
    if (machine().kernel)
      function->context->lost = static_cast<CUresult>(machine().kernel(launch));
  };
}

} // namespace

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  return inContext([&] {
    if (machine().compiler)
      machine().compiler();
    for (unsigned i = 0; i < count; ++i)
      if (options[i] == CU_JIT_INFO_LOG_BUFFER)
        std::strcpy(static_cast<char *>(values[i]),
                    "ptxas info    : 0 bytes gmem\nptxas warning : this is only a stand-in\n");
    const auto *ptx = static_cast<const char *>(image);
    auto function = std::make_shared<CUfunc_st>(current());
    int major = 0, minor = 0;
    char target[16], entry[1024];
    require(scan(ptx, "\n.version ", "%d.%d", &major, &minor) &&
                scan(ptx, "\n.target ", "%15[a-z0-9_]", target) &&
                scan(ptx, ".entry ", "%1023[A-Za-z0-9_$](%*[^[][%u", entry,
                     &function->parameterBytes) &&
                scan(ptx, ".reqntid ", "%u", &function->threads),
            "the image is PTX with one kernel of one parameter");
    require(function->parameterBytes <= 4096, "parameters take at most 4 KiB");
    scan(ptx, ".reqnctapercluster ", "%u", &function->clusterBlocks);
    function->entry = entry;
    function->target = target;
    function->waitsForEarlier = std::strstr(ptx, "griddepcontrol.wait;") != nullptr;
    size_t total = 0;
    cuDeviceTotalMem(&total, 0);
    if (current()->usedBytes == total)
      return CUDA_ERROR_OUT_OF_MEMORY;
    int needed = std::stoi(function->target.substr(3));
    if (10 * major + minor > newestPtx(driverVersion()))
      return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if (needed > current()->capability ||
        (function->target.ends_with('a') && needed != current()->capability))
      return CUDA_ERROR_INVALID_PTX;
    functions()[function.get()] = function;
    *module = new CUmod_st{function};
    ++machine().counts.modules;
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  std::lock_guard lock(machine().mutex);
  functions().erase(module->function.get());
  delete module;
  --machine().counts.modules;
  return current()->lost;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return inContext([&] {
    *function = module->function.get();
    return (*function)->entry == name ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
  });
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction) {
  return inContext([&] { *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? registers : 0; });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return inContext([&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
                value <= sharedBytesLimit(current()->capability),
            "a kernel asks for no more shared memory than the card has");
    function->allowedSharedBytes = value;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int,
                                                     size_t sharedBytes) {
  return inContext([&] {
    bool fits = std::cmp_less_equal(sharedBytes, function->allowedSharedBytes);
    *blocks = fits ? machine().blocksOnProcessor : 0;
  });
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction function,
                                      const CUlaunchConfig *config) {
  int processors = 0;
  cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
  return inContext([&] {
    require(function->clusterBlocks > 1 && config->gridDimX % function->clusterBlocks == 0,
            "the kernel has clusters, and the grid has whole ones");
    *clusters = processors / static_cast<int>(function->clusterBlocks);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **) {
  return inContext([&] {
    for (const CUlaunchAttribute &attribute : std::span(config->attrs, config->numAttrs)) {
      require(attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
                  function->waitsForEarlier,
              "a launch begins early only if its kernel waits");
      ++machine().counts.earlyLaunches;
    }
    streamOf(config->hStream)
        .add(prepare(function, {config->gridDimX, config->gridDimY, config->gridDimZ},
                     {config->blockDimX, config->blockDimY, config->blockDimZ},
                     config->sharedMemBytes, parameters));
  });
}

CUresult cuGraphCreate(CUgraph *graph, unsigned) {
  return inContext([&] {
    *graph = new CUgraph_st;
    ++machine().counts.graphs;
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return inContext([&] {
    delete graph;
    --machine().counts.graphs;
  });
}

/// A node is its number, counted from one.
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *launch) {
  return inContext([&] {
    require(count == 0 ||
                (count == 1 && graph->launches.size() == reinterpret_cast<size_t>(*before)),
            "a graph's launches are a chain");
    graph->edges += count;
    graph->last = launch->func;
    graph->launches.push_back(prepare(launch->func,
                                      {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                                      {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
                                      launch->sharedMemBytes, launch->kernelParams));
    *node = reinterpret_cast<CUgraphNode>(graph->launches.size());
  });
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edge, size_t count) {
  return inContext([&] {
    require(driverVersion() >= 12030, "the driver has kinds of edges");
    require(count == 1 && reinterpret_cast<size_t>(*to) == graph->launches.size() &&
                reinterpret_cast<size_t>(*from) + 1 == graph->launches.size(),
            "a graph's launches are a chain");
    require(edge->type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC &&
                edge->from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC && edge->to_port == 0 &&
                graph->last->waitsForEarlier,
            "a launch begins early only if its kernel waits");
    ++graph->edges;
    ++machine().counts.earlyLaunches;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long) {
  return inContext([&] {
    require(graph->edges + 1 == graph->launches.size(), "a graph's launches are a chain");
    *executable = new CUgraphExec_st{graph->launches};
    ++machine().counts.graphs;
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return inContext([&] {
    delete executable;
    --machine().counts.graphs;
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return inContext([&] {
    ++machine().counts.graphLaunches;
    for (const std::function<void()> &launch : executable->launches)
      streamOf(stream).add(launch);
  });
}

void stand_in::refuseTensorMaps(bool refuses) {
  std::lock_guard lock(machine().mutex);
  machine().refusesTensorMaps = refuses;
}

void stand_in::fitBlocks(int blocks) {
  std::lock_guard lock(machine().mutex);
  machine().blocksOnProcessor = blocks;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                void *address, const cuuint64_t *sizes, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *steps,
                                CUtensorMapInterleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  return inContext([&] {
    require(current()->capability >= 90 && rank >= 2 && rank <= 5, "the card has tensor maps");
    require(reinterpret_cast<uint64_t>(map) % 64 == 0 &&
                reinterpret_cast<uint64_t>(address) % 16 == 0,
            "a tensor map is aligned to 64 bytes, and its data to 16");
    for (unsigned axis = 0; axis < rank; ++axis)
      require(sizes[axis] - 1 < uint64_t{1} << 32 && box[axis] - 1 < 256 && steps[axis] - 1 < 8 &&
                  (axis == 0 || (strides[axis - 1] % 16 == 0 && strides[axis - 1] >> 40 == 0)),
              "each axis of a tensor map is within its limits");
    const std::map<CUtensorMapDataType, unsigned> bytes = {{CU_TENSOR_MAP_DATA_TYPE_UINT8, 1},
                                                           {CU_TENSOR_MAP_DATA_TYPE_UINT16, 2},
                                                           {CU_TENSOR_MAP_DATA_TYPE_UINT32, 4},
                                                           {CU_TENSOR_MAP_DATA_TYPE_UINT64, 8}};
    unsigned boxRowBytes = box[0] * bytes.at(type);
    require(boxRowBytes % 16 == 0 &&
                (swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || boxRowBytes <= 16U << swizzle),
            "a box's row is whole chunks, and no wider than its swizzle");
    TensorMap encoded{reinterpret_cast<uint64_t>(address), strides[0]};
    std::memcpy(map, &encoded, sizeof encoded);
    return machine().refusesTensorMaps ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
  });
}
