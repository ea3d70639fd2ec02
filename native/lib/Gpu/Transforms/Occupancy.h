#pragma once

// Estimates of how many programs share a processor.

#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// For each operation, its position in the order of the text, and the position after its regions.
using Spans = llvm::DenseMap<mlir::Operation *, std::pair<unsigned, unsigned>>;
Spans spansOf(tt::FuncOp function);

/// That a thread can have.
constexpr unsigned mostRegisters = 255;

/// What a thread needs at most. It may be more than a thread can have.
unsigned estimateRegisters(const Schedule &schedule);
/// The programs that a processor has registers for, and use for. At least one.
unsigned residentPrograms(const Schedule &schedule);

} // namespace nereid::gpu
