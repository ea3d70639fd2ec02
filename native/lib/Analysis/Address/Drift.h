#pragma once

#include "Analysis/Address/Steps.h"

namespace nereid {

/// Whether no two lanes of an integer tile are ever equal, even in different trips of `loop`, which
/// may be null. That is so if the lanes differ in low bits that no trip changes.
bool lanesStayApart(mlir::Value tile, mlir::Operation *loop, const StepAnalysis &proven);

} // namespace nereid
