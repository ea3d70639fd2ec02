#include "Gpu/Lower/Operations.h"

#include "Analysis/Views.h"
#include "Gpu/Lower/Buffers.h"
#include "Gpu/Lower/DeferredStore.h"
#include "Gpu/Lower/Shares.h"
#include "Targets/Instructions.h"

#include <llvm/ADT/TypeSwitch.h>

using namespace llvm;

namespace nereid::gpu {
namespace {

/// Formulas and views of tiles wait until they are used.
void emitPure(const Context &context, mlir::Operation *op) {
  for (mlir::Value result : op->getResults()) {
    if (isTile(result) && !context.schedule.isHeld(result))
      continue;
    Layout layout = context.schedule.layoutOf(result);
    Held distinct{.layout = layout.without(context.schedule.coalescing().constantBits(result))};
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
  return isa<mem::LoadOp, mem::StoreOp, sched::StartLoadOp, sched::SkewedStoreOp,
             sched::ReadLaneOp>(op) ||
         isArithmetic(op);
}

void emitScheduled(const Context &context, mlir::Operation *op) {
  Code &code = context.code;
  Buffers &buffers = context.buffers;
  auto get = [&](mlir::Value scalar) { return context.values->scalar(scalar); };
  auto defineAs = [&](Value *scalar) { context.values->define(op->getResult(0), scalar); };
  TypeSwitch<mlir::Operation *>(op)
      .Case([&](sched::RolesOp roles) { emitRoles(context, roles); })
      .Case([&](sched::StartLoadOp load) {
        load.getBox() ? emitStartSkewedLoad(context, load) : emitStartLoad(context, load);
      })
      .Case([&](sched::FinishLoadOp load) {
        load.getSkewed() ? emitFinishSkewedLoad(context, load) : emitFinishLoad(context, load);
      })
      .Case([&](sched::EvaluateOp early) {
        Layout layout{context.schedule.threadsOf(early),
                      indexBits(early.getTile()) & ~early.getSkipped()};
        context.values->at(early.getTile(), layout.threads, layout.offsets());
      })
      .Case([&](sched::PrefetchOp prefetch) { emitPrefetch(context, prefetch); })
      .Case([&](sched::SkewedStoreOp store) { emitSkewedStore(context, store); })
      .Case([&](sched::LocateSegmentsOp locate) { emitLocateSegments(context, locate); })
      .Case([&](sched::SlabStoreOp store) { emitSlabStore(context, store); })
      .Case([&](sched::DeferOp) { context.deferred->defer(context); })
      .Case([&](sched::ResumeOp) { context.deferred->resume(context); })
      .Case([&](sched::WaitStoresOp) { ptx::finishStoredBoxes(code); })
      .Case([&](sched::WriteOp write) {
        Held tile = context.values->in(write.getTile(), context.schedule.threadsOf(write));
        context.values->placed(write.getPlace()).write(*context.team, tile.layout, tile.registers);
      })
      .Case([&](sched::PlaceOp place) { defineAs(Buffers::address(context, place)); })
      .Case([&](sched::StartCopyOp copy) { emitStartCopy(context, copy); })
      .Case([&](sched::FinishCopyOp finish) { emitFinishCopy(context, finish); })
      .Case([&](sched::CopyOp copy) { emitCopy(context, copy); })
      .Case([&](sched::CommitCopiesOp) { ptx::commitCopies(code); })
      .Case([&](sched::WaitCopiesOp wait) { ptx::waitForCopies(code, wait.getPending()); })
      .Case([&](sched::FenceOp) { ptx::fenceAsyncProxy(code); })
      .Case([&](sched::LocateOp locate) { emitLocate(context, locate); })
      .Case([&](sched::LoadBoxesOp load) { emitLoadBoxes(context, load); })
      .Case([&](sched::AcquireOp take) { defineAs(buffers.acquire(context, take.getRing())); })
      .Case([&](sched::ReceiveOp take) { defineAs(buffers.receive(context, take.getRing())); })
      .Case([&](sched::AwaitPartnerOp wait) { buffers.awaitPartner(context, wait); })
      .Case([&](sched::HasPartnerOp) { defineAs(context.hasPartner); })
      .Case([&](sched::PartnerIdOp id) { defineAs(context.partnerIds.at(id.getAxis())); })
      .Case([&](sched::OwnTripsOp own) { context.shares->defineTrips(context, own); })
      .Case([&](sched::TakeOverOp take) { context.shares->takeOver(context, take); })
      .Case([&](sched::HandOverOp hand) { context.shares->handOver(context, hand); })
      .Case([&](sched::PublishOp publish) { Buffers::publish(context, publish); })
      .Case([&](sched::ReleaseOp release) { Buffers::release(context, release); })
      .Case([&](sched::ExpectCopiesOp expect) {
        ptx::arriveAfterCopies(code,
                               Buffers::barrier(context, expect.getRing(), get(expect.getSlot()),
                                                Buffers::Barrier::Full));
      })
      .Case([&](sched::ConvertOp convert) { context.values->convert(convert); })
      .Case([&](sched::WaitProductsOp wait) { emitWaitProducts(context, wait); })
      .Case([&](sched::LaneOp) {
        defineAs(code.CreateAnd(context.team->id, context.schedule.target.warpSize() - 1));
      })
      .Case([&](sched::ReadLaneOp read) {
        Registers words = code.pack(get(read.getValue()));
        for (Value *&word : words)
          word = ptx::readLane(code, word, get(read.getLane()));
        defineAs(code.unpack(words, get(read.getValue())->getType()).front());
      })
      .Case([&](sched::BallotOp vote) { defineAs(ptx::ballot(code, get(vote.getCondition()))); })
      // Their users read what they need of these.
      .Case<sched::BoxOp, sched::TensorMapOp, sched::AllocOp, sched::RingOp, sched::FreeOp,
            sched::ReadOp, sched::LookupOp, sched::ForeseeOp, sched::PrefetchBoxesOp>([](auto) {});
}

} // namespace

void emitOperation(const Context &context, mlir::Operation *op) {
  if (isa<sched::SchedDialect>(op->getDialect()))
    return emitScheduled(context, op);
  if (context.element != nullptr && emitInElement(context, op))
    return;
  auto defineAs = [&](Value *scalar) { context.values->define(op->getResult(0), scalar); };
  TypeSwitch<mlir::Operation *>(op)
      .Case([&](mlir::scf::ForOp loop) { emitFor(context, loop); })
      .Case([&](mlir::scf::WhileOp loop) {
        loop->hasAttr(attribute::spins) ? emitSpinLoop(context, loop) : emitWhile(context, loop);
      })
      .Case([&](mlir::scf::IfOp branch) { emitIf(context, branch); })
      .Case([&](mem::LoadOp load) { emitLoad(context, load); })
      .Case([&](mem::StoreOp store) { emitStore(context, store); })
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

void emitBlock(const Context &context, mlir::Block &block) {
  // A branch would keep the assembler from overlapping products.
  FaultBatch faults(context.launch, context.isProducer || context.schedule.products.empty());
  // While the last load is under way, a report costs no time, and frees the offsets' registers.
  mlir::Operation *afterLoads = nullptr;
  for (mlir::Operation &op : block)
    afterLoads = sched::isLoad(&op) ? op.getNextNode() : afterLoads;
  for (mlir::Operation &op : block.without_terminator()) {
    if (!faultsCanWaitFor(&op) || &op == afterLoads)
      faults.report();
    context.code.SetCurrentDebugLocation(context.lines.at(op.getLoc()));
    std::optional<SharedMemory::Range> scratch = attribute::range(&op, attribute::scratch);
    if (scratch)
      context.team->memory = SharedMemory(*scratch);
    emitOperation(context, &op);
    if (scratch)
      context.team->memory = SharedMemory();
  }
}

} // namespace nereid::gpu
