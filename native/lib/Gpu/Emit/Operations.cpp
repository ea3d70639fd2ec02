#include "Gpu/Emit/Operations.h"

#include "Analysis/Views.h"
#include "Gpu/Emit/Rings.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace llvm;

namespace nereid::gpu {
namespace {

/// Formulas and views of tiles wait until they are used.
void emitPure(const Context &context, mlir::Operation *op) {
  for (mlir::Value result : op->getResults()) {
    if (isTile(result) && !context.plan.isHeld(result))
      continue;
    Layout layout = context.plan.layoutOf(result);
    Held distinct{.layout = layout.without(context.plan.coalescing->constantBits(result))};
    std::optional<View> view = viewOf(result);
    distinct.registers =
        view ? context.values->at(view->source, layout.threads, view->offset)
             : context.values->compute(op, layout.threads, distinct.layout.offsets());
    context.values->define(result, distinct.as(layout).registers);
  }
}

/// Whether it is sure to end, and to let its thread go on, whatever a failed load has given.
bool faultsCanWaitFor(mlir::Operation *op) {
  if (isa<tt::ReduceOp, tt::ScanOp>(op))
    return all_of(op->getRegion(0).front().without_terminator(),
                  [](mlir::Operation &inner) { return faultsCanWaitFor(&inner); });
  return isa<mem::LoadOp, mem::StoreOp>(op) || isArithmetic(op);
}

void emitOperation(const Context &context, mlir::Operation *op) {
  if (context.element != nullptr && emitInElement(context, op))
    return;
  auto defineAs = [&](Value *scalar) { context.values->define(op->getResult(0), scalar); };
  TypeSwitch<mlir::Operation *>(op)
      .Case([&](mlir::scf::ForOp loop) {
        bool isSwept = context.isProducer() && context.plan.producer->sweeps.contains(loop);
        isSwept ? emitSweep(context, loop) : emitFor(context, loop);
      })
      .Case([&](mlir::scf::WhileOp loop) {
        spinsInOneThread(context, loop) ? emitSpinLoop(context, loop) : emitWhile(context, loop);
      })
      .Case([&](mlir::scf::IfOp branch) { emitIf(context, branch); })
      .Case([&](mem::LoadOp load) { emitLoad(context, load); })
      .Case([&](mem::StoreOp store) {
        const auto *slabs = context.plan.slabStores.find(store);
        slabs != context.plan.slabStores.end() ? emitSlabStore(context, slabs->second)
                                               : emitStore(context, store);
      })
      .Case([&](mem::AccessOpInterface atomic) { emitAtomic(context, atomic); })
      .Case([&](mem::BarrierOp) { context.team->sync(); })
      .Case([&](tt::DotOp dot) { emitDot(context, dot); })
      .Case([&](tt::ReduceOp reduce) { emitReduce(context, reduce); })
      .Case([&](tt::ScanOp scan) { emitScan(context, scan); })
      .Case([&](tt::MapElementwiseOp map) { emitMap(context, map); })
      .Case([&](tt::GatherOp gather) { emitGather(context, gather); })
      .Case([&](tt::HistogramOp histogram) { emitHistogram(context, histogram); })
      .Case([&](tt::CountingSortOp sort) { emitCountingSort(context, sort); })
      .Case([&](tt::InlineAsmOp assembly) { emitInlineAssembly(context, assembly); })
      .Case([&](mem::ClockOp clock) { emitClock(context, clock); })
      .Case([&](tt::AssertOp check) { emitAssert(context, check); })
      .Case([&](tt::PrintOp print) { emitPrint(context, print); })
      .Case([&](tt::GetProgramIdOp id) { defineAs(context.programIds.at(id.getAxisAsInt())); })
      .Case([&](tt::GetNumProgramsOp count) {
        defineAs(context.launch.gridSize(count.getAxisAsInt()));
      })
      .Case([&](mem::AddressOp address) {
        defineAs(context.launch.address(mem::possibleArguments(address.getArgument(), {}).front()));
      })
      .Default([&](mlir::Operation *) { emitPure(context, op); });
}

} // namespace

void emitBlock(const Context &context, mlir::Block &block) {
  // A branch would keep the assembler from overlapping products.
  FaultBatch faults(context.launch, context.plan.products.empty());
  for (mlir::Operation &op : block.without_terminator()) {
    if (!context.runs(&op))
      continue;
    if (!faultsCanWaitFor(&op))
      faults.report();
    context.code.SetCurrentDebugLocation(context.lines.at(op.getLoc()));
    if (!context.plan.copied.contains(&op))
      emitOperation(context, &op);
    if (context.rings != nullptr)
      context.rings->after(context, &op);
  }
}

} // namespace nereid::gpu
