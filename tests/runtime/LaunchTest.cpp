#include "../kernels/Fixtures.h"

#include <algorithm>
#include <numeric>
#include <thread>

namespace nereid {
namespace {

using Floats = std::vector<float>;

class Launch : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    if (GetParam() == "cuda" && Device::available().front() != "cuda:0")
      GTEST_SKIP() << "this machine has no GPU";
    device = Device(GetParam());
  }

  Device device{"cpu"};
  Kernel saxpy{textOf("saxpy"), {.fileName = "saxpy.ttir"}};
  Floats ones = Floats(300, 1);
};

INSTANTIATE_TEST_SUITE_P(, Launch, testing::Values("cpu", "sim:sm_80", "cuda"));

TEST_P(Launch, OnHostMemoryKeepsWhatItDoesNotWrite) {
  const Floats x = {1, 2, 3, 4};
  Floats y = {10, 20, 30, 40};
  device.launch(saxpy, {1}, x, y, 2.0F, 3);
  device.launch(saxpy, {0}, x, y, 2.0F, 3);
  EXPECT_EQ(y, (Floats{12, 24, 36, 40}));
}

TEST_P(Launch, OverlappingHostArgumentsStillOverlap) {
  Floats all = {1, 2, 3, 4, 5};
  device.launch(saxpy, {1}, std::span(all).first(4), std::span(all).last(4), 10.0F, 4);
  EXPECT_EQ(all, (Floats{1, 12, 23, 34, 45}));
}

TEST_P(Launch, HostMemoryNeedNotBeAligned) {
  alignas(16) char bytes[1 + 300 * sizeof(float)];
  std::memcpy(bytes + 1, ones.data(), sizeof bytes - 1);
  nereid_argument odd{NEREID_ARGUMENT_HOST, NEREID_TYPE_F32, reinterpret_cast<uint64_t>(bytes + 1),
                      sizeof bytes - 1, nullptr};
  device.launch(saxpy, {2}, ones, odd, 2.0F, 300);
  std::memcpy(ones.data(), bytes + 1, sizeof bytes - 1);
  EXPECT_EQ(ones, Floats(300, 3));
}

TEST_P(Launch, WrongArgumentsAreNamedAndChangeNothing) {
  Floats y(4, 7);
  std::vector<int> integers(4);
  EXPECT_FAILURE(device.launch(saxpy, {1}, ones, y, 1.0F), ARGUMENT, "takes 4", "got 3");
  EXPECT_FAILURE(device.launch(saxpy, {1}, integers, y, 1.0F, 4), ARGUMENT, "argument 1 (x)", "f32",
                 "i32");
  EXPECT_FAILURE(device.launch(saxpy, {1}, 1.0F, y, 1.0F, 4), ARGUMENT, "is a scalar");
  EXPECT_FAILURE(device.launch(saxpy, {1}, ones, y, 1.0, 4), ARGUMENT, "argument 3 (a)", "f64");
  EXPECT_FAILURE(device.launch(saxpy, {1}, ones, y, 1.0F, 1L << 40), ARGUMENT, "does not fit");
  EXPECT_FAILURE(device.launch(saxpy, {1}, ones, std::as_const(y), 1.0F, 4), ARGUMENT,
                 "argument 2 (y)", "read-only");
  EXPECT_FAILURE(device.launch(saxpy, {1, 65536}, ones, y, 1.0F, 4), ARGUMENT, "65535");
  EXPECT_FAILURE(device.launch(saxpy, {1}, Device("sim:sm_61").upload(ones), y, 1.0F, 4), ARGUMENT,
                 "another device");
  EXPECT_EQ(y, Floats(4, 7));
}

TEST_P(Launch, AFaultIsThrownOnceByItsOwnQueue) {
  Buffer x = device.upload(ones), y = device.allocate<float>(300);
  Queue other = device.newQueue();
  other.launch(saxpy, {2}, x.slice(0, 299), y, 1.0F, 300);
  device.synchronize();
  EXPECT_FAILURE(other.synchronize(), FAULT, "saxpy.ttir:16", "load out of bounds",
                 "index 299 of argument 1 (x)");
  other.synchronize();
}

TEST_P(Launch, AStoreStaysInsideItsSlice) {
  Buffer x = device.upload(ones), y = device.allocate<float>(300);
  device.launch(saxpy, {2}, x, y.slice(10, 20), 1.0F, 300);
  EXPECT_FAILURE(device.synchronize(), FAULT, "argument 2 (y)");
  Floats after = device.download(y);
  after.erase(after.begin() + 10, after.begin() + 30);
  EXPECT_EQ(after, Floats(280, 0));
  EXPECT_FAILURE(y.slice(290, 11), ARGUMENT, "out of bounds");
}

TEST_P(Launch, PooledMemoryComesBackZeroed) {
  for (size_t length : {size_t{300}, size_t{1} << 20}) {
    float *address = device.upload(Floats(length, 9)).data();
    Buffer again = device.allocate<float>(length);
    EXPECT_EQ(again.data(), address);
    EXPECT_EQ(device.download(again), Floats(length, 0));
  }
  EXPECT_FAILURE(device.allocate<float>(size_t{1} << 50), OUT_OF_MEMORY, "out of memory");
}

TEST_P(Launch, AGraphOutlivesWhatItWasMadeFrom) {
  Buffer y = device.allocate<float>(300);
  Graph graph = device.newGraph();
  graph.add(Kernel(textOf("saxpy")), {2}, device.upload(ones), y, 1.0F, 300);
  graph.add(saxpy, {2}, y, y, 1.0F, 300);
  EXPECT_FAILURE(graph.add(saxpy, {2}, ones, y, 1.0F, 300), ARGUMENT, "host memory");
  Event start = device.record();
  graph.launch();
  graph.launch();
  EXPECT_GT(device.record().since(start).count(), 0);
  EXPECT_EQ(device.download(y), Floats(300, 6));
}

TEST_P(Launch, SizesMakeNoNewVariantsButOverlapDoes) {
  Floats y(300);
  for (int n : {3, 77, 299})
    device.launch(saxpy, {2}, ones, y, 1.0F, n);
  EXPECT_EQ(nereid_kernel_compilation(saxpy.get(), 1), nullptr);
  device.launch(saxpy, {2}, y, y, 1.0F, 77);
  ASSERT_NE(nereid_kernel_compilation(saxpy.get(), 1), nullptr);
  EXPECT_STREQ(
      nereid_kernel_compilation(saxpy.get(), 1)->reason,
      "argument 1 (x) overlaps another argument; argument 2 (y) overlaps another argument");
}

TEST_P(Launch, AProofHoldsOnlyForItsOwnArguments) {
  Floats y(300);
  for (int round = 0; round < 2; ++round) {
    device.launch(saxpy, {2}, ones, y, 1.0F, 299);
    device.launch(saxpy, {1}, ones, y, 1.0F, 301);
    EXPECT_FAILURE(device.launch(saxpy, {2}, ones, y, 1.0F, 301), FAULT, "index 300");
  }
  if (GetParam() == std::string("cpu"))
    return;
  ASSERT_NE(nereid_kernel_compilation(saxpy.get(), 1), nullptr);
  EXPECT_NE(strstr(nereid_kernel_compilation(saxpy.get(), 1)->reason, "the host cannot prove"),
            nullptr);
  EXPECT_EQ(nereid_kernel_compilation(saxpy.get(), 2), nullptr);
  auto hasChecks = [&](int n) {
    return device.emit(saxpy, NEREID_STAGE_REPORT, ones, y, 1.0F, n).find("checked at run time") !=
           std::string::npos;
  };
  EXPECT_FALSE(hasChecks(299));
  EXPECT_TRUE(hasChecks(301));
}

TEST_P(Launch, AProofOfSeveralLoopsHoldsWhereOneOfThemNeverRuns) {
  auto loopFrom = [](const std::string &first) {
    return "scf.for %k = " + first + R"( to %end step %step : i32 {
      %old = tt.load %places : tensor<1x!tt.ptr<i32>>
      %new = arith.addi %old, %one : tensor<1xi32>
      tt.store %places, %new : tensor<1x!tt.ptr<i32>>
    }
    )";
  };
  // The programs that run both loops make one trip of each.
  Kernel kernel(R"(
    tt.func public @count(%trips: !tt.ptr<i32>, %end: i32, %mirror: i32) {
      %step = arith.constant 32 : i32
      %one = arith.constant dense<1> : tensor<1xi32>
      %id = tt.get_program_id x : i32
      %mirrored = arith.subi %mirror, %id : i32
      %own = tt.addptr %trips, %id : !tt.ptr<i32>, i32
      %places = tt.splat %own : !tt.ptr<i32> -> tensor<1x!tt.ptr<i32>>
    )" + loopFrom("%id") +
                loopFrom("%mirrored") + "tt.return }");
  std::vector<int32_t> trips(64);
  device.launch(kernel, {64}, trips, 40, 48);
  std::vector<int32_t> expected(64, 2);
  expected[8] = expected[40] = 1;
  EXPECT_EQ(trips, expected);
}

TEST_P(Launch, APointerStaysMisalignedThroughFurtherCasts) {
  std::vector<int8_t> bytes = {1, 0, 0, 0, 2, 0, 0, 0};
  for (const std::string between : {"f32", "i64"}) {
    Kernel kernel("!between = !tt.ptr<" + between + R"(>
      tt.func public @read(%bytes: !tt.ptr<i8>, %out: !tt.ptr<i32>, %at: i32) {
        %first = tt.addptr %bytes, %at : !tt.ptr<i8>, i32
        %second = tt.bitcast %first : !tt.ptr<i8> -> !between
        %third = tt.bitcast %second : !between -> !tt.ptr<i32>
        %word = tt.load %third : !tt.ptr<i32>
        tt.store %out, %word : !tt.ptr<i32>
        tt.return
      })");
    std::vector<int32_t> out(1);
    device.launch(kernel, {1}, bytes, out, 4);
    EXPECT_EQ(out[0], 2);
    EXPECT_FAILURE(device.launch(kernel, {1}, bytes, out, 1), FAULT, "out of bounds");
  }
}

TEST_P(Launch, ThreadsShareKernelsAndQueuesButNotFaults) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 8; ++thread)
    threads.emplace_back([this, thread] {
      Queue own = device.newQueue();
      for (int round = 0; round < 20; ++round) {
        Floats y(300, thread);
        device.launch(saxpy, {2}, ones, y, static_cast<float>(round), 300);
        EXPECT_EQ(y, Floats(300, thread + round));
        EXPECT_FAILURE(
            device.launch(saxpy, {1}, std::span(ones).first(thread), y, 1.0F, thread + 1), FAULT,
            "index " + std::to_string(thread));
        Buffer sum = device.upload(y);
        own.launch(saxpy, {2}, device.upload(ones), sum, 1.0F, 300);
        EXPECT_EQ(own.download(sum)[299], y[299] + 1);
      }
    });
}

} // namespace
} // namespace nereid
