#pragma once

#include "Artefact/Claims.h"
#include "Dialect/Dialects.h"

namespace nereid {

/// What the host should try to prove of a prepared kernel before each launch.
Claims claimsOf(tt::FuncOp kernel);

/// Writes the claims that are `proven` onto the kernel, as `Analysis/Proven.h` describes, and drops
/// the assertions and guards that they make needless. Gives whether that left something to fold.
bool assumeClaims(tt::FuncOp kernel, llvm::ArrayRef<uint8_t> proven);

} // namespace nereid
