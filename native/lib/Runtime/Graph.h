#pragma once

#include "Runtime/Queue.h"

#include <map>

namespace nereid::runtime {

/// A launch in a graph has the same tag each time, from 1 to this. Other launches have larger ones.
constexpr uint32_t largestGraphTag = INT32_MAX;

/// Launches that are ready to go, with everything that they need.
struct Recording final : Held, StepSink {
  explicit Recording(Device &device) : device(device) {}

  void add(const Step &step) override { steps.push_back(step); }
  uint64_t scratch(uint64_t size) override;
  uint64_t counter() override;
  const Module *moduleTagged(uint32_t tag) const override;
  /// Holds the buffer, and merges the access with those before.
  void note(const Access &access);
  /// Always in the same stream, whose signals the steps name.
  void launch(Stream &stream);

  Device &device;
  std::vector<std::shared_ptr<const Held>> held;
  std::shared_ptr<Buffer> scratchMemory;
  std::shared_ptr<Buffer> counterMemory;
  std::vector<Step> steps;
  std::vector<Access> accesses;
  /// By the tag of their launch.
  std::map<uint32_t, const Module *> modules;
  std::optional<std::unique_ptr<Replay>> combined;
};

/// A recording for one queue. Thread-safe.
class Graph {
public:
  explicit Graph(std::shared_ptr<Queue> owner)
      : queue(std::move(owner)), recording(std::make_shared<Recording>(queue->device)) {}

  void add(Call &call, const Grid &grid);
  void launch();

  const std::shared_ptr<Queue> queue;

private:
  std::mutex mutex;
  /// Apart from the graph, since the queue holds it while it runs.
  const std::shared_ptr<Recording> recording;
  bool wasLaunched = false;
};

} // namespace nereid::runtime
