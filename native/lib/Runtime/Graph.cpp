#include "Runtime/Graph.h"

#include "Service/Failure.h"

#include <algorithm>

namespace nereid::runtime {
namespace {

std::atomic<uint64_t> launchesAdded;

} // namespace

uint64_t Recording::scratch(uint64_t size) {
  if (!scratchMemory || scratchMemory->size < size) {
    std::shared_ptr<Buffer> larger = device.tryAllocate(size);
    if (!larger)
      return 0;
    held.push_back(larger);
    scratchMemory = std::move(larger);
  }
  return scratchMemory->piece.address;
}

uint64_t Recording::counter() {
  if (!counterMemory)
    counterMemory = device.allocateCounter();
  return counterMemory->piece.address;
}

const Module *Recording::moduleTagged(uint32_t tag) const {
  auto found = modules.find(tag);
  return found == modules.end() ? nullptr : found->second;
}

void Recording::note(const Access &access) {
  auto known = std::ranges::find_if(accesses, [&](const Access &other) {
    return other.buffer == access.buffer && other.writes == access.writes;
  });
  if (known == accesses.end()) {
    accesses.push_back(access);
    held.push_back(access.buffer->shared_from_this());
    return;
  }
  known->range = known->range.hull(access.range);
  known->reads |= access.reads;
}

void Recording::launch(Stream &stream) {
  if (!combined)
    combined = stream.combine(steps);
  if (*combined)
    return (*combined)->launch();
  for (const Step &step : steps)
    stream.launch(step);
}

void Graph::add(Call &call, const Grid &grid) {
  if (call.hasHostMemory)
    fail(Failure::Argument, "a graph cannot take host memory; give kernel ",
         call.kernel.signature.name, " buffers");
  if (!hasPrograms(grid))
    return;
  const Module &module = call.module(grid);
  std::lock_guard lock(mutex);
  if (wasLaunched)
    fail(Failure::Argument, "a graph that has been launched cannot be added to");
  recording->held.push_back(module.shared_from_this());
  std::vector<Access> accesses;
  call.listAccesses(accesses);
  for (const Access &access : accesses)
    recording->note(access);
  uint32_t tag = launchesAdded++ % largestGraphTag + 1;
  recording->modules[tag] = &module;
  addSteps(call, module, grid, queue->faultAddress(), tag, *recording);
}

void Graph::launch() {
  {
    std::lock_guard lock(mutex);
    wasLaunched = true;
  }
  queue->replay(*recording);
}

} // namespace nereid::runtime
