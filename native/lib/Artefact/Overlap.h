#pragma once

// From sm_90 on, a launch may begin before the one ahead of it in its queue has ended. Each thread
// waits for that one before it reads or writes global memory. The host sets two 32-bit fields of
// the launch block, which are zero unless it does.

#include "Artefact/LaunchBlock.h"

namespace nereid::launch_block {

constexpr unsigned firstOverlappingCapability = 90;

/// How many blocks, counted along x and then y and z, prefetch their first loads while they wait.
constexpr unsigned prefetchingBlocksOffset = gridSlot(0) * sizeof(uint64_t) + 4;
/// Unless it is zero, the next launch may begin once all blocks are past their wait, and not only
/// once they have all ended.
constexpr unsigned admitsNextOffset = gridSlot(1) * sizeof(uint64_t) + 4;

} // namespace nereid::launch_block
