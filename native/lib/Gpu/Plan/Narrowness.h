#pragma once

#include "Gpu/Plan/Plan.h"

namespace nereid::gpu {

/// For the report: which of contiguity and alignment keeps an access under 16 bytes, and which
/// value of the kernel is to blame.
std::string whyNarrow(const Plan &plan, mem::AccessOpInterface access);

} // namespace nereid::gpu
