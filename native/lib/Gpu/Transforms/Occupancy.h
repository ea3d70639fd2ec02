#pragma once

// Estimates of how many programs share a processor.

#include "Gpu/Schedule/Product.h"
#include "Gpu/Schedule/Schedule.h"

namespace nereid::gpu {

/// For each operation, its position in the order of the text, and the position after its regions.
using Spans = llvm::DenseMap<mlir::Operation *, std::pair<unsigned, unsigned>>;
Spans spansOf(tt::FuncOp function);

/// What a thread needs at most. It may be more than a thread can have.
unsigned estimateRegisters(const Schedule &schedule);
/// The same where a product starts. Elsewhere a thread can work on a few elements at a time.
unsigned registersAtProducts(const Schedule &schedule);
/// The part of that which tiles take.
unsigned registersInTiles(const Schedule &schedule);
/// Whether a thread that needs `estimate` registers can keep a tile in this layout as well.
bool hasRoomFor(const Schedule &schedule, mlir::Value tile, const LinearMap &threads,
                unsigned estimate);
/// Whether a thread also has registers for the left operand of a product that runs on.
bool canLendOperand(const Schedule &schedule, const Product &product, unsigned estimate);
/// The programs that a processor has registers for, and use for. At least one. A later pass may be
/// about to free `spared` of each thread's.
unsigned residentPrograms(const Schedule &schedule, unsigned spared = 0);

} // namespace nereid::gpu
