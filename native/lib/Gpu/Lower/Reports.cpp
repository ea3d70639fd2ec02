#include "Analysis/Views.h"
#include "Element/PrintFormat.h"
#include "Gpu/Lower/Operations.h"
#include "Targets/Instructions.h"

using namespace llvm;

namespace nereid::gpu {

void finishThreadCopies(const Context &context) {
  if (context.schedule.copiesAhead && context.schedule.target.hasAsyncCopy()) {
    ptx::commitCopies(context.code);
    ptx::waitForCopies(context.code, 0);
  }
}

void emitExit(const Context &context) { context.code.leaveFor(context.end); }

void emitAssert(const Context &context, tt::AssertOp check) {
  Code &code = context.code;
  mlir::Value condition = check.getCondition();
  Value *holds = code.getTrue();
  for (Value *element :
       context.values->in(condition, context.schedule.naturalLayout(condition).threads).registers)
    holds = code.both(holds, element);
  code.rarely(code.CreateNot(holds), [&] {
    context.launch.reportFault(code.getTrue(), check, code.getInt32(0), code.getInt64(0));
    // Only a scalar fails in all threads alike, so that none is left waiting at a barrier.
    if (!isTile(condition))
      emitExit(context);
  });
}

void emitPrint(const Context &context, tt::PrintOp print) {
  Code &code = context.code;
  Team &team = *context.team;
  auto printLine = [&](unsigned operand, Value *index, Value *element) {
    PrintFormat line =
        PrintFormat::of(code, context.elements, print, context.programIds, operand, index, element);
    code.branch(line.isLive, [&] { team.machine.print(line.format, line.arguments); });
  };
  if (print.getArgs().empty())
    code.branch(team.lacks(team.size() - 1), [&] { printLine(0, nullptr, nullptr); });
  for (auto [operand, value] : enumerate(print.getArgs())) {
    Held tile = context.values->in(value, context.schedule.naturalLayout(value).threads);
    code.branch(team.owns(tile.layout.threads), [&] {
      for (auto [offset, element] : zip_equal(tile.layout.offsets(), tile.registers))
        printLine(operand, code.plus(team.apply(tile.layout.threads), offset), element);
    });
  }
}

} // namespace nereid::gpu
