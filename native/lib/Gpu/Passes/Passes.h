#pragma once

// The passes that decide how a kernel runs on a GPU. Each writes its decision onto the IR, as
// `Plan/Attributes.h` describes, where `--emit ttgir` shows it.

#include "Gpu/Plan/Plan.h"

namespace nereid::gpu {

/// Runs all passes and fills in the plan's tables. Null after a diagnostic.
std::unique_ptr<Plan> planKernel(tt::FuncOp function, const Request &request);

/// At most as many as were `asked` for.
unsigned chooseWarps(tt::FuncOp function, const Target &target, unsigned asked);

void assignLayouts(Plan &plan);
mlir::LogicalResult verifyLayouts(const Plan &plan);

/// Keeps the loads of loops under way early.
void scheduleLoads(const Plan &plan);

/// Keeps in the cache what a program reads twice.
void cacheRereads(const Plan &plan);

} // namespace nereid::gpu
