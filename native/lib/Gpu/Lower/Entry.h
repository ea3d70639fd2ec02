#pragma once

#include "Artefact/Artefact.h"
#include "Gpu/Schedule/Schedule.h"

#include <llvm/IR/Module.h>

namespace nereid::gpu {

/// Writes the code that each thread of a scheduled kernel runs, and describes it in `artefact`.
/// `helpers` gets the names of the kernels that the artefact is to have. Null after a diagnostic.
std::unique_ptr<llvm::Module> lower(tt::FuncOp function, llvm::LLVMContext &context,
                                    Artefact &artefact,
                                    llvm::SmallVectorImpl<llvm::StringRef> &helpers);

} // namespace nereid::gpu
