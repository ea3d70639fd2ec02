#pragma once

#include "Gpu/Lower/Values.h"

namespace nereid::gpu {

/// As `Values::at`, for a mask `first + distance < end` whose distances are constants. It compares
/// each with the room that is left, `end - first`. The thread then holds one number in place of
/// all its indices, and the assembler can repeat a comparison when it runs out of predicates.
///
/// Empty if the comparison has another form, or is of too few elements to gain.
std::optional<Registers> compareWithRoom(Values &values, const Schedule &schedule,
                                         mlir::arith::CmpIOp compare, const LinearMap &threads,
                                         llvm::ArrayRef<uint32_t> offsets);

} // namespace nereid::gpu
