#pragma once

#include "Gpu/Schedule/Schedule.h"
#include "Gpu/Transforms/Slice.h"

namespace nereid::gpu {

/// An empty slice of a loop, which admits what may run for a later trip, or for one that never
/// comes: branches, arithmetic, and loads of constant memory.
Slice aheadSlice(const Schedule &schedule, mlir::scf::ForOp loop);

/// In which so many threads copy the chunks of a fetch.
LinearMap copyLayout(sched::FetchOp fetch, unsigned threadBits);
sched::StartCopyOp createStartCopy(TileBuilder &b, sched::FetchOp fetch, mlir::Value place,
                                   mlir::Value guard, const LinearMap &threads);

/// Replaces a fetch by a read of `place`, just before `position`, and moves its views there too.
void replaceByRead(sched::FetchOp fetch, mlir::Value buffer, mlir::Value slot, unsigned offset,
                   mlir::Operation *position);

} // namespace nereid::gpu
