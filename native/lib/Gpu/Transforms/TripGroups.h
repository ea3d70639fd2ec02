#pragma once

#include "Gpu/Schedule/Schedule.h"
#include "Gpu/Transforms/Lookahead.h"

namespace nereid::gpu {

/// Makes each trip of a loop do the work of `trips`, a power of two. It first runs the lookahead's
/// slice for all of them, which has `starts`, and then the rest of the body for each in turn.
void groupTrips(const Schedule &schedule, const Lookahead &lookahead,
                llvm::ArrayRef<sched::StartLoadOp> starts, unsigned trips);

} // namespace nereid::gpu
