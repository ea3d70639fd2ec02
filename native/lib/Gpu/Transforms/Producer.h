#pragma once

#include "Gpu/Schedule/Schedule.h"
#include "Gpu/Transforms/Slice.h"

namespace nereid::gpu {

/// What producer warps run within `scope` before they fetch anything: its scalar assertions, which
/// end the program. Absent if they cannot. They can run control flow, formulas and scalar code.
std::optional<Slice> producerSlice(const Schedule &schedule, mlir::Operation *scope);

} // namespace nereid::gpu
