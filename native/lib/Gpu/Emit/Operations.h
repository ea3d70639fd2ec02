#pragma once

// The code of one thread for each kind of operation.

#include "Dialect/Extensions.h"
#include "Gpu/Emit/Context.h"

namespace nereid::gpu {

/// All but the terminator.
void emitBlock(const Context &context, mlir::Block &block);

void emitFor(const Context &context, mlir::scf::ForOp loop);
/// The producer's way through one of `Producer::sweeps`.
void emitSweep(const Context &context, mlir::scf::ForOp loop);
void emitWhile(const Context &context, mlir::scf::WhileOp loop);
/// Whether `emitSpinLoop` can take the loop.
bool spinsInOneThread(const Context &context, mlir::scf::WhileOp loop);
void emitSpinLoop(const Context &context, mlir::scf::WhileOp loop);
void emitIf(const Context &context, mlir::scf::IfOp branch);

Landing startLoad(const Context &context, mem::LoadOp load);
Landing startSkewedLoad(const Context &context, mem::LoadOp load);
void emitLoad(const Context &context, mem::LoadOp load);
/// Starts a trip of a loop, and does nothing unless it has prefetched loads.
void emitPrefetches(const Context &context, mlir::scf::ForOp loop);
void emitStore(const Context &context, mem::StoreOp store);
void emitSkewedStore(const Context &context, mem::StoreOp store);
void emitSlabStore(const Context &context, const SlabStore &store);
void emitAtomic(const Context &context, mem::AccessOpInterface atomic);

void emitDot(const Context &context, tt::DotOp dot);
void emitReduce(const Context &context, tt::ReduceOp reduce);
void emitScan(const Context &context, tt::ScanOp scan);
void emitMap(const Context &context, tt::MapElementwiseOp map);
/// False for an operation that is written in a map's region as it is anywhere else.
bool emitInElement(const Context &context, mlir::Operation *op);
void emitGather(const Context &context, tt::GatherOp gather);
void emitHistogram(const Context &context, tt::HistogramOp histogram);
void emitCountingSort(const Context &context, tt::CountingSortOp sort);

void emitInlineAssembly(const Context &context, tt::InlineAsmOp op);
void emitClock(const Context &context, mem::ClockOp op);

/// Waits for whatever still uses shared memory, before a thread ends.
void emitDrain(const Context &context);
/// Waits for the `cp.async` copies that the thread has started.
void finishThreadCopies(const Context &context);
/// Ends the program early. All its threads must do so at the same point of the kernel.
void emitExit(const Context &context);
void emitAssert(const Context &context, tt::AssertOp check);
void emitPrint(const Context &context, tt::PrintOp print);

} // namespace nereid::gpu
