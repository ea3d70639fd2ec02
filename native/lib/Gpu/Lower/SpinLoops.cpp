// The first thread runs a loop alone, and the others get its results.

#include "Gpu/Lower/Operations.h"
#include "Gpu/Schedule/ScratchNeeds.h"

using namespace llvm;

namespace nereid::gpu {

void emitSpinLoop(const Context &context, mlir::scf::WhileOp loop) {
  Code &code = context.code;
  Team &team = *context.team;
  auto used = filter_to_vector(loop.getResults(), [](mlir::Value v) { return !v.use_empty(); });
  // These two stand for every barrier that the loop's own operations ask for.
  team.sync();
  // After the results comes whether the launch is to stop.
  Scratch scratch(team, spinSlotBytes * (used.size() + 1));
  auto slot = [&](size_t position) {
    return code.advance(scratch.address(), spinSlotBytes * position);
  };
  code.branch(code.CreateIsNull(team.id), [&] {
    Team alone{code, team.machine, team.target, code.getInt32(0)};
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
