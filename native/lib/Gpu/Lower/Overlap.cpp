// What a thread does while the launch before its own may still be running; see
// `Artefact/Overlap.h`. The L2 cache is coherent, so it can be asked for memory that is yet to be
// written.

#include "Artefact/Overlap.h"

#include "Analysis/Views.h"
#include "Gpu/Lower/Operations.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {
namespace {

/// More would lengthen the code, and the time to compile it, for little gain.
constexpr unsigned mostEarlyPrefetches = 24;

/// The values that follow from the arguments and the program's position alone, each with whether
/// that position matters.
using Known = DenseMap<mlir::Value, bool>;

Known knownAtEntry(const Schedule &schedule, mlir::Block &body) {
  Known known;
  for (mlir::Value parameter : body.getArguments())
    known[parameter] = false;
  for (mlir::Operation &op : body.without_terminator()) {
    if (!isArithmetic(&op) || isa<tt::InlineAsmOp>(op) ||
        isa<sched::SchedDialect>(op.getDialect()) ||
        !all_of(op.getOperands(), [&](mlir::Value value) { return known.contains(value); }) ||
        any_of(op.getResults(),
               [&](mlir::Value value) { return isTile(value) && schedule.isHeld(value); }))
      continue;
    bool varies = isa<tt::GetProgramIdOp>(op) ||
                  any_of(op.getOperands(), [&](mlir::Value value) { return known.at(value); });
    for (mlir::Value result : op.getResults())
      known[result] = varies;
  }
  return known;
}

SmallVector<mem::LoadOp> earlyLoads(const Schedule &schedule, mlir::Block &body,
                                    const Known &known) {
  SmallVector<mem::LoadOp> loads;
  unsigned prefetches = 0;
  for (mem::LoadOp load : body.getOps<mem::LoadOp>()) {
    if (load.getIsVolatile() || !known.contains(load.getArgument()) ||
        !known.contains(load.getOffset()) || !known.contains(load.getMask()))
      continue;
    // The addresses of a gather would stay in registers from here on.
    unsigned more = vectorsOf(schedule, load);
    bool gathers = more > 2 && schedule.coalescing().run(load).empty();
    if (!gathers && prefetches + more <= mostEarlyPrefetches) {
      prefetches += more;
      loads.push_back(load);
    }
  }
  return loads;
}

/// Whether no other warp of the grid is known to read the same.
bool isOwnToWarp(const Schedule &schedule, mem::LoadOp load, const Known &known) {
  return known.at(load.getOffset()) && isTile(load.getOffset()) &&
         schedule.threadsOf(load).ignored() >> schedule.target.laneBits == 0;
}

void prefetchFirstLoads(const Context &outer, Team team) {
  const Schedule &schedule = outer.schedule;
  mlir::Block &body = schedule.function->getRegion(0).front();
  Known known = knownAtEntry(schedule, body);
  SmallVector<mem::LoadOp> loads = earlyLoads(schedule, body, known);
  if (loads.empty())
    return;
  Code &code = outer.code;
  Launch &launch = outer.launch;
  auto [x, y, z] = outer.programIds;
  Value *row = code.CreateAdd(y, code.CreateMul(z, launch.gridSize(1)));
  Value *block = code.CreateAdd(x, code.CreateMul(row, launch.gridSize(0)));
  code.rarely(code.CreateICmpULT(block, launch.prefetchingBlocks()), [&] {
    Values values(schedule, team, outer.elements, launch);
    Context context = outer.with(values);
    defineParameters(context);
    for (mlir::Operation &op : make_range(body.begin(), loads.back()->getIterator()))
      if (op.getNumResults() > 0 && known.contains(op.getResult(0)))
        emitOperation(context, &op);
    auto prefetch = [&](bool own) {
      for (mem::LoadOp load : loads)
        if (isOwnToWarp(schedule, load, known) == own)
          emitPrefetch(context, load);
    };
    // Prefetches pass the L1 cache by, and those of one line are served one at a time.
    code.branch(code.CreateIsNull(block), [&] { prefetch(false); });
    prefetch(true);
  });
}

} // namespace

void awaitEarlierLaunch(const Context &context, const Team &team) {
  const Schedule &schedule = context.schedule;
  if (schedule.target.capability < launch_block::firstOverlappingCapability)
    return;
  Code &code = context.code;
  if (!schedule.roles && !schedule.function->hasAttr(attribute::persistent))
    prefetchFirstLoads(context, team);
  ptx::waitForEarlierLaunch(code);
  // Any sooner, a whole chain of waiting launches would crowd out the one that has work.
  ptx::admitNextLaunch(code, code.CreateIsNotNull(context.launch.admitsNext()));
  // LLVM and the assembler would move a read-only load above the wait, but not above a way out.
  // No grid is empty. The test is not that of `Launch::pin`, which must stay unknown to them.
  code.rarely(code.CreateIsNull(context.launch.gridSize(1)),
              [&] { ptx::exitIf(code, /*condition=*/nullptr); });
}

} // namespace nereid::gpu
