#pragma once

// How persistent blocks share out the grid's programs. Each starts with the one of its own number.

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// Runs `program` for each of the block's programs.
void forEachProgram(Context context, llvm::function_ref<void(const Context &)> program);

/// With one role, however its block ends. The last block runs `ifLast` in one thread, and leaves
/// the counter at zero.
void countEndedBlock(const Context &context, tt::MemSemantic order, Code::Body ifLast = {});

} // namespace nereid::gpu
