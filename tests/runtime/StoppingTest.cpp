#include "../kernels/Fixtures.h"

#include <future>

namespace nereid {
namespace {

using namespace std::chrono_literals;
using Floats = std::vector<float>;

/// Waits until `x[at]` is not zero, and stores how many trips that took.
constexpr const char *waitingText = R"(
tt.func public @waits(%x: !tt.ptr<i32>, %out: !tt.ptr<i32>, %at: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %flag = tt.addptr %x, %at : !tt.ptr<i32>, i32
  %trips = scf.while (%count = %zero) : (i32) -> i32 {
    %seen = tt.load %flag {isVolatile = true} : !tt.ptr<i32>
    %waits = arith.cmpi eq, %seen, %zero : i32
    scf.condition(%waits) %count : i32
  } do {
  ^bb0(%count: i32):
    %next = arith.addi %count, %one : i32
    scf.yield %next : i32
  }
  tt.store %out, %trips : !tt.ptr<i32>
  tt.return
})";

class Stopping : public testing::TestWithParam<std::string> {
protected:
  Device device{GetParam()};
  Kernel waits{waitingText};
  Kernel saxpy{textOf("saxpy")};
};

// These loops never end by themselves, so a card gets the Java suite's instead.
INSTANTIATE_TEST_SUITE_P(, Stopping, testing::Values("cpu", "sim:sm_80"));

TEST_P(Stopping, AFaultEndsALoopAndHoldsBackItsResults) {
  Buffer x = device.allocate<int32_t>(1), out = device.allocate<int32_t>(1);
  Buffer copied = device.allocate<int32_t>(1);
  device.newQueue().launch(waits, {1000000}, x, out, 5);
  EXPECT_EQ(device.download(x), std::vector<int32_t>{0});
  device.copy(out, copied);
  EXPECT_FAILURE(device.download(copied), FAULT, "index 5");
  EXPECT_NO_THROW(device.download(out));
}

TEST_P(Stopping, CopyingBackLeavesOtherThreadsElementsAlone) {
  constexpr int rounds = 200;
  Floats y(2);
  auto count = [&](Floats x) {
    Queue queue = device.newQueue();
    for (int i = 0; i < rounds; ++i)
      queue.launch(saxpy, {1}, x, y, 1.0F, 1);
  };
  auto launches = std::async(std::launch::async, count, Floats{1});
  int own = 0;
  // The copy to the device reads this element, which is a race only in the language's eyes.
#if !__has_feature(thread_sanitizer)
  while (launches.wait_for(10us) != std::future_status::ready) {
    ++own;
    ++y[1];
  }
#endif
  launches.get();
  EXPECT_EQ(y, (Floats{rounds, static_cast<float>(own)}));
}

TEST(Cancelling, EndsAnEndlessKernelAndLeavesTheQueueUsable) {
  Device device("cpu");
  Kernel waits(waitingText);
  std::vector<int32_t> x{0, 0, 1}, out{-1};
  auto launch = std::async(std::launch::async, [&] {
    EXPECT_FAILURE(device.launch(waits, {4}, x, out, 0), FAULT, "cancelled");
  });
  while (launch.wait_for(100ms) != std::future_status::ready)
    device.cancel();
  EXPECT_TRUE(device.hasFinished());
  device.cancel();
  device.launch(waits, {1}, x, out, 2);
  EXPECT_EQ(out[0], 0);
}

} // namespace
} // namespace nereid
