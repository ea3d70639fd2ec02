#pragma once

// Persistent blocks may split the programs of their last waves. One block then runs the first trips
// of a program's loop, and hands the loop's tiles over to the next block. Each block has a part of
// some scratch memory for them, and a 32-bit flag that says that they are there.

#include "Artefact/LaunchBlock.h"
#include "Artefact/TileSource.h"

namespace nereid::launch_block {

constexpr unsigned firstSplittingCapability = 90;
/// How full a last wave may be, in percent, for a split to pay. Blocks at different trips share no
/// tiles in the cache, which costs about half a wave.
constexpr unsigned fullestSplitWave = 40;

/// In bytes from the start of the block: the address of that memory, or zero if nothing is split.
constexpr unsigned handOverOffset(unsigned arguments, unsigned tileSources) {
  return tileSourcesOffset(slotCount(arguments)) + tileSources * sizeof(TileSourceSlots);
}

/// What a thread moves at once. More would not be neighbours among the registers of a product.
constexpr unsigned handOverVectorBytes = 8;

/// In bytes from the counter.
constexpr unsigned handOverFlagsOffset = sizeof(uint64_t);
constexpr unsigned mostSplittingBlocks = (counterBytes - handOverFlagsOffset) / sizeof(uint32_t);
/// So that their numbers have 32 bits.
constexpr uint64_t mostSplitPrograms = uint64_t{1} << 31;

} // namespace nereid::launch_block
