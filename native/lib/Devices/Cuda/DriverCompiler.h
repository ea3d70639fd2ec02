#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

namespace nereid::devices {

/// Makes a call in which the driver may compile PTX, and keeps that from killing the process.
void runDriverCompiler(llvm::function_ref<void()> call);

} // namespace nereid::devices
