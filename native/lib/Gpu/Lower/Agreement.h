#pragma once

#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

/// With all threads of an NVIDIA block, its producer's too, and those of its partner if that still
/// runs. The first consumer of them all answers the question, and every thread gets its answer.
llvm::Value *agree(const Context &context, llvm::function_ref<llvm::Value *()> question);

} // namespace nereid::gpu
