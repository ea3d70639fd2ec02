#include "Devices/Cuda/DriverCompiler.h"

#include "Service/Failure.h"
#include "Service/Posix.h"

#include <condition_variable>
#include <cstring>
#include <future>

namespace nereid::devices {
namespace {

/// The compiler recurses, and a JVM's threads have a stack of one MiB or less.
constexpr size_t stackBytes = 64 << 20;

/// The compiler crashes if `exit` destroys its globals while it runs, as a JVM's would on Ctrl-C.
class ExitGate {
public:
  /// Once the process is ending, only the thread that ends it comes through.
  void enter() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] {
      return exiting == std::thread::id() || exiting == std::this_thread::get_id();
    });
    ++inside;
  }

  void leave() {
    std::lock_guard lock(mutex);
    --inside;
    changed.notify_all();
  }

  void close() {
    std::unique_lock lock(mutex);
    exiting = std::this_thread::get_id();
    changed.wait(lock, [this] { return inside == 0; });
  }

private:
  std::mutex mutex;
  std::condition_variable changed;
  unsigned inside = 0;
  std::thread::id exiting;
};

[[clang::no_destroy]] ExitGate gate;

} // namespace

void runDriverCompiler(llvm::function_ref<void()> call) {
  std::packaged_task<void()> task(call);
  std::future<void> done = task.get_future();
  pthread_t thread;
  gate.enter();
  if (int error = startThread(thread, stackBytes, task)) {
    gate.leave();
    fail(Failure::OutOfMemory, "cannot start a thread: ", std::strerror(error));
  }
  // The latest handler runs first, and the compiler adds its own as it goes.
  do
    std::atexit([] { gate.close(); });
  while (done.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
  pthread_join(thread, nullptr);
  gate.leave();
}

} // namespace nereid::devices
