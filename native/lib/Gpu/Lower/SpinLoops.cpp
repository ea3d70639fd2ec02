// Only the first thread makes an atomic on a scalar, and handing its result to the others takes two
// barriers. So a loop that waits on such atomics, and has only scalars, is left to that thread, and
// the others get its results once.

#include "Analysis/Views.h"
#include "Gpu/Lower/Operations.h"

using namespace llvm;

namespace nereid::gpu {

bool spinsInOneThread(const Context &context, mlir::scf::WhileOp loop) {
  if (context.team->isOneThread() || context.schedule.roles)
    return false;
  bool hasAtomic = false;
  mlir::WalkResult walk = loop->walk([&](mlir::Operation *op) {
    hasAtomic |= isa<mem::AtomicRMWOp, mem::AtomicCASOp>(op);
    bool needsTeam = isa<mlir::scf::ForOp, tt::AssertOp, tt::InlineAsmOp>(op) ||
                     any_of(op->getOperands(), isTile) || any_of(op->getResults(), isTile);
    return needsTeam ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  });
  return hasAtomic && !walk.wasInterrupted();
}

void emitSpinLoop(const Context &context, mlir::scf::WhileOp loop) {
  constexpr unsigned slotBytes = 8;
  Code &code = context.code;
  Team &team = *context.team;
  auto used = filter_to_vector(loop.getResults(), [](mlir::Value v) { return !v.use_empty(); });
  // These two stand for every barrier that the loop's own operations ask for.
  team.sync();
  // After the results comes whether the launch is to stop.
  Scratch scratch(team, slotBytes * (used.size() + 1));
  auto slot = [&](size_t position) {
    return code.advance(scratch.address(), slotBytes * position);
  };
  code.branch(code.CreateIsNull(team.id), [&] {
    SharedMemory none(0);
    Team alone{code, team.machine, team.target, none, code.getInt32(0)};
    Values inner = context.innerValues(alone);
    Context spinning = context.with(inner);
    spinning.spinExit =
        BasicBlock::Create(code.getContext(), "spun", code.GetInsertBlock()->getParent());
    code.CreateStore(code.getInt32(1), slot(used.size()));
    emitWhile(spinning, loop);
    for (auto [position, result] : enumerate(used))
      code.CreateStore(inner.scalar(result), slot(position));
    code.CreateStore(code.getInt32(0), slot(used.size()));
    code.CreateBr(spinning.spinExit);
    code.SetInsertPoint(spinning.spinExit);
  });
  team.sync();
  code.rarely(code.CreateIsNotNull(code.CreateLoad(code.getInt32Ty(), slot(used.size()))),
              [&] { emitExit(context); });
  for (auto [position, result] : enumerate(used))
    context.values->define(
        result, code.CreateLoad(context.elements.typeOf(result.getType()), slot(position)));
  context.note(loop, "one thread, with no barrier in the loop");
}

} // namespace nereid::gpu
