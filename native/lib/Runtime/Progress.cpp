#include "Runtime/Progress.h"

#include "Service/Failure.h"

namespace nereid::runtime {

void Progress::finish(uint64_t work) {
  if (!isFaulted)
    sound.store(work, std::memory_order_release);
  finished.store(work, std::memory_order_release);
}

void Progress::keepFault(std::string message) {
  std::lock_guard lock(mutex);
  if (!isFaulted.exchange(true))
    fault = std::move(message);
}

void Progress::throwFault() {
  if (!isFaulted)
    return;
  std::lock_guard lock(mutex);
  if (!isFaulted.exchange(false))
    return;
  sound = finished.load();
  throw Failure{Failure::Fault, std::move(fault)};
}

} // namespace nereid::runtime
