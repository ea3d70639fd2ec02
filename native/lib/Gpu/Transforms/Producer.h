#pragma once

#include "Gpu/Schedule/Schedule.h"
#include "Gpu/Transforms/Slice.h"

namespace nereid::gpu {

/// What producer warps run within `scope` before they fetch anything: its scalar assertions, which
/// end the program. Absent if they cannot. They can run control flow, formulas and scalar code.
std::optional<Slice> producerSlice(const Schedule &schedule, mlir::Operation *scope);

/// A warp group can hand its registers to the consumers; a single warp needs none of theirs.
unsigned producerWarps(const Schedule &schedule);

/// Has all the producer's threads start to copy a tile.
void gatherInProducer(TileBuilder &b, const Schedule &schedule, sched::FetchOp fetch,
                      mlir::Value place);
/// A producer holds no tile, so the indices of its gathers become formulas.
void lookUpTiles(mlir::Region &producer);

} // namespace nereid::gpu
