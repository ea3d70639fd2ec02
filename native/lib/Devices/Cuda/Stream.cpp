#include "Artefact/Overlap.h"
#include "Devices/Cuda/Context.h"
#include "Service/Failure.h"

#include <cstring>

namespace nereid::devices {
namespace {

using launch_block::Signals;

constexpr size_t signalsInPage = 4096 / sizeof(Signals);
/// Launching a graph costs the host about as much as launching one kernel.
constexpr size_t fewestStepsInGraph = 2;

void setField(runtime::Block &block, unsigned offset, uint32_t value) {
  std::memcpy(reinterpret_cast<char *>(block.slots) + offset, &value, sizeof value);
}

struct CudaMarker final : runtime::Marker {
  CudaMarker(const Context &context, bool timed) : context(context) {
    context.check(
        context->cuEventCreate(&event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
        "create an event");
  }
  ~CudaMarker() override { context->cuEventDestroy(event); }

  bool isReached() const override {
    CUresult result = context->cuEventQuery(event);
    if (result == CUDA_ERROR_NOT_READY)
      return false;
    context.check(result, "query an event");
    return true;
  }

  void wait() const override {
    context.check(context->cuEventSynchronize(event), "wait for an event");
  }

  int64_t nanosecondsSince(const Marker &start) const override {
    float milliseconds = 0;
    context.check(context->cuEventElapsedTime(&milliseconds,
                                              static_cast<const CudaMarker &>(start).event, event),
                  "time two events");
    return static_cast<int64_t>(milliseconds * 1e6);
  }

  const Context &context;
  CUevent event = nullptr;
};

struct CudaReplay final : runtime::Replay {
  CudaReplay(const Context &context, CUstream stream) : context(context), stream(stream) {}
  ~CudaReplay() override {
    if (executable)
      context->cuGraphExecDestroy(executable);
    if (graph)
      context->cuGraphDestroy(graph);
  }

  void build(std::span<const runtime::Step> steps) {
    context.check(context->cuGraphCreate(&graph, 0), "create a graph");
    CUgraphNode previous = nullptr;
    for (const runtime::Step &step : steps) {
      const auto &program = static_cast<const CudaProgram &>(*step.program);
      bool overlaps = program.mayBeginEarly && context.driver.addGraphEdges;
      bool beginsEarly = overlaps && previous;
      runtime::Block block = step.block;
      setField(block, launch_block::admitsNextOffset, overlaps && &step != &steps.back() ? 1 : 0);
      setField(block, launch_block::prefetchingBlocksOffset,
               beginsEarly ? program.residentBlocks : 0);
      void *parameters[] = {block.slots};
      CUDA_KERNEL_NODE_PARAMS launch{.func = program.function,
                                     .gridDimX = step.blocks[0],
                                     .gridDimY = step.blocks[1],
                                     .gridDimZ = step.blocks[2],
                                     .blockDimX = program.threads,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .sharedMemBytes = program.sharedBytes,
                                     .kernelParams = parameters};
      CUgraphNode node = nullptr;
      bool follows = previous && !beginsEarly;
      context.check(context->cuGraphAddKernelNode(&node, graph, follows ? &previous : nullptr,
                                                  follows ? 1 : 0, &launch),
                    "add a launch to a graph");
      CUgraphEdgeData edge{.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                           .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
      if (beginsEarly)
        context.check(context->addGraphEdges(graph, &previous, &node, &edge, 1),
                      "order a graph's launches");
      previous = node;
    }
    context.check(context->cuGraphInstantiateWithFlags(&executable, graph, 0), "complete a graph");
  }

  void launch() override {
    context.check(context->cuGraphLaunch(executable, stream), "launch a graph");
  }

  const Context &context;
  CUstream stream;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
};

struct CudaStream final : runtime::Stream {
  explicit CudaStream(Context &context) : context(context) {}

  ~CudaStream() override {
    if (isOwned)
      context->cuStreamDestroy(stream);
    std::lock_guard lock(context.signalsMutex);
    if (signals)
      context.freeSignals.push_back(signals);
  }

  void create() {
    context.check(context->cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a queue");
    isOwned = true;
  }

  void adopt(CUstream callers) {
    if (callers == CU_STREAM_PER_THREAD)
      fail(Failure::Argument, "the per-thread stream is another one in each thread; create one");
    CUcontext owner = nullptr;
    context.check(context->cuStreamGetCtx(callers, &owner), "use the caller's stream");
    if (owner != context.handle)
      fail(Failure::Argument, "the stream does not belong to this device's primary context");
    stream = callers;
  }

  /// They are in host memory that the card can reach, so checking and cancelling cost no copy.
  void takeSignals() {
    std::lock_guard lock(context.signalsMutex);
    if (context.freeSignals.empty()) {
      void *page = nullptr;
      context.check(context->cuMemHostAlloc(&page, signalsInPage * sizeof(Signals),
                                            CU_MEMHOSTALLOC_DEVICEMAP),
                    "allocate a queue's signals");
      for (size_t i = 0; i < signalsInPage; ++i)
        context.freeSignals.push_back(static_cast<Signals *>(page) + i);
    }
    signals = context.freeSignals.back();
    context.freeSignals.pop_back();
    *signals = {};
    CUdeviceptr address = 0;
    context.check(context->cuMemHostGetDevicePointer(&address, signals, 0),
                  "map a queue's signals");
    signalsAddress = address;
  }

  void launch(const runtime::Step &step) override {
    const auto &program = static_cast<const CudaProgram &>(*step.program);
    void *parameters[] = {const_cast<uint64_t *>(step.block.slots)};
    // It begins once the earlier launch's blocks have ended. Any sooner, its own would keep those
    // of other queues off the card. A caller's stream may be under capture, which older drivers
    // do not allow with this attribute.
    CUlaunchAttribute early{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                            .value = {.programmaticStreamSerializationAllowed = 1}};
    CUlaunchConfig config{.gridDimX = step.blocks[0],
                          .gridDimY = step.blocks[1],
                          .gridDimZ = step.blocks[2],
                          .blockDimX = program.threads,
                          .blockDimY = 1,
                          .blockDimZ = 1,
                          .sharedMemBytes = program.sharedBytes,
                          .hStream = stream,
                          .attrs = &early,
                          .numAttrs = program.mayBeginEarly && isOwned ? 1U : 0U};
    context.check(context->cuLaunchKernelEx(&config, program.function, parameters, nullptr),
                  "launch a kernel");
  }

  std::unique_ptr<runtime::Replay> combine(std::span<const runtime::Step> steps) override {
    if (steps.size() < fewestStepsInGraph)
      return nullptr;
    auto replay = std::make_unique<CudaReplay>(context, stream);
    replay->build(steps);
    return replay;
  }

  void write(uint64_t address, const void *source, size_t size) override {
    context.check(context->cuMemcpyHtoDAsync(address, source, size, stream), "copy to the card");
  }

  void read(void *destination, uint64_t address, size_t size) override {
    context.check(context->cuMemcpyDtoHAsync(destination, address, size, stream),
                  "copy from the card");
  }

  void copy(uint64_t destination, uint64_t source, uint64_t size) override {
    context.check(context->cuMemcpyDtoDAsync(destination, source, size, stream),
                  "copy on the card");
  }

  std::unique_ptr<runtime::Marker> mark(bool timed) override {
    auto marker = std::make_unique<CudaMarker>(context, timed);
    context.check(context->cuEventRecord(marker->event, stream), "record an event");
    return marker;
  }

  void holdUntil(const runtime::Marker &marker) override {
    context.check(
        context->cuStreamWaitEvent(stream, static_cast<const CudaMarker &>(marker).event, 0),
        "make a queue wait for an event");
  }

  void *handle() const override { return stream; }

  void wait() override {
    context.check(context->cuStreamSynchronize(stream), "finish the queue's work");
  }

  Context &context;
  CUstream stream = nullptr;
  bool isOwned = false;
};

} // namespace

std::unique_ptr<runtime::Stream> openCudaStream(Context &context, std::optional<void *> callers) {
  auto stream = std::make_unique<CudaStream>(context);
  if (callers)
    stream->adopt(static_cast<CUstream>(*callers));
  else
    stream->create();
  stream->takeSignals();
  return stream;
}

} // namespace nereid::devices
