#pragma once

// The code of one thread for each kind of operation.

#include "Dialect/Extensions.h"
#include "Gpu/Lower/Context.h"

namespace nereid::gpu {

void emitOperation(const Context &context, mlir::Operation *op);
/// All but the terminator.
void emitBlock(const Context &context, mlir::Block &block);

void emitFor(const Context &context, mlir::scf::ForOp loop);
void emitWhile(const Context &context, mlir::scf::WhileOp loop);
void emitSpinLoop(const Context &context, mlir::scf::WhileOp loop);
void emitIf(const Context &context, mlir::scf::IfOp branch);

/// Comes before any access to global memory.
void awaitEarlierLaunch(const Context &context, const Team &team);
void defineParameters(const Context &context);
/// Runs the kernel's body, or a role's, for each of the block's programs.
void emitPrograms(const Context &context, Team team, mlir::Block &body);
void emitRoles(const Context &context, sched::RolesOp roles);

void emitLoad(const Context &context, mem::LoadOp load);
void emitStartLoad(const Context &context, sched::StartLoadOp load);
void emitFinishLoad(const Context &context, sched::FinishLoadOp load);
/// Of a `sched.prefetch`, or of what a load reads.
void emitPrefetch(const Context &context, mem::AccessOpInterface access);
/// In which each thread moves its part.
unsigned vectorsOf(const Schedule &schedule, mem::AccessOpInterface access);
void emitStore(const Context &context, mem::StoreOp store);
void emitStartSkewedLoad(const Context &context, sched::StartLoadOp load);
void emitFinishSkewedLoad(const Context &context, sched::FinishLoadOp load);
void emitSkewedStore(const Context &context, sched::SkewedStoreOp store);
void emitLocateSegments(const Context &context, sched::LocateSegmentsOp locate);
void emitSlabStore(const Context &context, sched::SlabStoreOp store);
/// How often a warp fills its part of the buffer.
unsigned roundsOf(const Context &context, sched::SlabStoreOp store);
void emitAtomic(const Context &context, mem::AccessOpInterface atomic);

void emitStartCopy(const Context &context, sched::StartCopyOp copy);
void emitFinishCopy(const Context &context, sched::FinishCopyOp finish);
void emitCopy(const Context &context, sched::CopyOp copy);
void emitLocate(const Context &context, sched::LocateOp locate);
void emitPrefetchBoxes(const Context &context, sched::PrefetchBoxesOp prefetch);
void emitLoadBoxes(const Context &context, sched::LoadBoxesOp load);

void emitDot(const Context &context, tt::DotOp dot);
void emitWaitProducts(const Context &context, sched::WaitProductsOp wait);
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

/// Waits for the `cp.async` copies that the thread has started.
void finishThreadCopies(const Context &context);
/// Ends the program early. All its threads must do so at the same point of the kernel, where no
/// product is in flight.
void emitExit(const Context &context);
void emitAssert(const Context &context, tt::AssertOp check);
void emitPrint(const Context &context, tt::PrintOp print);

} // namespace nereid::gpu
