#pragma once

#include "Runtime/Call.h"

namespace nereid::runtime {

/// Where the steps of a launch go: into a stream, or into a graph.
struct StepSink {
  virtual void add(const Step &step) = 0;
  /// The address of memory for this launch alone to use while it runs, or zero.
  virtual uint64_t scratch(uint64_t size) = 0;
  /// For `launch_block::counterSlot`. Launches that cannot run at once may share it.
  virtual uint64_t counter() = 0;

protected:
  ~StepSink() = default;
};

/// Refuses a grid over the limits, and tells whether it has any program.
bool hasPrograms(const Grid &grid);

/// Completes the call's block, and adds the repacking that its tile sources need, then the kernel.
void addSteps(Call &call, const Module &module, const Grid &grid, uint64_t faultAddress,
              uint32_t tag, StepSink &sink);

/// The report's lines on the arguments for which a launch of this call would get no tensor map.
std::string describeMissingMaps(const Call &call, const Module &module);

} // namespace nereid::runtime
