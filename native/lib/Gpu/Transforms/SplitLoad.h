#pragma once

#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// Replaces a load by its two halves, and gives the first. A `box` makes it skewed.
sched::StartLoadOp splitLoad(mem::LoadOp load, mlir::Value box = {});

/// What a thread holds for a load that is under way.
unsigned registersLoaded(const Schedule &schedule, mem::AccessOpInterface load);

} // namespace nereid::gpu
