// Left alone, the assembler takes all the registers that it can use. With a product on many warps,
// that leaves one program on a processor, and nothing to hide its waits behind.

#include "Gpu/Passes/Passes.h"
#include "Gpu/Transforms/Occupancy.h"

namespace nereid::gpu {

void limitRegisters(const Schedule &schedule) {
  // What the driver keeps for each block is counted in the limit of one only.
  constexpr unsigned reservedBytes = 1024;
  if (schedule.products.empty() || schedule.roles || schedule.target.isAmd() ||
      schedule.warps < twoGroupsWarps)
    return;
  unsigned fitting = (schedule.target.sharedBytes + reservedBytes) /
                     (attribute::number(schedule.function, attribute::sharedUsed) + reservedBytes);
  if (unsigned blocks = std::min(residentPrograms(schedule), fitting); blocks > 1)
    attribute::setNumber(schedule.function, attribute::residentBlocks, blocks);
}

} // namespace nereid::gpu
