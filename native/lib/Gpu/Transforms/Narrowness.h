#pragma once

#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// For the report: which of contiguity and alignment keeps an access under 16 bytes, and which
/// value of the kernel is to blame.
std::string whyNarrow(const Schedule &schedule, mem::AccessOpInterface access);

} // namespace nereid::gpu
