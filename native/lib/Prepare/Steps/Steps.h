#pragma once

// The steps of `prepare`. Each may rely on those before it.

#include "Dialect/Dialects.h"

namespace nereid {

/// Turns the `cf` branches of every function in the module into `scf`.
mlir::LogicalResult structureBranches(tt::FuncOp kernel);
mlir::LogicalResult inlineCalls(tt::FuncOp kernel);
/// Refuses what a host cannot pass, and makes a pointer of each tensor descriptor.
mlir::LogicalResult admitParameters(tt::FuncOp kernel);
/// Rewrites what has a simpler equivalent, and drops hints that nothing can test.
mlir::LogicalResult expandRareOperations(tt::FuncOp kernel);
mlir::LogicalResult resolveExternals(tt::FuncOp kernel);
/// Gives divisions and shifts Java's meaning, before any folder takes liberties with them.
mlir::LogicalResult defineIntegers(tt::FuncOp kernel);
/// Moves the assertions in the function of a reduction or a scan to after it.
mlir::LogicalResult liftAssertions(tt::FuncOp kernel);
/// Refuses a local array that an element cannot hold.
mlir::LogicalResult admitLocalArrays(tt::FuncOp kernel);
mlir::LogicalResult splitPointers(tt::FuncOp kernel);
mlir::LogicalResult unwrapRankZero(tt::FuncOp kernel);
mlir::LogicalResult simplifyKernel(tt::FuncOp kernel);
/// Unrolls each `while` that constants end after a few trips, as they do a binary search.
mlir::LogicalResult unrollShortWhiles(tt::FuncOp kernel);
/// Gives a `while` around products a test and a body of their own.
mlir::LogicalResult separateWhileBodies(tt::FuncOp kernel);
/// Unrolls the short counted loops in a map, and starts the gathers of several trips together.
mlir::LogicalResult unrollElementLoops(tt::FuncOp kernel);
/// Computes in a narrow type what is widened and narrowed again, where no bit can differ.
mlir::LogicalResult narrowArithmetic(tt::FuncOp kernel);
/// Keeps a product from being fused with a sum across a conversion.
mlir::LogicalResult limitFusion(tt::FuncOp kernel);
/// Finds the choices that were written as arithmetic on conditions.
mlir::LogicalResult recogniseSelections(tt::FuncOp kernel);
/// Works out which parameters each access can reach.
mlir::LogicalResult traceArguments(tt::FuncOp kernel);
/// Gives the accesses of local arrays their own operations and checks.
mlir::LogicalResult localiseAccesses(tt::FuncOp kernel);
/// Moves the loads that begin a loop in a map to before it, where no trip could change them.
mlir::LogicalResult hoistLoopBounds(tt::FuncOp kernel);
/// Keeps loads behind an atomic that acquires from outside the launch.
mlir::LogicalResult markAcquiredLoads(tt::FuncOp kernel);
/// Pads each size of a tile to a power of two, in a way that no result can tell.
mlir::LogicalResult padTiles(tt::FuncOp kernel);
/// Refuses whatever is left that no back end takes.
mlir::LogicalResult checkPrepared(tt::FuncOp kernel);

/// The `argument` of a pointer that was never given a value. `traceArguments` removes it.
constexpr int undefinedArgument = -2;
/// That of a pointer into a local array. `localiseAccesses` removes it.
constexpr int localArgument(unsigned array) { return -3 - static_cast<int>(array); }

/// Whether `op` is a sum or a product that the text does not mark as `nereid.unfused`.
bool textAllowsFusion(mlir::Operation *op);

/// Whether each element of the one result is an element of the one operand.
bool onlyMovesElements(mlir::Operation *op);

} // namespace nereid
