// Marks the loops that must ask whether their launch is to stop. It comes before a loop is split
// between producer and consumers, so that both poll at the same trips.

#include "Analysis/Polling.h"
#include "Gpu/Passes/Passes.h"

namespace nereid::gpu {

void placePolls(const Schedule &schedule) {
  Polling polling(schedule.function, 1U << schedule.threadBits(),
                  attribute::number(schedule.function, attribute::cyclesBetweenPolls));
  schedule.function->walk([&](mlir::LoopLikeOpInterface loop) {
    if (polling.polls(loop))
      attribute::setNumber(loop, attribute::tripCycles, polling.cyclesOf(loop));
  });
}

} // namespace nereid::gpu
