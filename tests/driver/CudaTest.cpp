#include "../kernels/Fixtures.h"
#include "Artefact/HandOver.h"
#include "Artefact/LaunchBlock.h"
#include "Artefact/Overlap.h"
#include "Artefact/TileSource.h"
#include "StandIn/StandIn.h"

#include <cuda.h>

#include <bit>
#include <iostream>
#include <numeric>
#include <thread>

namespace nereid {
namespace {

using namespace launch_block;
using stand_in::counts;
using stand_in::Launch;

constexpr size_t mebibyte = 1 << 20;

struct Card {
  int capability;
  const char *target;
};

/// Under the oldest driver. The first is the one that most tests use.
constexpr Card cards[] = {{90, "sm_90a"},  {61, "sm_61"},   {62, "sm_62"},   {70, "sm_70"},
                          {72, "sm_72"},   {75, "sm_75"},   {80, "sm_80"},   {86, "sm_86"},
                          {87, "sm_87"},   {88, "sm_87"},   {89, "sm_87"},   {100, "sm_100"},
                          {103, "sm_100"}, {110, "sm_100"}, {120, "sm_120"}, {121, "sm_120"}};
const std::string tooOldCard = "cuda:" + std::to_string(std::size(cards));
const std::string cardToLose = "cuda:" + std::to_string(std::size(cards) + 1);

class Cuda : public testing::Test {
protected:
  static void SetUpTestSuite() {
    std::string capabilities;
    for (const Card &card : cards)
      capabilities += std::to_string(card.capability) + ",";
    setenv("STAND_IN_CARDS", (capabilities + "52,90").c_str(), /*replace=*/1);
    setenv("STAND_IN_VERSION", "12000", /*replace=*/1);
  }

  Cuda() {
    stand_in::whenRun([this](const Launch &launch) {
      ran.push_back(launch);
      if (launch.entry == "nereid_saxpy")
        runSaxpy(launch);
      return 0;
    });
  }

  ~Cuda() override {
    stand_in::whenRun(nullptr);
    device.synchronize();
    device.trim();
  }

  /// What the compiled kernel does with its launch block.
  static void runSaxpy(const Launch &launch) {
    auto floats = [&](unsigned i) {
      return static_cast<float *>(
          stand_in::onHost(launch.slots[valueSlot(i)], launch.slots[lengthSlot(i)]));
    };
    float *x = floats(0), *y = floats(1);
    ASSERT_TRUE(x && y) << "an argument has been freed";
    auto n = static_cast<int64_t>(launch.slots[valueSlot(3)]);
    if (n * sizeof(float) > launch.slots[lengthSlot(0)]) {
      *reinterpret_cast<FaultRecord *>(launch.slots[faultSlot]) = {
          n - 1, 1, 0, static_cast<uint32_t>(launch.slots[tagSlot])};
      return;
    }
    for (int64_t i = 0; i < n; ++i)
      y[i] += std::bit_cast<float, uint32_t>(launch.slots[valueSlot(2)]) * x[i];
  }

  static std::vector<TileSourceSlots> tileSourcesOf(const Launch &matmul) {
    size_t offset = tileSourcesOffset(slotCount(6));
    std::vector<TileSourceSlots> sources((std::max(matmul.slots.size() * 8, offset) - offset) /
                                         sizeof(TileSourceSlots));
    for (size_t i = 0; i < sources.size(); ++i)
      std::memcpy(&sources[i], &matmul.slots[(offset + i * sizeof sources[i]) / 8],
                  sizeof sources[i]);
    return sources;
  }

  /// The address of the first element that a tensor map is for.
  static uint64_t dataOf(const TileSourceSlots &source) {
    stand_in::TensorMap map;
    std::memcpy(&map, source.wideMap, sizeof map);
    return map.address;
  }

  std::vector<Launch> ran;
  Device device{"cuda"};
  Kernel saxpy{textOf("saxpy")};
  std::vector<float> ones = std::vector<float>(300, 1);
};

TEST_F(Cuda, EachCardGetsTheBestTargetThatItAndItsDriverRun) {
  for (size_t i = 0; i < std::size(cards); ++i) {
    Device card("cuda:" + std::to_string(i));
    std::vector<float> y(300, 10);
    card.launch(saxpy, {2}, ones, y, 2.0F, 299);
    EXPECT_EQ(card.target(), cards[i].target);
    EXPECT_EQ(ran.back().target, cards[i].target);
    EXPECT_EQ(std::accumulate(y.begin(), y.end(), 0.0F), 299 * 12 + 10);
  }
  EXPECT_FAILURE(Device{tooOldCard}, DEVICE, "compute capability 5.2", "needs 6.1");
  EXPECT_FAILURE(Device{"cuda:99"}, DEVICE, "the last card is " + cardToLose);
  Kernel hopperOnly(textOf("saxpy"), {.target = "sm_90a"});
  EXPECT_FAILURE(Device("cuda:11").launch(hopperOnly, {1}, ones, ones, 1.0F, 1), COMPILE,
                 "cannot run code for target sm_90a", "its best target is sm_100");
}

TEST_F(Cuda, OnlyWhatMayBeWrittenComesBack) {
  std::vector<float> y(200);
  stand_in::Counts before = counts();
  device.launch(saxpy, {1}, ones, y, 1.0F, 200);
  EXPECT_EQ(counts().bytesToCard - before.bytesToCard, 500 * 4);
  EXPECT_EQ(counts().bytesFromCard - before.bytesFromCard, 200 * 4);
}

TEST_F(Cuda, RunningWorkKeepsItsKernelAndBuffers) {
  Buffer y = device.allocate<float>(300);
  stand_in::Counts before = counts();
  device.launch(Kernel(textOf("saxpy")), {2}, device.upload(ones), y, 3.0F, 300);
  EXPECT_TRUE(ran.empty());
  Buffer next = device.allocate<float>(300);
  EXPECT_EQ(device.download(y), std::vector<float>(300, 3));
  EXPECT_NE(ran.at(0).slots[valueSlot(0)], reinterpret_cast<uint64_t>(next.data()));
  EXPECT_EQ(counts().modules, before.modules);
}

TEST_F(Cuda, AQueueThatIsNeverWaitedForHoldsBoundedMemory) {
  Buffer y = device.allocate<float>(300);
  Queue uploads = device.newQueue();
  stand_in::Counts before = counts();
  for (int i = 0; i < 3000; ++i) {
    Buffer x = device.allocate<float>(300);
    uploads.copy<float>(ones, x);
    device.launch(saxpy, {2}, x, y, 1.0F, 300);
  }
  EXPECT_LT(counts().allocations - before.allocations, 20);
  EXPECT_LT(counts().events - before.events, 20);
  EXPECT_EQ(device.download(y), std::vector<float>(300, 3000));
}

TEST_F(Cuda, AFaultWaitsInItsQueueEvenAfterItsKernelIsGone) {
  Buffer x = device.upload(ones);
  Queue other = device.newQueue();
  other.launch(Kernel(textOf("saxpy")), {2}, x.slice(0, 10), x, 1.0F, 300);
  for (int i = 0; i < 3; ++i)
    device.trim();
  device.synchronize();
  EXPECT_FAILURE(other.synchronize(), FAULT, "out of bounds", "index 299 of argument 1 (x)");
  other.synchronize();
}

TEST_F(Cuda, AFaultThatWasSeenInPassingIsThrownOnce) {
  Buffer x = device.upload(ones);
  device.launch(saxpy, {2}, x.slice(0, 10), x, 1.0F, 300);
  for (int i = 0; i < 3; ++i)
    device.trim();
  EXPECT_FAILURE(device.download(x), FAULT, "index 299");
  EXPECT_NO_THROW(device.synchronize());
}

TEST_F(Cuda, ACopyWaitsForEveryQueueInItsWay) {
  Buffer x = device.upload(ones), y = device.allocate<float>(300), z = device.allocate<float>(300);
  Queue writer = device.newQueue(), reader = device.newQueue();
  writer.launch(saxpy, {2}, x, y, 2.0F, 300);
  reader.launch(saxpy, {2}, y, z, 1.0F, 300);
  EXPECT_EQ(device.download(y), std::vector<float>(300, 2));
  EXPECT_EQ(ran.size(), 1);

  device.copy<float>(ones, y);
  EXPECT_EQ(device.download(z), std::vector<float>(300, 2));
  writer.launch(saxpy, {2}, x, y, 2.0F, 300);
  device.copy(y, z);
  EXPECT_EQ(device.download(z), std::vector<float>(300, 3));
}

TEST_F(Cuda, AFaultHoldsBackWhatOtherQueuesMadeOfItsResults) {
  Buffer x = device.upload(ones), y = device.allocate<float>(300);
  Queue other = device.newQueue();
  Kernel second(textOf("saxpy"), {.fileName = "second.ttir"});
  other.launch(saxpy, {2}, x, y, 1.0F, 300);
  other.launch(second, {2}, x.slice(0, 10), y, 1.0F, 300);
  other.launch(saxpy, {2}, x, y, 1.0F, 300);
  device.waitFor(other.record());
  EXPECT_FAILURE(device.launch(saxpy, {2}, y, ones, 1.0F, 300), FAULT, "second.ttir", "index 299");
  other.synchronize();
}

TEST_F(Cuda, AReadThrowsTheFaultThatComesWhileItWaits) {
  Buffer x = device.upload(ones), y = device.allocate<float>(300), z = device.allocate<float>(300);
  Queue other = device.newQueue();
  other.launch(saxpy, {2}, x.slice(0, 10), y, 1.0F, 300);
  device.waitFor(other.record());
  device.launch(saxpy, {2}, y, z, 1.0F, 300);
  EXPECT_FAILURE(device.download(z), FAULT, "index 299");
  EXPECT_NO_THROW(other.synchronize());
}

TEST_F(Cuda, AFaultOutlivesAGraphAndItsQueue) {
  Buffer x = device.upload(ones), y = device.allocate<float>(300);
  {
    Graph graph = device.newQueue().newGraph();
    graph.add(saxpy, {2}, x.slice(0, 10), y, 1.0F, 300);
    graph.launch();
  }
  EXPECT_FAILURE(device.download(y), FAULT, "index 299");
  EXPECT_NO_THROW(device.download(y));
}

TEST_F(Cuda, CancellingReachesOnlyTheLaunchesSoFar) {
  std::vector<bool> sawSignal;
  stand_in::whenRun([&](const Launch &launch) {
    auto &signals = *reinterpret_cast<Signals *>(launch.slots[faultSlot]);
    sawSignal.push_back(signals.cancelled != 0);
    if (signals.cancelled != 0)
      signals.stopped = static_cast<uint32_t>(launch.slots[tagSlot]);
    return 0;
  });
  Buffer x = device.upload(ones);
  device.launch(saxpy, {2}, x, x, 1.0F, 300);
  device.cancel();
  device.launch(saxpy, {2}, x, x, 1.0F, 300);
  EXPECT_FAILURE(device.synchronize(), FAULT, "cancelled");
  EXPECT_EQ(sawSignal, (std::vector{true, false}));
}

TEST_F(Cuda, TrimmingWaitsForNoKernel) {
  Buffer x = device.upload(ones);
  device.allocate<char>(mebibyte);
  device.launch(saxpy, {2}, x, x, 1.0F, 300);
  int64_t before = counts().deviceBytes;
  device.trim();
  EXPECT_EQ(counts().deviceBytes, before);
  device.synchronize();
  device.trim();
  EXPECT_EQ(before - counts().deviceBytes, mebibyte);
}

TEST_F(Cuda, EventsOrderQueues) {
  Buffer x = device.upload(ones), y = device.allocate<float>(300), z = device.allocate<float>(300);
  Queue second = device.newQueue();
  Event start = device.record();
  device.launch(saxpy, {2}, x, y, 2.0F, 300);
  Event end = device.record();
  second.waitFor(end);
  second.launch(saxpy, {2}, y, z, 5.0F, 300);
  EXPECT_EQ(second.download(z), std::vector<float>(300, 10));
  EXPECT_EQ(end.since(start), std::chrono::milliseconds(1));
}

TEST_F(Cuda, SeveralLaunchesBecomeOneCudaGraph) {
  Buffer x = device.upload(ones), y = device.allocate<float>(300);
  stand_in::Counts before = counts();
  {
    Graph graph = device.newGraph();
    graph.add(saxpy, {2}, x, y, 1.0F, 300);
    graph.add(saxpy, {2}, y, x, 1.0F, 300);
    for (int i = 0; i < 3; ++i)
      graph.launch();
  }
  EXPECT_EQ(device.download(x), std::vector<float>(300, 13));
  EXPECT_EQ(counts().graphLaunches - before.graphLaunches, 3);
  EXPECT_EQ(counts().graphs, before.graphs);
}

TEST_F(Cuda, ALaunchBeginsEarlyOnlyWhereItsKernelWaits) {
  for (auto [name, early] : {std::pair("cuda:0", 1), std::pair("cuda:6", 0)}) {
    Device card(name);
    Buffer x = card.upload(ones), y = card.allocate<float>(300);
    int64_t before = counts().earlyLaunches;
    card.launch(saxpy, {2}, x, y, 1.0F, 300);
    EXPECT_EQ(counts().earlyLaunches - before, early) << name;
  }
}

/// The driver's version is read once, so this runs in a process of its own.
TEST(NewerCuda, AGraphsLaunchesOverlap) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto replay = [] {
    setenv("STAND_IN_VERSION", "12030", /*replace=*/1);
    stand_in::whenRun([](const Launch &launch) {
      auto field = [&](unsigned offset) { return launch.slots[offset / 8] >> 32; };
      std::cerr << field(prefetchingBlocksOffset) << "," << field(admitsNextOffset) << " ";
      return 0;
    });
    Device device("cuda");
    Kernel saxpy{textOf("saxpy")};
    Buffer x = device.allocate<float>(300), y = device.allocate<float>(300);
    Graph graph = device.newGraph();
    for (int i = 0; i < 3; ++i)
      graph.add(saxpy, {2}, x, y, 1.0F, 300);
    graph.launch();
    device.synchronize();
    std::cerr << "early " << counts().earlyLaunches;
    std::_Exit(0);
  };
  EXPECT_EXIT(replay(), testing::ExitedWithCode(0), "0,1 4,1 4,0 early 2");
}

TEST(SlowCuda, AProcessCanEndWhileTheDriverCompiles) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static std::atomic<bool> isCompiling;
  auto exitWhileCompiling = [] {
    stand_in::whenLoading([] {
      // Like the real compiler's, this handler comes later than any that the library had by now.
      std::atexit([] { std::_Exit(isCompiling ? 1 : 0); });
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
      isCompiling = true;
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
      isCompiling = false;
    });
    std::thread([] {
      std::vector<float> x(1), y(1);
      Device("cuda").compile(Kernel(textOf("saxpy")), x, y, 1.0F, 1);
      pause();
    }).detach();
    while (!isCompiling)
      std::this_thread::yield();
    std::exit(2);
  };
  EXPECT_EXIT(exitWhileCompiling(), testing::ExitedWithCode(0), "");
}

TEST_F(Cuda, ThePoolGivesWayBeforeAnAllocationFails) {
  for (int i = 0; i < 3; ++i)
    device.allocate<char>(60 * mebibyte);
  EXPECT_GE(counts().deviceBytes, 60 * mebibyte);
  device.launch(saxpy, {1}, device.allocate<float>(10 * mebibyte), device.upload(ones), 1.0F, 1);
  Buffer most = device.allocate<char>(240 * mebibyte);
  EXPECT_FAILURE(device.allocate<char>(30 * mebibyte), OUT_OF_MEMORY, "out of memory",
                 "close buffers");
  EXPECT_EQ(device.download(device.upload(ones)), ones);
}

TEST_F(Cuda, ThePoolGivesWayToCode) {
  Buffer y = device.allocate<float>(48 * mebibyte);
  device.allocate<char>(64 * mebibyte);
  int64_t full = counts().deviceBytes;
  device.launch(saxpy, {1}, y, y, 1.0F, 1);
  EXPECT_EQ(full - counts().deviceBytes, 64 * mebibyte);
}

TEST_F(Cuda, WorksInTheCallersStreamAndLeavesItsContext) {
  CUcontext first, second, after;
  CUstream own, foreign;
  CUdeviceptr memory;
  cuDevicePrimaryCtxRetain(&first, 0);
  cuDevicePrimaryCtxRetain(&second, 1);
  cuCtxPushCurrent(first);
  cuStreamCreate(&own, 0);
  cuMemAlloc(&memory, 1200);
  cuMemcpyHtoDAsync(memory, ones.data(), 1200, own);
  cuCtxPushCurrent(second);
  cuStreamCreate(&foreign, 0);

  EXPECT_FAILURE(device.queueOn(foreign), ARGUMENT, "does not belong");
  Queue queue = device.queueOn(own);
  DeviceSpan span{reinterpret_cast<float *>(memory), 300};
  queue.launch(saxpy, {2}, span, span, 4.0F, 300);
  cuCtxPopCurrent(&after);
  EXPECT_EQ(after, second);
  cuMemcpyDtoHAsync(ones.data(), memory, 1200, own);
  cuMemFree(memory);
  cuCtxPopCurrent(&after);
  EXPECT_EQ(ones, std::vector<float>(300, 5));
}

TEST_F(Cuda, ALostContextIsExplainedAndCanBeCleanedUp) {
  Device lost(cardToLose);
  Buffer x = lost.upload(ones);
  stand_in::whenRun([](const Launch &) { return CUDA_ERROR_ILLEGAL_ADDRESS; });
  lost.launch(Kernel(textOf("saxpy"), {.checked = false}), {2}, x, x, 1.0F, 300);
  EXPECT_FAILURE(lost.synchronize(), DEVICE, "Restart the process", "without unchecked()");
  EXPECT_FAILURE(lost.allocate<float>(1), DEVICE, "Restart the process");
  EXPECT_FAILURE(lost.launch(saxpy, {1}, ones, ones, 1.0F, 1), DEVICE, "Restart the process");
}

TEST_F(Cuda, TheReportHasTheDriversFigures) {
  std::string report = device.emit(saxpy, NEREID_STAGE_REPORT, ones, ones, 1.0F, 256);
  for (std::string part : {"for sm_90a", "40 a thread", "4 blocks at once", "(n) is a multiple",
                           "assembler      this is only a stand-in\n"})
    EXPECT_NE(report.find(part), report.npos) << report;
  EXPECT_EQ(report.find("gmem"), report.npos) << report;
}

TEST_F(Cuda, AlignedOperandsAreMappedWhereTheyAre) {
  Buffer a = device.allocate<Float16>(640 * 256), b = device.allocate<Float16>(256 * 128);
  device.launch(Kernel(textOf("matmul")), {10, 2}, a, b, device.allocate<float>(640 * 128), 640,
                128, 256);
  device.synchronize();
  ASSERT_EQ(ran.size(), 1);
  std::vector<TileSourceSlots> sources = tileSourcesOf(ran[0]);
  ASSERT_GE(sources.size(), 2);
  EXPECT_EQ(sources[0].pitch, 256);
  EXPECT_EQ(sources[1].pitch, 128);
  EXPECT_EQ(dataOf(sources[0]), reinterpret_cast<uint64_t>(a.data()));
  EXPECT_EQ(dataOf(sources[1]), reinterpret_cast<uint64_t>(b.data()));

  // Its blocks are persistent: as many as the card holds, which share out the real grid.
  EXPECT_EQ(ran[0].blocks, (std::array{stand_in::processors, 1U, 1U}));
  EXPECT_EQ(ran[0].slots[tagSlot] >> 32, stand_in::processors);
  EXPECT_EQ(ran[0].slots[gridSlot(0)], 10);
  EXPECT_EQ(ran[0].slots[gridSlot(1)], 2);
}

TEST_F(Cuda, NoMoreBlocksFetchThanKeepTheCopyEngineBusy) {
  Buffer a = device.allocate<Float16>(64 * 64);
  Buffer room = device.allocate<float>(64 * 64 + 1);
  // A result that is not aligned takes no shared memory for the copy engine.
  auto c = room.slice(1, 64 * 64);
  auto blocksOnProcessor = [&](unsigned stages, unsigned programs) {
    device.launch(Kernel(textOf("matmul"), {.stages = stages}), {programs}, a, a, c, 64, 64, 64);
    device.synchronize();
    return ran.back().blocks[0] / stand_in::processors;
  };
  stand_in::fitBlocks(7);
  EXPECT_EQ(blocksOnProcessor(1, 100), 5);
  EXPECT_EQ(blocksOnProcessor(3, 100), 4);
  // No program waits where all fit at once.
  EXPECT_EQ(blocksOnProcessor(3, 7 * stand_in::processors), 7);
  stand_in::fitBlocks(1);
}

TEST_F(Cuda, NoMoreBlocksFetchThanTheWavesNeed) {
  Kernel matmul(textOf("matmul"));
  Buffer a = device.allocate<Float16>(64 * 64);
  Buffer c = device.allocate<float>(64 * 64);
  auto blocksFor = [&](unsigned programs) {
    device.launch(matmul, {programs}, a, a, c, 64, 64, 64);
    device.synchronize();
    return ran.back().blocks[0];
  };
  static_assert(stand_in::processors == 4);
  EXPECT_EQ(blocksFor(6), 3);
  EXPECT_EQ(blocksFor(7), 4);
}

TEST_F(Cuda, PairsComeWhole) {
  Kernel matmul(textOf("matmul"));
  Buffer a = device.allocate<Float16>(64 * 64);
  Buffer c = device.allocate<float>(64 * 64);
  setenv("NEREID_EXPERIMENTS", "multicast-tiles", 1);
  for (unsigned programs : {1U, stand_in::processors + 1})
    device.launch(matmul, {programs}, a, a, c, 64, 64, 64);
  device.synchronize();
  unsetenv("NEREID_EXPERIMENTS");

  ASSERT_EQ(ran.size(), 2);
  // A single wave is not paired.
  EXPECT_EQ(ran[0].blocks[0], 1);
  EXPECT_EQ(ran[1].blocks[0], stand_in::processors);
}

TEST_F(Cuda, OnlyAMostlyEmptyLastWaveGetsMemoryToSplitIt) {
  constexpr unsigned wave = stand_in::processors;
  Kernel matmul(textOf("matmul"), {.stages = 8});
  Buffer a = device.allocate<Float16>(64 * 64);
  Buffer c = device.allocate<float>(64 * 64);
  for (unsigned programs : {1U, 2 * wave, wave + wave / 2, wave + 1})
    device.launch(matmul, {programs}, a, a, c, 64, 64, 64);
  device.synchronize();

  ASSERT_EQ(ran.size(), 4);
  size_t memory = handOverOffset(6, tileSourcesOf(ran[3]).size()) / 8;
  EXPECT_NE(ran[3].slots.at(memory), 0);
  // The others run code that cannot split, and has no such slot.
  for (unsigned other = 0; other < 3; ++other)
    EXPECT_EQ(ran[other].slots.size(), memory);
}

TEST_F(Cuda, AKernelRunsWithoutTheMapsThatTheDriverRefuses) {
  Buffer a = device.allocate<Float16>(64 * 64);
  stand_in::refuseTensorMaps(true);
  device.launch(Kernel(textOf("matmul")), {1}, a, a, device.allocate<float>(64 * 64), 64, 64, 64);
  stand_in::refuseTensorMaps(false);
  device.synchronize();
  EXPECT_EQ(tileSourcesOf(ran.at(0)).at(0).pitch, -1);
}

TEST_F(Cuda, TheReportNamesEachMapThatTheDriverRefuses) {
  Buffer a = device.allocate<Float16>(64 * 64);
  Buffer c = device.allocate<float>(64 * 64);
  Kernel matmul(textOf("matmul"));
  auto report = [&] { return device.emit(matmul, NEREID_STAGE_REPORT, a, a, c, 64, 64, 64); };
  EXPECT_EQ(report().find("in place of TMA"), std::string::npos);
  stand_in::refuseTensorMaps(true);
  std::string refused = report();
  stand_in::refuseTensorMaps(false);
  EXPECT_NE(refused.find("in place of TMA\n  no faster way: the driver refused its tensor map"),
            std::string::npos)
      << refused;
}

TEST_F(Cuda, UnalignedOperandsAreRepackedIfThereIsRoom) {
  Kernel matmul(textOf("matmul"));
  Buffer a = device.allocate<Float16>(1024 * 4099), b = device.allocate<Float16>(4099 * 64);
  Buffer c = device.allocate<float>(1024 * 64);
  {
    Buffer rest = device.allocate<char>(242 * mebibyte);
    device.launch(matmul, {16}, a, b, c, 1024, 64, 4099);
    device.synchronize();
  }
  ASSERT_EQ(ran.size(), 1);
  EXPECT_EQ(tileSourcesOf(ran[0]).at(0).pitch, -1);

  device.launch(matmul, {16}, a, b, c, 1024, 64, 4099);
  device.synchronize();
  ASSERT_EQ(ran.size(), 3);
  const Launch &repack = ran[1];
  TileSourceSlots packed = tileSourcesOf(ran[2]).at(0);
  EXPECT_EQ(packed.pitch, 4099);
  EXPECT_EQ(packed.packedPitch, 4160);
  EXPECT_EQ(repack.slots[valueSlot(0)], reinterpret_cast<uint64_t>(a.data()));
  EXPECT_EQ(repack.slots[valueSlot(1)], dataOf(packed));
  EXPECT_TRUE(stand_in::onHost(dataOf(packed), 1024 * 4160 * 2));
}

} // namespace
} // namespace nereid
