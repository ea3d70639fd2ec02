#pragma once

// How persistent blocks share out the grid's programs. Each starts with the one of its own number.

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// Runs `program` for each of the block's programs.
void forEachProgram(Context context, llvm::function_ref<void(const Context &)> program);

/// With the producer, however its block ends. The last block leaves the counter at zero.
void stopDrawing(const Context &context);

} // namespace nereid::gpu
